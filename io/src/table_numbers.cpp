// The values of a table's columns, and which mark is the decimal one.

#include <algorithm>
#include <array>
#include <cmath>

#include "cells.hpp"
#include "geokos/core/error.hpp"
#include "geokos/io/table.hpp"
#include "geokos/io/text.hpp"

namespace geokos::io {
namespace {

bool holds_mark(std::string_view text, char mark) { return text.find(mark) != std::string_view::npos; }

}  // namespace

void TextTable::note_marks() {
  for (const std::string_view text : cells_) {
    if (!has_comma_ && holds_mark(text, ',')) has_comma_ = is_number(text);
    if (has_sure_point_ || !holds_mark(text, '.') || !parse_number(text)) continue;
    has_point_ = true;
    has_sure_point_ = !may_group_thousands(text, '.');
  }
}

/// A mark that could group thousands is a decimal one if another cell of its column shows that, or if nothing in the
/// table speaks against it. Semicolons speak for decimal commas.
std::optional<std::pair<std::size_t, char>> TextTable::doubtful_mark(std::size_t column) const {
  if (hints_.decimal_mark != 0) return std::nullopt;
  for (const char mark : {',', '.'}) {
    const char other = mark == ',' ? '.' : ',';
    bool is_decimal =
        mark == ',' ? separator_ == ';' && !has_point_ : !has_comma_ && (separator_ != ';' || has_sure_point_);
    if (mark == '.' && is_decimal) continue;
    std::optional<std::size_t> first;
    bool is_mixed = false;
    for (std::size_t row = 0; row < rows(); ++row) {
      is_mixed = is_mixed || holds_mark(cell(row, column), other);
      if (!holds_mark(cell(row, column), mark)) continue;
      first = first.value_or(row);
      is_decimal = is_decimal || !may_group_thousands(cell(row, column), mark);
    }
    if (first && (is_mixed || !is_decimal)) return std::pair(*first, mark);
  }
  return std::nullopt;
}

std::optional<double> TextTable::parse(std::string_view cell) const {
  // A blank or an apostrophe between digits can only group them.
  const std::array groupers{' ', '\'', hints_.decimal_mark == ',' ? '.' : hints_.decimal_mark == '.' ? ',' : ' '};
  const auto* const grouper = std::ranges::find_if(groupers, [&](char mark) { return holds_mark(cell, mark); });
  if (grouper == groupers.end()) return parse_cell(cell);
  const std::string_view whole = cell.substr(0, cell.find_first_of(*grouper == '.'   ? ","
                                                                   : *grouper == ',' ? "."
                                                                                     : ".,"));
  if (!may_group_thousands(whole, *grouper) || holds_mark(cell.substr(whole.size()), *grouper)) return std::nullopt;
  std::string digits(cell);
  std::erase(digits, *grouper);
  return parse_cell(digits);
}

std::vector<double> TextTable::numbers(std::size_t column) const {
  if (const auto doubt = doubtful_mark(column)) {
    const auto [row, mark] = *doubt;
    fail(place(row), ": the ", mark == ',' ? "comma" : "point", " of ", quote(cell(row, column)), " in the column '",
         headings_[column].name, "' may group thousands; expected one kind of decimal mark, and no grouping. ",
         "Set input.decimal_mark to 'point' or 'comma'");
  }
  std::vector<double> values(rows(), NAN);
  for (std::size_t row = 0; row < rows(); ++row) {
    if (is_missing(cell(row, column))) continue;
    const auto value = parse(cell(row, column));
    if (!value)
      fail(place(row), ": found ", quote(cell(row, column)), " in the column '", headings_[column].name,
           "'; expected a number");
    values[row] = *value;
  }
  return values;
}

std::vector<std::string> TextTable::texts(std::size_t column) const {
  bool has_decimal_commas = has_comma_ || hints_.decimal_mark == ',';
  has_decimal_commas = has_decimal_commas && !doubtful_mark(column);
  for (std::size_t row = 0; has_decimal_commas && row < rows(); ++row)
    has_decimal_commas = is_missing(cell(row, column)) || parse(cell(row, column));
  std::vector<std::string> found(rows());
  for (std::size_t row = 0; row < rows(); ++row) {
    const std::string_view text = cell(row, column);
    const bool is_rewritten = has_decimal_commas && text.find_first_of(".,") != std::string_view::npos;
    found[row] = is_rewritten ? format_number(*parse(text)) : without_doubled_quotes(text);
  }
  return found;
}

}  // namespace geokos::io
