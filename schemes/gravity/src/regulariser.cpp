#include "regulariser.hpp"

#include "cells.hpp"
#include "hierarchy.hpp"

namespace geokos::gravity {
namespace {

double width_of(const Box<double>& box, int axis) { return box[2 * axis + 1] - box[2 * axis]; }
double centre_of(const Box<double>& box, int axis) { return (box[2 * axis] + box[2 * axis + 1]) / 2; }

/// The height of the station nearest on the map to each of the first `count` cells.
std::vector<double> station_heights(const Cells& cells, std::size_t count, std::span<const Point> stations) {
  std::vector<Point> map(stations.begin(), stations.end());
  for (Point& point : map) point[2] = 0;
  const Hierarchy hierarchy = Hierarchy::of_points(map, 1);
  const std::vector<Cluster>& clusters = hierarchy.clusters;
  std::vector<double> heights(count);
  auto nearest = static_cast<int>(clusters.size()) - 1;  // the last cell's is a good first guess
  for (std::size_t cell = 0; cell < count; ++cell) {
    const Vector<double> at{centre_of(cells[cell], 0), centre_of(cells[cell], 1), 0};
    double least = squared_distance(clusters[nearest].box, at);
    for (int index = 0; index < static_cast<int>(clusters.size());) {
      const double distance = squared_distance(clusters[index].box, at);
      if (distance < least && is_leaf(clusters.data(), index)) std::tie(least, nearest) = std::pair(distance, index);
      index = distance < least ? index + 1 : clusters[index].next;
    }
    heights[cell] = stations[hierarchy.order[clusters[nearest].first]][2];
  }
  return heights;
}

/// Couples each active cell of a mesh to its active neighbours along an axis.
Regulariser::Neighbours couple(const Mesh& mesh, const Cells& cells, int axis, const std::vector<double>& masses,
                               double length, std::vector<double>& diagonal) {
  const std::size_t step = axis == 0 ? 1 : axis == 1 ? mesh.cells(0) : mesh.cells(0) * mesh.cells(1);
  Regulariser::Neighbours side;
  for (std::size_t cell = 0; cell < cells.count; ++cell) {
    const auto link = [&](std::size_t other) {
      if (masses[cell] == 0 || masses[other] == 0) return;
      const double ratio = length / (centre_of(cells[cell], axis) - centre_of(cells[other], axis));
      const double stiffness = ratio * ratio * (masses[cell] + masses[other]) / 2;
      diagonal[cell] += stiffness;
      side.columns.push_back(static_cast<int>(other));
      side.values.push_back(-stiffness);
    };
    const std::size_t place = cell / step % mesh.cells(axis);
    if (place > 0) link(cell - step);
    if (place + 1 < mesh.cells(axis)) link(cell + step);
    side.starts.push_back(static_cast<int>(side.columns.size()));
  }
  return side;
}

}  // namespace

std::vector<double> depths_below(const Model& model, std::span<const Point> stations) {
  const Cells cells = Cells::of(model);
  const auto* mesh = std::get_if<Mesh>(&model);
  const std::vector<double> heights =
      station_heights(cells, mesh != nullptr ? mesh->cells(0) * mesh->cells(1) : cells.count, stations);
  std::vector<double> depths(cells.count);
  for (std::size_t cell = 0; cell < cells.count; ++cell)
    depths[cell] = heights[cell % heights.size()] - centre_of(cells[cell], 2);
  return depths;
}

Regulariser::Regulariser(const Model& model, std::span<const double> depths, std::span<const std::uint8_t> active,
                         double depth_exponent, double smoothness) {
  const Cells cells = Cells::of(model);
  const auto* mesh = std::get_if<Mesh>(&model);
  const auto takes_part = [&](std::size_t cell) { return active[cell] != 0 && has_volume(cells[cell]); };
  Point smallest{HUGE_VAL, HUGE_VAL, HUGE_VAL};
  for (std::size_t cell = 0; cell < cells.count; ++cell) {
    for (int a = 0; a < 3 && takes_part(cell); ++a) smallest.at(a) = std::min(smallest.at(a), width_of(cells[cell], a));
  }
  std::vector<double> masses(cells.count);  // w² dV
  diagonal.assign(cells.count, 1);
  for (std::size_t cell = 0; cell < cells.count; ++cell) {
    if (!takes_part(cell)) continue;
    const Box<double> box = cells[cell];
    const double depth = std::abs(depths[cell]) + smallest[2] / 2;
    diagonal[cell] = masses[cell] =
        width_of(box, 0) * width_of(box, 1) * width_of(box, 2) * std::pow(depth, -depth_exponent);
  }
  for (int axis = 0; axis < 3 && mesh != nullptr && smoothness > 0; ++axis)
    sides.push_back(couple(*mesh, cells, axis, masses, smoothness * smallest.at(axis), diagonal));
  for (std::size_t cell = 0; cell < cells.count; ++cell) {
    if (masses[cell] > 0) spread = std::max(spread, 1 - masses[cell] / diagonal[cell]);
  }
}

void Regulariser::focus(std::span<const double> density, std::span<const double> reference) {
  double largest = 0;
  for (std::size_t i = 0; i < density.size(); ++i) largest = std::max(largest, std::abs(density[i] - reference[i]));
  constexpr double negligible = 0.03;  // of the largest departure
  for (std::size_t i = 0; i < density.size() && largest > 0; ++i) {
    const double departure = (density[i] - reference[i]) / largest;
    diagonal[i] /= departure * departure + negligible * negligible;
  }
}

}  // namespace geokos::gravity
