#pragma once
// Tables as people have them: CSV with any usual separator, and XYZ with blanks.

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace geokos::io {

/// The heading of one column of a table.
struct Heading {
  std::string name, units;  ///< "Easting (km)" has both
};

/// What a table's user knows of it. A table that leaves one of these in doubt is refused, or gives a warning.
struct TableHints {
  char decimal_mark = 0;                       ///< '.' or ','; the other one then groups thousands
  std::optional<std::string> comment_marks{};  ///< the characters that begin a comment, and never a name
  /// Whether a comment holds enough known names to be meant as the heading, though it cannot serve as one.
  std::function<bool(const std::vector<Heading>&)> resembles_heading{};
  /// A sentence for the refusal of such names: what they lack, and what to do.
  std::function<std::string(const std::vector<Heading>&)> advice{};
};

/// A table of text, whose columns are found by their headings.
class TextTable {
 public:
  using HeadingTest = std::function<bool(const std::vector<Heading>&)>;

  /// The heading is the first row whose names `is_heading` accepts, even inside a comment; rows above it are titles.
  /// Without one, the table must be all numbers, in as many columns as `unnamed` has names.
  TextTable(std::string text, std::string origin, const HeadingTest& is_heading,
            const std::vector<std::string>& unnamed, TableHints hints = {});
  TextTable(const TextTable&) = delete;
  TextTable& operator=(const TextTable&) = delete;
  ~TextTable() = default;

  [[nodiscard]] const std::vector<Heading>& headings() const { return headings_; }
  [[nodiscard]] std::size_t rows() const { return lines_.size(); }
  /// "file:line", of the heading or of a row.
  [[nodiscard]] std::string place(std::optional<std::size_t> row = {}) const;

  /// NaN for an empty cell, `*`, `NA` and the like. Throws for other text, and for marks that may group thousands.
  [[nodiscard]] std::vector<double> numbers(std::size_t column) const;
  /// The cells without their quotes. A column of numbers with decimal commas gets points.
  [[nodiscard]] std::vector<std::string> texts(std::size_t column) const;

  /// Of lines that could have been read in another way.
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  using Cells = std::vector<std::string_view>;
  /// The text from the start of a line on, and the count of lines above it.
  struct Position {
    std::string_view rest;
    std::size_t lines_above = 0;
  };

  // In table_heading.cpp.
  std::optional<Position> find_heading(const HeadingTest& is_heading);
  /// The titles above the numbers, where those begin, and their first line.
  [[nodiscard]] auto find_bare_rows() const;
  void take_bare_columns(const std::vector<std::string>& unnamed);
  /// Returns whether the cells are a row of units.
  bool take_units(const Cells& cells, bool is_comment);

  // In table.cpp.
  [[nodiscard]] bool begins_as_comment(std::string_view line) const;
  [[nodiscard]] std::string_view without_mark(std::string_view comment) const;
  [[nodiscard]] bool holds_no_data(std::string_view line, std::size_t cells) const;
  [[nodiscard]] Cells cells_of(std::string_view line) const;
  [[nodiscard]] bool could_be_named_row(const Cells& cells) const;
  void read_rows(Position start);
  void add_row(std::string_view line, Cells cells, std::size_t number);

  // In table_numbers.cpp.
  void note_marks();
  /// The first row in which a point or a comma may group thousands, and that mark.
  [[nodiscard]] std::optional<std::pair<std::size_t, char>> doubtful_mark(std::size_t column) const;
  [[nodiscard]] std::optional<double> parse(std::string_view cell) const;

  [[nodiscard]] std::string_view cell(std::size_t row, std::size_t column) const {
    return cells_[row * headings_.size() + column];
  }

  std::string text_, origin_;
  TableHints hints_;
  char separator_ = ' ';
  bool has_comma_ = false, has_point_ = false;  ///< in any number
  bool has_sure_point_ = false;                 ///< in a number whose thousands it cannot group
  bool heading_is_comment_ = false;
  bool begins_with_names_ = false;  ///< the heading would serve without its first column
  std::size_t heading_line_ = 0;
  std::vector<Heading> headings_;
  Cells cells_;
  std::vector<std::size_t> lines_;
  std::vector<std::string> warnings_;
};

}  // namespace geokos::io
