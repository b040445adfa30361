#pragma once
// The condition number in the 1-norm, by the method of Hager and Higham, as LAPACK's dgtcon gives it. A few solves with
// the matrix and its transpose search for the largest column of the inverse.

#include "pivoting.hpp"

namespace geokos::tdma {

template <class Real, int Reach>
class ConditionEstimate {
 public:
  using Solver = PivotedSolve<Real, Reach>;

  KOKKOS_FUNCTION ConditionEstimate(const Systems<Real>& systems, const Group& system, const Solver& solver)
      : systems_(systems), system_(system), rows_(systems.batch.rows), solver_(solver) {}

  KOKKOS_FUNCTION Real operator()() const {
    const Status status = solver_.screen([&](int i) { return Equation<T>{row(i, false), 0}; });
    if (status != Status::pivoted) return status == Status::singular ? infinity : static_cast<Real>(NAN);
    return norm() * norm_of_inverse();
  }

 private:
  using T = ScalarPack<Real>;
  static constexpr Real infinity = HUGE_VALF;

  [[nodiscard]] KOKKOS_FUNCTION Row<T> row(int i, bool transposed) const {
    const Coefficients<Real>& matrix = systems_.matrix;
    Row<T> found = matrix.row(system_, i);
    if (transposed) {
      found.lower = T::load(matrix.upper.at(system_, solver_.before(i)));
      found.upper = T::load(matrix.lower.at(system_, solver_.after(i)));
    }
    if (!systems_.periodic) cut_corners(systems_.batch.place(i), found);
    return found;
  }

  /// With one or two rows, the coefficients that meet the same unknown add.
  [[nodiscard]] KOKKOS_FUNCTION Real norm() const {
    T largest = 0;
    for (int i = 0; i < rows_; ++i) {
      const auto [above, diagonal, below] = row(i, true);
      const T beside = rows_ == 2 ? abs(above + below) : abs(above) + abs(below);
      largest = max(largest, rows_ == 1 ? abs(above + diagonal + below) : abs(diagonal) + beside);
    }
    return largest[0];
  }

  /// Solves in place, in the solver's unknowns, and returns the solution's 1-norm.
  [[nodiscard]] KOKKOS_FUNCTION Real solve(bool transposed) const {
    const auto equation = [&](int i) { return Equation<T>{row(i, transposed), T::broadcast(solver_.unknown(i))}; };
    if (!solver_.solve(equation)) return infinity;
    Real sum = 0;
    for (int i = 0; i < rows_; ++i) sum += std::fabs(solver_.unknown(i));
    return std::isnan(sum) ? infinity : sum;
  }

  [[nodiscard]] KOKKOS_FUNCTION Real norm_of_inverse() const {
    constexpr int most_columns = 4;
    const auto count = static_cast<Real>(rows_);
    for (int i = 0; i < rows_; ++i) solver_.unknown(i) = 1 / count;
    Real estimate = solve(false);
    if (rows_ == 1) return estimate;
    for (int tried = 0, column = -1; tried < most_columns; ++tried) {
      for (int i = 0; i < rows_; ++i) solver_.unknown(i) = solver_.unknown(i) < 0 ? -1 : 1;
      if (estimate == infinity || solve(true) == infinity) return infinity;
      int steepest = 0;
      for (int i = 1; i < rows_; ++i)
        steepest = std::fabs(solver_.unknown(i)) > std::fabs(solver_.unknown(steepest)) ? i : steepest;
      if (steepest == column) break;
      column = steepest;
      for (int i = 0; i < rows_; ++i) solver_.unknown(i) = i == column ? 1 : 0;
      const Real found = solve(false);
      if (found <= estimate) break;
      estimate = found;
    }
    // Alternating signs catch the matrices on which the search stalls.
    for (int i = 0; i < rows_; ++i) solver_.unknown(i) = (i % 2 == 0 ? 1 : -1) * (1 + i / (count - 1));
    return std::fmax(estimate, 2 * solve(false) / (3 * count));
  }

  const Systems<Real>& systems_;
  Group system_;
  int rows_;
  Solver solver_;
};

/// Each worker estimates its share of the matrices, into the first row of the `solution`.
template <class Real>
struct EstimateConditions {
  Systems<Real> systems;
  PivotingScratch scratch;

  KOKKOS_FUNCTION void operator()(int worker) const {
    for (Index index = worker; index < systems.batch.size(); index += scratch.workers) {
      const Group system = systems.batch[index];
      *systems.solution.at(system) = systems.batch.rows == 0 ? 1
                                     : systems.periodic      ? estimate<2>(system, worker)
                                                             : estimate<1>(system, worker);
    }
  }

  template <int Reach>
  [[nodiscard]] KOKKOS_FUNCTION Real estimate(const Group& system, int worker) const {
    return ConditionEstimate<Real, Reach>(systems, system, scratch.solver<Real, Reach>(worker, systems.batch.rows))();
  }
};

}  // namespace geokos::tdma
