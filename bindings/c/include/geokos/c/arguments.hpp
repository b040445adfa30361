#pragma once

#include <array>
#include <bitset>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "geokos.h"
#include "geokos/core/backend.hpp"
#include "geokos/core/field_info.hpp"

namespace geokos::c {

using Argument = geokos_argument;

std::string_view name_of(const Argument& argument);
/// "an array of float64", "a number".
std::string_view describe_type(int type);
inline bool is_complex(int type) { return type == GEOKOS_COMPLEX128 || type == GEOKOS_COMPLEX64; }

inline bool is_array(const Argument& argument) {
  return (argument.type >= GEOKOS_FLOAT64 && argument.type <= GEOKOS_INT32) || is_complex(argument.type);
}

/// A caller's list of arguments, by name. Each is checked when it is taken.
class Arguments {
 public:
  /// Does not throw, so that the ranks of a distributed call can agree on any fault.
  Arguments(const Argument* list, std::size_t count);

  /// Null if there is none. `name` must outlive this object.
  const Argument* find(std::string_view name);
  const Argument& require(std::string_view name);

  std::optional<double> number(std::string_view name);
  std::optional<int> integer(std::string_view name, int lowest, int highest);
  std::optional<bool> flag(std::string_view name);
  std::optional<std::string_view> text(std::string_view name);
  std::optional<std::size_t> choice(std::string_view name, std::span<const std::string_view> names);
  void* address(std::string_view name);

  /// Takes all whose names begin so, and says whether there are any.
  bool accept_prefix(std::string_view prefix);
  [[nodiscard]] bool all_are_taken() const { return taken_.count() == count_; }
  /// Throws for an argument that was never taken.
  void refuse_unknown() const;

 private:
  static constexpr std::size_t most = 255;
  const Argument* take(std::string_view name, int type);
  void check_list() const;

  const Argument* list_;
  std::size_t count_;
  // Chains of the arguments whose names are equally long, counted from 1. A small call looks up a hundred names.
  std::array<std::uint8_t, GEOKOS_NAME_SIZE + 1> first_of_length_{};
  std::array<std::uint8_t, most + 1> next_{};
  std::bitset<most + 1> taken_;
  std::array<std::string_view, 192> known_;
  std::size_t known_count_ = 0;
};

/// Reads each row of a struct of GEOKOS_KEYS. Whoever uses the keys checks the ranges of the reals.
template <class Keys>
void read_keys(Arguments& arguments, Keys& keys) {
  Keys::for_each(keys, [&]<class Value>(const KeyInfo& row, Value& value) {
    if constexpr (std::is_same_v<Value, double>) {
      value = arguments.number(row.name).value_or(value);
    } else if constexpr (std::is_enum_v<Value>) {
      value = static_cast<Value>(arguments.choice(row.name, row.choices).value_or(value));
    } else if (const auto given =
                   arguments.integer(row.name, static_cast<int>(row.lowest), static_cast<int>(row.highest))) {
      value = static_cast<Value>(*given);
    }
  });
}

// Settings that several parts share.
std::optional<LevelOrder> read_level_order(Arguments& arguments);
bool wants_single_precision(Arguments& arguments);

}  // namespace geokos::c
