#pragma once
// Dense symmetric matrices, with a row and a column for each datum. Only the lower triangle counts.

#include <span>
#include <vector>

#include "geokos/core/tasks.hpp"

namespace geokos::gravity {

/// c += a b', in the order of the columns of a and b.
struct AddOuterProducts {
  using Wide = NativePack<double>;
  static constexpr std::size_t tile = 3, block = 16 * tile;  ///< the order of c is a multiple of a block

  Table<const double> a, b;
  std::size_t products;
  Table<double> c;
  std::size_t strip;  ///< the columns of c that a call takes: a tile or a block

  template <class T>
  GEOKOS_OUTLINE void run(std::size_t first, std::size_t strips_before) const {
    for (std::size_t j = strips_before * strip; j < (strips_before + 1) * strip && j < first + T::size; j += tile) {
      T totals[tile];
      GEOKOS_UNROLL for (std::size_t n = 0; n < tile; ++n) totals[n] = T::load(&c(first, j + n));
      for (std::size_t k = 0; k < products; ++k) {
        const T left = T::load(&a(first, k));
        GEOKOS_UNROLL for (std::size_t n = 0; n < tile; ++n) totals[n] = fma(left, b(j + n, k), totals[n]);
      }
      GEOKOS_UNROLL for (std::size_t n = 0; n < tile; ++n) totals[n].store(&c(first, j + n));
    }
  }
};

/// On the host.
class SymmetricMatrix {
 public:
  static std::size_t padded(std::size_t order) {
    return (order + AddOuterProducts::block - 1) / AddOuterProducts::block * AddOuterProducts::block;
  }

  /// `values` has the padded order, with zeros in the padding.
  SymmetricMatrix(std::size_t order, std::vector<double> values)
      : order_(order), leading_(padded(order)), values_(std::move(values)) {}

  [[nodiscard]] double trace() const;
  /// Multiplies rows and columns by their weights.
  void weigh(std::span<const double> weights);
  /// Removes a unit vector from rows and columns.
  void project_out(std::span<const double> unit);
  /// Replaces a matrix without negative eigenvalues by the Cholesky factor of its sum with `shift` times the identity.
  void factor(double shift);
  /// With that factor.
  [[nodiscard]] std::vector<double> solve(std::vector<double> right_side) const;

 private:
  double& at(std::size_t row, std::size_t column) { return values_[row + column * leading_]; }
  [[nodiscard]] double at(std::size_t row, std::size_t column) const { return values_[row + column * leading_]; }

  std::size_t order_, leading_;
  std::vector<double> values_;
};

}  // namespace geokos::gravity
