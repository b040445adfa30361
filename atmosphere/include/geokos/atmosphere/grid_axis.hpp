#pragma once

#include <span>
#include <vector>

namespace geokos::atmosphere {

/// The longitudes or the latitudes of a grid [degrees], ascending.
struct GridAxis {
  std::vector<double> points;
  std::vector<double> edges;  ///< of the cells around the points, so one more
};

/// Halfway between two or more points, and as far again beyond the ends.
std::vector<double> edges_around(std::span<const double> points);
/// Likewise, but within the poles. A global grid reaches them, and one with half cells there (GEOS-Chem's) keeps those.
std::vector<double> latitude_edges_around(std::span<const double> latitudes);

/// Whether the values are first, first + step, and so on, to a hundredth of the step.
bool is_even(std::span<const double> values, double first, double step);

}  // namespace geokos::atmosphere
