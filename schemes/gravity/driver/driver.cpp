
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

BodyInput make_mesh(const GravitySettings& settings, const Survey& survey, std::span<const gravity::Point> topography) {
  if (survey.is_geographic)
    fail(survey.origin, R"( is in degrees, and a mesh is in metres; set input.projection, such as "utm")");
  return from_grid("the mesh round the stations",
                   {naming("input.mesh", [&] { return mesh_round(survey.stations, *settings.mesh_plan, topography); })},
                   false, false);
}

GravityRun open_run(GravitySettings settings) {
  Survey survey = open_survey(settings);
  std::optional<BodyInput> body;
  if (!settings.mesh_plan) {
    body = open_body(settings, survey.main_field, survey.is_magnetic);
    match_coordinates(settings, *body, survey);
  }
  std::vector<gravity::Point> topography =
      survey.is_geographic ? std::vector<gravity::Point>{} : open_topography(settings, survey);
  if (!body) body = make_mesh(settings, survey, topography);
  warn_of_doubts(settings, *body, survey, topography);
  const Burials buried = count_buried(settings, *body, survey);
  std::optional<FitInput> fit;
  if (settings.inversion) fit = prepare_fit(settings, *body, survey, std::move(topography));
  if (body->relief) settings.tolerance = gravity::relief_tolerance;
  return {std::move(settings), std::move(survey), std::move(*body), std::move(fit), buried};
}

/// Empty if the run can give the field.
std::string why_impossible(const GravityRun& run, const Reduction& reduction) {
  if (run.survey.in_degrees.empty() && !run.survey.stations.empty())
    return "it needs the stations' longitude and latitude";
  if (reduction.name != "normal_gravity" && run.survey.absolute.empty())
    return "it needs observed absolute gravity; name its column in input.variables.gravity";
  return reduction.name != "bouguer_disturbance" || run.body.has_density ? "" : run.body.origin + " has no density";
}

std::string why_impossible(const GravityRun& run, Component component) {
  if (run.body.relief)
    return component == Component::g_z ? ""
                                       : "the sphere, gravity.terrain_radius and gravity.station_cell give g_z alone";
  const bool is_found = run.fit && is_magnetic(component) == (run.fit->property != gravity::Property::density);
  if (!is_magnetic(component)) return run.body.has_density || is_found ? "" : run.body.origin + " has no density";
  if (!run.body.has_magnetization && !is_found) return run.body.origin + " has no magnetization";
  if (component == Component::total_field_anomaly && !run.survey.main_field)
    return "it needs gravity.inclination and gravity.declination";
  return "";
}

class GravityJob final : public Job {
 public:
  GravityJob(const GravitySettings& settings, Config& config) : run_(open_run(settings)) {
    if (run_.body.relief) config.warn_if_given("gravity.tolerance", "a relief is summed to 1e-5");
    for (const Component component : run_.fit ? run_.fit->components : gravity::Components{}) {
      if (const std::string reason = why_impossible(run_, component); !reason.empty())
        fail("the inversion is to fit ", info(component).name, ", but ", reason);
    }
    Config::Names chosen;
    for (const std::string& name : settings.fields.value_or(Config::Names{})) {
      for (const Reduction& reduction : reductions) {
        if (name == "all" || name == reduction.name) chosen.emplace_back(reduction.name);
        if (name != reduction.name) continue;
        if (const std::string reason = why_impossible(run_, reduction); !reason.empty())
          config.reject("output.fields", concat("has ", name, ", but ", reason));
        named_.push_back(name);
      }
      for (const Component component : components_named(name)) {
        chosen.emplace_back(info(component).name);
        if (name == "all") continue;  // it asks only for those that the run can give
        if (const std::string reason = why_impossible(run_, component); !reason.empty())
          config.reject("output.fields", concat("has ", info(component).name, ", but ", reason));
        named_.emplace_back(info(component).name);
      }
    }
    add_results(settings.fields ? chosen : default_names());
    Config::Names resolved = names_of(run_.components);
    for (const Reduction& reduction : run_.reductions) resolved.emplace_back(reduction.name);
    config.resolve("output.fields", resolved);
  }

  [[nodiscard]] std::vector<std::filesystem::path> input_files() const override { return run_.settings.input_files; }
  [[nodiscard]] const io::Header& results() const override { return results_; }
  [[nodiscard]] std::vector<std::string> named_results() const override { return named_; }
  [[nodiscard]] std::vector<Export> exports() const override { return gravity_exports(run_); }
  [[nodiscard]] Report report(const Ranks& ranks) const override { return gravity_report(run_, ranks); }

  void add_results(const std::vector<std::string>& names) override {
    const std::vector<Reduction> reduced = std::exchange(run_.reductions, {});
    for (const Reduction& reduction : reductions) {
      const bool is_wanted = std::ranges::count(names, reduction.name) > 0 ||
                             std::ranges::count(reduced, reduction.name, &Reduction::name) > 0;
      if (is_wanted && why_impossible(run_, reduction).empty()) run_.reductions.push_back(reduction);
    }
    gravity::Components before = std::exchange(run_.components, {});
    if (!run_.reductions.empty()) before.push_back(Component::g_z);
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
    if (tolerance.declared.contains("g_z")) tolerance.declared["bouguer_disturbance"] = tolerance.declared["g_z"];
    return tolerance;
  }

  Timings run(const Execution& execution, const Ranks& ranks, io::Sink* sink) override {
    const bool model_is_larger = !run_.fit && run_.body.cells > run_.survey.stations.size();
    run_.split = run_.body.relief ? Split::stations
                                  : run_.settings.partition.value_or(model_is_larger ? Split::prisms : Split::stations);
    Timings timings;
    std::shared_ptr<const Body> body;
    ranks.together([&] {
      const Stopwatch watch(timings.read);
      if (!run_.body.relief)
        body = run_.split == Split::prisms ? run_.body.part(ranks.rank(), ranks.size()) : run_.body.part(0, 1);
    });
    {
      const Stopwatch watch(timings.compute);
      compute(execution, body.get(), ranks);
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
    for (const Reduction& reduction : reductions) {
      if (!run_.survey.absolute.empty()) names.emplace_back(reduction.name);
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

  gravity::Properties invert(GravityCall call, const gravity::Properties& given, const Execution& execution,
                             const Ranks& ranks) {
    call.request.components = run_.fit->components;
    call.request.tolerance = run_.settings.inversion->tolerance;
    gravity::InversionSettings settings = run_.fit->settings;
    const double spare = 0.6e-9 * static_cast<double>(io::available_memory_bytes()) / execution.ranks_on_node;
    settings.matrix_limit = -ranks.max(-std::min(settings.matrix_limit, spare));
    run_.inversion = call.invert(run_.fit->observed, settings);
    return run_.fit->property == gravity::Property::density
               ? gravity::Properties{run_.inversion->density, given.magnetization}
               : gravity::Properties{given.density, run_.inversion->magnetization};
  }

  /// There is no `body` for a relief.
  void compute(const Execution& execution, const Body* body, const Ranks& ranks) {
    std::vector<gravity::Point> directions;
    directions.reserve(run_.survey.directions.size());
    for (const auto& [inclination, declination] : run_.survey.directions)
      directions.push_back(gravity::direction(inclination, declination));
    gravity::Request request = request_for(execution);
    request.directions = directions;
    Progress progress(100);
    std::size_t percent = 0;
    request.progress = [&](double share) {
      const std::size_t before = std::exchange(percent, std::max(percent, static_cast<std::size_t>(100 * share)));
      progress.advance(percent - before);
    };
    const gravity::Sharing sharing = gravity::Sharing::among(ranks, run_.split);
    std::optional<gravity::Properties> found;
    if (run_.fit)
      found = invert({execution.backend, body->model, run_.survey.stations, request, sharing}, body->properties,
                     execution, ranks);

    const Ranks station_ranks = run_.split == Split::prisms ? Ranks() : ranks;
    const std::size_t all = run_.survey.stations.size();
    const ItemRange own = station_ranks.share(all);
    const auto stations = std::span(run_.survey.stations).subspan(own.first, own.count);
    if (!directions.empty()) request.directions = request.directions.subspan(own.first, own.count);
    if (request.method == gravity::Method::matrix) request.method = gravity::Method::automatic;
    if (body == nullptr) {
      ranks.together([&] {
        run_.result = compute_relief(execution.backend, *run_.body.relief, stations, run_.settings.relief, request);
      });
      const bool any_by_tree = ranks.max(run_.result.method == gravity::Method::tree ? 1.0 : 0.0) > 0;
      run_.result.method = any_by_tree ? gravity::Method::tree : gravity::Method::direct;
      run_.result.error = ranks.max(std::fmax(run_.result.error, 0));
    } else {
      run_.result = GravityCall{execution.backend, body->model, stations, request, sharing}.compute(
          found ? *found : body->properties);
    }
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
  for (const Reduction& reduction : reductions)
    fields.push_back(
        field_on("station", Role::output, reduction.name, "mGal", reduction.long_name, Presence::optional));
  return {"gravity", "stations", gravity_example, fields, configure, bench, {}, axes_of_stations};
}

}  // namespace geokos::driver
