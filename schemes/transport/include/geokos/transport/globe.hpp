#pragma once
// The horizontal grids. A cell's index counts x fastest, then y, then the panel.

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "geokos/core/batch_plan.hpp"

namespace geokos::transport {

/// On the unit sphere: x is towards longitude 0, and z towards the north pole.
using Vector = std::array<double, 3>;

double dot(const Vector& a, const Vector& b);
Vector cross(const Vector& a, const Vector& b);
Vector normalised(const Vector& a);
/// In radians; longitudes are from 0 to 2 pi.
double longitude_of(const Vector& point);
double latitude_of(const Vector& point);
Vector point_at(double longitude, double latitude);

/// Each cell owns the faces towards its higher x and y, and so every face has one owner.
struct Globe {
  enum class Kind : std::uint8_t {
    latlon,        ///< x is east and y north, with edges at the poles
    cubed_sphere,  ///< equiangular, with FV3's panels: a high edge always meets a low one
  };
  static constexpr std::array<std::string_view, 2> kind_names{"latlon", "cubed_sphere"};
  static constexpr int most_cells_along = 8192;

  Kind kind = Kind::latlon;
  int nx = 4, ny = 2;
  double west = 0;            ///< [degrees] the first edge of a latitude-longitude grid
  double radius = 6.37122e6;  ///< [m]

  /// `resolution` is the cells along a panel's edge, or from pole to pole.
  static Globe of(Kind kind, int resolution);
  /// Throws unless the sizes are possible.
  void check() const;
  bool operator==(const Globe&) const = default;

  [[nodiscard]] int panels() const { return kind == Kind::latlon ? 1 : 6; }
  [[nodiscard]] std::size_t cells() const { return std::size_t{1} * panels() * nx * ny; }
  /// "C96", or "144 x 72".
  [[nodiscard]] std::string name() const;

  /// `x` and `y` count cells from the panel's first corner.
  [[nodiscard]] Vector point(int panel, double x, double y) const;
  /// `x` and `y` are from 0 to 1 across the cell.
  [[nodiscard]] Vector point_in(std::size_t cell, double x, double y) const;
  [[nodiscard]] std::size_t cell_at(const Vector& point) const;
  /// In degrees. On latitudes and longitudes, an edge belongs to the cell east or north of it.
  [[nodiscard]] std::size_t cell_at(double longitude, double latitude) const;
  /// [m2]
  [[nodiscard]] std::vector<double> areas() const;

  /// How many ranks can split the cells. Each needs three rows of a panel.
  [[nodiscard]] int most_ranks() const { return std::max(panels() * (ny / 3), 1); }
  /// One rank's cells, which are whole rows. Throws if the ranks are too many.
  [[nodiscard]] ItemRange share(int rank, int ranks) const;

  /// The face by which air enters a cell from lower x or y: its owner, and which of the owner's two it is.
  struct Face {
    std::int32_t cell;  ///< -1 at the south pole
    std::int32_t axis;
  };
  [[nodiscard]] std::vector<std::array<Face, 2>> inflow_faces() const;
};

/// Air masses [kg] that cross each cell's own faces during a window, as (level, cell) with level 0 at the top.
/// `z` is through a cell's bottom, downward.
struct Transfers {
  std::vector<double> x, y, z;
};

/// What each cell gains through its four sides, as (level, cell).
std::vector<double> horizontal_gain(const Globe& globe, const Transfers& transfers);

/// Sets `z` so that each layer's mass changes by `change`, if that is given, or else not at all. What the ground would
/// have to take is returned for each column, and left out.
std::vector<double> close_vertically(const Globe& globe, Transfers& transfers, const std::vector<double>& change = {});

}  // namespace geokos::transport
