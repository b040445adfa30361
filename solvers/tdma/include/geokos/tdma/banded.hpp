#pragma once
// Systems beyond real tridiagonal ones: pentadiagonal, of small blocks, or with complex coefficients.
//
// As in geokos/tdma.hpp, elimination without pivoting checks itself, and a system that fails a check is solved again
// with pivoting. Calls enqueue work on `exec` and return.

#include "geokos/core/backend.hpp"
#include "geokos/core/workspace.hpp"
#include "geokos/tdma/array.hpp"

namespace geokos::tdma {

inline constexpr int largest_block = 5;

/// A system along each line of an array, as in Problem.
struct BandedProblem {
  Extents extents;  ///< of the solution
  int axis = 0;     ///< along which the rows lie
  bool periodic = false;
  /// If so, second_lower[i] multiplies x[i-2], and second_upper[i] multiplies x[i+2].
  bool pentadiagonal = false;
  /// The axis along which the unknowns of a block lie, or -1 for none. A coefficient has that axis twice in succession:
  /// for the block's row, and then for its column. Blocks are tridiagonal, and their solution has at most three axes.
  int block_axis = -1;
  std::size_t fourth_extent = 1;
};

/// As Matrix. A second band may leave out the two rows of its corner.
template <class Exec, class Number = double>
struct Bands {
  Array<const Number, Exec> lower, diagonal, upper;
  Array<const Number, Exec> second_lower{}, second_upper{}, shift{};
};

/// `Number` is double, float, or a Kokkos::complex of either.
template <class Exec, class Number = double>
class BandedPlan {
 public:
  BandedPlan(const Exec& exec, const BandedProblem& problem, const Launch& launch = {});

  [[nodiscard]] std::size_t workspace_bytes() const { return workspace_bytes_; }

  /// As Plan::solve. `status` has neither the axis of the rows nor that of the blocks. A singular matrix whose pivots
  /// round to something else than 0 is `uncertain`.
  void solve(const Exec& exec, const Bands<Exec, Number>& bands, const Array<const Number, Exec>& rhs,
             const Array<Number, Exec>& solution, const Array<Status, Exec>& status, Workspace<Exec>& workspace) const;

 private:
  BandedProblem problem_;
  Launch launch_;
  std::size_t workspace_bytes_;
};

}  // namespace geokos::tdma
