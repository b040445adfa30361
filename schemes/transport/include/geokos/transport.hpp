#pragma once
// Many tracers, carried by given transfers of air; docs/science/transport.md has the science.
//
// Arrays are (cell), (cell, level) or (cell, level, tracer), with the cells of a Globe contiguous. Calls check shapes
// (throwing geokos::Error) and enqueue their work on `exec`. They allocate nothing, and only `count_steps` waits.
// Host threads may share a plan, each with its own instance and workspace. `Real` is double or float.

#include <functional>
#include <memory>
#include <optional>

#include "geokos/core/buffer.hpp"
#include "geokos/core/workspace.hpp"
#include "geokos/transport/globe.hpp"
#include "geokos/transport/options.hpp"

namespace geokos {
template <class Exec>
class Tasks;
}

namespace geokos::transport {

/// The air and the tracers, which each step updates in place.
template <class Exec, class Real = double>
struct State {
  Field<Real**, Exec> air_mass{};       ///< [kg]
  Field<Real***, Exec> mixing_ratio{};  ///< [kg kg-1] of any sign
  /// Optional, and only in single precision: what rounding leaves out of each mixing ratio, at first zeros. With it,
  /// emissions and decay count however small they are. See transport/remainder.hpp.
  Field<Real***, Exec> remainder{};
  /// For the schemes with moments: (cell, level, moment_count x tracers), with all tracers of one moment together. They
  /// start as zeros.
  Field<Real***, Exec> moments{};
};

/// The air [kg] that crosses each cell's faces towards higher x, y and level during a whole window.
/// Values at the north pole and after the last level are not used. With one level, `z_transfer` may be left empty.
template <class Exec, class Real = double>
struct Flow {
  Field<const Real**, Exec> x_transfer{}, y_transfer{}, z_transfer{};
};

/// A loss of one tracer, of the first order. Half of it comes before each step, and half after.
template <class Exec, class Real = double>
struct Loss {
  std::size_t tracer = 0;
  double rate = 0;                        ///< [s-1] everywhere
  Field<const Real**, Exec> rates{};      ///< [s-1] optional, and added to that
  std::optional<std::size_t> daughter{};  ///< the tracer that gains what is lost
  double yield = 1;                       ///< [kg kg-1] of the daughter
  Field<Real*, Exec> lost{};              ///< [kg] optional: what each column loses is added to it
};

/// What happens in the middle of each step. Any array may be left empty.
template <class Exec, class Real = double>
struct Physics {
  double duration = 0;                    ///< [s] of the window
  Field<const Real**, Exec> exchange{};   ///< [kg s-1] density x diffusivity x area / distance, to the next level
  Field<const Real**, Exec> emissions{};  ///< [kg s-1] (cell, tracer), into the lowest level
  Field<const Real*, Exec> decay_rate{};  ///< [s-1] of each tracer
  Field<Real**, Exec> decayed{};          ///< [kg] (cell, tracer): what decays is added to it

  /// Enqueues the host's own processes for a step of this many seconds. The workspace is free meanwhile.
  std::function<void(double)> then{};
  /// For `step_back`: (cell, tracer). The sensitivity to emissions, per kg s-1, is added to it.
  Field<Real**, Exec> emission_sensitivity{};
  std::span<const Loss<Exec, Real>> losses{};
};

template <class Exec, class Real>
class Cuts;

/// Advances tracers on one globe with a fixed number of levels.
template <class Exec, class Real = double>
class Plan {
 public:
  Plan(const Exec& exec, const Globe& globe, std::size_t levels, const Options& options = {});

  [[nodiscard]] std::size_t workspace_bytes(const Exec& exec, std::size_t tracers) const;

  /// How many steps the window needs. It waits for `exec`, and throws if the flow would empty a cell or is not finite.
  int count_steps(const Exec& exec, const Field<const Real**, Exec>& air_mass, const Flow<Exec, Real>& flow,
                  Workspace<Exec>& workspace) const;

  /// One of the window's `steps`, which must be at least what `count_steps` gave at its start.
  void step(const Exec& exec, const State<Exec, Real>& state, const Flow<Exec, Real>& flow, int steps,
            const Physics<Exec, Real>& physics, Workspace<Exec>& workspace) const;

  /// The adjoint of `step`, with the same flow, steps and physics. It takes the air back too. The state's tracers are
  /// sensitivities to tracer mass, and emissions are not used. `Physics::then` must be the adjoint of the forward one.
  /// Throws unless the advection is linear.
  void step_back(const Exec& exec, const State<Exec, Real>& state, const Flow<Exec, Real>& flow, int steps,
                 const Physics<Exec, Real>& physics, Workspace<Exec>& workspace) const;

  /// The whole window. Returns the number of steps. `before_step` may throw to stop it.
  int advance(const Exec& exec, const State<Exec, Real>& state, const Flow<Exec, Real>& flow,
              const Physics<Exec, Real>& physics, Workspace<Exec>& workspace,
              const std::function<void()>& before_step = {}) const {
    const int steps = count_steps(exec, state.air_mass, flow, workspace);
    for (int n = 0; n < steps; ++n) {
      if (before_step) before_step();
      step(exec, state, flow, steps, physics, workspace);
    }
    return steps;
  }

 protected:
  /// Null `cuts` leave the globe whole.
  Plan(const Exec& exec, const Globe& globe, std::size_t levels, const Options& options,
       std::shared_ptr<Cuts<Exec, Real>> cuts);
  [[nodiscard]] const Cuts<Exec, Real>* cuts() const { return cuts_.get(); }

 private:
  void check_step(const Exec& exec, const State<Exec, Real>& state, const Flow<Exec, Real>& flow, int steps,
                  const Physics<Exec, Real>& physics, Workspace<Exec>& workspace) const;
  auto sweeps_of(const Tasks<Exec>& tasks, const State<Exec, Real>& state, const Flow<Exec, Real>& flow, int steps,
                 bool is_adjoint, Workspace<Exec>& workspace) const;

  Globe globe_;
  std::size_t levels_;
  Options options_;
  std::shared_ptr<Cuts<Exec, Real>> cuts_;
  ItemRange cells_;
  Buffer<std::array<Globe::Face, 2>, Exec> inflow_faces_;
};

}  // namespace geokos::transport
