#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace geokos::zm {

enum class Fault : std::uint8_t { none, not_finite, out_of_range, out_of_order, no_finite_result };

inline constexpr std::array<std::string_view, 5> fault_names{"ok", "not_finite", "out_of_range", "out_of_order",
                                                             "no_finite_result"};

/// The inputs whose values are checked.
enum class Input : std::uint8_t {
  none,
  temperature,
  specific_humidity,
  pressure,
  interface_pressure,
  height,
  interface_height,
  surface_geopotential,
  boundary_layer_height,
  temperature_perturbation,
  land_fraction,
  cloud_fraction,
  eastward_wind,
  northward_wind,
  tracer_mixing_ratio,
  tracer_insoluble_fraction,
};

struct ValidRange {
  std::string_view name;
  double lowest, highest;
};

/// In the order of Input, in SI units. Wide enough for any atmosphere that a model holds; fractions allow for
/// round-off.
inline constexpr std::array<ValidRange, 16> valid_ranges{{
    {"none", 0, 0},
    {"temperature", 50, 3000},
    {"specific_humidity", -1e-6, 0.5},
    {"pressure", 1e-20, 1e7},
    {"interface_pressure", 0, 1e7},
    {"height", -1e3, 1e6},
    {"interface_height", -1e3, 1e6},
    {"surface_geopotential", -1e6, 1e6},
    {"boundary_layer_height", 0, 1e6},
    {"temperature_perturbation", -50, 50},
    {"land_fraction", -1e-6, 1 + 1e-6},
    {"cloud_fraction", -1e-6, 1 + 1e-6},
    {"eastward_wind", -1e4, 1e4},
    {"northward_wind", -1e4, 1e4},
    {"tracer_mixing_ratio", -1e30, 1e30},
    {"tracer_insoluble_fraction", -1e-6, 1 + 1e-6},
}};

/// [kg kg-1] Humidities in range but below this, which real model output has, are raised to it and counted.
inline constexpr double smallest_humidity = 1e-12;

/// What became of a column. A failed one has NaN in all real results and -1 in all integer ones, and spoils no other.
struct ColumnStatus {
  Fault fault = Fault::none;
  Input input = Input::none;  ///< the first bad value: its field,
  int level = -1;             ///< its level in the caller's order (-1 for a field without levels),
  int tracer = -1;            ///< its tracer (-1 for other fields),
  int raised_humidities = 0;  ///< how many levels were raised to smallest_humidity
  double found = 0;           ///< the first bad value itself
};

/// "column 7, level 12: temperature is nan; expected a finite number".
std::string describe(const ColumnStatus& status, std::size_t column);

}  // namespace geokos::zm
