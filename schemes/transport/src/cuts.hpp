#pragma once
// What a plan asks of the other ranks, if they split the globe. distributed.cpp does it, so that no other file needs
// MPI.

#include <climits>

#include "stages.hpp"

namespace geokos::transport {

template <class Exec, class Real>
class Cuts {
 public:
  virtual ~Cuts() = default;

  ItemRange cells;
  /// Of this rank's cells. A face of another rank has the axis 2, and its place among the `foreign_inflows`.
  std::vector<std::array<Globe::Face, 2>> inflow_faces;
  int steps_without_cycles = INT_MAX;  ///< in the window at hand
  Traffic traffic;

  [[nodiscard]] virtual std::size_t workspace_bytes(const Tasks<Exec>& tasks, std::size_t tracers) const = 0;

  // All of these are collective.
  /// If `work` throws on any rank, all throw.
  virtual void together(const std::function<void()>& work) = 0;
  virtual void take_largest(std::span<int> values) = 0;
  virtual void add_up(std::span<double> values) = 0;
  /// (level, face), with the levels contiguous.
  virtual const Real* foreign_inflows(const Tasks<Exec>& tasks, const Flow<Exec, Real>& flow,
                                      typename Workspace<Exec>::Frame& frame) = 0;
  /// Makes the horizontal sweep of this number, by calls of `carry` on this rank's parts of the lines.
  virtual void sweep(const Tasks<Exec>& tasks, std::size_t number, const State<Exec, Real>& state,
                     const Flow<Exec, Real>& flow, Real share, bool may_need_cycles, Workspace<Exec>& workspace,
                     const std::function<void(const Move<Real>&)>& carry) = 0;
};

}  // namespace geokos::transport
