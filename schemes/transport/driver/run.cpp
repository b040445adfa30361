#include "run.hpp"

#include <algorithm>
#include <cmath>

namespace geokos::driver {

Timings operator+(Timings timings, const transport::CarrierTimes& more) {
  return {timings.compute + more.compute, timings.read + more.read, timings.write, timings.transfer + more.transfer};
}

StateFile::StoredAir RunPlan::first_air() const {
  StateFile::StoredAir air{{}, 0, 0};
  part.share.ranks.together(
      [&] { air = restart != nullptr ? restart->air(windows) : StateFile::StoredAir{windows.air_mass(0), 0, 0}; });
  return air;
}

TransportRun::TransportRun(const RunPlan& plan)
    : plan_(plan),
      header_(plan.windows.header()),
      ranks_(plan_.part.ranks),
      share_(plan_.part.share),
      own_(plan.part.tracers),
      areas_(air_of(header_, share_).areas) {}

Timings TransportRun::run(io::Sink* sink) {
  ranks_.together([&] { start(sink); });
  skip_saved_windows();
  Progress progress(header_.windows - budgets_.windows);
  try {
    while (budgets_.windows < header_.windows) {
      ranks_.together([&] { run_window(); });
      save_if_due();
      skip_saved_windows();
      progress.advance(1);
    }
  } catch (const Error& error) {
    if ((error.cause() != Error::Cause::interrupted && !was_interrupted()) || last_saved_ == 0) throw;
    throw Error(concat("interrupted; the same command resumes after window ", last_saved_), Error::Cause::interrupted);
  }
  return timings_ + carrier_->times();
}

std::vector<double> TransportRun::samples() const {
  std::vector<double> all = budgets_.samples;
  plan_.sampler->finish(all);
  return all;
}

std::unique_ptr<io::PendingFile> TransportRun::prepare_restart(const std::filesystem::path& path) {
  const Budgets lasting{budgets_.windows, budgets_.steps, budgets_.drift, budgets_.emitted, budgets_.decayed};
  return prepare_state_file(path, header_, plan_.tracers, concat("geokos ", version), state(), lasting, plan_.part);
}

const FluxCorrection* TransportRun::correction_of(std::size_t n) const {
  return plan_.correction != nullptr && plan_.correction->tracer == own_.first + n ? plan_.correction : nullptr;
}

void TransportRun::start(io::Sink* sink) {
  transport::Cargo cargo = cargo_of(plan_.tracers, own_, plan_.windows);
  cargo.keeps_remainder =
      plan_.carriage.single_precision && std::ranges::any_of(plan_.tracers, &Tracer::has_slow_sources);
  const std::size_t values = share_.cells.count * header_.levels(),
                    sums = plan_.results != nullptr && plan_.settings.wants_means ? 1 + own_.count : 0,
                    samples = plan_.sampler != nullptr ? own_.count * plan_.sampler->size() : 0;
  carrier_ = std::make_unique<transport::Carrier>(plan_.windows, plan_.carriage, cargo,
                                                  8 * static_cast<double>(sums * values + 2 * samples));
  {
    const Stopwatch watch(timings_.read);
    set_first_state();
    budgets_.samples.resize(samples);
    budgets_.sums.resize(sums);
  }
  if (plan_.results != nullptr) plan_.results->start(plan_.part, sink);
  record_if_due();
}

void TransportRun::set_first_state() {
  const StateFile::StoredAir air = plan_.first_air();
  state().set_air(air.mass);
  budgets_ = {0, air.steps, air.drift, std::vector<double>(own_.count), std::vector<double>(own_.count)};
  share_.ranks.together([&] {
    std::vector<double> ratios;
    for (std::size_t n = 0; n < own_.count; ++n) {
      stop_if_interrupted();
      if (plan_.restart == nullptr || !plan_.restart->give_tracer(own_.first + n, share_, state(), n, budgets_))
        state().set_tracer(n, tracer(n).initial_ratios(air.mass, share_));
      if (correction_of(n) == nullptr) continue;
      state().get_tracer(n, ratios);
      for (double& ratio : ratios) ratio += plan_.correction->offset;
      state().set_tracer(n, ratios);
    }
  });
}

void TransportRun::record_if_due() {
  const Stopwatch watch(timings_.write);
  if (plan_.results != nullptr && plan_.results->is_due(budgets_.windows)) plan_.results->record(state(), budgets_);
}

/// It goes from snapshot to snapshot, so a damaged one costs only the windows before it.
void TransportRun::skip_saved_windows() {
  while (plan_.checkpoints != nullptr && plan_.results->is_due(budgets_.windows)) {
    if (const Stopwatch watch(timings_.read);
        !plan_.checkpoints->load_latest(plan_.results->next_due(budgets_.windows), state(), budgets_, plan_.part))
      return;
    for (std::size_t i = 0; i < budgets_.samples.size(); ++i) {
      if (!plan_.sampler->is_own(i % plan_.sampler->size())) budgets_.samples[i] = 0;
    }
    resumed_after_ = last_saved_ = budgets_.windows;
    ranks_.together([&] { record_if_due(); });
  }
}

void TransportRun::find_emissions() {
  const Stopwatch watch(timings_.read);
  const double start = plan_.windows.start_of(static_cast<double>(budgets_.windows));
  emissions_.clear();
  if (std::ranges::none_of(std::span(plan_.tracers).subspan(own_.first, own_.count), &Tracer::is_emitted)) return;
  for (std::size_t n = 0; n < own_.count; ++n) {
    std::vector<double> rates;
    share_.ranks.together(
        [&] { rates = tracer(n).emissions_at_ground(start, start + header_.duration, areas_, share_); });
    for (std::size_t cell = 0; correction_of(n) != nullptr && cell < rates.size(); ++cell)
      rates[cell] +=
          areas_[cell] * plan_.correction->fluxes[budgets_.windows / plan_.correction->period * rates.size() + cell];
    budgets_.emitted[n] += share_.extended_total(rates, header_.duration);
    emissions_.insert(emissions_.end(), rates.begin(), rates.end());
  }
}

/// The kernels emit at the ground alone, so the rest comes in half before a window and half after it.
void TransportRun::emit_aloft(double from, double to) {
  const Stopwatch watch(timings_.read);
  const auto time = [&](double part) { return plan_.windows.start_of(static_cast<double>(budgets_.windows) + part); };
  const double seconds = time(to) - time(from);
  std::vector<double> ratios, rates;
  for (std::size_t n = 0; n < own_.count; ++n) {
    if (!tracer(n).is_emitted_aloft()) continue;
    state().get_air(air_);
    state().get_tracer(n, ratios);
    share_.ranks.together([&] { rates = tracer(n).emissions_aloft(time(from), time(to), air_, share_); });
    transport::add_emissions(rates, seconds, air_, ratios);
    state().set_tracer(n, ratios);
    budgets_.emitted[n] += share_.extended_total(rates, seconds);
  }
}

void TransportRun::count_losses() {
  const Stopwatch watch(timings_.compute);
  for (std::size_t n = 0; n < own_.count; ++n) {
    const double decayed = share_.extended_total(state().decayed(n));
    budgets_.decayed[n] += decayed + share_.extended_total(state().lost(n));
    if (const auto daughter = tracer(n).daughter; daughter && *daughter - own_.first < own_.count)
      budgets_.emitted[*daughter - own_.first] += tracer(n).yield * decayed;
  }
}

/// Means follow the trapezoidal rule, on the windows' ends.
void TransportRun::add_half_to_sums() {
  if (budgets_.sums.empty()) return;
  const Stopwatch watch(timings_.write);
  state().get_air(air_);
  std::vector<double> ratios(air_.size(), 1);
  for (std::size_t n = 0; n <= own_.count; ++n) {
    if (n > 0) state().get_tracer(n - 1, ratios);
    budgets_.sums[n].resize(air_.size());
    for (std::size_t i = 0; i < air_.size(); ++i) budgets_.sums[n][i] += air_[i] * ratios[i] / 2;
  }
}

void TransportRun::run_window() {
  const std::size_t window = budgets_.windows;
  for (std::vector<double>& sums : budgets_.sums) {
    if (plan_.results->is_due(window)) sums.clear();
  }
  add_half_to_sums();
  find_emissions();
  carrier_->load(window, emissions_);
  emit_aloft(0, 0.5);
  budgets_.steps += carrier_->advance([&](int done, int steps) {
    if (!budgets_.samples.empty()) plan_.sampler->sample({window, done, steps}, state(), budgets_.samples);
  });
  count_losses();
  emit_aloft(0.5, 1);
  check_air();
  add_half_to_sums();
  ++budgets_.windows;
  record_if_due();
}

/// The carried air replays the file's transfers, so a damaged window shows at once.
void TransportRun::check_air() {
  if (plan_.windows.is_case()) return;
  const Stopwatch watch(timings_.read);
  state().get_air(air_);
  double drift = 0;
  share_.ranks.together([&] { drift = plan_.windows.mismatch_at(budgets_.windows + 1, air_); });
  drift = share_.ranks.max(drift);
  const double rounding = plan_.windows.has_single_air() || plan_.settings.single_precision ? 1e-2 : 1e-9;
  if (!(drift <= 2 * budgets_.drift + rounding))
    fail(plan_.windows.place_of(budgets_.windows), ": its transfers lead to an air mass that is up to ", drift,
         " of itself off the next one stored; expected rounding alone, so the file is damaged");
  budgets_.drift = std::max(budgets_.drift, drift);
}

void TransportRun::save_if_due() {
  if (plan_.checkpoints == nullptr || budgets_.windows == header_.windows) return;
  const auto period =
      static_cast<std::size_t>(std::max(1.0, std::round(plan_.settings.checkpoint_period / header_.duration)));
  if (budgets_.windows % period != 0 && !plan_.results->is_due(budgets_.windows)) return;
  const Stopwatch watch(timings_.write);
  plan_.checkpoints->save(state(), budgets_, *plan_.results, plan_.part);
  last_saved_ = budgets_.windows;
}

}  // namespace geokos::driver
