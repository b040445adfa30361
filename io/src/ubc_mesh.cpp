// Meshes, and the models on them.

#include <algorithm>

#include "geokos/core/compensated_sum.hpp"
#include "geokos/io/ubc.hpp"
#include "ubc_lines.hpp"

namespace geokos::io {
namespace {

constexpr std::size_t most_widths = 10'000'000;
constexpr std::array<const char*, 3> directions{"east", "north", "down"};

using Counts = std::array<std::size_t, 3>;

/// Appends a line's widths. `N*w` stands for N of them, with or without blanks.
void add_widths(const UbcLines& lines, std::size_t most, std::vector<double>& widths) {
  std::string spaced;
  for (const char c : lines.line) spaced += c == '*' ? " * " : std::string(1, c);
  const std::vector<std::string_view> words = split(spaced, " \t\x1a");
  for (std::size_t i = 0; i < words.size(); ++i) {
    std::size_t count = 1;
    if (i + 2 < words.size() && words[i + 1] == "*") {
      count = lines.count(words[i], 1);
      i += 2;
    }
    const double width = lines.number(words[i]);
    if (width <= 0) lines.refuse("found a width of ", width, "; expected one above 0");
    if (widths.size() + count > most)
      lines.refuse("this makes ", widths.size() + count, " widths; expected ", most, ", the sum of the first line");
    widths.insert(widths.end(), count, width);
  }
}

/// Whether lines with these counts of widths were cut at a fixed count, as a program does to a long list.
bool are_wrapped(const std::vector<std::size_t>& counts) {
  constexpr std::size_t shortest_wrap = 5;
  return counts.size() == 1 || (counts.size() != 3 && counts[0] >= shortest_wrap && counts.back() <= counts[0] &&
                                std::equal(counts.begin() + 1, counts.end() - 1, counts.begin()));
}

std::vector<double> read_widths(UbcLines& lines, const Counts& cells, std::vector<std::string>* warnings) {
  const std::size_t total = cells[0] + cells[1] + cells[2];
  std::vector<double> widths;
  std::vector<UbcLines> first_lines;
  std::vector<std::size_t> counts;
  std::string crossing;
  while (lines.next()) {
    const std::size_t before = widths.size();
    add_widths(lines, total, widths);
    counts.push_back(widths.size() - before);
    if (first_lines.size() < 3) first_lines.push_back(lines);
    for (std::size_t axis = 0, end = cells[0]; axis < 2 && crossing.empty(); end += cells.at(++axis)) {
      if (before >= end || widths.size() <= end) continue;
      crossing = concat(lines.place(), ": the ", cells.at(axis), " widths ", directions.at(axis),
                        " end within this line, and the rest of it is taken as widths ", directions.at(axis + 1),
                        ". Check the counts on the first line, or begin a line for each axis");
    }
  }
  // Three lines are one for each axis, unless they are wrapped at a fixed count. A width too many in one could hide a
  // width too few in another.
  const bool line_per_axis = counts.size() == 3 && !(counts[0] == counts[1] && widths.size() == total);
  for (std::size_t axis = 0; axis < 3 && line_per_axis; ++axis) {
    if (counts[axis] == cells.at(axis)) continue;
    first_lines[axis].refuse("found ", counts[axis], " widths; expected ", cells.at(axis), ", the first line's cells ",
                             directions.at(axis));
  }
  if (widths.size() < total)
    lines.refuse("the file ends after ", widths.size(), " widths; expected ", total, ", the sum of the first line");
  if (warnings != nullptr && !crossing.empty() && !are_wrapped(counts)) warnings->push_back(crossing);
  return widths;
}

/// Where the nth value of a file belongs: there depth varies fastest, then easting.
std::size_t place_of(std::size_t n, const Counts& cells) {
  return (cells[2] - 1 - n % cells[2]) * cells[0] * cells[1] + n / cells[2];
}

}  // namespace

UbcMesh parse_ubc_mesh(std::string_view text, const std::string& origin, std::vector<std::string>* warnings) {
  if (looks_like_ubc_octree(text)) fail(origin, ": it is an octree mesh; expected a tensor mesh");
  UbcLines lines(text, origin);
  constexpr std::string_view first_line = "the numbers of cells east, north and down";
  lines.require_next(first_line);
  if (lines.words.size() == 1 && parse_number(lines.words[0]))
    lines.refuse("one number begins a 2D mesh, a model or observations; expected a 3D tensor mesh, with ", first_line);
  if (lines.words.size() != 3) lines.refuse_line(first_line);
  const Counts cells{lines.count(lines.words[0], 1), lines.count(lines.words[1], 1), lines.count(lines.words[2], 1)};
  if (cells[0] + cells[1] + cells[2] > most_widths)
    lines.refuse_line(concat("counts that add up to at most ", most_widths));

  constexpr std::string_view second_line = "the easting, northing and elevation of the top south-west corner";
  lines.require_next(second_line);
  if (lines.words.size() != 3) lines.refuse_line(second_line);
  const std::array corner{lines.number(lines.words[0]), lines.number(lines.words[1]), lines.number(lines.words[2])};

  const std::vector<double> widths = read_widths(lines, cells, warnings);
  UbcMesh mesh;
  auto width = widths.begin();
  for (std::size_t axis = 0; axis < 3; ++axis) {
    CompensatedSum edge;  // so that equal widths stay evenly spaced
    edge += corner.at(axis);
    mesh.at(axis).push_back(corner.at(axis));
    for (std::size_t i = 0; i < cells.at(axis); ++i) {
      edge += axis == 2 ? -*width++ : *width++;
      mesh.at(axis).push_back(edge.value());
    }
  }
  std::ranges::reverse(mesh[2]);
  return mesh;
}

std::string format_ubc_mesh(const UbcMesh& mesh) {
  const auto& [x, y, z] = mesh;
  std::string text = concat(x.size() - 1, ' ', y.size() - 1, ' ', z.size() - 1, '\n', format_number(x.front()), ' ',
                            format_number(y.front()), ' ', format_number(z.back()), '\n');
  for (const std::vector<double>& edges : {x, y, {z.rbegin(), z.rend()}}) {
    for (std::size_t i = 1; i < edges.size(); ++i)
      text += format_number(std::abs(edges[i] - edges[i - 1])) + (i + 1 < edges.size() ? ' ' : '\n');
  }
  return text;
}

std::vector<double> parse_ubc_model(std::string_view text, const std::string& origin, const Counts& cells,
                                    std::optional<double> air) {
  const double wanted = static_cast<double>(cells[0]) * static_cast<double>(cells[1]) * static_cast<double>(cells[2]);
  const std::string expected =
      concat(wanted, ", for the mesh's ", cells[0], " x ", cells[1], " x ", cells[2], " cells");
  UbcLines lines(text, origin);
  std::vector<double> listed;
  while (lines.next()) {
    for (const std::string_view word : lines.words) listed.push_back(lines.number_or_nan(word));
    if (static_cast<double>(listed.size()) > wanted)
      lines.refuse("this makes ", listed.size(), " values; expected ", expected);
  }
  if (static_cast<double>(listed.size()) < wanted)
    lines.refuse("the file ends after ", listed.size(), " values; expected ", expected);
  std::vector<double> values(listed.size());
  for (std::size_t n = 0; n < listed.size(); ++n) values[place_of(n, cells)] = listed[n] == air ? NAN : listed[n];
  return values;
}

std::string format_ubc_model(const std::vector<double>& values, const Counts& cells) {
  std::string text;
  for (std::size_t n = 0; n < values.size(); ++n) {
    const double value = values[place_of(n, cells)];
    text += format_number(std::isnan(value) ? ubc_air : value) + '\n';
  }
  return text;
}

bool holds_ubc_vectors(std::string_view text, std::size_t cells) {
  UbcLines lines(text, "");
  std::size_t rows = 0;
  for (; lines.next(); ++rows) {
    if (lines.words.size() != 3) return false;
  }
  return rows == cells;
}

std::vector<double> parse_ubc_vectors(std::string_view text, const std::string& origin, const Counts& cells) {
  const std::size_t count = cells[0] * cells[1] * cells[2];
  if (!holds_ubc_vectors(text, count))
    fail(origin, ": it is no model of vectors; expected three numbers in each of ", count, " rows");
  UbcLines lines(text, origin);
  std::vector<double> values(3 * count);
  for (std::size_t n = 0; lines.next(); ++n) {
    const std::array parts{lines.number_or_nan(lines.words[0]), lines.number_or_nan(lines.words[1]),
                           lines.number_or_nan(lines.words[2])};
    const bool is_air = std::isnan(parts[0] + parts[1] + parts[2]) || (parts[0] == ubc_air && parts[1] == ubc_air);
    for (std::size_t axis = 0; axis < 3; ++axis)
      values[axis * count + place_of(n, cells)] = is_air ? NAN : axis == 2 ? 0 - parts[2] : parts.at(axis);
  }
  return values;
}

std::string format_ubc_vectors(const std::vector<double>& values, const Counts& cells) {
  std::string text;
  for (std::size_t n = 0, count = values.size() / 3; n < count; ++n) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const double value = values[axis * count + place_of(n, cells)];
      text += format_number(std::isnan(value) ? ubc_air : axis == 2 ? 0 - value : value) + (axis == 2 ? '\n' : ' ');
    }
  }
  return text;
}

}  // namespace geokos::io
