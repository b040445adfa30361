// The names and units of a table's columns, in a row or in a comment.

#include <algorithm>

#include "cells.hpp"
#include "geokos/core/error.hpp"
#include "geokos/io/table.hpp"
#include "geokos/io/text.hpp"
#include "geokos/io/units.hpp"

namespace geokos::io {
namespace {

constexpr std::size_t most_title_lines = 1000;

bool is_number_cell(std::string_view cell) {
  return cell == "*" || (!cell.empty() && cell.find_first_not_of("0123456789+-.,eEdD") == std::string_view::npos &&
                         cell.find_first_of("0123456789") != std::string_view::npos);
}

std::string_view without_brackets(std::string_view text) {
  return text.size() > 1 && (text[0] == '(' || text[0] == '[') ? text.substr(1, text.size() - 2) : text;
}

/// Words may be units by chance, as "in" is, so a comment needs two lengths.
bool are_units(const std::vector<std::string_view>& cells, bool is_comment) {
  const auto is_length = [](std::string_view text) {
    return !text.empty() && to_lower(text) != "in" && conversion(without_brackets(text), "m").has_value();
  };
  return std::ranges::none_of(cells, is_number) && std::ranges::count_if(cells, is_length) > (is_comment ? 1 : 0);
}

/// Without a label such as "Columns:".
std::string_view without_label(std::string_view comment) {
  const std::size_t end = comment.find_first_of(separators);
  return end != std::string_view::npos && end > 0 && comment[end - 1] == ':' ? trim(comment.substr(end)) : comment;
}

/// Empty unless the line is this many names.
std::vector<Heading> as_names(std::string_view line, std::size_t count) {
  for (const char separator : separators) {
    std::vector<Heading> names = split_headings(line, separator);
    if (names.size() == count && std::ranges::none_of(names, is_number_cell, &Heading::name) &&
        !are_units(split_cells(line, separator), true))
      return names;
  }
  return {};
}

struct Title {
  std::string_view text;  ///< without a comment's mark
  std::size_t number;
  bool is_comment;
};

}  // namespace

std::optional<TextTable::Position> TextTable::find_heading(const HeadingTest& is_heading) {
  // A comment may only mention the names, so it serves unless a later one or a plain row does before any data.
  std::optional<Position> below;
  for (Position next{text_}; !next.rest.empty() && next.lines_above < most_title_lines;) {
    const std::size_t number = next.lines_above + 1;
    std::string_view line = take_row(next.rest, next.lines_above, begins_as_comment(next.rest.substr(0, 1)));
    if (trim(line).empty()) continue;
    const bool is_comment = begins_as_comment(line);
    if (is_comment) line = without_label(without_mark(line));
    // "Station #" may be a name, so a remark is cut off only if no separator follows it.
    if (const std::size_t remark = line.find(" # "); line.find_first_of(";,|\t", remark) == std::string_view::npos)
      line = line.substr(0, remark);
    const auto* const separator =
        std::ranges::find_if(separators, [&](char c) { return is_heading(split_headings(line, c)); });
    if (separator != separators.end()) {
      separator_ = *separator;
      headings_ = split_headings(line, separator_);
      heading_line_ = number;
      heading_is_comment_ = is_comment;
      begins_with_names_ = !headings_.empty() && is_heading({headings_.begin() + 1, headings_.end()});
      below = next;
    }
    if (!is_comment && below) break;
  }
  return below;
}

/// The data begin at the first line of which half the words, or enough for a row, are numbers.
auto TextTable::find_bare_rows() const {
  std::vector<Title> titles;
  Position data{text_};
  std::string_view first;
  for (Position next = data; !next.rest.empty() && next.lines_above < most_title_lines; data = next) {
    first = take_row(next.rest, next.lines_above, true);
    const Cells words = split(first, separators);
    const auto numbers = static_cast<std::size_t>(std::ranges::count_if(words, is_number_cell));
    const bool is_comment = begins_as_comment(first);
    if (!is_comment && holds_no_data(first, words.size())) continue;
    if (!is_comment && (2 * numbers >= words.size() || numbers >= headings_.size())) break;
    titles.push_back({is_comment ? without_label(without_mark(first)) : first, next.lines_above, is_comment});
  }
  return std::tuple(titles, data, first);
}

void TextTable::take_bare_columns(const std::vector<std::string>& unnamed) {
  for (const std::string& name : unnamed) headings_.push_back({name, ""});
  const auto [titles, data, first] = find_bare_rows();
  const auto refuse = [&](std::size_t number, std::string_view line, const std::vector<Heading>& names) {
    if (unnamed.empty() && hints_.advice)
      fail(origin_, ":", number, ": found ", quote(trim(line)), "; ", hints_.advice(names));
    fail(origin_, ":", number, ": found ", quote(trim(line)), "; expected a row of names that has ",
         join(unnamed, ", "), ", or just those ", unnamed.size(), " numbers. ",
         hints_.advice && !names.empty() ? hints_.advice(names) : "[input.variables] gives the file's own names");
  };
  const auto* const separator = std::ranges::find_if(separators, [&](char c) {
    separator_ = c;
    const Cells cells = cells_of(first);
    return !unnamed.empty() && cells.size() == unnamed.size() && std::ranges::all_of(cells, is_number_cell);
  });
  for (auto title = titles.rbegin(); title != titles.rend(); ++title) {
    if (separator == separators.end()) {
      for (const char c : separators) {
        const std::size_t count = split_cells(first, c).size();
        if (const auto names = as_names(title->text, count); count > 1 && !names.empty())
          refuse(title->number, title->text, names);
      }
      continue;
    }
    const std::vector<Heading> names = as_names(title->text, unnamed.size());
    if (names.empty()) {
      take_units(split(title->text, separators), true);
    } else if (!title->is_comment || (hints_.resembles_heading && hints_.resembles_heading(names))) {
      refuse(title->number, title->text, names);
    } else if (title == titles.rbegin()) {
      warnings_.push_back(concat(origin_, ":", title->number, ": ", quote(title->text), " is taken as a comment, and ",
                                 "the columns as ", join(unnamed, ", "), ". If it names them, give its names in ",
                                 "[input.variables]"));
    }
  }
  if (separator == separators.end())
    refuse(std::max<std::size_t>(data.lines_above + (data.rest.empty() ? 0 : 1), 1), first, {});
  read_rows(data);
}

bool TextTable::take_units(const Cells& cells, bool is_comment) {
  if (cells.size() != headings_.size() || !are_units(cells, is_comment)) return false;
  for (std::size_t column = 0; column < cells.size(); ++column) {
    if (!cells[column].empty()) headings_[column].units = without_brackets(cells[column]);
  }
  return true;
}

}  // namespace geokos::io
