#pragma once
// Sine and cosine within a quarter turn of 0, with the same bits on CPU and GPU.

#include <numbers>

#include "geokos/core/register.hpp"

namespace geokos {

/// For |x| <= pi/2, by Taylor's series.
GEOKOS_INLINE double sine(double x) {
  double sum = 0;
  GEOKOS_UNROLL for (int n = 23; n > 1; n -= 2) sum = (sum + 1) * (x * x * (-1.0 / (n * (n - 1))));
  return std::fma(sum, x, x);
}

/// For |x| <= pi/2.
GEOKOS_INLINE double cosine(double x) {
  constexpr double rest_of_quarter_turn = 6.123233995736766e-17;
  return sine(std::numbers::pi / 2 - std::abs(x) + rest_of_quarter_turn);
}

}  // namespace geokos
