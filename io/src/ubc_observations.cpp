#include <algorithm>

#include "geokos/io/ubc.hpp"
#include "ubc_lines.hpp"

namespace geokos::io {
namespace {

/// UBC's x is north and its z is down. `ne` and `uv` are Falcon's.
struct Gradient {
  std::string_view theirs, ours;
};
constexpr std::array<Gradient, 8> gradients{{{"xx", "g_nn"},
                                             {"xy", "g_en"},
                                             {"xz", "g_nz"},
                                             {"yy", "g_ee"},
                                             {"yz", "g_ez"},
                                             {"zz", "g_zz"},
                                             {"ne", "g_en"},
                                             {"uv", "g_uv"}}};

bool is_datacomp(const UbcLines& lines) { return to_lower(lines.words[0]).starts_with("datacomp"); }

bool holds_numbers(const UbcLines& lines, std::size_t least, std::size_t most) {
  return lines.words.size() >= least && lines.words.size() <= most &&
         std::ranges::all_of(lines.words, [](std::string_view word) { return parse_number(word).has_value(); });
}

std::vector<std::string> read_datacomp(const UbcLines& lines) {
  const std::vector<std::string_view> names = split(lines.line, " \t,=");
  if (names.size() < 2) lines.refuse_line("components, as in datacomp=xx,xy,zz");
  std::vector<std::string> components;
  for (std::size_t i = 1; i < names.size(); ++i) {
    const auto* const known = std::ranges::find(gradients, to_lower(names[i]), &Gradient::theirs);
    if (known == gradients.end())
      lines.refuse("found the component ", quote(names[i]), "; expected xx, xy, xz, yy, yz, zz, ne or uv");
    if (std::ranges::count(components, known->ours) > 0)
      lines.refuse("the component ", quote(names[i]), " is there twice");
    components.emplace_back(known->ours);
  }
  return components;
}

MainField read_main_field(UbcLines& lines, bool& has_directions) {
  if (!holds_numbers(lines, 3, 3)) lines.refuse_line("a count of stations, datacomp=..., or a magnetic header");
  const auto at = [&](std::size_t i) { return lines.number(lines.words[i]); };
  MainField field{at(0), at(1), at(2)};
  if (std::abs(field.inclination) > 90 || field.strength <= 0)
    lines.refuse_line("an inclination, a declination and a strength in nT");
  constexpr std::string_view projection =
      "the anomaly's inclination and declination, and the flag 1 for one direction or 0 for one in each row";
  lines.require_next(projection);
  if (!holds_numbers(lines, 2, 3) || (lines.words.size() == 3 && at(2) != 1 && at(2) != 0))
    lines.refuse_line(projection);
  has_directions = lines.words.size() == 3 && at(2) == 0;
  field.projection_inclination = at(0);
  field.projection_declination = at(1);
  return field;
}

/// The first row decides whether all have values, and deviations.
void shape_columns(const UbcLines& lines, UbcObservations& file) {
  const std::size_t count = file.components.size();
  const std::size_t found = lines.words.size();
  if (found != 3 && found != 3 + count && found != 3 + 2 * count) {
    lines.refuse("found ", found, " numbers; expected a position, then ", count, count == 1 ? " value" : " values",
                 " if any, and as many deviations if any");
  }
  file.values.resize(found > 3 ? count : 0);
  file.deviations.resize(found > 3 + count ? count : 0);
}

void read_rows(UbcLines& lines, UbcObservations& file, std::optional<double> no_value, bool has_directions) {
  if (lines.words.size() != 1) lines.refuse_line("the count of stations");
  const std::size_t count = lines.count(lines.words[0], 0);
  while (lines.next()) {
    if (file.positions.size() == count)
      lines.refuse("this is station ", count + 1, "; expected ", count, ", as the count says");
    if (has_directions) {
      if (lines.words.size() < 5 || std::abs(lines.number(lines.words[3])) > 90)
        lines.refuse_line("a position, an inclination and a declination, since the header has the flag 0");
      file.directions.push_back({lines.number(lines.words[3]), lines.number(lines.words[4])});
      lines.words.erase(lines.words.begin() + 3, lines.words.begin() + 5);
    }
    if (file.positions.empty()) shape_columns(lines, file);
    const std::size_t columns = 3 + file.values.size() + file.deviations.size();
    if (lines.words.size() != columns)
      lines.refuse("found ", lines.words.size(), " numbers; expected ", columns, ", as in the first row");
    const bool has_no_position = lines.words[0] == "*" && lines.words[1] == "*";
    const auto coordinate = [&](std::size_t axis) { return has_no_position ? NAN : lines.number(lines.words[axis]); };
    file.positions.push_back({coordinate(0), coordinate(1), coordinate(2)});
    auto word = lines.words.begin() + 3;
    for (std::vector<double>& column : file.values) column.push_back(lines.number_or_nan(*word++));
    for (std::vector<double>& column : file.deviations) {
      column.push_back(lines.number_or_nan(*word++));
      if (column.back() < 0 && column.back() != no_value)
        lines.refuse("found a deviation of ", column.back(), "; expected 0 or more");
    }
  }
  if (file.positions.size() < count)
    lines.refuse("the file ends after ", file.positions.size(), " stations; expected ", count, ", as the count says");
  file.components.resize(file.values.size());
}

std::string format_header(const UbcObservations& file) {
  using Names = std::vector<std::string>;
  if (file.components.empty() || file.components == Names{"g_z"}) return "";
  if (file.components == Names{"total_field_anomaly"} && file.main_field) {
    const MainField& field = *file.main_field;
    return concat(format_number(field.inclination), ' ', format_number(field.declination), ' ',
                  format_number(field.strength), '\n', format_number(field.projection_inclination), ' ',
                  format_number(field.projection_declination), file.directions.empty() ? " 1\n" : " 0\n");
  }
  std::string header = "datacomp=";
  for (const std::string& component : file.components) {
    const auto* const known = std::ranges::find(gradients, component, &Gradient::ours);
    if (known == gradients.end()) {
      fail("a UBC observation file cannot hold ", component, " here; it holds g_z alone, or tensor components, or ",
           "total_field_anomaly alone with the main field's strength");
    }
    header += concat(known->theirs, &component == &file.components.back() ? '\n' : ',');
  }
  return header;
}

}  // namespace

bool looks_like_ubc_observations(std::string_view text) {
  UbcLines lines(text, "");
  const auto next_holds = [&](std::size_t least, std::size_t most) {
    return lines.next() && holds_numbers(lines, least, most);
  };
  if (!lines.next()) return false;
  return is_datacomp(lines) || holds_numbers(lines, 1, 1) ||
         (holds_numbers(lines, 3, 3) && next_holds(2, 3) && next_holds(1, 1));
}

UbcObservations parse_ubc_observations(std::string_view text, const std::string& origin,
                                       std::optional<double> no_value) {
  UbcLines lines(text, origin);
  UbcObservations file{.components = {"g_z"}};
  lines.require_next("the count of stations");
  bool has_directions = false;
  if (is_datacomp(lines)) {
    file.components = file.declared_components = read_datacomp(lines);
    lines.require_next("the count of stations");
  } else if (lines.words.size() > 1) {
    file.components = {"total_field_anomaly"};
    file.main_field = read_main_field(lines, has_directions);
    lines.require_next("the count of stations");
  }
  read_rows(lines, file, no_value, has_directions);
  return file;
}

std::string format_ubc_observations(const UbcObservations& observations) {
  std::string text = format_header(observations) + concat(observations.positions.size(), '\n');
  for (std::size_t i = 0; i < observations.positions.size(); ++i) {
    for (const double coordinate : observations.positions[i]) text += format_number(coordinate) + ' ';
    for (std::size_t n = 0; n < 2 && !observations.directions.empty(); ++n)
      text += format_number(observations.directions[i].at(n)) + ' ';
    for (const auto& column : observations.values) text += format_number(column[i]) + ' ';
    for (const auto& column : observations.deviations) text += format_number(column[i]) + ' ';
    text.back() = '\n';
  }
  return text;
}

}  // namespace geokos::io
