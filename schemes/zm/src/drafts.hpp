#pragma once
// How the plumes carry a quantity c, for the transport of momentum and of tracers. With the mass fluxes U (up) and W
// (down), the detrainment D, and what a layer adds by entrainment, the values inside the drafts are
//   c_up(k) = (U(k+1) c_up(k+1) + added) / (U(k) + D(k)),   c_down(k) = (W(k-1) c_down(k-1) - added) / W(k).

#include "geokos/core/columns.hpp"
#include "setup.hpp"

namespace geokos::zm {

/// [kg m-2 s-1] Fluxes at a layer's top, and amounts per layer.
template <class T>
struct DraftProfiles {
  Profile<T> mass;  ///< [kg m-2]
  Profile<T> up_flux, up_entrainment, inverse_up_outflow;
  Profile<T> down_flux, down_entrainment, inverse_down_flux;
};

template <class T>
struct Drafts : DraftProfiles<T> {
  T top, base, downdraft_top;  ///< t, b, d; for a column without a plume, t is below the ground
  int first, last;             ///< the layers that any lane's plume touches; none if first > last
  double smallest_flux;

  template <class Plume, class Pressure>
  GEOKOS_INLINE Drafts(const Setup& c, const ColumnRun<T>& run, const Plume& plume, const Pressure& interface_pressure,
                       Tile<T>& tile)
      : DraftProfiles<T>(tile.template take<DraftProfiles>()), smallest_flux(1e-13 / c.g) {
    top = c.reorder(run.load(plume.cloud_top_level));
    base = c.reorder(run.load(plume.launch_level));
    downdraft_top = c.reorder(run.load(plume.downdraft_top_level));
    // The bounds also keep a plume that `convect` never filled from leading outside the column.
    const auto exists = downdraft_top >= 0 && top >= 1 && top < base && base < c.levels;
    top = select(exists, top, c.levels);
    base = select(exists, base, -1);
    first = highest(top);
    last = lowest(base);
    if (first > last) return;
    this->mass[first - 1] = layer_mass(c, run, interface_pressure, first - 1);
    for (int k = first; k <= last; ++k) {
      const T mass = layer_mass(c, run, interface_pressure, k);
      this->mass[k] = mass;
      this->up_flux[k] = run.stream(plume.updraft_mass_flux, k);
      this->up_entrainment[k] = run.stream(plume.updraft_entrainment, k) * mass;
      this->down_flux[k] = run.stream(plume.downdraft_mass_flux, k);
      this->down_entrainment[k] = run.stream(plume.downdraft_entrainment, k) * mass;
      const T outflow = this->up_flux[k] + run.stream(plume.updraft_detrainment, k) * mass;
      this->inverse_up_outflow[k] = select(crosses(k) && outflow > smallest_flux, 1 / outflow, 0);
      this->inverse_down_flux[k] =
          select(crosses(k) && k >= downdraft_top && this->down_flux[k] < -smallest_flux, 1 / this->down_flux[k], 0);
    }
    this->up_flux[last + 1] = this->down_flux[last + 1] = 0;
  }

  /// Whether the plumes pass through interface k.
  [[nodiscard]] GEOKOS_INLINE MaskOf<T> crosses(int k) const { return k > top && k <= base; }
  /// Whether they touch layer k.
  [[nodiscard]] GEOKOS_INLINE MaskOf<T> touches(int k) const { return k >= top && k <= base; }

  /// The updraft's value at interface k, from that at k + 1 and what layer k adds; `around` where the draft is too
  /// thin.
  [[nodiscard]] GEOKOS_INLINE T in_updraft(int k, const T& below, const T& added, const T& around) const {
    const T& inverse = this->inverse_up_outflow[k];
    return select(inverse != 0, (this->up_flux[k + 1] * below + added) * inverse, around);
  }

  /// The downdraft's value at interface k, from that at k - 1 and what layer k - 1 adds.
  [[nodiscard]] GEOKOS_INLINE T in_downdraft(int k, const T& above, const T& added, const T& around) const {
    const T& inverse = this->inverse_down_flux[k];
    return select(inverse != 0, (this->down_flux[k - 1] * above - added) * inverse, around);
  }

 private:
  template <class Pressure>
  GEOKOS_INLINE static T layer_mass(const Setup& c, const ColumnRun<T>& run, const Pressure& interface_pressure,
                                    int k) {
    return (run.stream(interface_pressure, k + 1) - run.load(interface_pressure, k)) * (1 / c.g);
  }
};

}  // namespace geokos::zm
