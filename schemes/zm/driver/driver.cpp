#include <fmt/core.h>

#include "zm_example.hpp"
#include "zm_scheme.hpp"

namespace geokos::driver {
namespace {

BenchResult bench(const BenchOptions& options) {
  Config defaults("", "the benchmark");
  ZmScheme scheme(defaults);
  std::set<std::string> allowed = scheme.process_names();
  Columns input = bench_columns(options, scheme.request(allowed));
  std::erase_if(allowed, [&](const std::string& process) { return !scheme.missing_input(input, process).empty(); });
  // The step changes no kernel's work, so a file need not have one.
  defaults.set(concat("zm.time_step=", scheme.params.time_step));
  scheme.adapt_to(input, defaults);
  const zm::Params adapted = scheme.params;

  // With these, convection writes all of its tendencies, mass fluxes and rain: 12 profiles, and 10 numbers a column.
  const std::set<std::string> results{
      "updraft_condensation", "downdraft_evaporation",         "updraft_condensate", "cape",     "triggered",
      "cloud_base_mass_flux", "column_condensate_detrainment", "equilibrium_level",  "lcl_level"};
  const ColumnLayout convection(input.grid, scheme.batch_fields(input, {}, results)),
      unpadded(input.grid, scheme.batch_fields(input, {}, results), false);
  BenchResult result{"columns", fmt::format("{} columns of {} levels from {}; leading dimension {}; best of {}",
                                            format_count(input.grid.columns), input.grid.levels, input.origin,
                                            format_count(convection.leading), options.repeats)};

  const auto time = [&](const std::string& name, const char* preset, bool is_single, const ColumnLayout& layout) {
    scheme.params = zm::Params::preset(preset);
    scheme.params.level_order = adapted.level_order;
    scheme.params.top_active_level = adapted.top_active_level;
    scheme.params.single_precision = is_single;
    BenchRow& row = result.rows.emplace_back(
        time_columns(name, options, input, scheme.kernels(input), layout, !is_single && &layout != &unpadded));
    // The operations were counted for convection alone, on the built-in case of 51 levels.
    row.least = {row.least.bytes, options.input.empty() ? (scheme.params.dilute_parcel ? 40e3 : 18e3) : 0, is_single};
  };
  for (const char* preset : {"cam6", "cam3"}) time(concat("convection, ", preset), preset, false, convection);
  for (const char* preset : {"cam6", "cam3"})
    time(concat("convection, ", preset, ", single"), preset, true, convection);
  for (const char* preset : {"cam6", "cam3"})
    time(concat("convection, ", preset, ", unpadded"), preset, false, unpadded);
  time(fmt::format("{} processes, cam6, {} tracers", allowed.size(), input.grid.tracers), "cam6", false,
       ColumnLayout(input.grid, scheme.batch_fields(input, allowed, results)));
  return result;
}

}  // namespace

ZmScheme::ZmScheme(Config& config)
    : ColumnScheme("zm",
                   {Process::of<zm::ConvectionInputs<void>, zm::ConvectionOutputs<void>, zm::Plume<void>>("convection"),
                    Process::of<zm::EvaporationInputs<void>, zm::EvaporationOutputs<void>>("evaporation"),
                    Process::of<zm::MomentumInputs<void>, zm::MomentumOutputs<void>>("momentum"),
                    Process::of<zm::TracerInputs<void>, zm::TracerOutputs<void>>("tracers")}) {
  variant = config.choice({"zm.preset", "the version of CAM whose values are the other keys' defaults"},
                          {zm::preset_names.begin(), zm::preset_names.end()}, "cam6");
  params = zm::Params::preset(variant);
  config.read_table(name, params);
  config.describe_default("zm.time_step", "the input's");
  config.describe_default("zm.top_active_level", "the input's, else those above 40 hPa");
  params.single_precision = single_precision = read_single_precision(config);
  other_variables = {std::string(zm::info::tracer_is_dry.name)};
  summary_fields = {"cape", "lcl_pressure", "cloud_base_mass_flux"};
  profile_group = "skew_t";
  profile_fields = {"parcel_temperature", "pressure", "temperature", "specific_humidity"};
}

// NOLINTNEXTLINE(misc-use-internal-linkage): app/schemes.cpp lists it
Scheme zm_scheme() {
  Scheme scheme = column_scheme([](Config& config) { return std::make_shared<ZmScheme>(config); });
  scheme.example_configuration = zm_example;
  scheme.fields.push_back(zm::info::tracer_is_dry);
  scheme.bench = bench;
  return scheme;
}

}  // namespace geokos::driver
