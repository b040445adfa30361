// The built-in case: one implicit step of vertical diffusion, (1 - dt d/dz K d/dz) x = rhs, of a warm layer in each
// column. The layers are even. It uses plain arithmetic, so that every machine makes the same bits.
#pragma once

#include <vector>

#include "geokos/core/batch_plan.hpp"

namespace geokos::tdma {

/// The size and the boundaries of the built-in diffusion problem.
struct DiffusionCase {
  std::size_t systems = 65'536, rows = 72;
  bool periodic = false;  ///< on a ring; otherwise the ends are closed

  /// A block of lower, diagonal, upper or rhs, as `array` is 0 to 3. It is (system, row) in C order.
  void fill(std::size_t array, ItemRange some_systems, ItemRange some_rows, double* values) const {
    const auto height = [&](std::size_t row) { return static_cast<double>(row) / static_cast<double>(rows); };
    // This is K dt / dz^2 at the interface below a row. It reaches 100, so the step is stiff.
    const auto mixing = [&](std::size_t row) {
      return !periodic && (row == 0 || row == rows) ? 0 : 1 + 396 * height(row) * (1 - height(row));
    };
    std::vector<double> heights(some_rows.count), below(heights.size()), above(heights.size());
    for (std::size_t i = 0; i < heights.size(); ++i) {
      heights[i] = height(some_rows.first + i);
      below[i] = mixing(some_rows.first + i);
      above[i] = mixing(some_rows.first + i + 1);
    }
    for (std::size_t system = some_systems.first; system < some_systems.end(); ++system) {
      const double phase = static_cast<double>(system % 1009) / 1009, strength = 0.5 + phase;
      const auto each_row = [&](const auto& value) {
        for (std::size_t i = 0; i < heights.size(); ++i) *values++ = value(i);
      };
      const auto warm_layer = [&](std::size_t i) {
        const double distance = 10 * (heights[i] - 0.2 - 0.6 * phase);
        return 280 + 10 / (1 + distance * distance);
      };
      if (array == 0) each_row([&](std::size_t i) { return -(strength * below[i]); });
      if (array == 1) each_row([&](std::size_t i) { return 1 + strength * below[i] + strength * above[i]; });
      if (array == 2) each_row([&](std::size_t i) { return -(strength * above[i]); });
      if (array == 3) each_row(warm_layer);
    }
  }
};

}  // namespace geokos::tdma
