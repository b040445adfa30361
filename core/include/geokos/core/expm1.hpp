#pragma once
// exp(x) - 1 and its inverse, which stay accurate near x = 0.

#include "geokos/core/math.hpp"

namespace geokos {

/// The first half of an Exponential, for a hot loop that is faster in two: exp(x) = scale exp(remainder).
template <class T>
struct ReducedExponent {
  T scale, remainder;

  ReducedExponent() = default;
  GEOKOS_INLINE explicit ReducedExponent(const T& x) {
    const detail::ExpReduction parts(x);
    scale = detail::power_of_two(parts.rounded);
    remainder = parts.remainder;
  }
};

/// Both from one polynomial. exp(x) must be a normal number, as for exp_unchecked.
template <class T>
struct Exponential {
  T value, minus_one;

  Exponential() = default;
  GEOKOS_INLINE explicit Exponential(const T& x) : Exponential(ReducedExponent<T>(x)) {}
  GEOKOS_INLINE explicit Exponential(const ReducedExponent<T>& x) {
    const T reduced = detail::exp_minus_one_reduced(x.remainder);
    value = fma(reduced, x.scale, x.scale);
    minus_one = fma(reduced, x.scale, x.scale - 1);
  }
};

/// ln(1 + x).
template <class Real, int Size, int Bytes>
GEOKOS_INLINE Pack<Real, Size, Bytes> log1p(const Pack<Real, Size, Bytes>& x) {
  const auto sum = x + 1;
  return log(sum) + (x - (sum - 1)) / sum;
}

}  // namespace geokos
