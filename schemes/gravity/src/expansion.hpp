#pragma once
// A cluster's potential is P(X, Y, Z) applied to 1/r, where X, Y and Z differentiate and the polynomial's coefficients
// are the cluster's moments. A prism's P is a product of three series, and a move of the centre multiplies it by three.
// By Laplace's equation Z² = -X² - Y², so a stored P needs only the powers 0 and 1 of Z.

#include "geokos/core/team.hpp"
#include "terms.hpp"

namespace geokos::gravity {

inline constexpr int highest_order = 20;

/// Where degree n starts in a stored polynomial: n + 1 coefficients without Z, then n with it, by the power of Y.
/// One more place leaves room for the same degree in harmonics.
GEOKOS_INLINE constexpr int degree_start(int n) { return n * (n + 1); }

template <class T>
struct Series {
  T coefficient[highest_order + 1];

  /// The integral of exp((centre - x) X) over an interval. Nothing cancels.
  GEOKOS_INLINE void set_to_interval(const T& low, const T& high, const T& centre, int order) {
    const T from_low = centre - low, from_high = centre - high;
    T power = high - low;
    T sum = power;
    double factor = 1;
    for (int n = 0; n <= order; ++n) {
      coefficient[n] = sum * factor;
      power *= from_high;
      sum = fma(sum, from_low, power);
      factor *= 1.0 / (n + 2);
    }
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

/// The three series whose product is a prism's polynomial about a centre.
template <class T>
struct PrismSeries {
  Series<T> x, y, z;

  GEOKOS_INLINE void set(const Box<T>& box, const Vector<T>& centre, int order) {
    x.set_to_interval(box[0], box[1], centre[0], order);
    y.set_to_interval(box[2], box[3], centre[1], order);
    z.set_to_interval(box[4], box[5], centre[2], order);
  }
};

/// A polynomial up to a total degree, with all powers of Z. With `Transposed`, each operation is its own transpose.
/// A team shares it, and all its threads make each call that changes it.
template <class T, bool Transposed, class Team>
class Polynomial {
 public:
  GEOKOS_INLINE Polynomial(const Team& team, int order, T* memory) : team_(team), order_(order), values_(memory) {
    each(polynomial_size(order), [&](int n) { values_[n] = 0; });
  }

  /// Each prism's weight is in its series along z.
  GEOKOS_INLINE void add_prisms(const PrismSeries<T>* __restrict__ prisms, int count) {
    each_coefficient([&](int a, int b, int c, T& value) {
      T total = value;
      for (int n = 0; n < count; ++n)
        total = fma(prisms[n].x.coefficient[a], prisms[n].z.coefficient[c] * prisms[n].y.coefficient[b], total);
      value = total;
    });
  }

  /// The transpose: adds the inner product with a prism's polynomial to `total`.
  [[nodiscard]] GEOKOS_INLINE T add_product(const PrismSeries<T>& prism, T total) const {
    const T* value = values_;
    for (int c = 0; c <= order_; ++c) {
      T plane = 0;
      for (int b = 0; b <= order_ - c; ++b) {
        T line = 0;
        for (int a = 0; a < length(b, c); ++a) line = fma(prism.x.coefficient[a], *value++, line);
        plane = fma(prism.y.coefficient[b], line, plane);
      }
      total = fma(prism.z.coefficient[c], plane, total);
    }
    return total;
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
      const auto subtract_from = [&](int more_x, int more_y) {
        each_pair(length(0, c), [&](int a, int b) { couple(row(b + more_y, c - 2)[a + more_x], -1, row(b, c)[a]); });
      };
      if (Transposed) subtract_from(2, 0);
      subtract_from(0, 2);
      if (!Transposed) subtract_from(2, 0);
    }
  }

  /// visit(coefficient, its place in a stored polynomial).
  template <class Visit>
  GEOKOS_INLINE void for_each_stored(const Visit& visit) {
    for (int c = 0; c < 2; ++c) {
      each_pair(length(0, c),
                [&](int a, int b) { visit(row(b, c)[a], degree_start(a + b + c) + c * (a + b + 2) + b); });
    }
  }

 private:
  static constexpr bool is_alone = std::is_same_v<Team, TeamOfOne>;

  [[nodiscard]] GEOKOS_INLINE int length(int b, int c) const { return order_ - b - c + 1; }
  /// The coefficients of Y^b Z^c, by the power of X.
  GEOKOS_INLINE T* row(int b, int c) {
    return values_ +
           (polynomial_size(order_) - polynomial_size(order_ - c) + b * (length(0, c) + length(b - 1, c)) / 2);
  }

  template <class Visit>
  GEOKOS_INLINE void each(int count, const Visit& visit) const {
    team_.each(count, visit);
    team_.barrier();
  }

  /// visit(i, j) for all whose sum is less than `count`. A team takes them in the order of a stored polynomial.
  template <class Visit>
  GEOKOS_INLINE void each_pair(int count, const Visit& visit) const {
    if constexpr (is_alone) {
      for (int j = 0; j < count; ++j) {
        for (int i = 0; i < count - j; ++i) visit(i, j);
      }
    } else {
      each(count * (count + 1) / 2, [&](int n) {
        const int sum = (static_cast<int>(std::sqrt(static_cast<float>(8 * n + 1))) - 1) / 2,
                  j = n - sum * (sum + 1) / 2;
        visit(sum - j, j);
      });
    }
  }

  /// visit(a, b, c, the coefficient of X^a Y^b Z^c)
  template <class Visit>
  GEOKOS_INLINE void each_coefficient(const Visit& visit) {
    if constexpr (is_alone) {
      T* value = values_;
      for (int c = 0; c <= order_; ++c) each_pair(length(0, c), [&](int a, int b) { visit(a, b, c, *value++); });
    } else {
      int b = 0, c = 0, row_start = 0;
      each(polynomial_size(order_), [&](int n) {
        while (n - row_start >= length(b, c)) {
          row_start += length(b++, c);
          if (length(b, c) == 0) b = 0, ++c;
        }
        visit(n - row_start, b, c, values_[n]);
      });
    }
  }

  GEOKOS_INLINE static void couple(T& target, const T& factor, T& source) {
    if (Transposed) {
      source = fma(factor, target, source);
    } else {
      target = fma(factor, source, target);
    }
  }

  /// A product in place runs from the highest power down, and its transpose up.
  [[nodiscard]] GEOKOS_INLINE static int power_at(int step, int highest) { return Transposed ? step : highest - step; }

  /// Multiplies the coefficients at(0) to at(count - 1), which differ in the power of one variable.
  template <class At>
  GEOKOS_INLINE static void multiply_line(const Series<T>& series, int count, const At& at) {
    for (int step = 0; step < count; ++step) {
      const int power = power_at(step, count - 1);
      T target = at(power);
      for (int k = 1; k <= power; ++k) couple(target, series.coefficient[k], at(power - k));
      at(power) = target;
    }
  }

  GEOKOS_INLINE void move_along_x_and_y(const Series<T>& x, const Series<T>& y) {
    each(2 * order_ + 1, [&](int n) {
      multiply_line(x, length(n / 2, n % 2), [values = row(n / 2, n % 2)](int a) -> T& { return values[a]; });
    });
    each(2 * order_ + 1,
         [&](int n) { multiply_line(y, length(n / 2, n % 2), [&](int b) -> T& { return row(b, n % 2)[n / 2]; }); });
  }

  GEOKOS_INLINE void move_along_z(const Series<T>& z) {
    for (int step = 0; step <= order_; ++step) {
      const int c = power_at(step, order_);
      each_pair(length(0, c), [&](int a, int b) {
        GEOKOS_UNROLL for (int from = 0; from < 2; ++from) {
          if (from < c) couple(row(b, c)[a], z.coefficient[c - from], row(b, from)[a]);
        }
      });
    }
  }

  const Team& team_;
  int order_;
  T* values_;
};

}  // namespace geokos::gravity
