#include "regulariser.hpp"

#include "cells.hpp"
#include "geokos/core/math.hpp"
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

double volume_of(const Box<double>& box) { return width_of(box, 0) * width_of(box, 1) * width_of(box, 2); }

/// Among the cells that have a volume, and whose weight is not 0.
Point smallest_widths(const Cells& cells, const auto& weights) {
  Point smallest{HUGE_VAL, HUGE_VAL, HUGE_VAL};
  for (std::size_t cell = 0; cell < cells.count; ++cell) {
    if (weights[cell] == 0 || !has_volume(cells[cell])) continue;
    for (int a = 0; a < 3; ++a) smallest.at(a) = std::min(smallest.at(a), width_of(cells[cell], a));
  }
  return smallest;
}

/// Couples each active cell of a mesh to its active neighbours along an axis.
Regulariser::Neighbours couple_mesh(const Mesh& mesh, const Cells& cells, int axis, std::span<const double> masses,
                                    double length) {
  const std::size_t step = axis == 0 ? 1 : axis == 1 ? mesh.cells(0) : mesh.cells(0) * mesh.cells(1);
  Regulariser::Neighbours side;
  for (std::size_t cell = 0; cell < cells.count; ++cell) {
    const auto link = [&](std::size_t other) {
      if (masses[cell] == 0 || masses[other] == 0) return;
      const double ratio = length / (centre_of(cells[cell], axis) - centre_of(cells[other], axis));
      side.columns.push_back(static_cast<int>(other));
      side.values.push_back(-(ratio * ratio * (masses[cell] + masses[other]) / 2));
    };
    const std::size_t place = cell / step % mesh.cells(axis);
    if (place > 0) link(cell - step);
    if (place + 1 < mesh.cells(axis)) link(cell + step);
    side.starts.push_back(static_cast<int>(side.columns.size()));
  }
  return side;
}

/// Couples the active prisms that share a face, by its area over the distance between their centres.
Regulariser::Neighbours couple_prisms(const Cells& cells, int axis, std::span<const double> masses, double length) {
  std::vector<int> active;
  for (int cell = 0; cell < static_cast<int>(cells.count); ++cell) {
    if (masses[cell] != 0) active.push_back(cell);
  }
  const Hierarchy hierarchy(active, [&](int cell) { return cells[cell]; }, 4, Hierarchy::Cut::middle);
  Regulariser::Neighbours side;
  for (std::size_t cell = 0; cell < cells.count; ++cell) {
    const Box<double> own = cells[cell];
    const auto overlap = [&](const Box<double>& box, int a) {
      return std::min(own[2 * a + 1], box[2 * a + 1]) - std::max(own[2 * a], box[2 * a]);
    };
    const double slack = 1e-6 * width_of(own, axis);
    const auto is_in_reach = [&](const Box<double>& box) {
      return overlap(box, axis) >= -slack && overlap(box, next_axis(axis)) > 0 && overlap(box, last_axis(axis)) > 0;
    };
    for (int index = 0; masses[cell] != 0 && index < std::ssize(hierarchy.clusters);) {
      const Cluster& cluster = hierarchy.clusters[index];
      const bool is_open = is_in_reach(cluster.box);
      for (int n = 0; is_open && is_leaf(hierarchy.clusters.data(), index) && n < cluster.count; ++n) {
        const int other = hierarchy.order[cluster.first + n];
        const Box<double> box = cells[other];
        if (!is_in_reach(box) ||
            std::abs(overlap(box, axis)) > 1e-6 * std::min(width_of(own, axis), width_of(box, axis)))
          continue;
        const double area = overlap(box, next_axis(axis)) * overlap(box, last_axis(axis));
        const double weighting = (masses[cell] / volume_of(own) + masses[other] / volume_of(box)) / 2;
        side.columns.push_back(other);
        side.values.push_back(-length * length * weighting * area /
                              std::abs(centre_of(own, axis) - centre_of(box, axis)));
      }
      index = is_open ? index + 1 : cluster.next;
    }
    side.starts.push_back(static_cast<int>(side.columns.size()));
  }
  return side;
}

Regulariser::Neighbours repeated(const Regulariser::Neighbours& once, std::size_t times) {
  Regulariser::Neighbours all;
  for (std::size_t n = 0, cells = once.starts.size() - 1; n < times; ++n) {
    for (std::size_t cell = 1; cell <= cells; ++cell)
      all.starts.push_back(static_cast<int>(all.columns.size()) + once.starts[cell]);
    for (const int column : once.columns) all.columns.push_back(static_cast<int>(n * cells) + column);
    all.values.insert(all.values.end(), once.values.begin(), once.values.end());
  }
  return all;
}

/// Multiplies each weight by (x² + epsilon²)^(p/2 - 1), scaled so that the term pulls as hard at most as it did.
void weigh_for_norm(std::vector<double>& weights, const std::vector<double>& sizes, double p, double softness) {
  const double largest = sizes.empty() ? 0 : std::ranges::max(sizes);
  if (p == 2 || largest == 0) return;
  const auto factor = [&](double x) {
    return pow(ScalarPack<double>(x * x + softness * softness), ScalarPack<double>(p / 2 - 1))[0];
  };
  const double hardest = p < 1 ? std::min(softness / std::sqrt(1 - p), 1.0) : 1,
               scale = 1 / (hardest * factor(hardest));
  for (std::size_t n = 0; n < weights.size(); ++n) weights[n] *= scale * factor(sizes[n] / largest);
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

std::vector<std::uint8_t> cells_with_stations(const Model& model, std::span<const Point> stations) {
  const Cells cells = Cells::of(model);
  const Hierarchy hierarchy = Hierarchy::of_points(stations, 1);
  std::vector<std::uint8_t> found(cells.count);
  for (std::size_t cell = 0; cell < cells.count; ++cell) {
    const Box<double> box = cells[cell];
    for (int index = 0; index < std::ssize(hierarchy.clusters);) {
      const Cluster& cluster = hierarchy.clusters[index];
      bool meets = true;
      for (int a = 0; a < 6; a += 2) meets = meets && cluster.box[a] <= box[a + 1] && cluster.box[a + 1] >= box[a];
      const Vector<double> corner{cluster.box[0], cluster.box[2], cluster.box[4]};
      if (meets && cluster.count == 1 && Contact(box, corner).undefined.has(sum::magnetic(0, 0))) found[cell] = 1;
      index = meets ? index + 1 : cluster.next;
    }
  }
  return found;
}

std::vector<double> masses_by_depth(const Model& model, std::span<const double> depths,
                                    std::span<const std::uint8_t> active, double exponent) {
  const Cells cells = Cells::of(model);
  const double thinnest = smallest_widths(cells, active)[2];
  std::vector<double> masses(cells.count);
  for (std::size_t cell = 0; cell < cells.count; ++cell) {
    if (active[cell] != 0 && has_volume(cells[cell]))
      masses[cell] = volume_of(cells[cell]) * std::pow(std::abs(depths[cell]) + thinnest / 2, -exponent);
  }
  return masses;
}

std::vector<double> masses_by_sensitivity(const Model& model, std::span<const double> squares,
                                          std::span<const std::uint8_t> active) {
  const Cells cells = Cells::of(model);
  std::vector<double> masses(cells.count);
  for (std::size_t n = 0; n < squares.size(); ++n) masses[n % cells.count] += squares[n];
  const double least = 1e-24 * std::ranges::max(masses);  // a cell that no station sees still needs a penalty
  for (std::size_t cell = 0; cell < cells.count; ++cell)
    masses[cell] = active[cell] != 0 && has_volume(cells[cell]) ? std::sqrt(std::max(masses[cell], least)) : 0;
  return masses;
}

Regulariser::Regulariser(const Model& model, std::span<const double> cell_masses, const Point& smoothness,
                         bool couples_prisms, std::size_t per_cell)
    : cells_(cell_masses.size()) {
  const Cells cells = Cells::of(model);
  const auto* mesh = std::get_if<Mesh>(&model);
  const Point smallest = smallest_widths(cells, cell_masses);
  for (std::size_t n = 0; n < per_cell; ++n) masses.insert(masses.end(), cell_masses.begin(), cell_masses.end());
  for (int axis = 0; axis < 3 && (mesh != nullptr || couples_prisms); ++axis) {
    if (smoothness.at(axis) == 0) continue;
    const double length = smoothness.at(axis) * smallest.at(axis);
    sides.at(axis) = repeated(mesh != nullptr ? couple_mesh(*mesh, cells, axis, cell_masses, length)
                                              : couple_prisms(cells, axis, cell_masses, length),
                              per_cell);
  }
  sum_diagonal();
}

void Regulariser::sum_diagonal() {
  diagonal = masses;
  std::ranges::replace(diagonal, 0, 1);
  for (const Neighbours& side : sides) {
    for (std::size_t i = 0; i + 1 < side.starts.size(); ++i) {
      for (int n = side.starts[i]; n < side.starts[i + 1]; ++n) diagonal[i] -= side.values[n];
    }
  }
  spread = 0;
  for (std::size_t i = 0; i < masses.size(); ++i) {
    if (masses[i] > 0) spread = std::max(spread, 1 - masses[i] / diagonal[i]);
  }
}

double Regulariser::length(std::span<const double> departure, std::size_t unknown,
                           std::optional<std::size_t> other) const {
  double squares = 0;
  for (std::size_t first = 0; first < departure.size(); first += cells_) {
    const double part = departure[first + unknown % cells_] - (other ? departure[first + *other % cells_] : 0);
    if (departure.size() == cells_) return std::abs(part);
    squares += part * part;
  }
  return std::sqrt(squares);
}

void Regulariser::focus(std::span<const double> departure) {
  double largest = 0;
  for (std::size_t i = 0; i < cells_; ++i) largest = std::max(largest, length(departure, i));
  constexpr double negligible = 0.03;  // of the largest departure
  for (std::size_t i = 0; i < masses.size() && largest > 0; ++i) {
    const double share = length(departure, i) / largest;
    masses[i] /= share * share + negligible * negligible;
  }
  sum_diagonal();
}

void Regulariser::apply_norms(std::span<const double> departure, const std::array<double, 4>& norms, double softness) {
  std::vector<double> sizes(masses.size());
  for (std::size_t i = 0; i < sizes.size(); ++i) sizes[i] = length(departure, i);
  weigh_for_norm(masses, sizes, norms[0], softness);
  for (int axis = 0; axis < 3; ++axis) {
    Neighbours& side = sides.at(axis);
    sizes.clear();
    for (std::size_t i = 0; i + 1 < side.starts.size(); ++i) {
      for (int n = side.starts[i]; n < side.starts[i + 1]; ++n) sizes.push_back(length(departure, i, side.columns[n]));
    }
    weigh_for_norm(side.values, sizes, norms.at(1 + axis), softness);
  }
  sum_diagonal();
}

}  // namespace geokos::gravity
