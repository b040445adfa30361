#pragma once
// The slow path of a banded solve: row scaling and partial pivoting, for one system that the guards flagged.

#include <cmath>

#include "banded_systems.hpp"

namespace geokos::tdma {

template <class Real, int Parts>
class BandPivoting {
 public:
  using T = ScalarPack<Real>;
  using Number = NumberOf<T, Parts>;

  /// The columns of a row's table. Exchanges of rows widen the upper band to twice the `side`.
  enum Column : std::uint8_t { unknown, term_sizes, exponent, exchange, first_entry };

  KOKKOS_FUNCTION BandPivoting(const BandedSystems<Real, Parts>& systems, const BandShape& shape, const Group& system,
                               Number* scratch, Index stride)
      : systems_(systems),
        shape_(shape),
        system_(system),
        side_(shape.side()),
        rows_(Index{systems.batch.rows} * shape.block),
        table_{scratch, first_entry + 3 * side_ + 1, stride} {}

  KOKKOS_FUNCTION void run() const {
    Status status = !read()          ? Status::not_finite
                    : !factor()      ? Status::singular
                    : is_uncertain() ? Status::uncertain
                                     : Status::pivoted;
    if (has_solution(status)) {
      for (Index i = 0; i < rows_; ++i) table_(i, unknown) = scaled(i, rhs(i));
      if (!solve()) status = Status::not_finite;
    }
    const Number nan = from_parts<Parts>([](int /*part*/) { return T(NAN); });
    for (Index i = 0; i < rows_; ++i)
      systems_.store(shape_, system_, position(i), within(i), has_solution(status) ? table_(i, unknown) : nan, 1);
    *systems_.status.at(system_) = status;
  }

 private:
  [[nodiscard]] GEOKOS_INLINE int position(Index i) const { return static_cast<int>(i / shape_.block); }
  [[nodiscard]] GEOKOS_INLINE int within(Index i) const { return static_cast<int>(i % shape_.block); }
  [[nodiscard]] GEOKOS_INLINE Number& entry(Index i, Index column) const {
    return table_(i, first_entry + side_ + static_cast<int>(column - i));
  }
  [[nodiscard]] GEOKOS_INLINE T& real(Index i, Column column) const { return real_part(table_(i, column)); }
  [[nodiscard]] GEOKOS_INLINE Index end(Index i, int reach) const { return smaller(i + reach + 1, rows_); }
  [[nodiscard]] KOKKOS_FUNCTION Number rhs(Index i) const {
    return systems_.template load<T>(systems_.rhs_at(shape_, system_, position(i), within(i)), 0, 1);
  }

  /// By the row's power of two. Otherwise the rows' scales would pick the pivots.
  [[nodiscard]] KOKKOS_FUNCTION Number scaled(Index i, const Number& number) const {
    Real parts[2]{};
    for_each_part(
        number, [&](int part, const T& x) { parts[part] = std::ldexp(x[0], -static_cast<int>(real(i, exponent)[0])); });
    return from_parts<Parts>([&](int part) { return T::broadcast(parts[part]); });
  }

  /// visit(column, coefficient), also for the shift.
  template <class Visit>
  KOKKOS_FUNCTION void for_each_given(Index i, const Visit& visit) const {
    visit(i, systems_.template shift_of<T>(system_));
    systems_.for_each_entry(shape_, system_, position(i), within(i),
                            [&](int offset, const Real* first, Index /*stride*/) {
                              visit(i + offset, systems_.template load<T>(first, 0, 1));
                            });
  }

  /// False if a number is not finite.
  [[nodiscard]] KOKKOS_FUNCTION bool read() const {
    for (Index i = 0; i < rows_; ++i) {
      for (int k = 0; k < table_.width; ++k) table_(i, k) = 0;
      for_each_given(i, [&](Index column, const Number& given) { entry(i, column) = entry(i, column) + given; });
      T largest = 0;
      for (Index column = i - side_; column <= i + side_; ++column) {
        if (!all(is_finite(entry(i, column)) && is_finite(rhs(i)))) return false;
        for_each_part(entry(i, column), [&](int /*part*/, const T& x) { largest = max(largest, abs(x)); });
      }
      int power = 0;
      std::frexp(largest[0], &power);
      real(i, exponent) = power;
      for (Index column = i - side_; column <= i + side_; ++column) entry(i, column) = scaled(i, entry(i, column));
    }
    return true;
  }

  /// Leaves the multipliers below the diagonal. False if a pivot is zero.
  [[nodiscard]] KOKKOS_FUNCTION bool factor() const {
    for (Index j = 0; j < rows_; ++j) {
      Index pivot = j;
      for (Index i = j + 1; i < end(j, side_); ++i) pivot = all(abs(entry(i, j)) > abs(entry(pivot, j))) ? i : pivot;
      if (all(abs(entry(pivot, j)) == 0)) return false;
      real(j, exchange) = static_cast<double>(pivot - j);
      for (Index column = j; column < end(j, 2 * side_); ++column) swap(entry(j, column), entry(pivot, column));
      for (Index i = j + 1; i < end(j, side_); ++i) {
        const Number factor = entry(i, j) = -quotient(entry(i, j), entry(j, j));
        for (Index column = j + 1; column < end(j, 2 * side_); ++column)
          entry(i, column) = fma(factor, entry(j, column), entry(i, column));
      }
    }
    return true;
  }

  /// In place. False if the solution is not finite.
  [[nodiscard]] KOKKOS_FUNCTION bool solve() const {
    for (Index j = 0; j < rows_; ++j) {
      exchange_unknowns(j);
      for (Index i = j + 1; i < end(j, side_); ++i)
        table_(i, unknown) = fma(entry(i, j), table_(j, unknown), table_(i, unknown));
    }
    for (Index i = rows_ - 1; i >= 0; --i) {
      Number sum = table_(i, unknown);
      for (Index column = end(i, 2 * side_) - 1; column > i; --column)
        sum = fma(-entry(i, column), table_(column, unknown), sum);
      table_(i, unknown) = quotient(sum, entry(i, i));
      if (!all(is_finite(table_(i, unknown)))) return false;
    }
    return true;
  }

  KOKKOS_FUNCTION void solve_transposed() const {
    for (Index j = 0; j < rows_; ++j) {
      const Number x = table_(j, unknown) = quotient(table_(j, unknown), entry(j, j));
      for (Index i = j + 1; i < end(j, 2 * side_); ++i) table_(i, unknown) = fma(-entry(j, i), x, table_(i, unknown));
    }
    for (Index j = rows_ - 1; j >= 0; --j) {
      for (Index i = j + 1; i < end(j, side_); ++i)
        table_(j, unknown) = fma(entry(i, j), table_(i, unknown), table_(j, unknown));
      exchange_unknowns(j);
    }
  }

  GEOKOS_INLINE void exchange_unknowns(Index j) const {
    swap(table_(j, unknown), table_(j + static_cast<Index>(real(j, exchange)[0]), unknown));
  }

  /// By a power iteration for Bauer's condition number, as in PivotedSolve. A solve with the transpose finds the signs
  /// with which the rows' errors add up. The start is irregular, so that it is orthogonal to no null vector.
  [[nodiscard]] KOKKOS_FUNCTION bool is_uncertain() const {
    T largest = 1;
    for (Index i = 0; i < rows_; ++i) table_(i, unknown) = 0.5 + static_cast<double>(i * 377 % 610) / 1220;
    for (int step = 0; step < 4; ++step) {
      for (Index i = 0; i < rows_; ++i) {
        T& sum = real(i, term_sizes) = 0;
        for_each_given(i, [&](Index column, const Number& given) {
          sum = fma(abs(scaled(i, given)), abs(table_(column, unknown)) / largest, sum);
        });
      }
      for (Index i = 0; i < rows_ && step > 0; ++i) table_(i, unknown) = unwinding(table_(i, unknown));
      solve_transposed();
      for (Index i = 0; i < rows_; ++i) table_(i, unknown) = real(i, term_sizes) * unwinding(table_(i, unknown));
      if (!solve()) return true;
      largest = 0;
      for (Index i = 0; i < rows_; ++i) largest = max(largest, abs(table_(i, unknown)));
      const double radius = largest[0] * Limits<Real>::unit_roundoff;
      if (radius < 1e-4) return false;
      if (step > 0 && radius >= 1.0 / 16) return true;
    }
    return false;
  }

  /// The number of size 1 whose product with this one is positive.
  GEOKOS_INLINE static Number unwinding(const Number& x) {
    if (all(abs(x) == 0)) return 1;
    Real parts[2]{};
    for_each_part(x, [&](int part, const T& value) { parts[part] = ((part == 0 ? value : -value) / abs(x))[0]; });
    return from_parts<Parts>([&](int part) { return T::broadcast(parts[part]); });
  }

  GEOKOS_INLINE static Number quotient(const Number& a, const Number& b) {
    if constexpr (Parts == 2) {
      return a * reciprocal(b);
    } else {
      return a / b;
    }
  }

  GEOKOS_INLINE static void swap(Number& a, Number& b) {
    const Number first = a;
    a = b, b = first;
  }

  const BandedSystems<Real, Parts>& systems_;
  BandShape shape_;
  Group system_;
  int side_;
  Index rows_;
  BandScratch<Number> table_;
};

/// The numbers that it keeps for each system.
inline Index pivoting_numbers(const BandShape& shape, Index blocks) {
  return blocks * shape.block * (3 * shape.side() + 5);
}

}  // namespace geokos::tdma
