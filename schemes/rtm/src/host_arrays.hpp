#pragma once
// Plain arrays on the host.

#include <algorithm>
#include <span>
#include <vector>

#include "geokos/core/error.hpp"

namespace geokos::rtm {

/// "(256, 51)".
inline std::string format_extents(std::span<const std::size_t> extents) {
  std::string text;
  for (const std::size_t size : extents) text += concat(text.empty() ? "" : ", ", size);
  return concat('(', text, ')');
}

/// From (row, column) to (column, row), both in C order.
inline std::vector<double> transposed(std::span<const double> values, std::size_t rows) {
  std::vector<double> moved(values.size());
  const std::size_t columns = values.size() / std::max<std::size_t>(rows, 1);
  for (std::size_t column = 0; column < columns; ++column) {
    for (std::size_t row = 0; row < rows; ++row) moved[column * rows + row] = values[row * columns + column];
  }
  return moved;
}

}  // namespace geokos::rtm
