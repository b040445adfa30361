#include "sounding_table.hpp"

#include <algorithm>
#include <numbers>

#include "geokos/core/error.hpp"
#include "geokos/io/text.hpp"

namespace geokos::io {
namespace {

struct Quantity {
  std::string_view heading, usual_units;  ///< as the archive lists it
  std::string_view spelt_out;             ///< as in its CSV files
  std::string_view units;
  double lowest, highest;  ///< in `units`
};

// The archive's older pages give the speed as SKNT, its newer ones as SPED.
constexpr std::array quantities{
    Quantity{"PRES", "hPa", "pressure", "Pa", 1, 120'000},
    Quantity{"HGHT", "m", "geopotential height", "m", -2000, 80'000},
    Quantity{"TEMP", "C", "temperature", "K", 150, 350},
    Quantity{"DWPT", "C", "dew point temperature", "K", 100, 350},
    Quantity{"DRCT", "deg", "wind direction", "rad", 0, 2 * std::numbers::pi},
    Quantity{"SKNT", "knot", "", "m s-1", 0, 250},
    Quantity{"SPED", "m/s", "wind speed", "m s-1", 0, 250},
};
constexpr std::size_t required_quantities = 4;

std::size_t end_of(std::string_view word, std::string_view line) { return word.data() + word.size() - line.data(); }

bool is_code(double number, bool is_possible, bool is_height) {
  const std::string digits = format_number(std::abs(number));
  const bool is_nines = std::abs(number) >= 99 && digits.find_first_not_of("9.") == std::string::npos;
  if (is_height && number == -99) return false;  // a standard level below the sea
  return is_possible ? is_nines && number < 0 : is_nines || number == -32768;
}

}  // namespace

SoundingTable::SoundingTable(std::string_view line, char separator)
    : separator_(separator), headings_(split_headings(line, separator)) {
  for (const std::string_view word : split(line, " \t")) ends_.push_back(end_of(word, line));
  for (auto& [name, units] : headings_) {
    if (const std::size_t bar = name.rfind('_'); units.empty() && bar != std::string::npos) {
      units = name.substr(bar + 1);
      name.resize(bar);
    }
  }
  std::ranges::transform(quantities, columns_.begin(), [&](const Quantity& quantity) {
    const auto is_it = [&](const Heading& heading) {
      const std::string name = to_lower(heading.name);
      return name == to_lower(quantity.heading) || (!name.empty() && name == quantity.spelt_out);
    };
    return std::ranges::find_if(headings_, is_it) - headings_.begin();
  });
}

std::optional<SoundingTable> SoundingTable::headed_by(std::string_view line) {
  if (to_lower(line).find("pres") == std::string::npos) return std::nullopt;
  for (const char separator : separators) {
    if (SoundingTable table(line, separator); table.has(0) && table.has(1)) return table;
  }
  return std::nullopt;
}

bool SoundingTable::find_units(std::string_view below, const std::string& place) {
  const std::vector<std::string_view> units = split_cells(below, separator_, headings_.size());
  const bool has_units = std::ranges::none_of(units, is_number);
  if (has_units && units.size() != headings_.size())
    fail(place, ": ", headings_.size(), " headings are followed by ", units.size(), " units; expected one for each");
  for (std::size_t q = 0; q < quantities.size(); ++q) {
    const Quantity& quantity = quantities.at(q);
    if (!has(q) && q < required_quantities) fail(place, ": the table has no column ", quantity.heading);
    if (!has(q)) continue;
    const Heading& heading = headings_[columns_.at(q)];
    std::string_view found = has_units ? units[columns_.at(q)] : heading.units;
    if (found.empty() && to_lower(heading.name) == to_lower(quantity.heading)) found = quantity.usual_units;
    const auto to_si = conversion(found, quantity.units);
    if (!to_si)
      fail(place, ": ", heading.name, " is in ", quote(found), "; expected ", convertible_units(quantity.units),
           std::ranges::any_of(found, [](unsigned char c) { return c > 127; }) ? ", in a file saved as UTF-8" : "");
    to_si_.at(q) = *to_si;
  }
  return has_units;
}

SoundingReport SoundingTable::parse(std::string_view line, const std::string& place) const {
  const auto cells = cells_of(line, place);
  std::array<double, quantity_count> values{};
  for (std::size_t q = 0; q < values.size(); ++q)
    values.at(q) = has(q) ? value_of(cells[columns_.at(q)], q, place) : NAN;
  const auto [pressure, height, temperature, dew_point, direction, knots, metres_per_second] = values;
  if (std::isnan(pressure)) fail(place, ": PRES is blank; expected a pressure in every row");
  SoundingReport report{pressure, height, temperature, dew_point};
  report.set_wind(std::isnan(knots) ? metres_per_second : knots, direction);
  return report;
}

std::vector<std::string_view> SoundingTable::cells_of(std::string_view line, const std::string& place) const {
  std::vector<std::string_view> words = split_cells(line, separator_, headings_.size());
  // Levels below the ground have just a pressure and a height.
  if (separator_ != ' ' && words.size() == 2 && columns_[0] + columns_[1] == 1) words.resize(headings_.size());
  if (words.size() == headings_.size()) return words;
  if (separator_ != ' ' || ends_.size() != headings_.size()) {
    fail(place, ": found ", words.size(), " cells in ", quote(trim(line)), "; expected ", headings_.size(),
         ", one for each column, even if it is blank");
  }
  std::vector<std::string_view> cells(ends_.size());
  for (const std::string_view word : words) {
    const auto column = std::ranges::find(ends_, end_of(word, line));
    if (column == ends_.end()) {
      fail(place, ": ", quote(word), " stands under no heading; a row needs all ", ends_.size(),
           " values, or each one right-aligned with its heading, as the archive writes them");
    }
    cells[column - ends_.begin()] = word;
  }
  return cells;
}

double SoundingTable::value_of(std::string_view cell, std::size_t q, const std::string& place) const {
  if (is_missing(cell) || cell.find_first_not_of("*-/") == std::string_view::npos) return NAN;
  const Quantity& quantity = quantities.at(q);
  const std::optional<double> number = parse_cell(cell);
  if (!number) fail(place, ": ", quantity.heading, " is ", quote(cell), "; expected a number or a blank");
  if (q < 2 && may_group_thousands(cell))
    fail(place, ": the comma of ", quote(cell), " in ", quantity.heading, " may group thousands; expected no grouping");
  const double value = to_si_.at(q)(*number);
  const bool is_possible = value >= quantity.lowest && value <= quantity.highest;
  if (is_code(*number, is_possible, q == 1)) return NAN;
  if (!is_possible) {
    fail(place, ": ", quantity.heading, " is ", cell, ", which is ", value, " ", quantity.units, "; expected ",
         quantity.lowest, " to ", quantity.highest, " ", quantity.units);
  }
  return value;
}

}  // namespace geokos::io
