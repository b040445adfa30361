#include "keys.hpp"

#include <algorithm>

#include "common_keys.hpp"
#include "geokos/core/error.hpp"

namespace geokos::app {
namespace {

using gravity::Component;
constexpr double far = 1e12;

/// Reads keys, and notes for the result file those that are given or have a default.
class Keys {
 public:
  Keys(Config& config, std::string table) : config_(config), prefix_(std::move(table) + ".") {}

  [[nodiscard]] std::optional<double> number(const std::string& key, double lowest, double highest) const {
    return noted(key, config_.number(prefix_ + key, lowest, highest));
  }
  [[nodiscard]] double number(const std::string& key, double lowest, double highest, double otherwise) const {
    return *noted<double>(key, config_.number(prefix_ + key, lowest, highest).value_or(otherwise));
  }
  [[nodiscard]] int count(const std::string& key, int highest, int otherwise) const {
    return static_cast<int>(*noted<std::int64_t>(key, config_.integer(prefix_ + key, 0, highest).value_or(otherwise)));
  }
  [[nodiscard]] bool flag(const std::string& key) const {
    return noted(key, config_.flag(prefix_ + key)).value_or(false);
  }
  [[nodiscard]] std::optional<std::string> text(const std::string& key) const {
    return noted(key, config_.text(prefix_ + key));
  }
  [[nodiscard]] std::optional<std::string> choice(const std::string& key, const Config::Names& allowed) const {
    return noted(key, config_.choice(prefix_ + key, allowed));
  }
  /// The first is the default.
  [[nodiscard]] std::size_t index(const std::string& key, const Config::Names& allowed) const {
    const std::string chosen = *noted<std::string>(key, config_.choice(prefix_ + key, allowed).value_or(allowed[0]));
    return std::ranges::find(allowed, chosen) - allowed.begin();
  }
  [[nodiscard]] std::optional<Config::Names> choices(const std::string& key, const Config::Names& allowed) const {
    return noted(key, config_.choices(prefix_ + key, allowed));
  }
  [[nodiscard]] Path path(const std::string& key) const {
    Path path = read_input_path(config_, prefix_ + key);
    if (!path.empty()) config_.resolve(prefix_ + key, resolved_path(path));
    return path;
  }
  [[nodiscard]] NumberOrFile number_or_file(const std::string& key, double otherwise) const {
    if (config_.has_text(prefix_ + key)) return path(key);
    return number(key, -HUGE_VAL, HUGE_VAL, otherwise);
  }

 private:
  template <class Value>
  std::optional<Value> noted(const std::string& key, std::optional<Value> value) const {
    if (value) config_.resolve(prefix_ + key, *value);
    return value;
  }

  Config& config_;
  std::string prefix_;
};

Config::Names names_of(const gravity::Components& components) {
  Config::Names names;
  for (const Component component : components) names.emplace_back(info(component).name);
  return names;
}

}  // namespace

gravity::Components components_named(const std::string& name) {
  if (name == "gravity") return between(Component::potential, Component::g_nz);
  if (name == "tensor") return between(Component::g_ee, Component::g_nz);
  if (name == "magnetic") return between(Component::b_e, Component::b_u);
  return {*gravity::find_component(name)};
}

InversionKeys::InversionKeys(Config& config) {
  const Keys keys(config, "gravity.inversion");
  Config::Names allowed = names_of(between(Component::potential, Component::g_uv));
  allowed.emplace_back("tensor");
  if (const auto names = keys.choices("components", allowed)) {
    components.emplace();
    for (const std::string& name : *names) std::ranges::copy(components_named(name), std::back_inserter(*components));
  }
  reference = keys.number_or_file("reference", 0);
  lower = keys.number_or_file("lower", -HUGE_VAL);
  upper = keys.number_or_file("upper", HUGE_VAL);
  active = keys.path("active");
  settings.below_stations = keys.flag("below_stations");
  tolerance = keys.number("tolerance", gravity::tightest_tolerance, gravity::loosest_tolerance, 1e-5);
  settings.depth_exponent = keys.number("depth_exponent", 0, 10);
  settings.smoothness = keys.number("smoothness", 0, 1e3, settings.smoothness);
  settings.target_misfit = keys.number("target_misfit", 0, 1e30, settings.target_misfit);
  settings.focusing = keys.count("focusing", 100, settings.focusing);
  settings.max_iterations = keys.count("max_iterations", 1'000'000, settings.max_iterations);
}

GravitySettings::GravitySettings(Config& config) {
  require_double_precision(config, "gravity");
  read_model(config);
  read_stations(config);
  read_method(config);

  const Keys output(config, "output");
  Config::Names results = names_of(between(Component::potential, Component::total_field_anomaly));
  results.insert(results.end(), {"all", "gravity", "tensor", "magnetic"});
  fields = output.choices("fields", results);
  as_grid = output.flag("grid");
  for (const std::string key : {"mesh", "model", "observations", "table"}) {
    if (const auto path = output.text(key)) exports["output." + key] = *path;
  }

  input_files = {file, mesh, terrain, model, stations};
  if (!inversion) return;
  input_files.push_back(inversion->active);
  for (const NumberOrFile& value : {inversion->reference, inversion->lower, inversion->upper}) {
    if (const auto* path = std::get_if<Path>(&value)) input_files.push_back(*path);
  }
}

void GravitySettings::read_model(Config& config) {
  const Keys input(config, "input");
  is_case = input.choice("case", {"salt_dome"}).has_value();
  draped = input.flag("draped");
  coarsening = input.number("coarsening", 0.2, 1000).value_or(1);
  file = input.path("file");
  mesh = input.path("mesh");
  model = input.path("model");
  model_units = input.choice("model_units", {"g/cm3", "kg/m3", "susceptibility"});
  terrain = input.path("terrain");
  density = input.number("density", -1e6, 1e6);
  density_below = input.number("density_below", -1e6, 1e6);
  reference_height = input.number("reference", -far, far);
}

void GravitySettings::read_stations(Config& config) {
  const Keys input(config, "input");
  stations = input.path("stations");
  station_offset = input.number("station_offset", -far, far).value_or(0);
  const auto side = [&](const std::string& key, double lowest) {
    const auto value = input.number("grid." + key, lowest, far);
    return value.value_or(NAN);
  };
  const GridKeys given{side("west", -far),  side("east", -far),    side("south", -far),
                       side("north", -far), side("spacing", 1e-9), side("upward", -far)};
  if (config.has("input.grid")) grid = given;
  units = input.choices("units", {"mGal", "uGal", "gu", "m/s2", "Eotvos", "1/s2", "nT", "J/kg"});
  axes = input.choice("axes", {"enu", "end", "ned"});
  missing_value = input.number("missing_value", -HUGE_VAL, HUGE_VAL);
  if (const auto mark = input.choice("decimal_mark", {"point", "comma"}))
    table_hints.decimal_mark = mark == "point" ? '.' : ',';
  table_hints.comment_marks = config.text("input.comment_marks", true);
  if (table_hints.comment_marks) config.resolve("input.comment_marks", *table_hints.comment_marks);

  Config::Names ours{"prisms",  "density", "magnetization", "stations", "x_edges",   "y_edges",
                     "z_edges", "easting", "northing",      "upward",   "elevation", "reference"};
  for (const gravity::ComponentInfo& entry : gravity::all_components) {
    ours.insert(ours.end(), {std::string(entry.name), concat(entry.name, "_uncertainty")});
    if (const auto value = input.number(concat("uncertainty.", entry.name), 1e-300, 1e300))
      uncertainties[entry.component] = *value;
  }
  for (const std::string& name : ours) {
    if (const auto theirs = input.text("variables." + name)) variables[name] = *theirs;
  }
}

void GravitySettings::read_method(Config& config) {
  const Keys keys(config, "gravity");
  method =
      static_cast<gravity::Method>(keys.index("method", {gravity::method_names.begin(), gravity::method_names.end()}));
  tolerance = keys.number("tolerance", gravity::tightest_tolerance, gravity::loosest_tolerance, 1e-10);
  if (const std::size_t split = keys.index("partition", {"auto", "stations", "prisms"}); split > 0)
    partition = split == 1 ? gravity::Split::stations : gravity::Split::prisms;
  inclination = keys.number("inclination", -90, 90);
  declination = keys.number("declination", -360, 360);
  field_strength = keys.number("field_strength", 1, 1e9);
  if (config.has("gravity.inversion")) {
    inversion.emplace(config);
  } else {
    config.flag("gravity.inversion.below_stations");  // so that a misspelt table is told the right name
  }
}

void GravitySettings::check(const Config& config) const {
  std::vector<std::string> models;
  for (const std::string key : {"input.file", "input.mesh", "input.terrain", "input.case"}) {
    if (config.has(key)) models.push_back(key);
  }
  if (models.empty())
    config.reject("input", R"(names nothing to run on; expected file, mesh, terrain or case = "salt_dome")");
  if (models.size() > 1) config.reject(models[1], concat("is given beside ", models[0], "; expected one of them"));
  const auto only_with = [&](const std::string& partner, const Config::Names& keys) {
    for (const std::string& key : keys) {
      if (config.has(key) && !config.has(partner)) config.reject(key, concat("applies only with ", partner));
    }
  };
  only_with("input.case", {"input.draped", "input.coarsening"});
  only_with("input.mesh", {"input.model"});
  only_with("input.model", {"input.model_units"});
  only_with("input.terrain", {"input.density", "input.density_below", "input.reference"});
  only_with("input.stations", {"input.units", "input.axes", "input.decimal_mark", "input.comment_marks"});
  only_with("gravity.inclination", {"gravity.declination"});
  only_with("gravity.declination", {"gravity.inclination"});
  if (!mesh.empty() && model.empty() && !inversion)
    config.reject("input.mesh", "has no values; expected input.model, or [gravity.inversion] to find them");
  if (grid && !stations.empty()) config.reject("input.grid", "is given beside input.stations; expected one of them");
  if (!grid && stations.empty() && file.empty() && !is_case)
    config.reject("input", "names no stations; expected stations = \"...\" or [input.grid]");
  if (grid && !(grid->west <= grid->east && grid->south <= grid->north && !std::isnan(grid->spacing + grid->upward)))
    config.reject("input.grid", "is not whole; expected west <= east, south <= north, spacing and upward");
  if (inversion && partition == gravity::Split::prisms)
    config.reject("gravity.partition", "is 'prisms', but an inversion's ranks split its stations; expected 'auto'");
}

}  // namespace geokos::app
