#include "toml_advice.hpp"

#include <algorithm>

#include "geokos/core/error.hpp"
#include "geokos/io/text.hpp"

namespace geokos::driver {
namespace {

/// Undoes what word processors do to quotes, dashes and spaces.
std::string as_typed(std::string_view line) {
  std::string text = io::with_plain_spaces(line);
  for (const auto& [fancy, plain] : {std::pair<std::string_view, const char*>{"“", "\""},
                                     {"”", "\""},
                                     {"„", "\""},
                                     {"‘", "'"},
                                     {"’", "'"},
                                     {"−", "-"},
                                     {"–", "-"}}) {
    for (std::size_t at = text.find(fancy); at != std::string::npos; at = text.find(fancy, at))
      text.replace(at, fancy.size(), plain);
  }
  return text;
}

std::string mended_scalar(std::string_view value) {
  if (const auto number = io::parse_number(value)) return io::format_number(*number);
  const std::string lower = io::to_lower(value);
  if (lower == "true" || lower == ".true." || lower == "yes") return "true";
  if (lower == "false" || lower == ".false." || lower == "no") return "false";
  if (value.find_first_of("\"'[]{}") != std::string_view::npos) return std::string(value);
  const char mark = value.find('\\') == std::string_view::npos ? '"' : '\'';
  return concat(mark, value, mark);
}

std::string mended_value(std::string_view value) {
  const bool is_list = value.starts_with('[') && value.ends_with(']');
  if (!is_list && value.find(',') == std::string_view::npos) return mended_scalar(value);
  std::vector<std::string> items;
  for (const std::string_view item : io::split(is_list ? value.substr(1, value.size() - 2) : value, ",")) {
    if (!io::trim(item).empty()) items.push_back(mended_scalar(io::trim(item)));
  }
  return concat('[', io::join(items, ", "), ']');
}

std::string how_to_mend(std::string_view line) {
  const std::string typed = as_typed(line);
  if (typed != line) return "; it has curly quotes, dashes or spaces that are not ASCII, so type " + io::quote(typed);
  const std::size_t equals = line.find('=');
  if (equals == std::string_view::npos) return "; expected KEY = VALUE, [TABLE] or # COMMENT";
  const std::string_view key = io::trim(line.substr(0, equals)), rest = line.substr(equals + 1);
  const std::string_view value = io::trim(rest.substr(0, rest.find('#')));
  if (value.empty()) return "; give a value, or remove the line";
  if (value.starts_with('{') || value.starts_with('[') != value.ends_with(']')) return "";
  if (value.find(',') != std::string_view::npos &&
      value.find_first_not_of("+-0123456789,.eE") == std::string_view::npos)
    return "; write a number as 1200.5, and a list as [1, 2]";
  if (const std::size_t blank = value.find(' '); blank < value.find(',') && io::parse_number(value.substr(0, blank)))
    return "; write a number without units, and a list as [1, 2]";
  const std::string mended = mended_value(value);
  return mended == value ? "" : concat("; type ", key, " = ", mended);
}

}  // namespace

std::string toml_advice(std::string_view line, std::string_view complaint) {
  if (io::mentions(complaint, "utf-8")) return "; save it as UTF-8";
  line = io::trim(line);
  if (line.empty()) return "";
  const std::string shown = ", in the line " + io::quote(line);
  if (io::mentions(complaint, "escape") || io::mentions(complaint, "hex digit")) return shown + backslash_hint;
  if (io::mentions(complaint, "redefine")) return shown + "; give each key and table once";
  const bool is_printable = std::ranges::none_of(line, [](unsigned char c) { return c < ' ' && c != '\t'; });
  return is_printable && line.size() < 200 ? shown + how_to_mend(line) : shown;
}

}  // namespace geokos::driver
