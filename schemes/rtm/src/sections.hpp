#pragma once
// RTTOV's ASCII form as sections, lines and numbers.

#include <map>

#include "geokos/core/error.hpp"
#include "geokos/rtm/coefficients.hpp"

namespace geokos::rtm {

/// Steps through what follows a heading. Comments and blank lines are passed over.
class Section {
 public:
  Section(std::string_view origin, std::string_view name, std::string_view text, std::size_t heading_line)
      : origin_(origin), name_(name), rest_(text), line_number_(heading_line) {}

  std::string_view line(std::string_view expected);
  /// The next line, which must be `count` numbers, or at least that many if `or_more`.
  std::vector<double> row(std::size_t count, std::string_view expected, bool or_more = false);
  std::size_t whole_number(std::string_view expected, std::size_t least, std::size_t most);
  /// The next `count` numbers, over any lines. Memory grows only with those that are there.
  std::vector<double> numbers(std::size_t count, std::string_view expected);
  [[nodiscard]] bool at_end();
  void require_end();

  [[nodiscard]] std::size_t as_whole(double value, std::string_view expected, std::size_t least,
                                     std::size_t most) const;
  void refuse_if(const std::string& fault) const {
    if (!fault.empty()) refuse(fault);
  }
  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const {
    fail(origin_, ":", line_number_, ": in ", name_, ": ", parts...);
  }

 private:
  double take_number(std::string_view expected);

  std::string_view origin_, name_, rest_;
  std::string_view line_;  ///< what is left of the current one
  std::size_t line_number_;
};

class Sections {
 public:
  /// Throws unless the text runs to END, and for sections that make the file unusable.
  Sections(std::string_view text, std::string_view origin);

  [[nodiscard]] bool has(std::string_view name) const { return sections_.contains(name); }
  [[nodiscard]] Section operator[](std::string_view name) const;

 private:
  std::string_view origin_;
  std::size_t lines_ = 0;
  std::map<std::string_view, Section> sections_;
};

}  // namespace geokos::rtm
