// Moves transport's tracers by convective plumes, which are linear in the tracer and keep its bounds.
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
  /// `areas` [m2] are the cells'. Levels run from the top. The plumes do not depend on `gravity`.
  /// Without moments it needs a fifth less memory.
  ConvectiveMixing(const Exec& exec, const Launch& launch, Values areas, std::size_t levels, std::size_t tracers,
                   double gravity, bool has_moments = true);

  [[nodiscard]] std::size_t workspace_bytes() const;
  /// Copies a window's plumes to the back end, and waits.
  void load(const Drafts& drafts);
  /// The same, but `run` is then the adjoint, for `Plan::step_back`.
  void load_adjoint(const Drafts& drafts);
  /// Enqueues this many seconds of mixing, in parts that each exchange at most half of any layer's air.
  void run(const State<Exec, Real>& state, double seconds, Workspace<Exec>& workspace) const;

 private:
  void load_plumes(const Drafts& drafts, bool is_adjoint);
  void mix(const State<Exec, Real>& state, double seconds, Workspace<Exec>& workspace) const;

  PastFinalize<Tasks<Exec>> tasks_;
  Grid grid_;
  std::size_t width_;  ///< the columns of one launch
  Buffer<double, Exec> areas_;
  std::array<Buffer<double, Exec>, 4> plumes_;  ///< the mass flux and the inflow's share, of the updraft and downdraft
  Buffer<double, Exec> leaving_;                ///< [kg m-2 s-1] the air that leaves each layer
  int highest_level_ = 0;                       ///< that any plume reaches
  double fastest_turnover_ = 0;
};

}  // namespace geokos::transport
