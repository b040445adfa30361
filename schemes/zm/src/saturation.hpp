#pragma once
// The saturation vapour pressure e over liquid and over ice, by the formulas of Goff and Gratch (1946). The saturation
// humidity is q* = epsilon e / (p - (1 - epsilon) e), where epsilon is the molar mass of water over that of dry air.

#include "setup.hpp"

namespace geokos::zm {

inline constexpr double ln10 = 2.302585092994046;

/// A quantity with the first two temperature derivatives of its logarithm. Unused ones cost nothing once inlined.
template <class T>
struct WithLogDerivatives {
  T value, growth, growth_slope;
};

/// [Pa] The saturation vapour pressure over liquid water. The caller passes 1/t and ln t, which it needs too.
template <class T>
GEOKOS_INLINE WithLogDerivatives<T> liquid_vapour_pressure(const T& t, const T& inverse_t, const T& log_t) {
  constexpr double steam_point = 373.16, log_steam_point = 5.9220072820927605, log_steam_pressure = 11.52608450379565;
  constexpr double linear = 7.90298 * ln10, power = 5.02808;
  constexpr double cold_size = 1.3816e-7 * ln10, cold_rate = 11.344 * ln10 / steam_point;
  constexpr double warm_size = 8.1328e-3 * ln10, warm_rate = 3.49149 * ln10;
  constexpr double offset = log_steam_pressure + linear + power * log_steam_point + cold_size - warm_size;
  // Keeps exp in range, and results normal, far below any real temperature.
  constexpr double negligible = is_single<T> ? -45 : -200;

  const T x = steam_point * inverse_t;
  const T coldness = fma(t, -cold_rate, cold_rate * steam_point);
  const T cold = exp_unchecked(is_single<T> ? max(coldness, negligible) : coldness);  // a float's range ends at 1600 K
  const T warm = exp_unchecked(max(fma(inverse_t, -warm_rate * steam_point, warm_rate), negligible));
  const T exponent = fma(warm, warm_size, fma(cold, -cold_size, fma(log_t, -power, fma(x, -linear, offset))));

  const T warm_growth = warm * (warm_size * warm_rate);
  const T growth = fma(fma(x, warm_growth + linear, -power), inverse_t, cold * (cold_size * cold_rate));
  const T bend = fma(x, fma(warm_growth, fma(x, warm_rate, -2), -2 * linear), power);
  return {exp_unchecked(max(exponent, negligible)), growth,
          fma(bend, square(inverse_t), cold * (-cold_size * cold_rate * cold_rate))};
}

template <class T>
GEOKOS_INLINE T liquid_vapour_pressure(const T& t) {
  return liquid_vapour_pressure(t, 1 / t, log_unchecked(t)).value;
}

template <class T>
GEOKOS_INLINE T ice_vapour_pressure(const T& t) {
  const T y = 273.16 / t;
  return 610.71 * exp(ln10 * (-9.09718 * (y - 1) + 0.876793 * (1 - 1 / y)) - 3.56654 * log(y));
}

/// The specific humidity of air with this vapour pressure.
template <class T>
GEOKOS_INLINE T humidity_of(const Setup& c, const T& vapour_pressure, const T& pressure) {
  return select(pressure > vapour_pressure, c.epsilon * vapour_pressure / fma(vapour_pressure, c.epsilon - 1, pressure),
                1);
}

/// The saturation specific humidity q*, over liquid water at all temperatures.
template <class T>
GEOKOS_INLINE T saturation_humidity(const Setup& c, const T& t, const T& pressure) {
  return humidity_of(c, liquid_vapour_pressure(t), pressure);
}

/// dq*/dT by Clausius and Clapeyron, as the plume and the undilute parcel take it.
template <class T>
GEOKOS_INLINE T saturation_slope(const Setup& c, const T& inverse_t, const T& saturation) {
  return saturation * (saturation + c.epsilon) * (c.latent / c.rd * square(inverse_t));
}

}  // namespace geokos::zm
