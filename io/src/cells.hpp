#pragma once
// The rows of text tables, as people and spreadsheets write them.

#include <cstdint>

#include "geokos/io/table.hpp"

namespace geokos::io {

inline constexpr std::string_view separators = ";\t,| ";  // a blank stands for any run of blanks and tabs

/// Removes the first row from `text`, and adds its lines to `lines`. A cell in quotes may span several lines, unless
/// the row `is_one_line`.
std::string_view take_row(std::string_view& text, std::size_t& lines, bool is_one_line);
/// Where a comment may begin after a row's cells, from `start` on; npos if nowhere.
std::size_t find_remark(std::string_view line, std::size_t start);

/// A cell in quotes may hold the separator. Empty cells at the end are left out where they lie beyond `columns`.
std::vector<std::string_view> split_cells(std::string_view line, char separator, std::size_t columns = SIZE_MAX);
std::vector<Heading> split_headings(std::string_view line, char separator);
/// A cell in quotes doubles those that it holds.
std::string without_doubled_quotes(std::string_view cell);

/// Empty, `*`, `NA` and the like.
bool is_missing(std::string_view cell);
/// As in 1,234 or 12,345,678.
bool may_group_thousands(std::string_view cell, char mark = ',');
/// With a point or a comma as the decimal mark.
std::optional<double> parse_cell(std::string_view cell);
inline bool is_number(std::string_view cell) { return parse_cell(cell).has_value(); }

}  // namespace geokos::io
