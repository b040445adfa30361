#pragma once
// Lifts either parcel through a loaded column, and finds its CAPE. Convection is triggered if CAPE exceeds a threshold.
// E3SM's dCAPE trigger (Xie and others 2019) instead asks that the dynamics have raised CAPE during the last step.

#include <algorithm>

#include "dilute_parcel.hpp"
#include "undilute_parcel.hpp"

namespace geokos::zm {

/// What a column had one step ago, and its parcel.
template <class T>
struct PreviousAir {
  Profile<T> temperature, humidity, parcel_temperature, parcel_humidity;
};

template <class T>
struct ParcelProfiles {
  Buoyancy<T> buoyancy;
  UndiluteScratch<T> undilute;
  DiluteScratch<T> dilute;
  PreviousAir<T> previous;
};

/// Computes what the parcel needs of the air in the active layer k. Layers are independent.
template <class T>
GEOKOS_INLINE void prepare_layer(const Setup& c, const Column<T>& column, const ParcelProfiles<T>& p, int k) {
  p.buoyancy.virtual_temperature[k] =
      virtual_temperature(column.temperature[k], column.humidity[k], column.humidity[k]);
  if (c.dilute_parcel && k + 1 < c.levels) describe_intake(c, column, p.dilute, k);
}

/// Fills in a launched parcel, and returns the highest layer that it reached. `prefetch()` is called every
/// few hundred cycles, to prefetch.
template <class T, class Prefetch>
KOKKOS_FUNCTION int lift_parcel(const Setup& c, const Column<T>& column, const ParcelProfiles<T>& p,
                                const LaunchedAir<T>& launched, Parcel<T>& parcel, const MaskOf<T>& valid,
                                bool to_the_top, Prefetch& prefetch) {
  const int reached =
      c.dilute_parcel
          ? lift_dilute_parcel(c, column, p.buoyancy, p.dilute, launched, parcel, valid, to_the_top, prefetch)
          : lift_undilute_parcel(c, column, p.buoyancy, p.undilute, launched, parcel, valid, to_the_top, prefetch);
  find_cape(c, column, p.buoyancy, reached, parcel);
  return reached;
}

/// The CAPE of the previous temperature and humidity, in the `wanted` lanes. That parcel keeps this one's launch level
/// and perturbation. It overwrites this one's buoyancy.
template <class T, class Inputs, class Prefetch>
// NOLINTNEXTLINE(performance-unnecessary-value-param): the copies become the second column and parcel
KOKKOS_FUNCTION T find_previous_cape(const Setup& c, const Inputs& inputs, const ColumnRun<T>& run, Column<T> column,
                                     const ParcelProfiles<T>& p, Parcel<T> parcel, const MaskOf<T>& wanted,
                                     Prefetch& prefetch) {
  column.temperature = p.previous.temperature, column.parcel_temperature = p.previous.parcel_temperature;
  column.humidity = p.previous.humidity, column.parcel_humidity = p.previous.parcel_humidity;
  for (int k = c.top_active_level; k < c.levels; ++k) {
    column.temperature[k] = run.load(inputs.previous_temperature, k);
    column.humidity[k] = max(run.load(inputs.previous_specific_humidity, k), smallest_humidity);
  }
  for (int k = c.top_active_level, bottom = lowest(parcel.launch_level); k <= bottom; ++k)
    prepare_layer(c, column, p, k);
  const LaunchedAir<T> launched = c.launch == LaunchRule::mixed_layer
                                      ? mix_lowest_air(c, inputs, run, column, parcel)
                                      : LaunchedAir<T>::of_layer(column, parcel.launch_level);
  lift_parcel(c, column, p, launched, parcel, wanted, false, prefetch);
  return parcel.cape;
}

}  // namespace geokos::zm
