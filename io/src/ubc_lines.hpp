#pragma once

#include <algorithm>
#include <cmath>
#include <memory>

#include "geokos/core/error.hpp"
#include "geokos/io/text.hpp"

namespace geokos::io {

/// Steps through the lines of a UBC file that hold more than blanks and a comment.
class UbcLines {
 public:
  UbcLines(std::string_view text, std::string origin) : rest_(text), origin_(std::move(origin)) {}

  bool next() {
    for (words.clear(); words.empty() && !rest_.empty();) {
      ++number_;
      line = take_line(rest_);
      if (std::ranges::any_of(line, [](unsigned char c) { return c > 127; })) {
        plain_line_ = std::make_shared<const std::string>(with_plain_characters(std::string(line)));
        line = *plain_line_;
      }
      line = line.substr(0, line.find('!'));
      // Windows prints infinity as 1.#INF, which is no comment.
      if (const std::size_t mark = line.find('#');
          mark == 0 || (mark != std::string_view::npos && line[mark - 1] != '.'))
        line = line.substr(0, mark);
      words = split(line, " \t\x1a");  // DOS ends a file with 0x1a
    }
    return !words.empty();
  }

  void require_next(std::string_view expected) {
    if (!next()) refuse("the file ends; expected ", expected);
  }

  /// "file:line".
  [[nodiscard]] std::string place() const { return concat(origin_, ":", std::max<std::size_t>(number_, 1)); }

  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const {
    fail(place(), ": ", parts...);
  }
  [[noreturn]] void refuse_line(std::string_view expected) const {
    refuse("found ", quote(trim(line)), "; expected ", expected);
  }

  [[nodiscard]] double number(std::string_view word) const {
    const auto value = parse_number(word);
    if (!value) refuse("found ", quote(word), "; expected a number");
    return *value;
  }
  [[nodiscard]] double number_or_nan(std::string_view word) const {
    return word == "*" || (word.size() <= 4 && to_lower(word).ends_with("nan")) ? NAN : number(word);
  }
  [[nodiscard]] std::size_t count(std::string_view word, double least) const {
    const double value = parse_number(word).value_or(NAN);
    if (!(value >= least && value <= 1e9 && value == std::floor(value)))
      refuse("found ", quote(word), "; expected a count from ", least, " to a billion");
    return static_cast<std::size_t>(value);
  }

  std::string_view line;
  std::vector<std::string_view> words;

 private:
  std::string_view rest_;
  std::string origin_;
  std::size_t number_ = 0;
  std::shared_ptr<const std::string> plain_line_;  ///< holds `line` if characters were replaced in it
};

}  // namespace geokos::io
