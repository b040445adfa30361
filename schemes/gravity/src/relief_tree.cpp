#include "relief_tree.hpp"

#include <numeric>

namespace geokos::gravity {
namespace {

/// Lagrange's polynomials through N nodes between -1 and 1.
template <std::size_t N>
class Lagrange {
 public:
  using Values = std::array<double, N>;
  Values nodes;

  constexpr explicit Lagrange(const Values& given) : nodes(given) {
    for (std::size_t i = 0; i < N; ++i) {
      scales_[i] = 1;
      for (std::size_t j = 0; j < N; ++j) scales_[i] /= i == j ? 1 : nodes[i] - nodes[j];
    }
  }

  /// At a point from `low` to `high`. If those are equal, the first node stands for all.
  [[nodiscard]] Values at(double point, double low, double high) const {
    if (low == high) return {1};
    const double x = 2 * (point - low) / (high - low) - 1;
    Values values = scales_;
    double before = 1, after = 1;
    for (std::size_t i = 0; i < N; ++i) {
      values[i] *= std::exchange(before, before * (x - nodes[i]));
      values[N - 1 - i] *= std::exchange(after, after * (x - nodes[N - 1 - i]));
    }
    return values;
  }
  [[nodiscard]] double node(std::size_t i, double low, double high) const {
    return low + (high - low) * (1 + nodes[i]) / 2;
  }

 private:
  Values scales_{};
};

constexpr Lagrange<column_parts> on_map({-0.9602898564975363, -0.7966664774136267, -0.5255324099163290,
                                         -0.1834346424956498, 0.1834346424956498, 0.5255324099163290,
                                         0.7966664774136267, 0.9602898564975363});
constexpr Lagrange<height_nodes> in_height({-0.8611363115940526, -0.3399810435848563, 0.3399810435848563,
                                            0.8611363115940526});
using MapValues = Lagrange<column_parts>::Values;

/// The integrals of the map's polynomials across a column. Gauss's four points make them exact.
MapValues integrals_across(const Prism& column, const Box<double>& cluster, int axis, double unit) {
  constexpr std::array weights{0.3478548451374538, 0.6521451548625461, 0.6521451548625461, 0.3478548451374538};
  const double low = column.at(2 * axis), high = column.at(2 * axis + 1);
  MapValues totals{};
  for (std::size_t n = 0; n < weights.size(); ++n) {
    const MapValues values = on_map.at(in_height.node(n, low, high), cluster[2 * axis], cluster[2 * axis + 1]);
    for (std::size_t i = 0; i < totals.size(); ++i) totals[i] += weights[n] * (high - low) / 2 * unit * values[i];
  }
  return totals;
}

struct HeightRange {
  double low = HUGE_VAL, high = -HUGE_VAL;
  void include(double height) { low = std::min(low, height), high = std::max(high, height); }
};

void spread_over(FarColumns::Face& face, const HeightRange& range, double height, double weight, const MapValues& north,
                 const MapValues& east) {
  const auto shares = in_height.at(height, range.low, range.high);
  for (int k = 0; k < (face.range > 0 ? height_nodes : 1); ++k) {
    for (int j = 0; j < column_parts; ++j) {
      const double factor = weight * shares[k] * north[j];
      for (int i = 0; i < column_parts; ++i) face.weights[k][j][i] += factor * east[i];
    }
  }
}

/// A child's points are sources for its parent, which loses nothing: their polynomials have the same degrees.
void pass_up(const FarColumns& child, const Box<double>& from, FarColumns& parent, const Box<double>& to,
             const std::array<HeightRange, 2>& ranges) {
  std::array<MapValues, column_parts> easts;
  for (int i = 0; i < column_parts; ++i) easts[i] = on_map.at(on_map.node(i, from[0], from[1]), to[0], to[1]);
  for (int j = 0; j < column_parts; ++j) {
    const MapValues north = on_map.at(on_map.node(j, from[2], from[3]), to[2], to[3]);
    for (int side = 0; side < 2; ++side) {
      const FarColumns::Face& face = child.faces[side];
      for (int k = 0; k < (face.range > 0 ? height_nodes : 1); ++k) {
        MapValues east{};
        for (int n = 0; n < column_parts; ++n) {
          for (int i = 0; i < column_parts; ++i) east[i] += face.weights[k][j][n] * easts[n][i];
        }
        spread_over(parent.faces[side], ranges[side], face.heights[k], 1, north, east);
      }
    }
  }
}

Hierarchy cluster_bases(const Relief& relief) {
  constexpr int columns_in_a_leaf = 64;
  std::vector<int> massive;
  for (int n = 0; n < std::ssize(relief.columns); ++n) {
    const Prism& c = relief.columns[n];
    if (relief.density[n] != 0 && c[0] < c[1] && c[2] < c[3] && c[4] < c[5]) massive.push_back(n);
  }
  const auto base_of = [&](int n) {
    const Prism& c = relief.columns[n];
    return Box<double>{c[0], c[1], c[2], c[3], 0, 0};
  };
  return {massive, base_of, columns_in_a_leaf, Hierarchy::Cut::middle};
}

}  // namespace

ReliefTree::ReliefTree(const Relief& relief)
    : hierarchy(cluster_bases(relief)),
      far(hierarchy.clusters.size()),
      map_nodes(on_map.nodes.begin(), on_map.nodes.end()) {
  const double unit = relief.is_geographic ? std::numbers::pi / 180 : 1;
  const std::vector<Cluster>& clusters = hierarchy.clusters;
  for (int index = static_cast<int>(clusters.size()); index-- > 0;) {
    const Cluster& cluster = clusters[index];
    const auto members = std::span(hierarchy.order).subspan(cluster.first, cluster.count);
    std::array<HeightRange, 2> ranges;
    for (int side = 0; side < 2; ++side) {
      for (const int n : members) ranges[side].include(relief.columns[n][4 + side]);
      FarColumns::Face& face = far[index].faces[side];
      face.range = ranges[side].high - ranges[side].low;
      for (int k = 0; k < height_nodes; ++k) face.heights[k] = in_height.node(k, ranges[side].low, ranges[side].high);
    }
    for (int child = index + 1; child < cluster.next; child = clusters[child].next)
      pass_up(far[child], clusters[child].box, far[index], cluster.box, ranges);
    if (!is_leaf(clusters.data(), index)) continue;
    for (const int n : members) {
      const Prism& column = relief.columns[n];
      const MapValues east = integrals_across(column, cluster.box, 0, unit),
                      north = integrals_across(column, cluster.box, 1, unit);
      spread_over(far[index].faces[0], ranges[0], column[4], relief.density[n], north, east);
      spread_over(far[index].faces[1], ranges[1], column[5], -relief.density[n], north, east);
    }
  }
}

}  // namespace geokos::gravity
