#include "geokos/io/text.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <numeric>

#include "geokos/core/error.hpp"

namespace geokos::io {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string to_lower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks(" \t\r\n\0", 5);
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::string with_plain_spaces(std::string_view text) {
  constexpr std::string_view non_breaking = "\xC2\xA0";
  std::string plain;
  while (!text.empty()) {
    const bool replace = text.starts_with(non_breaking);
    plain += replace ? ' ' : text.front();
    text.remove_prefix(replace ? non_breaking.size() : 1);
  }
  return plain;
}

std::string with_plain_characters(std::string text) {
  using Replacement = std::pair<std::string_view, char>;
  constexpr std::array<Replacement, 5> replacements{
      {{"\u00a0", ' '}, {"\u2007", ' '}, {"\u2009", ' '}, {"\u202f", ' '}, {"\u2212", '-'}}};
  const auto is_ascii = [](unsigned char c) { return c < 128; };
  auto out = std::ranges::find_if_not(text, is_ascii);
  for (std::string_view rest(out, text.end()); !rest.empty();) {
    const auto begins_rest = [&](const Replacement& entry) { return rest.starts_with(entry.first); };
    const auto* const found = is_ascii(rest[0]) ? replacements.end() : std::ranges::find_if(replacements, begins_rest);
    *out++ = found == replacements.end() ? rest[0] : found->second;
    rest.remove_prefix(found == replacements.end() ? 1 : found->first.size());
  }
  text.erase(out, text.end());
  return text;
}

std::string_view take_line(std::string_view& text) {
  const auto* const end = std::ranges::find_if(text, [](char c) { return c == '\r' || c == '\n'; });
  const std::string_view line(text.begin(), end);
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
  return line;
}

std::vector<std::string_view> split_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) lines.push_back(take_line(text));
  return lines;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  for (std::size_t start = text.find_first_not_of(separators); start != std::string_view::npos;) {
    const std::size_t end = text.find_first_of(separators, start);
    pieces.push_back(text.substr(start, end - start));
    start = text.find_first_not_of(separators, end);
  }
  return pieces;
}

bool lists(std::string_view list, std::string_view word) { return std::ranges::count(split(list, " "), word) > 0; }

std::optional<double> parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  std::string with_e;
  if (const auto* mark = std::ranges::find_if(text, [](char c) { return c == 'D' || c == 'd'; }); mark != text.end()) {
    with_e = text;
    with_e[mark - text.begin()] = 'e';
    text = with_e;
  }
  double value = 0;
  const char* const last = std::to_address(text.end());
  const auto [end, error] = std::from_chars(std::to_address(text.begin()), last, value);
  if (error != std::errc() || end != last || !std::isfinite(value)) return std::nullopt;
  return value;
}

std::string format_number(double value) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value).ptr};
}

std::string quote(std::string_view text) {
  constexpr std::size_t longest = 100;
  std::string shown(text.substr(0, longest));
  std::ranges::replace_if(shown, [](unsigned char c) { return c < ' ' && c != '\t'; }, '?');
  return concat("'", shown, text.size() > longest ? "...'" : "'");
}

std::string join(const std::vector<std::string>& pieces, std::string_view separator) {
  std::string text;
  for (std::size_t i = 0; i < pieces.size(); ++i) text.append(i > 0 ? separator : "").append(pieces[i]);
  return text;
}

std::string list_alternatives(const std::vector<std::string>& names) {
  if (names.size() < 2) return join(names, "");
  return join({names.begin(), names.end() - 1}, ", ") + " or " + names.back();
}

std::string suggest(std::string_view found, const std::vector<std::string>& names) {
  if (names.empty()) return "";
  const std::string lower = to_lower(found);
  const auto distance = [&](const std::string& name) { return edit_distance(lower, to_lower(name)); };
  const auto nearest = std::ranges::min_element(names, {}, distance);
  // Among a few short names, all of them help more than a guess.
  if (names.size() <= 6 && 3 * distance(*nearest) > found.size()) return "; expected " + list_alternatives(names);
  return concat("; did you mean '", *nearest, "'?");
}

}  // namespace geokos::io
