#pragma once
// What both launch shapes of a sweep are given.

#include "line.hpp"
#include "stages.hpp"

namespace geokos::transport {

template <class Real>
struct SweepJob {
  Sweep sweep;
  Array3d<Real> mass, ratios;
  Array3d<const Real> x, y, z;
  Real share;  ///< of the transfers, that this sweep moves
  int levels;  ///< that have lines of their own: 1 for the vertical sweep
  int tracers;
  int times;  ///< that the sweep is made, one after the other

  [[nodiscard]] GEOKOS_INLINE const Array3d<const Real>& transfer(int axis) const {
    return axis == 0 ? x : axis == 1 ? y : z;
  }
};

template <class Exec, class Real>
SweepJob<Real> sweep_job(const Sweep& sweep, const State<Exec, Real>& state, const Flow<Exec, Real>& flow, Real share,
                         int times) {
  using Given = Array3d<const Real>;
  return {sweep,
          Array3d<Real>::of(state.air_mass),
          Array3d<Real>::of(state.mixing_ratio),
          Given::of(flow.x_transfer),
          Given::of(flow.y_transfer),
          Given::of(flow.z_transfer),
          share,
          sweep.is_vertical() ? 1 : state.air_mass.extent_int(1),
          state.mixing_ratio.extent_int(2),
          times};
}

/// Neighbouring lines of one level.
struct LineRange {
  int first, count, level;

  /// Number `index` of the ranges of at most `width` lines into which all levels are cut.
  GEOKOS_INLINE static LineRange numbered(int index, int width, int lines) {
    const int in_level = (lines + width - 1) / width, first = index % in_level * width;
    return {first, lines - first < width ? lines - first : width, index / in_level};
  }
};

}  // namespace geokos::transport
