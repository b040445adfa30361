#pragma once
// Packs of complex numbers, and what lets one formula serve both those and real packs.

#include "geokos/core/pack.hpp"

namespace geokos::tdma {

template <class T>
struct Complex {
  T re, im;

  Complex() = default;
  GEOKOS_INLINE Complex(const T& real, const T& imaginary) : re(real), im(imaginary) {}
  GEOKOS_INLINE Complex(double real) : re(real), im(0) {}  // NOLINT(google-explicit-constructor): as a pack

  /// From and to neighbouring complex numbers.
  GEOKOS_INLINE static Complex load(const typename T::Real* memory) {
    Complex loaded;
    GEOKOS_UNROLL for (int r = 0; r < T::registers; ++r) {
      loaded.re.values[r] = T::Register::load(memory + 2 * r * T::Register::lanes);
      loaded.im.values[r] = T::Register::load(memory + (2 * r + 1) * T::Register::lanes);
      T::Register::unzip(loaded.re.values[r], loaded.im.values[r]);
    }
    return loaded;
  }
  GEOKOS_INLINE void store(typename T::Real* memory) const {
    GEOKOS_UNROLL for (int r = 0; r < T::registers; ++r) {
      auto first = re.values[r], second = im.values[r];
      T::Register::zip(first, second);
      T::Register::store(first, memory + 2 * r * T::Register::lanes);
      T::Register::store(second, memory + (2 * r + 1) * T::Register::lanes);
    }
  }

  GEOKOS_INLINE friend Complex operator-(const Complex& a) { return {-a.re, -a.im}; }
  GEOKOS_INLINE friend Complex operator+(const Complex& a, const Complex& b) { return {a.re + b.re, a.im + b.im}; }
  GEOKOS_INLINE friend Complex operator*(const T& a, const Complex& b) { return {a * b.re, a * b.im}; }
  GEOKOS_INLINE friend Complex operator*(const Complex& a, const Complex& b) {
    return {fma(a.re, b.re, -(a.im * b.im)), fma(a.re, b.im, a.im * b.re)};
  }
  GEOKOS_INLINE friend Complex fma(const T& a, const Complex& b, const Complex& c) {
    return {fma(a, b.re, c.re), fma(a, b.im, c.im)};
  }
  GEOKOS_INLINE friend Complex fma(const Complex& a, const Complex& b, const Complex& c) {
    return fma(a.re, b, fma(a.im, Complex(-b.im, b.re), c));
  }
  GEOKOS_INLINE friend MaskOf<T> is_finite(const Complex& a) { return is_finite(a.re) && is_finite(a.im); }
  /// The sum of the parts' sizes, as in LAPACK.
  GEOKOS_INLINE friend T abs(const Complex& a) { return abs(a.re) + abs(a.im); }
};

/// A real pack, or a complex one.
template <class T, int Parts>
using NumberOf = std::conditional_t<Parts == 2, Complex<T>, T>;

template <class T>
GEOKOS_INLINE T reciprocal(const T& a) {
  return 1 / a;
}
/// The scaling keeps the squares in range.
template <class T>
GEOKOS_INLINE Complex<T> reciprocal(const Complex<T>& a) {
  const T scale = 1 / abs(a);
  const Complex<T> unit = scale * a;
  return scale / fma(unit.re, unit.re, unit.im * unit.im) * Complex<T>(unit.re, -unit.im);
}

/// visit(part, pack), where the part is 0 for the real one.
template <class T, class Visit>
GEOKOS_INLINE void for_each_part(const T& number, const Visit& visit) {
  visit(0, number);
}
template <class T, class Visit>
GEOKOS_INLINE void for_each_part(const Complex<T>& number, const Visit& visit) {
  visit(0, number.re), visit(1, number.im);
}

/// The number whose parts are get(0) and, if it has two, get(1).
template <int Parts, class Get>
GEOKOS_INLINE auto from_parts(const Get& get) {
  if constexpr (Parts == 2) {
    return Complex<std::decay_t<decltype(get(0))>>(get(0), get(1));
  } else {
    return get(0);
  }
}

}  // namespace geokos::tdma
