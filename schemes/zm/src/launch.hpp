#pragma once
// Where the parcel starts, and as what air. It is the air of the layer with the most moist static energy h (Zhang and
// McFarlane 1995), which E3SM seeks up to 600 hPa (Xie and others 2019). In CAM7 it has the mean h and humidity of the
// air below a height D, and starts from the layer that holds D.

#include "column.hpp"

namespace geokos::zm {

template <class T>
struct LaunchedAir {
  T temperature, humidity;

  GEOKOS_INLINE static LaunchedAir of_layer(const Column<T>& column, const T& level) {
    return {column.temperature.at(level), column.humidity.at(level)};
  }
};

/// The highest layer from which an unrestricted parcel may start: the first at or above 600 hPa.
template <class T>
GEOKOS_INLINE T highest_unrestricted_level(const Setup& c, const Column<T>& column) {
  constexpr double least_pressure = 60'000;
  T level = c.top_active_level;
  for (int k = c.levels - 2; k >= c.top_active_level && any(column.pressure[k + 1] > least_pressure); --k)
    level = select(column.pressure[k] <= least_pressure && column.pressure[k + 1] > least_pressure, k, level);
  return level;
}

/// The layer with the most moist static energy, from `top` down. On a tie it is the lowest.
template <class T>
GEOKOS_INLINE T most_energetic_level(const Setup& c, const Column<T>& column, const T& top) {
  T level = c.levels - 1;
  T most = -HUGE_VAL;
  for (int k = c.levels - 1 - c.layers_below_launch, last = highest(top); k >= last; --k) {
    const T energy = column.static_energy(c, k, column.humidity[k]);
    const auto better = energy > most && k >= top;
    level = select(better, k, level);
    most = select(better, energy, most);
  }
  return level;
}

/// The mean of the air below D. It sets the launch level too. Heights are compared as they were given, above the
/// ground, because D is often that of an interface.
template <class T, class Inputs>
KOKKOS_FUNCTION LaunchedAir<T> mix_lowest_air(const Setup& c, const Inputs& inputs, const ColumnRun<T>& run,
                                              const Column<T>& column, Parcel<T>& parcel) {
  const int last = c.levels - 1;
  T boundary_layer = 0;
  for (int k = highest(parcel.boundary_layer_level); k <= last; ++k)
    boundary_layer = select(k == parcel.boundary_layer_level, run.load(inputs.height, k), boundary_layer);
  T base = run.load(inputs.interface_height, last);
  const T depth = max(c.mixed_layer_fraction * boundary_layer, base);

  T mass = column.mass(c, last), water = mass * column.humidity[last];
  T energy = mass * column.static_energy(c, last, column.humidity[last]);
  parcel.launch_level = last;
  for (int k = last - 1; k >= c.top_active_level && any(base <= depth); --k) {
    const auto inside = base <= depth;
    const T top = run.load(inputs.interface_height, k);
    const T weight = select(inside, column.mass(c, k) * min((depth - base) / (top - base), 1), 0);
    mass += weight;
    water = fma(weight, column.humidity[k], water);
    energy = fma(weight, column.static_energy(c, k, column.humidity[k]), energy);
    parcel.launch_level = select(inside, k, parcel.launch_level);
    base = top;
  }
  const T humidity = water / mass;
  return {(energy / mass - c.latent * humidity - c.g * depth - run.load(inputs.surface_geopotential)) * (1 / c.cp),
          humidity};
}

/// Sets the parcel's launch level and its perturbation.
template <class T, class Inputs>
GEOKOS_INLINE LaunchedAir<T> launch_parcel(const Setup& c, const Inputs& inputs, const ColumnRun<T>& run,
                                           const Column<T>& column, Parcel<T>& parcel) {
  LaunchedAir<T> air;
  if (c.launch == LaunchRule::mixed_layer) {
    air = mix_lowest_air(c, inputs, run, column, parcel);
  } else {
    const T top =
        c.launch == LaunchRule::unrestricted ? highest_unrestricted_level(c, column) : parcel.boundary_layer_level;
    parcel.launch_level = most_energetic_level(c, column, top);
    air = LaunchedAir<T>::of_layer(column, parcel.launch_level);
  }
  const auto is_perturbed =
      MaskOf<T>(c.perturbation_above_boundary_layer) || parcel.launch_level >= parcel.boundary_layer_level;
  parcel.perturbation = select(is_perturbed, c.perturbation_factor * parcel.perturbation, 0);
  return air;
}

}  // namespace geokos::zm
