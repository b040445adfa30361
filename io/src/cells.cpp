#include "cells.hpp"

#include <algorithm>
#include <array>

#include "geokos/io/text.hpp"

namespace geokos::io {
namespace {

/// The quote that ends the cell which the one at `open` begins; npos if that is a stray one.
std::size_t closing_quote(std::string_view text, std::size_t open) {
  std::size_t close = text.find('"', open + 1);
  while (close != std::string_view::npos && text.substr(close).starts_with("\"\"")) close = text.find('"', close + 2);
  const bool ends_cell =
      close != std::string_view::npos &&
      (close + 1 == text.size() || std::string_view(";\t,| \r\n").find(text[close + 1]) != std::string_view::npos);
  return ends_cell ? close : std::string_view::npos;
}

}  // namespace

std::string_view take_row(std::string_view& text, std::size_t& lines, bool is_one_line) {
  const std::string_view whole = text;
  std::string_view row = take_line(text);
  ++lines;
  for (std::size_t open = row.find('"'); !is_one_line && open != std::string_view::npos;
       open = row.find('"', open + 1)) {
    if (open > 0 && separators.find(row[open - 1]) == std::string_view::npos) continue;
    const std::size_t close = closing_quote(whole, open);
    if (close == std::string_view::npos) continue;
    for (open = close; row.size() < close; ++lines) row = {whole.begin(), take_line(text).end()};
  }
  return row;
}

std::size_t find_remark(std::string_view line, std::size_t start) {
  const auto is_mark = [](char c) { return c == '#' || c == '!' || c == '%' || c == '/'; };
  for (std::size_t at = start; at < line.size(); ++at) {
    if (!is_mark(line[at])) continue;
    // 5% and 5 % are amounts, 1/2 is a fraction, and 1.#INF is what Windows prints for infinity.
    const bool stands_apart = separators.find(line[at - 1]) != std::string_view::npos;
    const std::string_view after = trim(line.substr(at + 1));
    if (line[at] == '#'
            ? line[at - 1] != '.'
            : stands_apart && (line[at] == '/' ? after.starts_with('/')
                                               : !after.empty() && separators.find(after[0]) == std::string_view::npos))
      return at;
  }
  return std::string_view::npos;
}

std::vector<std::string_view> split_cells(std::string_view line, char separator, std::size_t columns) {
  std::vector<std::string_view> cells;
  if (separator == ' ') line = trim(line);
  bool quoted = false;
  for (std::size_t start = 0, end = 0; end <= line.size(); ++end) {
    // A quote inside a plain cell, as for inches or seconds of arc, opens nothing.
    if (end < line.size() && line[end] == '"' && trim(line.substr(start, end + 1 - start)).starts_with('"'))
      quoted = !quoted;
    const bool separates =
        end == line.size() || (!quoted && (line[end] == separator || (separator == ' ' && line[end] == '\t')));
    if (!separates) continue;
    std::string_view cell = trim(line.substr(start, end - start));
    const bool is_gap = cell.empty() && separator == ' ';
    if (cell.size() >= 2 && cell.front() == '"' && cell.back() == '"') cell = trim(cell.substr(1, cell.size() - 2));
    if (!is_gap) cells.push_back(cell);
    start = end + 1;
  }
  while (cells.size() > columns && cells.back().empty()) cells.pop_back();
  return cells;
}

std::vector<Heading> split_headings(std::string_view line, char separator) {
  std::vector<Heading> headings;
  for (const std::string_view cell : split_cells(line, separator)) {
    const std::size_t open =
        cell.ends_with(')') || cell.ends_with(']') ? cell.find_last_of("([") : std::string_view::npos;
    if (open != 0 || headings.empty() || separator != ' ')
      headings.push_back({std::string(trim(cell.substr(0, open))), ""});
    if (open != std::string_view::npos) headings.back().units = trim(cell.substr(open + 1, cell.size() - open - 2));
  }
  while (!headings.empty() && headings.back().name.empty()) headings.pop_back();
  return headings;
}

std::string without_doubled_quotes(std::string_view cell) {
  std::string text;
  for (std::size_t at = 0; at < cell.size(); at += cell.substr(at).starts_with("\"\"") ? 2 : 1) text += cell[at];
  return text;
}

bool is_missing(std::string_view cell) {
  constexpr std::array<std::string_view, 8> spellings{"", "*", "nan", "na", "n/a", "#n/a", "null", "none"};
  return cell.size() <= 4 && std::ranges::count(spellings, to_lower(cell)) > 0;
}

bool may_group_thousands(std::string_view cell, char mark) {
  if (cell.starts_with('-') || cell.starts_with('+')) cell.remove_prefix(1);
  const std::vector<std::string_view> groups = split(cell, {&mark, 1});
  return !cell.starts_with('0') && groups.size() > 1 && groups[0].size() <= 3 &&
         std::all_of(groups.begin() + 1, groups.end(), [](std::string_view group) { return group.size() == 3; });
}

std::optional<double> parse_cell(std::string_view cell) {
  if (cell.find(',') == std::string_view::npos) return parse_number(cell);
  std::string text(cell);
  std::ranges::replace(text, ',', '.');
  return parse_number(text);
}

}  // namespace geokos::io
