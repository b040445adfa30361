#pragma once
// A cluster's potential is P(X, Y, Z) applied to 1/r, where X, Y and Z differentiate and the polynomial's coefficients
// are the cluster's moments. A prism's P is a product of three series, and a move of the centre multiplies it by three.
// By Laplace's equation Z² = -X² - Y², so a stored P needs only the powers 0 and 1 of Z.

#include "terms.hpp"

namespace geokos::gravity {

inline constexpr int highest_order = 20;

/// Where degree n starts in a stored polynomial: n + 1 coefficients without Z, then n with it, by the power of Y.
/// One more place leaves room for the same degree in harmonics.
GEOKOS_INLINE constexpr int degree_start(int n) { return n * (n + 1); }

template <class T>
struct Series {
  T coefficient[highest_order + 1];

  /// The integral of exp((centre - x) X) over an interval, given the centre less each end. Nothing cancels.
  GEOKOS_INLINE static Series of_interval(const T& width, const T& from_low, const T& from_high, int order) {
    Series series;
    T power = width;
    T sum = width;
    double factor = 1;
    for (int n = 0; n <= order; ++n) {
      series.coefficient[n] = sum * factor;
      power *= from_high;
      sum = fma(sum, from_low, power);
      factor *= 1.0 / (n + 2);
    }
    return series;
  }

  /// exp(distance X).
  GEOKOS_INLINE static Series of_move(const T& distance, int order) {
    Series series;
    series.coefficient[0] = 1;
    for (int n = 1; n <= order; ++n) series.coefficient[n] = series.coefficient[n - 1] * distance * (1.0 / n);
    return series;
  }
};

/// How many coefficients a polynomial has, with all powers of Z.
GEOKOS_INLINE constexpr int polynomial_size(int order) { return (order + 1) * (order + 2) * (order + 3) / 6; }

/// A polynomial up to a total degree, with all powers of Z. With `Transposed`, each operation is its own transpose.
/// `Values` acts as a pointer to the memory of its coefficients.
template <class T, bool Transposed, class Values>
class Polynomial {
 public:
  GEOKOS_INLINE Polynomial(int order, Values memory) : order_(order), values_(memory) {
    for (int n = 0; n < polynomial_size(order); ++n) values_[n] = 0;
  }

  /// Adds `weight` times a prism's polynomial; or, transposed, adds their inner product to `weight`.
  GEOKOS_INLINE void couple_prism(T& weight, const Box<T>& box, const Vector<T>& centre) {
    const auto along = [&](int a) {
      return Series<T>::of_interval(box[2 * a + 1] - box[2 * a], centre[a] - box[2 * a], centre[a] - box[2 * a + 1],
                                    order_);
    };
    const Series<T> x = along(0);
    const Series<T> y = along(1);
    const Series<T> z = along(2);
    int place = 0;
    for (int c = 0; c <= order_; ++c) {
      T plane = Transposed ? T(0) : weight * z.coefficient[c];
      for (int b = 0; b <= order_ - c; ++b) {
        T line = Transposed ? T(0) : plane * y.coefficient[b];
        for (int a = 0; a < length(b, c); ++a) couple(values_[place++], x.coefficient[a], line);
        if (Transposed) plane = fma(y.coefficient[b], line, plane);
      }
      if (Transposed) weight = fma(z.coefficient[c], plane, weight);
    }
  }

  /// Moves the centre of a polynomial that has only the stored powers, and folds it to those again.
  GEOKOS_INLINE void move(const Vector<T>& distance) {
    if (Transposed) fold();
    if (Transposed) move_along_z(Series<T>::of_move(distance[2], order_));
    move_along_x_and_y(Series<T>::of_move(distance[0], order_), Series<T>::of_move(distance[1], order_));
    if (!Transposed) move_along_z(Series<T>::of_move(distance[2], order_));
    if (!Transposed) fold();
  }

  GEOKOS_INLINE void fold() {
    for (int step = 2; step <= order_; ++step) {
      const int c = Transposed ? step : order_ + 2 - step;
      for (int b = 0; b <= order_ - c; ++b) {
        couple_rows(row(b, c - 2) + 2, -1, row(b, c), length(b, c));
        couple_rows(row(b + 2, c - 2), -1, row(b, c), length(b, c));
      }
    }
  }

  /// visit(coefficient, its place in a stored polynomial).
  template <class Visit>
  GEOKOS_INLINE void for_each_stored(const Visit& visit) {
    for (int c = 0; c < 2; ++c) {
      for (int b = 0; b <= order_ - c; ++b) {
        const Values values = row(b, c);
        for (int a = 0; a < length(b, c); ++a) visit(values[a], degree_start(a + b + c) + c * (a + b + 2) + b);
      }
    }
  }

 private:
  [[nodiscard]] GEOKOS_INLINE int length(int b, int c) const { return order_ - b - c + 1; }
  /// The coefficients of Y^b Z^c, by the power of X.
  GEOKOS_INLINE Values row(int b, int c) {
    return values_ +
           (polynomial_size(order_) - polynomial_size(order_ - c) + b * (length(0, c) + length(b - 1, c)) / 2);
  }

  GEOKOS_INLINE static void couple(T& target, const T& factor, T& source) {
    if (Transposed) {
      source = fma(factor, target, source);
    } else {
      target = fma(factor, source, target);
    }
  }
  GEOKOS_INLINE static void couple_rows(Values target, T factor, Values source, int length) {
    for (int a = 0; a < length; ++a) couple(target[a], factor, source[a]);
  }

  /// A product in place runs from the highest power down, and its transpose up.
  [[nodiscard]] GEOKOS_INLINE static int power_at(int step, int highest) { return Transposed ? step : highest - step; }

  GEOKOS_INLINE void move_along_x_and_y(const Series<T>& x, const Series<T>& y) {
    for (int c = 0; c < 2; ++c) {
      for (int b = 0; b <= order_ - c; ++b) {
        const Values values = row(b, c);
        for (int step = 0; step < length(b, c); ++step) {
          const int a = power_at(step, length(b, c) - 1);
          for (int k = 1; k <= a; ++k) couple(values[a], x.coefficient[k], values[a - k]);
        }
      }
      for (int step = 0; step <= order_ - c; ++step) {
        const int b = power_at(step, order_ - c);
        for (int k = 1; k <= b; ++k) couple_rows(row(b, c), y.coefficient[k], row(b - k, c), length(b, c));
      }
    }
  }

  GEOKOS_INLINE void move_along_z(const Series<T>& z) {
    for (int step = 0; step <= order_; ++step) {
      const int c = power_at(step, order_);
      for (int from = 0; from < c && from < 2; ++from) {
        for (int b = 0; b <= order_ - c; ++b)
          couple_rows(row(b, c), z.coefficient[c - from], row(b, from), length(b, c));
      }
    }
  }

  int order_;
  Values values_;
};

}  // namespace geokos::gravity
