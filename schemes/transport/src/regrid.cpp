// Puts meteorology on another grid. Masses are integrals over the cells' overlaps. Transfers are Gaussian quadratures
// along the faces, of a flux that is interpolated by cubics in longitude and latitude.

#include "geokos/transport/regrid.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "geokos/core/error.hpp"

namespace geokos::transport {
namespace {

using atmosphere::is_even;

constexpr double degrees_per_radian = 180 / std::numbers::pi;

/// [degrees] The longest step between the points, with one more point before them and one after.
double longest_step(double before, std::span<const double> points, double after) {
  double longest = std::max(points.front() - before, after - points.back());
  for (std::size_t i = 1; i < points.size(); ++i) longest = std::max(longest, points[i] - points[i - 1]);
  return longest;
}

void require_global(std::span<const double> longitudes, std::span<const double> latitudes) {
  const auto mean_step = [](std::span<const double> points) {
    return (points.back() - points.front()) / static_cast<double>(points.size() - 1);
  };
  if (longest_step(longitudes.back() - 360, longitudes, longitudes.front() + 360) <= 1.9 * mean_step(longitudes) &&
      longest_step(-90, latitudes, 90) <= 1.9 * mean_step(latitudes) &&
      std::max(90 + latitudes.front(), 90 - latitudes.back()) <= 1.01 * mean_step(latitudes))
    return;
  fail("it has ", longitudes.size(), " longitudes from ", longitudes.front(), " to ", longitudes.back(), " and ",
       latitudes.size(), " latitudes from ", latitudes.front(), " to ", latitudes.back(),
       "; expected nearly even steps around the whole globe, to within a step of each pole");
}

/// A point of an axis that has been continued beyond its ends.
struct Node {
  double angle;
  std::size_t index;
  bool is_over_pole = false;
};

/// Calls visit(node, weight) for Lagrange's cubic through the four nodes around the angle.
void visit_cubic(std::span<const Node> nodes, double angle, const auto& visit) {
  const auto after = std::ranges::upper_bound(nodes, angle, {}, &Node::angle) - nodes.begin();
  const auto four = nodes.subspan(std::clamp<std::ptrdiff_t>(after - 2, 0, std::ssize(nodes) - 4), 4);
  for (const Node& node : four) {
    double weight = 1;
    for (const Node& other : four) weight *= &other == &node ? 1 : (angle - other.angle) / (node.angle - other.angle);
    visit(node, weight);
  }
}

}  // namespace

/// A vector is smooth across a pole if its meridian goes on as the opposite one, where both components change sign.
class Regrid::Interpolation {
 public:
  Interpolation(const std::vector<double>& longitudes, const std::vector<double>& latitudes)
      : row_length_(longitudes.size()), west_(longitudes[0]) {
    for (const double turn : {-360.0, 0.0, 360.0}) {
      for (std::size_t i = 0; i < longitudes.size(); ++i) columns_.push_back({longitudes[i] + turn, i});
    }
    for (std::size_t j = 0; j < latitudes.size(); ++j) {
      rows_.push_back({latitudes[j], j});
      for (const double pole : {-90.0, 90.0}) {
        if (std::abs(latitudes[j] - pole) > 1e-3) rows_.push_back({2 * pole - latitudes[j], j, true});
      }
    }
    std::ranges::sort(rows_, {}, &Node::angle);
  }

  /// Adds the weights that give the scalar product of `normal` and the interpolated vector at a place.
  void add(const Vector& place, const Vector& normal, std::vector<Weight>& weights) const {
    const double longitude = longitude_of(place);
    const Vector east{-std::sin(longitude), std::cos(longitude), 0};
    const double eastward = dot(normal, east), northward = dot(normal, cross(place, east));
    visit_cubic(rows_, latitude_of(place) * degrees_per_radian, [&](const Node& row, double row_weight) {
      const double turns = (longitude * degrees_per_radian + (row.is_over_pole ? 180 : 0) - west_) / 360;
      visit_cubic(columns_, west_ + 360 * (turns - std::floor(turns)), [&](const Node& column, double column_weight) {
        const double weight = (row.is_over_pole ? -1 : 1) * row_weight * column_weight;
        weights.push_back({row.index * row_length_ + column.index, weight * eastward, weight * northward});
      });
    });
  }

 private:
  std::size_t row_length_;
  double west_;
  std::vector<Node> columns_, rows_;
};

Regrid::Regrid(const GridAxis& longitudes, const GridAxis& latitudes, const std::optional<Globe>& target)
    : rows_(latitudes.points.size()), points_(rows_ * longitudes.points.size()) {
  require_global(longitudes.points, latitudes.points);
  const auto nx = static_cast<int>(longitudes.points.size()), ny = static_cast<int>(rows_);
  const double width = 360.0 / nx, first = longitudes.points[0];
  const bool has_even_rows = nx % 2 == 0 && is_even(longitudes.points, first, width);
  points_are_corners_ = has_even_rows && is_even(latitudes.points, -90, 180.0 / (ny - 1));
  const bool are_centres = has_even_rows && is_even(latitudes.points, 90.0 / ny - 90, 180.0 / ny);
  const Globe own{Globe::Kind::latlon, nx + nx % 2, points_are_corners_ ? ny - 1 : ny,
                  points_are_corners_ ? first : first - width / 2};
  globe_ = target.value_or(own);
  globe_.check();
  areas_ = globe_.areas();
  if (globe_ == own && (points_are_corners_ || are_centres)) return;

  // The outermost cells take whatever the edges leave of the globe.
  std::vector<double> meridians = longitudes.edges, parallels = latitudes.edges;
  meridians.back() = meridians.front() + 360;
  parallels.front() = -(parallels.back() = 90);
  covered_ = remap_.emplace(meridians, parallels, globe_).integrals(std::vector<double>(points_, 1));
  weigh_faces(longitudes, latitudes);
}

void Regrid::weigh_faces(const GridAxis& longitudes, const GridAxis& latitudes) {
  const Interpolation interpolation(longitudes.points, latitudes.points);
  // Faces are cut into pieces no longer than a step of the points, so that each point counts.
  const double around = globe_.panels() == 1 ? std::min(globe_.nx, 2 * globe_.ny) : 4 * globe_.nx;
  const double finest = static_cast<double>(std::max(longitudes.points.size(), 2 * rows_));
  const auto pieces = static_cast<int>(std::ceil(finest / around));
  constexpr double gauss_offset = std::numbers::inv_sqrt3 / 2, difference_step = 1e-4;
  std::vector<Weight> own;
  first_weights_ = {0};
  for (std::size_t face = 0; face < 2 * areas_.size(); ++face) {
    // Transfers are to the right of a walk along the face.
    const auto at = [&](double along) {
      return face < areas_.size() ? globe_.point_in(face, 1, along)
                                  : globe_.point_in(face - areas_.size(), 1 - along, 1);
    };
    own.clear();
    for (int sample = 0; sample < 2 * pieces; ++sample) {
      const int piece = sample / 2;
      const double along = (piece + 0.5 + (sample % 2 == 0 ? -gauss_offset : gauss_offset)) / pieces;
      const Vector behind = at(along - difference_step / pieces), ahead = at(along + difference_step / pieces);
      Vector stretch;
      for (int i = 0; i < 3; ++i) stretch.at(i) = globe_.radius * (ahead.at(i) - behind.at(i)) / (4 * difference_step);
      interpolation.add(at(along), cross(stretch, at(along)), own);
    }
    std::ranges::stable_sort(own, {}, &Weight::point);
    for (const Weight& weight : own) {
      if (weights_.size() == first_weights_.back() || weights_.back().point != weight.point)
        weights_.push_back({weight.point, 0, 0});
      weights_.back().eastward += weight.eastward;
      weights_.back().northward += weight.northward;
    }
    first_weights_.push_back(weights_.size());
  }
}

/// On the points' own cells: at the centres, or at the east or north faces.
std::vector<double> Regrid::averaged(const std::vector<double>& values, bool to_east, bool to_north) const {
  const std::size_t nx = globe_.nx, ny = globe_.ny;
  // Each result is the mean over the points from (i + x[0], j + y[0]) to (i + x[1], j + y[1]).
  using Reach = std::array<std::size_t, 2>;
  const auto reach = [&](bool is_face) {
    return points_are_corners_ ? Reach{is_face ? 1U : 0U, 1} : Reach{0, is_face ? 1U : 0U};
  };
  const Reach x = reach(to_east), y = reach(to_north);
  std::vector<double> found(values.size() / rows_ * ny);
  for (std::size_t row = 0; row < found.size() / nx; ++row) {
    const auto start = [&](std::size_t offset) {
      return &values[(row / ny * rows_ + std::min(row % ny + offset, rows_ - 1)) * nx];
    };
    const double *south = start(y[0]), *north = start(y[1]);
    for (std::size_t i = 0; i < nx; ++i) {
      const std::size_t west = i + x[0] == nx ? 0 : i + x[0], east = i + x[1] == nx ? 0 : i + x[1];
      found[row * nx + i] = ((south[west] + south[east]) + (north[west] + north[east])) / 4;
    }
  }
  return found;
}

std::vector<double> Regrid::means(const std::vector<double>& values) const {
  if (!remap_) return averaged(values, false, false);
  std::vector<double> found;
  for (std::size_t first = 0; first < values.size(); first += points_) {
    std::ranges::transform(remap_->integrals(std::span(values).subspan(first, points_)), covered_,
                           std::back_inserter(found), std::divides<>());
  }
  return found;
}

std::vector<double> Regrid::masses(const std::vector<double>& per_area) const {
  std::vector<double> found = means(per_area);
  for (std::size_t first = 0; first < found.size(); first += areas_.size()) {
    const std::span level = std::span(found).subspan(first, areas_.size());
    const auto total = [&](const std::vector<double>& areas) {
      return std::inner_product(level.begin(), level.end(), areas.begin(), 0.0);
    };
    // The overlaps with a cube's cells are sampled, so they add up to the cells' areas only nearly.
    const double factor = remap_ ? total(covered_) / total(areas_) : 1;
    std::ranges::transform(level, areas_, level.begin(),
                           [&](double mean, double area) { return mean * area * factor; });
  }
  return found;
}

Transfers Regrid::transfers(const std::vector<double>& eastward, const std::vector<double>& northward,
                            double seconds) const {
  if (!remap_) {
    Transfers found{averaged(eastward, true, false), averaged(northward, false, true), {}};
    const double arc = seconds * globe_.radius * std::numbers::pi;
    for (std::size_t row = 0; row < found.x.size() / globe_.nx; ++row) {
      const int j = static_cast<int>(row % globe_.ny);
      const double north_face =
          j + 1 == globe_.ny ? 0 : 2 * arc / globe_.nx * std::sin(std::numbers::pi * (j + 1) / globe_.ny);
      for (std::size_t i = row * globe_.nx; i < (row + 1) * globe_.nx; ++i) {
        found.x[i] *= arc / globe_.ny;
        found.y[i] *= north_face;
      }
    }
    return found;
  }
  Transfers found;
  for (std::size_t first = 0; first < eastward.size(); first += points_) {
    const double *u = &eastward[first], *v = &northward[first];
    for (std::size_t face = 0; face < 2 * areas_.size(); ++face) {
      double sum = 0;
      for (std::size_t n = first_weights_[face]; n < first_weights_[face + 1]; ++n)
        sum += weights_[n].eastward * u[weights_[n].point] + weights_[n].northward * v[weights_[n].point];
      (face < areas_.size() ? found.x : found.y).push_back(seconds * sum);
    }
  }
  return found;
}

}  // namespace geokos::transport
