#pragma once
// What follows from a column's pressures, temperatures and humidities. A layer below the ground has no thickness, and
// its values are never used.

#include <concepts>
#include <cstddef>
#include <span>

namespace geokos::atmosphere {

/// Some columns' values, a row for each level. Rows count from the top, however they are stored.
template <class Value>
struct RowsOf {
  Value* values;
  std::size_t columns, rows;
  bool is_flipped = false;

  std::span<Value> operator[](std::size_t k) const {
    return {values + (is_flipped ? rows - 1 - k : k) * columns, columns};
  }
  template <std::same_as<const Value> Constant>
  operator RowsOf<Constant>() const {  // NOLINT(*-explicit-*)
    return {values, columns, rows, is_flipped};
  }
};
using Rows = RowsOf<const double>;
using NewRows = RowsOf<double>;

/// How many of each column's levels are at or above its ground.
void count_levels_above_ground(Rows pressure, std::span<const double> surface_pressure, std::span<double> counts);

/// Halfway between the levels, and on the ground from the last level above it.
void find_interfaces(Rows pressure, std::span<const double> surface_pressure, NewRows interface_pressure);

/// From the ground up, by each layer's thickness in pressure.
void sum_thicknesses(Rows thickness, std::span<const double> surface_pressure, NewRows interface_pressure);

/// The pressure of each column's lowest level that has a temperature.
void find_lowest_pressure(Rows pressure, Rows temperature, std::span<double> lowest);

/// The state of the air in a batch of columns.
struct AirRows {
  Rows pressure, interface_pressure, temperature, humidity;
};

/// [m] Hydrostatic, above the ground.
void find_interface_heights(const AirRows& air, NewRows interface_height);
/// [m] Linear in pressure between a layer's interfaces.
void find_heights(Rows pressure, Rows interface_pressure, Rows interface_height, NewRows height);

/// [m] Where the virtual potential temperature exceeds the lowest layer's by 0.5 K.
void find_boundary_layer(const AirRows& air, Rows height, std::span<double> depth);

}  // namespace geokos::atmosphere
