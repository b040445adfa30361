#include "sections.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "coefficient_checks.hpp"
#include "geokos/io/text.hpp"

namespace geokos::rtm {
namespace {

// Free text holds upper-case lines too, so only these begin a section.
constexpr std::array<std::string_view, 24> headings{"IDENTIFICATION",
                                                    "FAST_MODEL_VARIABLES",
                                                    "FILTER_FUNCTIONS",
                                                    "FUNDAMENTAL_CONSTANTS",
                                                    "REFERENCE_PROFILE",
                                                    "PROFILE_LIMITS",
                                                    "PROFILE_ENVELOPE",
                                                    "FAST_COEFFICIENTS",
                                                    "GAZ_UNITS",
                                                    "SOLAR_SPECTRUM",
                                                    "LINE-BY-LINE",
                                                    "README_SPECTRAL_RESPONSE_FUNCTION",
                                                    "FASTEM",
                                                    "SSIREM",
                                                    "IR_SEA_EMIS",
                                                    "PLANCK_WEIGHTED",
                                                    "TRANSMITTANCE_TRESHOLD",
                                                    "WATER_OPTICAL_CONSTANT",
                                                    "WAVE_SPECTRUM",
                                                    "SOLAR_FAST_COEFFICIENTS",
                                                    "NLTE_RADIANCE_COEFS",
                                                    "PRESSURE_MODULATED_CELL",
                                                    "COEF_SUB_FILES",
                                                    "END"};

std::string_view take_content(std::string_view& text) {
  const std::string_view line = io::take_line(text);
  return io::trim(line.substr(0, line.find('!')));
}

/// Fortran drops the E before an exponent of three digits.
std::optional<double> parse_fortran(std::string_view word) {
  if (const auto value = io::parse_number(word)) return value;
  if (word.size() < 6 || word[word.size() - 4] != '-') return std::nullopt;
  return io::parse_number(concat(word.substr(0, word.size() - 4), 'e', word.substr(word.size() - 4)));
}

}  // namespace

bool Section::at_end() {
  for (; line_.empty() && !rest_.empty(); ++line_number_) line_ = take_content(rest_);
  return line_.empty();
}

void Section::require_end() {
  if (!at_end()) refuse("found ", io::quote(line_), "; expected the next section");
}

std::string_view Section::line(std::string_view expected) {
  if (at_end()) refuse("the section ends; expected ", expected);
  return std::exchange(line_, {});
}

double Section::take_number(std::string_view expected) {
  const std::string_view word(line_.begin(), std::ranges::find_if(line_, [](char c) { return c == ' ' || c == '\t'; }));
  const auto value = parse_fortran(word);
  if (!value) refuse("found ", io::quote(word), "; expected ", expected);
  line_ = io::trim(line_.substr(word.size()));
  return *value;
}

std::vector<double> Section::row(std::size_t count, std::string_view expected, bool or_more) {
  const std::string_view whole = line_ = line(expected);
  std::vector<double> values;
  while (!line_.empty()) values.push_back(take_number(expected));
  if (values.size() < count || (values.size() > count && !or_more))
    refuse("found ", io::quote(whole), "; expected ", expected);
  return values;
}

std::size_t Section::as_whole(double value, std::string_view expected, std::size_t least, std::size_t most) const {
  if (value < static_cast<double>(least) || value > static_cast<double>(most) || value != std::floor(value))
    refuse("found ", value, "; expected ", expected, ", from ", least, " to ", most);
  return static_cast<std::size_t>(value);
}

std::size_t Section::whole_number(std::string_view expected, std::size_t least, std::size_t most) {
  return as_whole(row(1, expected)[0], expected, least, most);
}

std::vector<double> Section::numbers(std::size_t count, std::string_view expected) {
  const std::string all = concat(count, " ", expected);
  std::vector<double> values;
  while (values.size() < count) {
    if (at_end()) refuse("the section ends after ", values.size(), " numbers; expected ", all);
    values.push_back(take_number(all));
    if (std::abs(values.back()) >= missing_value)
      refuse("found ", values.back(), ", which stands for a missing number; expected ", all);
  }
  return values;
}

Sections::Sections(std::string_view text, std::string_view origin) : origin_(origin) {
  std::string_view name;
  const char* start = text.data();
  std::size_t heading_line = 0;
  while (!text.empty()) {
    const char* const end = text.data();
    const std::string_view line = take_content(text);
    ++lines_;
    if (line.empty() || line[0] < 'A' || std::ranges::count(headings, line) == 0) continue;
    sections_.emplace(name, Section(origin, name, {start, end}, heading_line));
    if (line == "END") return;
    std::tie(name, start, heading_line) = std::tuple(line, text.data(), lines_);
    const Section here(origin, name, "", lines_);
    if (has(name)) here.refuse("this section is there twice");
    if (name == "PRESSURE_MODULATED_CELL")
      here.refuse("corrections for a cell's pressure are not supported; use the file without them");
    if (name == "COEF_SUB_FILES")
      here.refuse("coefficients in sub-files are not supported; use a file that holds them all");
  }
  if (name.empty())
    fail(origin, ":1: found no section such as IDENTIFICATION; expected RTTOV coefficients, in ASCII or HDF5");
  Section(origin, name, "", lines_).refuse("the file ends without END, so it is cut short");
}

Section Sections::operator[](std::string_view name) const {
  if (!has(name)) fail(origin_, ":", lines_, ": found END; expected the section ", name, " before it");
  return sections_.at(name);
}

}  // namespace geokos::rtm
