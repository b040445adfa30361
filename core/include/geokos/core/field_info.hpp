#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace geokos {

/// What a field has for each column.
enum class Extent : std::uint8_t {
  column,         ///< one value
  layers,         ///< (column, level)
  interfaces,     ///< (column, level + 1)
  tracer_layers,  ///< (column, level, tracer)
};

/// How many columns, levels and tracers a call has.
struct Grid {
  std::size_t columns = 0;
  std::size_t levels = 0;
  std::size_t tracers = 0;

  [[nodiscard]] std::size_t rows(Extent extent) const {
    return extent == Extent::column ? 1 : extent == Extent::interfaces ? levels + 1 : levels;
  }
  [[nodiscard]] std::size_t planes(Extent extent) const { return extent == Extent::tracer_layers ? tracers : 1; }
};

/// A fast leading dimension for this many doubles. Rows an odd number of cache lines apart, and of pages if they are
/// long, spread over all sets of the caches and of the TLB; with a power of two they compete for a few.
constexpr std::size_t padded_leading(std::size_t columns) {
  const std::size_t lines = (columns + 7) / 8;
  return 8 * (lines | (lines < 512 ? 1U : 65U));
}

enum class Presence : std::uint8_t {
  required,
  optional,  ///< may be left empty
};

enum class Role : std::uint8_t { input, output };

/// What a field's numbers are. All but `real` and `status` are held as `int`.
enum class Content : std::uint8_t {
  real,
  integer,
  level_index,  ///< counts from 0 in the caller's order of levels; -1 for none
  trigger,      ///< 1 where the scheme acts, else 0; comparisons count the columns in which it differs
  status,       ///< what became of the column
};

/// One row of a scheme's table of fields. Shape and range checks, files, bindings and `describe` all read it.
struct FieldInfo {
  std::string_view name;
  std::string_view units;
  std::string_view long_name;
  Extent extent;
  Presence presence = Presence::required;
  Role role = Role::input;
  Content content = Content::real;
  double lowest = -HUGE_VAL, highest = HUGE_VAL;  ///< of a valid input
  bool is_main = false;                           ///< whether a result is written unless others are named
  double below_ground = 0;                        ///< what a result holds in levels under the ground
  std::string_view named_axes{};                  ///< separated by blanks, for a field that is not in columns

  [[nodiscard]] constexpr bool is_input() const { return role == Role::input; }
  [[nodiscard]] constexpr bool is_required() const { return presence == Presence::required; }
  [[nodiscard]] constexpr bool is_integer() const { return content != Content::real && content != Content::status; }
  [[nodiscard]] constexpr int rank() const {
    return extent == Extent::column ? 1 : extent == Extent::tracer_layers ? 3 : 2;
  }
  [[nodiscard]] constexpr std::string_view axes() const {
    constexpr std::string_view of_columns[]{"column", "column level", "column interface", "column level tracer"};
    return named_axes.empty() ? of_columns[static_cast<int>(extent)] : named_axes;
  }
};

constexpr FieldInfo optional(FieldInfo info) {
  info.presence = Presence::optional;
  return info;
}

/// A row for a field that is not in columns. The first of its `axes` counts the items.
constexpr FieldInfo field_on(std::string_view axes, Role role, std::string_view name, std::string_view units,
                             std::string_view long_name, Presence presence = Presence::required) {
  FieldInfo info{name, units, long_name, Extent::column, presence, role};
  info.named_axes = axes;
  info.is_main = role == Role::output && presence == Presence::required;
  return info;
}

/// One row of a scheme's table of keys: the settings that a configuration, C, Fortran and Python give by name.
struct KeyInfo {
  std::string_view name;
  double lowest, highest;
  std::string_view units{}, meaning{};
  std::span<const std::string_view> choices{};  ///< of an enumeration, in the order of its values
};

}  // namespace geokos
