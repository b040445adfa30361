
#include <algorithm>
#include <deque>
#include <ranges>

#include "geokos/io/soundings.hpp"
#include "results.hpp"
#include "rtm/contest.hpp"
#include "rtm_example.hpp"
#include "summary.hpp"

namespace geokos::driver {
namespace {

struct OpenInput {
  io::Sources sources;
  std::optional<io::SoundingColumns> soundings{};
};

OpenInput open_input(const RtmSettings& settings, Config& config) {
  require_one_input(config, !settings.files.empty(), settings.is_case, "atmospheres");
  if (!settings.is_case && io::holds_soundings(settings.files[0])) {
    config.resolve("input.levels", static_cast<int>(settings.sounding_levels));
    const io::SoundingColumns soundings = io::open_soundings(settings.files, settings.sounding_levels);
    return {{soundings.source}, soundings};
  }
  if (config.has("input.levels")) config.reject("input.levels", "applies only to soundings; remove it");
  return {settings.is_case ? io::Sources{atmospheres_case(settings.case_profiles)} : io::open_sources(settings.files)};
}

class RtmJob final : public Job {
 public:
  RtmJob(const RtmSettings& settings, const OpenInput& opened, Config& config)
      : settings_(settings),
        instrument_(settings, opened.sources, config),
        input_(opened.sources, opened.soundings.has_value(), settings, instrument_) {
    warn_of_unused_inputs(config);
    if (opened.soundings) {
      std::ranges::copy(opened.soundings->warnings, std::back_inserter(warnings_));
      for (const auto& [profile, fault] : opened.soundings->faults | std::views::take(5)) warnings_.push_back(fault);
    }
    if (settings.retrieves) {
      retrieval_ = settings.background_errors;
      retrieval_->covariance = input_.read_background_covariance();
    }
    rtm::BackgroundErrors::for_each(settings.background_errors, [&](const KeyInfo& key, double /*value*/) {
      if (retrieval_ && retrieval_->covariance.empty()) return;
      config.warn_if_given(concat("rtm.", key.name),
                           retrieval_ ? "background_covariance replaces it" : "rtm.retrieve is false");
    });
    instrument_.options.level_order = input_.air().order;
    const Config::Names asked = with_analysis(settings.fields.value_or(default_results()));
    Config::Names names{"status"};
    for (std::size_t output = 0; output < output_count; ++output) {
      const std::string name = output_name(output);
      const auto is_asked = [&](const std::string& word) { return std::ranges::count(asked, word) > 0; };
      const bool in_jacobians = is_asked("jacobians") && is_jacobian(output);
      const std::string reason = why_impossible(output);
      if (settings.fields && !reason.empty() && (is_asked(name) || (in_jacobians && settings.is_line_by_line())))
        config.reject("output.fields", concat("has ", name, ", but ", reason));
      if (reason.empty() && (is_asked(name) || in_jacobians || (is_asked("all") && is_among_all(name))))
        names.push_back(name);
    }
    if (settings.fields && std::ranges::count(asked, "all") == 0) named_ = {names.begin() + 1, names.end()};
    config.resolve("output.fields", names);
    add_results(names);
  }

  [[nodiscard]] std::vector<std::filesystem::path> input_files() const override {
    std::vector<std::filesystem::path> files = settings_.files;
    files.push_back(settings_.coefficients);
    files.push_back(instrument_.spectrum_file);
    return files;
  }
  [[nodiscard]] const io::Header& results() const override { return results_->header(); }
  [[nodiscard]] std::vector<std::string> named_results() const override { return named_; }

  void add_results(const std::vector<std::string>& names) override {
    for (std::size_t output = 0; output < output_count; ++output)
      wanted_.at(output) =
          wanted_.at(output) || (std::ranges::count(names, output_name(output)) > 0 && why_impossible(output).empty());
    results_.emplace(input_, instrument_, wanted_, settings_.retrieves);
  }

  Timings run(const Execution& execution, const Ranks& ranks, io::Sink* sink) override {
    summary_ = {};
    instrument_.options.launch = execution.launch();
    double planning = 0, by_lines = 0;
    std::unique_ptr<RtmEngine> engine;
    {
      const Stopwatch watch(planning);
      engine = RtmEngine::make(execution.backend, instrument_.coefficients, instrument_.options, retrieval_);
    }
    const ItemRange profiles = execution.share(ranks, input_.profiles());
    ProfilesLayout layout = results_->layout();
    std::size_t batch = choose_batch_size(
        execution, profiles.count, batch_for_files(input_.air().files.axes.layers, 4096), [&](std::size_t size) {
          layout.make_room(size);
          return BatchBytes{layout.input_bytes + layout.output_bytes, engine->workspace_bytes(layout, size)};
        });
    if (settings_.is_line_by_line()) batch = std::min<std::size_t>(batch, 64);
    layout.make_room(batch);

    std::deque<std::vector<std::byte>> inputs;  // of the batches in flight, for the line-by-line model
    const auto fill = [&](ItemRange items, std::byte* input) {
      for (std::size_t n = 0; n < rtm::input_count; ++n) {
        if (auto* values = layout.values<double>(input, rtm::input_infos.at(n).name))
          input_.read(static_cast<rtm::Input>(n), items, values);
      }
      if (settings_.is_line_by_line()) inputs.emplace_back(input, input + layout.input_bytes);
    };
    const auto drain = [&](ItemRange items, const std::byte* output) {
      std::vector<std::byte> recomputed;
      if (settings_.is_line_by_line()) {
        const Stopwatch watch(by_lines);
        recomputed.assign(output, output + layout.output_bytes);
        recompute_line_by_line(execution.backend, instrument_, layout, items.count, inputs.front().data(),
                               recomputed.data());
        inputs.pop_front();
        output = recomputed.data();
      } else if (sink != nullptr && input_.air().is_model_output && layout.has_jacobians) {
        recomputed.assign(output, output + layout.output_bytes);
        apply_chain_rule(input_.air(), layout, items, recomputed.data());
        output = recomputed.data();
      }
      summary_.add(items, layout, output);
      if (sink != nullptr) results_->write(*sink, layout, items, output);
    };
    Timings timings = run_in_batches(execution, profiles,
                                     {.batch_items = batch,
                                      .input_bytes = layout.input_bytes,
                                      .output_bytes = layout.output_bytes,
                                      .fill = fill,
                                      .drain = drain},
                                     [&](const BatchPlan& plan) { return engine->run(layout, plan); });
    timings.read += planning;
    timings.compute += by_lines;
    timings.write -= by_lines;
    if (sink != nullptr && ranks.is_first()) results_->write_coordinates(*sink);
    return timings;
  }

  [[nodiscard]] Report report(const Ranks& ranks) const override {
    const std::string& origin = input_.origin();
    const std::string title =
        concat("rtm (", settings_.method, instrument_.options.single_precision ? ", single precision" : "", ") on ",
               origin, ", ", input_.level_dimension().size, " levels",
               input_.air().order == LevelOrder::ground_first ? " from the ground" : "", "\n",
               instrument_.coefficients.name, ": ", format_count(instrument_.options.channels.size()), " channels",
               settings_.is_line_by_line() ? "" : concat(", ", rtm::describe_regression(instrument_.coefficients)),
               physics_notes());
    Report report = summary_.report(title, origin, input_.profiles(), ranks);
    report.precision = instrument_.options.single_precision ? "single" : "double";
    report.method = settings_.method;
    report.derived = input_.air().derived;
    for (const auto& warnings : {instrument_.warnings, input_.air().warnings(), warnings_})
      report.warnings.insert(report.warnings.end(), warnings.begin(), warnings.end());
    return report;
  }

 private:
  [[nodiscard]] bool absorbs(rtm::Input gas) const { return rtm::absorbs(instrument_.coefficients, gas); }
  [[nodiscard]] bool has(rtm::Input input) const { return input_.width(input) > 0; }

  /// Those that the run cannot give are left out later.
  [[nodiscard]] static Config::Names default_results() {
    return {"brightness_temperature", "radiance", "surface_transmittance", "departure"};
  }

  /// A retrieval gives all its results, unless the names choose some.
  [[nodiscard]] Config::Names with_analysis(Config::Names names) const {
    const auto is_named = [&](const rtm::ArrayInfo& info) { return std::ranges::count(names, info.name) > 0; };
    if (!settings_.retrieves || std::ranges::any_of(rtm::analysis_infos, is_named)) return names;
    names.emplace_back("departure");
    for (const rtm::ArrayInfo& info : rtm::analysis_infos) names.emplace_back(info.name);
    return names;
  }

  /// "all" leaves out the results that would only repeat another, or an input.
  [[nodiscard]] bool is_among_all(std::string_view name) const {
    if (name == "surface_emissivity" || name == "surface_reflectivity") return instrument_.options.switches.sea_surface;
    if (name == "overcast_radiance") return has(rtm::Input::cloud_top_pressure);
    if (name == "clear_brightness_temperature")
      return has(rtm::Input::cloud_top_pressure) || has(rtm::Input::cloud_liquid_water);
    return name != "predictors";
  }

  void warn_of_unused_inputs(Config& config) {
    for (const rtm::Input input : {rtm::Input::emissivity, rtm::Input::zenith_angle}) {
      const std::string_view name = info(input).name;
      if (settings_.input_keys.constants.contains(name)) {
        config.warn_if_given(concat("rtm.", name), concat("input.constants.", name, " comes first"));
      } else if (input_.is_stored(input)) {
        config.warn_if_given(concat("rtm.", name),
                             concat(input_.origin(), " has its own; input.constants.", name, " replaces that"));
      }
    }
    // Microwave coefficients never vary these gases, and nobody expects them to.
    if (settings_.is_case || instrument_.coefficients.sensor == rtm::Sensor::microwave) return;
    for (const rtm::Input gas : rtm::trace_gases) {
      if (absorbs(gas) || input_.width(gas) == 0) continue;
      warnings_.push_back(concat(input_.origin(), ": its ", info(gas).name,
                                 " changes nothing, because the coefficients ", instrument_.coefficients.name,
                                 " have no variable ", gas == rtm::Input::carbon_dioxide ? "CO2" : info(gas).name));
    }
  }

  [[nodiscard]] std::string physics_notes() const {
    std::string notes = concat(instrument_.options.switches.sea_surface ? "; the sea" : "",
                               has(rtm::Input::cloud_liquid_water) ? "; liquid cloud" : "",
                               has(rtm::Input::cloud_top_pressure) ? "; grey cloud" : "");
    for (const rtm::Input gas : rtm::trace_gases) {
      if (absorbs(gas) && input_.width(gas) == 0) notes += concat("; ", info(gas).name, " is the reference profile");
    }
    return notes;
  }

  /// Empty if the run can give the output.
  [[nodiscard]] std::string why_impossible(std::size_t output) const {
    const std::string name = output_name(output);
    if (settings_.is_line_by_line() && name != "brightness_temperature" && !name.ends_with("transmittance"))
      return "the line-by-line model does not give it";
    if (name == "departure" && !has(rtm::Input::observed_brightness_temperature))
      return concat(input_.origin(), " has no observed_brightness_temperature");
    if (output < rtm::result_count)
      return std::string(rtm::why_no_result(instrument_.coefficients.crtm != nullptr, output));
    if (!is_jacobian(output)) return settings_.retrieves ? "" : "rtm.retrieve is false";
    const auto input = static_cast<rtm::Input>(output - rtm::result_count);
    if (instrument_.use_of(input) == rtm::Use::none) return concat(info(input).name, " plays no part in this run");
    return has(input) ? "" : concat(input_.origin(), " has no ", info(input).name);
  }

  RtmSettings settings_;
  Instrument instrument_;
  ProfileInput input_;
  std::optional<rtm::BackgroundErrors> retrieval_;
  Config::Names named_, warnings_;
  std::array<bool, output_count> wanted_{};
  std::optional<RtmResults> results_;
  RtmSummary summary_;
};

JobOpener configure(Config& config) {
  return [settings = RtmSettings(config), &config] {
    return std::make_unique<RtmJob>(settings, open_input(settings, config), config);
  };
}

BenchResult bench(const BenchOptions& options) {
  options.refuse_input("rtm", "profiles");
  const Execution& execution = options.execution;
  const std::size_t profiles = options.items > 0 ? options.items : is_gpu(execution.backend) ? 32'768 : 2048;
  io::require_memory(1e9 + 7e4 * static_cast<double>(profiles), "the benchmark");
  return run_rtm_contest({execution.backend, execution.launch(), profiles, options.turns()});
}

}  // namespace

// NOLINTNEXTLINE(misc-use-internal-linkage): app/schemes.cpp lists it
Scheme rtm_scheme() { return {"rtm", "profiles", rtm_example, rtm_fields(), configure, bench, {train_tool()}}; }

}  // namespace geokos::driver
