
#include <algorithm>

#include "run.hpp"
#include "transport_example.hpp"

namespace geokos::driver {
namespace {

bool choose_diffusion(const TransportSettings& settings, const Windows& windows, Config& config) {
  const bool is_possible = settings.diffusivity || windows.header().find("exchange") != nullptr;
  if (settings.diffusion == true && !is_possible)
    config.reject("transport.diffusion", concat("is true, but ", windows.origin(),
                                                " has no diffusivity; pack one, or set transport.diffusivity"));
  if (settings.diffusion == false && settings.diffusivity)
    config.reject("transport.diffusivity", "is given, but transport.diffusion is false");
  config.resolve("transport.diffusion", settings.diffusion.value_or(is_possible));
  return settings.diffusion.value_or(is_possible);
}

std::string choose_convection(const TransportSettings& settings, const Windows& windows, Config& config) {
  const auto has = [&](std::string_view name) { return windows.header().find(name) != nullptr; };
  std::string chosen = settings.convection.value_or(has("updraft_mass_flux") ? "file" : "none");
  for (const std::string& name : chosen == "zm"     ? Config::Names{"temperature", "specific_humidity"}
                                 : chosen == "file" ? Config::Names{"updraft_mass_flux"}
                                                    : Config::Names{}) {
    if (!has(name))
      config.reject("transport.convection",
                    concat("is '", chosen, "', but ", windows.origin(), " has no ", name, "; pack it with that"));
  }
  if (chosen != "zm" && config.has("zm.preset"))
    config.reject("zm.preset", "applies only with transport.convection = 'zm'");
  if (chosen == "zm") config.resolve("zm.preset", settings.zm_preset);
  config.resolve("transport.convection", chosen);
  return chosen;
}

std::set<std::string> choose_fields(const TransportSettings& settings, Config& config) {
  const bool wants_all = !settings.fields || std::ranges::count(*settings.fields, "all") > 0;
  const Config::Names names = wants_all ? Config::Names{"mixing_ratio", "air_mass", "column_mean"} : *settings.fields;
  config.resolve("output.fields", names);
  return {names.begin(), names.end()};
}

std::optional<Windows::Start> choose_start(const TransportSettings& settings, const std::optional<Restart>& restart,
                                           const Config& config) {
  if (restart) return {{"input.restart", [&](const io::WindowHeader& first) { return restart->time_in(first); }}};
  if (!settings.start) return std::nullopt;
  return {{"transport.start", [&, text = *settings.start](const io::WindowHeader& first) {
             const auto time = io::parse_time(text, first.calendar);
             if (!time)
               config.reject("transport.start",
                             concat("is ", io::quote(text), "; expected a time such as '2020-01-31 06:00'"));
             return *time;
           }}};
}

/// The layout `by_tracer` has no axis of tracers.
std::optional<std::vector<io::Dimension>> axis_of_tracers(const io::Header& results) {
  const io::Variable* masses = results.find("tracer_mass");
  if (masses == nullptr || masses->dimensions.size() != 2) return std::nullopt;
  return std::vector{masses->dimensions[1]};
}

class TransportJob final : public Job {
 public:
  TransportJob(TransportSettings settings, Config& config)
      : settings_(std::move(settings)),
        restart_(settings_.restart_input.empty() ? std::nullopt : std::optional(Restart(settings_.restart_input))),
        windows_(settings_.flow, config, choose_start(settings_, restart_, config)),
        tracers_(open_tracers(settings_.tracers, windows_.header())),
        diffuses_(choose_diffusion(settings_, windows_, config)),
        convection_(choose_convection(settings_, windows_, config)),
        results_(windows_.header(), tracers_,
                 settings_.snapshot_period ? whole_windows(config, "output.every_hours", *settings_.snapshot_period,
                                                           windows_.header().duration)
                                           : windows_.header().windows,
                 choose_fields(settings_, config),
                 settings_.layout == "stacked" ? ResultLayout::Kind::stacked : ResultLayout::Kind::by_tracer) {
    if (restart_) warnings_ = restart_->match(tracers_);
    if (restart_ && restart_->moments() != moment_count(settings_.advection))
      warnings_.push_back(concat(settings_.restart_input.string(),
                                 " is of another transport.advection, so only the cells' means go on"));
    if (!settings_.checkpoint_folder.empty()) identity_.emplace(config, input_files());
    if (settings_.checkpoint_folder.empty() && config.has("output.checkpoint_hours"))
      config.reject("output.checkpoint_hours", "is given, but output.checkpoint names no folder");
  }

  [[nodiscard]] std::vector<std::filesystem::path> input_files() const override {
    std::vector<std::filesystem::path> all = settings_.flow.files;
    for (const TracerSettings& tracer : settings_.tracers) {
      for (const FieldSetting* field : {&tracer.initial, &tracer.emissions})
        all.insert(all.end(), field->files.begin(), field->files.end());
    }
    if (restart_) all.push_back(settings_.restart_input);
    return all;
  }

  [[nodiscard]] const io::Header& results() const override { return results_.layout().header(); }
  [[nodiscard]] std::vector<std::string> named_results() const override {
    return settings_.fields && std::ranges::count(*settings_.fields, "all") == 0
               ? results_.layout().variables_of(*settings_.fields)
               : Config::Names{};
  }
  void add_results(const std::vector<std::string>& /*names*/) override {}  // all are there by default

  void keep_checkpoints() override {
    if (identity_) checkpoints_.emplace(settings_.checkpoint_folder, *identity_, windows_.header(), tracers_);
    writes_restart_ = !settings_.restart_output.empty();
  }
  void drop_checkpoints() override {
    if (checkpoints_) checkpoints_->remove_all();
  }
  [[nodiscard]] std::map<std::string, std::filesystem::path> state_files() const override {
    std::map<std::string, std::filesystem::path> files{{"output.checkpoint", settings_.checkpoint_folder},
                                                       {"output.restart", settings_.restart_output}};
    std::erase_if(files, [](const auto& entry) { return entry.second.empty(); });
    return files;
  }
  void publish_state() override {
    if (last_state_) last_state_->publish();
  }

  Timings run(const Execution& execution, const Ranks& ranks, io::Sink* sink) override {
    ranks.together([&] {
      if (writes_restart_ && ranks.is_first())
        std::ignore = io::PendingFile(settings_.restart_output, 0);  // before the work
    });
    TransportRun run({settings_, windows_, tracers_, results_, diffuses_, convection_, restart_ ? &*restart_ : nullptr,
                      checkpoints_ ? &*checkpoints_ : nullptr},
                     execution, ranks);
    Timings timings = run.run(sink);
    if (writes_restart_) {
      const Stopwatch watch(timings.write);
      last_state_ = run.prepare_restart(settings_.restart_output);
    }
    resumed_after_ = run.resumed_after();
    return timings;
  }

  [[nodiscard]] Report report(const Ranks& ranks) const override {
    const io::WindowHeader& run = windows_.header();
    const std::string title =
        concat("transport (", transport::advection_names.at(static_cast<std::size_t>(settings_.advection)),
               diffuses_ ? ", diffusion" : "",
               convection_ == "none" ? ""
               : convection_ == "zm" ? ", ZM's convection"
                                     : ", the file's convection",
               settings_.single_precision ? ", single precision" : "", ") on ", windows_.origin(), ", ",
               globe_of(run).name(), " x ", run.levels());
    Report report = results_.report(ranks, title);
    report.precision = settings_.single_precision ? "single" : "double";
    report.findings.push_back({"resumed_after_windows", static_cast<double>(resumed_after_)});
    for (const Tracer& tracer : tracers_) {
      report.summary += tracer.notes();
      report.warnings.insert(report.warnings.end(), tracer.warnings().begin(), tracer.warnings().end());
    }
    std::ranges::copy(warnings_, std::back_inserter(report.warnings));
    if (checkpoints_) std::ranges::copy(checkpoints_->warnings(), std::back_inserter(report.warnings));
    if (last_state_) report.summary += concat("the last state is in ", settings_.restart_output.string(), '\n');
    if (resumed_after_ > 0)
      report.summary += concat("resumed after ", resumed_after_, " windows, which the times below leave out\n");
    if (static_cast<std::size_t>(ranks.size()) > tracers_.size())
      report.warnings.push_back(concat("ranks split the tracers, so ", ranks.size() - tracers_.size(), " of the ",
                                       ranks.size(), " had none"));
    return report;
  }

 private:
  TransportSettings settings_;
  std::optional<Restart> restart_;
  Windows windows_;
  std::vector<Tracer> tracers_;
  bool diffuses_;
  std::string convection_;
  TransportResults results_;
  std::optional<RunIdentity> identity_;
  std::optional<Checkpoints> checkpoints_;
  bool writes_restart_ = false;
  std::unique_ptr<io::PendingFile> last_state_;
  std::size_t resumed_after_ = 0;
  std::vector<std::string> warnings_;
};

JobOpener configure(Config& config) {
  return [settings = TransportSettings(config), &config] {
    settings.flow.check(config);
    return std::make_unique<TransportJob>(settings, config);
  };
}

}  // namespace

// NOLINTNEXTLINE(misc-use-internal-linkage): app/schemes.cpp lists it
Scheme transport_scheme() {
  std::vector<FieldInfo> fields(window_sections.begin(), window_sections.end());
  fields.insert(fields.end(), transport_results.begin(), transport_results.end());
  return {"transport", "cell steps",    transport_example, fields,
          configure,   bench_transport, {pack_tool()},     axis_of_tracers};
}

}  // namespace geokos::driver
