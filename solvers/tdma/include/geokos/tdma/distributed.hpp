#pragma once
// Tridiagonal systems whose rows are cut across MPI ranks.

#include <memory>

#include "geokos/core/ranks.hpp"
#include "geokos/tdma.hpp"

namespace geokos::tdma {

template <class Exec, class Real>
class DistributedPlan;

/// A rank's own rows, and the reduced rows that the others sent it, for one plan alone. They last as long as the frame
/// that holds them, and no longer need the coefficients.
template <class Exec, class Real = double>
class DistributedFactors {
  friend class DistributedPlan<Exec, Real>;
  struct Kept;
  std::shared_ptr<const Kept> kept_;
};

/// Each rank holds some consecutive rows of every system, in the order of the ranks: any number of them, or none.
/// Constructing, solving and destroying are collective. A failure on any rank throws the same Error on all.
template <class Exec, class Real = double>
class DistributedPlan {
 public:
  using Frame = typename Workspace<Exec>::Frame;
  using Complex = Kokkos::complex<Real>;

  /// `part` has this rank's extents. The plan talks over its own duplicate of the communicator.
  DistributedPlan(const Exec& exec, const Ranks& ranks, const Problem& part, const Launch& launch = {},
                  Staging staging = Staging::automatic);
  DistributedPlan(DistributedPlan&&) noexcept;
  DistributedPlan& operator=(DistributedPlan&&) noexcept;
  ~DistributedPlan();

  /// The scratch and the message buffers.
  [[nodiscard]] std::size_t workspace_bytes() const;

  /// As Plan::solve; all ranks get the same `status` and `residual`. On several ranks it waits for `exec`, because MPI
  /// must.
  template <class Matrices = Matrix<Exec, Real>>
  Traffic solve(const Exec& exec, const Matrices& matrix, const Array<const Real, Exec>& rhs,
                const Array<Real, Exec>& solution, const Array<Status, Exec>& status, Workspace<Exec>& workspace,
                const Array<Real, Exec>& residual = {}) {
    return solve(exec, matrix, Sides{rhs.layout(), solution.layout(), status.layout(), residual.layout()}, workspace);
  }

  /// In place: `x` holds the right-hand sides, and then the solutions.
  template <class Matrices = Matrix<Exec, Real>>
  Traffic solve(const Exec& exec, const Matrices& matrix, const Array<Real, Exec>& x, const Array<Status, Exec>& status,
                Workspace<Exec>& workspace) {
    return solve(exec, matrix, x, x, status, workspace);
  }

  /// Each part gets the bits of a real solve. Only for Method::thomas.
  template <class Matrices = Matrix<Exec, Real>>
  Traffic solve_complex(const Exec& exec, const Matrices& matrix, const Array<const Complex, Exec>& rhs,
                        const Array<Complex, Exec>& solution, const Array<Status, Exec>& status,
                        Workspace<Exec>& workspace, const Array<Complex, Exec>& residual = {}) {
    return solve(exec, matrix, Sides{rhs.layout(), solution.layout(), status.layout(), residual.layout(), true},
                 workspace);
  }

  Traffic solve(const Exec& exec, const Matrix<Exec, Real>& matrix, const Sides& sides, Workspace<Exec>& workspace);
  Traffic solve(const Exec& exec, const DistributedFactors<Exec, Real>& factors, const Sides& sides,
                Workspace<Exec>& workspace);

  /// What `factor` keeps of a frame, beside the scratch.
  [[nodiscard]] std::size_t factor_bytes(const Matrix<Exec, Real>& matrix) const;

  /// Collective. A solve with the result sends right-hand sides alone, and gives the same bits.
  [[nodiscard]] DistributedFactors<Exec, Real> factor(const Exec& exec, const Matrix<Exec, Real>& matrix,
                                                      Frame& storage);

 private:
  class Solver;
  std::unique_ptr<Solver> solver_;
};

}  // namespace geokos::tdma
