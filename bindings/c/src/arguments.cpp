#include "geokos/c/arguments.hpp"

#include <algorithm>
#include <cmath>

#include "geokos/core/error.hpp"
#include "geokos/io/text.hpp"

namespace geokos::c {

std::string_view name_of(const Argument& argument) { return {argument.name, strnlen(argument.name, GEOKOS_NAME_SIZE)}; }

std::string_view describe_type(int type) {
  constexpr std::array<std::string_view, 10> names{
      "of no known type", "an array of float64", "an array of float32",    "an array of int32",    "a number", "text",
      "an address",       "a new array",         "an array of complex128", "an array of complex64"};
  return names.at(type > 0 && type <= GEOKOS_COMPLEX64 ? type : 0);
}

Arguments::Arguments(const Argument* list, std::size_t count) : list_(list), count_(count) {
  for (std::size_t n = list == nullptr || count > most ? 0 : count; n > 0; --n) {
    std::uint8_t& first = first_of_length_[name_of(list[n - 1]).size()];
    next_[n] = first;
    first = static_cast<std::uint8_t>(n);
  }
}

void Arguments::check_list() const {
  if (count_ > most) fail("there are ", count_, " arguments; expected at most ", most);
  if (list_ == nullptr && count_ > 0) fail("the list of ", count_, " arguments is a null pointer");
}

const Argument* Arguments::find(std::string_view name) {
  check_list();
  if (known_count_ < known_.size()) known_[known_count_++] = name;
  const Argument* found = nullptr;
  for (std::size_t n = first_of_length_.at(name.size()); n > 0; n = next_[n]) {
    if (name != std::string_view(list_[n - 1].name, name.size())) continue;
    if (found != nullptr) fail(name, " is given twice");
    found = &list_[n - 1];
    taken_.set(n);
  }
  return found;
}

const Argument& Arguments::require(std::string_view name) {
  const Argument* found = find(name);
  if (found == nullptr) fail(name, " is missing");
  return *found;
}

const Argument* Arguments::take(std::string_view name, int type) {
  const Argument* found = find(name);
  if (found != nullptr && found->type != type)
    fail(name, " is ", describe_type(found->type), "; expected ", describe_type(type));
  return found;
}

std::optional<double> Arguments::number(std::string_view name) {
  const Argument* found = take(name, GEOKOS_NUMBER);
  return found == nullptr ? std::nullopt : std::optional(found->number);
}

std::optional<int> Arguments::integer(std::string_view name, int lowest, int highest) {
  const std::optional<double> value = number(name);
  if (!value) return std::nullopt;
  if (!(*value >= lowest && *value <= highest && *value == std::floor(*value)))
    fail(name, " is ", *value, "; expected a whole number from ", lowest, " to ", highest);
  return static_cast<int>(*value);
}

std::optional<bool> Arguments::flag(std::string_view name) {
  const std::optional<int> value = integer(name, 0, 1);
  return value ? std::optional(*value == 1) : std::nullopt;
}

std::optional<std::string_view> Arguments::text(std::string_view name) {
  const Argument* found = take(name, GEOKOS_TEXT);
  if (found == nullptr) return std::nullopt;
  if (found->data == nullptr || found->extents[0] < 0) fail(name, " is a null pointer; expected text");
  return std::string_view(static_cast<const char*>(found->data), found->extents[0]);
}

std::optional<std::size_t> Arguments::choice(std::string_view name, std::span<const std::string_view> names) {
  const std::optional<std::string_view> word = text(name);
  if (!word) return std::nullopt;
  const auto found = std::ranges::find(names, *word);
  if (found == names.end()) fail(name, " is ", io::quote(*word), io::suggest(*word, {names.begin(), names.end()}));
  return found - names.begin();
}

void* Arguments::address(std::string_view name) {
  const Argument* found = take(name, GEOKOS_ADDRESS);
  return found == nullptr ? nullptr : found->data;
}

bool Arguments::accept_prefix(std::string_view prefix) {
  check_list();
  bool any = false;
  for (std::size_t n = 1; n <= count_; ++n) {
    if (name_of(list_[n - 1]).starts_with(prefix)) any = taken_.set(n).any();
  }
  return any;
}

void Arguments::refuse_unknown() const {
  check_list();
  for (std::size_t n = 1; n <= count_; ++n) {
    if (taken_[n]) continue;
    std::vector<std::string> names;
    for (const std::string_view name : std::span(known_).first(known_count_)) {
      if (std::ranges::count(names, name) == 0) names.emplace_back(name);
    }
    const std::string_view name = name_of(list_[n - 1]);
    fail("unknown argument ", io::quote(name), io::suggest(name, names));
  }
}

std::optional<LevelOrder> read_level_order(Arguments& arguments) {
  constexpr std::array<std::string_view, 2> orders{"top_first", "ground_first"};
  const std::optional<std::size_t> order = arguments.choice("level_order", orders);
  return order ? std::optional(static_cast<LevelOrder>(*order)) : std::nullopt;
}

bool wants_single_precision(Arguments& arguments) {
  constexpr std::array<std::string_view, 2> precisions{"double", "single"};
  return arguments.choice("precision", precisions) == 1U;
}

}  // namespace geokos::c
