#pragma once
// The physical constants with which coefficients are fitted. A host model therefore cannot choose its own.

namespace geokos::rtm {

inline constexpr double dry_air_molar_mass = 28.9644, water_molar_mass = 18.01528;  ///< [g mol-1]
inline constexpr double ozone_molar_mass = 47.9982, carbon_dioxide_molar_mass = 44.0095;
inline constexpr double nitrous_oxide_molar_mass = 44.0128, carbon_monoxide_molar_mass = 28.0101;
inline constexpr double methane_molar_mass = 16.04246;
inline constexpr double molar_gas_constant = 8.314472;  ///< [J mol-1 K-1]
inline constexpr double cosmic_background = 2.728;      ///< [K]

inline constexpr double standard_gravity = 9.80665;  ///< [m s-2]
/// From the radiances of coefficient files, in mW m-2 sr-1 cm, to W m-2 sr-1 m.
inline constexpr double radiance_to_si = 1e-5;

inline constexpr double coldest_temperature = 90, hottest_temperature = 400;  ///< [K] that are accepted

/// Whether the series of Planck's function serves a channel at any temperature, from its c2 nu and its band correction.
constexpr bool is_in_microwave(double photon_temperature, double offset, double slope) {
  return photon_temperature <= 0.16 * (offset + slope * coldest_temperature);
}

/// ppmv of dry air, from a mass fraction of air that has this specific humidity.
constexpr double to_ppmv(double fraction, double molar_mass, double humidity) {
  return 1e6 * dry_air_molar_mass / molar_mass * fraction / (1 - humidity);
}

}  // namespace geokos::rtm
