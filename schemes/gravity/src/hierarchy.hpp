#pragma once
// A binary tree of boxes, built on the host. Clusters are stored parents first, so a walk needs no stack.

#include <functional>
#include <vector>

#include "geokos/gravity/model.hpp"
#include "terms.hpp"

namespace geokos::gravity {

struct Cluster {
  Box<double> box;
  int first, count;  ///< in the hierarchy's order
  int parent;        ///< -1 for the root
  int next;          ///< the first cluster that is not inside this one; the first child follows this one
};

struct Hierarchy {
  std::vector<Cluster> clusters;
  std::vector<int> order;  ///< the items, such that each cluster's are consecutive

  enum class Cut : std::uint8_t {
    middle,       ///< of the longest side, for the smallest boxes
    full_leaves,  ///< near the median, so that only the last leaf has room left
  };

  /// A cluster that is small enough for a leaf is split all the same if splits_anyway(box, count).
  Hierarchy(const std::vector<int>& items, const std::function<Box<double>(int)>& box_of, int leaf_size, Cut cut,
            const std::function<bool(const Box<double>&, int)>& splits_anyway = {});
  /// A tree over points, cut so that its leaves are full.
  static Hierarchy of_points(std::span<const Point> points, int leaf_size);

  /// Whether the leaves within `distance` of the point hold at least `count` items.
  [[nodiscard]] bool has_near(const Vector<double>& point, double distance, int count) const;

  /// The clusters by their height above the deepest leaf in them. Leaves come first.
  [[nodiscard]] std::vector<std::vector<int>> levels() const;
};

inline Vector<double> centre_of(const Box<double>& box) {
  return {(box[0] + box[1]) / 2, (box[2] + box[3]) / 2, (box[4] + box[5]) / 2};
}
inline double radius_of(const Box<double>& box) {
  return std::hypot(box[1] - box[0], box[3] - box[2], box[5] - box[4]) / 2;
}

GEOKOS_INLINE bool is_leaf(const Cluster* clusters, int index) { return clusters[index].next == index + 1; }

/// The squared distance from the point to the nearest point of the box.
GEOKOS_INLINE double squared_distance(const Box<double>& box, const Vector<double>& point) {
  using T = ScalarPack<double>;
  Vector<T> gap;
  for (int a = 0; a < 3; ++a) gap[a] = max(max(T(box[2 * a] - point[a]), point[a] - box[2 * a + 1]), 0);
  return squared_length(gap)[0];
}

}  // namespace geokos::gravity
