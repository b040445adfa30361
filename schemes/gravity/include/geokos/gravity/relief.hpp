#pragma once
// The attraction of topography, on a sphere or on a plane, and normal gravity. docs/science/gravity-bouguer.md has the
// method. Geographic points are longitude and latitude in degrees, and the height above the sphere in metres.

#include "geokos/gravity/request.hpp"

namespace geokos::gravity {

inline constexpr double mean_earth_radius = 6'371'008.8;  ///< [m]
inline constexpr double relief_tolerance = 1e-5;          ///< of the largest g_z

/// Columns of rock: tesseroids if they are geographic, and otherwise prisms.
struct Relief {
  bool is_geographic = false;
  Prisms columns{};               ///< west, east, south, north, bottom, top
  std::vector<double> density{};  ///< [kg m-3]

  /// Adds a terrain's columns, and cuts them out of the earlier ones. Cells whose density is NaN are gaps.
  void overlay(const Terrain& terrain, std::span<const double> densities);
  /// For each station, the last column that it is over or in on the map; -1 if there is none.
  [[nodiscard]] std::vector<std::ptrdiff_t> columns_at(std::span<const Point> stations) const;
  /// [m] How far each station is under the ground of that column; NaN if there is none.
  [[nodiscard]] std::vector<double> burial(std::span<const Point> stations) const;
};

/// From tesseroids whose bottom and top are radii, as Harmonica's are. East may be less than west, across a meridian.
Relief relief_of_tesseroids(Prisms tesseroids, std::vector<double> density);
/// The height above the sphere. Throws for a number that is too small for a radius, and calls it `what`.
double height_of_radius(double radius, std::string_view what);

/// Throws for bad columns or densities.
void check(const Relief& relief);
/// Throws unless each station has a longitude and a latitude.
void check_geographic(std::span<const Point> stations);

/// Which columns act on a station.
struct ReliefOptions {
  double radius = HUGE_VAL;  ///< [m] columns whose centre is farther along the surface are left out
  bool level = false;        ///< moves the top of a station's own column to its height, if the density is positive
};

/// g_z, also inside the rock. The request must ask for that field alone, by `automatic`, `tree` or `direct`. The tree
/// is checked against the direct sum, to `relief_tolerance`. It allocates, and waits for `exec`.
template <class Exec>
Result compute(const Exec& exec, const Relief& relief, std::span<const Point> stations,
               const ReliefOptions& options = {}, const Request& request = {});

/// [mGal] The gravity of the WGS84 ellipsoid at a geodetic latitude [degrees] and a height above it [m].
double normal_gravity(double latitude, double height);

}  // namespace geokos::gravity
