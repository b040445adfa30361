// Within the boundary layer of depth h, with the friction velocity u* and Obukhov's length L,
//   K = 0.4 u* z (1 - z/h)² / f,   f = 1 + 5 z/L if it is stable, and else (1 - 15 min(z, h/10)/L)^-1/2.
// Above it, with Richardson's number Ri,
//   K = (30 m)² x shear x [1 / (1 + 10 Ri (1 + 8 Ri)) if Ri > 0, and else sqrt(1 - 18 Ri)].

#include "geokos/transport/boundary_layer.hpp"

#include <cmath>

#include "geokos/core/constants.hpp"

namespace geokos::transport {
namespace {

constexpr double von_karman = 0.4, mixing_length = 30;  // [1], [m]
constexpr Constants earth;

double within_layer(double height, double depth, double friction_velocity, double inverse_length) {
  const double stability = inverse_length >= 0 ? 1 + 5 * height * inverse_length
                                               : 1 / std::sqrt(1 - 15 * std::min(height, depth / 10) * inverse_length);
  return von_karman * friction_velocity * height * (1 - height / depth) * (1 - height / depth) / stability;
}

/// Both are squares of frequencies. The shear is multiplied in, so that calm air needs no care.
double above_layer(double shear, double buoyancy) {
  const double rate = buoyancy <= 0
                          ? std::sqrt(shear - 18 * buoyancy)
                          : std::sqrt(shear) * shear * shear / (shear * shear + 10 * buoyancy * (shear + 8 * buoyancy));
  return mixing_length * mixing_length * rate;
}

/// The middle of a layer.
struct LayerMiddle {
  double height, top, potential_temperature, virtual_temperature;
};

LayerMiddle middle_of(const Levels& levels, const BoundaryLayerWeather& weather, std::size_t k, std::size_t point,
                      double bottom) {
  const std::size_t i = k * weather.depth.size() + point;
  const double vapour = weather.specific_humidity.empty() ? 0 : weather.specific_humidity[i];
  const double warmth =
      weather.temperature[i] * (1 + (earth.vapour_gas_constant / earth.dry_air_gas_constant - 1) * vapour);
  const double scale_height = earth.dry_air_gas_constant * warmth / earth.gravity;
  const double below = levels.pressure(k + 1, weather.surface_pressure[point]),
               above = levels.pressure(k, weather.surface_pressure[point]), middle = (above + below) / 2;
  return {bottom + scale_height * std::log(below / middle),
          k == 0 ? 0 : bottom + scale_height * std::log(below / above),
          warmth * std::pow(1e5 / middle, earth.dry_air_gas_constant / earth.dry_air_heat_capacity), warmth};
}

}  // namespace

std::vector<double> boundary_layer_diffusivity(const Levels& levels, const BoundaryLayerWeather& weather) {
  const std::size_t points = weather.depth.size();
  std::vector<double> found(points * levels.count());
  for (std::size_t point = 0; point < points; ++point) {
    LayerMiddle lower = middle_of(levels, weather, levels.count() - 1, point, 0);
    const double density = weather.surface_pressure[point] / (earth.dry_air_gas_constant * lower.virtual_temperature);
    const double friction = std::max(weather.friction_velocity[point], 1e-3);
    const double inverse_length =
        -von_karman * earth.gravity * weather.heat_flux[point] /
        (density * earth.dry_air_heat_capacity * lower.virtual_temperature * std::pow(friction, 3));
    for (std::size_t k = levels.count() - 1; k-- > 0;) {
      const LayerMiddle upper = middle_of(levels, weather, k, point, lower.top);
      const std::size_t i = k * points + point;
      const double distance = upper.height - lower.height;
      const double shear = std::hypot(weather.eastward_wind[i] - weather.eastward_wind[i + points],
                                      weather.northward_wind[i] - weather.northward_wind[i + points]) /
                           distance;
      const double buoyancy = 2 * earth.gravity * (upper.potential_temperature - lower.potential_temperature) /
                              ((upper.potential_temperature + lower.potential_temperature) * distance);
      found[i] = lower.top < weather.depth[point]
                     ? within_layer(lower.top, weather.depth[point], friction, inverse_length)
                     : above_layer(shear * shear, buoyancy);
      lower = upper;
    }
  }
  return found;
}

}  // namespace geokos::transport
