
#include <algorithm>
#include <utility>

#include "engine.hpp"
#include "gravity/contest.hpp"
#include "gravity_example.hpp"
#include "run.hpp"

namespace geokos::driver {
namespace {

using gravity::Component;
using gravity::Split;

GravityRun open_run(const GravitySettings& settings) {
  Survey survey = open_survey(settings);
  BodyInput body = open_body(settings, survey.main_field, survey.is_magnetic);
  warn_of_doubts(settings, body, survey);
  std::optional<FitInput> fit;
  if (settings.inversion) fit = prepare_fit(settings, body, survey);
  return {settings, std::move(survey), std::move(body), std::move(fit)};
}

/// Empty if the run can give the component.
std::string why_impossible(const GravityRun& run, Component component) {
  if (!is_magnetic(component)) return run.body.has_density || run.fit ? "" : run.body.origin + " has no density";
  if (!run.body.has_magnetization) return run.body.origin + " has no magnetization";
  if (component == Component::total_field_anomaly && !run.survey.main_field)
    return "it needs gravity.inclination and gravity.declination";
  return "";
}

class GravityJob final : public Job {
 public:
  GravityJob(const GravitySettings& settings, Config& config) : run_(open_run(settings)) {
    Config::Names chosen;
    for (const std::string& name : settings.fields.value_or(Config::Names{})) {
      for (const Component component : components_named(name)) {
        chosen.emplace_back(info(component).name);
        if (name == "all") continue;  // it asks only for those that the run can give
        if (const std::string reason = why_impossible(run_, component); !reason.empty())
          config.reject("output.fields", concat("has ", info(component).name, ", but ", reason));
        named_.emplace_back(info(component).name);
      }
    }
    add_results(settings.fields ? chosen : default_names());
    config.resolve("output.fields", names_of(run_.components));
  }

  [[nodiscard]] std::vector<std::filesystem::path> input_files() const override { return run_.settings.input_files; }
  [[nodiscard]] const io::Header& results() const override { return results_; }
  [[nodiscard]] std::vector<std::string> named_results() const override { return named_; }
  [[nodiscard]] std::vector<Export> exports() const override { return gravity_exports(run_); }
  [[nodiscard]] Report report(const Ranks& ranks) const override { return gravity_report(run_, ranks); }

  void add_results(const std::vector<std::string>& names) override {
    const gravity::Components before = std::exchange(run_.components, {});
    for (const gravity::ComponentInfo& entry : gravity::all_components) {
      const bool is_wanted = std::ranges::count(names, entry.name) > 0 ||
                             std::ranges::count(before, entry.component) > 0 ||
                             (run_.fit && std::ranges::count(run_.fit->components, entry.component) > 0);
      if (is_wanted && why_impossible(run_, entry.component).empty()) run_.components.push_back(entry.component);
    }
    results_ = {};
    for (const ResultArray& array : result_arrays(run_)) results_.variables.push_back(array.variable);
  }

  [[nodiscard]] std::optional<Tolerance> declared_tolerance() const override {
    if (run_.result.method != gravity::Method::fft && run_.result.method != gravity::Method::tree) return std::nullopt;
    std::map<gravity::Group, double> scales;
    for (std::size_t place = 0; place < run_.components.size(); ++place) {
      double& scale = scales[info(run_.components[place]).group];
      for (const double value : run_.result.fields[place]) scale = std::fmax(scale, std::abs(value));
    }
    Tolerance tolerance{.bitwise = false};
    for (const Component component : run_.components) {
      for (const char* suffix : {"", "_residual"})
        tolerance.declared[concat(info(component).name, suffix)] =
            run_.settings.tolerance * scales[info(component).group];
    }
    return tolerance;
  }

  Timings run(const Execution& execution, const Ranks& ranks, io::Sink* sink) override {
    const std::span<const gravity::Point> stations = run_.survey.stations;
    const bool model_is_larger = !run_.fit && run_.body.cells > stations.size();
    run_.split = run_.settings.partition.value_or(model_is_larger ? Split::prisms : Split::stations);
    const bool splits_prisms = run_.split == Split::prisms;
    Timings timings;
    std::shared_ptr<const Body> body;
    ranks.together([&] {
      const Stopwatch watch(timings.read);
      body = splits_prisms ? run_.body.part(ranks.rank(), ranks.size()) : run_.body.part(0, 1);
    });
    {
      const Stopwatch watch(timings.compute);
      compute({execution.backend, body->model, stations, request_for(execution),
               gravity::Sharing::among(ranks, run_.split)},
              body->properties, splits_prisms ? Ranks() : ranks);
    }
    timings.transfer = run_.result.transfer_seconds;
    timings.compute -= timings.transfer;
    ranks.together([&] {
      const Stopwatch watch(timings.write);
      if (sink == nullptr || !ranks.is_first()) return;
      for (const ResultArray& array : result_arrays(run_)) sink->write_all(array.variable, array.values());
    });
    return timings;
  }

 private:
  /// What was observed, or else the field that surveys measure most.
  [[nodiscard]] Config::Names default_names() const {
    Config::Names names;
    for (const auto& [component, observed] : run_.survey.observed) {
      if (why_impossible(run_, component).empty()) names.emplace_back(info(component).name);
    }
    for (const std::string& name : names.empty() ? run_.survey.declared_components : Config::Names{}) {
      if (why_impossible(run_, *gravity::find_component(name)).empty()) names.push_back(name);
    }
    if (!names.empty()) return names;
    if (run_.body.has_density) return {"g_z"};
    return run_.survey.main_field ? Config::Names{"total_field_anomaly"} : Config::Names{"b_e", "b_n", "b_u"};
  }

  [[nodiscard]] gravity::Request request_for(const Execution& execution) const {
    const std::optional<io::MainField>& field = run_.survey.main_field;
    return {run_.components,
            run_.settings.method,
            run_.settings.tolerance,
            field ? gravity::direction(field->projection_inclination, field->projection_declination) : gravity::Point{},
            execution.launch(),
            stop_if_interrupted};
  }

  /// `station_ranks` are the ranks that split the stations.
  void compute(GravityCall call, const gravity::Properties& given, const Ranks& station_ranks) {
    gravity::Properties found;
    if (run_.fit) {
      GravityCall fitting = call;
      fitting.request.components = run_.fit->components;
      fitting.request.tolerance = run_.settings.inversion->tolerance;
      run_.inversion = fitting.invert(run_.fit->observed, run_.fit->settings);
      found = {run_.inversion->density, given.magnetization};
    }
    const std::size_t all = call.stations.size();
    const ItemRange own = station_ranks.share(all);
    call.stations = call.stations.subspan(own.first, own.count);
    run_.result = call.compute(run_.fit ? found : given);
    for (std::vector<double>& field : run_.result.fields) {
      field.insert(field.begin(), own.first, -0.0);  // adding -0 changes no bit
      field.resize(all, -0.0);
      station_ranks.sum(field);
    }
  }

  GravityRun run_;
  Config::Names named_;
  io::Header results_;
};

JobOpener configure(Config& config) {
  return [settings = GravitySettings(config), &config] {
    settings.check(config);
    return std::make_unique<GravityJob>(settings, config);
  };
}

std::optional<std::vector<io::Dimension>> axes_of_stations(const io::Header& results) {
  const io::Variable* heights = results.find("upward");
  return heights != nullptr ? std::optional(heights->dimensions) : std::nullopt;
}

BenchResult bench(const BenchOptions& options) {
  options.refuse_input("gravity", "model");
  const gravity::SaltDome full;
  const auto own_size = static_cast<double>(is_gpu(options.execution.backend) ? full.nx * full.ny * full.nz : 50'000);
  const double cells = options.items > 0 ? static_cast<double>(options.items) : own_size;
  io::require_memory(2000 * cells, "the benchmark");
  const Execution& execution = options.execution;
  return run_gravity_contest({execution.backend, execution.launch(),
                              full.coarsened(std::cbrt(static_cast<double>(full.nx * full.ny * full.nz) / cells)),
                              options.turns()});
}

}  // namespace

// NOLINTNEXTLINE(misc-use-internal-linkage): app/schemes.cpp lists it
Scheme gravity_scheme() {
  std::vector<FieldInfo> fields{
      field_on("prism side", Role::input, "prisms", "m",
               "west, east, south, north, bottom and top; or a mesh or terrain"),
      field_on("station axis", Role::input, "stations", "m", "easting, northing and upward"),
      field_on("prism", Role::input, "density", "kg m-3", "density or its contrast", Presence::optional),
      field_on("prism axis", Role::input, "magnetization", "A m-1", "east, north and up", Presence::optional)};
  std::ranges::copy(gravity::field_table(), std::back_inserter(fields));
  return {"gravity", "stations", gravity_example, fields, configure, bench, {}, axes_of_stations};
}

}  // namespace geokos::driver
