// A diffusivity for meteorology that has none.
#pragma once

#include "geokos/transport/air.hpp"

namespace geokos::transport {

/// The first four are (level, point) from the top, and the others (point). The humidity may be empty.
struct BoundaryLayerWeather {
  Values eastward_wind, northward_wind, temperature, specific_humidity;
  Values surface_pressure;
  Values depth;              ///< [m]
  Values friction_velocity;  ///< [m s-1]
  Values heat_flux;          ///< [W m-2] sensible, upward
};

/// [m2 s-1] At each layer's bottom, and 0 at the ground.
std::vector<double> boundary_layer_diffusivity(const Levels& levels, const BoundaryLayerWeather& weather);

}  // namespace geokos::transport
