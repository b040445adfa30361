// Conservative remapping from cells of latitude and longitude: a target cell gets the sum of value x area of overlap.
// The overlaps with a latitude-longitude grid are exact. Those with the cubed sphere are sampled in small pieces.

#include "geokos/transport/remap.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace geokos::transport {
namespace {

constexpr double degree = std::numbers::pi / 180;

/// The interval's ends, and between them the points origin + n x spacing.
std::vector<double> cut(double a, double b, double origin, double spacing) {
  std::vector<double> points{std::min(a, b)};
  for (int n = static_cast<int>(std::floor((points[0] - origin) / spacing)) + 1; origin + n * spacing < std::max(a, b);
       ++n)
    points.push_back(origin + n * spacing);
  points.push_back(std::max(a, b));
  return points;
}

}  // namespace

Remap::Remap(std::span<const double> longitude_edges, std::span<const double> latitude_edges, const Globe& globe)
    : cells_(globe.cells()) {
  const bool is_exact = globe.kind == Globe::Kind::latlon;
  const double width = is_exact ? 360.0 / globe.nx : 90.0 / 20 / globe.nx, height = is_exact ? 180.0 / globe.ny : width;
  const std::size_t longitudes = longitude_edges.size() - 1;
  for (std::size_t j = 0; j + 1 < latitude_edges.size(); ++j) {
    const std::vector<double> ys = cut(latitude_edges[j], latitude_edges[j + 1], -90, height);
    for (std::size_t i = 0; i < longitudes; ++i) {
      const std::vector<double> xs = cut(longitude_edges[i], longitude_edges[i + 1], globe.west, width);
      const auto own = static_cast<std::ptrdiff_t>(overlaps_.size());
      for (std::size_t y = 0; y + 1 < ys.size(); ++y) {
        const double band =
            globe.radius * globe.radius * degree * (std::sin(ys[y + 1] * degree) - std::sin(ys[y] * degree));
        for (std::size_t x = 0; x + 1 < xs.size(); ++x) {
          const std::size_t cell =
              globe.cell_at(point_at((xs[x] + xs[x + 1]) / 2 * degree, (ys[y] + ys[y + 1]) / 2 * degree));
          const auto earlier = std::find_if(overlaps_.rbegin(), overlaps_.rend() - own,
                                            [&](const Overlap& overlap) { return overlap.to == cell; });
          Overlap& overlap = earlier == overlaps_.rend() - own
                                 ? overlaps_.emplace_back(Overlap{j * longitudes + i, cell, 0})
                                 : *earlier;
          overlap.area += band * (xs[x + 1] - xs[x]);
        }
      }
    }
  }
}

std::vector<double> Remap::integrals(std::span<const double> values) const {
  std::vector<double> sums(cells_);
  for (const Overlap& overlap : overlaps_) sums[overlap.to] += overlap.area * values[overlap.from];
  return sums;
}

}  // namespace geokos::transport
