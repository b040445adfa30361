#include "keys.hpp"

#include <algorithm>

namespace geokos::driver {
namespace {

using gravity::Component;
constexpr double far = 1e12;

bool is_inline_table(const Config& config, const std::string& key) {
  return config.has(key) && !config.has_text(key) && !config.has_number(key);
}

Config::Names all_component_names() {
  return names_of(between(Component::potential, gravity::all_components.back().component));
}

}  // namespace

Config::Names names_of(const gravity::Components& components) {
  Config::Names names;
  for (const Component component : components) names.emplace_back(info(component).name);
  return names;
}

bool has_other_sign(Component component, const GravitySettings& settings) {
  using enum Component;
  if (component == b_u || component == b_eu || component == b_nu) return settings.axes.value_or("enu") != "enu";
  return settings.axes == "enu" && (component == g_z || component == g_ez || component == g_nz);
}

gravity::Components components_named(const std::string& name) {
  if (name == "all") return between(Component::potential, Component::total_field_anomaly);
  if (name == "gravity") return between(Component::potential, Component::g_nz);
  if (name == "tensor") return between(Component::g_ee, Component::g_nz);
  if (name == "magnetic") return between(Component::b_e, Component::b_u);
  if (name == "magnetic_tensor") return between(Component::b_ee, Component::b_nu);
  const auto component = gravity::find_component(name);
  return component ? gravity::Components{*component} : gravity::Components{};
}

InversionKeys::InversionKeys(Config& config) {
  const auto key = [](const std::string& name, const std::string& meaning, const std::string& units = "",
                      const std::string& otherwise = "") {
    return Key{"gravity.inversion." + name, meaning, units, otherwise};
  };
  const auto number_or_file = [&](const std::string& name, const std::string& meaning, const std::string& otherwise) {
    const Key asked = key(name, meaning + "; or a file with one for each cell", "the property's", otherwise);
    return config.has_text(asked.name) ? std::optional<NumberOrFile>(config.input_path(asked))
                                       : std::optional<NumberOrFile>(config.number(asked, -HUGE_VAL, HUGE_VAL));
  };
  settings.property = config.enumerated<gravity::Property>(key("property", "what to find", "", "by the observations"),
                                                           gravity::property_names);
  Config::Names allowed = all_component_names();
  allowed.insert(allowed.end(), {"tensor", "magnetic", "magnetic_tensor"});
  if (const auto names = config.choices(key("components", "the fields to fit", "", "all that are observed"), allowed)) {
    components.emplace();
    for (const std::string& name : *names) std::ranges::copy(components_named(name), std::back_inserter(*components));
  }
  reference = number_or_file("reference", "the model to start from, and to keep near", "0").value_or(0.0);
  lower = number_or_file("lower", "the least value", "0 for susceptibility, else none");
  upper = number_or_file("upper", "the greatest value", "none").value_or(HUGE_VAL);
  fixed =
      config.input_path(key("fixed", "1 for a cell that keeps the reference, 0 for a free one", "", "all are free"));
  active =
      config.input_path(key("active", "1 for a free cell, 0 for no mass, -1 for the reference", "", "all are free"));
  settings.below_stations = config.flag(key("below_stations", "cells above the nearest station have no mass"), false);
  tolerance = config.number(key("tolerance", "relative error of the iterations' products", "1"),
                            gravity::tightest_tolerance, gravity::loosest_tolerance, 1e-5);
  settings.depth_exponent =
      config.number(key("depth_exponent", "of the weighting; 0 for none", "1", "by the fields"), 0, 10);
  settings.weighting = config.enumerated(key("weighting", "what favours the cells that are seen least"),
                                         gravity::weighting_names, settings.weighting);
  settings.regional = config.enumerated(key("regional", "a trend that is fitted without a penalty"),
                                        gravity::regional_names, settings.regional);
  settings.beta =
      config.number(key("beta", "a fixed weight of the penalty", "", "found from target_misfit"), 1e-100, 1e100);
  const Key smoothness =
      key("smoothness", "length of smoothing in smallest cell widths; or east, north and up", "", "2");
  if (const auto lengths = config.numbers(smoothness, 0, 1e3))
    naming("gravity.inversion", [&] { settings.set_smoothness(*lengths); });
  if (const auto norms =
          config.numbers(key("norms", "of the size, and of the gradients east, north and up", "", "2"), 0, 2))
    naming("gravity.inversion", [&] { settings.set_norms(*norms); });
  config.read_table("gravity.inversion", settings);
}

GravitySettings::GravitySettings(Config& config) {
  read_method(config);
  require_double_precision(config, "gravity");
  read_model(config);
  read_stations(config);

  Config::Names results = all_component_names();
  for (const Reduction& reduction : reductions) results.emplace_back(reduction.name);
  results.insert(results.end(), {"all", "gravity", "tensor", "magnetic", "magnetic_tensor"});
  fields = config.choices(fields_key("those observed, else g_z or the magnetic field"), results);
  as_grid = config.flag({"output.grid", "writes stations that form a grid as one"}, false);
  for (const Key& key :
       {Key{"output.mesh", "a UBC mesh to write"}, Key{"output.model", "a UBC model to write"},
        Key{"output.observations", "UBC observations to write"}, Key{"output.table", "a CSV table to write"}}) {
    if (const auto path = config.text(key)) exports[key.name] = *path;
  }

  input_files = {file, mesh, model, stations, topography};
  input_files.insert(input_files.end(), terrains.begin(), terrains.end());
  if (!inversion) return;
  input_files.insert(input_files.end(), {inversion->active, inversion->fixed});
  for (const NumberOrFile& value : {inversion->reference, inversion->lower.value_or(0.0), inversion->upper}) {
    if (const auto* path = std::get_if<Path>(&value)) input_files.push_back(*path);
  }
}

void GravitySettings::read_model(Config& config) {
  for (const char* key : {"input.mesh", "input.terrain"}) config.let_replace(key, "input.case");
  is_case = config.choice({"input.case", "a generated model with its stations"}, {"salt_dome"}).has_value();
  draped = config.flag({"input.draped", "takes the case's stations off their grid", "", "false"}).value_or(false);
  coarsening = config.number({"input.coarsening", "makes the case's cells larger", "1", "1"}, 0.2, 1000).value_or(1);
  file = config.input_path({"input.file", "HDF5 or netCDF with prisms, tesseroids or a mesh, and perhaps stations"});
  read_mesh(config);
  model = config.input_path({"input.model", "a UBC model on that mesh"});
  model_units = config.choice({"input.model_units", "what that model holds", "", "by the survey and the file's name"},
                              {"g/cm3", "kg/m3", "susceptibility", "A/m"});
  topography =
      config.input_path({"input.topography", "a grid or points of the ground; an inversion's cells above it are air"});
  terrains = config.input_paths({"input.terrain", "a grid of elevation; or several, from coarse to fine"});
  relief.radius =
      config
          .number({"gravity.terrain_radius", "terrain beyond it is left out; 166735 is the standard", "m", "none"},
                  1e-3, far)
          .value_or(HUGE_VAL);
  relief.level = config.choice({"gravity.station_cell", "level moves the top of a station's own cell to its height"},
                               {"keep", "level"}, "keep") == "level";
  density = config.number({"input.density", "of the terrain", "kg m-3", concat("the file's, else ", usual_density)},
                          -1e6, 1e6);
  density_below = config.number(
      {"input.density_below", "contrast of terrain below the reference", "kg m-3", "minus the density"}, -1e6, 1e6);
  reference_height =
      config.number({"input.reference", "the base of the terrain", "m", "the file's, else 0"}, -far, far);
}

void GravitySettings::read_mesh(Config& config) {
  const bool is_planned = is_inline_table(config, "input.mesh");
  if (!is_planned) mesh = config.input_path({"input.mesh", "a UBC tensor mesh or octree; or the four keys below"});
  if (!is_planned && config.has("input.mesh")) return;
  const auto cell = config.numbers(
      {"input.mesh.cell", "of a mesh made round the stations: one width, or east, north and up", "m"}, 1e-6, 1e9);
  const auto depth = config.number({"input.mesh.depth", "of those cells, below the lowest ground", "m"}, 1e-6, 1e9);
  const auto padding =
      config.number({"input.mesh.padding", "how far growing cells reach beyond them", "m", "0"}, 0, 1e9);
  const auto top =
      config.number({"input.mesh.top", "the height of that mesh's top", "m", "the highest ground"}, -far, far);
  if (!is_planned) return;
  if (!cell || !depth || (cell->size() != 1 && cell->size() != 3))
    config.reject("input.mesh",
                  "is not whole; expected a path, or a table with depth and with one or three widths as cell");
  mesh_plan =
      gravity::MeshPlan{{cell->front(), cell->at(cell->size() / 2), cell->back()}, *depth, padding.value_or(0), top};
}

void GravitySettings::read_uncertainty(Config& config, const gravity::ComponentInfo& field) {
  const Key key{concat("input.uncertainty.", field.name), "one standard deviation; or {floor, percent}", "the field's",
                "the file's"};
  if (is_inline_table(config, key.name)) {
    uncertainties[field.component] = UncertaintyKeys{config.number({key.name + ".floor", ""}, 0, 1e300, 0),
                                                     config.number({key.name + ".percent", ""}, 0, 100, 0)};
  } else if (const auto value = config.number(key, 1e-300, 1e300)) {
    uncertainties[field.component] = UncertaintyKeys{*value};
  }
}

void GravitySettings::read_stations(Config& config) {
  stations = config.input_path({"input.stations", "UBC observations, a table, a grid, or HDF5 or netCDF"});
  if (const auto kind = config.choice({"input.coordinates", "of stations and terrain", "", "by names and units"},
                                      {"projected", "geographic"}))
    is_geographic = kind == "geographic";
  projection = config.text({"input.projection", "for geographic stations: utm, utm:35S, or a code such as EPSG:32735",
                            "", "the terrain's own"});
  Config::Names in_grids = all_component_names();
  in_grids.insert(in_grids.end(), {"gravity", "upward"});
  observed = config.choice({"input.observed", "what a GeoTIFF, Surfer, Esri, Geosoft or ICGEM grid of stations holds"},
                           in_grids);
  height = config.number({"input.height", "of a grid of observations", "m", "the file's"}, -far, far);
  station_offset = config.number({"input.station_offset", "added to every station's height", "m"}, -far, far, 0);
  const auto side = [&](const std::string& name, const std::string& meaning, double lowest) {
    return config.number({"input.grid." + name, meaning + " of a grid of level stations", "m"}, lowest, far)
        .value_or(NAN);
  };
  const GridKeys given{side("west", "an edge", -far),     side("east", "an edge", -far),
                       side("south", "an edge", -far),    side("north", "an edge", -far),
                       side("spacing", "the step", 1e-9), side("upward", "the height", -far)};
  if (config.has("input.grid")) grid = given;
  units = config.choices({"input.units", "of a table's observations"},
                         {"mGal", "uGal", "gu", "m/s2", "Eotvos", "1/s2", "nT", "nT/m", "J/kg"});
  axes = config.choice({"input.axes", "of a table's gradients: east, north, and up or down"}, {"enu", "end", "ned"});
  missing_value = config.number({"input.missing_value", "the files' code for no value"}, -HUGE_VAL, HUGE_VAL);
  table_hints.decimal_mark = read_decimal_mark(config);
  table_hints.comment_marks = config.text({"input.comment_marks", "characters that start a table's comments"}, true);

  Config::Names ours{"prisms",     "density",   "magnetization", "stations", "x_edges",   "y_edges",
                     "z_edges",    "easting",   "northing",      "upward",   "elevation", "reference",
                     "tesseroids", "longitude", "latitude",      "gravity"};
  for (const gravity::ComponentInfo& entry : gravity::all_components) {
    ours.insert(ours.end(), {std::string(entry.name), concat(entry.name, "_uncertainty")});
    read_uncertainty(config, entry);
  }
  for (const std::string& name : ours) {
    if (const auto theirs = config.text(variable_key(name))) variables[name] = *theirs;
  }
}

void GravitySettings::read_method(Config& config) {
  method = config.enumerated({"gravity.method", "how to sum; auto takes the fastest that applies"},
                             gravity::method_names, gravity::Method::automatic);
  tolerance = config.number({"gravity.tolerance", "error allowed, over the largest value of a group of fields", "1"},
                            gravity::tightest_tolerance, gravity::loosest_tolerance, 1e-10);
  const std::string split =
      config.choice({"gravity.partition", "what MPI ranks split"}, {"auto", "stations", "prisms"}, "auto");
  if (split != "auto") partition = split == "stations" ? gravity::Split::stations : gravity::Split::prisms;
  inclination = config.number({"gravity.inclination", "of the main field, down from level", "degrees"}, -90, 90);
  declination = config.number({"gravity.declination", "of the main field, east of north", "degrees"}, -360, 360);
  field_strength = config.number({"gravity.field_strength", "of the main field", "nT"}, 1, 1e9);
  if (config.has_table("gravity.inversion")) {
    inversion.emplace(config);
  } else {
    config.flag({"gravity.inversion.below_stations", ""});  // so that a misspelt table is told the right name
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
  only_with("input.stations", {"input.units", "input.axes", "input.decimal_mark", "input.comment_marks",
                               "input.observed", "input.height"});
  only_with("gravity.inversion", {"input.topography"});
  if (relief.level) only_with("input.terrain", {"gravity.station_cell"});
  if (terrains.empty() && file.empty()) only_with("input.terrain", {"gravity.terrain_radius"});
  if (projection && is_geographic == false)
    config.reject("input.projection", "is for geographic stations, but input.coordinates is 'projected'");
  only_with("gravity.inclination", {"gravity.declination"});
  only_with("gravity.declination", {"gravity.inclination"});
  if (grid && !stations.empty()) config.reject("input.grid", "is given beside input.stations; expected one of them");
  if (!grid && stations.empty() && file.empty() && !is_case)
    config.reject("input", "names no stations; expected stations = \"...\" or [input.grid]");
  if (grid && !(grid->west <= grid->east && grid->south <= grid->north && !std::isnan(grid->spacing + grid->upward)))
    config.reject("input.grid", "is not whole; expected west <= east, south <= north, spacing and upward");
  check_inversion(config);
}

void GravitySettings::check_inversion(const Config& config) const {
  if (method == gravity::Method::matrix && !inversion)
    config.reject("gravity.method", "is 'matrix', which applies only with gravity.inversion");
  if (mesh_plan && !inversion)
    config.reject("input.mesh", "describes a mesh without values; expected [gravity.inversion] to find them");
  if (mesh_plan && !model.empty())
    config.reject("input.model", "needs its own UBC mesh; expected a path as input.mesh");
  if (!mesh.empty() && model.empty() && !inversion)
    config.reject("input.mesh", "has no values; expected input.model, or [gravity.inversion] to find them");
  if (inversion && partition == gravity::Split::prisms)
    config.reject("gravity.partition", "is 'prisms', but an inversion's ranks split its stations; expected 'auto'");
}

}  // namespace geokos::driver
