// The macros with which a scheme declares each of its keys and fields once. docs/reference/schemes.md is their guide.
// They expand to plain structs, each with a `for_each` that pairs its members with their rows. Kokkos is not included.
#pragma once

#include <algorithm>
#include <array>
#include <limits>
#include <optional>
#include <type_traits>

#include "geokos/core/error.hpp"
#include "geokos/core/field_info.hpp"
#include "geokos/core/status.hpp"

namespace geokos {

/// What a row of fields may add, in this order.
struct FieldOptions {
  double lowest = -HUGE_VAL, highest = HUGE_VAL;  ///< an input beyond these fails its column
  bool optional = false;                          ///< the caller may leave the field out
  std::optional<bool> main{};                     ///< a default result; unless this says otherwise, if not optional
  bool integer = false, level_index = false, trigger = false;  ///< see Content
  double below_ground = 0;                                     ///< what a result holds in levels under the ground
};

/// Its `type` is a Field. With `void` for the execution space it is a pointer, so that tables need no Kokkos.
template <class Value, int Rank, class Exec>
struct FieldType;
/// The pointer that stands for a Field in code without Kokkos.
template <class Value, int Rank>
struct FieldType<Value, Rank, void> {
  using type = Value*;
};

/// Throws unless each key is in its range.
template <class Keys>
void check_keys(std::string_view caller, const Keys& keys) {
  Keys::for_each(keys, [&](const KeyInfo& info, double value) {
    if (value >= info.lowest && value <= info.highest) return;
    fail(caller, ": ", info.name, " is ", value, "; expected ", info.lowest, " to ", info.highest);
  });
}

/// Throws unless columns can have this many levels. The limit keeps the scratch's row indices within an int.
inline void check_levels(std::string_view caller, std::size_t levels) {
  if (levels == 0 || levels > 100'000) fail(caller, ": the columns have ", levels, " levels; expected 1 to 100000");
}

/// How many rows of the structs' tables are such that `counts(row)`.
template <class... Structs, class Counts>
constexpr int count_fields(Counts counts) {
  return (0 + ... + static_cast<int>(std::ranges::count_if(Structs::field_table, counts)));
}

namespace detail {

constexpr FieldInfo field_row(std::string_view name, Role role, Extent extent, std::string_view units,
                              std::string_view long_name, const FieldOptions& options) {
  const Content content = options.level_index ? Content::level_index
                          : options.trigger   ? Content::trigger
                          : options.integer   ? Content::integer
                                              : Content::real;
  const Presence presence = options.optional ? Presence::optional : Presence::required;
  const bool is_main = role == Role::output && options.main.value_or(!options.optional);
  return {name,
          units,
          long_name,
          extent,
          presence,
          role,
          content,
          options.lowest,
          options.highest,
          is_main,
          options.below_ground};
}

constexpr FieldInfo field_row(std::string_view /*name*/, Role role, FieldInfo declared) {
  declared.role = role;
  return declared;
}

template <std::size_t Rows>
constexpr FieldInfo row_named(const std::array<FieldInfo, Rows>& table, std::string_view name) {
  std::size_t row = 0;
  while (table[row].name != name) ++row;
  return table[row];
}

template <class Exec, class Real, class Status, Role role, Content content, int rank>
struct MemberType {
  using Value =
      std::conditional_t<content == Content::real, Real, std::conditional_t<content == Content::status, Status, int>>;
  using type = typename FieldType<std::conditional_t<role == Role::input, const Value, Value>, rank, Exec>::type;
};

template <class Value>
  requires std::is_enum_v<Value>
constexpr KeyInfo key_row(std::string_view name, std::string_view units, std::string_view meaning) {
  const std::span<const std::string_view> choices = choice_names(Value{});
  return {name, 0, static_cast<double>(choices.size()) - 1, units, meaning, choices};
}

template <class Value>
  requires std::is_arithmetic_v<Value>
constexpr KeyInfo key_row(std::string_view name, std::string_view units, std::string_view meaning,
                          double lowest = std::numeric_limits<Value>::lowest(),
                          double highest = std::numeric_limits<Value>::max()) {
  return {name, lowest, highest, units, meaning};
}

}  // namespace detail
}  // namespace geokos

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names

/// Expands MACRO(row) for each of up to 80 rows in parentheses.
#define GEOKOS_EACH_ROW(MACRO, ...) __VA_OPT__(GEOKOS_RESCAN(GEOKOS_NEXT_ROW(MACRO, __VA_ARGS__)))
#define GEOKOS_NEXT_ROW(MACRO, row, ...) MACRO row __VA_OPT__(GEOKOS_NEXT_ROW_AGAIN GEOKOS_PARENS(MACRO, __VA_ARGS__))
#define GEOKOS_NEXT_ROW_AGAIN() GEOKOS_NEXT_ROW
#define GEOKOS_PARENS ()
#define GEOKOS_RESCAN(...) GEOKOS_RESCAN_21(GEOKOS_RESCAN_21(GEOKOS_RESCAN_21(GEOKOS_RESCAN_21(__VA_ARGS__))))
#define GEOKOS_RESCAN_21(...) GEOKOS_RESCAN_5(GEOKOS_RESCAN_5(GEOKOS_RESCAN_5(GEOKOS_RESCAN_5(__VA_ARGS__))))
#define GEOKOS_RESCAN_5(...) GEOKOS_RESCAN_1(GEOKOS_RESCAN_1(GEOKOS_RESCAN_1(GEOKOS_RESCAN_1(__VA_ARGS__))))
#define GEOKOS_RESCAN_1(...) __VA_ARGS__

/// Declares `struct Name`. A row is (type, name, default, units, meaning), and then perhaps the lowest and the highest
/// value. The type is double, int or bool; or an unscoped enumeration, beside which `choice_names(value)` lists its
/// names.
#define GEOKOS_KEYS(Name, ...)   \
  struct Name {                  \
    GEOKOS_KEY_ROWS(__VA_ARGS__) \
  }

/// The body of such a struct, for one that has other members too.
#define GEOKOS_KEY_ROWS(...)                                                               \
  GEOKOS_EACH_ROW(GEOKOS_KEY_MEMBER, __VA_ARGS__)                                          \
  template <class Self, class Visit>                                                       \
  static void for_each([[maybe_unused]] Self& self, [[maybe_unused]] const Visit& visit) { \
    GEOKOS_EACH_ROW(GEOKOS_KEY_VISIT, __VA_ARGS__)                                         \
  }

#define GEOKOS_KEY_INFO(Type, name, ...) ::geokos::detail::key_row<Type>(#name, __VA_ARGS__)
#define GEOKOS_KEY_VISIT(Type, name, value, ...) visit(GEOKOS_KEY_INFO(Type, name, __VA_ARGS__), self.name);
#define GEOKOS_KEY_MEMBER(Type, name, value, ...)                                                                      \
  static_assert(                                                                                                       \
      std::is_same_v<Type, double> || std::is_same_v<Type, int> || std::is_same_v<Type, bool> || std::is_enum_v<Type>, \
      "the key " #name " is of type " #Type "; expected double, int or bool");                                         \
  static_assert(GEOKOS_COUNT(__VA_ARGS__) == 2 || GEOKOS_COUNT(__VA_ARGS__) == 4,                                      \
                "the key " #name " needs its units and its meaning, and then both ends of its range or neither");      \
  static_assert(static_cast<double>(value) >= GEOKOS_KEY_INFO(Type, name, __VA_ARGS__).lowest &&                       \
                    static_cast<double>(value) <= GEOKOS_KEY_INFO(Type, name, __VA_ARGS__).highest,                    \
                "the default of the key " #name ", " #value ", is outside its range");                                 \
  Type name{value};
#define GEOKOS_COUNT(...) GEOKOS_SEVENTH(__VA_ARGS__, 6, 5, 4, 3, 2, 1, 0)
#define GEOKOS_SEVENTH(a, b, c, d, e, f, seventh, ...) seventh

/// Declares `template <class Exec> struct Name`, with a Field for each row. A row is (input or output, name, extent,
/// units, meaning), and then any FieldOptions. (input or output, name, info) takes over a row that is declared already.
#define GEOKOS_FIELDS(Name, ...)                 \
  template <class Exec, class Real = double>     \
  struct Name {                                  \
    using ColumnStatus = ::geokos::SchemeStatus; \
    GEOKOS_FIELD_ROWS(__VA_ARGS__)               \
  }

/// The body of such a struct, for one that has other members or another ColumnStatus.
#define GEOKOS_FIELD_ROWS(...)                                                                                   \
  static constexpr std::array<::geokos::FieldInfo, 0 GEOKOS_EACH_ROW(GEOKOS_PLUS_ONE, __VA_ARGS__)> field_table{ \
      {GEOKOS_EACH_ROW(GEOKOS_FIELD_ENTRY, __VA_ARGS__)}};                                                       \
  GEOKOS_EACH_ROW(GEOKOS_FIELD_MEMBER, __VA_ARGS__)                                                              \
  template <class Self, class Visit>                                                                             \
  static void for_each(Self& self, const Visit& visit) {                                                         \
    std::size_t row = 0;                                                                                         \
    GEOKOS_EACH_ROW(GEOKOS_FIELD_VISIT, __VA_ARGS__)                                                             \
  }                                                                                                              \
  template <class Twin>                                                                                          \
  void lend_fields(Twin& twin) const {                                                                           \
    GEOKOS_EACH_ROW(GEOKOS_FIELD_LEND, __VA_ARGS__)                                                              \
  }

#define GEOKOS_PLUS_ONE(...) +1
#define GEOKOS_FIELD_INFO(role, name, what, ...)           \
  ::geokos::detail::field_row(#name, ::geokos::Role::role, \
                              __VA_OPT__(::geokos::Extent::) what __VA_OPT__(, GEOKOS_FIELD_TEXTS(__VA_ARGS__)))
#define GEOKOS_FIELD_TEXTS(units, ...) units, GEOKOS_FIELD_MEANING(__VA_ARGS__)
#define GEOKOS_FIELD_MEANING(meaning, ...) \
  "" meaning, ::geokos::FieldOptions { __VA_ARGS__ }
#define GEOKOS_FIELD_ENTRY(...) GEOKOS_FIELD_INFO(__VA_ARGS__),
#define GEOKOS_FIELD_VISIT(role, name, ...) visit(field_table[row++], self.name);
#define GEOKOS_FIELD_LEND(role, name, ...) twin.name = this->name;
#define GEOKOS_ROW(name) ::geokos::detail::row_named(field_table, #name)
#define GEOKOS_FIELD_MEMBER(direction, name, ...)                                                                     \
  static_assert(!GEOKOS_ROW(name).long_name.empty(), "the field " #name " needs its units and then its meaning");     \
  static_assert(GEOKOS_ROW(name).lowest <= GEOKOS_ROW(name).highest, "the field " #name " has lowest above highest"); \
  static_assert(!GEOKOS_ROW(name).is_integer() || (!GEOKOS_ROW(name).is_input() && GEOKOS_ROW(name).rank() == 1),     \
                "the field " #name " holds integers, so it must be an output with the extent column");                \
  typename ::geokos::detail::MemberType<Exec, Real, ColumnStatus, GEOKOS_ROW(name).role, GEOKOS_ROW(name).content,    \
                                        GEOKOS_ROW(name).rank()>::type name{};

// NOLINTEND(bugprone-macro-parentheses)
