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
  Problem problem_;
  std::array<std::ptrdiff_t, 3> matrices_{};  ///< how many are distinct along the lanes, the planes and the slices
  LaunchShape shape_ = LaunchShape::automatic;
  int lane_axis_ = 0;  ///< along which neighbouring matrices are stored side by side
};

/// Solves any number of times for systems of one shape.
template <class Exec, class Real = double>
class Plan {
 public:
  using Frame = typename Workspace<Exec>::Frame;
  using Complex = Kokkos::complex<Real>;

  Plan(const Exec& exec, const Problem& problem, const Launch& launch = {});

  /// The scratch of any one call.
  [[nodiscard]] std::size_t workspace_bytes() const { return workspace_bytes_; }
  /// The same, with room for copies of the bands that leave out their corner.
  [[nodiscard]] std::size_t workspace_bytes(const Matrix<Exec, Real>& matrix) const;

  /// `matrix` is a Matrix, or Factors, which give the same bits without the divisions. `solution` may be `rhs` itself,
  /// but must not overlap anything otherwise. `status` has the axes that are not the rows', or else one axis over all
  /// systems, on which the first of those runs fastest. `residual` is optional, and shaped as a status. It gets the
  /// right-hand side less the left of the row that a pinned system dropped, and 0 for any other system.
  template <class Matrices = Matrix<Exec, Real>>
  void solve(const Exec& exec, const Matrices& matrix, const Array<const Real, Exec>& rhs,
             const Array<Real, Exec>& solution, const Array<Status, Exec>& status, Workspace<Exec>& workspace,
             const Array<Real, Exec>& residual = {}) const {
    solve(exec, matrix, Sides{rhs.layout(), solution.layout(), status.layout(), residual.layout()}, workspace);
  }

  /// In place: `x` holds the right-hand sides, and then the solutions.
  template <class Matrices = Matrix<Exec, Real>>
  void solve(const Exec& exec, const Matrices& matrix, const Array<Real, Exec>& x, const Array<Status, Exec>& status,
             Workspace<Exec>& workspace) const {
    solve(exec, matrix, x, x, status, workspace);
  }

  /// Each part gets the bits of a real solve. Only for Method::thomas.
  template <class Matrices = Matrix<Exec, Real>>
  void solve_complex(const Exec& exec, const Matrices& matrix, const Array<const Complex, Exec>& rhs,
                     const Array<Complex, Exec>& solution, const Array<Status, Exec>& status,
                     Workspace<Exec>& workspace, const Array<Complex, Exec>& residual = {}) const {
    solve(exec, matrix, Sides{rhs.layout(), solution.layout(), status.layout(), residual.layout(), true}, workspace);
  }

  void solve(const Exec& exec, const Matrix<Exec, Real>& matrix, const Sides& sides, Workspace<Exec>& workspace) const;
  void solve(const Exec& exec, const Factors<Exec, Real>& factors, const Sides& sides,
             Workspace<Exec>& workspace) const;

  /// What `factor` keeps of a frame, beside the scratch.
  [[nodiscard]] std::size_t factor_bytes(const Matrix<Exec, Real>& matrix) const;

  /// Factors each distinct matrix once: a single one if the coefficients have rank 1, or one per column if they are
  /// (column, level) and the solution is (column, level, tracer). Only for Method::thomas.
  [[nodiscard]] Factors<Exec, Real> factor(const Exec& exec, const Matrix<Exec, Real>& matrix, Frame& storage) const;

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
