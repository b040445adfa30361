#include "keys.hpp"

#include <cmath>

namespace geokos::driver {
namespace {

/// The key is in days or hours, which are `unit` seconds.
std::optional<double> read_seconds(Config& config, const Key& key, double unit) {
  const auto value = config.number(key, 1e-6, 1e7);
  return value ? std::optional(*value * unit) : std::nullopt;
}

FieldSetting read_field(Config& config, const Key& key, double lowest = -1e30) {
  FieldSetting field;
  field.key = key.name;
  if (config.has_text(key.name) || (config.has(key.name) && !config.has_number(key.name))) {
    field.files = config.input_paths(key);
  } else {
    field.number = config.number(key, lowest, 1e30);
  }
  const Key variable{key.name + "_variable", "the variable in the files of " + key.name.substr(key.name.rfind('.') + 1),
                     "", "the tracer's name, else the only field"};
  field.variable = config.text(variable).value_or("");
  if (!field.variable.empty() && field.files.empty())
    config.reject(variable.name, concat("is given, but ", key.name, " names no file"));
  return field;
}

/// Defaults stay out of the resolved settings, so that checkpoints from before these keys still match.
void read_emission_options(Config& config, const std::string& table, TracerSettings& tracer) {
  tracer.emissions_scale =
      config.number(Key{table + "emissions_scale", "multiplies the emissions", "1"}.unrecorded(), -1e30, 1e30, 1);
  tracer.emissions_repeat =
      config.flag(Key{table + "emissions_repeat", "repeats a climatology or a cycle"}.unrecorded(), false);
  if (tracer.emissions_scale != 1) config.resolve(table + "emissions_scale", tracer.emissions_scale);
  if (tracer.emissions_repeat) config.resolve(table + "emissions_repeat", true);
  if (!config.has(table + "emissions")) config.warn_if_given(table + "emissions_scale", "the tracer has no emissions");
  if (tracer.emissions.files.empty()) config.warn_if_given(table + "emissions_repeat", "no file gives the emissions");
}

void read_losses(Config& config, const std::string& table, TracerSettings& tracer) {
  tracer.loss_rate = read_field(config, {table + "loss_rate", "a loss in the air; or files, with levels", "s-1"}, 0);
  tracer.deposition_velocity =
      read_field(config, {table + "deposition_velocity", "a loss to the ground; or files", "m s-1"}, 0);
  tracer.losses_repeat =
      config.flag({table + "losses_repeat", "repeats the files of both losses", "", "false"}).value_or(false);
  tracer.decays_to = config.text({table + "decays_to", "the tracer that the decay feeds"}).value_or("");
  if (!tracer.decays_to.empty() && tracer.decay_rate == 0)
    config.reject(table + "decays_to", "is given, but the tracer has no half_life_days or lifetime_days");
}

TracerSettings read_tracer(Config& config, const std::string& name) {
  const std::string table = concat("tracers.", name, ".");
  TracerSettings tracer{name, config.has(table + "initial"), ""};
  const Config::Names shapes(transport::shape_names.begin(), transport::shape_names.end());
  const Key initial{table + "initial", "the mixing ratio at the start; or files; or " + io::list_alternatives(shapes),
                    "the tracer's", "0"};
  const std::string text = config.has_text(initial.name) ? *config.text(initial) : "";
  if (!text.empty() && text.find_first_of("./") == std::string::npos) {  // a file's name has one of these
    tracer.shape = *config.choice(initial, shapes);
  } else {
    tracer.initial = read_field(config, initial);
    if (!config.has(initial.name)) config.resolve(initial.name, 0.0);
  }
  tracer.emissions = read_field(config, {table + "emissions", "a flux from the ground; or files", "kg m-2 s-1"});
  read_emission_options(config, table, tracer);
  tracer.molar_mass = config.number(
      {table + "molar_mass", "for units in moles, carbon or nitrogen", "g mol-1", "by the gas's name"}, 1, 1e4);
  const auto lifetime = read_seconds(config, {table + "lifetime_days", "e-folding time of decay", "days"}, day);
  const auto half_life = read_seconds(config, {table + "half_life_days", "in place of the lifetime", "days"}, day);
  if (lifetime && half_life)
    config.reject(table + "half_life_days", "is given beside lifetime_days; expected one of them");
  tracer.decay_rate = lifetime ? 1 / *lifetime : half_life ? std::log(2.0) / *half_life : 0;
  read_losses(config, table, tracer);
  tracer.units = config
                     .choice({table + "units", "of `initial`, a table's values and the results", "", "kg kg-1"},
                             {"kg kg-1", "mol mol-1", "ppm", "ppb", "ppt"})
                     .value_or(tracer.units);
  return tracer;
}

Key inversion_key(const std::string& name, const std::string& meaning, const std::string& units = "") {
  return {"transport.inversion." + name, meaning, units};
}

}  // namespace

std::size_t whole_windows(const Config& config, const std::string& key, double seconds, double duration) {
  return config.blame(key, [&] { return transport::whole_windows(seconds, duration); });
}

FlowSettings::FlowSettings(Config& config, bool is_packing)
    : files(config.input_paths({"input.file", is_packing ? "files of meteorology" : "window files, in order"})),
      case_kind(config.enumerated<transport::CaseKind>({"input.case", "a standard test flow, in place of files"},
                                                       transport::case_names)),
      length(
          read_seconds(config, {"transport.days", "a whole number of windows", "days", "all; a case's period"}, day)),
      window(read_seconds(config,
                          {"transport.window_hours", "the length of a window", "hours",
                           is_packing ? "the winds' step, up to 6; 1 for a case" : "1 for a case"},
                          hour)) {
  const auto key = [&](const std::string& name, const std::string& meaning, const std::string& units = "") {
    return Key{"transport." + name, meaning, units}.unrecorded();
  };
  const std::string whose = is_packing ? "the new grid, if it is given, or a case's" : "a case's grid";
  const auto kind =
      config.enumerated(key("grid", whose), transport::Globe::kind_names, transport::Globe::Kind::cubed_sphere);
  const auto resolution = config.integer(key("resolution", "cells along a panel's edge, or from pole to pole"), 2,
                                         transport::Globe::most_cells_along, 48);
  globe = transport::Globe::of(kind, static_cast<int>(resolution));
  levels = config.integer(key("levels", "of a case; DCMIP's have 60"), 1, 10'000,
                          case_kind && is_three_dimensional(*case_kind) ? 60 : 1);
  tilt = config.number(key("tilt", "of the cosine bell's axis", "degrees"), -360, 360, tilt);
}

void FlowSettings::check(Config& config, bool can_regrid) const {
  require_one_input(config, !files.empty(), case_kind.has_value(), "deformational");
  if (config.has("transport.tilt") && case_kind != transport::CaseKind::cosine_bell)
    config.reject("transport.tilt", "applies only to the case 'cosine_bell'; remove it");
  if (!case_kind) {
    if (config.has("transport.levels"))
      config.reject("transport.levels", "applies only to a built-in case; pack.interfaces joins a file's layers");
    for (const char* key : {"transport.grid", "transport.resolution"}) {
      if (config.has(key) && !can_regrid)
        config.reject(key,
                      "applies only to a built-in case, or to `geokos pack`, since window files have their own grid");
    }
    return;
  }
  config.resolve("transport.grid", std::string(transport::Globe::kind_names.at(static_cast<std::size_t>(globe.kind))));
  config.resolve("transport.resolution", globe.ny);
  config.resolve("transport.levels", static_cast<int>(levels));
  config.resolve("transport.window_hours", window.value_or(hour) / hour);
  if (case_kind == transport::CaseKind::cosine_bell) config.resolve("transport.tilt", tilt);
}

std::size_t FlowSettings::count_windows(const Config& config, double duration, std::size_t otherwise) const {
  if (length) return whole_windows(config, "transport.days", *length, duration);
  if (!case_kind) return otherwise;
  const double period = transport::period_of(transport::case_names.at(static_cast<std::size_t>(*case_kind)));
  return naming(period == day ? "a case's one day" : "a case's twelve days",
                [&] { return whole_windows(config, "transport.window_hours", period, duration); });
}

InversionSettings::InversionSettings(Config& config)
    : uncertainty(read_field(config, inversion_key("uncertainty", "of the emissions; or files", "kg m-2 s-1"), 0)),
      relative_uncertainty(
          config.number(inversion_key("relative_uncertainty", "a share of the emissions' size", "1"), 0, 1e6, 0)),
      correlation_length(1000 *
                         config.number(inversion_key("correlation_km", "of the emissions' errors", "km"), 0, 1e9, 0)),
      correlation_time(day *
                       config.number(inversion_key("correlation_days", "of the emissions' errors", "days"), 0, 1e9, 0)),
      model_error(config.number(inversion_key("model_error", "added in squares to each observation's", "the tracer's"),
                                0, 1e30, 0)),
      offset_uncertainty(config.number(
          inversion_key("offset_uncertainty", "of a uniform change of the initial field", "the tracer's"), 0, 1e30, 0)),
      regions{
          .files = config.input_paths(inversion_key("regions", "a map of labels from 1")),
          .variable =
              config.text({"transport.inversion.regions_variable", "the variable in that file", "", "the only field"})
                  .value_or(""),
          .key = "transport.inversion.regions"},
      tolerance(config.number(inversion_key("tolerance", "of each residual, relative to its right-hand side", "1"), 0,
                              1, 1e-3)),
      max_iterations(config.integer(inversion_key("max_iterations", "the most passes"), 1, 100'000, 200)) {}

TransportSettings::TransportSettings(Config& config)
    : flow(config, false),
      single_precision(read_single_precision(config)),
      diffusion(config.flag({"transport.diffusion", "vertical diffusion", "", "if there is a diffusivity"})),
      diffusivity(config.number({"transport.diffusivity", "one value in place of the files'", "m2 s-1"}, 0, 1e9)),
      convection(config.enumerated<transport::Convection>(
          {"transport.convection", "where mass fluxes come from", "", "file, if it has them"},
          transport::convection_names)),
      zm_preset(config.choice(Key{"zm.preset", "for transport.convection = 'zm'"}.unrecorded(),
                              {"cam3", "cam6", "cam7"}, "cam6")),
      fields(config.choices(
          fields_key("all, which is the first three"),
          {"all", "mixing_ratio", "air_mass", "column_mean", "sampled", "footprint", "initial_sensitivity"})),
      layout(config.choice(
          {"output.layout", "an axis of tracers, or a variable for each", "", "stacked, if the units are alike"},
          {"stacked", "by_tracer"})),
      wants_means(
          config.flag({"output.mean", "means between the snapshots, in their place", "", "false"}).value_or(false)),
      snapshot_period(read_seconds(config, {"output.every_hours", "between snapshots", "hours", "the two ends"}, hour)),
      checkpoint_folder(read_netcdf_output(config, {"output.checkpoint", "a folder for checkpoints"})),
      checkpoint_period(
          hour *
          config.number(Key{"output.checkpoint_hours", "between checkpoints", "hours"}.unrecorded(), 1e-6, 1e7, 24)),
      start(config.text(
          {"transport.start", "the start of a window, such as '2020-01-31 06:00'", "", "the files' start"})),
      restart_input(config.input_path({"input.restart", "the last state of an earlier run, to go on from"})),
      restart_output(read_netcdf_output(config, {"output.restart", "a netCDF file for the last state"})),
      partition(config.choice(
          Key{"transport.partition", "what MPI ranks split", "", "cells, if the ranks outnumber the tracers"}
              .unrecorded(),
          {"tracers", "cells"})),
      observations(config.input_paths({"input.observations", "tables, or netCDF of ObsPack, OCO-2 Lite or OpenGHG"})),
      decimal_mark(read_decimal_mark(config)),
      observed(config.text({"transport.observed", "the tracer that the observations measure", "", "the only one"})),
      flux_period(read_seconds(
          config, {"transport.flux_hours", "the periods of footprints and inversions", "hours", "the whole run"},
          hour)) {
  if (config.has_table("transport.inversion")) inversion.emplace(config);
  advection = config.enumerated(
      {"transport.advection", "the shape of a tracer within a cell", "", "ppm; first_moments for an adjoint"},
      transport::advection_names, needs_adjoint() ? transport::Advection::first_moments : transport::Advection::ppm);
  if (start && !restart_input.empty())
    config.reject("transport.start", "is given beside input.restart; expected one of them");
  if (start && flow.case_kind) config.reject("transport.start", "applies only to window files; remove it");
  for (const std::string& name : config.tables_in("tracers")) tracers.push_back(read_tracer(config, name));
}

void TransportSettings::check(Config& config) const {
  flow.check(config);
  if (observations.empty() && (needs_adjoint() || names_field("sampled")))
    config.reject("input.observations",
                  concat("is missing; expected files for ", inversion ? "the inversion" : "output.fields"));
  if (observations.empty()) config.warn_if_given("transport.observed", "there are no observations");
  if (!needs_adjoint()) config.warn_if_given("transport.flux_hours", "no footprint or inversion is asked for");
  if (needs_adjoint())
    config.blame(
        "transport.advection", [&] { require_linear(advection); }, "cannot serve footprints or an inversion: ");
  if (checkpoint_folder.empty() && config.has("output.checkpoint_hours"))
    config.reject("output.checkpoint_hours", "is given, but output.checkpoint names no folder");
}

}  // namespace geokos::driver
