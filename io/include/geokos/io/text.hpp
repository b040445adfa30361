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

/// Ends at LF, CRLF or CR.
std::vector<std::string_view> split_lines(std::string_view text);

/// The non-empty pieces between separators.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

/// The whole text as a finite number, whatever the locale.
std::optional<double> parse_number(std::string_view text);

/// "a, b or c".
std::string list_alternatives(const std::vector<std::string>& names);

/// "; did you mean 'x'?" if one of the names is near, else "; expected a, b or c".
std::string suggest(std::string_view found, const std::vector<std::string>& names);

}  // namespace geokos::io
