#include "geokos/transport/carrier.hpp"

#include "geokos/core/error.hpp"
#include "geokos/core/stopwatch.hpp"
#include "geokos/io/memory.hpp"

namespace geokos::transport {
namespace {

/// [bytes]
struct MemoryNeed {
  double host, device;
};

MemoryNeed need_of(const Windows& windows, const Carriage& carriage, double planes_of_tracers) {
  const bool convects = carriage.convection != Convection::none, on_gpu = is_gpu(carriage.backend);
  const auto values = static_cast<double>(windows.share().cells.count * windows.header().levels());
  const double held =
      values * (carriage.single_precision ? 4 : 8) * (planes_of_tracers + (on_gpu ? 8 : 5) + (convects ? 10 : 0));
  return {values * 8 * ((convects ? 10 : 5) + (on_gpu ? 3 : 0)) + (on_gpu ? 0 : held), on_gpu ? held : 0};
}

double planes_of_a_tracer(const Carriage& carriage) {
  return static_cast<double>(1 + moment_count(carriage.options.advection));
}

}  // namespace

Convection default_convection(const io::WindowHeader& run) {
  return missing_section(Convection::file, run).empty() ? Convection::file : Convection::none;
}

bool can_diffuse(std::optional<double> diffusivity, const io::WindowHeader& run) {
  return diffusivity || run.find("exchange") != nullptr;
}

std::string_view missing_section(Convection convection, const io::WindowHeader& run) {
  if (convection == Convection::file && run.find("updraft_mass_flux") == nullptr) return "updraft_mass_flux";
  for (const std::string_view name : {"temperature", "specific_humidity"}) {
    if (convection == Convection::zm && run.find(name) == nullptr) return name;
  }
  return "";
}

Carrier::Carrier(Windows& windows, Carriage carriage, Cargo cargo, double more_bytes)
    : windows_(windows), ranks_(windows.share().ranks), carriage_(std::move(carriage)), cargo_(std::move(cargo)) {
  const bool convects = carriage_.convection != Convection::none && !cargo_.tracers.empty();
  ranks_.together([&] {
    double planes =
        (planes_of_a_tracer(carriage_) + (cargo_.keeps_remainder ? 1 : 0)) * static_cast<double>(cargo_.tracers.size());
    std::size_t loss_fields = 0;
    for (const Sinks& each : cargo_.tracers)
      loss_fields = std::max(loss_fields, each.loss_field ? *each.loss_field + 1 : 0);
    planes += 2 * static_cast<double>(loss_fields);
    const MemoryNeed need = need_of(windows, carriage_, planes);
    io::require_memory(carriage_.ranks_on_node * (need.host + more_bytes), "the run");
    if (need.device > 0 && need.device > static_cast<double>(free_device_bytes()))
      fail_machine("the run needs ", format_bytes(need.device), " on the GPU, which has ",
                   format_bytes(static_cast<double>(free_device_bytes())), " free; MPI ranks would split it");
    columns_ = air_of(windows.header(), windows.share());
    if (convects) drafts_.emplace(columns_.areas.size(), windows.header().levels());
  });
  const Stopwatch watch(times_.read);
  ranks_.together([&] {
    state_ = make_state({carriage_.backend, carriage_.options, carriage_.single_precision, windows.header(),
                         windows.share(), cargo_.tracers, convects, cargo_.keeps_remainder});
  });
}

std::size_t Carrier::most_tracers(const Windows& windows, const Carriage& carriage, double bytes_for_each) {
  const MemoryNeed none = need_of(windows, carriage, 0), one = need_of(windows, carriage, planes_of_a_tracer(carriage));
  const double room = static_cast<double>(io::available_memory_bytes()) / carriage.ranks_on_node;
  double most = (room / 2 - none.host) / (one.host - none.host + bytes_for_each);
  if (one.device > 0)
    most = std::min(most, (0.8 * static_cast<double>(free_device_bytes()) - none.device) / (one.device - none.device));
  return static_cast<std::size_t>(windows.share().ranks.min(std::clamp(most, 1.0, 1e6)));
}

void Carrier::in_window(const std::function<void()>& work) const {
  try {
    ranks_.together(work);
  } catch (const Error& error) {
    if (error.cause() != Error::Cause::input) throw;
    fail(windows_.place_of(window_), ": ", error.what());
  }
}

void Carrier::fetch(std::size_t window, std::size_t following) {
  const Stopwatch watch(times_.read);
  ranks_.together([&] {
    if (next_.valid()) next_.wait();
    next_.valid() && following_ == window ? next_.get() : windows_.fetch(window);
  });
  std::tie(window_, following_) = std::pair(window, following);
  next_ = {};
  if (following < windows_.header().windows)
    next_ = std::async(std::launch::async, &Windows::fetch, &windows_, following);
}

WindowFlow Carrier::flow_of(std::size_t window) const {
  const auto section = [&](std::string_view name) { return windows_.section(window, name); };
  return {section("x_transfer"), section("y_transfer"), section("z_transfer"), window};
}

void Carrier::find_drafts() {
  const Stopwatch watch(times_.compute);
  const auto section = [&](std::string_view name) { return windows_.section(window_, name).as_doubles(); };
  in_window([&] {
    const std::vector<double> mass = windows_.air_mass(window_);
    if (carriage_.convection == Convection::zm) {
      find_fluxes_by_zm(carriage_.backend, carriage_.options.launch, carriage_.zm_preset, columns_,
                        {windows_.header().is_dry, mass, section("temperature"), section("specific_humidity"),
                         section("boundary_layer_height"), section("land_fraction")},
                        *drafts_);
    } else {
      drafts_->set_fluxes(section("updraft_mass_flux"), section("downdraft_mass_flux"), section("updraft_detrainment"));
    }
    drafts_->complete(columns_.areas, mass);
  });
  drafts_->fastest_turnover = ranks_.max(drafts_->fastest_turnover);
}

void Carrier::load_physics(WindowPhysics physics, Values first_air) {
  if (drafts_) {
    find_drafts();
    physics.drafts = &*drafts_;
  }
  in_window([&] {
    const Stopwatch watch(times_.read);
    if (carriage_.diffusivity) {
      constexpr double typical_temperature = 260;
      exchange_ = columns_.exchange_rates(first_air, {&*carriage_.diffusivity, 1}, {&typical_temperature, 1});
    }
    if (carriage_.diffuses)
      physics.exchange =
          exchange_.empty() ? windows_.section(window_, "exchange") : CellRows::of(exchange_, columns_.areas.size());
    if (cargo_.loss_rates)
      loss_rates_ =
          cargo_.loss_rates(window_, windows_.air_mass(window_), windows_.section(window_, "temperature").as_doubles());
    physics.loss_rates = CellRows::of(loss_rates_, columns_.areas.size());
  });
  const Stopwatch watch(is_gpu(carriage_.backend) ? times_.transfer : times_.read);
  ranks_.together([&] { state_->load(physics); });
}

void Carrier::load(std::size_t window, Values emissions) {
  fetch(window, window + 1);
  if (carriage_.diffusivity) state_->get_air(air_);
  load_physics({.emissions = CellRows::of(emissions, columns_.areas.size())}, air_);
  const Stopwatch watch(is_gpu(carriage_.backend) ? times_.transfer : times_.read);
  ranks_.together([&] { state_->load(flow_of(window)); });
}

/// A window that cannot be read fails when its own turn comes, after this one has been saved.
void Carrier::upload_following() {
  if (!is_gpu(carriage_.backend) || !next_.valid()) return;
  try {
    next_.get();
  } catch (const std::exception&) {
    return;
  }
  state_->start_upload(flow_of(following_));
}

int Carrier::advance(const Visit& visit) {
  const Stopwatch watch(times_.compute);
  int steps = 0;
  in_window([&] { steps = state_->count_steps(); });
  for (int done = 0; done < steps; ++done) {
    ranks_.together(carriage_.checkpoint);
    visit(done, steps);
    state_->step(steps);
  }
  upload_following();
  visit(steps, steps);
  state_->wait();
  windows_.release(window_);
  return steps;
}

void Carrier::go_back(std::size_t window, int steps, const Visit& visit) {
  fetch(window, window - 1);
  ranks_.together([&] { state_->load(flow_of(window)); });
  const auto each_step = [&](const auto& step) {
    const Stopwatch watch(times_.compute);
    for (int done = steps; done > 0; --done) {
      ranks_.together(carriage_.checkpoint);
      step(done);
    }
  };
  // One diffusivity gives an exchange that depends on the air at the window's start.
  if (!visit || carriage_.diffusivity) {
    std::vector<double> last_air;
    if (visit) state_->get_air(last_air);
    each_step([&](int /*done*/) { state_->step_air_back(steps); });
    if (visit) {
      state_->get_air(air_);
      state_->set_air(last_air);
    }
  }
  if (visit) {
    load_physics({.is_adjoint = true}, air_);
    each_step([&](int done) {
      visit(done, steps);
      state_->step_back(steps);
    });
    visit(0, steps);
  }
  upload_following();
  state_->wait();
  windows_.release(window);
}

}  // namespace geokos::transport
