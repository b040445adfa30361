// Which lines of a table are rows of data, and their cells.

#include "geokos/io/table.hpp"

#include <algorithm>
#include <array>

#include "cells.hpp"
#include "geokos/core/error.hpp"
#include "geokos/io/text.hpp"

namespace geokos::io {
namespace {

constexpr std::string_view usual_comment_marks = "#/!%>";  // GMT begins each segment with >

bool is_summary(std::string_view cell) {
  constexpr std::array<std::string_view, 5> names{"total", "totals", "sum", "mean", "average"};
  return cell.size() <= 7 && std::ranges::count(names, to_lower(cell)) > 0;
}

/// Counts the rows of one doubtful kind, for one warning.
struct DoubtfulRows {
  std::size_t count = 0, first_line = 0;
  std::string_view first_cell;

  void add(std::size_t line, std::string_view cell) {
    if (count++ == 0) std::tie(first_line, first_cell) = std::pair(line, cell);
  }
  void report(const std::string& origin, std::string_view treatment, std::vector<std::string>& warnings) const {
    if (count == 0) return;
    warnings.push_back(concat(origin, ":", first_line, ": ", quote(first_cell), " may be a name or begin a comment; ",
                              count, count == 1 ? " such row is " : " such rows are ", treatment,
                              ". Set input.comment_marks to the characters that begin comments, such as '#' or ''"));
  }
};

}  // namespace

TextTable::TextTable(std::string text, std::string origin, const HeadingTest& is_heading,
                     const std::vector<std::string>& unnamed, TableHints hints)
    : text_(with_plain_characters(std::move(text))), origin_(std::move(origin)), hints_(std::move(hints)) {
  if (const std::size_t zero = text_.find('\0'); zero != std::string::npos)
    fail(origin_, ":", split_lines(std::string_view(text_).substr(0, zero + 1)).size(),
         ": found a zero byte; expected text. The file may be damaged");
  if (const std::optional<Position> below = find_heading(is_heading)) {
    read_rows(*below);
  } else {
    take_bare_columns(unnamed);
  }
  note_marks();
}

std::string TextTable::place(std::optional<std::size_t> row) const {
  return concat(origin_, ":", row ? lines_[*row] : std::max<std::size_t>(heading_line_, 1));
}

bool TextTable::begins_as_comment(std::string_view line) const {
  line = trim(line);
  return !line.empty() && (usual_comment_marks.find(line[0]) != std::string_view::npos ||
                           (hints_.comment_marks && hints_.comment_marks->find(line[0]) != std::string::npos));
}

std::string_view TextTable::without_mark(std::string_view comment) const {
  while (begins_as_comment(comment)) comment = trim(trim(comment).substr(1));
  return comment;
}

/// Blank, a rule, or one of the rows with which Geosoft begins a survey line.
bool TextTable::holds_no_data(std::string_view line, std::size_t cells) const {
  if (line.find_first_not_of(" \t;,|\"-=\x1a") == std::string_view::npos) return true;
  const Cells words = cells < headings_.size() ? split(line, separators) : Cells{};
  constexpr std::array<std::string_view, 6> marks{"line", "tie", "trend", "test", "flight", "date"};
  return words.size() == 2 && std::ranges::count(marks, to_lower(words[0])) > 0;
}

/// Without empty cells beyond the last column, and without a comment that follows a whole row.
TextTable::Cells TextTable::cells_of(std::string_view line) const {
  Cells whole = split_cells(line, separator_, headings_.size());
  for (std::size_t mark = find_remark(line, 1); mark != std::string_view::npos; mark = find_remark(line, mark + 1)) {
    // A name in the last column may hold a mark, as "Well #4" does.
    Cells before = split_cells(line.substr(0, mark), separator_, headings_.size());
    if (before.size() == headings_.size() && (whole.size() > before.size() || parse_cell(before.back()))) return before;
  }
  return whole;
}

/// A station may be named #12, and a row may be commented out. Only a blank after the mark tells them apart.
bool TextTable::could_be_named_row(const Cells& cells) const {
  return begins_with_names_ && cells.size() == headings_.size() && cells[0].size() > 1 && cells[0][1] != ' ' &&
         cells[0][1] != cells[0][0] && std::ranges::any_of(cells, is_number);
}

void TextTable::read_rows(Position start) {
  DoubtfulRows read, skipped;
  for (auto& [rest, lines_above] = start; !rest.empty();) {
    const std::size_t number = lines_above + 1;
    const std::string_view line = take_row(rest, lines_above, begins_as_comment(rest.substr(0, 1)));
    Cells cells = cells_of(line);
    if (!begins_as_comment(line)) {
      if (!holds_no_data(line, cells.size())) add_row(line, std::move(cells), number);
    } else if (!could_be_named_row(cells)) {
      if (lines_.empty()) take_units(split_cells(without_mark(line), separator_), true);
    } else if (const char mark = cells[0][0]; hints_.comment_marks) {
      if (hints_.comment_marks->find(mark) == std::string::npos) add_row(line, std::move(cells), number);
    } else if (mark == '>' || (mark == '#' && separator_ != ' ')) {
      read.add(number, cells[0]);
      add_row(line, std::move(cells), number);
    } else {
      skipped.add(number, cells[0]);
    }
  }
  read.report(origin_, "read", warnings_);
  skipped.report(origin_, "skipped", warnings_);
}

void TextTable::add_row(std::string_view line, Cells cells, std::size_t number) {
  // Whoever writes the names in a comment need not separate them as the numbers are.
  if (heading_is_comment_ && lines_.empty() && cells.size() != headings_.size()) {
    const auto fits = [&](char separator) { return split_cells(line, separator).size() == headings_.size(); };
    if (const auto* const other = std::ranges::find_if(separators, fits); other != separators.end()) {
      separator_ = *other;
      cells = cells_of(line);
    }
  }
  const bool repeats_heading =
      cells[0].starts_with(headings_[0].name) && cells.size() > 1 && headings_.size() > 1 &&
      cells[1].starts_with(headings_[1].name) &&
      std::ranges::equal(split_headings(line, separator_), headings_, {}, &Heading::name, &Heading::name) &&
      std::ranges::equal(split_headings(line, separator_), headings_, {}, &Heading::units, &Heading::units);
  if (repeats_heading) return;  // as in files that were joined
  if (is_summary(cells[0]))
    fail(origin_, ":", number, ": found a row of ", quote(cells[0]), "; expected only rows of data");
  if (cells.size() != headings_.size()) {
    fail(origin_, ":", number, ": found ", cells.size(), " cells in ", quote(trim(line)), "; expected ",
         headings_.size(), ", one for each column");
  }
  if (heading_line_ > 0 && lines_.empty() && take_units(cells, false)) return;
  cells_.insert(cells_.end(), cells.begin(), cells.end());
  lines_.push_back(number);
}

}  // namespace geokos::io
