// The built-in case `global`: an invented but plausible atmosphere from pole to pole. A column depends on its position
// alone, so any rank can make any part of it.
#pragma once

#include <map>
#include <string>

#include "geokos/atmosphere/model_column.hpp"
#include "geokos/core/batch_plan.hpp"

namespace geokos::atmosphere {

/// Arrays to fill, by the names of their quantities. Each is (column, level, tracer), with the columns contiguous.
struct ColumnArrays {
  std::map<std::string, double*, std::less<>> arrays;
  std::size_t leading;
};

/// Columns count eastward, and then northward. Their levels run from the top.
struct GlobalCase {
  std::size_t latitudes = 256, longitudes = 256, levels = 51, tracers = 3;

  /// [degrees] Of a row's centres, and of a meridian's.
  [[nodiscard]] double latitude(std::size_t row) const;
  [[nodiscard]] double longitude(std::size_t meridian) const;
  [[nodiscard]] bool has(std::string_view quantity) const;
  /// Whether a tracer is a ratio to dry air.
  static bool is_dry(std::size_t tracer) { return tracer % 3 != 2; }

  /// In SI. An array of a quantity that the case lacks is left as it is.
  void fill(ItemRange columns, const ColumnArrays& to) const;
};

}  // namespace geokos::atmosphere
