#include <bit>

#include "geokos/io/ubc.hpp"
#include "ubc_lines.hpp"

namespace geokos::io {

std::vector<std::array<double, 6>> UbcOctree::prisms() const {
  const auto edge = [&](int axis, std::size_t index) {
    return corner.at(axis) + (axis == 2 ? -1 : 1) * widths.at(axis) * static_cast<double>(index - 1);
  };
  std::vector<std::array<double, 6>> boxes;
  boxes.reserve(cells.size());
  for (const auto& [i, j, k, size] : cells)
    boxes.push_back({edge(0, i), edge(0, i + size), edge(1, j), edge(1, j + size), edge(2, k + size), edge(2, k)});
  return boxes;
}

/// After its counts and its corner it has three widths, a count of cells, and four indices for each.
bool looks_like_ubc_octree(std::string_view text) {
  UbcLines lines(text, "");
  const auto has = [&](std::size_t words) {
    return lines.next() && lines.words.size() == words && !mentions(lines.line, "*");
  };
  if (!has(3)) return false;
  double widths = 0;
  bool halves_evenly = true;
  for (const std::string_view word : lines.words) {
    int exponent = 0;
    widths += parse_number(word).value_or(0);
    halves_evenly = halves_evenly && std::frexp(parse_number(word).value_or(0), &exponent) == 0.5;
  }
  for (const std::size_t count : {3, 3, 1, 4}) {
    if (!has(count)) return false;
  }
  if (halves_evenly && lines.words[0] == "1" && lines.words[1] == "1") return true;
  // A tensor mesh may have such lines too, and then its counts add up to their words.
  auto words = 4 + static_cast<double>(lines.words.size());
  while (lines.next()) words += static_cast<double>(lines.words.size());
  return words > widths + 8;
}

UbcOctree parse_ubc_octree(std::string_view text, const std::string& origin) {
  UbcLines lines(text, origin);
  const auto next_with = [&](std::size_t words, std::string_view expected) {
    lines.require_next(expected);
    if (lines.words.size() != words) lines.refuse_line(expected);
  };
  UbcOctree octree{};
  next_with(3, "the numbers of smallest cells east, north and down");
  for (int axis = 0; axis < 3; ++axis) octree.counts.at(axis) = lines.count(lines.words[axis], 1);
  next_with(3, "the easting, northing and elevation of the top south-west corner");
  for (int axis = 0; axis < 3; ++axis) octree.corner.at(axis) = lines.number(lines.words[axis]);
  next_with(3, "the widths of the smallest cells");
  for (int axis = 0; axis < 3; ++axis) octree.widths.at(axis) = lines.number(lines.words[axis]);
  if (std::ranges::min(octree.widths) <= 0) lines.refuse_line("widths above 0");
  next_with(1, "the count of cells");
  const std::size_t count = lines.count(lines.words[0], 1);
  double volume = 0;
  while (octree.cells.size() < count) {
    next_with(4, concat("i, j, k and the size for each of ", count, " cells"));
    std::array<std::size_t, 4>& cell = octree.cells.emplace_back();
    for (int n = 0; n < 4; ++n) cell.at(n) = lines.count(lines.words[n], 1);
    for (int axis = 0; axis < 3; ++axis) {
      if (cell.at(axis) - 1 + cell[3] > octree.counts.at(axis)) lines.refuse_line("a cell inside the mesh");
    }
    const std::size_t size = cell[3];
    if (!std::has_single_bit(size) || ((cell[0] - 1) | (cell[1] - 1) | (cell[2] - 1)) % size != 0)
      lines.refuse_line("a size that is a power of two, and a cell on the grid of that size");
    volume += std::pow(static_cast<double>(cell[3]), 3);
  }
  if (lines.next()) lines.refuse("this is cell ", count + 1, "; expected ", count, ", as the count says");
  const auto [east, north, down] = octree.counts;
  if (const double whole = static_cast<double>(east) * static_cast<double>(north) * static_cast<double>(down);
      volume != whole)
    lines.refuse("the cells fill ", volume, " of the smallest; expected ", whole, ", with no gap and no overlap");
  std::vector sorted = octree.cells;
  std::ranges::sort(sorted);
  const std::size_t largest = std::ranges::min(octree.counts);
  for (const auto& [i, j, k, own] : sorted) {
    for (std::size_t size = own; size <= largest; size *= 2) {
      const auto start = [&](std::size_t index) { return (index - 1) / size * size + 1; };
      if (std::ranges::equal_range(sorted, std::array{start(i), start(j), start(k), size}).size() >
          (size == own ? 1U : 0U))
        fail(origin, ": the cell ", i, " ", j, " ", k, " ", own, " lies in another; expected no overlap");
    }
  }
  return octree;
}

std::string format_ubc_octree(const UbcOctree& octree) {
  const auto line = [](const auto& numbers) {
    std::string text;
    for (const auto number : numbers)
      text +=
          (std::is_integral_v<decltype(number)> ? concat(number) : format_number(static_cast<double>(number))) + ' ';
    text.back() = '\n';
    return text;
  };
  std::string text =
      line(octree.counts) + line(octree.corner) + line(octree.widths) + concat(octree.cells.size(), '\n');
  for (const auto& cell : octree.cells) text += line(cell);
  return text;
}

}  // namespace geokos::io
