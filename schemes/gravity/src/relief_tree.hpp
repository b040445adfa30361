#pragma once
// Clusters of columns, as they act from afar. K (column_field.hpp) is smooth there, so it is interpolated between
// Gauss's points: 8 x 8 on the map, and 4 in the range of the columns' bottoms and of their tops. A cluster then has a
// weight at each point.

#include "column_field.hpp"
#include "hierarchy.hpp"

namespace geokos::gravity {

inline constexpr int height_nodes = 4;

struct FarColumns {
  /// The bottoms, or the tops.
  struct Face {
    double range;  ///< [m] if it is 0, only the first height has weights
    double heights[height_nodes];
    double weights[height_nodes][column_parts][column_parts];  ///< (height, north, east): signed density times area
  };
  Face faces[2];
};

struct ReliefTree {
  Hierarchy hierarchy;  ///< of the columns' bases
  std::vector<FarColumns> far;
  std::vector<double> map_nodes;  ///< from -1 to 1

  explicit ReliefTree(const Relief& relief);
};

}  // namespace geokos::gravity
