// What follows from the air's masses, on the host. Arrays are (level, cell), from the top, unless they are per cell.
#pragma once

#include <functional>
#include <span>

#include "geokos/transport/cases.hpp"

namespace geokos::transport {

using Values = std::span<const double>;

/// The columns of air over a grid.
struct Air {
  std::vector<double> areas;  ///< [m2] of each cell
  Levels levels;
  double gravity;  ///< [m s-2]

  /// [Pa] One column's interfaces, from the weight of the `mass` [kg] above each.
  [[nodiscard]] std::vector<double> interfaces(std::size_t cell, Values mass) const;

  /// [kg s-1] Density x diffusivity x area / distance at each layer's bottom, for the `diffusivity` [m2 s-1] there.
  /// An array of one value holds it everywhere.
  [[nodiscard]] std::vector<double> exchange_rates(Values mass, Values diffusivity, Values temperature) const;

  /// Adds to the `rates` [s-1] of the lowest layer its loss to the ground at each cell's `velocity` [m s-1]. Without a
  /// `temperature`, the air is at 288 K.
  void add_deposition(Values velocity, Values mass, Values temperature, std::span<double> rates) const;

  /// Values at other `places` as values of these layers, passing over missing ones. Places are interfaces if
  /// `are_layers`, and then the mean by mass is kept. Otherwise they are points.
  [[nodiscard]] std::vector<double> interpolate(const Levels& places, bool are_layers, Values values,
                                                Values mass) const;
  /// Likewise for amounts. Each column keeps its total.
  [[nodiscard]] std::vector<double> spread(const Levels& places, bool are_layers, Values amounts, Values mass) const;

  /// No flow changes the atmosphere's mass, so this shifts the surface pressure evenly to restore the `total` [kg].
  /// Returns the shift [Pa].
  double restore_total(std::vector<double>& mass, double total) const;
};

/// A sum whose rounding does not grow with the count.
double total_of(Values values);

/// [kg m-2] The air in each layer, times the `share` of it that counts, under each point's surface pressure [Pa].
std::vector<double> air_loads(const Levels& levels, Values surface_pressure, Values share, double gravity);

/// Adds to the masses what a window's transfers bring.
void apply_transfers(const Globe& globe, const Transfers& transfers, std::vector<double>& mass);

/// Adds to the mixing ratios what is emitted at these `rates` [kg s-1].
void add_emissions(Values rates, double seconds, Values mass, std::span<double> ratios);

/// Values on pressure levels [Pa] as values at the layers' middles or bottoms. Those below the ground are passed over.
std::vector<double> from_pressure_levels(const Levels& levels, bool at_bottoms, Values pressures, Values given,
                                         Values surface_pressure);

/// The weight of the nth of some times in a mean over them, by the trapezoidal rule.
double trapezoid_weight(Values times, std::size_t n);

/// Turns amounts per volume into amounts per area, by each layer's hydrostatic depth.
void integrate_over_height(const Levels& levels, Values surface_pressure, Values temperature, std::span<double> values);

/// Interfaces whose layers have these thicknesses [Pa], by regression on the surface pressure. Throws if that is all
/// but uniform, or if the thicknesses do not add up to it. `origin` names the thicknesses in messages.
Levels fit_hybrid_levels(Values surface_pressure, Values thickness, const std::string& origin);

/// Adds up a number of each cell. Ranks that split the cells give one that takes in the others'.
using Total = std::function<double(Values)>;

/// The sums of one tracer over each column and over the globe.
struct TracerTotals {
  std::vector<double> column_means;  ///< [kg kg-1] of each cell
  double mass, absolute_mass;        ///< [kg] the second counts negative ratios as positive
};
TracerTotals tracer_totals(std::size_t cells, Values mass, Values ratios, const Total& total = total_of);

/// The norms of Williamson and others (1992), weighted by mass.
struct ErrorNorms {
  double l1, l2;   ///< relative to the exact field's
  double largest;  ///< absolute
};
ErrorNorms error_norms(Values mass, Values ratios, Values exact, std::size_t cells = 1, const Total& total = total_of);

}  // namespace geokos::transport
