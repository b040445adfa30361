// The checks of ZM's inputs, whose ranges are known when the kernels are compiled.
#pragma once

#include "geokos/core/blanks.hpp"
#include "geokos/core/screen.hpp"
#include "geokos/zm/status.hpp"
#include "setup.hpp"

namespace geokos::zm {

template <class T>
using Screen = geokos::Screen<T, ColumnStatus>;

template <Input input>
inline constexpr double lowest_valid = valid_ranges[static_cast<int>(input)].lowest;
template <Input input>
inline constexpr double highest_valid = valid_ranges[static_cast<int>(input)].highest;

template <Input checked, class T>
struct Check {
  static constexpr Input input = checked;
  T value;
  MaskOf<T> in_order;

  [[nodiscard]] GEOKOS_INLINE MaskOf<T> in_range() const {
    return value >= lowest_valid<input> && value <= highest_valid<input>;
  }
  [[nodiscard]] GEOKOS_INLINE MaskOf<T> passes() const { return in_range() && in_order; }
};

template <Input input, class T>
GEOKOS_INLINE Check<input, T> valid(const T& value, const MaskOf<T>& in_order = MaskOf<T>(true)) {
  return {value, in_order};
}

}  // namespace geokos::zm
