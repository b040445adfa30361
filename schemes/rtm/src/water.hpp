#pragma once
// The permittivity of water in the microwave, and the absorption of cloud droplets. Frequencies f are in GHz.

#include <numbers>

#include "dual.hpp"

namespace geokos::rtm {

/// real - i loss.
template <class X>
struct Permittivity {
  X real, loss;

  /// Adds Debye's relaxation, strength / (1 + i x).
  GEOKOS_INLINE void relax(const X& strength, const X& x) {
    const X part = strength / (1 + square(x));
    real = real + part;
    loss = loss + part * x;
  }
};

/// Liu, Weng and English (2011), at t degrees Celsius and a salinity of s g/kg.
template <class X, class T>
GEOKOS_INLINE Permittivity<X> sea_water(const X& t, const T& s, const T& f) {
  const X at_high_frequency = polynomial(t, 3.8, 2.48033e-2);
  const X at_rest = polynomial(t, 87.9181727, -4.031592248e-1, 9.493088010e-4, -1.930858348e-6) *
                    (1 + s * polynomial(t, -2.697e-3 - 7.3e-6 * s, -8.9e-6));
  const X between =
      polynomial(t, 5.723, 2.2379e-2, -7.1237e-4) * (1 + s * polynomial(t, -6.28908e-3 + 1.76032e-4 * s, -9.22144e-5));
  const X slow_time = polynomial(t, 1.124465e-1, -3.9815727e-3, 8.113381e-5, -7.1824242e-7) *
                      (1 + s * polynomial(t, -2.39357e-3, 3.1353e-5, -2.52477e-7));
  const X fast_time = polynomial(t, 3.049979018e-3, -3.010041629e-5, 4.811910733e-6, -4.259775841e-8) *
                      (1 + s * polynomial(t, 0.149 - 1.05e-4 * s * s, -8.8e-4));
  const X cooling = 25 - t;
  const X decay =
      polynomial(cooling, 2.033e-2, 1.266e-4, 2.464e-6) + s * polynomial(cooling, -1.849e-5, 2.551e-7, -2.551e-8);
  const T conductivity_at_25 = s * polynomial(s, 0.182521, -1.46192e-3, 2.09324e-5, -1.28205e-7);  // [S m-1]
  constexpr double vacuum = 2 * std::numbers::pi * 8.85418781762e-3;
  Permittivity<X> water{at_high_frequency, conductivity_at_25 / (vacuum * f) * exp((t - 25) * decay)};
  water.relax(at_rest - between, f * slow_time);
  water.relax(between - at_high_frequency, f * fast_time);
  return water;
}

/// [m2 kg-1] of droplets that are too small to scatter, by Recommendation ITU-R P.840.
template <class X, class T>
GEOKOS_INLINE X liquid_absorption(const X& temperature, const T& f) {
  const X coldness = -1 + 300 / temperature;
  const X at_rest = polynomial(coldness, 77.66, 103.3), between = 0.0671 * at_rest;
  const X over_relaxation = f / polynomial(coldness, 20.20, -146, 316);
  Permittivity<X> water{3.52, 0};
  water.relax(at_rest - between, over_relaxation);
  water.relax(-3.52 + between, (1 / 39.8) * over_relaxation);
  constexpr double per_decibel = std::numbers::ln10 / 10;
  return (per_decibel * 0.819 * f) * water.loss / (square(2 + water.real) + square(water.loss));
}

}  // namespace geokos::rtm
