#pragma once
// exp(x) - 1 and its inverse, which stay accurate near x = 0.

#include "geokos/core/math.hpp"

namespace geokos {

/// Both from one polynomial. exp(x) must be a normal number, as for exp_unchecked.
template <class T>
struct Exponential {
  T value, minus_one;

  GEOKOS_INLINE explicit Exponential(const T& x) {
    const detail::ExpReduction parts(x);
    const T scale = detail::power_of_two(parts.rounded);
    const T reduced = detail::exp_minus_one_reduced(parts.remainder);
    value = fma(reduced, scale, scale);
    minus_one = fma(reduced, scale, scale - 1);
  }
};

/// ln(1 + x).
template <class Real, int Size, int Bytes>
GEOKOS_INLINE Pack<Real, Size, Bytes> log1p(const Pack<Real, Size, Bytes>& x) {
  const auto sum = x + 1;
  return log(sum) + (x - (sum - 1)) / sum;
}

}  // namespace geokos
