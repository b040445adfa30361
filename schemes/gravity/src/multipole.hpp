#pragma once
// The derivatives D_abc of 1/r that a stored polynomial meets, one total degree n = a + b + c after another:
//   n r² D_abc = -(2n - 1)(a x D_(a-1) + b y D_(b-1) + c z D_(c-1)) - (n - 1)(a(a - 1) D_(a-2) + b(b - 1) D_(b-2))
// for c below 2, and by Laplace's equation above.

#include "expansion.hpp"

namespace geokos::gravity {

template <class T>
class Derivatives {
 public:
  GEOKOS_INLINE explicit Derivatives(const Vector<T>& offset) : inverse_(1 / squared_length(offset)) {
    for (int a = 0; a < 3; ++a) scaled_[a] = offset[a] * inverse_;
    for (int n = 0; n < 3; ++n) {
      for (int c = 0; c < 2; ++c) {
        for (int b = -margin; b <= margin; ++b) row(n, c)[b] = 0;
      }
    }
    row(0, 0)[0] = sqrt(inverse_);
  }

  /// The derivatives of the latest degree that have the order c in z, indexed by b.
  GEOKOS_INLINE const T* with_z(int c) { return c < 2 ? row(degree_, c) : higher_[c - 2]; }

  GEOKOS_INLINE void advance(int highest_c) {
    const int n = ++degree_;
    const double first = (1.0 - 2 * n) / n;
    const Vector<T> along{scaled_[0] * first, scaled_[1] * first, scaled_[2] * first};
    const T second = inverse_ * ((1.0 - n) / n);
    GEOKOS_UNROLL for (int c = 0; c < 2; ++c) {
      T* const now = row(n, c);
      const T* const last = row(n + 2, c);
      const T* const last_without_z = row(n + 2, 0);
      const T* const before = row(n + 1, c);
      double a = n - c;
      double b = 0;
      GEOKOS_NO_UNROLL for (int i = 0; i <= n - c; ++i, --a, ++b) {
        T total = second * fma(a * (a - 1), before[i], b * (b - 1) * before[i - 2]);
        if (c == 1) total = fma(along[2], last_without_z[i], total);
        now[i] = fma(along[0], a * last[i], fma(along[1], b * last[i - 1], total));
      }
      for (int i = 1; i <= margin; ++i) now[n - c + i] = 0;
    }
    for (int c = 2; c <= highest_c; ++c) {
      const T* const lower = row(n, c - 2);
      GEOKOS_NO_UNROLL for (int i = 0; i <= n - c; ++i) higher_[c - 2][i] = -lower[i] - lower[i + 2];
    }
  }

 private:
  static constexpr int margin = 2;  ///< zeros on either side of a row spare the recurrence its special cases
  static constexpr int longest = highest_order + 3;

  GEOKOS_INLINE T* row(int degree, int c) { return rows_[degree % 3][c] + margin; }

  T inverse_;
  Vector<T> scaled_;
  int degree_ = 0;
  T rows_[3][2][longest + 2 * margin];
  T higher_[2][longest];
};

/// For each wanted term and each degree n of a stored polynomial, calls visit(term, n, plain, with_z): the derivatives
/// that meet its n + 1 coefficients without Z, and its n with Z. `offset` is from the centre to the station.
template <class T, class Visit>
GEOKOS_INLINE void for_each_degree(const Vector<T>& offset, int order, Set wanted, const Visit& visit) {
  int most = 0;
  int most_z = 0;
  GEOKOS_UNROLL for (int t = 0; t < term::count; ++t) {
    if (wanted.has(t)) most = term::order(t);
    if (wanted.has(t) && term::order(t, 2) > most_z) most_z = term::order(t, 2);
  }
  Derivatives<T> derivatives(offset);
  for (int degree = 0; degree <= order + most; ++degree) {
    if (degree > 0) derivatives.advance(most_z + 1);
    GEOKOS_UNROLL for (int t = 0; t < term::count; ++t) {
      const int n = degree - term::order(t);
      const int y = term::order(t, 1);
      const int z = term::order(t, 2);
      if (wanted.has(t) && n >= 0 && n <= order) visit(t, n, derivatives.with_z(z) + y, derivatives.with_z(z + 1) + y);
    }
  }
}

template <class T>
GEOKOS_OUTLINE void add_multipole(const double* moments, int order, const Vector<T>& offset, Set wanted,
                                  Terms<T>& terms) {
  for_each_degree(offset, order, wanted, [&](int t, int n, const T* plain, const T* with_z) {
    const double* const own = moments + degree_start(n);
    T first = own[n] * plain[n];
    T second = 0;
    GEOKOS_NO_UNROLL for (int b = 0; b < n; ++b) {
      first = fma(own[b], plain[b], first);
      second = fma(own[n + 1 + b], with_z[b], second);
    }
    terms[t] += first + second;
  });
}

/// The transpose of evaluating a multipole: adds a station's weighted derivatives to the moments.
template <class T, class Values>
GEOKOS_OUTLINE void add_to_moments(Values moments, int order, const Vector<T>& offset, Set wanted,
                                   const Terms<T>& terms) {
  for_each_degree(offset, order, wanted, [&](int t, int n, const T* plain, const T* with_z) {
    const Values own = moments + degree_start(n);
    const T factor = terms[t];
    own[n] = fma(factor, plain[n], own[n]);
    GEOKOS_NO_UNROLL for (int b = 0; b < n; ++b) {
      own[b] = fma(factor, plain[b], own[b]);
      own[n + 1 + b] = fma(factor, with_z[b], own[n + 1 + b]);
    }
  });
}

}  // namespace geokos::gravity
