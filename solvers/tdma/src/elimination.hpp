#pragma once
// Elimination without pivoting, a row at a time, for a pack of systems a x[i-1] + b x[i] + c x[i+1] = d. With a prime
// for a row that has been eliminated, Thomas's algorithm is
//   p = b - a c'[i-1],   c' = c / p,   d' = (d - a d'[i-1]) / p,   and on the way back x[i] = d' - c' x[i+1].
// Each method has two halves. `Factoring` turns the matrix's rows into steps, and tests them (the guards).
// `Substitution` applies the steps to a right-hand side, whose `Number` is real or complex.
//
// One guard is a running bound on the rounding errors of the pivots. A singular matrix has a pivot that is nothing but
// such error, and yet may be large, because the errors can grow from row to row.

#include "complex.hpp"

namespace geokos::tdma {

template <class T>
struct Row {
  T lower, diagonal, upper;
};

/// Where a row lies, and what it is.
struct Place {
  bool first = false, last = false;
  /// Whether the row stands for many rows, and was divided by an original diagonal. If so, its own diagonal may be only
  /// what cancellation left.
  bool reduced = false;
  int row = 0;
  double error = 0;  ///< of a reduced row's coefficients, in units of Limits::row_error

  [[nodiscard]] GEOKOS_INLINE bool is_plain() const { return !first && !last && !reduced; }
};

/// Zeroes the two unused corners of a system that is not periodic. They may hold NaN, so they are replaced.
template <class T>
GEOKOS_INLINE void cut_corners(const Place& place, Row<T>& row) {
  if (place.first) row.lower = 0;
  if (place.last) row.upper = 0;
}

template <class Real>
struct Limits {
  static constexpr bool is_double = sizeof(Real) == 8;
  static constexpr double unit_roundoff = is_double ? 0x1p-53 : 0x1p-24;
  /// A pivot this much smaller than its diagonal has lost half of its digits.
  static constexpr double most_cancellation = is_double ? 0x1p26 : 0x1p12;
  /// Errors are counted in this unit, which is what one row adds.
  static constexpr double row_error = 3 * unit_roundoff;
  /// The relative error that the last pivot may have. The others must stay under `most_cancellation` units, because
  /// over many rows errors can lead smoothly away from the exact pivots, and then shrink again.
  static constexpr double most_last_error = 0.25 / row_error;
  /// The error that a rank's reduced rows may have. No message says what they do have.
  static constexpr double most_reduced_error = is_double ? 0x1p21 : 0x1p9;
  /// A coupling that is dropped, before it can decay into slow subnormals.
  static constexpr double negligible = is_double ? 0x1p-500 : 0x1p-60;
};

template <class T>
GEOKOS_INLINE T nan_unless(const MaskOf<T>& sound, const T& value) {
  return select(sound, value, T(NAN));
}

/// Holds if |diagonal - pivot| <= 2 |diagonal|, which bounds |L||U| by 5 |A|, if the pivot is not nearly zero, and if
/// its relative `error` is within the limits. In terms of q = diagonal / pivot, the first is |q + 1/3| >= 2/3. Within a
/// system, the third implies the second. None depends on the row's scale. NaN fails.
template <class T>
GEOKOS_INLINE MaskOf<T> is_safe_pivot(const Place& place, const T& diagonal, const T& inverse_pivot, const T& error) {
  using Limit = Limits<typename T::Real>;
  constexpr double most = Limit::most_cancellation;
  const T measure = abs(fma(diagonal, inverse_pivot, T(1.0 / 3)));
  if (!place.last && !place.reduced) return measure >= 2.0 / 3 && error < most;
  const auto safe = measure >= 2.0 / 3 && measure < most && error < Limit::most_last_error;
  return place.reduced ? safe && abs(inverse_pivot) < most : safe;
}

/// Thomas's algorithm. Each row becomes  x[i] + upper x[i+1] = y[i].
template <class T>
struct Thomas {
  /// What the way back needs of a step.
  struct Link {
    T upper;
  };

  struct Step {
    T inverse_pivot, lower;
    Link link;

    /// For a row that comes after one with this `upper`.
    GEOKOS_INLINE static Step after(const T& upper, const Row<T>& row) {
      const T inverse = 1 / fma(-row.lower, upper, row.diagonal);
      return {inverse, row.lower * inverse, {row.upper * inverse}};
    }

    static constexpr int size = 3;
    template <class Self, class Visit>
    GEOKOS_INLINE static void for_each(Self& step, const Visit& visit) {
      visit(0, step.inverse_pivot), visit(1, step.lower), visit(2, step.link.upper);
    }
  };

  struct Factoring {
    T upper;
    T error;  ///< of the last row, relative to its pivot; NaN once a guard has failed

    GEOKOS_INLINE void start() { upper = 0, error = 1; }

    /// The last row's error reaches this row through `gain`, of either sign. The caller must `guard` the step.
    GEOKOS_INLINE Step next(const Place& place, const Row<T>& row, const T& gain) {
      const Step step = Step::after(upper, row);
      error = fma(abs(step.lower * gain), error, 1);
      if (place.reduced) error = fma(T(place.error), abs(step.inverse_pivot), error);
      upper = step.link.upper;
      return step;
    }

    GEOKOS_INLINE void guard(const MaskOf<T>& holds) { error = nan_unless(holds, error); }
    [[nodiscard]] GEOKOS_INLINE MaskOf<T> is_sound() const { return error > 0; }

    /// A reduced row's error is not relative to each coefficient, so a small `upper` does not hold it back.
    GEOKOS_INLINE Step eliminate(const Place& place, Row<T> row) {
      if (place.first) start();
      cut_corners(place, row);
      const Step step = next(place, row, place.reduced ? max(abs(upper), 1) : upper);
      guard(is_safe_pivot(place, row.diagonal, step.inverse_pivot, error));
      return step;
    }

    /// The one number that Substitution::turn needs; NaN where a guard failed.
    [[nodiscard]] GEOKOS_INLINE T close(const Place& /*place*/) const { return nan_unless(is_sound(), T(1)); }
  };

  template <class Number>
  struct Substitution {
    Number value;  ///< y on the way out, x on the way back

    GEOKOS_INLINE Number forward(const Place& place, const Step& step, const Number& rhs) {
      if (place.first) value = 0;
      return value = fma(-step.lower, value, step.inverse_pivot * rhs);
    }

    /// The lanes fit for back substitution. A value that is not finite reaches all later rows, so the last is tested.
    GEOKOS_INLINE MaskOf<T> turn(const T& closing) { return is_finite(closing * value); }

    GEOKOS_INLINE Number backward(const Link& link, const Number& y) { return value = fma(-link.upper, value, y); }

    [[nodiscard]] GEOKOS_INLINE Number latest() const { return value; }
  };
};

/// Thomas's algorithm with one cheap test that implies all the guards: that each q = diagonal / pivot is from 1/2 to
/// before 2. A row then passes on an error times |q - 1|, which is at most 1, so the errors add up to at most the
/// number of rows. Most dominant matrices pass. For the others, the guards must decide.
template <class T>
struct ScreenedThomas : Thomas<T> {
  static constexpr double most_rows = Limits<typename T::Real>::most_cancellation / 2;

  struct Factoring {
    T upper;
    T strays;  ///< the bits in which any q has differed from 1

    GEOKOS_INLINE typename Thomas<T>::Step eliminate(const Place& place, Row<T> row) {
      if (place.first) upper = 0, strays = 0;
      cut_corners(place, row);
      const auto step = Thomas<T>::Step::after(upper, row);
      strays = merge_bits(strays, toggle_bits(row.diagonal * step.inverse_pivot, T(1)));
      upper = step.link.upper;
      return step;
    }

    /// The two binades differ only in the last bit of the exponent.
    [[nodiscard]] GEOKOS_INLINE T close(const Place& /*place*/) const {
      const T q = toggle_bits(strays, T(1));
      return nan_unless(q >= 0.5 && q < 2, T(1));
    }
  };
};

/// The modified Thomas algorithm. Each row after the first becomes  spike x[0] + x[i] + upper x[i+1] = y[i], and is
/// taken `weight` times from the first. A periodic system then gives x[0]; a part of a system gives two reduced rows.
template <class T>
struct Bordered {
  struct Link {
    T upper, spike;
  };

  struct Step {
    T inverse_pivot, lower, weight;
    Link link;

    static constexpr int size = 5;
    template <class Self, class Visit>
    GEOKOS_INLINE static void for_each(Self& step, const Visit& visit) {
      visit(0, step.inverse_pivot), visit(1, step.lower), visit(2, step.weight);
      visit(3, step.link.upper), visit(4, step.link.spike);
    }
  };

  struct Factoring {
    typename Thomas<T>::Factoring chain;
    T spike;
    Row<T> first;  ///< divided by its original diagonal; its `upper` multiplies the next row's unknown
    T first_diagonal;
    T first_error;  ///< of the coefficients in `first`

    GEOKOS_INLINE Step start(const Place& place, const Row<T>& row) {
      const T inverse = 1 / row.diagonal;
      chain.start();
      spike = -1;
      first = {row.lower * inverse, 1, row.upper * inverse};
      first_diagonal = row.diagonal;
      first_error = fma(T(place.error), abs(inverse), 1);
      chain.guard(abs(first.lower) + abs(first.upper) <= 2 && is_finite(row.diagonal));
      return {inverse, 0, 0, {0, spike}};
    }

    GEOKOS_INLINE Step next(const Place& place, const Row<T>& row) {
      const auto step = chain.next(place, row, 1);
      spike = drop_if_negligible(-step.lower * spike);
      const T reach = abs(spike) + abs(step.link.upper);
      chain.guard(is_safe_pivot(place, row.diagonal, step.inverse_pivot, chain.error) &&
                  max(abs(first.upper), reach) <= 2);
      chain.error *= max(reach, 1);  // the row's own unknown may be this much larger than the two that it depends on
      return {step.inverse_pivot, step.lower, first.upper, {step.link.upper, spike}};
    }

    GEOKOS_INLINE void absorb(const Step& step) {
      first.diagonal = fma(-step.weight, step.link.spike, first.diagonal);
      first_error = fma(abs(step.weight), chain.error, first_error);
      first.upper = drop_if_negligible(-step.weight * step.link.upper);
    }

    /// A row of a periodic system. The last unknown is also the first row's lower neighbour, and x[0] its upper one.
    GEOKOS_INLINE Step eliminate(const Place& place, const Row<T>& row) {
      if (place.first) {
        const Step step = start(place, row);
        if (place.last) first.diagonal += first.lower + first.upper;
        return step;
      }
      Step step = next(place, row);
      if (place.last) step.weight += first.lower, step.link = {0, step.link.spike + step.link.upper};
      absorb(step);
      return step;
    }

    /// The inverse of the first row's pivot; NaN where a guard failed.
    [[nodiscard]] GEOKOS_INLINE T close(const Place& place) const {
      const T inverse = 1 / first.diagonal;
      const T error = first_error * abs(inverse);
      const auto safe = place.reduced ? is_safe_pivot(place, first_diagonal, inverse / first_diagonal, error)
                                      : is_safe_pivot({.last = true}, T(1), inverse, error);
      return nan_unless(chain.is_sound() && safe, inverse);
    }

    GEOKOS_INLINE static T drop_if_negligible(const T& coupling) {
      return select(abs(coupling) < Limits<typename T::Real>::negligible, 0, coupling);
    }
  };

  template <class Number>
  struct Substitution {
    typename Thomas<T>::template Substitution<Number> chain;
    Number first;  ///< the first row's right-hand side on the way out, x[0] on the way back

    GEOKOS_INLINE Number forward(const Place& place, const Step& step, const Number& rhs) {
      Number y = chain.forward(place, {step.inverse_pivot, step.lower, {step.link.upper}}, rhs);
      if (place.first) return first = y, chain.value = 0;
      first = fma(-step.weight, y, first);
      return y;
    }

    GEOKOS_INLINE MaskOf<T> turn(const T& closing) { return is_finite(first = closing * first); }

    GEOKOS_INLINE Number backward(const Link& link, const Number& y) {
      return chain.backward({link.upper}, fma(-link.spike, first, y));
    }

    [[nodiscard]] GEOKOS_INLINE Number latest() const { return chain.value; }
  };
};

template <class T, class Number = T>
struct Equation {
  Row<T> row;
  Number rhs;
};

/// What a row's unknown is found from, on the way back.
template <class Method, class Number>
struct Eliminated {
  typename Method::Link link;
  Number y;
};

/// Both halves of a method, for a matrix that is used once.
template <class Method, class T, class Number = T>
struct Elimination {
  typename Method::Factoring matrix;
  typename Method::template Substitution<Number> rhs;

  GEOKOS_INLINE Eliminated<Method, Number> forward(const Place& place, const Equation<T, Number>& equation) {
    const auto step = matrix.eliminate(place, equation.row);
    return {step.link, rhs.forward(place, step, equation.rhs)};
  }
  /// Goes on from a row that is eliminated. The method's arithmetic must need nothing else of earlier rows.
  GEOKOS_INLINE void resume(const Eliminated<Method, Number>& row) { matrix.upper = row.link.upper, rhs.value = row.y; }
  GEOKOS_INLINE MaskOf<T> turn(const Place& place) { return rhs.turn(matrix.close(place)); }
  GEOKOS_INLINE Number backward(const Eliminated<Method, Number>& row) { return rhs.backward(row.link, row.y); }
};

/// Sums up consecutive rows in two, which hold only their first and last unknowns and their neighbours'.
/// In order, the reduced rows of all parts are again a tridiagonal system. A part of one row has only `top`.
template <class T, class Number = T>
struct Reduction {
  using Inner = Eliminated<Bordered<T>, Number>;
  using Substitution = typename Bordered<T>::template Substitution<Number>;
  typename Bordered<T>::Factoring matrix;
  Substitution rhs;
  Equation<T, Number> bottom;
  T bottom_error;

  GEOKOS_INLINE Inner add(const Place& place, const Equation<T, Number>& equation) {
    auto step = place.first ? matrix.start(place, equation.row) : matrix.next(place, equation.row);
    if (place.last) step.weight = 0;
    if (!place.first && !place.last) matrix.absorb(step);
    const Number y = rhs.forward(place, step, equation.rhs);
    if (place.last) {
      const T scale = 1 / (place.reduced ? step.inverse_pivot : step.inverse_pivot * equation.row.diagonal);
      bottom = {{scale * step.link.spike, scale, scale * step.link.upper}, scale * y};
      bottom_error = abs(scale) * matrix.chain.error;
    }
    return {step.link, y};
  }

  /// The first reduced row. Its diagonal is NaN where a guard failed, which fails the reduced system's guards too.
  [[nodiscard]] GEOKOS_INLINE Equation<T, Number> top(const Place& place) const {
    const Row<T>& first = matrix.first;
    const T scale = place.reduced ? matrix.first_diagonal : T(1);
    const auto sound = matrix.chain.is_sound() && abs(1 - first.diagonal) <= 2;
    return {{scale * first.lower, nan_unless(sound, scale * first.diagonal), scale * first.upper}, scale * rhs.first};
  }

  /// The larger error of the two reduced rows.
  [[nodiscard]] GEOKOS_INLINE T error(const Place& place) const {
    return max(bottom_error, place.reduced ? matrix.first_error * abs(matrix.first_diagonal) : matrix.first_error);
  }

  /// The unknown of a row between the two, from the part's first unknown and the next row's.
  GEOKOS_INLINE static Number fill_in(const Inner& row, const Number& first, const Number& next) {
    return Substitution{{next}, first}.backward(row.link, row.y);
  }
};

}  // namespace geokos::tdma
