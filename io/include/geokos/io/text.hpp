#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace geokos::io {

std::string to_lower(std::string_view text);
std::string_view trim(std::string_view text);

/// With a plain space for each non-breaking one of UTF-8, which browsers and word processors put in copied text.
std::string with_plain_spaces(std::string_view text);
/// Likewise for typesetters' thin spaces and their minus sign.
std::string with_plain_characters(std::string text);

/// Removes the first line from `text`. A line ends at LF, CRLF or CR.
std::string_view take_line(std::string_view& text);
std::vector<std::string_view> split_lines(std::string_view text);

/// The non-empty pieces between separators.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);
/// Whether a word is one of a list that is separated by blanks.
bool lists(std::string_view list, std::string_view word);
inline bool mentions(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

/// The whole text as a finite number, whatever the locale. Fortran's D may mark the exponent.
std::optional<double> parse_number(std::string_view text);
/// The shortest text that reads back as the same number.
std::string format_number(double value);

/// A file's text in a message: in quotes, cut short, and without control characters.
std::string quote(std::string_view text);

std::string join(const std::vector<std::string>& pieces, std::string_view separator);

/// "a, b or c".
std::string list_alternatives(const std::vector<std::string>& names);

/// "; did you mean 'x'?" if one of the names is near, else "; expected a, b or c".
std::string suggest(std::string_view found, const std::vector<std::string>& names);

}  // namespace geokos::io
