// The idealised forcing of Held and Suarez (1994), Bull. Amer. Meteor. Soc. 75, 1825-1830. The temperature relaxes to
// an equilibrium that depends on latitude and pressure, and friction slows the winds in the boundary layer.
#pragma once

#include <geokos/scheme.hpp>

struct HeldSuarez {
  static constexpr std::string_view name = "held_suarez";

  // clang-format off
  GEOKOS_KEYS(Keys,
    (double, friction_time, 86400, "s", "e-folding time of the wind at the ground", 1, 1e9),
    (double, relaxation_time, 40 * 86400, "s", "e-folding time of the temperature aloft", 1, 1e9),
    (double, surface_relaxation_time, 4 * 86400, "s", "the same at the ground on the equator", 1, 1e9),
    (double, boundary_layer_top, 0.7, "1", "pressure at the top of the boundary layer over the ground's", 0, 0.99),
    (double, meridional_contrast, 60, "K", "how much warmer the equator is than the poles", 0, 200),
    (double, vertical_contrast, 10, "K", "rise of the potential temperature over a scale height", 0, 100));

  GEOKOS_FIELDS(Fields,
    (input, temperature, layers, "K", "air temperature", .lowest = 50, .highest = 400),
    (input, eastward_wind, layers, "m s-1", "eastward wind"),
    (input, northward_wind, layers, "m s-1", "northward wind"),
    (input, pressure, layers, "Pa", "pressure in the layer", .lowest = 1e-3, .highest = 2e5),
    (input, surface_pressure, column, "Pa", "pressure at the ground", .lowest = 1e4, .highest = 2e5),
    (input, latitude, column, "rad", "latitude", .lowest = -1.571, .highest = 1.571),
    (output, temperature_tendency, layers, "K s-1", "warming by relaxation"),
    (output, eastward_wind_tendency, layers, "m s-2", "eastward acceleration by friction"),
    (output, northward_wind_tendency, layers, "m s-2", "northward acceleration by friction"),
    (output, equilibrium_temperature, layers, "K", "temperature to which the air relaxes", .optional = true));
  // clang-format on

  template <class T, class Exec>  // T is a SIMD pack of columns on a CPU, and one column on a GPU
  KOKKOS_FUNCTION static void compute(const Keys& keys, const Fields<Exec>& f, const geokos::ColumnRun<T>& run,
                                      int levels) {
    const T ground = run.load(f.surface_pressure);
    const T sin2 = square(sin(run.load(f.latitude))), cos2 = 1 - sin2;
    const double cooling_aloft = 1 / keys.relaxation_time, cooling_at_ground = 1 / keys.surface_relaxation_time;

    for (int k = 0; k < levels; ++k) {
      const T pressure = run.load(f.pressure, k), log_ratio = log(pressure / 1e5);
      const T potential = 315 - keys.meridional_contrast * sin2 - keys.vertical_contrast * log_ratio * cos2;
      const T equilibrium = max(potential * exp(2.0 / 7 * log_ratio), 200);

      // This is 0 above the boundary layer, and 1 at the ground.
      const T depth = max((pressure / ground - keys.boundary_layer_top) / (1 - keys.boundary_layer_top), 0);
      const T cooling = cooling_aloft + (cooling_at_ground - cooling_aloft) * depth * square(cos2);
      const T friction = depth / keys.friction_time;

      run.store(cooling * (equilibrium - run.load(f.temperature, k)), f.temperature_tendency, k);
      run.store(-friction * run.load(f.eastward_wind, k), f.eastward_wind_tendency, k);
      run.store(-friction * run.load(f.northward_wind, k), f.northward_wind_tendency, k);
      run.store(equilibrium, f.equilibrium_temperature, k);
    }
  }
};
