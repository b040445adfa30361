#include "harness.hpp"

#include "geokos/rtm/atmospheres.hpp"
#include "predictor_tables.hpp"

namespace geokos::test {

rtm::Coefficients made_up_coefficients(int version, std::size_t channels) {
  const rtm::Coefficients mhs = rtm::built_in_coefficients("mhs");
  const auto thinned = [](const Values& values) {
    Values kept;
    for (std::size_t level = 0; level < values.size(); level += 4) kept.push_back(values[level]);
    return kept;
  };
  rtm::Coefficients all{"made up", rtm::Sensor::infrared, version};
  all.pressure = thinned(mhs.pressure);
  all.least_temperature = thinned(mhs.least_temperature);
  all.greatest_temperature = thinned(mhs.greatest_temperature);
  for (std::size_t c = 0; c < channels; ++c)
    all.channels.push_back({static_cast<int>(c) + 20,
                            700 + 1900 * static_cast<double>(c) / static_cast<double>(channels), 0.1, 0.999, 1.05});
  rtm::Random random(version);
  for (const rtm::Gas gas :
       {rtm::Gas::mixed, rtm::Gas::water_vapour, rtm::Gas::ozone, rtm::Gas::continuum, rtm::Gas::carbon_dioxide}) {
    const rtm::GasRule rule = rule_for(version, gas);
    if (rule.predictors.empty()) continue;
    const std::size_t levels = all.pressure.size();
    rtm::GasCoefficients own{gas,
                             thinned(mhs.gases[0].reference_temperature),
                             {Values(levels, gas == rtm::Gas::ozone ? 3 : 400), Values(levels), Values(levels, 1e5)}};
    if (gas == rtm::Gas::water_vapour) own.amount.reference = thinned(mhs.gases[1].amount.reference);
    for (std::size_t n = 0; n < channels * all.layers() * rule.coefficients; ++n) {
      const std::size_t m = n % rule.coefficients;
      const bool has_tw = gas == rtm::Gas::mixed && version < 9 && (m == 6 || m == 7);
      const double size = gas == rtm::Gas::mixed && m == 0 ? 0.05 : has_tw ? 1e-8 : 1e-4;
      own.values.push_back((version == 13 ? size : -size) * random.uniform(-0.3, 1));
    }
    for (std::size_t n = 0; n < channels * all.layers() * rule.corrected.size(); ++n)
      own.corrections.push_back(random.uniform(-1e-4, 1e-4));
    all.gases.push_back(own);
  }
  return all;
}

rtm::Coefficients grey_coefficients(double layer_depth) {
  rtm::Coefficients all = made_up_coefficients(7, 1);
  all.channels = {{1, 900}};
  for (rtm::GasCoefficients& gas : all.gases) std::ranges::fill(gas.values, 0);
  for (std::size_t layer = 0; layer < all.layers(); ++layer) all.gases[0].values[10 * layer] = -layer_depth;
  return all;
}

Scenes varied_scenes(std::size_t count) {
  Scenes scenes(count);
  scenes.arrays.carbon_dioxide.assign(count * scenes.levels, 6e-4);
  for (std::size_t i = 0; i < count; ++i) scenes.arrays.surface_pressure[i] *= std::array{1.0, 0.87, 1.01}.at(i % 3);
  return scenes;
}

bool Outcome::has_bits_of(const Outcome& other) const {
  return equal_bits(temperatures, other.temperatures) && equal_bits(transmittances, other.transmittances) &&
         equal_bits(surface_transmittances, other.surface_transmittances) &&
         std::ranges::equal(jacobians, other.jacobians, equal_bits);
}

}  // namespace geokos::test
