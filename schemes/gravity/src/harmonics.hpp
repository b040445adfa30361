#pragma once
// A cluster's moments in solid harmonics. With P = X + i Y, Laplace's equation says P conj(P) = -Z². So each degree n
// of a stored polynomial (expansion.hpp) is Re Σ M_nm Z^(n-m) P^m, for m from 0 to n. The real and imaginary parts of
// M_nm take the places 2m and 2m + 1 of the degree.

#include <vector>

#include "expansion.hpp"

namespace geokos::gravity {

struct HarmonicTables {
  static constexpr int side = highest_order + 4;
  const double* values;

  /// What X^(k-b) Y^b gives to the moment whose order is k - 2j, by b: to its real part if b is even.
  [[nodiscard]] GEOKOS_INLINE const double* shares_of(int k, int j) const {
    return values + (side + k * side / 2 + j) * side;
  }
  /// m² - (n - 1)², by n.
  [[nodiscard]] GEOKOS_INLINE const double* recurrence_of(int m) const { return values + m * side; }

  static std::vector<double> make() {
    std::vector<double> all((side + side * side / 2) * side);
    const HarmonicTables tables{all.data()};
    const auto at = [&](const double* row, int i) -> double& { return all[row - all.data() + i]; };
    for (int m = 0; m < side; ++m) {
      for (int n = 0; n < side; ++n) at(tables.recurrence_of(m), n) = m * m - (n - 1) * (n - 1);
    }
    for (int k = 0; k <= highest_order; ++k) {
      for (int b = 0; b <= k; ++b) {
        const std::vector<double> product = expand(k, b);
        const double of_i = (b + 1) / 2 % 2 == 0 ? 1 : -1;  // what is left of (1/i)^b
        for (int j = 0; 2 * j <= k; ++j)
          at(tables.shares_of(k, j), b) = of_i * (j % 2 == 0 ? 1 : -1) * (2 * j == k ? 1 : 2) * product[j];
      }
    }
    return all;
  }

  /// The coefficients of (P + conj P)^(k-b) (P - conj P)^b / 2^k, by the power of conj P. All are exact.
  static std::vector<double> expand(int k, int b) {
    std::vector<double> product{1};
    for (int factor = 0; factor < k; ++factor) {
      product.push_back(0);
      for (int j = factor + 1; j >= 0; --j)
        product[j] = (product[j] + (j == 0 ? 0 : factor < b ? -product[j - 1] : product[j - 1])) / 2;
    }
    return product;
  }
};

/// Turns one degree of one cluster's moments from a polynomial into harmonics, in place; or the transpose.
template <bool Transposed>
struct ToHarmonics {
  HarmonicTables tables;
  Table<double> moments;

  GEOKOS_INLINE void operator()(std::size_t degree, std::size_t cluster) const {
    const auto n = static_cast<int>(degree);
    double* const own = &moments(degree_start(n), cluster);
    double result[2 * highest_order + 2];
    for (int i = 0; i < 2 * n + 2; ++i) result[i] = 0;
    for (int m = 0; m <= n; ++m) {
      const int c = (n - m) % 2, k = n - c;
      const double* const shares = tables.shares_of(k, (k - m) / 2);
      for (int b = 0; b <= k; ++b) {
        const int polynomial = c * (n + 1) + b, harmonic = 2 * m + b % 2;
        double& total = result[Transposed ? polynomial : harmonic];
        total = std::fma(shares[b], own[Transposed ? harmonic : polynomial], total);
      }
    }
    for (int i = 0; i < 2 * n + 2; ++i) own[i] = result[i];
  }
};

}  // namespace geokos::gravity
