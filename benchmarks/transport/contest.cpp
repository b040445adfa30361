#include "contest.hpp"

#include "geokos/core/dispatch.hpp"
#include "geokos/core/tasks.hpp"
#include "geokos/transport.hpp"
#include "timing.hpp"
#include "triad.hpp"

namespace geokos::driver {
namespace {

template <class Exec, class Real>
class Stepper {
 public:
  Stepper(const Exec& exec, const TransportTrial& trial, const Launch& launch, std::size_t tracers)
      : exec_(exec),
        trial_(trial),
        launch_(launch),
        cells_(trial.globe.cells()),
        levels_(trial.levels.count()),
        leading_(padded_leading(cells_)),
        memory_(leading_ * levels_ * (4 + tracers)) {
    const std::array air{&trial.air_mass, &trial.transfers.x, &trial.transfers.y, &trial.transfers.z};
    std::vector<Real> padded(leading_ * levels_);
    for (std::size_t n = 0; n < air.size() + tracers; ++n) {
      const std::vector<double>& values = n < air.size() ? *air.at(n) : trial.ratios;
      for (std::size_t k = 0; k < levels_ && n <= air.size(); ++k)
        std::copy_n(&values[k * cells_], cells_, &padded[k * leading_]);
      enqueue_copy(exec, plane(n), padded.data(), padded.size() * sizeof(Real));
      compat::fence(exec, "geokos::bench");
    }
  }

  /// One whole window, with its count of steps. Moments take the planes after the tracers.
  std::function<void()> work(transport::Advection advection, std::size_t tracers, bool is_adjoint = false) {
    const auto plan = std::make_shared<transport::Plan<Exec, Real>>(
        exec_, trial_.globe, levels_, transport::Options{.advection = advection, .launch = launch_});
    const auto workspace = std::make_shared<Workspace<Exec>>(exec_, plan->workspace_bytes(exec_, tracers));
    const auto field = [&](std::size_t n) { return padded_field<Real**, Exec>(plane(n), cells_, leading_, levels_); };
    const auto planes = [&](std::size_t first, std::size_t count) {
      return padded_field<Real***, Exec>(plane(first), cells_, leading_, levels_, count);
    };
    transport::State<Exec, Real> state{field(0), planes(4, tracers)};
    if (moment_count(advection) > 0) state.moments = planes(4 + tracers, moment_count(advection) * tracers);
    const transport::Flow<Exec, Real> flow{field(1), field(2), field(3)};
    steps = plan->count_steps(exec_, state.air_mass, flow, *workspace);
    if (is_adjoint)
      return [=, this] {
        for (int n = 0; n < steps; ++n) plan->step_back(exec_, state, flow, steps, {}, *workspace);
      };
    return [=, this] { plan->advance(exec_, state, flow, {}, *workspace); };
  }

  [[nodiscard]] std::size_t updates(std::size_t tracers) const { return cells_ * levels_ * tracers * 6 * steps; }
  int steps = 1;

 private:
  Real* plane(std::size_t n) const { return memory_.data() + n * leading_ * levels_; }

  Exec exec_;
  const TransportTrial& trial_;
  Launch launch_;
  std::size_t cells_, levels_, leading_;
  Buffer<Real, Exec> memory_;
};

/// A sweep reads and writes each tracer. All tracers share the air, which it reads and writes, and the flux.
Work sweep_work(std::size_t tracers, double operations, bool is_single) {
  return {(is_single ? 4 : 8) * (2 + 3 / static_cast<double>(tracers)), operations, is_single};
}

template <class Exec>
void time_schemes(const Exec& exec, const TransportTrial& trial, const Launch& launch, const Turns& turns,
                  BenchResult& result) {
  using enum transport::Advection;
  constexpr std::array names{"ppm, 16 tracers", "slopes, 16 tracers", "upwind, 16 tracers", "ppm, 16 tracers, single"};
  if (std::ranges::none_of(names, [&](const char* name) { return turns.wants(name); })) return;
  // Each of its arrays is as large as the 16 tracers together.
  const Triad triad(Tasks(exec, launch), turns.only.empty() ? 16 * trial.air_mass.size() : 1);
  Stepper<Exec, double> doubles(exec, trial, launch, 16);
  Stepper<Exec, float> singles(exec, trial, launch, 16);
  const auto best = best_in_turns(exec, turns,
                                  {{"triad", triad},
                                   {names[0], doubles.work(ppm, 16)},
                                   {names[1], doubles.work(slopes, 16)},
                                   {names[2], doubles.work(upwind, 16)},
                                   {names[3], singles.work(ppm, 16)}});
  const std::size_t updates = doubles.updates(16);
  const std::array least{sweep_work(16, 35, false), sweep_work(16, 0, false), sweep_work(16, 0, false),
                         sweep_work(16, 35, true)};
  for (std::size_t n = 0; n < names.size(); ++n)
    result.rows.push_back({names.at(n), updates, best.at(n + 1), "a triad element",
                           best[0] * static_cast<double>(updates) / static_cast<double>(triad.length()), NAN,
                           least.at(n)});
}

template <class Exec>
void time_counts(const Exec& exec, const TransportTrial& trial, const Launch& launch, const Turns& turns,
                 BenchResult& result) {
  constexpr std::array<std::size_t, 3> counts{1, 12, 50};
  const auto name = [&](std::size_t n) { return concat("ppm, ", counts.at(n), " fused"); };
  std::size_t most = 0;
  for (std::size_t n = 0; n < counts.size(); ++n) most = turns.wants(name(n)) ? counts.at(n) : most;
  if (most == 0) return;
  Stepper<Exec, double> many(exec, trial, launch, most);
  const auto with = [&](std::size_t n) {
    return Case{name(n), many.work(transport::Advection::ppm, std::min(counts.at(n), most))};
  };
  const auto best = best_in_turns(exec, turns, {with(0), with(1), with(2)});
  for (std::size_t n = 0; n < counts.size(); ++n)
    result.rows.push_back({name(n), many.updates(counts.at(n)), best.at(n), "one at a time",
                           best[0] * static_cast<double>(counts.at(n)), NAN, sweep_work(counts.at(n), 35, false)});
}

template <class Exec>
void time_moments(const Exec& exec, const TransportTrial& trial, const Launch& launch, const Turns& turns,
                  BenchResult& result) {
  using enum transport::Advection;
  constexpr std::size_t tracers = 4;
  constexpr std::array names{"ppm, 4 tracers", "first moments", "second moments", "second moments, adjoint"};
  if (std::ranges::none_of(names, [&](const char* name) { return turns.wants(name); })) return;
  Stepper<Exec, double> stepper(exec, trial, launch, tracers * (1 + moment_count(second_moments)));
  const auto best = best_in_turns(exec, turns,
                                  {{names[0], stepper.work(ppm, tracers)},
                                   {names[1], stepper.work(first_moments, tracers)},
                                   {names[2], stepper.work(second_moments, tracers)},
                                   {names[3], stepper.work(second_moments, tracers, true)}});
  for (std::size_t n = 1; n < names.size(); ++n) {
    const bool is_adjoint = n == 3;
    const std::size_t planes = 1 + moment_count(n == 1 ? first_moments : second_moments);
    result.rows.push_back({names.at(n), stepper.updates(tracers), best.at(n), is_adjoint ? "forward" : "ppm",
                           best.at(is_adjoint ? 2 : 0), NAN,
                           Work{8 * (2 * static_cast<double>(planes) + 3.0 / tracers), 0, false}});
  }
}

}  // namespace

TransportTrial::TransportTrial(int resolution, std::size_t level_count)
    : globe(transport::Globe::of(transport::Globe::Kind::cubed_sphere, resolution)) {
  const transport::Case flow(transport::CaseKind::dcmip11, globe, level_count);
  levels = flow.levels();
  air_mass = flow.air_mass();
  ratios = transport::initial_ratios("hills", globe, levels);
  flow.find_transfers(100'000, 100'900, transfers);
}

void run_transport_contest(const TransportTrial& trial, Backend backend, const Launch& launch, const Turns& turns,
                           BenchResult& result) {
  with_backend(backend, [&](const auto& exec) {
    time_schemes(exec, trial, launch, turns, result);
    time_counts(exec, trial, launch, turns, result);
    time_moments(exec, trial, launch, turns, result);
  });
}

}  // namespace geokos::driver
