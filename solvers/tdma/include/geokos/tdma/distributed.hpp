#pragma once
// Tridiagonal systems whose rows are cut across MPI ranks.

#include <memory>

#include "geokos/core/ranks.hpp"
#include "geokos/tdma.hpp"

namespace geokos::tdma {

/// Each rank holds some consecutive rows of every system, in the order of the ranks: any number of them, or none.
/// Constructing, solving and destroying are collective. A failure on any rank throws the same Error on all.
template <class Exec, class Real = double>
class DistributedPlan {
 public:
  /// `part` has this rank's extents. The plan talks over its own duplicate of the communicator.
  DistributedPlan(const Exec& exec, const Ranks& ranks, const Problem& part, const Launch& launch = {},
                  Staging staging = Staging::automatic);
  DistributedPlan(DistributedPlan&&) noexcept;
  DistributedPlan& operator=(DistributedPlan&&) noexcept;
  ~DistributedPlan();

  /// The scratch and the message buffers.
  [[nodiscard]] std::size_t workspace_bytes() const;

  /// As Plan::solve; all ranks get the same `status`. On several ranks it waits for `exec`, because MPI must.
  Traffic solve(const Exec& exec, const Matrix<Exec, Real>& matrix, const Array<const Real, Exec>& rhs,
                const Array<Real, Exec>& solution, const Array<Status, Exec>& status, Workspace<Exec>& workspace);

  Traffic solve(const Exec& exec, const Matrix<Exec, Real>& matrix, const Array<Real, Exec>& x,
                const Array<Status, Exec>& status, Workspace<Exec>& workspace) {
    return solve(exec, matrix, x, x, status, workspace);
  }

 private:
  class Solver;
  std::unique_ptr<Solver> solver_;
};

}  // namespace geokos::tdma
