#pragma once
// Gives each system that the fast path left its final status, and its solution or NaN. A fixed number of workers
// search the statuses, so that no count has to reach the host.

#include "pivoting.hpp"

namespace geokos::tdma {

template <class Real, class Solver>
KOKKOS_FUNCTION Status verdict_on(const Coefficients<Real>& matrix, const Group& system, const Solver& solver,
                                  bool pins) {
  return solver.judge([&](int i) { return matrix.row(system, i); }, pins, matrix.is_shifted(system));
}

/// `Source` is Unknowns with a `matrix`, which has a `row` and a `verdict_on`.
template <class Real, class Source>
struct Resolve {
  Source source;
  PivotingScratch scratch;

  KOKKOS_FUNCTION void operator()(int worker) const {
    for (Index plane = 0, index = worker; plane < source.batch.planes; ++plane, index -= source.batch.systems) {
      for (; index < source.batch.systems; index += scratch.workers) {
        const Group system{index, plane};
        Status& status = *source.status.at(system);
        if (status == flagged) status = source.periodic ? solve<2>(system, worker) : solve<1>(system, worker);
        if (!has_solution(status)) source.spoil(system);
        if (source.residual.data == nullptr || status == Status::pinned) continue;
        for (int part = 0; part < source.parts(); ++part) source.residual.at(system)[part * source.to_imaginary] = 0;
      }
    }
  }

  template <int Reach>
  [[nodiscard]] KOKKOS_FUNCTION Status solve(const Group& system, int worker) const {
    using T = ScalarPack<Real>;
    const int rows = source.batch.rows;
    const auto solver = scratch.solver<Real, Reach>(worker, rows);
    for (int part = 0; part < source.parts(); ++part) {
      for (int i = 0; i < rows; ++i) {
        if (!std::isfinite(source.rhs.at(system, i)[part * source.to_imaginary])) return Status::not_finite;
      }
    }
    const Status verdict = verdict_on(source.matrix, system, solver, source.pins);
    const bool pinned = verdict == Status::pinned;
    for (int part = 0; part < source.parts() && has_solution(verdict); ++part) {
      const Index offset = part * source.to_imaginary;
      const auto given = [&](int i) {
        return Equation<T>{source.matrix.row(system, i), T::load(source.rhs.at(system, i) + offset)};
      };
      if (!solver.solve([&](int i) { return solver.with_pin(given(i), i, pinned); })) return Status::singular;
      if (!std::isfinite(solver.unknown(0))) return Status::not_finite;
      if (pinned) solver.unknown(rows - 1) = 0;  // pivoting may have moved the row that says so
      if (pinned && source.residual.data != nullptr) {
        const auto [row, rhs] = solver.without_unused_corners(given, rows - 1);
        const T left_over = fma(-row.lower, T::load(&solver.unknown(solver.before(rows - 1))), rhs);
        fma(-row.upper, T::load(&solver.unknown(0)), left_over).store(source.residual.at(system) + offset);
      }
      for (int i = 0; i < rows; ++i) source.solution.at(system, i)[offset] = solver.unknown(i);
    }
    return verdict;
  }
};

}  // namespace geokos::tdma
