#pragma once

#include <numbers>

namespace geokos {

namespace units {
inline constexpr double degree = std::numbers::pi / 180;  ///< [rad]
inline constexpr double hour = 3600, day = 86'400;        ///< [s]
}  // namespace units

/// Physical constants belong to the host model. The defaults are Earth's, as CESM has them.
struct Constants {
  double gravity = 9.80616;                                         ///< [m s-2]
  double dry_air_gas_constant = 6.02214e26 * 1.38065e-23 / 28.966;  ///< [J kg-1 K-1]
  double vapour_gas_constant = 6.02214e26 * 1.38065e-23 / 18.016;   ///< [J kg-1 K-1]
  double dry_air_heat_capacity = 1004.64;                           ///< [J kg-1 K-1] at constant pressure
  double vapour_heat_capacity = 1810;                               ///< [J kg-1 K-1] at constant pressure
  double liquid_heat_capacity = 4188;                               ///< [J kg-1 K-1]
  double vaporisation_heat = 2.501e6;                               ///< [J kg-1] at the freezing point
  double fusion_heat = 3.337e5;                                     ///< [J kg-1]
  double freezing_point = 273.15;                                   ///< [K]

  /// Calls visit(name, member) for each.
  template <class Self, class Visit>
  static void for_each(Self& c, const Visit& visit) {
    visit("gravity", c.gravity);
    visit("dry_air_gas_constant", c.dry_air_gas_constant);
    visit("vapour_gas_constant", c.vapour_gas_constant);
    visit("dry_air_heat_capacity", c.dry_air_heat_capacity);
    visit("vapour_heat_capacity", c.vapour_heat_capacity);
    visit("liquid_heat_capacity", c.liquid_heat_capacity);
    visit("vaporisation_heat", c.vaporisation_heat);
    visit("fusion_heat", c.fusion_heat);
    visit("freezing_point", c.freezing_point);
  }
};

}  // namespace geokos
