#include "geokos/io/wyoming.hpp"

#include <algorithm>
#include <array>
#include <numbers>

#include "geokos/core/error.hpp"
#include "geokos/io/text.hpp"
#include "geokos/io/units.hpp"

namespace geokos::io {
namespace {

struct Quantity {
  std::string_view heading, units;
  double lowest, highest;  ///< in SI units, and degrees
};

// The archive's older pages give the speed as SKNT, its newer ones as SPED.
constexpr std::array quantities{
    Quantity{"PRES", "Pa", 1, 120'000}, Quantity{"HGHT", "m", -2000, 80'000}, Quantity{"TEMP", "K", 150, 350},
    Quantity{"DWPT", "K", 100, 350},    Quantity{"DRCT", "deg", 0, 360},      Quantity{"SKNT", "m s-1", 0, 250},
    Quantity{"SPED", "m s-1", 0, 250},
};
constexpr std::size_t required_quantities = 4;

std::vector<std::string_view> words_of(std::string_view line) { return split(line, " \t"); }

std::size_t end_of(std::string_view word, std::string_view line) { return word.data() + word.size() - line.data(); }

bool is_heading(std::string_view line) {
  const std::string lower = to_lower(trim(line));
  return lower.starts_with("pres") && lower.find("hght") != std::string::npos;  // an index below the table starts alike
}

bool is_rule_or_blank(std::string_view line) { return line.find_first_not_of("- \t") == std::string_view::npos; }

bool is_missing(std::string_view word) {
  const std::optional<double> number = parse_number(word);
  if (number) return *number == -9999 || *number == -999 || *number == -999.9;
  return word.find_first_not_of('*') == std::string_view::npos || to_lower(word) == "nan";
}

std::string without_tags(std::string_view line) {
  std::string text;
  bool in_tag = false;
  for (const char c : line) {
    if (c == '<' || c == '>') {
      in_tag = c == '<';
    } else if (!in_tag) {
      text += c;
    }
  }
  return std::string(trim(text));
}

/// The columns of one table. Values end where their heading ends, which is how blank fields are told apart.
class Table {
 public:
  Table(std::string_view headings, std::string_view units, const std::string& place) {
    const auto names = words_of(headings);
    const auto unit_names = words_of(units);
    if (unit_names.size() != names.size()) {
      fail(place, ": ", names.size(), " headings are followed by ", unit_names.size(), " units; expected one for each");
    }
    for (const std::string_view name : names) ends_.push_back(end_of(name, headings));
    for (std::size_t q = 0; q < quantities.size(); ++q) {
      const auto name = std::ranges::find(names, to_lower(quantities[q].heading), to_lower);
      column_[q] = name - names.begin();
      if (name == names.end()) {
        if (q < required_quantities) fail(place, ": the table has no column ", quantities[q].heading);
        continue;
      }
      const auto to_si = conversion(unit_names[column_[q]], quantities[q].units);
      if (!to_si)
        fail(place, ": ", *name, " is in '", unit_names[column_[q]], "'; expected ",
             convertible_units(quantities[q].units));
      to_si_[q] = *to_si;
    }
  }

  [[nodiscard]] SoundingReport parse(std::string_view line, const std::string& place) const {
    const auto cells = cells_of(line, place);
    std::array<double, quantities.size()> values{};
    for (std::size_t q = 0; q < quantities.size(); ++q) {
      values[q] = column_[q] < cells.size() ? parse_cell(cells[column_[q]], q, place) : NAN;
    }
    const auto [pressure, height, temperature, dew_point, direction, knots, metres_per_second] = values;
    if (std::isnan(pressure)) fail(place, ": PRES is blank; expected a pressure in every row");
    const double speed = std::isnan(knots) ? metres_per_second : knots;
    const double angle = direction * std::numbers::pi / 180;  // where the wind comes from
    return {pressure, height, temperature, dew_point, -speed * std::sin(angle), -speed * std::cos(angle)};
  }

 private:
  [[nodiscard]] std::vector<std::string_view> cells_of(std::string_view line, const std::string& place) const {
    auto words = words_of(line);
    if (words.size() == ends_.size()) return words;
    std::vector<std::string_view> cells(ends_.size());
    for (const std::string_view word : words) {
      const auto column = std::ranges::find(ends_, end_of(word, line));
      if (column == ends_.end()) {
        fail(place, ": '", word, "' stands under no heading; a row needs all ", ends_.size(),
             " values, or each one right-aligned with its heading, as the archive writes them");
      }
      cells[column - ends_.begin()] = word;
    }
    return cells;
  }

  [[nodiscard]] double parse_cell(std::string_view cell, std::size_t q, const std::string& place) const {
    if (is_missing(cell)) return NAN;
    const Quantity& quantity = quantities[q];
    const std::optional<double> number = parse_number(cell);
    if (!number)
      fail(place, ": ", quantity.heading, " is '", cell, "'; expected a number with a decimal point, or a blank");
    const double value = to_si_[q](*number);
    if (value < quantity.lowest || value > quantity.highest) {
      fail(place, ": ", quantity.heading, " is ", cell, ", which is ", value, " ", quantity.units, "; expected ",
           quantity.lowest, " to ", quantity.highest, " ", quantity.units);
    }
    return value;
  }

  std::vector<std::size_t> ends_;
  std::array<std::size_t, quantities.size()> column_{};
  std::array<Conversion, quantities.size()> to_si_{};
};

void append(Sounding& sounding, const SoundingReport& report, const std::string& place) {
  if (sounding.reports.empty() || report.pressure < sounding.reports.back().pressure) {
    sounding.reports.push_back(report);
    return;
  }
  SoundingReport& last = sounding.reports.back();
  if (report.pressure > last.pressure) {
    fail(place, ": PRES rises from ", last.pressure / 100, " to ", report.pressure / 100,
         " hPa; expected the rows to go upwards");
  }
  // Pressures are rounded to 0.1 hPa, so two rows can share one. The second fills the first's blanks.
  for (const auto member : {&SoundingReport::height, &SoundingReport::temperature, &SoundingReport::dew_point,
                            &SoundingReport::eastward_wind, &SoundingReport::northward_wind}) {
    if (std::isnan(last.*member)) last.*member = report.*member;
  }
}

}  // namespace

std::vector<Sounding> parse_wyoming(std::string_view page, const std::string& origin) {
  const std::string plain = with_plain_spaces(page);
  const auto lines = split_lines(plain);
  std::vector<Sounding> soundings;
  std::optional<Table> table;
  std::string title;
  bool inside_pre = false;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const std::string lower = to_lower(trim(lines[i]));
    const std::string place = concat(origin, ":", i + 1);
    if (lower.find("</pre") != std::string::npos) inside_pre = false;
    if (lower.ends_with("<pre>")) inside_pre = true;
    if (lower.starts_with('<') || lower.starts_with("station information")) table.reset();

    if (lower.starts_with("<h2") || lower.find(" observations at ") != std::string::npos) {
      title = without_tags(lines[i]);
      table.reset();
    } else if (is_heading(lines[i])) {
      const std::string_view headings = lines[i];
      while (i + 1 < lines.size() && is_rule_or_blank(lines[i + 1])) ++i;
      table.emplace(headings, ++i < lines.size() ? lines[i] : "", place);
      soundings.push_back({title.empty() ? place : title, {}});
      title.clear();
    } else if (table && !is_rule_or_blank(lines[i])) {
      append(soundings.back(), table->parse(lines[i], place), place);
    }
  }
  if (table && inside_pre)
    fail(origin, ":", lines.size(), ": the page ends inside its table; expected </PRE>. Save it again");
  if (soundings.empty()) {
    fail(
        origin,
        ": found no table headed PRES HGHT TEMP DWPT; expected HDF5, netCDF or a University of Wyoming TEXT:LIST page");
  }
  return soundings;
}

}  // namespace geokos::io
