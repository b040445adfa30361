#pragma once
// A pack of columns in scratch memory: the sounding, and what the parcel hands to the plume. Layer k counts down from
// the top, and interface k is the top of layer k.

#include "checks.hpp"
#include "geokos/core/columns.hpp"
#include "geokos/zm/fields.hpp"

namespace geokos::zm {

template <class T>
struct Column {
  Profile<T> temperature, humidity, pressure, interface_pressure;
  Profile<T> height, interface_height;  ///< above sea level
  Profile<T> parcel_temperature, parcel_humidity;

  [[nodiscard]] GEOKOS_INLINE T thickness(int k) const { return interface_height[k] - interface_height[k + 1]; }
  [[nodiscard]] GEOKOS_INLINE T mass(const Setup& c, int k) const {
    return (interface_pressure[k + 1] - interface_pressure[k]) * (1 / c.g);
  }
  /// h, with this much vapour.
  [[nodiscard]] GEOKOS_INLINE T static_energy(const Setup& c, int k, const T& vapour) const {
    return c.cp * temperature[k] + c.g * height[k] + c.latent * vapour;
  }
};

/// Calls copy(source, target) for what a cloud uses of the layer k and the interface under it.
template <class From, class To, class Copy>
GEOKOS_INLINE void copy_layer(const Column<From>& from, const Column<To>& to, int k, bool has_parcel,
                              const Copy& copy) {
  copy(from.temperature[k], to.temperature[k]);
  copy(from.humidity[k], to.humidity[k]);
  copy(from.pressure[k], to.pressure[k]);
  copy(from.height[k], to.height[k]);
  copy(from.interface_pressure[k + 1], to.interface_pressure[k + 1]);
  copy(from.interface_height[k + 1], to.interface_height[k + 1]);
  if (!has_parcel) return;
  copy(from.parcel_temperature[k], to.parcel_temperature[k]);
  copy(from.parcel_humidity[k], to.parcel_humidity[k]);
}

/// Level indices are held as reals, so that they compare and select like any other value.
template <class T>
struct Parcel {
  T boundary_layer_top;  ///< [m] above sea level
  T boundary_layer_level, land_fraction;
  T perturbation;  ///< [K] as it is given, until the parcel is launched; then as it applies
  T ascent;        ///< [kg m-2 s-1] of the air at the boundary layer's top, if that adjusts the mass flux
  T launch_level;  ///< b
  T lcl_level, lcl_temperature, lcl_pressure;
  T cape, equilibrium_level;
};

/// Finds the first bad value of each column, from the top down.
template <class T, class Inputs>
KOKKOS_FUNCTION void screen_levels(const Setup& c, const Inputs& inputs, const ColumnRun<T>& run, Screen<T>& screen) {
  T top_pressure = run.load(inputs.interface_pressure, 0);
  T top_height = run.load(inputs.interface_height, 0);
  screen.interface(0, valid<Input::interface_pressure>(top_pressure), valid<Input::interface_height>(top_height));
  T pressure_above = 0;
  T height_above = HUGE_VAL;
  for (int k = 0; k < c.levels; ++k) {
    const T pressure = run.load(inputs.pressure, k);
    const T height = run.load(inputs.height, k);
    const T base_pressure = run.load(inputs.interface_pressure, k + 1);
    const T base_height = run.load(inputs.interface_height, k + 1);
    screen.layer(k, valid<Input::temperature>(run.load(inputs.temperature, k)),
                 valid<Input::specific_humidity>(run.load(inputs.specific_humidity, k)),
                 valid<Input::pressure>(pressure, pressure > pressure_above && pressure >= top_pressure),
                 valid<Input::height>(height, height < height_above && height <= top_height));
    screen.interface(
        k + 1,
        valid<Input::interface_pressure>(base_pressure, base_pressure > top_pressure && base_pressure >= pressure),
        valid<Input::interface_height>(base_height, base_height < top_height && base_height <= height));
    pressure_above = pressure;
    height_above = height;
    top_pressure = base_pressure;
    top_height = base_height;
  }
}

/// Checks the inputs that only some settings read, and finds the ascent.
template <class T, class Inputs>
KOKKOS_FUNCTION void load_conditional_inputs(const Setup& c, const Inputs& inputs, const ColumnRun<T>& run,
                                             Parcel<T>& parcel, Screen<T>& screen) {
  for (int k = 0; k < c.levels; ++k) {
    if (c.trigger == Trigger::dcape) {
      screen.layer(k, valid<Input::previous_temperature>(run.load(inputs.previous_temperature, k)),
                   valid<Input::previous_specific_humidity>(run.load(inputs.previous_specific_humidity, k)));
    }
    if (c.mass_flux_adjustment) {
      const T velocity = run.load(inputs.pressure_velocity, k);
      screen.layer(k, valid<Input::pressure_velocity>(velocity));
      parcel.ascent = select(k == parcel.boundary_layer_level, velocity * (-1 / c.g), parcel.ascent);
    }
    if (inputs.eastward_wind.data() != nullptr)
      screen.layer(k, valid<Input::eastward_wind>(run.load(inputs.eastward_wind, k)));
  }
}

/// Copies and checks the inputs, and finds the top of the boundary layer.
template <class T, class Inputs>
KOKKOS_FUNCTION void load_column(const Setup& c, const Inputs& inputs, const ColumnRun<T>& run, const Column<T>& column,
                                 Parcel<T>& parcel, Screen<T>& screen) {
  const T geopotential = run.load(inputs.surface_geopotential);
  const T depth = run.load(inputs.boundary_layer_height);
  const T elevation = geopotential / c.g;
  parcel.perturbation = run.load(inputs.temperature_perturbation);
  parcel.land_fraction = run.load(inputs.land_fraction);
  parcel.boundary_layer_top = depth + elevation;
  for (int k = 0; k <= c.levels; ++k) {
    column.interface_pressure[k] = run.load(inputs.interface_pressure, k);
    column.interface_height[k] = run.load(inputs.interface_height, k) + elevation;
  }

  // A cheap test that nearly all columns pass: levels strictly in order are in range if the outermost ones are.
  auto plain = valid<Input::interface_pressure>(column.interface_pressure[0]).passes() &&
               valid<Input::pressure>(run.load(inputs.pressure, 0)).passes() &&
               valid<Input::interface_pressure>(column.interface_pressure[c.levels]).passes() &&
               valid<Input::interface_height>(run.load(inputs.interface_height, 0)).passes() &&
               valid<Input::interface_height>(run.load(inputs.interface_height, c.levels)).passes();
  T raised = 0;
  T boundary_layer_level = c.levels - 1;
  for (int k = 0; k < c.levels; ++k) {
    const T temperature = run.load(inputs.temperature, k);
    const T humidity = run.load(inputs.specific_humidity, k);
    const T pressure = run.load(inputs.pressure, k);
    const T height = run.load(inputs.height, k);
    column.temperature[k] = temperature;
    column.humidity[k] = max(humidity, smallest_humidity);
    column.pressure[k] = pressure;
    column.height[k] = height + elevation;
    plain = plain && valid<Input::temperature>(temperature).in_range() &&
            valid<Input::specific_humidity>(humidity).in_range() && column.interface_pressure[k] < pressure &&
            pressure < column.interface_pressure[k + 1] && column.interface_height[k] > column.height[k] &&
            column.height[k] > column.interface_height[k + 1];
    if (any(humidity < smallest_humidity)) raised += select(humidity < smallest_humidity, 1, 0);
    const auto holds_top = abs(height - depth) < 0.5 * column.thickness(k);
    if (k >= c.top_active_level && any(holds_top)) {
      boundary_layer_level = select(holds_top, min(boundary_layer_level, k), boundary_layer_level);
    }
  }
  parcel.boundary_layer_level = boundary_layer_level;

  screen.surface(valid<Input::surface_geopotential>(geopotential), valid<Input::boundary_layer_height>(depth),
                 valid<Input::temperature_perturbation>(parcel.perturbation),
                 valid<Input::land_fraction>(parcel.land_fraction));
  if (!all(plain)) screen_levels(c, inputs, run, screen);
  parcel.ascent = 0;
  if (c.trigger == Trigger::dcape || c.mass_flux_adjustment || inputs.eastward_wind.data() != nullptr)
    load_conditional_inputs(c, inputs, run, parcel, screen);
  raised = select(screen.failed(), 0, raised);
  for (int lane = 0; lane < T::size; ++lane) screen.status(lane).raised_humidities = static_cast<int>(raised[lane]);
}

}  // namespace geokos::zm
