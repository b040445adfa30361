#include "geokos/atmosphere/interpolation.hpp"

#include <algorithm>
#include <cmath>

#include "geokos/core/constants.hpp"

namespace geokos::atmosphere {

void LevelInterpolation::aim(Rows pressure, std::size_t column, std::size_t levels, std::span<const double> wanted) {
  const auto given = [&](std::size_t k) { return pressure[k][column]; };
  column_ = column;
  lowest_ = std::max(levels, std::size_t{1}) - 1;
  weights_.clear();
  for (std::size_t below = 0; const double target : wanted) {
    while (below < lowest_ && given(below) < target) ++below;
    const std::size_t above = below == 0 || given(below) < target ? below : below - 1;
    const double log_ratio = std::log(target / given(above));
    weights_.push_back(
        {above, below, above == below ? 0 : log_ratio / std::log(given(below) / given(above)), log_ratio});
  }
}

void LevelInterpolation::apply(Rows from, std::span<double> to) const {
  std::ranges::transform(weights_, to.begin(), [&](const Weight& weight) {
    return std::lerp(from[weight.above][column_], from[weight.below][column_], weight.share);
  });
}

void LevelInterpolation::apply_to_temperature(Rows from, std::span<double> to) const {
  constexpr double kappa = Constants().dry_air_gas_constant / Constants().dry_air_heat_capacity;
  apply(from, to);
  for (std::size_t k = 0; k < to.size(); ++k) {
    if (weights_[k].above == lowest_) to[k] *= std::exp(kappa * weights_[k].log_ratio);
  }
}

}  // namespace geokos::atmosphere
