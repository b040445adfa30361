#pragma once

#include "geokos/core/math.hpp"
#include "geokos/zm/params.hpp"

namespace geokos::zm {

/// The parameters and the grid, with the constants under their usual symbols. Kernels count levels from the top.
struct Setup : Params {
  int levels;
  double g, cp, cl, rd, rv, latent, fusion, freezing;
  double epsilon;       ///< Rd/Rv
  double latent_slope;  ///< cl - cv: how fast the latent heat falls with temperature
  double latent_at_0k;  ///< the latent heat, extrapolated to 0 K
  double log_freezing;

  Setup(const Params& params, std::size_t level_count)
      : Params(params),
        levels(static_cast<int>(level_count)),
        g(constants.gravity),
        cp(constants.dry_air_heat_capacity),
        cl(constants.liquid_heat_capacity),
        rd(constants.dry_air_gas_constant),
        rv(constants.vapour_gas_constant),
        latent(constants.vaporisation_heat),
        fusion(constants.fusion_heat),
        freezing(constants.freezing_point),
        epsilon(rd / rv),
        latent_slope(cl - constants.vapour_heat_capacity),
        latent_at_0k(latent + latent_slope * freezing),
        log_freezing(log(ScalarPack<double>(freezing))[0]) {
    if (trigger == Trigger::dcape) cape_threshold = 0;
  }

  /// Maps a layer's index between the kernels' order and the caller's, either way; -1 stays.
  template <class T>
  [[nodiscard]] GEOKOS_INLINE T reorder(const T& level) const {
    return level_order == LevelOrder::top_first ? level : select(level < 0, level, (levels - 1) - level);
  }
};

/// Loops cover the union of the lanes' ranges. The highest level has the smallest index.
template <class T>
GEOKOS_INLINE int highest(const T& level) {
  return static_cast<int>(smallest(level));
}
template <class T>
GEOKOS_INLINE int lowest(const T& level) {
  return static_cast<int>(largest(level));
}

template <class T>
inline constexpr bool is_single = std::is_same_v<typename T::Real, float>;

/// The logarithmic mean that the scheme uses at interfaces. The ratio's rounding cancels, however near it is to 1.
template <class T>
GEOKOS_INLINE T logarithmic_mean(const T& a, const T& b) {
  const T ratio = a / b;
  return a * log_unchecked(ratio) / (ratio - 1);
}

}  // namespace geokos::zm
