// The geometry of the latitude-longitude grid and of the equiangular cubed sphere. On a panel of the cube, the point at
// the angles a and b, each from -45° to 45°, lies in the direction centre + tan(a) x + tan(b) y.

#include "geokos/transport/globe.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "axis_distance.hpp"
#include "geokos/core/error.hpp"
#include "sweeps.hpp"

namespace geokos::transport {
namespace {

using std::numbers::pi;

struct Panel {
  Vector centre, x, y;
};
constexpr std::array<Panel, 6> cube{{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
                                     {{0, 1, 0}, {-1, 0, 0}, {0, 0, 1}},
                                     {{0, 0, 1}, {-1, 0, 0}, {0, -1, 0}},
                                     {{-1, 0, 0}, {0, 0, -1}, {0, -1, 0}},
                                     {{0, -1, 0}, {0, 0, -1}, {1, 0, 0}},
                                     {{0, 0, -1}, {0, 1, 0}, {1, 0, 0}}}};

/// The tangent of the angle across a panel, from -1 to 1. It is exact at the edges, where panels must agree.
double tangent(double position, int cells) {
  const double share = (2 * position - cells) / cells;
  return std::abs(share) == 1 ? share : std::tan(share * pi / 4);
}

int clamped_index(double share, int count) { return std::clamp(static_cast<int>(share * count), 0, count - 1); }

}  // namespace

double dot(const Vector& a, const Vector& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

Vector cross(const Vector& a, const Vector& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

Vector normalised(const Vector& a) {
  const double length = std::sqrt(dot(a, a));
  return {a[0] / length, a[1] / length, a[2] / length};
}

double longitude_of(const Vector& point) {
  const double angle = std::atan2(point[1], point[0]);
  return angle < 0 ? angle + 2 * pi : angle;
}

double latitude_of(const Vector& point) { return std::atan2(point[2], distance_from_axis(point)); }

Vector point_at(double longitude, double latitude) {
  return {std::cos(longitude) * std::cos(latitude), std::sin(longitude) * std::cos(latitude), std::sin(latitude)};
}

Globe Globe::of(Kind kind, int resolution) {
  return {kind, kind == Kind::latlon ? 2 * resolution : resolution, resolution};
}

void Globe::check() const {
  if (ny < 2 || nx < 2 || ny > most_cells_along || nx > 2 * most_cells_along)
    fail("the grid has ", nx, " by ", ny, " cells; expected 2 to ", most_cells_along, " along a meridian or an edge");
  if (kind == Kind::latlon && (nx < 4 || nx % 2 != 0))
    fail("the grid has ", nx, " longitudes; expected an even number from 4 on, so that meridians meet at the poles");
  if (kind == Kind::cubed_sphere && nx != ny) fail("the panels have ", nx, " by ", ny, " cells; expected squares");
  if (!(radius > 0 && radius < 1e12 && std::abs(west) <= 720))
    fail("the grid has the radius ", radius, " and starts at the longitude ", west, "; expected metres and degrees");
}

std::string Globe::name() const { return kind == Kind::latlon ? concat(nx, " x ", ny) : concat("C", nx); }

Vector Globe::point(int panel, double x, double y) const {
  if (kind == Kind::latlon) {
    if (y == 0 || y == ny) return {0, 0, y == 0 ? -1.0 : 1.0};
    return point_at(pi * (west / 180 + 2 * std::fmod(x, nx) / nx), pi * (y / ny - 0.5));
  }
  const double a = tangent(x, nx), b = tangent(y, ny);
  const Panel& frame = cube.at(panel);
  Vector on_cube;
  for (int i = 0; i < 3; ++i) on_cube.at(i) = frame.centre.at(i) + a * frame.x.at(i) + b * frame.y.at(i);
  return normalised(on_cube);
}

Vector Globe::point_in(std::size_t cell, double x, double y) const {
  const auto index = static_cast<int>(cell);
  const int row = index / nx;
  return point(row / ny, index % nx + x, row % ny + y);
}

std::size_t Globe::cell_at(const Vector& point) const {
  if (kind == Kind::latlon) {
    const double turns = longitude_of(point) / (2 * pi) - west / 360;
    return clamped_index(turns - std::floor(turns), nx) + nx * clamped_index(latitude_of(point) / pi + 0.5, ny);
  }
  const auto* panel = std::ranges::max_element(cube, {}, [&](const Panel& frame) { return dot(frame.centre, point); });
  const auto index = [&](const Vector& axis) {
    return clamped_index(std::atan(dot(axis, point) / dot(panel->centre, point)) * 2 / pi + 0.5, nx);
  };
  return index(panel->x) + nx * (index(panel->y) + ny * (panel - cube.data()));
}

std::size_t Globe::cell_at(double longitude, double latitude) const {
  if (kind != Kind::latlon) return cell_at(point_at(longitude * pi / 180, latitude * pi / 180));
  const auto column = static_cast<int>(std::floor((longitude - west) * nx / 360)) % nx;
  return (column + nx) % nx + nx * std::min(static_cast<int>((latitude + 90) * ny / 180), ny - 1);
}

std::vector<double> Globe::areas() const {
  const auto from_centre = [&](int i, int j) {
    const double x = tangent(i, nx), y = tangent(j, ny);
    return std::atan(x * y / std::sqrt(1 + x * x + y * y));
  };
  std::vector<double> all(cells());
  for (int j = 0; j < ny; ++j) {
    const double band = 4 * pi / nx * std::sin(pi / 2 / ny) * std::sin(pi * (j + 0.5) / ny);
    for (int i = 0; i < nx; ++i) {
      const double angle = kind == Kind::latlon ? band
                                                : from_centre(i + 1, j + 1) - from_centre(i, j + 1) -
                                                      from_centre(i + 1, j) + from_centre(i, j);
      for (int panel = 0; panel < panels(); ++panel) all[i + nx * (j + ny * panel)] = radius * radius * angle;
    }
  }
  return all;
}

ItemRange Globe::share(int rank, int ranks) const {
  if (ranks == 1) return {0, cells()};
  if (ranks > most_ranks())
    fail(ranks, " ranks cannot split the cells of ", name(), "; expected at most ", most_ranks(),
         ", so that each has three rows");
  const std::size_t in_panel = ny / 3;
  const auto first_cell = [&](std::size_t block) {
    return (block / in_panel * ny + block % in_panel * ny / in_panel) * nx;
  };
  const ItemRange blocks = ItemRange{0, panels() * in_panel}.piece(rank, ranks);
  return {first_cell(blocks.first), first_cell(blocks.end()) - first_cell(blocks.first)};
}

std::vector<std::array<Globe::Face, 2>> Globe::inflow_faces() const {
  std::vector<std::array<Face, 2>> faces(cells());
  for (const Sweep& sweep : Sweeps(*this, 1)) {
    for (int line = 0; line < sweep.lines; ++line) {
      for (int position = 0; position < sweep.length(); ++position) {
        const Place here = sweep.place(line, position);
        const FaceAfter before = sweep.face_after(line, (position == 0 ? sweep.length() : position) - 1);
        // Where a line runs backward, a cell's lower side comes after it.
        const FaceAfter face = here.is_backward ? sweep.face_after(line, position) : before;
        faces[here.cell].at(here.axis) = {face.sign == 0 ? -1 : static_cast<std::int32_t>(face.owner.cell),
                                          face.owner.axis};
      }
    }
  }
  return faces;
}

std::vector<double> horizontal_gain(const Globe& globe, const Transfers& transfers) {
  const auto faces = globe.inflow_faces();
  std::vector<double> gain(transfers.x.size());
  for (std::size_t level = 0; level < gain.size(); level += faces.size()) {
    const auto through = [&](const Globe::Face& face) {
      return face.cell < 0 ? 0 : (face.axis == 0 ? transfers.x : transfers.y)[level + face.cell];
    };
    for (std::size_t cell = 0; cell < faces.size(); ++cell) {
      gain[level + cell] =
          (through(faces[cell][0]) - transfers.x[level + cell]) + (through(faces[cell][1]) - transfers.y[level + cell]);
    }
  }
  return gain;
}

std::vector<double> close_vertically(const Globe& globe, Transfers& transfers, const std::vector<double>& change) {
  const std::size_t cells = globe.cells();
  std::vector<double>& z = transfers.z = horizontal_gain(globe, transfers);
  for (std::size_t i = 0; i < z.size(); ++i) z[i] += (i < cells ? 0 : z[i - cells]) - (change.empty() ? 0 : change[i]);
  std::vector<double> left_over(z.end() - cells, z.end());
  std::fill(z.end() - cells, z.end(), 0);
  return left_over;
}

}  // namespace geokos::transport
