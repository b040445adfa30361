#include "keys.hpp"

#include <algorithm>
#include <cmath>

#include "common_keys.hpp"
#include "geokos/core/error.hpp"
#include "geokos/io/text.hpp"

namespace geokos::app {
namespace {

template <class Choice>
std::optional<Choice> read_choice(Config& config, const std::string& key, const auto& names) {
  const auto chosen = config.choice(key, {names.begin(), names.end()});
  return chosen ? std::optional(static_cast<Choice>(std::ranges::find(names, *chosen) - names.begin())) : std::nullopt;
}

std::optional<double> read_seconds(Config& config, const std::string& key, double unit) {
  const auto value = config.number(key, 1e-6, 1e7);
  if (value) config.resolve(key, *value);
  return value ? std::optional(*value * unit) : std::nullopt;
}

Config::Names resolved_paths(const std::vector<std::filesystem::path>& files) {
  Config::Names paths(files.size());
  std::ranges::transform(files, paths.begin(), resolved_path);
  return paths;
}

FieldSetting read_field(Config& config, const std::string& key) {
  FieldSetting field{.number = std::nullopt, .variable = config.text(key + "_variable").value_or("")};
  if (config.has_number(key)) {
    field.number = config.number(key, -1e30, 1e30);
    config.resolve(key, *field.number);
  } else {
    field.files = config.input_paths(key);
    if (!field.files.empty()) config.resolve(key, resolved_paths(field.files));
  }
  if (field.variable.empty()) return field;
  if (field.files.empty()) config.reject(key + "_variable", concat("is given, but ", key, " names no file"));
  config.resolve(key + "_variable", field.variable);
  return field;
}

/// Defaults stay out of the resolved settings, so that checkpoints from before these keys still match.
void read_emission_options(Config& config, const std::string& table, TracerSettings& tracer) {
  tracer.emissions_scale = config.number(table + "emissions_scale", -1e30, 1e30).value_or(1);
  tracer.emissions_repeat = config.flag(table + "emissions_repeat").value_or(false);
  if (tracer.emissions_scale != 1) config.resolve(table + "emissions_scale", tracer.emissions_scale);
  if (tracer.emissions_repeat) config.resolve(table + "emissions_repeat", true);
  if (!config.has(table + "emissions")) config.warn_if_given(table + "emissions_scale", "the tracer has no emissions");
  if (tracer.emissions.files.empty()) config.warn_if_given(table + "emissions_repeat", "no file gives the emissions");
}

TracerSettings read_tracer(Config& config, const std::string& name) {
  const std::string table = concat("tracers.", name, ".");
  TracerSettings tracer{name, ""};
  const std::string text = config.has_text(table + "initial") ? *config.text(table + "initial") : "";
  if (!text.empty() && text.find_first_of("./") == std::string::npos) {  // a file's name has one of these
    tracer.shape = *config.choice(table + "initial", {transport::shape_names.begin(), transport::shape_names.end()});
    config.resolve(table + "initial", tracer.shape);
  } else {
    tracer.initial = read_field(config, table + "initial");
    if (!config.has(table + "initial")) config.resolve(table + "initial", 0.0);
  }
  tracer.emissions = read_field(config, table + "emissions");
  read_emission_options(config, table, tracer);
  tracer.molar_mass = config.number(table + "molar_mass", 1, 1e4);
  if (tracer.molar_mass) config.resolve(table + "molar_mass", *tracer.molar_mass);
  const auto lifetime = read_seconds(config, table + "lifetime_days", day);
  const auto half_life = read_seconds(config, table + "half_life_days", day);
  if (lifetime && half_life)
    config.reject(table + "half_life_days", "is given beside lifetime_days; expected one of them");
  tracer.decay_rate = lifetime ? 1 / *lifetime : half_life ? std::log(2.0) / *half_life : 0;
  return tracer;
}

}  // namespace

std::size_t whole_windows(const Config& config, const std::string& key, double seconds, double duration) {
  const double windows = seconds / duration;
  if (std::abs(windows - std::round(windows)) > 1e-6 || windows < 0.5 || windows > 1e9)
    config.reject(
        key, concat("is ", windows, " windows of ", duration / hour, " h; expected a whole number of them, up to 1e9"));
  return static_cast<std::size_t>(std::round(windows));
}

FlowSettings::FlowSettings(Config& config)
    : files(config.input_paths("input.file")),
      case_kind(read_choice<transport::CaseKind>(config, "input.case", transport::case_names)),
      length(read_seconds(config, "transport.days", day)),
      window(read_seconds(config, "transport.window_hours", hour)) {
  using Kind = transport::Globe::Kind;
  const Kind kind =
      read_choice<Kind>(config, "transport.grid", transport::Globe::kind_names).value_or(Kind::cubed_sphere);
  globe = transport::Globe::of(
      kind,
      static_cast<int>(config.integer("transport.resolution", 2, transport::Globe::most_cells_along).value_or(48)));
  levels = config.integer("transport.levels", 1, 10'000).value_or(case_kind == transport::CaseKind::dcmip11 ? 60 : 1);
  tilt = config.number("transport.tilt", -360, 360).value_or(tilt);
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
    config.resolve("input.file", resolved_paths(files));
    return;
  }
  config.resolve("input.case", std::string(transport::case_names.at(static_cast<std::size_t>(*case_kind))));
  config.resolve("transport.grid", std::string(transport::Globe::kind_names.at(static_cast<std::size_t>(globe.kind))));
  config.resolve("transport.resolution", globe.ny);
  config.resolve("transport.levels", static_cast<int>(levels));
  config.resolve("transport.window_hours", window.value_or(hour) / hour);
  if (case_kind == transport::CaseKind::cosine_bell) config.resolve("transport.tilt", tilt);
}

std::size_t FlowSettings::count_windows(const Config& config, double duration, std::size_t otherwise) const {
  if (length) return whole_windows(config, "transport.days", *length, duration);
  if (!case_kind) return otherwise;
  return naming("a case's twelve days",
                [&] { return whole_windows(config, "transport.window_hours", transport::case_period, duration); });
}

TransportSettings::TransportSettings(Config& config)
    : flow(config),
      single_precision(read_single_precision(config)),
      advection(read_choice<transport::Advection>(config, "transport.advection", transport::advection_names)
                    .value_or(transport::Advection::ppm)),
      diffusion(config.flag("transport.diffusion")),
      diffusivity(config.number("transport.diffusivity", 0, 1e9)),
      convection(config.choice("transport.convection", {"none", "file", "zm"})),
      zm_preset(config.choice("zm.preset", {"cam3", "cam6"}).value_or("cam6")),
      fields(config.choices("output.fields", {"all", "mixing_ratio", "air_mass", "column_mean"})),
      layout(config.choice("output.layout", {"stacked", "by_tracer"}).value_or("stacked")),
      snapshot_period(read_seconds(config, "output.every_hours", hour)),
      checkpoint_folder(read_netcdf_output(config, "output.checkpoint")),
      checkpoint_period(hour * config.number("output.checkpoint_hours", 1e-6, 1e7).value_or(24)) {
  for (const std::string& name : config.tables_in("tracers")) tracers.push_back(read_tracer(config, name));
  config.resolve("output.layout", layout);
  config.resolve("transport.advection",
                 std::string(transport::advection_names.at(static_cast<std::size_t>(advection))));
}

}  // namespace geokos::app
