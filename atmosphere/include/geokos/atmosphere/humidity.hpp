#pragma once
// The measures of humidity, each as a specific humidity. Temperatures are in K, and pressures in Pa.

#include <cstdint>

namespace geokos::atmosphere {

inline constexpr double water_molar_mass = 18.01528, dry_air_molar_mass = 28.9644;  ///< [g mol-1]

/// [Pa] At saturation over water, by Bolton (1980), as the sounding archive computes it.
double vapour_pressure(double temperature);
/// The temperature at which that vapour saturates over water.
double dew_point(double vapour_pressure);

/// What a relative humidity is relative to.
enum class Saturation : std::uint8_t {
  water,        ///< at any temperature, as the WMO defines it
  ice_below_0,  ///< CMIP's
  ecmwf,        ///< ice below -23 C, water above 0 C, and a quadratic blend between them
  linear,       ///< ice below -20 C, water above 0 C, and a linear blend between them
};
/// [Pa]
double vapour_pressure(double temperature, Saturation over);

double specific_humidity(double vapour_pressure, double pressure);
/// From the mass of vapour for each mass of dry air.
inline double specific_humidity_of_ratio(double mixing_ratio) { return mixing_ratio / (1 + mixing_ratio); }

}  // namespace geokos::atmosphere
