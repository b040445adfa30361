#pragma once
// Many independent tridiagonal systems, in double or single precision.
//
//   const tdma::Plan<Exec> plan(exec, {.extents = {columns, levels}, .axis = 1});
//   Workspace<Exec> workspace(exec, plan.workspace_bytes());
//   plan.solve(exec, {.lower = a, .diagonal = b, .upper = c}, x, status, workspace);
//
// Elimination without pivoting checks itself as it goes, and a system that fails a check is solved again with
// pivoting. Calls enqueue work on `exec` and return: they allocate nothing, do not fence and leave the coefficients as
// they are. Arrays that do not fit the problem throw geokos::Error before any work.

#include "geokos/core/backend.hpp"
#include "geokos/core/workspace.hpp"
#include "geokos/tdma/array.hpp"

namespace geokos::tdma {

template <class Exec, class Real>
class Plan;

/// Matrices that a plan has factored, for that plan alone. They last as long as the frame that holds them, and no
/// longer need the coefficients.
template <class Exec, class Real = double>
class Factors {
  friend class Plan<Exec, Real>;
  Real* values_ = nullptr;
  Problem problem_, matrices_;
  LaunchShape shape_ = LaunchShape::automatic;
  int lane_axis_ = 0;  ///< along which neighbouring matrices are stored side by side
};

/// Solves any number of times for systems of one shape.
template <class Exec, class Real = double>
class Plan {
 public:
  using Frame = typename Workspace<Exec>::Frame;

  Plan(const Exec& exec, const Problem& problem, const Launch& launch = {});

  /// The scratch of any one call.
  [[nodiscard]] std::size_t workspace_bytes() const { return workspace_bytes_; }

  /// `solution` may be `rhs` itself, but must not overlap anything otherwise. `status` has the two axes that are not
  /// the rows', or else one axis over all systems, on which the first of those two runs fastest.
  void solve(const Exec& exec, const Matrix<Exec, Real>& matrix, const Array<const Real, Exec>& rhs,
             const Array<Real, Exec>& solution, const Array<Status, Exec>& status, Workspace<Exec>& workspace) const;

  /// In place: `x` holds the right-hand sides, and then the solutions.
  void solve(const Exec& exec, const Matrix<Exec, Real>& matrix, const Array<Real, Exec>& x,
             const Array<Status, Exec>& status, Workspace<Exec>& workspace) const {
    solve(exec, matrix, x, x, status, workspace);
  }

  /// What `factor` keeps of a frame, beside the scratch.
  [[nodiscard]] std::size_t factor_bytes(const Matrix<Exec, Real>& matrix) const;

  /// Factors each distinct matrix once: a single one if the coefficients have rank 1, or one per column if they are
  /// (column, level) and the solution is (column, level, tracer). Only for Method::thomas.
  [[nodiscard]] Factors<Exec, Real> factor(const Exec& exec, const Matrix<Exec, Real>& matrix, Frame& storage) const;

  /// Gives the same bits as solving with the matrix itself, without its divisions.
  void solve(const Exec& exec, const Factors<Exec, Real>& factors, const Array<const Real, Exec>& rhs,
             const Array<Real, Exec>& solution, const Array<Status, Exec>& status, Workspace<Exec>& workspace) const;

  void solve(const Exec& exec, const Factors<Exec, Real>& factors, const Array<Real, Exec>& x,
             const Array<Status, Exec>& status, Workspace<Exec>& workspace) const {
    solve(exec, factors, x, x, status, workspace);
  }

  /// Estimates each matrix's condition number in the 1-norm, as LAPACK's ?gtcon does. It is infinite for a singular
  /// matrix, and NaN for one that is not finite. `condition` is shaped as a status is. This costs up to ten solves with
  /// pivoting.
  void estimate_condition(const Exec& exec, const Matrix<Exec, Real>& matrix, const Array<Real, Exec>& condition,
                          Workspace<Exec>& workspace) const;

 private:
  Problem problem_;
  Launch launch_;
  std::size_t workspace_bytes_;
};

}  // namespace geokos::tdma
