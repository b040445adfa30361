#include <algorithm>
#include <cmath>

#include "coefficient_checks.hpp"
#include "constants.hpp"
#include "crtm/regression.hpp"
#include "geokos/core/error.hpp"

namespace geokos::rtm {
namespace {

bool is_within(double value, double least, double greatest) { return value >= least && value <= greatest; }

void require_profile(std::string_view what, const std::vector<double>& values, std::size_t levels, double least) {
  if (values.size() != levels) fail(what, " has ", values.size(), " levels; expected ", levels);
  for (std::size_t level = 0; level < levels; ++level) {
    if (!is_within(values[level], least, missing_value))
      fail(what, " is ", values[level], " at level ", level, "; expected a number from ", least);
  }
}

void require_none(const std::string& fault) {
  if (!fault.empty()) fail(fault);
}

void check_gas(const Coefficients& all, const GasCoefficients& gas) {
  const std::size_t levels = all.pressure.size();
  require_profile(concat("the reference temperature of ", name(gas.gas)), gas.reference_temperature, levels, 1);
  if (has_amount(gas.gas)) {
    require_profile(concat("the reference of ", name(gas.gas)), gas.amount.reference, levels, 1e-30);
    require_profile(concat("the lower limit of ", name(gas.gas)), gas.amount.least, levels, 0);
    require_profile(concat("the upper limit of ", name(gas.gas)), gas.amount.greatest, levels, 1e-30);
  }
  const GasRule rule = rule_for(all.predictors, gas.gas);
  const std::size_t each = all.channels.size() * all.layers();
  if (gas.values.size() != each * rule.coefficients || gas.corrections.size() != each * rule.corrected.size()) {
    fail(name(gas.gas), " has ", gas.values.size(), " coefficients and ", gas.corrections.size(),
         " corrections; expected ", each * rule.coefficients, " and ", each * rule.corrected.size());
  }
}

}  // namespace

std::string fault_of_version(double predictors) {
  if (predictors == 7 || predictors == 8 || predictors == 9 || predictors == 13) return "";
  return concat("the predictors are version ", predictors, "; expected 7, 8, 9 or 13");
}

std::string fault_of_gas(int predictors, Gas gas, const std::vector<GasCoefficients>& earlier) {
  if (std::ranges::count(earlier, gas, &GasCoefficients::gas) > 0) return concat(name(gas), " is listed twice");
  if (!rule_for(predictors, gas).predictors.empty()) return "";
  return concat(name(gas), " is not supported with predictors ", predictors,
                ", and leaving it out would lose its absorption");
}

std::string fault_of_counts(int predictors, Gas gas, double listed, double coefficients, double corrections) {
  const GasRule rule = rule_for(predictors, gas);
  const auto is = [](double found, std::size_t expected) { return found == static_cast<double>(expected); };
  if (is(listed, rule.predictors.size()) && is(coefficients, rule.coefficients) &&
      is(corrections, rule.corrected.size()))
    return "";
  return concat(name(gas), " has ", listed, " predictors, ", coefficients, " coefficients and ", corrections,
                " corrections; expected ", rule.predictors.size(), ", ", rule.coefficients, " and ",
                rule.corrected.size(), " with predictors ", predictors);
}

std::string fault_of_channel(const Channel& channel) {
  if (is_within(channel.wavenumber, 1e-3, 1e6) && is_within(channel.band_offset, -40, 40) &&
      is_within(channel.band_slope, 0.5, 2) && is_within(channel.gamma, 0, 100))
    return "";
  return concat("channel ", channel.number, " has a wavenumber of ", channel.wavenumber, ", a band offset of ",
                channel.band_offset, ", a slope of ", channel.band_slope, " and a gamma of ", channel.gamma,
                "; expected 0.001 to 1e6, -40 to 40, 0.5 to 2, and 0 to 100");
}

std::string fault_of_constants(const Coefficients& all) {
  if (is_within(all.planck_c1, 1.18e-5, 1.2e-5) && is_within(all.planck_c2, 1.43, 1.45) &&
      is_within(all.satellite_height, 0, 1e7))
    return "";
  return concat("Planck's constants are ", all.planck_c1, " and ", all.planck_c2, ", and the satellite's height ",
                all.satellite_height, "; expected about 1.191e-5 and 1.439, and a height in km");
}

const GasCoefficients* Coefficients::find(Gas gas) const {
  const auto found = std::ranges::find(gases, gas, &GasCoefficients::gas);
  return found == gases.end() ? nullptr : &*found;
}

void Coefficients::widen_envelope() {
  const auto scale = [](std::vector<double>& values, double factor) {
    for (double& value : values) value *= factor;
  };
  scale(least_temperature, 0.9);
  scale(greatest_temperature, 1.1);
  for (GasCoefficients& gas : gases) {
    scale(gas.amount.least, 0.8);
    scale(gas.amount.greatest, 1.2);
  }
}

void check(const Coefficients& coefficients) {
  if (coefficients.crtm) {
    if (const std::size_t count = coefficients.crtm->channels.size(); coefficients.channels.size() != count)
      fail("there are ", coefficients.channels.size(), " channels; expected the ", count, " of CRTM's files");
    return;
  }
  const std::vector<double>& pressure = coefficients.pressure;
  require_none(fault_of_version(coefficients.predictors));
  require_none(fault_of_constants(coefficients));
  if (pressure.size() < 2 || pressure.size() > most_levels || coefficients.channels.empty()) {
    fail("there are ", pressure.size(), " levels and ", coefficients.channels.size(), " channels; expected 2 to ",
         most_levels, " levels, and a channel");
  }
  require_profile("the pressure", pressure, pressure.size(), 1e-20);
  for (std::size_t level = 1; level < pressure.size(); ++level) {
    if (pressure[level] <= pressure[level - 1] * (1 + 1e-9))
      fail("the pressure at level ", level, " is ", pressure[level], "; expected more than the ", pressure[level - 1],
           " above it");
  }
  require_profile("the lower limit of temperature", coefficients.least_temperature, pressure.size(), 0);
  require_profile("the upper limit of temperature", coefficients.greatest_temperature, pressure.size(), 1);
  if (!std::ranges::equal(coefficients.least_temperature, coefficients.greatest_temperature, std::less_equal()))
    fail("a lower limit of temperature is above the upper one");
  for (const Channel& channel : coefficients.channels) require_none(fault_of_channel(channel));
  std::vector<GasCoefficients> earlier;
  for (const GasCoefficients& gas : coefficients.gases) {
    require_none(fault_of_gas(coefficients.predictors, gas.gas, earlier));
    earlier.push_back({gas.gas});
    check_gas(coefficients, gas);
  }
  for (const Gas gas : {Gas::mixed, Gas::water_vapour}) {
    if (coefficients.find(gas) == nullptr) fail("there are no coefficients of ", name(gas));
  }
}

std::vector<std::size_t> choose_channels(const Coefficients& coefficients, const std::vector<std::size_t>& wanted) {
  check(coefficients);
  const std::size_t count = coefficients.channels.size();
  std::vector<std::size_t> channels = wanted;
  for (std::size_t c = 0; c < count && wanted.empty(); ++c) {
    if (coefficients.channels[c].light != Light::solar) channels.push_back(c);
  }
  if (channels.empty()) fail(coefficients.name, ": all its channels are solar, and sunlight is not modelled");
  for (const std::size_t c : channels) {
    if (c >= count)
      fail(coefficients.name, ": there is no channel at position ", c, ", counted from 0; it has ", count);
    const Channel& channel = coefficients.channels[c];

    constexpr double greatest_exponent = 87;
    if (channel.light == Light::solar ||
        coefficients.planck_c2 * channel.wavenumber >
            greatest_exponent * (channel.band_offset + channel.band_slope * coldest_temperature))
      fail(coefficients.name, ": channel ", channel.number,
           " sees only sunlight, which is not modelled; expected a thermal channel");
  }
  return channels;
}

}  // namespace geokos::rtm
