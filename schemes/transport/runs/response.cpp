#include "geokos/transport/response.hpp"

#include "geokos/core/error.hpp"

namespace geokos::transport {

Response::Response(Windows& windows, Carriage carriage, Cargo cargo, Sampler& sampler, std::size_t period,
                   std::vector<double> first_air)
    : windows_(windows),
      carriage_(std::move(carriage)),
      cargo_(std::move(cargo)),
      sampler_(sampler),
      period_(period),
      areas_(air_of(windows.header(), windows.share()).areas),
      first_air_(std::move(first_air)),
      steps_(windows.header().windows) {
  require_linear(carriage_.options.advection);
  if (cargo_.tracers.size() != 1 || cargo_.tracers[0].daughter || cargo_.keeps_remainder || period == 0)
    fail("geokos::transport::Response: expected one tracer, with no daughter or remainder, and a period of windows");
}

double Response::bytes_of_a_side() const {
  return 8.0 * static_cast<double>(3 * unknowns() + first_air_.size() + 2 * sampler_.size());
}

std::size_t Response::most_sides() const { return Carrier::most_tracers(windows_, carriage_, bytes_of_a_side()); }

void Response::with_carrier(std::size_t sides, const std::function<void(Carrier&)>& work) {
  Cargo cargo = cargo_;
  cargo.tracers.assign(sides, cargo_.tracers[0]);
  Carrier carrier(windows_, carriage_, cargo, static_cast<double>(sides) * bytes_of_a_side());
  work(carrier);
  const CarrierTimes& more = carrier.times();
  times_ = {times_.compute + more.compute, times_.read + more.read, times_.transfer + more.transfer};
}

std::vector<double> Response::samples(std::size_t sides, Values fluxes, Values initial) {
  const std::size_t cells = areas_.size();
  std::vector<double> found(sides * sampler_.size()), emissions(fluxes.empty() ? 0 : sides * cells);
  with_carrier(sides, [&](Carrier& carrier) {
    HeldState& state = carrier.state();
    state.set_air(first_air_);
    const std::vector<double> zeros(initial.empty() ? first_air_.size() : 0);
    for (std::size_t side = 0; side < sides; ++side)
      state.set_tracer(side, initial.empty() ? zeros : initial.subspan(side * first_air_.size(), first_air_.size()));
    for (std::size_t window = 0; window < steps_.size(); ++window) {
      for (std::size_t i = 0; i < emissions.size(); ++i)
        emissions[i] = areas_[i % cells] * fluxes[i / cells * unknowns() + window / period_ * cells + i % cells];
      carrier.load(window, emissions);
      steps_[window] =
          carrier.advance([&](int done, int steps) { sampler_.sample({window, done, steps}, state, found); });
    }
    state.get_air(last_air_);
  });
  sampler_.finish(found);
  return found;
}

Response::Sensitivities Response::sensitivities(std::size_t sides, Values weights, bool wants_initial) {
  if (last_air_.empty()) samples(0, {}, {});
  std::size_t needed = 0;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    if (const std::size_t n = i % sampler_.size(); weights[i] != 0 && sampler_.is_in_run(n))
      needed = std::max(needed, sampler_.windows_of(n).end());
  }
  Sensitivities found;
  with_carrier(sides, [&](Carrier& carrier) {
    const std::size_t cells = areas_.size();
    found.fluxes.resize(sides * unknowns());
    HeldState& state = carrier.state();
    state.set_air(last_air_);
    std::vector<double> values(first_air_.size());
    for (std::size_t side = 0; side < sides; ++side) state.set_tracer(side, values);
    for (std::size_t window = steps_.size(); window > needed; --window)
      carrier.go_back(window - 1, steps_[window - 1], {});
    for (std::size_t window = needed; window-- > 0;) {
      carrier.go_back(window, steps_[window],
                      [&](int done, int steps) { sampler_.force({window, done, steps}, state, weights); });
      const std::vector<double> per_rate = state.emission_sensitivity();
      for (std::size_t i = 0; i < per_rate.size(); ++i)
        found.fluxes[i / cells * unknowns() + window / period_ * cells + i % cells] += areas_[i % cells] * per_rate[i];
    }
    for (std::size_t side = 0; wants_initial && side < sides; ++side) {
      state.get_tracer(side, values);
      std::ranges::transform(values, first_air_, std::back_inserter(found.initial), std::multiplies<>());
    }
  });
  return found;
}

}  // namespace geokos::transport
