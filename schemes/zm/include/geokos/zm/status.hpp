// ZM's inputs with their valid ranges, and what becomes of a column.
#pragma once

#include "geokos/core/tables.hpp"

namespace geokos::zm {

using Fault = ColumnFault;
inline constexpr auto fault_names = column_fault_names;

// The ranges are wide enough for any atmosphere that a model holds, and those of fractions allow for round-off.
// Results store an input's place in this table, so a new one goes last.
// clang-format off
#define GEOKOS_ZM_INPUTS \
  (input, temperature, layers, "K", "air temperature", .lowest = 50, .highest = 3000), \
  (input, specific_humidity, layers, "kg kg-1", "water vapour per mass of moist air", \
   .lowest = -1e-6, .highest = 0.5), \
  (input, pressure, layers, "Pa", "pressure in the layer", .lowest = 1e-20, .highest = 1e7), \
  (input, interface_pressure, interfaces, "Pa", "pressure at the interface", .lowest = 0, .highest = 1e7), \
  (input, height, layers, "m", "height of the layer above the ground", .lowest = -1e3, .highest = 1e6), \
  (input, interface_height, interfaces, "m", "height of the interface above the ground", \
   .lowest = -1e3, .highest = 1e6), \
  (input, surface_geopotential, column, "m2 s-2", "geopotential of the ground", .lowest = -1e6, .highest = 1e6), \
  (input, boundary_layer_height, column, "m", "depth of the boundary layer", .lowest = 0, .highest = 1e6), \
  (input, temperature_perturbation, column, "K", "warmth of boundary-layer thermals", .lowest = -50, .highest = 50), \
  (input, land_fraction, column, "1", "land area fraction", .lowest = -1e-6, .highest = 1 + 1e-6), \
  (input, cloud_fraction, layers, "1", "cloud area fraction", .lowest = -1e-6, .highest = 1 + 1e-6), \
  (input, eastward_wind, layers, "m s-1", "eastward wind", .lowest = -1e4, .highest = 1e4), \
  (input, northward_wind, layers, "m s-1", "northward wind", .lowest = -1e4, .highest = 1e4), \
  (input, tracer_mixing_ratio, tracer_layers, "kg kg-1", "tracer mixing ratio", .lowest = -1e30, .highest = 1e30), \
  (input, tracer_insoluble_fraction, tracer_layers, "1", "fraction that the plumes can carry", \
   .lowest = -1e-6, .highest = 1 + 1e-6), \
  (input, previous_temperature, layers, "K", "air temperature as the physics left it one step ago", \
   .lowest = 50, .highest = 3000), \
  (input, previous_specific_humidity, layers, "kg kg-1", "water vapour as the physics left it one step ago", \
   .lowest = -1e-6, .highest = 0.5), \
  (input, pressure_velocity, layers, "Pa s-1", "vertical velocity in pressure, negative upward", \
   .lowest = -1e4, .highest = 1e4)
// clang-format on

#define GEOKOS_ZM_INFO(role, name, ...) inline constexpr FieldInfo name = GEOKOS_FIELD_INFO(role, name, __VA_ARGS__);
#define GEOKOS_ZM_NAME(role, name, ...) name,
#define GEOKOS_ZM_RANGE(role, name, ...) ValidRange{#name, info::name.lowest, info::name.highest},

/// Each field's row, under its name.
namespace info {
GEOKOS_EACH_ROW(GEOKOS_ZM_INFO, GEOKOS_ZM_INPUTS)
inline constexpr FieldInfo status{
    "status", "1", "what became of the column", Extent::column, Presence::required, Role::output, Content::status};
}  // namespace info

/// The inputs whose values are checked.
enum class Input : std::uint8_t { none, GEOKOS_EACH_ROW(GEOKOS_ZM_NAME, GEOKOS_ZM_INPUTS) };

/// The values that one input may take.
struct ValidRange {
  std::string_view name;
  double lowest, highest;
};

/// In the order of Input, in SI units.
inline constexpr std::array valid_ranges{ValidRange{"none", 0, 0}, GEOKOS_EACH_ROW(GEOKOS_ZM_RANGE, GEOKOS_ZM_INPUTS)};

/// [kg kg-1] Humidities in range but below this, which real model output has, are raised to it and counted.
inline constexpr double smallest_humidity = 1e-12;

/// What became of a column. A failed one has NaN in all real results and -1 in all integer ones, and changes no other.
struct ColumnStatus {
  Fault fault = Fault::none;
  Input input = Input::none;  ///< the first bad value: its field,
  int level = -1;             ///< its level in the caller's order (-1 for a field without levels),
  int tracer = -1;            ///< its tracer (-1 for other fields),
  int raised_humidities = 0;  ///< how many levels were raised to smallest_humidity
  double found = 0;           ///< the first bad value itself
};

static_assert(sizeof(ColumnStatus) == sizeof(SchemeStatus), "general code reads it as one of those");

/// "column 7, level 12: temperature is nan; expected a finite number".
std::string describe(const ColumnStatus& status, std::size_t column);

}  // namespace geokos::zm
