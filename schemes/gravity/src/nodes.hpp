#pragma once
// Neighbouring cells of a tensor mesh share their corners, so a sum over cells is one over nodes, whose weights are the
// cells' differenced along all three axes.

#include "geokos/gravity/model.hpp"
#include "prism_field.hpp"

namespace geokos::gravity {

struct MeshSize {
  int nx, ny, nz;  ///< cells

  explicit MeshSize(const Mesh& mesh)
      : nx(static_cast<int>(mesh.cells(0))), ny(static_cast<int>(mesh.cells(1))), nz(static_cast<int>(mesh.cells(2))) {}

  [[nodiscard]] GEOKOS_INLINE std::size_t cell(int i, int j, int k) const {
    return (static_cast<std::size_t>(k) * ny + j) * nx + i;
  }
  [[nodiscard]] GEOKOS_INLINE std::size_t node(int i, int j, int k) const {
    return (static_cast<std::size_t>(k) * (ny + 1) + j) * (nx + 1) + i;
  }
  [[nodiscard]] std::size_t nodes() const { return node(0, 0, nz + 1); }
};

/// The difference along all three axes. It is nested, so that it is exactly zero if the values are alike along any.
template <class Value>
GEOKOS_INLINE double third_difference(const Value& at) {
  const auto along_x = [&](int j, int k) { return at(1, j, k) - at(0, j, k); };
  return (along_x(1, 1) - along_x(0, 1)) - (along_x(1, 0) - along_x(0, 0));
}

/// `value_of(cell)` is a cell's weight.
template <class ValueOf>
GEOKOS_INLINE double node_weight(const MeshSize& size, int i, int j, int k, const ValueOf& value_of) {
  return third_difference([&](int di, int dj, int dk) {
    const bool inside = i >= di && i - di < size.nx && j >= dj && j - dj < size.ny && k >= dk && k - dk < size.nz;
    return inside ? value_of(size.cell(i - di, j - dj, k - dk)) : 0.0;
  });
}

/// A station on or in a cell. Nodes give the limit from the high side, which on a cell's low face is the inside one;
/// the outside limit is greater by the full solid angle.
struct Touch {
  std::size_t station, cell;
  Contact contact;
};
inline constexpr double full_angle = 4 * std::numbers::pi;

/// Finds the stations that are on or in a mesh's cell, if that matters to these terms. The list is in the order of the
/// stations.
std::vector<Touch> find_touches(const Model& model, std::span<const Point> stations, Set terms);

}  // namespace geokos::gravity
