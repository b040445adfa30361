#pragma once
// What an inversion solves for: all cells' first values, then their second and third if they have those.

#include "geokos/gravity/inversion.hpp"

namespace geokos::gravity {

struct Unknowns {
  Property property;
  /// For each of a cell's values: the magnetisation that one unit of it gives. A density has zeros.
  std::vector<Point> magnetizations;
  std::vector<std::uint8_t> active;             ///< for each cell
  std::vector<double> reference, lower, upper;  ///< inactive cells are held at zero by their bounds

  /// Throws if the settings are bad. `depths` are below the stations.
  Unknowns(const Model& model, const InversionSettings& settings, const Request& request,
           std::span<const Point> stations, std::span<const double> depths);

  [[nodiscard]] std::size_t cells() const { return active.size(); }
  [[nodiscard]] std::size_t per_cell() const { return magnetizations.size(); }
  [[nodiscard]] std::size_t active_count() const { return per_cell() * (cells() - std::ranges::count(active, 0)); }
  /// Puts values into the result's members for this property.
  void store(const std::vector<double>& values, Inversion& result) const;
};

/// Throws unless there is a value and a good uncertainty, or NaN, for each component and station.
void check_observations(const Observations& observed, const Components& components, std::size_t stations);

}  // namespace geokos::gravity
