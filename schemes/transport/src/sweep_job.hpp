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
