#pragma once
// Models and stations, on the host. Coordinates are easting, northing and upward, in metres.

#include <array>
#include <optional>
#include <span>
#include <variant>
#include <vector>

namespace geokos::gravity {

using Point = std::array<double, 3>;
using Prism = std::array<double, 6>;  ///< west, east, south, north, bottom, top

/// Prisms may overlap, and then add. One without volume is ignored.
using Prisms = std::vector<Prism>;

/// A tensor mesh. Edges ascend; cells are numbered with x fastest, then y, then z.
struct Mesh {
  std::vector<double> x_edges, y_edges, z_edges;

  [[nodiscard]] const std::vector<double>& edges(int axis) const {
    return axis == 0 ? x_edges : axis == 1 ? y_edges : z_edges;
  }
  [[nodiscard]] std::size_t cells(int axis) const { return edges(axis).empty() ? 0 : edges(axis).size() - 1; }
};

/// A column for each cell of a grid, between `surface` and `reference`, whichever is higher; x varies fastest.
/// There is none where either is NaN.
struct Terrain {
  std::vector<double> x_edges, y_edges, surface;
  std::vector<double> reference;  ///< one height, or one for each cell
};

using Model = std::variant<Prisms, Mesh, Terrain>;

/// A value for each cell. Either may be empty if no field of its kind is wanted.
struct Properties {
  std::vector<double> density{};       ///< [kg m-3]
  std::vector<Point> magnetization{};  ///< [A m-1] east, north, up
};

/// [kg m-3] The density contrast of each of a terrain's columns. It is `rock` above the reference, and minus that below
/// it; `stored`, unless it is empty, takes the place of both. `below` overrides all that lies below the reference.
std::vector<double> terrain_density(const Terrain& terrain, double rock, std::vector<double> stored = {},
                                    std::optional<double> below = std::nullopt);

std::size_t cell_count(const Model& model);

/// These throw for inverted bounds, sizes that do not match, and numbers that are not finite or beyond 1e12 m.
/// Messages count from `first`, for a caller who holds only a part.
void check(const Model& model, std::size_t first = 0);
void check(const Properties& properties, std::size_t cells, std::size_t first = 0);
void check(std::span<const Point> stations);

}  // namespace geokos::gravity
