#pragma once
// What the two searches share. Each minimises |r|² + beta d'Qd within bounds, where r is the residual over its
// uncertainty, d the departure from the reference, and Q the penalty (regulariser.hpp). Each moves beta until |r|² is
// down to the noise.

#include "weighted_data.hpp"

namespace geokos::gravity {

/// The stages that may pass without progress.
inline constexpr int most_idle_stages = 8;

struct Goal {
  double misfit;  ///< the mean square
  std::optional<double> fixed_beta;
  int iterations;
  std::function<void(const Stage&)> on_stage;
};

struct Found {
  std::vector<double> values;
  double misfit = HUGE_VAL, beta = 0;
  int iterations = 0;
  bool is_converged = false;
};

struct Bounds {
  const double *lower, *upper;
  [[nodiscard]] GEOKOS_INLINE double clamp(std::size_t i, double value) const {
    return value < lower[i] ? lower[i] : value > upper[i] ? upper[i] : value;
  }
};

struct Clamp : Bounds {
  double* values;
  GEOKOS_INLINE void operator()(std::size_t i, std::size_t /*row*/) const { values[i] = clamp(i, values[i]); }
};

}  // namespace geokos::gravity
