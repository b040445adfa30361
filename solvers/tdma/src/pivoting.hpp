#pragma once
// The slow path: banded elimination with row scaling and partial pivoting, for the systems that the guards flagged. It
// is the one place that judges a system singular or uncertain.

#include <cmath>

#include "determinant.hpp"
#include "lines.hpp"

namespace geokos::tdma {

/// `Reach` is how far the band reaches from the diagonal: 1, or 2 for a periodic system. In the order 0, n-1, 1, n-2...
/// that one has no corners. Correcting for them afterwards would fail where the matrix without them is singular.
template <class Real, int Reach>
class PivotedSolve {
 public:
  using T = ScalarPack<Real>;
  static constexpr int width = 2 * Reach + 1;

  /// The coefficients from some column on.
  struct BandRow {
    Real entries[width], rhs;
  };

  KOKKOS_FUNCTION PivotedSolve(int rows, BandRow* scratch, Index stride)
      : rows_(rows), factored_(scratch), stride_(stride) {}

  /// What would become of a system with this matrix and a finite right-hand side. row(i) gives a row.
  /// A shifted matrix is meant to be regular, so it is pinned only if it is exactly singular.
  template <class Rows>
  [[nodiscard]] KOKKOS_FUNCTION Status judge(const Rows& row, bool pins, bool is_shifted) const {
    Status verdicts[2]{};
    for (int pinned = 0; pinned < (pins ? 2 : 1); ++pinned) {
      const auto equation = [&](int i) { return with_pin({row(i), 0}, i, pinned == 1); };
      Status& verdict = verdicts[pinned] = screen(equation);
      if (verdict == Status::pivoted && is_uncertain(equation)) verdict = Status::uncertain;
      if (verdict == Status::pivoted || verdict == Status::not_finite) break;
      if (verdict == Status::uncertain && is_shifted) break;
    }
    return verdicts[1] == Status::pivoted ? Status::pinned : verdicts[0];
  }

  /// The last row of a pinned system says that its unknown is 0.
  [[nodiscard]] GEOKOS_INLINE Equation<T> with_pin(const Equation<T>& equation, int i, bool pinned) const {
    return pinned && i == rows_ - 1 ? Equation<T>{{0, 1, 0}, 0} : equation;
  }

  /// `pivoted`, unless the system is not finite or is exactly singular.
  template <class Equations>
  [[nodiscard]] KOKKOS_FUNCTION Status screen(const Equations& equation) const {
    for (int i = 0; i < rows_; ++i) {
      const auto [row, rhs] = without_unused_corners(equation, i);
      if (!all(is_finite(row.lower) && is_finite(row.diagonal) && is_finite(row.upper) && is_finite(rhs)))
        return Status::not_finite;
    }
    const auto row = [&](int i) { return without_unused_corners(equation, i).row; };
    return is_exactly_singular(rows_, row) ? Status::singular : Status::pivoted;
  }

  /// Leaves the solution in `unknown`, from which equation(i) may take its right-hand side. False if a pivot is zero.
  /// With `seeks_growth`, each right-hand side takes the sign that makes the solution larger, as in LINPACK.
  template <class Equations>
  [[nodiscard]] KOKKOS_FUNCTION bool solve(const Equations& equation, bool seeks_growth = false) const {
    if (!eliminate(equation, seeks_growth)) return false;
    Real later[width]{};  // the unknowns from this position on
    for (int position = rows_ - 1; position >= 0; --position) {
      const BandRow row = factored_[position * stride_];
      Real sum = row.rhs;
      for (int k = width - 1; k >= 1; --k) {
        later[k] = later[k - 1];
        sum = std::fma(-row.entries[k], later[k], sum);
      }
      factored_[position * stride_].rhs = later[0] = sum / row.entries[0];
    }
    return true;
  }

  [[nodiscard]] GEOKOS_INLINE Real& unknown(int i) const { return factored_[position_of(i) * stride_].rhs; }
  [[nodiscard]] GEOKOS_INLINE int before(int i) const { return (i == 0 ? rows_ : i) - 1; }
  [[nodiscard]] GEOKOS_INLINE int after(int i) const { return i == rows_ - 1 ? 0 : i + 1; }

  template <class Equations>
  [[nodiscard]] GEOKOS_INLINE auto without_unused_corners(const Equations& equation, int i) const {
    auto result = equation(i);
    if (!periodic) cut_corners({i == 0, i == rows_ - 1}, result.row);
    return result;
  }

 private:
  static constexpr bool periodic = Reach == 2;

  [[nodiscard]] GEOKOS_INLINE int row_at(int position) const {
    return !periodic ? position : position % 2 == 0 ? position / 2 : rows_ - 1 - position / 2;
  }
  [[nodiscard]] GEOKOS_INLINE int position_of(int row) const {
    return !periodic ? row : row < rows_ - row ? 2 * row : 2 * (rows_ - 1 - row) + 1;
  }

  /// Whether a few roundings of each coefficient could make the matrix singular: the spectral radius of
  /// u |inverse| |A| is not well below 1. That is Bauer's condition number, which no scaling of rows or columns
  /// changes. A power iteration estimates it. Its first step still sees the columns' scales, and any step may fall
  /// short by an unlucky choice of signs.
  template <class Equations>
  [[nodiscard]] KOKKOS_FUNCTION bool is_uncertain(const Equations& equation) const {
    // The wider band's own roundings can move a periodic matrix further from singular than it was.
    constexpr double limit = periodic ? 1.0 / 64 : 0.25;
    Real largest = 1;
    const auto sizes_of_terms = [&](int i) {
      auto result = without_unused_corners(equation, i);
      const auto term = [&](const auto& coefficient, int j) { return abs(coefficient * (unknown(j) / largest)); };
      result.rhs = term(result.row.lower, before(i)) + term(result.row.diagonal, i) + term(result.row.upper, after(i));
      return result;
    };
    for (int i = 0; i < rows_; ++i) unknown(i) = 1;
    for (int step = 0; step < 4; ++step) {
      if (!solve(sizes_of_terms, true) || !std::isfinite(unknown(0))) return true;
      largest = 0;
      for (int i = 0; i < rows_; ++i) largest = std::fmax(largest, std::fabs(unknown(i)));
      const double radius = largest * Limits<Real>::unit_roundoff;
      if (radius < 1e-4) return false;
      if (step > 0 && radius >= limit) return true;
    }
    return false;
  }

  /// A row of the band, scaled by a power of two to a largest coefficient in [1/2, 1). Otherwise the rows' scales would
  /// pick the pivots.
  template <class Equations>
  [[nodiscard]] KOKKOS_FUNCTION BandRow band_row(const Equations& equation, int position, int first_column) const {
    BandRow band{};
    if (position >= rows_) return band;
    const int i = row_at(position);
    const auto [row, rhs] = without_unused_corners(equation, i);
    int exponent = 0;
    std::frexp(max(abs(row.diagonal), max(abs(row.lower), abs(row.upper)))[0], &exponent);
    const int neighbours[3]{before(i), i, after(i)};
    const Real values[3]{row.lower[0], row.diagonal[0], row.upper[0]};
    for (int j = 0; j < 3; ++j) {
      const Real scaled = std::ldexp(values[j], -exponent);
      // A search instead of an index keeps the band in a GPU's registers.
      for (int k = 0; k < width; ++k) band.entries[k] += position_of(neighbours[j]) - first_column == k ? scaled : 0;
    }
    band.rhs = std::ldexp(rhs[0], -exponent);
    return band;
  }

  template <class Equations>
  [[nodiscard]] KOKKOS_FUNCTION bool eliminate(const Equations& equation, bool seeks_growth) const {
    BandRow active[Reach + 1];
    for (int k = 0; k < Reach; ++k) active[k] = band_row(equation, k, 0);
    for (int position = 0; position < rows_; ++position) {
      active[Reach] = band_row(equation, position + Reach, position);
      // The last two rows of a periodic system hold the sums over its two halves, which must not cancel either.
      if (seeks_growth) position + 2 == rows_ ? choose_sign<1>(active) : choose_sign<Reach>(active);
      const BandRow pivot = clear_column(active);
      if (pivot.entries[0] == 0) return false;
      factored_[position * stride_] = pivot;
    }
    return true;
  }

  /// Returns the row with the largest first entry, and leaves the others, less multiples of it, in the first places.
  GEOKOS_INLINE static BandRow clear_column(BandRow (&active)[Reach + 1]) {
    BandRow pivot = active[0];
    for (int k = 1; k <= Reach; ++k) {
      if (std::fabs(active[k].entries[0]) <= std::fabs(pivot.entries[0])) continue;
      const BandRow larger = active[k];
      active[k] = pivot;
      pivot = larger;
    }
    for (int k = 1; k <= Reach; ++k) active[k - 1] = subtract(active[k], pivot);
    return pivot;
  }

  /// Gives one row's right-hand side the sign that leaves the larger ones after the next column is cleared.
  template <int Chosen>
  GEOKOS_INLINE static void choose_sign(BandRow (&active)[Reach + 1]) {
    Real sizes[2]{};
    for (Real& size : sizes) {
      active[Chosen].rhs = -active[Chosen].rhs;
      BandRow trial[Reach + 1];
      for (int k = 0; k <= Reach; ++k) trial[k] = active[k];
      clear_column(trial);
      for (int k = 0; k < Reach; ++k) size += std::fabs(trial[k].rhs);
    }
    if (sizes[0] > sizes[1]) active[Chosen].rhs = -active[Chosen].rhs;
  }

  /// Takes the pivot row from `row` so that its first entry vanishes, and moves on by a column.
  GEOKOS_INLINE static BandRow subtract(const BandRow& row, const BandRow& pivot) {
    const Real multiplier = -row.entries[0] / pivot.entries[0];
    BandRow result{};
    for (int k = 1; k < width; ++k) result.entries[k - 1] = std::fma(multiplier, pivot.entries[k], row.entries[k]);
    result.rhs = std::fma(multiplier, pivot.rhs, row.rhs);
    return result;
  }

  int rows_;
  BandRow* factored_;
  Index stride_;
};

template <class Real>
constexpr std::size_t pivoting_bytes(Index rows, bool periodic) {
  return rows *
         (periodic ? sizeof(typename PivotedSolve<Real, 2>::BandRow) : sizeof(typename PivotedSolve<Real, 1>::BandRow));
}

/// The scratch of a fixed number of workers.
struct PivotingScratch {
  void* data;
  Index workers, worker_stride, row_stride;

  template <class Real, int Reach>
  [[nodiscard]] GEOKOS_INLINE PivotedSolve<Real, Reach> solver(int worker, int rows) const {
    return {rows, static_cast<typename PivotedSolve<Real, Reach>::BandRow*>(data) + worker * worker_stride, row_stride};
  }
};

}  // namespace geokos::tdma
