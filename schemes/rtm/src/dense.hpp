#pragma once
// A team's work on small dense matrices. Each sum runs in one thread and in a fixed order, so no bit depends on the
// team's size or on the width of its packs.

#include "geokos/core/pack.hpp"

namespace geokos::rtm {

/// In C order. Its rows are whole packs of any width, and their padding holds finite numbers.
struct Matrix {
  static constexpr int widest_pack = 16;
  double* values;
  int stride;

  [[nodiscard]] static constexpr int padded(int columns) {
    return (columns + widest_pack - 1) / widest_pack * widest_pack;
  }
  GEOKOS_INLINE double* operator[](int row) const { return values + static_cast<std::ptrdiff_t>(row) * stride; }
};

template <class T, class Team>
struct DenseTeam {
  static_assert(T::size <= Matrix::widest_pack);
  const Team& team;

  /// Ends when all of the team have done their part.
  template <class Body>
  GEOKOS_INLINE void each(int count, const Body& body) const {
    for (int i = team.rank(); i < count; i += team.size()) body(i);
    team.barrier();
  }
  template <class Body>
  GEOKOS_INLINE void packs(int count, const Body& body) const {
    each((count + T::size - 1) / T::size, [&](int n) { body(n * T::size); });
  }

  /// `start` plus the sum of factor_at(k) times row k, for the pack of columns from `column` on.
  template <class FactorAt>
  GEOKOS_INLINE static T combine(const Matrix& matrix, int rows, int column, const FactorAt& factor_at, T start = 0) {
    T odd = 0;
    GEOKOS_NO_UNROLL for (int k = 0; k + 1 < rows; k += 2) {
      start = fma(factor_at(k), T::load(matrix[k] + column), start);
      odd = fma(factor_at(k + 1), T::load(matrix[k + 1] + column), odd);
    }
    return (rows % 2 == 1 ? fma(factor_at(rows - 1), T::load(matrix[rows - 1] + column), start) : start) + odd;
  }

  /// The upper triangle U with U'U = I + W'W, where W has `rows` rows and `size` columns. Its diagonal is stored
  /// inverted, in `inverses`.
  GEOKOS_INLINE void factor(const Matrix& w, int rows, int size, const Matrix& u, double* inverses) const {
    for (int i = 0; i < size; ++i) {
      const int skipped = i / Matrix::widest_pack * Matrix::widest_pack, rest = Matrix::padded(size) - skipped;
      packs(rest, [&](int j) {
        const T product = combine(w, rows, skipped + j, [&](int k) { return w[k][i]; });
        combine(u, i, skipped + j, [&](int k) { return -u[k][i]; }, product).store(u[i] + skipped + j);
      });
      const double inverse = 1 / std::sqrt(1 + u[i][i]);
      team.barrier();
      each(rest, [&](int j) { u[i][skipped + j] = skipped + j > i ? u[i][skipped + j] * inverse : 0; });
      each(1, [&](int /*first*/) { inverses[i] = inverse; });
    }
  }

  /// x becomes (U'U)^-1 x.
  GEOKOS_INLINE void solve(const Matrix& u, const double* inverses, int size, double* x) const {
    for (int i = 0; i < size; ++i) {
      const double own = x[i] * inverses[i];
      each(size - i - 1, [&](int j) { x[i + 1 + j] = std::fma(-own, u[i][i + 1 + j], x[i + 1 + j]); });
    }
    each(size, [&](int i) { x[i] *= inverses[i]; });
    for (int i = size - 1; i >= 0; --i) {
      const double own = x[i] * inverses[i];
      each(i, [&](int j) { x[j] = std::fma(-own, u[j][i], x[j]); });
    }
    each(size, [&](int i) { x[i] *= inverses[i]; });
  }

  /// Replaces each column x by U'^-1 x, and gives its squared length.
  GEOKOS_INLINE void whiten(const Matrix& u, const double* inverses, int size, const Matrix& x, int columns,
                            double* lengths) const {
    packs(columns, [&](int j) {
      T length = 0;
      for (int i = 0; i < size; ++i) {
        const T value = combine(x, i, j, [&](int k) { return -u[k][i]; }, T::load(x[i] + j)) * inverses[i];
        value.store(x[i] + j);
        length = fma(value, value, length);
      }
      length.store(lengths + j);
    });
  }
};

}  // namespace geokos::rtm
