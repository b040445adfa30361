#pragma once
// Lifts either parcel through a loaded column, and finds its CAPE. Convection is triggered if CAPE exceeds a threshold.

#include <algorithm>

#include "dilute_parcel.hpp"
#include "undilute_parcel.hpp"

namespace geokos::zm {

template <class T>
struct ParcelProfiles {
  Buoyancy<T> buoyancy;
  UndiluteScratch<T> undilute;
  DiluteScratch<T> dilute;
};

/// Computes what the parcel needs of the air in the active layer k. Layers are independent.
template <class T>
GEOKOS_INLINE void prepare_layer(const Setup& c, const Column<T>& column, const ParcelProfiles<T>& p, int k) {
  p.buoyancy.virtual_temperature[k] =
      virtual_temperature(column.temperature[k], column.humidity[k], column.humidity[k]);
  if (c.dilute_parcel && k + 1 < c.levels) describe_intake(c, column, p.dilute, k);
}

/// Fills in the parcel, and returns the highest layer that it reached. `prefetch()` is called every
/// few hundred cycles, to prefetch.
template <class T, class Prefetch>
KOKKOS_FUNCTION int lift_parcel(const Setup& c, const Column<T>& column, const ParcelProfiles<T>& p, Parcel<T>& parcel,
                                const MaskOf<T>& valid, bool to_the_top, Prefetch& prefetch) {
  parcel.launch_level = find_launch_level(c, column, parcel.boundary_layer_level);
  const int reached =
      c.dilute_parcel ? lift_dilute_parcel(c, column, p.buoyancy, p.dilute, parcel, valid, to_the_top, prefetch)
                      : lift_undilute_parcel(c, column, p.buoyancy, p.undilute, parcel, valid, to_the_top, prefetch);
  find_cape(c, column, p.buoyancy, reached, parcel);
  return reached;
}

}  // namespace geokos::zm
