// Station files of NOAA's Integrated Global Radiosonde Archive, version 2, whose columns have fixed places.

#include <numbers>

#include "ascent.hpp"
#include "geokos/atmosphere/humidity.hpp"
#include "geokos/core/error.hpp"
#include "geokos/io/text.hpp"

namespace geokos::io {
namespace {

/// Places count from 1, as in the archive's description.
struct IgraField {
  std::string_view name;
  std::size_t first, last;

  [[nodiscard]] std::string_view text(std::string_view line) const {
    return line.size() < last ? "" : trim(line.substr(first - 1, last - first + 1));
  }

  [[nodiscard]] double number(std::string_view line, const std::string& place) const {
    const std::optional<double> value = parse_number(text(line));
    if (!value)
      fail(place, ": ", name, " is ", quote(text(line)), "; expected a number in places ", first, " to ", last);
    return *value == -9999 || *value == -8888 ? NAN : *value;
  }
};

constexpr IgraField station{"ID", 2, 12}, year{"YEAR", 14, 17}, month{"MONTH", 19, 20}, day{"DAY", 22, 23},
    hour{"HOUR", 25, 26}, level_count{"NUMLEV", 33, 36};

bool is_igra_heading(std::string_view line) {
  return line.starts_with('#') && station.text(line).size() == 11 && parse_number(year.text(line)) &&
         parse_number(month.text(line)) && parse_number(level_count.text(line));
}

SoundingReport parse_igra_row(std::string_view line, const std::string& place) {
  const auto read = [&](const IgraField& field) { return field.number(line, place); };
  SoundingReport report{read({"PRESS", 10, 15}), read({"GPH", 17, 21}), read({"TEMP", 23, 27}) / 10 + 273.15};
  const double relative = read({"RH", 29, 33}) / 1000;
  report.dew_point = report.temperature - read({"DPDP", 35, 39}) / 10;
  if (std::isnan(report.dew_point) && relative > 0)
    report.dew_point = atmosphere::dew_point(relative * atmosphere::vapour_pressure(report.temperature));
  report.set_wind(read({"WSPD", 47, 51}) / 10, read({"WDIR", 41, 45}) * std::numbers::pi / 180);
  return report;
}

}  // namespace

bool is_igra(std::string_view text) {
  text = trim(text.substr(0, 1000));
  return is_igra_heading(take_line(text));
}

std::vector<Sounding> parse_igra(std::string_view text, const std::string& origin) {
  const std::vector<std::string_view> lines = split_lines(text);
  std::vector<Sounding> soundings;
  for (std::size_t at = 0; at < lines.size();) {
    const std::string_view heading = trim(lines[at++]);
    if (heading.empty()) continue;
    const std::string heading_place = concat(origin, ":", at);
    Ascent ascent(concat(station.text(heading), " ", year.text(heading), "-", month.text(heading), "-",
                         day.text(heading), " ", hour.text(heading), "Z"));
    double rows = 0;
    for (; at < lines.size() && !lines[at].starts_with('#'); ++at) {
      if (trim(lines[at]).empty()) continue;
      const std::string place = concat(origin, ":", at + 1);
      ++rows;
      try {
        // Pilot balloons' levels have a height and no pressure.
        if (const SoundingReport report = parse_igra_row(lines[at], place); report.pressure > 0)
          ascent.add(report, place);
      } catch (const Error& error) {
        ascent.record_fault(error.what());
      }
    }
    if (rows == 0 && !soundings.empty()) {
      soundings.back().warnings.push_back(heading_place + ": no rows follow this heading, so it is left out");
      continue;
    }
    if (parse_number(level_count.text(heading)) != rows) {
      ascent.record_fault(concat(heading_place, ": ", rows, " rows follow this heading; expected its NUMLEV, ",
                                 quote(level_count.text(heading))));
    }
    soundings.push_back(ascent.in_order());
  }
  return soundings;
}

}  // namespace geokos::io
