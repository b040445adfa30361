#pragma once
// A column on terrain-following levels, for inputs that bring no grid of their own.

#include <span>
#include <vector>

#include "geokos/atmosphere/diagnostics.hpp"
#include "geokos/atmosphere/quantities.hpp"

namespace geokos::atmosphere {

/// [kg kg-1] The stratosphere's humidity.
inline constexpr double background_humidity = 3e-6;

/// [Pa] Below this surface pressure the levels would fold over.
inline constexpr double lowest_surface_pressure = 45'000;

/// The top comes first.
struct ModelColumn {
  std::vector<double> pressure, interface_pressure;                          ///< set by place_levels
  std::vector<double> temperature, humidity, eastward_wind, northward_wind;  ///< set by the caller
  double surface_geopotential = 0, temperature_perturbation = 0.5, land_fraction = 1;
  std::vector<double> height, interface_height, cloud_fraction;  ///< set by diagnose
  double boundary_layer_height = 0;
  std::vector<double> pressure_thickness;  ///< set by place_levels
  double latitude = 0;                     ///< [rad] set by the caller

  explicit ModelColumn(std::size_t levels);
  void place_levels(double surface_pressure);
  void find_heights();
  /// Heights and the boundary layer, as for any input; and cloud from relative humidity.
  void diagnose();

  /// Views of the members, which stay valid as long as the column.
  [[nodiscard]] std::vector<std::pair<const Quantity*, std::span<const double>>> fields() const;

  /// Likewise one of those by its name, or the surface pressure, the thicknesses or the latitude; else empty.
  [[nodiscard]] std::span<const double> values_of(std::string_view name) const;

 private:
  AirRows air();
};

}  // namespace geokos::atmosphere
