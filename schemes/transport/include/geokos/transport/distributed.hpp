// Transport on ranks that split the globe. The target is geokos::transport_distributed.
#pragma once

#include "geokos/core/ranks.hpp"
#include "geokos/transport.hpp"

namespace geokos::transport {

/// A Plan whose arrays hold this rank's cells alone: those of Globe::share. It gives the bits of one rank.
/// All calls are collective, and wait. Each window must begin with `count_steps`. Host threads may not share it.
template <class Exec, class Real = double>
class DistributedPlan : public Plan<Exec, Real> {
 public:
  DistributedPlan(const Exec& exec, const Ranks& ranks, const Globe& globe, std::size_t levels,
                  const Options& options = {});

  /// What this rank has sent so far.
  [[nodiscard]] Traffic traffic() const;
};

}  // namespace geokos::transport
