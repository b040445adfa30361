// RTTOV's predictors, of the versions 7, 8, 9 and 13. A predictor is a product of powers of a layer's variables, which
// docs/science/rtm.md defines. A, B, D and E stand for s w, s ww, s o and s ow, and dd for d |d|.

#include "predictor_tables.hpp"

#include <numeric>

namespace geokos::rtm {
namespace {

// clang-format off
GasRule mixed_gases(int version) {
  if (version == 13)
    return {{"s", "s^2", "s t", "s t^2", "t", "t^2", "s tc", "s t^3", "s^1.5 t^0.5", "1"}, 9, {2, 3, 4, 10}};
  if (version == 9) return {{"s", "s^2", "s t", "s t^2", "t", "t^2", "s tu", "s tu", "s t^3", "s^1.5 t^0.5"}, 10};
  return {{"s", "s^2", "s t", "s t^2", "t", "t^2", "s tw", "s tw / t", "s^0.5", "s^0.5 tw^0.25"}, 10};
}

GasRule water_vapour(int version) {
  if (version == 7) {
    return {{"A", "A^0.5", "A w / ww", "A d", "A^2", "A^0.5 d", "A^0.25", "A^0.5 w / ww", "A^3", "A^4", "A dd", "B^4",
             "B^2", "A w / t", "A w / t^4"}, 15};
  }
  if (version == 8) {
    return {{"A^2", "B", "B^2", "A d", "A^0.5", "A^0.25", "A", "A^3", "A dd", "A^0.5 d", "A w / wt", "A^0.5 w / wt"},
            12};
  }
  if (version == 9) {
    return {{"A^2", "B", "B^2", "A d", "A^0.5", "A^0.25", "A", "A^3", "A^4", "A dd", "A^0.5 d", "A w / wt",
             "A^0.5 w / wt", "B^1.5", "A^1.5", "B^1.25", "A^0.5 w", "A^1.5 d", "A w / ww"}, 15};
  }
  return {{"A^2", "B", "B^2", "A d", "A^0.5", "A^0.25", "A", "B^1.5", "A^1.5", "A^1.5 d", "A^0.5 d", "B^1.25",
           "A w / ww", "A^0.5 w / wt", "s^0.5 B^0.5"}, 14, {2, 4, 5, 6, 15}};
}

GasRule ozone(int version) {
  if (version == 13) {
    return {{"D", "D^0.5", "D d", "D / ow", "D^2", "D o ow", "D^0.5 o / ow", "D ow", "E^1.75", "D E^0.5", "E^2",
             "s^0.5 ow^2 d", "E"}, 12, {13}};
  }
  GasRule rule{{"D", "D^0.5", "D do", "D^2", "D^0.5 do", "D o ow", "D^0.5 o / ow", "D ow", "D E^0.5", "E", "E^2"}, 11};
  if (version == 9) {
    rule.predictors.insert(rule.predictors.end(), {"D / ow", "E^1.75", "s^0.5 ow^2 do", "s to^3"});
    rule.coefficients = 13;
  }
  return rule;
}

GasRule continuum(int version) {
  if (version == 7) return {};
  if (version == 13) return {{"A w / t", "A / t", "A w / t^4", "A / t^2"}, 4};
  return {{"A w / t", "A w / t^4", "A / t", "A / t^2"}, 4};
}

GasRule carbon_dioxide(int version) {
  if (version == 8) return {{"s c", "t^2", "s t", "s t^2", "t", "s", "s tv", "s^2 cw^2", "tv^3", "s tv t^0.5"}, 10};
  if (version != 13) return {};
  return {{"s c", "t^2", "s t", "s t^2", "t", "s tc", "s^2 cw^2", "s tc t^0.5", "s^0.5 c^0.5", "t^3", "s t^3",
           "s^0.5 t^2 tc^3", "t^2 tc^2", "s cw"}, 13, {14, 8, 9}};
}
// clang-format on

std::vector<int> first(std::size_t count) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 1);
  return numbers;
}

std::vector<int> predictors_of_version_9(Gas gas, const Channel& channel) {
  const double nu = channel.wavenumber;
  if (gas == Gas::continuum) return first(4);
  if (nu < 2000 || (nu >= 2250 && nu < 2380.25)) return first(gas == Gas::mixed ? 8 : gas == Gas::ozone ? 11 : 13);
  if (gas == Gas::mixed) return first(10);
  if (gas == Gas::ozone) return {1, 2, 12, 4, 5, 6, 7, 13, 9, 10, 11, 14, 15};
  if (nu >= 2250) return {1, 2, 3, 4, 5, 6, 7, 14, 15, 18, 11, 16, 19};
  if (channel.light == Light::thermal) return first(13);
  return {1, 2, 3, 4, 5, 6, 7, 14, 15, 10, 11, 16, 17};
}

}  // namespace

GasRule rule_for(int version, Gas gas) {
  if (version != 7 && version != 8 && version != 9 && version != 13) return {};
  constexpr std::array rules{mixed_gases, water_vapour, ozone, continuum, carbon_dioxide};
  return rules.at(static_cast<std::size_t>(gas))(version);
}

std::vector<int> predictors_of(int version, Gas gas, const Channel& channel) {
  if (version == 9) return predictors_of_version_9(gas, channel);
  const double nu = channel.wavenumber;
  if (version == 13 && gas == Gas::water_vapour) return first(nu <= 1095 || (nu > 2320 && nu <= 2570) ? 13 : 14);
  return first(rule_for(version, gas).coefficients);
}

}  // namespace geokos::rtm
