// Moves transport's tracers by convective plumes, with the tracer step of Zhang and McFarlane's scheme.
// Call `run` from Physics::then. The target is geokos::transport_convection.
#pragma once

#include "geokos/core/tasks.hpp"
#include "geokos/transport.hpp"
#include "geokos/transport/drafts.hpp"

namespace geokos::transport {

/// Mixes tracers by the updrafts and downdrafts of convection.
template <class Exec, class Real = double>
class ConvectiveMixing {
 public:
  /// `areas` [m2] are the cells'. Levels run from the top.
  ConvectiveMixing(const Exec& exec, const Launch& launch, Values areas, std::size_t levels, std::size_t tracers,
                   double gravity);

  [[nodiscard]] std::size_t workspace_bytes() const;
  /// Copies a window's plumes to the back end, and waits.
  void load(const Drafts& drafts);
  /// Enqueues this many seconds of mixing, in parts that each exchange at most half of any layer's air.
  void run(const State<Exec, Real>& state, double seconds, Workspace<Exec>& workspace) const;

 private:
  void run_columns(const State<Exec, Real>& state, std::size_t first, int parts, double seconds,
                   Workspace<Exec>& workspace) const;

  Tasks<Exec> tasks_;
  Launch launch_;
  Grid grid_;
  std::size_t width_;
  double gravity_;
  Buffer<double, Exec> areas_;
  Buffer<int, Exec> top_, base_;
  std::array<Buffer<double, Exec>, 5> fluxes_;  ///< the three amounts, and the two mass fluxes
  double fastest_turnover_ = 0;
};

}  // namespace geokos::transport
