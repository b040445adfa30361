#pragma once
// Whole systems on one rank: what Plan and DistributedPlan both build on.

#include "geokos/core/backend.hpp"
#include "geokos/core/workspace.hpp"
#include "lines.hpp"

namespace geokos::tdma {

template <class Exec, class Real>
struct Local {
  /// The fast path alone, which leaves some systems `flagged` or `overflowed`.
  static void eliminate(const Exec& exec, const Launch& launch, const Systems<Real>& systems,
                        Workspace<Exec>& workspace);
  static void solve(const Exec& exec, const Launch& launch, Method method, const Systems<Real>& systems,
                    Workspace<Exec>& workspace);
  static void mark_solved(const Exec& exec, const Unknowns<Real>& unknowns);
};

}  // namespace geokos::tdma
