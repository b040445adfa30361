#include <algorithm>
#include <charconv>

#include "coefficient_checks.hpp"
#include "geokos/core/error.hpp"
#include "geokos/io/text.hpp"

namespace geokos::rtm {
namespace {

std::string row(std::initializer_list<double> values) {
  std::string text;
  for (const double value : values) text += ' ' + io::format_number(value);
  return text + '\n';
}

/// One line that cannot be taken for a heading or a comment.
std::string free_text(std::string text) {
  std::ranges::replace_if(text, [](char c) { return c == '!' || (c >= 0 && c < ' '); }, ' ');
  const std::string_view kept = io::trim(text);
  const bool may_be_heading = kept.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ_-") == std::string::npos;
  return concat(' ', kept, may_be_heading ? " .\n" : "\n");
}

/// Eight digits, as in RTTOV's own files. `at(n)` is the nth of `count`.
void add_values(std::string& text, std::size_t count, const auto& at) {
  for (std::size_t n = 0; n < count; ++n) {
    std::array<char, 32> digits{};
    text += ' ';
    text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), at(n), std::chars_format::general, 8).ptr);
    if (n % 5 == 4 || n + 1 == count) text += '\n';
  }
}

std::string format_variables(const Coefficients& all) {
  const bool lists_corrections = all.predictors == 13;
  std::string text = concat("FAST_MODEL_VARIABLES\n geokos\n ", all.predictors, " ! predictors\n ", all.channels.size(),
                            " ! channels\n");
  if (lists_corrections) text += concat(' ', all.pressure.size(), " ! levels\n");
  text += concat(' ', all.gases.size(), " ! gases\n 0 ! principal components\n 0 ! Zeeman\n");
  for (const GasCoefficients& gas : all.gases) {
    const GasRule rule = rule_for(all.predictors, gas.gas);
    text += concat(' ', name(gas.gas), "\n ", rule.predictors.size(), ' ', rule.coefficients, ' ',
                   lists_corrections ? rule.corrected.size() : all.pressure.size(), '\n');
  }
  return text;
}

std::string format_climate(const Coefficients& all) {
  const auto levels = [&](const std::vector<double>& a, const std::vector<double>& b) {
    const auto at = [](const std::vector<double>& values, std::size_t j) {
      return values.empty() ? 0.9e38 : values[j];
    };
    std::string text;
    for (std::size_t j = 0; j < all.pressure.size(); ++j) text += row({all.pressure[j], at(a, j), at(b, j)});
    return text;
  };
  std::string text = "REFERENCE_PROFILE\n";
  for (const GasCoefficients& gas : all.gases) text += levels(gas.reference_temperature, gas.amount.reference);
  text += "PROFILE_LIMITS\n" + levels(all.greatest_temperature, all.least_temperature);
  for (const GasCoefficients& gas : all.gases) text += levels(gas.amount.greatest, gas.amount.least);
  return text;
}

}  // namespace

std::string format_coefficients(const Coefficients& all, const std::vector<std::string>& notes) {
  check(all);
  if (all.crtm) fail(all.name, ": these are CRTM's coefficients, which RTTOV's form cannot hold");
  std::string text = concat("IDENTIFICATION\n 0 0 0\n", free_text(all.name), ' ',
                            sensor_names.at(static_cast<std::size_t>(all.sensor)),
                            "\n 11 ! format\n Written by geokos\n 0 0 0 ! no date, so that equal coefficients give "
                            "equal files\nLINE-BY-LINE\n");
  for (const std::string& note : notes) text += free_text(note);
  text += format_variables(all) + "FILTER_FUNCTIONS\n";
  for (const Channel& c : all.channels)
    text += row({static_cast<double>(c.number), 1, c.wavenumber, c.band_offset, c.band_slope, c.gamma});
  text += "FUNDAMENTAL_CONSTANTS\n 29979245800\n" + row({all.planck_c1, all.planck_c2}) + row({all.satellite_height});
  if (std::ranges::count(all.channels, Light::thermal, &Channel::light) != std::ssize(all.channels)) {
    text += "SOLAR_SPECTRUM\n";
    for (const Channel& c : all.channels) text += concat(' ', c.number, ' ', static_cast<int>(c.light), '\n');
  }
  if (std::ranges::count(all.channels, Polarisation::unknown, &Channel::polarisation) == 0) {
    text += "FASTEM\n 6 ! version\n";
    for (const Channel& c : all.channels) text += concat(' ', static_cast<int>(c.polarisation), '\n');
  }
  text += format_climate(all) + "FAST_COEFFICIENTS\n";
  const std::size_t each = all.channels.size() * all.layers();
  for (const GasCoefficients& gas : all.gases) {
    const std::size_t count = gas.values.size() / each;
    text += concat(name(gas.gas), '\n');
    add_values(text, gas.values.size(),
               [&](std::size_t n) { return gas.values[all.predictors == 13 ? n : n % each * count + n / each]; });
    add_values(text, gas.corrections.size(), [&](std::size_t n) { return gas.corrections[n]; });
  }
  return text + "END\n";
}

}  // namespace geokos::rtm
