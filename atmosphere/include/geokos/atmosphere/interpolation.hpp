// Moves a column's values to other levels, linearly in the logarithm of pressure. Beyond the outermost levels a value
// is constant, but the temperature below the lowest level follows a dry adiabat: T = T0 (p / p0)^(R / cp).
#pragma once

#include <vector>

#include "geokos/atmosphere/diagnostics.hpp"

namespace geokos::atmosphere {

/// Weights that take one column from its own pressures to others, found once and applied to many fields.
class LevelInterpolation {
 public:
  /// From the first `levels` of one column of `pressure`, to the pressures `wanted`. Both run from the top.
  void aim(Rows pressure, std::size_t column, std::size_t levels, std::span<const double> wanted);
  void apply(Rows from, std::span<double> to) const;
  void apply_to_temperature(Rows from, std::span<double> to) const;

 private:
  struct Weight {
    std::size_t above, below;
    double share, log_ratio;  ///< of the level below; and of the new pressure over that of the level above
  };
  std::vector<Weight> weights_;
  std::size_t column_ = 0, lowest_ = 0;
};

}  // namespace geokos::atmosphere
