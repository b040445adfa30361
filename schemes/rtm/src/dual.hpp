#pragma once
// Packs that carry their derivatives, so that the formulas of the sea and of cloud are written only once.

#include "geokos/core/expm1.hpp"

namespace geokos::rtm {

/// A value, with its derivatives in `Count` directions. With none, it costs what the value does.
template <class T, int Count>
struct Dual {
  T value;
  T by[Count > 0 ? Count : 1];

  Dual() = default;
  // NOLINTBEGIN(google-explicit-constructor): constants mix with variables
  GEOKOS_INLINE Dual(const T& constant) : value(constant) { GEOKOS_UNROLL for (T& slope : by) slope = 0; }
  GEOKOS_INLINE Dual(double constant) : Dual(T(constant)) {}
  // NOLINTEND(google-explicit-constructor)

  /// The variable of one direction, or with a `slope` a function of that variable.
  GEOKOS_INLINE static Dual along(int direction, const T& value, const T& slope = 1) {
    Dual result(value);
    if constexpr (Count > 0) result.by[direction] = slope;
    return result;
  }

  /// A function of this, from its value and its slope.
  [[nodiscard]] GEOKOS_INLINE Dual chain(const T& function, const T& slope) const {
    return of(function, [&](int n) { return slope * by[n]; });
  }

  // clang-format off
  GEOKOS_INLINE friend Dual operator+(const Dual& a, const Dual& b) {
    return of(a.value + b.value, [&](int n) { return a.by[n] + b.by[n]; });
  }
  GEOKOS_INLINE friend Dual operator-(const Dual& a, const Dual& b) {
    return of(a.value - b.value, [&](int n) { return a.by[n] - b.by[n]; });
  }
  GEOKOS_INLINE friend Dual operator*(const Dual& a, const Dual& b) {
    return of(a.value * b.value, [&](int n) { return fma(a.by[n], b.value, a.value * b.by[n]); });
  }
  GEOKOS_INLINE friend Dual operator/(const Dual& a, const Dual& b) {
    const T inverse = 1 / b.value, ratio = a.value * inverse;
    return of(ratio, [&](int n) { return fma(-ratio, b.by[n], a.by[n]) * inverse; });
  }
  GEOKOS_INLINE friend Dual select(const MaskOf<T>& mask, const Dual& a, const Dual& b) {
    return of(select(mask, a.value, b.value), [&](int n) { return select(mask, a.by[n], b.by[n]); });
  }
  // clang-format on

  // With a constant, these spare the work on its zeros.
  template <std::convertible_to<T> Constant>
  GEOKOS_INLINE friend Dual operator*(const Constant& a, const Dual& b) {
    return b.chain(a * b.value, a);
  }
  template <std::convertible_to<T> Constant>
  GEOKOS_INLINE friend Dual operator+(const Constant& a, const Dual& b) {
    return of(a + b.value, [&](int n) { return b.by[n]; });
  }

  GEOKOS_INLINE friend Dual square(const Dual& a) { return a.chain(a.value * a.value, a.value + a.value); }
  GEOKOS_INLINE friend Dual sqrt(const Dual& a) {
    const T root = sqrt(a.value);
    return a.chain(root, 0.5 / root);
  }
  /// Of a positive normal number.
  GEOKOS_INLINE friend Dual log(const Dual& a) { return a.chain(log_unchecked(a.value), 1 / a.value); }
  /// exp(a) and exp(a) - 1 take `a` within these bounds, where they are normal numbers in either precision.
  GEOKOS_INLINE friend Dual exp(const Dual& a) {
    const T power = exp_unchecked(clamp(a.value, -60, 60));
    return a.chain(power, power);
  }
  GEOKOS_INLINE friend Dual expm1(const Dual& a) {
    const Exponential<T> power(clamp(a.value, -60, 60));
    return a.chain(power.minus_one, power.value);
  }
  GEOKOS_INLINE friend Dual within(const Dual& a, double least, double greatest) {
    return a.chain(clamp(a.value, least, greatest), select(a.value >= least && a.value <= greatest, 1, 0));
  }

 private:
  template <class SlopeOf>
  GEOKOS_INLINE static Dual of(const T& value, const SlopeOf& slope_of) {
    Dual result(value);
    GEOKOS_UNROLL for (int n = 0; n < Count; ++n) result.by[n] = slope_of(n);
    return result;
  }
};

/// first + x (second + x (third + ...)).
template <class X, class First, class... Rest>
GEOKOS_INLINE X polynomial(const X& x, const First& first, const Rest&... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return X(first);
  } else if constexpr (sizeof...(rest) == 1) {
    return first + (rest * ... * x);
  } else {
    return first + x * polynomial(x, rest...);
  }
}

}  // namespace geokos::rtm
