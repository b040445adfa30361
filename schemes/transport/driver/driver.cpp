// A job of transport: the order of the inversion, the run and the footprints.

#include <algorithm>

#include "choices.hpp"
#include "flux_inversion.hpp"
#include "footprints.hpp"
#include "transport_example.hpp"

namespace geokos::driver {
namespace {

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
        windows_(open_windows(settings_.flow, config, choose_start(settings_, restart_, config))),
        tracers_(open_tracers(settings_.tracers, windows_.header())),
        diffuses_(choose_diffusion(settings_, windows_, config)),
        convection_(choose_convection(settings_, windows_, config)),
        flux_period_(windows_in(settings_.flux_period, "transport.flux_hours", windows_, config)) {
    if (!settings_.observations.empty())
      observations_ = std::make_unique<Observations>(settings_, tracers_, windows_.header(), config);
    if (settings_.inversion) {
      inversion_ =
          std::make_unique<FluxInversion>(*settings_.inversion, *observations_, observed(), windows_.header(), config);
      if (!observed().is_emitted()) observed().settings.emissions.number = 0;
    }
    results_ = std::make_unique<TransportResults>(
        windows_.header(), tracers_,
        ResultLayout::Contents{choose_layout(settings_, tracers_, config), choose_fields(settings_, config),
                               windows_in(settings_.snapshot_period, "output.every_hours", windows_, config),
                               settings_.wants_means, observations_.get(), flux_period_,
                               inversion_ ? inversion_->regions() : std::vector<int>()});
    if (restart_) warnings_ = restart_->match(tracers_);
    if (restart_ && restart_->moments() != moment_count(settings_.advection))
      warnings_.push_back(concat(settings_.restart_input.string(),
                                 " is of another transport.advection, so only the cells' means go on"));
    if (!settings_.checkpoint_folder.empty()) identity_.emplace(config, input_files());
    const bool has_fluxes = settings_.wants_footprints() || std::ranges::any_of(tracers_, &Tracer::is_emitted);
    if (has_fluxes && !diffuses_ && !settings_.diffusion && windows_.header().levels() > 1)
      warnings_.emplace_back(
          "no diffusion mixes the emissions, so they gather in the lowest layer. Set "
          "transport.diffusivity, or pack with pack.boundary_layer; transport.diffusion = false says that this is "
          "meant");
  }

  [[nodiscard]] std::vector<std::filesystem::path> input_files() const override {
    std::vector<std::filesystem::path> all = settings_.flow.files;
    const auto add = [&](const FieldSetting& field) { all.insert(all.end(), field.files.begin(), field.files.end()); };
    for (const TracerSettings& tracer : settings_.tracers)
      add(tracer.initial), add(tracer.emissions), add(tracer.loss_rate), add(tracer.deposition_velocity);
    if (settings_.inversion) add(settings_.inversion->uncertainty), add(settings_.inversion->regions);
    all.insert(all.end(), settings_.observations.begin(), settings_.observations.end());
    if (restart_) all.push_back(settings_.restart_input);
    return all;
  }

  [[nodiscard]] const io::Header& results() const override { return results_->layout().header(); }
  [[nodiscard]] std::vector<std::string> named_results() const override {
    return settings_.fields && !settings_.names_field("all") ? results_->layout().variables_of(*settings_.fields)
                                                             : Config::Names{};
  }
  void add_results(const std::vector<std::string>& /*names*/) override {}  // all are there by default

  void keep_checkpoints() override {
    if (identity_) checkpoints_.emplace(settings_.checkpoint_folder, *identity_, windows_.header(), tracers_);
    writes_restart_ = !settings_.restart_output.empty();
  }
  void drop_checkpoints() override {
    if (checkpoints_) checkpoints_->remove_all(inversion_ && inversion_->has_stopped_short());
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
    RunPlan plan{settings_,
                 windows_,
                 tracers_,
                 choose_part(execution, ranks),
                 carriage_for(execution),
                 restart_ ? &*restart_ : nullptr,
                 nullptr,
                 results_.get(),
                 checkpoints_ ? &*checkpoints_ : nullptr};
    windows_.take_share(plan.part.share);
    if (checkpoints_) checkpoints_->open(ranks);
    std::optional<transport::Sampler> sampler;
    std::optional<transport::Response> response;
    std::optional<FluxCorrection> correction;
    Timings earlier;
    ranks.together([&] {
      if (observations_) plan.sampler = &sampler.emplace(windows_, observations_->places);
      if (settings_.needs_adjoint())
        response.emplace(windows_, plan.carriage, cargo_of(tracers_, {observed_index(), 1}, windows_), *plan.sampler,
                         flux_period_, plan.first_air().mass);
    });
    if (inversion_ && response)
      ranks.together([&] { plan.correction = &correction.emplace(inversion_->solve(plan, *response, earlier)); });
    Timings timings =
        run_forward(plan, sink) + transport::CarrierTimes{earlier.compute, earlier.read, earlier.transfer};
    ranks.together([&] {
      if (inversion_) inversion_->write(*results_);
      if (response && settings_.wants_footprints()) write_footprints(*response, *results_, observed().unit);
    });
    return response ? timings + response->times() : timings;
  }

  [[nodiscard]] Report report(const Ranks& ranks) const override {
    const io::WindowHeader& run = windows_.header();
    const std::string title =
        concat("transport (", transport::advection_names.at(static_cast<std::size_t>(settings_.advection)),
               diffuses_ ? ", diffusion" : "",
               convection_ == transport::Convection::none ? ""
               : convection_ == transport::Convection::zm ? ", ZM's convection"
                                                          : ", the file's convection",
               settings_.single_precision ? ", single precision" : "", ") on ", windows_.origin(), ", ",
               globe_of(run).name(), " x ", run.levels());
    Report report = results_->report(title);
    report.method = splits_cells_ ? "cells" : "tracers";
    report.precision = settings_.single_precision ? "single" : "double";
    report.findings.push_back({"resumed_after_windows", static_cast<double>(resumed_after_)});
    for (const Tracer& tracer : tracers_) {
      report.summary += tracer.notes();
      report.warnings.insert(report.warnings.end(), tracer.warnings().begin(), tracer.warnings().end());
    }
    if (observations_) add_observations(report);
    if (inversion_) inversion_->add_to(report);
    std::ranges::copy(warnings_, std::back_inserter(report.warnings));
    if (checkpoints_) std::ranges::copy(checkpoints_->warnings(), std::back_inserter(report.warnings));
    if (last_state_) report.summary += concat("the last state is in ", settings_.restart_output.string(), '\n');
    if (resumed_after_ > 0)
      report.summary += concat("resumed after ", resumed_after_, " windows, which the times below leave out\n");
    if (splits_cells_ && ranks.size() > 1) {
      const auto most = [&](std::size_t count) { return format_count(ranks.max(static_cast<double>(count))); };
      const std::array counts{most(traffic_.messages), most(traffic_.bytes), most(traffic_.reductions)};
      report.summary += concat("ranks split the cells; the busiest sent ", counts[0], " messages and ", counts[1],
                               " bytes, between ", counts[2], " reductions\n");
    }
    if (!splits_cells_ && static_cast<std::size_t>(ranks.size()) > tracers_.size())
      report.warnings.push_back(concat("ranks split the tracers, so ", ranks.size() - tracers_.size(), " of the ",
                                       ranks.size(), " had none"));
    return report;
  }

 private:
  [[nodiscard]] std::size_t observed_index() const { return observations_->observed.value_or(0); }
  Tracer& observed() { return tracers_[observed_index()]; }

  RankPart choose_part(const Execution& execution, const Ranks& ranks) {
    const transport::Globe globe = globe_of(windows_.header());
    const bool has_daughters = std::ranges::any_of(tracers_, &Tracer::is_daughter);
    const bool prefers_cells = std::cmp_greater(ranks.size(), tracers_.size()) || settings_.needs_adjoint();
    splits_cells_ = settings_.partition
                        ? settings_.partition == "cells"
                        : ranks.size() > 1 && (has_daughters || (prefers_cells && ranks.size() <= globe.most_ranks()));
    if (has_daughters && !splits_cells_ && ranks.size() > 1)
      fail("transport.partition is 'tracers', but a tracer decays to another; expected 'cells'");
    return {ranks, Share(globe, splits_cells_ ? ranks : Ranks()),
            has_daughters ? ItemRange{0, tracers_.size()}
                          : execution.share(splits_cells_ ? Ranks() : ranks, tracers_.size())};
  }

  [[nodiscard]] transport::Carriage carriage_for(const Execution& execution) const {
    return {execution.backend,          {.advection = settings_.advection, .launch = execution.launch()},
            settings_.single_precision, diffuses_,
            settings_.diffusivity,      convection_,
            settings_.zm_preset,        execution.ranks_on_node,
            stop_if_interrupted};
  }

  Timings run_forward(const RunPlan& plan, io::Sink* sink) {
    TransportRun run(plan);
    Timings timings = run.run(sink);
    std::tie(resumed_after_, traffic_) = std::pair(run.resumed_after(), run.traffic());
    double writing = 0;
    {
      const Stopwatch watch(writing);
      if (observations_) plan.part.ranks.together([&] { write_samples(run.samples(), plan.part.tracers); });
      if (writes_restart_) last_state_ = run.prepare_restart(settings_.restart_output);
    }
    timings.write += writing;
    return timings;
  }

  void write_samples(std::vector<double> all, ItemRange tracers) const {
    for (std::size_t n = 0, count = observations_->places.size(); n < tracers.count; ++n) {
      const std::span samples = std::span(all).subspan(n * count, count);
      observations_->add_prior_parts(tracers.first + n, samples);
      results_->write("sampled", {}, tracers.first + n, samples, tracers_[tracers.first + n].unit);
    }
  }

  void add_observations(Report& report) const {
    const Observations& given = *observations_;
    report.findings.insert(report.findings.end(), {{"observations", static_cast<double>(given.places.size())},
                                                   {"observations_outside", static_cast<double>(given.outside)},
                                                   {"observations_flagged", static_cast<double>(given.flagged)}});
    report.summary += concat("sampled ", format_count(given.places.size() - given.outside), " of ",
                             format_count(given.places.size()), " observations",
                             given.flagged > 0 ? concat("; ", format_count(given.flagged),
                                                        " values are flagged as unfit, or are fill values")
                                               : "",
                             '\n');
    std::ranges::copy(given.warnings, std::back_inserter(report.warnings));
  }

  TransportSettings settings_;
  std::optional<Restart> restart_;
  Windows windows_;
  std::vector<Tracer> tracers_;
  bool diffuses_;
  transport::Convection convection_;
  std::size_t flux_period_;
  std::unique_ptr<Observations> observations_;
  std::unique_ptr<FluxInversion> inversion_;
  std::unique_ptr<TransportResults> results_;
  std::optional<RunIdentity> identity_;
  std::optional<Checkpoints> checkpoints_;
  bool writes_restart_ = false, splits_cells_ = false;
  transport::Traffic traffic_;
  std::unique_ptr<io::PendingFile> last_state_;
  std::size_t resumed_after_ = 0;
  std::vector<std::string> warnings_;
};

JobOpener configure(Config& config) {
  return [settings = TransportSettings(config), &config] {
    settings.check(config);
    return std::make_unique<TransportJob>(settings, config);
  };
}

}  // namespace

// NOLINTNEXTLINE(misc-use-internal-linkage): app/schemes.cpp lists it
Scheme transport_scheme() {
  std::vector<FieldInfo> fields(transport::window_sections.begin(), transport::window_sections.end());
  fields.insert(fields.end(), transport_results.begin(), transport_results.end());
  return {"transport", "cell steps",    transport_example, fields,
          configure,   bench_transport, {pack_tool()},     axis_of_tracers};
}

}  // namespace geokos::driver
