// The flows of the test cases: the rotation of Williamson and others (1992, case 1), the deformation of Nair and
// Lauritzen (2010, case 4), and tests 1-1 and 1-2 of DCMIP 2012. Where a flow has a stream function, a face's transfer
// is the difference of that function between the face's corners. Such transfers balance on any grid.

#include "geokos/transport/cases.hpp"

#include <cmath>
#include <numbers>

#include "atmosphere.hpp"
#include "divergent_flow.hpp"
#include "geokos/core/error.hpp"
#include "geokos/transport/levels.hpp"

namespace geokos::transport {
namespace {

using std::numbers::pi;

double pressure_at(double height) { return case_surface_pressure * case_pressure_share(height); }

/// DCMIP's vertical velocity is proportional to this, which is 0 at both ends.
double dcmip_profile(double pressure) {
  const double top = pressure_at(dcmip_top), scale = 0.2 * top;
  return 1 + std::exp((top - case_surface_pressure) / scale) - std::exp((pressure - case_surface_pressure) / scale) -
         std::exp((top - pressure) / scale);
}

/// One point of the quadrature over a window. The deformation turns with the Earth's axis, once in a period.
struct QuadraturePoint {
  double periods;  ///< its weight
  double cos_turn, sin_turn, strength;

  QuadraturePoint(double time, double seconds)
      : periods(seconds / case_period),
        cos_turn(std::cos(2 * pi * time / case_period)),
        sin_turn(std::sin(2 * pi * time / case_period)),
        strength(std::cos(pi * time / case_period)) {}

  [[nodiscard]] double turned_x(const Vector& point) const { return point[0] * cos_turn + point[1] * sin_turn; }
  [[nodiscard]] double turned_y(const Vector& point) const { return point[1] * cos_turn - point[0] * sin_turn; }
};

}  // namespace

Levels case_levels(CaseKind kind, std::size_t count) {
  if (count == 0) fail("a case has 0 levels; expected at least 1");
  Levels levels{std::vector<double>(count + 1), std::vector<double>(count + 1)};
  for (std::size_t k = 0; k <= count; ++k) {
    const double depth = static_cast<double>(k) / static_cast<double>(count);
    const double top = is_three_dimensional(kind) ? pressure_at(dcmip_top) : 0;
    const double pressure =
        is_three_dimensional(kind) ? pressure_at(dcmip_top * (1 - depth)) : depth * case_surface_pressure;
    levels.b[k] = (pressure - top) / (case_surface_pressure - top);
    levels.a[k] = top * (1 - levels.b[k]);
  }
  return levels;
}

Case::Case(CaseKind kind, const Globe& globe, std::size_t levels, double tilt)
    : Case(kind, globe, levels, tilt, {0, globe.cells()}) {}

Case::Case(CaseKind kind, const Globe& globe, std::size_t levels, double tilt, ItemRange cells)
    : kind_(kind), globe_(globe), tilt_(tilt * pi / 180), levels_(case_levels(kind, levels)), cells_(cells) {
  globe.check();
  std::vector<Globe::Face> faces;
  for (int axis = 0; axis < 2; ++axis) {
    for (std::size_t cell = cells.first; cell < cells.end(); ++cell)
      faces.push_back({static_cast<std::int32_t>(cell), axis});
  }
  const auto place_of = [&](const Globe::Face& face) {
    if (face.cell < 0) return -1;
    const std::size_t own = face.cell - cells.first;
    if (own < cells.count) return static_cast<int>(face.axis * cells.count + own);
    faces.push_back(face);
    return static_cast<int>(faces.size()) - 1;
  };
  if (is_three_dimensional(kind)) {
    const auto all = globe.inflow_faces();
    for (const auto& [x, y] : std::span(all).subspan(cells.first, cells.count))
      inflows_.push_back({place_of(x), place_of(y)});
  }
  for (const auto& [cell, axis] : faces)
    faces_.push_back({globe.point_in(cell, 1, axis), globe.point_in(cell, 1 - axis, 1)});
  if (kind == CaseKind::divergent) divergent_ = std::make_unique<DivergentFlow>(globe, cells);
}

Case::Case(Case&&) noexcept = default;
Case::~Case() = default;

std::vector<double> Case::air_mass() const {
  const std::vector<double> areas = globe_.areas();
  std::vector<double> mass;
  mass.reserve(cells_.count * levels_.count());
  for (std::size_t k = 0; k < levels_.count(); ++k) {
    for (const double area : std::span(areas).subspan(cells_.first, cells_.count))
      mass.push_back(levels_.thickness(k, case_surface_pressure) * area / case_gravity);
  }
  return mass;
}

void Case::add_flow(double time, double seconds, std::vector<double>& swept, std::vector<double>& overturning) const {
  const QuadraturePoint now(time, seconds);
  if (divergent_) {
    divergent_->add_swept(time, now.periods, swept);
    return;
  }
  const Vector axis = kind_ == CaseKind::cosine_bell ? Vector{-std::sin(tilt_), 0, std::cos(tilt_)} : Vector{0, 0, 1};
  const double deformation = kind_ == CaseKind::cosine_bell ? 0 : 10 * now.strength;
  const auto stream = [&](const Vector& at) {
    return deformation * now.turned_y(at) * now.turned_y(at) - 2 * pi * (axis[0] * at[0] + axis[2] * at[2]);
  };
  for (std::size_t face = 0; face < faces_.size(); ++face) {
    const auto& [from, to] = faces_[face];
    swept[face] += now.periods * (stream(from) - stream(to));
    overturning[face] +=
        now.periods * 23'000 * pi * now.cos_turn * (now.turned_x(from) + now.turned_x(to)) / 2 * (to[2] - from[2]);
  }
}

void Case::add_hadley_flow(double time, double seconds, std::vector<double>& swept,
                           std::vector<double>& overturning) const {
  constexpr double zonal_wind = 40, vertical_wind = 0.15, cells = 5;  // [m s-1], and the count of overturning cells
  const double strength =
      vertical_wind / cells * case_surface_pressure / case_scale_height * std::cos(pi * time / period_of("dcmip12"));
  for (std::size_t face = 0; face < faces_.size(); ++face) {
    const auto& [from, to] = faces_[face];
    swept[face] += seconds * zonal_wind / globe_.radius * (to[2] - from[2]);
    overturning[face] += seconds * strength * std::sin(cells * (latitude_of(from) + latitude_of(to)) / 2) *
                         (from[0] * to[1] - from[1] * to[0]);
  }
}

double Case::profile(std::size_t interface) const {
  if (kind_ == CaseKind::dcmip12)
    return -std::sin(pi * static_cast<double>(interface) / static_cast<double>(levels_.count()));
  return kind_ == CaseKind::dcmip11 ? dcmip_profile(levels_.pressure(interface, case_surface_pressure)) : 0;
}

void Case::find_transfers(double start, double end, Transfers& transfers) const {
  std::vector<double> swept(faces_.size()), overturning(faces_.size());
  const double period = period_of(case_names.at(static_cast<std::size_t>(kind_)));
  const int pieces = static_cast<int>(std::ceil((end - start) / (period / 24)));
  const auto add = kind_ == CaseKind::dcmip12 ? &Case::add_hadley_flow : &Case::add_flow;
  for (int piece = 0; piece < pieces; ++piece) {
    for (const auto& [place, weight] : gauss_points)
      (this->*add)(start + (end - start) * (piece + place) / pieces, weight * (end - start) / pieces, swept,
                   overturning);
  }

  const std::size_t cells = cells_.count;
  const double to_mass = globe_.radius * globe_.radius / case_gravity;
  for (std::vector<double>* each : {&transfers.x, &transfers.y, &transfers.z}) each->resize(cells * levels_.count());
  for (std::size_t k = 0; k < levels_.count(); ++k) {
    const double thickness = levels_.thickness(k, case_surface_pressure);
    const double shear = profile(k + 1) - profile(k);
    const auto through = [&](std::ptrdiff_t face) {
      return face < 0 ? 0 : to_mass * (thickness * swept[face] + shear * overturning[face]);
    };
    const bool sinks = !inflows_.empty() && k + 1 < levels_.count();
    for (std::size_t cell = 0, i = k * cells; cell < cells; ++cell, ++i) {
      const double x = transfers.x[i] = through(cell), y = transfers.y[i] = through(cells + cell);
      transfers.z[i] = !sinks ? 0
                              : (through(inflows_[cell][0]) - x) + (through(inflows_[cell][1]) - y) +
                                    (k == 0 ? 0 : transfers.z[i - cells]);
    }
  }
}

}  // namespace geokos::transport
