// What became of a column, in plain values.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>

#include "geokos/core/field_info.hpp"

namespace geokos {

enum class ColumnFault : std::uint8_t { none, not_finite, out_of_range, out_of_order, no_finite_result };

inline constexpr std::array<std::string_view, 5> column_fault_names{"ok", "not_finite", "out_of_range", "out_of_order",
                                                                    "no_finite_result"};

/// A failed column has NaN in all real results and -1 in all integer ones. It changes no other column.
struct SchemeStatus {
  ColumnFault fault = ColumnFault::none;
  std::uint8_t input = 0;   ///< the input with the first bad value, counted from 1 in the scheme's table; 0 for none
  int level = -1;           ///< that value's level in the caller's order; -1 for a field without levels
  int tracer = -1;          ///< that value's tracer; -1 for a field without tracers
  int adjusted_values = 0;  ///< how many valid inputs the scheme has changed before using them
  double found = 0;         ///< the first bad value itself
};

/// The results in which files and bindings give a status.
namespace status_fields {
inline constexpr FieldInfo fault{"status",
                                 "1",
                                 "0 if the column succeeded, else why it failed",
                                 Extent::column,
                                 Presence::required,
                                 Role::output,
                                 Content::integer};
inline constexpr FieldInfo input{"status_field",
                                 "1",
                                 "input that holds the column's first bad value",
                                 Extent::column,
                                 Presence::optional,
                                 Role::output,
                                 Content::integer};
inline constexpr FieldInfo level{"status_level",
                                 "1",
                                 "level of the column's first bad value, or -1",
                                 Extent::column,
                                 Presence::optional,
                                 Role::output,
                                 Content::level_index};
}  // namespace status_fields

/// "column 7, level 12: temperature is nan; expected a finite number". `expected` is for a finite bad value.
std::string describe(const SchemeStatus& status, std::size_t column, std::string_view input, std::string_view expected);

/// The same, from the scheme's table of fields.
std::string describe(const SchemeStatus& status, std::size_t column, std::span<const FieldInfo> table);

}  // namespace geokos
