#pragma once
// Whether a matrix is exactly singular. A floating-point number is a whole number times a power of two, so the
// determinant can be found without rounding modulo an odd prime. Three primes mistake a regular matrix of n rows for a
// singular one with a chance of at most n^3 in 2e26.

#include <cmath>

#include "elimination.hpp"

namespace geokos::tdma {

/// Arithmetic modulo a `Prime` that divides 2^Order - 1, so that a power of two is a short shift.
template <std::uint64_t Prime, int Order>
struct Residue {
  std::uint64_t value;

  GEOKOS_INLINE static Residue of(double number) {
    int exponent = 0;
    const auto digits = static_cast<std::uint64_t>(std::frexp(std::fabs(number), &exponent) * 0x1p53);
    const Residue power{(std::uint64_t{1} << (exponent - 53 + 64 * Order) % Order) % Prime};
    const Residue size = Residue{digits % Prime} * power;
    return number < 0 ? Residue{0} - size : size;
  }

  GEOKOS_INLINE Residue operator*(Residue other) const { return {value * other.value % Prime}; }
  GEOKOS_INLINE Residue operator+(Residue other) const { return {(value + other.value) % Prime}; }
  GEOKOS_INLINE Residue operator-(Residue other) const { return {(value + Prime - other.value) % Prime}; }
};

/// The determinant is the trace of the product of the rows' matrices [b[i], -a[i] c[i-1]; 1, 0], less the products of
/// all -a and of all -c. Without corners those two products are 0.
template <class Number, class Rows>
KOKKOS_FUNCTION bool determinant_vanishes(int rows, const Rows& row_at) {
  const Number zero{0}, one{1};
  Number product[2][2]{{one, zero}, {zero, one}};
  Number lowers = one, uppers = one, upper = Number::of(row_at(rows - 1).upper[0]);
  for (int i = 0; i < rows; ++i) {
    const auto row = row_at(i);
    const Number lower = Number::of(row.lower[0]), diagonal = Number::of(row.diagonal[0]), coupling = lower * upper;
    for (int k = 0; k < 2; ++k) {
      const Number minor = diagonal * product[0][k] - coupling * product[1][k];
      product[1][k] = product[0][k];
      product[0][k] = minor;
    }
    upper = Number::of(row.upper[0]);
    lowers = zero - lowers * lower;
    uppers = zero - uppers * upper;
  }
  return (product[0][0] + product[1][1] - lowers - uppers).value == 0;
}

/// row_at(i) gives a Row of finite scalars, with 0 in the corners of a system that is not periodic.
template <class Rows>
KOKKOS_FUNCTION bool is_exactly_singular(int rows, const Rows& row_at) {
  return determinant_vanishes<Residue<2'147'483'647, 31>>(rows, row_at) &&
         determinant_vanishes<Residue<616'318'177, 37>>(rows, row_at) &&
         determinant_vanishes<Residue<164'511'353, 41>>(rows, row_at);
}

}  // namespace geokos::tdma
