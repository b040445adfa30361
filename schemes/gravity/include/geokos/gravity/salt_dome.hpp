#pragma once
// The built-in case: compacting sediments round a salt dome, in cells of 500 x 500 x 50 m that each have their own
// density, under stations 125 m apart. It is generated, not surveyed.

#include "geokos/gravity/model.hpp"

namespace geokos::gravity {

/// The size of the salt dome's mesh, and the layout of its stations.
struct SaltDome {
  std::size_t nx = 81, ny = 73, nz = 282;
  bool draped = false;  ///< stations up to 40 m off the grid, on a wavy surface; otherwise level at 100 m

  /// The same model with this many times fewer cells along each axis; its cells are larger in proportion.
  [[nodiscard]] SaltDome coarsened(double factor) const;

  [[nodiscard]] Mesh mesh() const;
  [[nodiscard]] std::vector<double> density() const;

  /// Four to a cell, between the centres of the outermost cells.
  [[nodiscard]] std::vector<double> station_axis(int axis) const;
  /// Easting varies fastest.
  [[nodiscard]] std::vector<Point> stations() const;
};

}  // namespace geokos::gravity
