#pragma once
// The tree as kernels see it. Stations are walked in groups of neighbours, of one size in every launch shape.

#include "cells.hpp"
#include "harmonics.hpp"
#include "hierarchy.hpp"
#include "summation.hpp"

namespace geokos::gravity {

inline constexpr int group_size = Lanes::size;
/// A leaf has at most `leaf_size` cells. Near a station it is smaller, and near many smaller still, so that they sum
/// fewer prisms.
inline constexpr int leaf_size = 128, near_leaf_size = 48, many_stations = 64;

/// A cluster's multipole serves stations beyond radius/angle.
struct Accuracy {
  int order;
  double angle;
  int small_leaf;  ///< the cells that cost a station about as much as two more multipoles

  explicit Accuracy(const Problem& problem)
      : order(std::clamp(static_cast<int>(std::log(problem.tolerance) / std::log(0.4)) - 1, 4, highest_order)),
        angle(std::min(problem.options.checked ? 0.48 : 0.4,
                       std::pow(problem.tolerance / error_factor(problem), 1.0 / (order + 1)))),
        small_leaf(order <= 16 ? 8 : 16) {}

 private:
  /// The error to allow for, over angle^(order + 1). Where many clusters act, their errors cancel, and a check finds
  /// the other cases. Without one, a single cluster may make the whole field, and each derivative adds to its error.
  static double error_factor(const Problem& problem) {
    if (problem.options.checked) return 1.0 / 16;
    return problem.sums.terms.has_any(term::diagonal(0), 6) ? 16 : 1;
  }
};

/// A parent's sphere holds its children's, so a group outside it is outside theirs too.
struct Sphere {
  Vector<double> centre;
  double squared_reach;
};

struct Tree {
  Cells cells;
  const int* cell_at;  ///< by place in the hierarchy
  const Cluster* clusters;
  const Sphere* spheres;
  int cluster_count;
  int order;
  HarmonicTables harmonics;
  Stations stations;  ///< in the order of their own hierarchy, whose leaves are the groups
  const Cluster* groups;
  int group_cluster_count;

  [[nodiscard]] GEOKOS_INLINE int coefficients() const { return degree_start(order + 1); }

  template <class T>
  [[nodiscard]] GEOKOS_INLINE Vector<T> offset(int cluster, std::size_t first_station) const {
    const Vector<T> at = stations.load<T>(first_station);
    const Vector<double>& centre = spheres[cluster].centre;
    return {at[0] - centre[0], at[1] - centre[1], at[2] - centre[2]};
  }

  /// Whether the cluster's multipole serves the whole group of this station.
  template <class T>
  [[nodiscard]] GEOKOS_INLINE bool serves(int cluster, std::size_t station) const {
    for (int lane = 0; lane < group_size; lane += T::size) {
      const T distance = squared_length(offset<T>(cluster, station / group_size * group_size + lane));
      if (!all(distance > spheres[cluster].squared_reach)) return false;
    }
    return true;
  }

  /// From `cluster` on, the next of the largest clusters that serve the station's group; or if not `Far`, the next of
  /// the leaves that are left over. After the last it is `cluster_count`. The threads of a GPU, whose groups differ,
  /// meet again after each search.
  template <class T, bool Far>
  [[nodiscard]] GEOKOS_INLINE int find(std::size_t station, int cluster) const {
    while (cluster < cluster_count) {
      const bool is_far = serves<T>(cluster, station);
      if (Far ? is_far : !is_far && is_leaf(clusters, cluster)) break;
      cluster = is_far ? clusters[cluster].next : cluster + 1;
    }
    return cluster;
  }

  /// visit(group) for each group that the cluster does not serve; for all of them if it is -1.
  template <class T, class Visit>
  GEOKOS_INLINE void walk_groups(int cluster, const Visit& visit) const {
    for (int index = 0; index < group_cluster_count;) {
      const Cluster& group = groups[index];
      if (cluster >= 0 && squared_distance(group.box, spheres[cluster].centre) > spheres[cluster].squared_reach) {
        index = group.next;
        continue;
      }
      if (is_leaf(groups, index) && (cluster < 0 || !serves<T>(cluster, group.first))) visit(group);
      ++index;
    }
  }
};

}  // namespace geokos::gravity
