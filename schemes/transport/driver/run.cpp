#include "run.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace geokos::driver {

TransportRun::TransportRun(const RunPlan& plan, const Execution& execution, const Ranks& ranks)
    : plan_(plan),
      header_(plan.windows.header()),
      execution_(execution),
      ranks_(ranks),
      own_(execution.share(ranks, plan.tracers.size())),
      columns_(air_of(header_)) {}

Timings TransportRun::run(io::Sink* sink) {
  if (plan_.checkpoints != nullptr) plan_.checkpoints->open(ranks_);
  ranks_.together([&] { start(sink); });
  skip_saved_windows();
  Progress progress(header_.windows - budgets_.windows);
  try {
    while (budgets_.windows < header_.windows) {
      ranks_.together([&] { run_next_window(); });
      save_if_due();
      skip_saved_windows();
      progress.advance(1);
    }
  } catch (const Error& error) {
    if ((error.cause() != Error::Cause::interrupted && !was_interrupted()) || last_saved_ == 0) throw;
    throw Error(concat("interrupted; the same command resumes after window ", last_saved_), Error::Cause::interrupted);
  }
  return timings_;
}

std::unique_ptr<io::PendingFile> TransportRun::prepare_restart(const std::filesystem::path& path) {
  return prepare_state_file(path, header_, plan_.tracers, concat("geokos ", version), *state_, budgets_, ranks_);
}

void TransportRun::run_next_window() {
  {
    const Stopwatch watch(timings_.read);
    next_.valid() ? next_.get() : plan_.windows.fetch(budgets_.windows);
  }
  if (budgets_.windows + 1 < header_.windows)
    next_ = std::async(std::launch::async, &Windows::fetch, &plan_.windows, budgets_.windows + 1);
  run_window();
  const Stopwatch watch(timings_.write);
  if (plan_.results.is_due(budgets_.windows)) plan_.results.record(*state_, budgets_);
}

void TransportRun::start(io::Sink* sink) {
  const TransportSettings& settings = plan_.settings;
  const bool convects = plan_.convection != "none";
  const bool keeps_remainder =
      settings.single_precision && std::ranges::any_of(plan_.tracers, &Tracer::has_slow_sources);
  const double values = static_cast<double>(header_.cells()) * static_cast<double>(header_.levels());
  const bool on_gpu = is_gpu(execution_.backend);
  const double bytes = values * (settings.single_precision ? 4 : 8) *
                       static_cast<double>(((keeps_remainder ? 2 : 1) + moment_count(settings.advection)) * own_.count +
                                           (on_gpu ? 8 : 5) + (convects ? 10 : 0));
  io::require_memory(execution_.ranks_on_node * (values * 8 * (convects ? 10 : 5) + (on_gpu ? values * 8 * 3 : bytes)),
                     "the run");
  if (on_gpu && bytes > static_cast<double>(free_device_bytes()))
    fail_machine("the run needs ", format_bytes(bytes), " on the GPU, which has ",
                 format_bytes(static_cast<double>(free_device_bytes())), " free; MPI ranks would split the tracers");

  const Stopwatch watch(timings_.read);
  const std::span tracers(plan_.tracers.data() + own_.first, own_.count);
  TransportStateSetup setup{execution_.backend,
                            {.advection = settings.advection, .launch = execution_.launch()},
                            settings.single_precision,
                            header_,
                            {},
                            convects,
                            keeps_remainder};
  for (const Tracer& tracer : tracers) setup.decay_rates.push_back(tracer.settings.decay_rate);
  state_ = make_state(setup);
  if (convects && own_.count > 0) drafts_.emplace(header_.cells(), header_.levels());
  emissions_.resize(std::ranges::any_of(tracers, &Tracer::is_emitted) ? columns_.areas.size() * own_.count : 0);

  set_first_state();
  plan_.results.start(own_, ranks_.is_first(), sink);
  plan_.results.record(*state_, budgets_);
}

void TransportRun::set_first_state() {
  const StateFile::StoredAir air = plan_.restart != nullptr
                                       ? plan_.restart->air(plan_.windows)
                                       : StateFile::StoredAir{plan_.windows.first_air_mass(), 0, 0};
  state_->set_air(air.mass);
  budgets_ = {0, air.steps, air.drift, {}, {}};
  for (std::size_t n = 0; n < own_.count; ++n) {
    stop_if_interrupted();
    auto tracer = plan_.restart != nullptr ? plan_.restart->tracer(own_.first + n) : std::nullopt;
    if (!tracer) tracer = {plan_.tracers[own_.first + n].initial_ratios(air.mass), 0, 0};
    tracer->give_to(*state_, n);
    budgets_.emitted.push_back(tracer->emitted);
    budgets_.decayed.push_back(tracer->decayed);
  }
}

/// It goes from snapshot to snapshot, so a damaged one costs only the windows before it.
void TransportRun::skip_saved_windows() {
  const Stopwatch watch(timings_.read);
  while (plan_.checkpoints != nullptr && plan_.results.is_due(budgets_.windows) &&
         plan_.checkpoints->load_latest(plan_.results.next_due(budgets_.windows), *state_, budgets_, ranks_)) {
    next_ = {};
    resumed_after_ = last_saved_ = budgets_.windows;
    ranks_.together([&] {
      if (plan_.results.is_due(budgets_.windows)) plan_.results.record(*state_, budgets_);
    });
  }
}

void TransportRun::find_drafts() {
  const auto section = [&](std::string_view name) {
    return plan_.windows.section(budgets_.windows, name).as_doubles();
  };
  const std::vector<double> mass = section("air_mass");
  if (plan_.convection == "zm") {
    find_fluxes_by_zm(execution_.backend, execution_.launch(), plan_.settings.zm_preset, columns_,
                      {header_.is_dry, mass, section("temperature"), section("specific_humidity"),
                       section("boundary_layer_height"), section("land_fraction")},
                      *drafts_);
  } else {
    drafts_->set_fluxes(section("updraft_mass_flux"), section("downdraft_mass_flux"), section("updraft_detrainment"));
  }
  drafts_->complete(columns_.areas, mass);
}

WindowInputs TransportRun::transfers_of(std::size_t window) const {
  const auto section = [&](std::string_view name) { return plan_.windows.section(window, name); };
  return {.x_transfer = section("x_transfer"),
          .y_transfer = section("y_transfer"),
          .z_transfer = section("z_transfer"),
          .window = window};
}

/// A window that cannot be read fails when its own turn comes, after this one has been saved.
std::optional<WindowInputs> TransportRun::following_transfers() const {
  if (budgets_.windows + 1 == header_.windows) return std::nullopt;
  try {
    next_.get();
  } catch (const std::exception&) {
    return std::nullopt;
  }
  return transfers_of(budgets_.windows + 1);
}

void TransportRun::load_window() {
  const std::size_t window = budgets_.windows;
  const auto section = [&](std::string_view name) { return plan_.windows.section(window, name); };
  WindowInputs inputs = transfers_of(window);
  if (drafts_) {
    const Stopwatch watch(timings_.compute);
    find_drafts();
    inputs.drafts = &*drafts_;
  }
  {
    const Stopwatch watch(timings_.read);
    if (const std::optional<double>& diffusivity = plan_.settings.diffusivity) {
      constexpr double typical_temperature = 260;
      state_->get_air(air_);
      exchange_ = columns_.exchange_rates(air_, {&*diffusivity, 1}, {&typical_temperature, 1});
    }
    if (plan_.diffuses) inputs.exchange = exchange_.empty() ? section("exchange") : io::Reals::of(exchange_);
    const double start = header_.start + static_cast<double>(window) * header_.duration;
    for (std::size_t n = 0; n < emissions_.size() / columns_.areas.size(); ++n) {
      const std::span rates = std::span(emissions_).subspan(n * columns_.areas.size(), columns_.areas.size());
      plan_.tracers[own_.first + n].find_emissions(start, start + header_.duration, columns_.areas, rates);
      budgets_.emitted[n] += static_cast<double>(header_.duration * std::accumulate(rates.begin(), rates.end(), 0.0L));
    }
    inputs.emissions = io::Reals::of(emissions_);
  }
  const Stopwatch watch(is_gpu(execution_.backend) ? timings_.transfer : timings_.read);
  state_->load(inputs);
}

/// The kernels emit at the ground alone, so the rest comes in half before a window and half after it.
void TransportRun::emit_aloft(double from, double to) {
  const Stopwatch watch(timings_.read);
  const auto time = [&](double share) {
    return header_.start + (static_cast<double>(budgets_.windows) + share) * header_.duration;
  };
  const double seconds = time(to) - time(from);
  std::vector<double> ratios;
  for (std::size_t n = 0; n < own_.count; ++n) {
    Tracer& tracer = plan_.tracers[own_.first + n];
    if (!tracer.is_emitted_aloft()) continue;
    state_->get_air(air_);
    state_->get_tracer(n, ratios);
    const std::vector<double> rates = tracer.emissions_aloft(time(from), time(to), air_);
    transport::add_emissions(rates, seconds, air_, ratios);
    state_->set_tracer(n, ratios);
    budgets_.emitted[n] += static_cast<double>(seconds * std::accumulate(rates.begin(), rates.end(), 0.0L));
  }
}

void TransportRun::run_window() {
  try {
    load_window();
    emit_aloft(0, 0.5);
    {
      const Stopwatch watch(timings_.compute);
      budgets_.steps += state_->advance(stop_if_interrupted, [this] { return following_transfers(); });
      std::ranges::transform(budgets_.decayed, state_->decayed(), budgets_.decayed.begin(), std::plus<>());
    }
    emit_aloft(0.5, 1);
    check_air();
  } catch (const Error& error) {
    if (error.cause() != Error::Cause::input) throw;
    fail(plan_.windows.place_of(budgets_.windows), ": ", error.what());
  }
  plan_.windows.release(budgets_.windows++);
}

/// The carried air replays the file's transfers, so a damaged window shows at once.
void TransportRun::check_air() {
  const Stopwatch watch(timings_.read);
  const io::Reals stored = plan_.windows.air_mass_after(budgets_.windows);
  if (stored.size == 0) return;
  state_->get_air(air_);
  const double drift = largest_mismatch(io::Reals::of(air_), stored);
  const double rounding = stored.is_single || plan_.settings.single_precision ? 1e-2 : 1e-9;
  if (!(drift <= 2 * budgets_.drift + rounding))
    fail("its transfers lead to an air mass that is up to ", drift,
         " of itself off the next one stored; expected rounding alone, so the file is damaged");
  budgets_.drift = std::max(budgets_.drift, drift);
}

void TransportRun::save_if_due() {
  const auto period =
      static_cast<std::size_t>(std::max(1.0, std::round(plan_.settings.checkpoint_period / header_.duration)));
  const bool is_due = budgets_.windows % period == 0 || plan_.results.is_due(budgets_.windows);
  if (plan_.checkpoints == nullptr || !is_due || budgets_.windows == header_.windows) return;
  const Stopwatch watch(timings_.write);
  plan_.checkpoints->save(*state_, budgets_, plan_.results, ranks_);
  last_saved_ = budgets_.windows;
}

}  // namespace geokos::driver
