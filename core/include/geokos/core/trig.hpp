#pragma once
// Sine and cosine, with the same bits on CPU and GPU.

#include <numbers>

#include "geokos/core/pack.hpp"

namespace geokos {

/// The sine of a number or a pack, for |x| <= pi/2, by Taylor's series.
template <class T>
GEOKOS_INLINE T sine_series(const T& x) {
  using std::fma;
  T sum = 0;
  GEOKOS_UNROLL for (int n = 23; n > 1; n -= 2) sum = (sum + 1) * (x * x * (-1.0 / (n * (n - 1))));
  return fma(sum, x, x);
}

/// For |x| <= pi/2.
GEOKOS_INLINE double sine(double x) { return sine_series(x); }

/// For |x| <= pi/2.
GEOKOS_INLINE double cosine(double x) {
  constexpr double rest_of_quarter_turn = 6.123233995736766e-17;
  return sine(std::numbers::pi / 2 - std::abs(x) + rest_of_quarter_turn);
}

namespace detail {
/// The sine of x + offset * pi in each lane. Whole half turns are taken off first, with pi in two parts.
template <class T>
GEOKOS_INLINE T shifted_sine(T x, double offset) {
  constexpr double rest_of_half_turn = 1.2246467991473532e-16;
  for (int lane = 0; lane < T::size; ++lane) {
    const double angle = x[lane], turns = std::floor(angle / std::numbers::pi + offset + 0.5);
    const double value =
        sine(std::fma(offset - turns, rest_of_half_turn, std::fma(offset - turns, std::numbers::pi, angle)));
    x.set(lane, static_cast<typename T::Real>(std::floor(turns / 2) == turns / 2 ? value : -value));
  }
  return x;
}
}  // namespace detail

/// For |x| up to 1e6.
template <class Real, int Size, int Bytes>
GEOKOS_INLINE Pack<Real, Size, Bytes> sin(const Pack<Real, Size, Bytes>& x) {
  return detail::shifted_sine(x, 0);
}
template <class Real, int Size, int Bytes>
GEOKOS_INLINE Pack<Real, Size, Bytes> cos(const Pack<Real, Size, Bytes>& x) {
  return detail::shifted_sine(x, 0.5);
}

}  // namespace geokos
