// Advances a window: checks the arrays, finds the number of steps n, and runs each step as X Y Z, physics, Z Y X. Each
// sweep moves 1/(2n) of its direction's air. The symmetric order cancels the first-order error of splitting.

#include "count_steps.hpp"
#include "departures.hpp"
#include "line.hpp"
#include "stages.hpp"

namespace geokos::transport {
namespace {

template <class View>
void check_shape(const char* name, const View& field, std::initializer_list<std::size_t> expected,
                 Presence presence = Presence::required) {
  if (field.data() == nullptr && field.size() == 0 && presence == Presence::optional) return;
  bool fits = field.data() != nullptr || field.size() == 0;
  for (std::size_t axis = 0; axis < expected.size(); ++axis)
    fits = fits && field.extent(axis) == expected.begin()[axis];
  if (fits) return;
  std::string found, wanted;
  for (std::size_t axis = 0; axis < expected.size(); ++axis) {
    found += concat(axis > 0 ? ", " : "", field.extent(axis));
    wanted += concat(axis > 0 ? ", " : "", expected.begin()[axis]);
  }
  fail("geokos::transport: ", name, field.data() == nullptr ? " is a null pointer with" : " has", " extents (", found,
       "); expected (", wanted, ")");
}

template <class Exec, class Real>
void check_air(const Field<const Real**, Exec>& mass, const Flow<Exec, Real>& flow, std::size_t cells,
               std::size_t levels) {
  check_shape("air_mass", mass, {cells, levels});
  check_shape("x_transfer", flow.x_transfer, {cells, levels});
  check_shape("y_transfer", flow.y_transfer, {cells, levels});
  check_shape("z_transfer", flow.z_transfer, {cells, levels}, levels > 1 ? Presence::required : Presence::optional);
}

template <class Exec, class Real>
void check_losses(std::span<const Loss<Exec, Real>> losses, std::size_t cells, std::size_t levels,
                  std::size_t tracers) {
  for (const Loss<Exec, Real>& loss : losses) {
    check_shape("a loss's rates", loss.rates, {cells, levels}, Presence::optional);
    check_shape("a loss's lost", loss.lost, {cells}, Presence::optional);
    if (loss.tracer >= tracers || loss.daughter >= tracers || loss.daughter == loss.tracer)
      fail("geokos::transport: a loss is of tracer ", loss.tracer, loss.daughter ? concat(", to ", *loss.daughter) : "",
           "; expected different ones of the ", tracers, ", counted from 0");
  }
}

/// A fault that one rank finds must stop all.
template <class Exec, class Real>
void check_on_all(Cuts<Exec, Real>* cuts, const auto& check) {
  cuts == nullptr ? check() : cuts->together(check);
}

/// The sweeps of one step.
template <class Exec, class Real>
struct StepSweeps {
  Tasks<Exec> tasks;
  Sweeps sweeps;
  Advection advection;
  const State<Exec, Real>& state;
  const Flow<Exec, Real>& flow;
  int steps;
  bool is_adjoint;
  Cuts<Exec, Real>* cuts;
  Workspace<Exec>& workspace;

  /// With `is_joined`, the first half makes its last sweep twice, and the second half leaves it out.
  void run_first_half(bool is_joined) const {
    for (const Sweep& sweep : sweeps) run(sweep, is_joined && &sweep + 1 == sweeps.end() ? 2 : 1);
  }
  void run_second_half(bool is_joined) const {
    for (const Sweep* sweep = sweeps.end() - (is_joined ? 1 : 0); sweep != sweeps.begin();) run(*--sweep, 1);
  }

  void run(const Sweep& sweep, int times) const {
    const auto share = static_cast<Real>((is_adjoint ? -0.5 : 0.5) / steps);
    const auto carry = [this](const Move<Real>& move) {
      const auto by = is_adjoint || state.moments.size() > 0 ? run_moment_sweep<Exec, Real> : run_sweep<Exec, Real>;
      by(tasks, move, advection, state, flow, workspace);
    };
    if (cuts == nullptr || sweep.is_vertical()) {
      carry({sweep, share, times});
      return;
    }
    for (int time = 0; time < times; ++time)
      cuts->sweep(tasks, &sweep - sweeps.begin(), state, flow, share, is_adjoint || steps < cuts->steps_without_cycles,
                  workspace, carry);
  }
};

}  // namespace

template <class Exec, class Real>
Plan<Exec, Real>::Plan(const Exec& exec, const Globe& globe, std::size_t levels, const Options& options)
    : Plan(exec, globe, levels, options, nullptr) {}

template <class Exec, class Real>
Plan<Exec, Real>::Plan(const Exec& exec, const Globe& globe, std::size_t levels, const Options& options,
                       std::shared_ptr<Cuts<Exec, Real>> cuts)
    : globe_(globe), levels_(levels), options_(options), cuts_(std::move(cuts)) {
  naming("geokos::transport", [&] { globe.check(); });
  if (levels == 0 || levels > 10'000) fail("geokos::transport: there are ", levels, " levels; expected 1 to 10000");
  shape_on(exec, options.launch);
  cells_ = cuts_ ? cuts_->cells : ItemRange{0, globe.cells()};
  inflow_faces_ = {exec, cuts_ ? cuts_->inflow_faces : globe.inflow_faces()};
}

template <class Exec, class Real>
std::size_t Plan<Exec, Real>::workspace_bytes(const Exec& exec, std::size_t tracers) const {
  const Tasks tasks(exec, options_.launch);
  std::size_t most = std::max(footprint<StepCount>(1),
                              column_bytes<Exec, Real>(exec, options_.launch, {cells_.count, levels_, tracers}));
  for (const Sweep& sweep : Sweeps(globe_, static_cast<int>(levels_), cells_.count)) {
    most = std::max({most, sweep_bytes<Exec, Real>(tasks, sweep),
                     is_linear(options_.advection) ? moment_sweep_bytes<Exec, Real>(tasks, sweep) : 0});
  }
  return most + footprint<Real>(tracers) + footprint<double>(background_samples * tracers) +
         (cuts_ ? cuts_->workspace_bytes(tasks, tracers) : 0);
}

template <class Exec, class Real>
int Plan<Exec, Real>::count_steps(const Exec& exec, const Field<const Real**, Exec>& air_mass,
                                  const Flow<Exec, Real>& flow, Workspace<Exec>& workspace) const {
  using Given = Array3d<const Real>;
  const DefaultFloatingPoint environment;
  const std::size_t cells = cells_.count;
  check_on_all(cuts_.get(), [&] { check_air(air_mass, flow, cells, levels_); });
  const bool has_poles = globe_.kind == Globe::Kind::latlon;
  const Tasks tasks(exec, options_.launch);
  typename Workspace<Exec>::Frame frame(workspace);
  CountSteps<Real> kernel{Given::of(air_mass),
                          Given::of(flow.x_transfer),
                          Given::of(flow.y_transfer),
                          Given::of(flow.z_transfer),
                          inflow_faces_.data(),
                          cells,
                          has_poles && cells_.end() == globe_.cells() ? cells - globe_.nx : cells,
                          static_cast<int>(levels_),
                          has_poles ? 4.0 / most_cycles : 1,
                          frame.template take<StepCount*>("the count of steps", 1).data(),
                          cuts_ ? cuts_->foreign_inflows(tasks, flow, frame) : nullptr,
                          cuts_ != nullptr};
  StepCount step_count;
  const auto survey = [&] {
    enqueue_copy(exec, kernel.step_count, &step_count, sizeof step_count);
    tasks.template packs<RegisterPack<double>, CountSteps<Real>::run_length>("geokos::transport::count_steps", cells,
                                                                             levels_, kernel);
    enqueue_copy(exec, &step_count, kernel.step_count, sizeof step_count);
    compat::fence(exec, "geokos::transport::count_steps");
  };
  check_on_all(cuts_.get(), [&] {
    survey();
    if (step_count.bad_cell == INT_MAX) return;
    kernel.seeks_level = true;
    survey();
    fail("geokos::transport: cell ", cells_.first + step_count.bad_cell, ", level ", step_count.bad_level,
         " (from 0) has no air before or after the window, or a transfer that is not ", "finite or needs over ",
         most_steps, " steps; expected transfers in kg that balance the change of the air mass");
  });
  if (!cuts_) return step_count.steps;
  std::array counts{step_count.steps, step_count.steps_without_cycles};
  cuts_->take_largest(counts);
  cuts_->steps_without_cycles = counts[1];
  return counts[0];
}

template <class Exec, class Real>
void Plan<Exec, Real>::check_step(const Exec& exec, const State<Exec, Real>& state, const Flow<Exec, Real>& flow,
                                  int steps, const Physics<Exec, Real>& physics, Workspace<Exec>& workspace) const {
  const std::size_t cells = cells_.count, tracers = state.mixing_ratio.extent(2);
  check_air<Exec, Real>(state.air_mass, flow, cells, levels_);
  if (tracers > 0 || state.mixing_ratio.data() != nullptr)
    check_shape("mixing_ratio", state.mixing_ratio, {cells, levels_, tracers});
  check_shape("remainder", state.remainder, {cells, levels_, tracers}, Presence::optional);
  if (state.remainder.size() > 0 && !std::is_same_v<Real, float>)
    fail("geokos::transport: remainder is given in double precision; expected one only in single");
  const std::size_t planes = moment_count(options_.advection) * tracers;
  check_shape("moments", state.moments, {cells, levels_, planes}, planes > 0 ? Presence::required : Presence::optional);
  check_shape("emission_sensitivity", physics.emission_sensitivity, {cells, tracers}, Presence::optional);
  check_shape("exchange", physics.exchange, {cells, levels_}, Presence::optional);
  check_shape("emissions", physics.emissions, {cells, tracers}, Presence::optional);
  check_shape("decay_rate", physics.decay_rate, {tracers}, Presence::optional);
  check_shape("decayed", physics.decayed, {cells, tracers}, Presence::optional);
  if (steps < 1) fail("geokos::transport: steps is ", steps, "; expected what count_steps gives, or more");
  check_losses(physics.losses, cells, levels_, tracers);
  const bool takes_time = has_column_physics(physics, levels_) || physics.then || !physics.losses.empty();
  if (takes_time && !(physics.duration > 0 && physics.duration < HUGE_VAL))
    fail("geokos::transport: duration is ", physics.duration, "; expected the window's length in seconds");
  workspace.require("a step of transport", workspace_bytes(exec, tracers));
}

template <class Exec, class Real>
auto Plan<Exec, Real>::sweeps_of(const Tasks<Exec>& tasks, const State<Exec, Real>& state, const Flow<Exec, Real>& flow,
                                 int steps, bool is_adjoint, Workspace<Exec>& workspace) const {
  const Sweeps sweeps(globe_, static_cast<int>(levels_), cells_.count);
  return StepSweeps<Exec, Real>{tasks, sweeps,     options_.advection, state,    flow,
                                steps, is_adjoint, cuts_.get(),        workspace};
}

template <class Exec, class Real>
void Plan<Exec, Real>::step(const Exec& exec, const State<Exec, Real>& state, const Flow<Exec, Real>& flow, int steps,
                            const Physics<Exec, Real>& physics, Workspace<Exec>& workspace) const {
  const DefaultFloatingPoint environment;
  check_on_all(cuts_.get(), [&] {
    check_step(exec, state, flow, steps, physics, workspace);
    if (physics.emission_sensitivity.size() > 0)
      fail("geokos::transport: emission_sensitivity is given; expected it only for a step back");
  });
  const Tasks tasks(exec, options_.launch);
  const auto sweeps = sweeps_of(tasks, state, flow, steps, /*is_adjoint=*/false, workspace);
  const bool joins_halves = !physics.then && !has_column_physics(physics, levels_);
  const double seconds = physics.duration / steps;
  const auto departing = [&](const auto& stages) {
    as_departures(tasks, state, physics, seconds, globe_.cells(), cuts_.get(), workspace, stages);
  };
  run_losses(tasks, state, physics, seconds / 2, false, false);
  departing([&](const Real* background) {
    sweeps.run_first_half(joins_halves);
    run_columns(exec, options_, state, physics, background, seconds, workspace);
    run_moment_columns(exec, options_, state, physics, seconds, workspace);
    if (!physics.then) sweeps.run_second_half(joins_halves);
  });
  if (physics.then) {
    physics.then(seconds);  // it sees whole mixing ratios
    departing([&](const Real* /*background*/) { sweeps.run_second_half(false); });
  }
  run_losses(tasks, state, physics, seconds / 2, true, false);
}

// A step reads the same backward, but for `then`. Diffusion and decay are their own adjoints.
template <class Exec, class Real>
void Plan<Exec, Real>::step_back(const Exec& exec, const State<Exec, Real>& state, const Flow<Exec, Real>& flow,
                                 int steps, const Physics<Exec, Real>& physics, Workspace<Exec>& workspace) const {
  const DefaultFloatingPoint environment;
  if (!is_linear(options_.advection)) naming("geokos::transport", [&] { require_linear(options_.advection); });
  check_on_all(cuts_.get(), [&] {
    check_step(exec, state, flow, steps, physics, workspace);
    if (state.remainder.size() > 0) fail("geokos::transport: remainder is given; expected none for a step back");
  });
  const Physics<Exec, Real> unforced{
      physics.duration, physics.exchange, {}, physics.decay_rate, {}, {}, physics.emission_sensitivity};
  const Tasks tasks(exec, options_.launch);
  const auto sweeps = sweeps_of(tasks, state, flow, steps, /*is_adjoint=*/true, workspace);
  const double seconds = physics.duration / steps;
  run_losses(tasks, state, physics, seconds / 2, false, true);
  sweeps.run_first_half(false);
  if (physics.then) physics.then(seconds);
  run_columns<Exec, Real>(exec, options_, state, unforced, nullptr, seconds, workspace);
  run_moment_columns(exec, options_, state, unforced, seconds, workspace);
  sweeps.run_second_half(false);
  run_losses(tasks, state, physics, seconds / 2, true, true);
}

#define GEOKOS_INSTANTIATE_PLAN(Exec) \
  template class Plan<Exec, double>;  \
  template class Plan<Exec, float>;
GEOKOS_FOR_EACH_BACKEND(GEOKOS_INSTANTIATE_PLAN)

}  // namespace geokos::transport
