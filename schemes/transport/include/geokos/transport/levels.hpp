#pragma once
// Sets of levels, and values moved from one set to another. All run from the top, and pressures are in Pa.

#include <span>

#include "geokos/transport/cases.hpp"

namespace geokos::transport {

/// The surface pressure of meteorology that has none.
inline constexpr double standard_pressure = 1e5;

/// Layers around pressure levels. Under the standard pressure the interfaces lie halfway between the levels. Below
/// 200 hPa they follow the ground.
Levels levels_around(std::vector<double> pressures);
/// Interfaces halfway between the layers' own coefficients, from no pressure to the ground.
Levels interfaces_between(const Levels& centres);
/// The layers' own coefficients, halfway between those of their interfaces.
Levels centres_between(const Levels& interfaces);

/// The pressure at a height [m] as a share of the ground's, in the U.S. Standard Atmosphere of 1976.
double standard_pressure_share(double height);
/// The same in the isothermal atmosphere of the test cases.
double case_pressure_share(double height);

/// A column's pressures, ascending, each with its value. It is linear between them, and constant beyond them.
using Profile = std::vector<std::array<double, 2>>;

/// NaN for an empty profile.
double value_at(const Profile& profile, double pressure);
/// By mass, between two pressures. A profile that has each layer's value at both of its interfaces keeps its total.
double mean_between(const Profile& profile, double top, double bottom);

/// Adds an amount to a column's layers, evenly in pressure from `top` to `bottom`, which may be equal. The outermost
/// layers take what lies beyond the `interfaces`.
void spread_between(double amount, double top, double bottom, std::span<const double> interfaces,
                    std::span<double> layers);

/// Joins the layers between some of the interfaces. Arrays are (level, cell).
struct MergedLayers {
  std::vector<std::size_t> interfaces;  ///< those that are kept, ascending, from 0 to the ground's

  [[nodiscard]] Levels levels(const Levels& all) const;
  [[nodiscard]] std::vector<double> sums(const std::vector<double>& values) const;
  [[nodiscard]] std::vector<double> means(std::vector<double> values, const std::vector<double>& mass) const;
  /// Of values at each layer's bottom.
  [[nodiscard]] std::vector<double> bottoms(const std::vector<double>& values) const;
};

}  // namespace geokos::transport
