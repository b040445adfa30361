// The test cases' tracers: the cosine bell of Williamson and others (1992, case 1); the bells, hills and slotted
// cylinders of the deformational flow (Nair and Lauritzen 2010; Lauritzen and others 2012); q1 to q4 of DCMIP 1-1;
// and the layer of DCMIP 1-2.

#include <algorithm>
#include <cmath>
#include <numbers>

#include "atmosphere.hpp"
#include "axis_distance.hpp"
#include "geokos/core/error.hpp"
#include "geokos/transport/cases.hpp"

namespace geokos::transport {
namespace {

using std::numbers::pi;

enum class Kind : std::uint8_t { uniform, bell, bells, hills, cylinders, correlated, q1, q2, q3, q4, layer };

/// Where a point is from the nearer of the two centres, on the equator at 150 and 210 degrees east.
struct OffsetFromCentre {
  double latitude, longitude_off, distance;
  bool is_first;

  explicit OffsetFromCentre(const Vector& point) : latitude(latitude_of(point)), is_first(point[1] >= 0) {
    const double centre = is_first ? 5 * pi / 6 : 7 * pi / 6;
    longitude_off = std::abs(longitude_of(point) - centre);
    distance = std::acos(std::min(dot(point, point_at(centre, 0)), 1.0));
  }
};

double flat_ratio(Kind kind, const Vector& point) {
  if (kind == Kind::bell)
    return (1 + std::cos(pi * std::min(3 * std::acos(std::clamp(-point[1], -1.0, 1.0)), 1.0))) / 2;
  if (kind == Kind::hills) {
    const auto hill = [&](double centre) { return std::exp(-10 * (1 - dot(point, point_at(centre, 0)))); };
    return 0.95 * (hill(5 * pi / 6) + hill(7 * pi / 6));
  }
  const OffsetFromCentre at(point);
  if (at.distance >= 0.5) return 0.1;
  if (kind == Kind::bells) return 0.1 + 0.45 * (1 + std::cos(2 * pi * at.distance));
  const bool is_in_slot = at.longitude_off < 1.0 / 12 && (at.is_first ? at.latitude : -at.latitude) >= -5.0 / 24;
  return is_in_slot ? 0.1 : 1;
}

double dcmip_ratio(Kind kind, const OffsetFromCentre& at, double height) {
  const double d = std::min(1.0, 4 * at.distance * at.distance + (height - 5000) * (height - 5000) / 1e6);
  const double q1 = d < 1 ? (1 + std::cos(pi * d)) / 2 : 0;
  const double q2 = correlated_with(q1);
  const double q3 = d <= 0.5 && !(height > 5000 && std::abs(at.latitude) < 1.0 / 8) ? 1 : 0.1;
  return kind == Kind::q1 ? q1 : kind == Kind::q2 ? q2 : kind == Kind::q3 ? q3 : 1 - 0.3 * (q1 + q2 + q3);
}

/// The mean of DCMIP 1-2's layer over one level.
double layer_ratio(const Levels& levels, std::size_t k) {
  double sum = 0;
  for (const auto& [place, weight] : gauss_points) {
    const double pressure =
        levels.pressure(k, case_surface_pressure) + place * levels.thickness(k, case_surface_pressure);
    const double off = (case_scale_height * std::log(case_surface_pressure / pressure) - 3500) / 1500;
    if (std::abs(off) < 1) sum += weight * (1 + std::cos(pi * off)) / 2;
  }
  return sum;
}

/// How much of the sphere a small part of the grid covers there, up to a factor.
double stretch(const Globe& globe, const Vector& point) {
  if (globe.kind == Globe::Kind::latlon) return distance_from_axis(point);
  std::array squares{point[0] * point[0], point[1] * point[1], point[2] * point[2]};
  std::ranges::sort(squares);
  return (squares[2] + squares[0]) * (squares[2] + squares[1]) / std::sqrt(squares[2]);
}

}  // namespace

std::vector<std::string> shapes_of(CaseKind kind) {
  if (kind == CaseKind::cosine_bell) return {"bell", "uniform"};
  if (kind == CaseKind::dcmip11) return {"q1", "q2", "q3", "q4", "uniform"};
  if (kind == CaseKind::dcmip12) return {"layer", "uniform"};
  return {"bells", "hills", "cylinders", "uniform"};
}

std::vector<double> initial_ratios(std::string_view shape, const Globe& globe, const Levels& levels) {
  return initial_ratios(shape, globe, levels, {0, globe.cells()});
}

std::vector<double> initial_ratios(std::string_view shape, const Globe& globe, const Levels& levels, ItemRange own) {
  const auto* const named = std::ranges::find(shape_names, shape);
  if (named == shape_names.end()) fail("there is no shape '", shape, "'");
  const auto kind = static_cast<Kind>(named - shape_names.begin());
  const std::size_t cells = own.count;
  std::vector<double> ratios(cells * levels.count(), 1);
  for (std::size_t k = 0; kind == Kind::layer && k < levels.count(); ++k)
    std::fill_n(&ratios[k * cells], cells, layer_ratio(levels, k));
  if (kind == Kind::uniform || kind == Kind::layer) return ratios;
  std::vector<double> heights(kind >= Kind::q1 ? levels.count() : 1), sums(heights.size());
  for (std::size_t k = 0; k < heights.size(); ++k) {
    const double pressure =
        (levels.pressure(k, case_surface_pressure) + levels.pressure(k + 1, case_surface_pressure)) / 2;
    heights[k] = case_scale_height * std::log(case_surface_pressure / pressure);
  }
  for (std::size_t cell = 0; cell < cells; ++cell) {
    std::ranges::fill(sums, 0);
    double total = 0;
    for (const auto& [x, x_weight] : gauss_points) {
      for (const auto& [y, y_weight] : gauss_points) {
        const Vector point = globe.point_in(own.first + cell, x, y);
        const double weight = x_weight * y_weight * stretch(globe, point);
        total += weight;
        if (kind < Kind::q1) {
          sums[0] += weight * flat_ratio(kind == Kind::correlated ? Kind::bells : kind, point);
          continue;
        }
        const OffsetFromCentre at(point);
        for (std::size_t k = 0; k < heights.size(); ++k) sums[k] += weight * dcmip_ratio(kind, at, heights[k]);
      }
    }
    for (std::size_t k = 0; k < levels.count(); ++k)
      ratios[k * cells + cell] = sums[std::min(k, sums.size() - 1)] / total;
  }
  if (kind == Kind::correlated) std::ranges::transform(ratios, ratios.begin(), correlated_with);
  return ratios;
}

}  // namespace geokos::transport
