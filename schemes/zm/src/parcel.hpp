#pragma once
// What the undilute and the dilute parcel share: the buoyancy B, and CAPE (Zhang and McFarlane
// 1995). B is the parcel's excess of virtual temperature, plus an offset. From the launch level b up to a layer where B
// stops being positive, CAPE is the sum of Rd B ln(pressure at the layer's bottom / pressure at its top).

#include "launch.hpp"

namespace geokos::zm {

template <class T>
struct Buoyancy {
  Profile<T> virtual_temperature;  ///< of the environment
  Profile<T> buoyancy;             ///< [K] B
  Profile<T> work;                 ///< [J kg-1] done on the parcel below the layer
};

/// [Pa] A parcel that condenses higher than this does not convect.
inline constexpr double highest_cloud_base = 60000;

template <class T>
GEOKOS_INLINE T virtual_temperature(const T& temperature, const T& vapour, const T& water) {
  return temperature * fma(vapour, 1.608, 1) / (1 + water);
}

/// Records the parcel's way up, and knows when the rest of it cannot change CAPE.
template <class T>
class Ascent {
 public:
  /// With `to_the_top`, the parcel goes all the way, because its profiles are wanted.
  GEOKOS_INLINE Ascent(const Setup& c, const Column<T>& column, const Buoyancy<T>& profiles, const Parcel<T>& parcel,
                       const MaskOf<T>& valid, bool to_the_top)
      : c_(c),
        column_(column),
        profiles_(profiles),
        parcel_(parcel),
        lifted_(valid && parcel.lcl_pressure >= highest_cloud_base),
        climbing_(lifted_),
        to_the_top_(to_the_top),
        level_(lowest(parcel.launch_level)) {}

  /// The layer to record next.
  [[nodiscard]] GEOKOS_INLINE int level() const { return level_; }
  [[nodiscard]] GEOKOS_INLINE bool goes_on() const { return level_ >= c_.top_active_level && any(climbing_); }
  /// The lanes whose parcel is in that layer.
  [[nodiscard]] GEOKOS_INLINE MaskOf<T> aloft() const { return climbing_ && level_ <= parcel_.launch_level; }

  /// Records the parcel in the next layer. `never_buoyant_above` lanes are known not to be buoyant in any higher layer.
  GEOKOS_INLINE void record(const T& temperature, const T& vapour, const T& water,
                            const MaskOf<T>& never_buoyant_above) {
    const int k = level_;
    const auto here = aloft();
    const T excess =
        virtual_temperature(temperature + parcel_.perturbation, vapour, water) - profiles_.virtual_temperature[k];
    const T buoyancy = select(here, excess + c_.buoyancy_offset, 0);
    column_.parcel_temperature[k] = select(here, temperature, column_.temperature[k]);
    column_.parcel_humidity[k] = select(here, vapour, column_.humidity[k]);
    profiles_.buoyancy[k] = buoyancy;
    if (!to_the_top_) {
      // If only one buoyant layer counts, it is the lowest, so the parcel can stop at that layer's top.
      const auto passed_the_top = MaskOf<T>(c_.max_buoyant_layers == 1) && was_buoyant_ && k < parcel_.lcl_level;
      climbing_ = climbing_ && !(here && buoyancy <= 0 && (never_buoyant_above || passed_the_top));
    }
    was_buoyant_ = buoyancy > 0;
    --level_;
  }

 private:
  const Setup& c_;
  const Column<T>& column_;
  const Buoyancy<T>& profiles_;
  const Parcel<T>& parcel_;
  MaskOf<T> lifted_, climbing_, was_buoyant_{false};
  bool to_the_top_;
  int level_;
};

/// CAPE and the equilibrium level, from the buoyancy in the layers from `reached` down to the launch level.
template <class T>
KOKKOS_FUNCTION void find_cape(const Setup& c, const Column<T>& column, const Buoyancy<T>& profiles, int reached,
                               Parcel<T>& parcel) {
  const int bottom = lowest(parcel.launch_level);
  const auto is_top = [&](int k) {
    return k < parcel.lcl_level && profiles.buoyancy[k + 1] > 0 && profiles.buoyancy[k] <= 0;
  };
  int top = reached > c.top_active_level ? reached : c.top_active_level + 1;
  while (top < bottom && !any(is_top(top))) ++top;

  T work = 0;
  for (int k = bottom; k > top; --k) {
    work +=
        c.rd * profiles.buoyancy[k] * log_unchecked(column.interface_pressure[k + 1] / column.interface_pressure[k]);
    profiles.work[k - 1] = work;
  }

  // The highest max_buoyant_layers - 1 tops compete with the lowest one.
  T cape = 0;
  T level = c.levels - 1;
  T tops = 0;
  T lowest_work = 0;
  T lowest_level = level;
  for (int k = top; k < bottom; ++k) {
    const auto here = is_top(k);
    tops += select(here, 1, 0);
    const auto better = here && tops < c.max_buoyant_layers && profiles.work[k] > cape;
    cape = select(better, profiles.work[k], cape);
    level = select(better, k, level);
    lowest_work = select(here, profiles.work[k], lowest_work);
    lowest_level = select(here, k, lowest_level);
  }
  parcel.cape = select(lowest_work > cape, lowest_work, cape);
  parcel.equilibrium_level = select(lowest_work > cape, lowest_level, level);
}

/// The denominator of Bolton's (1980) formula for the temperature at the condensation level, 2840/G + 55.
template <class T>
GEOKOS_INLINE T bolton_denominator(const Setup& c, const T& temperature, const T& humidity, const T& pressure) {
  const T vapour_hectopascals = 0.01 * pressure * humidity / (c.epsilon + humidity);
  return 3.5 * log_unchecked(temperature) - log_unchecked(vapour_hectopascals) - 4.805;
}

}  // namespace geokos::zm
