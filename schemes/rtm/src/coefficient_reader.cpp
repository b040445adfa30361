// What the sections of RTTOV's ASCII form mean.

#include <algorithm>
#include <cmath>

#include "coefficient_checks.hpp"
#include "geokos/io/text.hpp"
#include "host_arrays.hpp"
#include "sections.hpp"

namespace geokos::rtm {
namespace {

class Reader {
 public:
  Reader(std::string_view text, const std::string& origin) : sections_(text, origin) {}

  Coefficients read() {
    read_identification(sections_["IDENTIFICATION"]);
    read_variables(sections_["FAST_MODEL_VARIABLES"]);
    read_channels(sections_["FILTER_FUNCTIONS"]);
    read_constants(sections_["FUNDAMENTAL_CONSTANTS"]);
    if (sections_.has("GAZ_UNITS")) read_units(sections_["GAZ_UNITS"]);
    if (sections_.has("SOLAR_SPECTRUM")) read_lights(sections_["SOLAR_SPECTRUM"]);
    if (sections_.has("FASTEM")) read_polarisations(sections_["FASTEM"]);
    read_reference(sections_["REFERENCE_PROFILE"]);
    const bool is_envelope = sections_.has("PROFILE_ENVELOPE") || (format_ >= 12 && !sections_.has("PROFILE_LIMITS"));
    read_limits(sections_[is_envelope ? "PROFILE_ENVELOPE" : "PROFILE_LIMITS"]);
    if (is_envelope) all_.widen_envelope();
    read_values(sections_["FAST_COEFFICIENTS"]);
    return std::move(all_);
  }

 private:
  void read_identification(Section section) {
    section.row(3, "the numbers of the platform, satellite and instrument");
    for (const std::string_view word : io::split(section.line("a name"), " \t"))
      all_.name += concat(all_.name.empty() ? "" : " ", word);
    const std::string sensor = io::to_lower(section.line("the type of sensor"));
    if (sensor == "po") section.refuse("polarimetric sensors are not supported; expected ir, mw or hi");
    const auto* const known = std::ranges::find(sensor_names, sensor);
    if (known == sensor_names.end())
      section.refuse("found the type of sensor ", io::quote(sensor), "; expected ir, mw or hi");
    all_.sensor = static_cast<Sensor>(known - sensor_names.begin());
    format_ = section.whole_number("the version of the format", 10, 13);
  }

  static Gas read_gas(Section& section) {
    const std::string_view line = section.line("the name of a gas");
    const std::string found = io::to_lower(line);
    const auto* const known = std::ranges::find(gas_names, found, io::to_lower);
    if (known != gas_names.end()) return static_cast<Gas>(known - gas_names.begin());
    if (found == "n2o" || found == "co" || found == "ch4" || found == "so2")
      section.refuse(line, " is not supported, and leaving it out would lose its absorption; use a file without it");
    section.refuse("found ", io::quote(line), "; expected the name of a gas");
  }

  void read_variables(Section section) {
    section.line("the name of the model");
    const double version = section.row(1, "the version of the predictors")[0];
    section.refuse_if(fault_of_version(version));
    all_.predictors = static_cast<int>(version);
    channels_ = section.whole_number("the number of channels", 1, most_channels);
    if (version == 13) levels_ = section.whole_number("the number of levels", 2, most_levels);
    const std::size_t gases = section.whole_number("the number of gases", 2, 9);
    section.row(1, "the level of principal components");
    if (section.whole_number("the Zeeman flag", 0, 1) == 1)
      section.refuse("Zeeman splitting is not supported; use the instrument's file without it");
    while (all_.gases.size() < gases) {
      const Gas gas = read_gas(section);
      section.refuse_if(fault_of_gas(all_.predictors, gas, all_.gases));
      const std::vector<double> counts = section.row(3, "three counts");
      section.refuse_if(fault_of_counts(all_.predictors, gas, counts[0], counts[1], version == 13 ? counts[2] : 0));
      if (version != 13)
        levels_ = section.as_whole(counts[2], "the number of levels", levels_ > 0 ? levels_ : 2,
                                   levels_ > 0 ? levels_ : most_levels);
      all_.gases.push_back({gas});
    }
    if (all_.find(Gas::mixed) == nullptr || all_.find(Gas::water_vapour) == nullptr)
      section.refuse("expected Mixed_gases and Water_vapour among the gases");
    section.require_end();
  }

  void read_channels(Section section) {
    while (all_.channels.size() < channels_) {
      const std::vector<double> row = section.row(6, concat("a row of 6 numbers for each of ", channels_, " channels"));
      const auto number = static_cast<int>(section.as_whole(row[0], "a channel's number", 0, 1'000'000'000));
      section.refuse_if(fault_of_channel(all_.channels.emplace_back(Channel{number, row[2], row[3], row[4], row[5]})));
    }
    section.require_end();
  }

  void read_constants(Section section) {
    const std::string_view expected = "Planck's two constants and the satellite's height";
    std::vector<double> values = section.numbers(3, concat("numbers: ", expected));
    if (!section.at_end())
      values.push_back(section.numbers(1, expected)[0]);  // older formats begin with the speed of light
    std::tie(all_.planck_c1, all_.planck_c2, all_.satellite_height) =
        std::tuple(values.end()[-3], values.end()[-2], values.back());
    section.refuse_if(fault_of_constants(all_));
    section.require_end();
  }

  void read_units(Section section) const {
    for (const GasCoefficients& gas : all_.gases) {
      const double units = section.numbers(1, concat("code for the units of ", name(gas.gas)))[0];
      if (units != 2)
        section.refuse("the units of ", name(gas.gas), " have the code ", units, "; expected 2, for ppmv");
    }
    section.require_end();
  }

  void read_lights(Section section) {
    for (Channel& channel : all_.channels) {
      const double kind = section.row(2, "a row for each channel, with its number and kind", true)[1];
      channel.light = static_cast<Light>(section.as_whole(kind, "a channel's kind", 0, 2));
    }
    section.require_end();
  }

  /// The codes come last, after whatever the format puts first. Only the sea needs them, and says if they are lacking.
  void read_polarisations(Section section) {
    std::vector<double> codes;
    while (!section.at_end()) {
      for (const std::string_view word : io::split(section.line("polarisations"), " \t,"))
        codes.push_back(io::parse_number(word).value_or(NAN));
    }
    for (std::size_t c = 0; codes.size() >= channels_ && c < channels_; ++c)
      all_.channels[c].polarisation = polarisation_of_rttov(codes[codes.size() - channels_ + c]);
  }

  /// A row for each level, which begins with its pressure. Returns the two columns after that.
  std::array<std::vector<double>, 2> read_levels(Section& section, std::size_t width, std::string_view what,
                                                 const std::array<double, 2>& least) {
    std::array<std::vector<double>, 2> columns;
    for (std::size_t level = 0; level < levels_; ++level) {
      const std::vector<double> row = section.row(width, concat(levels_, " rows of ", width, " numbers for ", what));
      if (all_.pressure.size() == level) {
        if (row[0] <= (level == 0 ? 1e-20 : all_.pressure.back() * (1 + 1e-9)) || row[0] > 1e5)
          section.refuse("found a pressure of ", row[0], "; expected one in hPa, above 0 and above the last row's");
        all_.pressure.push_back(row[0]);
      }
      if (std::abs(row[0] - all_.pressure[level]) > 1e-3 * all_.pressure[level] + 1e-3)
        section.refuse("found a pressure of ", row[0], "; expected ", all_.pressure[level], ", that of level ", level);
      if (least[1] == 0 && row[1] < row[2])  // only limits may be 0
        section.refuse("found ", row[1], " and ", row[2], " for ", what, "; expected the greatest value first");
      for (std::size_t n = 0; n < 2; ++n) {
        if (least.at(n) >= 0 && (row[n + 1] < least.at(n) || row[n + 1] > missing_value / 2))
          section.refuse("found ", row[n + 1], " for ", what, "; expected a number from ", least.at(n));
        columns.at(n).push_back(row[n + 1]);
      }
    }
    return columns;
  }

  static constexpr double unused = -1;

  void read_reference(Section section) {
    for (GasCoefficients& gas : all_.gases) {
      const auto [temperature, amount] =
          read_levels(section, format_ >= 12 ? 4 : 3, name(gas.gas), {1, has_amount(gas.gas) ? 1e-30 : unused});
      std::tie(gas.reference_temperature, gas.amount.reference) = std::tie(temperature, amount);
    }
    section.require_end();
  }

  void read_limits(Section section) {
    const auto [hottest, coldest] = read_levels(section, 3, "temperature", {1, 0});
    std::tie(all_.greatest_temperature, all_.least_temperature) = std::tie(hottest, coldest);
    for (GasCoefficients& gas : all_.gases) {
      const auto [greatest, least] = read_levels(
          section, 3, name(gas.gas), has_amount(gas.gas) ? std::array{1e-30, 0.0} : std::array{unused, unused});
      std::tie(gas.amount.greatest, gas.amount.least) = std::tie(greatest, least);
    }
    section.require_end();
  }

  void read_values(Section section) {
    const std::size_t each = channels_ * all_.layers();
    for (GasCoefficients& gas : all_.gases) {
      if (const Gas found = read_gas(section); found != gas.gas)
        section.refuse("found ", name(found), "; expected ", name(gas.gas), ", in the order of FAST_MODEL_VARIABLES");
      const GasRule rule = rule_for(all_.predictors, gas.gas);
      gas.values = section.numbers(each * rule.coefficients, concat("coefficients of ", name(gas.gas)));
      gas.corrections = section.numbers(each * rule.corrected.size(), concat("corrections of ", name(gas.gas)));
      // Before predictors 13, files have the order (coefficient, channel, layer).
      if (all_.predictors != 13) gas.values = transposed(gas.values, rule.coefficients);
    }
    section.require_end();
  }

  Sections sections_;
  Coefficients all_;
  std::size_t format_ = 0, channels_ = 0, levels_ = 0;
};

}  // namespace

Coefficients parse_coefficients(std::string_view text, const std::string& origin) {
  return Reader(text, origin).read();
}

}  // namespace geokos::rtm
