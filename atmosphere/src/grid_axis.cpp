#include "geokos/atmosphere/grid_axis.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace geokos::atmosphere {

bool is_even(std::span<const double> values, double first, double step) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (std::abs(values[i] - first - step * static_cast<double>(i)) > 0.01 * step) return false;
  }
  return true;
}

std::vector<double> edges_around(std::span<const double> points) {
  std::vector<double> edges{1.5 * points[0] - 0.5 * points[1]};
  for (std::size_t i = 0; i + 1 < points.size(); ++i) edges.push_back((points[i] + points[i + 1]) / 2);
  edges.push_back(2 * points.back() - edges.back());
  return edges;
}

std::vector<double> latitude_edges_around(std::span<const double> latitudes) {
  std::vector<double> edges = edges_around(latitudes);
  for (double& edge : edges) edge = std::clamp(edge, -90.0, 90.0);
  const std::size_t last = latitudes.size() - 1;
  // A Gaussian grid stops 0.77 steps short of each pole. Less than a hundredth of a step is only rounding.
  const double south = (90 + latitudes[0]) / (latitudes[1] - latitudes[0]),
               north = (90 - latitudes[last]) / (latitudes[last] - latitudes[last - 1]);
  if (std::min(south, north) > 0.51 && std::max(south, north) < 0.9) edges.front() = -(edges.back() = 90);
  const double step = 180 / static_cast<double>(last);
  if (last > 2 && is_even(latitudes.subspan(1, last - 1), step - 90, step) &&
      is_even(std::array{-latitudes[0], latitudes[last] + step}, 90 - step / 4, step))
    edges[1] = -(edges[last] = 90 - step / 2);
  return edges;
}

}  // namespace geokos::atmosphere
