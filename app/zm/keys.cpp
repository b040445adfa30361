#include "keys.hpp"

#include <algorithm>

#include "common_keys.hpp"
#include "geokos/core/error.hpp"
#include "geokos/io/files.hpp"
#include "geokos/io/soundings.hpp"
#include "geokos/io/sources.hpp"
#include "results.hpp"

namespace geokos::app {
namespace {

const std::set<std::string> main_results{"cape",
                                         "triggered",
                                         "launch_level",
                                         "cloud_top_level",
                                         "cloud_base_mass_flux",
                                         "updraft_mass_flux",
                                         "downdraft_mass_flux",
                                         "convective_heating",
                                         "convective_moistening",
                                         "condensate_detrainment",
                                         "column_condensate_detrainment",
                                         "convective_precipitation",
                                         "evaporation_heating",
                                         "evaporation_moistening",
                                         "surface_precipitation",
                                         "surface_snow",
                                         "eastward_wind_tendency",
                                         "northward_wind_tendency",
                                         "dissipation_heating",
                                         "tracer_tendency"};

std::string name_of(Process process) { return std::string(process_names.at(static_cast<std::size_t>(process))); }

/// The closure spends CAPE in proportion to the depth of the layer from which the plume starts, as CAM's does.
void warn_of_a_thin_lowest_layer(Columns& columns) {
  constexpr double thinnest = 1000;  // [Pa]
  std::vector<double> depths;
  const ItemRange all{0, columns.grid.columns};
  for (std::size_t n = 0, samples = std::min<std::size_t>(all.count, 15); n < samples; ++n) {
    std::vector<double> edges = columns.sample(zm::info::interface_pressure, {all.piece(n, samples).first, 1});
    if (columns.order == LevelOrder::top_first) std::ranges::reverse(edges);
    if (edges[0] - edges[1] > 0) depths.push_back(edges[0] - edges[1]);
  }
  if (depths.empty() || std::ranges::max(depths) >= thinnest) return;
  columns.warnings.push_back(
      concat(columns.origin, ": the lowest layer is only ", std::round(std::ranges::max(depths) / 10) / 10,
             " hPa deep, which makes the rain ",
             "several times too light, as it does in CAM; input.levels = 51 gives deeper layers"));
}

bool is_result(const FieldUse& use) { return !use.is_input && use.element != Element::status; }

}  // namespace

ZmSettings::ZmSettings(Config& config) {
  read_params(config);
  params.single_precision = read_single_precision(config);
  read_input(config);
  if (const auto names = config.choices("zm.processes", {process_names.begin(), process_names.end()})) {
    processes.emplace();
    for (const std::string& name : *names)
      processes->insert(static_cast<Process>(std::ranges::find(process_names, name) - process_names.begin()));
  }
  Config::Names results{"all", "skew_t", "status"};
  for (const FieldInfo& info : repeated_inputs) results.emplace_back(info.name);
  for (const FieldUse& use : zm_fields()) {
    if (is_result(use)) results.push_back(use.key());
  }
  fields = config.choices("output.fields", results);
}

void ZmSettings::read_params(Config& config) {
  preset = config.choice("zm.preset", {"cam3", "cam6"}).value_or("cam6");
  config.resolve("zm.preset", preset);
  params = preset == "cam3" ? zm::Params::cam3() : zm::Params::cam6();
  zm::Params::for_each(params, [&]<class Value>(const zm::ParameterInfo& info, Value& value) {
    const std::string key = concat("zm.", info.name);
    std::optional<Value> given;
    if constexpr (std::is_same_v<Value, bool>) {
      given = config.flag(key);
    } else if constexpr (std::is_same_v<Value, int>) {
      given = config.integer(key, static_cast<std::int64_t>(info.lowest), static_cast<std::int64_t>(info.highest));
    } else {
      given = config.number(key, info.lowest, info.highest);
    }
    value = given.value_or(value);
    if (given) given_params.emplace(info.name);
  });
}

void ZmSettings::read_input(Config& config) {
  files = read_input_files(config);
  case_is_given_ = config.choice("input.case", {"global"}).has_value();
  const auto read_size = [&](const std::string& key, std::size_t& size, std::int64_t lowest, std::int64_t highest) {
    const auto given = config.integer(key, lowest, highest);
    if (given) size = static_cast<std::size_t>(*given);
    return given.has_value();
  };
  if (read_size("input.latitudes", generated.latitudes, 0, 100'000)) size_keys_.emplace_back("input.latitudes");
  if (read_size("input.longitudes", generated.longitudes, 0, 100'000)) size_keys_.emplace_back("input.longitudes");
  if (read_size("input.tracers", generated.tracers, 0, 10'000)) size_keys_.emplace_back("input.tracers");
  levels_are_given = read_size("input.levels", generated.levels, 1, 10'000);

  read_input_keys(config, "tracer_is_dry", false, input_keys);
  read_input_keys(config, "surface_pressure", true, input_keys);
  for (const char* name : {"pressure_thickness", "geopotential"}) read_input_keys(config, name, false, input_keys);
  for (const FieldUse& use : zm_fields()) {
    const bool may_be_constant = use.info.extent == Extent::column || use.info.name == zm::info::cloud_fraction.name;
    if (use.is_input) read_input_keys(config, use.info.name, may_be_constant, input_keys);
  }
}

Columns open_columns(const std::vector<std::filesystem::path>& files, const io::InputKeys& keys,
                     std::size_t sounding_levels, const std::set<Process>& processes) {
  if (io::holds_soundings(files[0])) return sounding_columns(files, keys, sounding_levels, processes);
  return dataset_columns(io::open_sources(files), keys, processes);
}

Columns ZmSettings::open_input(Config& config) const {
  require_one_input(config, !files.empty(), case_is_given_, "global");
  const bool is_column_file = !files.empty() && !io::holds_soundings(files[0]);
  if (!files.empty() && !size_keys_.empty())
    config.reject(size_keys_[0], "applies only to the built-in case; remove it");
  if (!is_column_file && !input_keys.variables.empty())
    config.reject("input.variables", "applies only to files of columns; remove it");
  if (files.empty() && !input_keys.constants.empty())
    config.reject("input.constants", "applies only to files; remove it");

  if (!is_column_file || levels_are_given) config.resolve("input.levels", static_cast<int>(generated.levels));
  if (files.empty()) {
    config.resolve("input.case", std::string("global"));
    config.resolve("input.latitudes", static_cast<int>(generated.latitudes));
    config.resolve("input.longitudes", static_cast<int>(generated.longitudes));
    config.resolve("input.tracers", static_cast<int>(generated.tracers));
    return global_columns(generated);
  }
  Columns columns = open_columns(files, input_keys, generated.levels, processes.value_or(all_processes));
  if (is_column_file && levels_are_given) columns = on_terrain_following_levels(columns, generated.levels);
  if (columns.levels_above_ground) {
    columns.warnings.push_back(columns.origin +
                               ": where levels do not follow the ground, rain varies with the lowest layer's depth; "
                               "input.levels = 51 interpolates to levels that do");
  } else {
    warn_of_a_thin_lowest_layer(columns);
  }
  return columns;
}

zm::Params ZmSettings::params_for(Columns& columns, Config& config) const {
  zm::Params complete = params;
  complete.level_order = columns.order;
  if (!given_params.contains("time_step")) {
    if (!columns.time_step && !columns.may_assume_time_step)
      config.reject("zm.time_step", concat("is missing, and ", columns.origin,
                                           " has no attribute time_step; expected the step in seconds"));
    complete.time_step = columns.time_step.value_or(complete.time_step);
    if (!columns.time_step)
      columns.warnings.push_back(
          concat(columns.origin, ": assumed a time step of ", complete.time_step, " s; zm.time_step sets another"));
  }
  if (!given_params.contains("top_active_level")) {
    complete.top_active_level = columns.default_top_active_level();
  } else if (static_cast<std::size_t>(params.top_active_level) >= columns.grid.levels) {
    config.reject("zm.top_active_level", concat("is ", params.top_active_level, "; expected less than the input's ",
                                                columns.grid.levels, " levels"));
  }
  zm::check(columns.origin, complete, columns.grid.levels);
  zm::Params::for_each(complete, [&](const zm::ParameterInfo& info, const auto& value) {
    config.resolve(concat("zm.", info.name), value);
  });
  return complete;
}

std::string missing_input(const Columns& columns, Process process) {
  for (const FieldUse& use : zm_fields()) {
    const bool needed = use.is_input && use.process == process && use.info.presence == Presence::required;
    if (needed && !columns.fields.contains(use.key())) return use.key();
  }
  return "";
}

std::set<Process> ZmSettings::processes_for(const Columns& columns, Config& config) const {
  std::set<Process> running;
  Config::Names listed;
  for (const Process process : processes.value_or(all_processes)) {
    const std::string missing = missing_input(columns, process);
    if (!missing.empty() && processes)
      config.reject("zm.processes",
                    concat("holds '", name_of(process), "', but ", columns.origin, " has no ", missing));
    if (!missing.empty()) continue;
    running.insert(process);
    listed.push_back(name_of(process));
  }
  config.resolve("zm.processes", listed);
  return running;
}

bool ZmSettings::names(std::string_view field) const { return fields && std::ranges::count(*fields, field) > 0; }

std::set<std::string> ZmSettings::results_for(const std::set<Process>& running, Config& config) const {
  const bool is_sounding = !files.empty() && io::holds_soundings(files[0]);
  const bool wants_all = names("all");
  const bool wants_main = !fields || names("skew_t");
  const bool wants_skew_t = names("skew_t") || (is_sounding && (wants_all || wants_main));
  std::set<std::string> results;
  if (wants_skew_t) results.emplace(zm::info::parcel_temperature.name);
  for (const FieldInfo& info : repeated_inputs) {
    const bool is_drawn = std::ranges::count(skew_t_inputs, info.name, &FieldInfo::name) > 0;
    const bool places_levels = levels_are_given && !files.empty() && info.name == zm::info::pressure.name;
    if ((wants_skew_t && is_drawn) || places_levels || names(info.name)) results.emplace(info.name);
  }
  for (const FieldUse& use : zm_fields()) {
    if (!is_result(use)) continue;
    const bool is_named = names(use.key());
    if (is_named && use.process != Process::convection && !running.contains(use.process)) {
      config.reject("output.fields", concat("holds '", use.key(), "', but the process '", name_of(use.process),
                                            "' does not run; see zm.processes and the inputs it needs"));
    }
    if (is_named || (running.contains(use.process) && (wants_all || (wants_main && main_results.contains(use.key())))))
      results.insert(use.key());
  }
  Config::Names written(results.begin(), results.end());
  written.emplace_back("status");
  config.resolve("output.fields", written);
  return results;
}

}  // namespace geokos::app
