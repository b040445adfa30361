#pragma once
// The slow path: banded elimination with row scaling and partial pivoting, for the systems that the guards flagged. It
// is the one place that judges a matrix singular. With n rows and the unit round-off u, that is when a pivot is at most
// min(4 n u, 2^-26) times its column's largest coefficient; in single precision, 2^-12 replaces 2^-26.

#include <cmath>

#include "lines.hpp"

namespace geokos::tdma {

/// `Reach` is how far the band reaches from the diagonal: 1, or 2 for a periodic system. In the order 0, n-1, 1, n-2...
/// that one has no corners. Correcting for them afterwards would fail where the matrix without them is singular.
template <class Real, int Reach>
class PivotedSolve {
 public:
  static constexpr int width = 2 * Reach + 1;

  /// The coefficients from some column on.
  struct BandRow {
    Real entries[width], rhs;
  };

  KOKKOS_FUNCTION PivotedSolve(int rows, BandRow* scratch, Index stride)
      : rows_(rows), factored_(scratch), stride_(stride) {}

  /// equation(i) gives a row, and solution(i) a reference. Nothing is written before all has been read.
  template <class Equations, class Solution>
  KOKKOS_FUNCTION Status operator()(const Equations& equation, const Solution& solution) const {
    for (int i = 0; i < rows_; ++i) {
      const auto [row, rhs] = without_unused_corners(equation, i);
      if (!all(is_finite(row.lower) && is_finite(row.diagonal) && is_finite(row.upper) && is_finite(rhs)))
        return Status::not_finite;
    }
    if (!eliminate(equation)) return Status::singular;

    Real later[width]{};  // the unknowns from this position on
    for (int position = rows_ - 1; position >= 0; --position) {
      const BandRow row = factored_[position * stride_];
      Real sum = row.rhs;
      for (int k = width - 1; k >= 1; --k) {
        later[k] = later[k - 1];
        sum = std::fma(-row.entries[k], later[k], sum);
      }
      solution(row_at(position)) = later[0] = sum / row.entries[0];
    }
    return std::isfinite(later[0]) ? Status::pivoted : Status::not_finite;
  }

 private:
  static constexpr bool periodic = Reach == 2;

  [[nodiscard]] GEOKOS_INLINE int row_at(int position) const {
    return !periodic ? position : position % 2 == 0 ? position / 2 : rows_ - 1 - position / 2;
  }
  [[nodiscard]] GEOKOS_INLINE int position_of(int row) const {
    return !periodic ? row : row < rows_ - row ? 2 * row : 2 * (rows_ - 1 - row) + 1;
  }

  template <class Equations>
  [[nodiscard]] GEOKOS_INLINE auto without_unused_corners(const Equations& equation, int i) const {
    auto result = equation(i);
    if (!periodic) cut_corners({i == 0, i == rows_ - 1}, result.row);
    return result;
  }

  /// A row of the band, scaled by a power of two to a largest coefficient in [1/2, 1). Otherwise the rows' scales would
  /// pick the pivots. `sizes` keeps the largest coefficient of each column.
  template <class Equations>
  [[nodiscard]] KOKKOS_FUNCTION BandRow band_row(const Equations& equation, int position, int first_column,
                                                 Real (&sizes)[width]) const {
    BandRow band{};
    if (position >= rows_) return band;
    const int i = row_at(position);
    const auto [row, rhs] = without_unused_corners(equation, i);
    int exponent = 0;
    std::frexp(max(abs(row.diagonal), max(abs(row.lower), abs(row.upper)))[0], &exponent);
    const int neighbours[3]{i == 0 ? rows_ - 1 : i - 1, i, i == rows_ - 1 ? 0 : i + 1};
    const Real values[3]{row.lower[0], row.diagonal[0], row.upper[0]};
    for (int j = 0; j < 3; ++j) {
      const Real scaled = std::ldexp(values[j], -exponent);
      // A search instead of an index keeps the band in a GPU's registers.
      for (int k = 0; k < width; ++k) {
        const Real entry = position_of(neighbours[j]) - first_column == k ? scaled : 0;
        band.entries[k] += entry;
        sizes[k] = std::fabs(entry) > sizes[k] ? std::fabs(entry) : sizes[k];
      }
    }
    band.rhs = std::ldexp(rhs[0], -exponent);
    return band;
  }

  template <class Equations>
  [[nodiscard]] KOKKOS_FUNCTION bool eliminate(const Equations& equation) const {
    // Rounding leaves a singular matrix a pivot that is small for its column, not a zero one.
    const auto smallest_pivot =
        static_cast<Real>(std::fmin(4 * Limits<Real>::unit_roundoff * rows_, 1 / Limits<Real>::most_cancellation));
    Real sizes[width]{};
    BandRow active[Reach + 1];
    for (int k = 0; k < Reach; ++k) active[k] = band_row(equation, k, 0, sizes);
    for (int position = 0; position < rows_; ++position) {
      active[Reach] = band_row(equation, position + Reach, position, sizes);
      BandRow pivot = active[0];
      for (int k = 1; k <= Reach; ++k) {
        if (std::fabs(active[k].entries[0]) <= std::fabs(pivot.entries[0])) continue;
        const BandRow larger = active[k];
        active[k] = pivot;
        pivot = larger;
      }
      if (std::fabs(pivot.entries[0]) <= smallest_pivot * sizes[0]) return false;
      factored_[position * stride_] = pivot;
      for (int k = 1; k <= Reach; ++k) active[k - 1] = subtract(active[k], pivot);
      for (int k = 0; k < width; ++k) sizes[k] = k + 1 < width ? sizes[k + 1] : 0;
    }
    return true;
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

/// Gives each system that the fast path left its final status, and its solution or NaN. A fixed number of workers
/// search the statuses, so that no count has to reach the host. `Source` is like Systems.
template <class Real, class Source>
struct Resolve {
  Source source;
  Index workers;
  void* scratch;
  Index worker_stride, row_stride;  ///< of the scratch

  KOKKOS_FUNCTION void operator()(int worker) const {
    for (Index plane = 0, index = worker; plane < source.batch.planes; ++plane, index -= source.batch.systems) {
      for (; index < source.batch.systems; index += workers) {
        const Group system{index, plane};
        Status& status = *source.status.at(system);
        if (status == Status::solved) continue;
        if (status == flagged) status = source.periodic ? solve<2>(system, worker) : solve<1>(system, worker);
        for (int i = 0; i < source.batch.rows && status != Status::pivoted; ++i) *source.solution.at(system, i) = NAN;
      }
    }
  }

  template <int Reach>
  [[nodiscard]] KOKKOS_FUNCTION Status solve(const Group& system, int worker) const {
    using Solver = PivotedSolve<Real, Reach>;
    const Solver solver(source.batch.rows, static_cast<typename Solver::BandRow*>(scratch) + worker * worker_stride,
                        row_stride);
    return solver([&](int i) { return source.template equation<ScalarPack<Real>>(system, i); },
                  [&](int i) -> Real& { return *source.solution.at(system, i); });
  }
};

}  // namespace geokos::tdma
