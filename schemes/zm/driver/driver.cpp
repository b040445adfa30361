#include <fmt/core.h>

#include "zm_example.hpp"
#include "zm_scheme.hpp"

namespace geokos::driver {
namespace {

/// The scheme with a preset's keys and fields.
ZmScheme with_preset(std::string_view preset) {
  Config keys(concat("zm.preset = '", preset, "'"), "the benchmark");
  ZmScheme scheme(keys);
  scheme.choose_fields();
  return scheme;
}

BenchResult bench(const BenchOptions& options) {
  ZmScheme usual = with_preset("cam6");
  std::set<std::string> allowed = usual.process_names();
  ColumnRequest request = usual.request(allowed);
  std::ranges::copy(with_preset("e3sm3_no_microphysics").request({}).required, std::back_inserter(request.wanted));
  Columns input = bench_columns(options, request);
  std::erase_if(allowed, [&](const std::string& process) { return !usual.missing_input(input, process).empty(); });
  // The step changes no kernel's work, so a file need not have one.
  Config defaults(concat("zm.time_step = ", usual.params.time_step), "the benchmark");
  usual.adapt_to(input, defaults);

  // With these, convection writes all of its tendencies, mass fluxes and rain: 12 profiles, and 10 numbers a column.
  const std::set<std::string> results{
      "updraft_condensation", "downdraft_evaporation",         "updraft_condensate", "cape",     "triggered",
      "cloud_base_mass_flux", "column_condensate_detrainment", "equilibrium_level",  "lcl_level"};
  BenchResult result{"columns", fmt::format("{} columns of {} levels from {}; leading dimension {}; best of {}",
                                            format_count(input.grid.columns), input.grid.levels, input.origin,
                                            format_count(padded_leading(input.grid.columns)), options.repeats)};
  struct Variant {
    bool is_single = false, is_padded = true;
    std::set<std::string> processes{};
  };
  const auto time = [&](const std::string& name, std::string_view preset, const Variant& variant) {
    ZmScheme scheme = with_preset(preset);
    if (!scheme.missing_input(input, "convection").empty()) return;
    scheme.params.level_order = usual.params.level_order;
    scheme.params.top_active_level = usual.params.top_active_level;
    scheme.params.single_precision = variant.is_single;
    usual.params = scheme.params;  // that one knows the input's tracers
    const ColumnLayout layout(input.grid, scheme.batch_fields(input, variant.processes, results), variant.is_padded);
    BenchRow& row = result.rows.emplace_back(
        time_columns(name, options, input, usual.kernels(input), layout, !variant.is_single && variant.is_padded));
    // The operations were counted for one parcel and its cloud, on the built-in case of 51 levels.
    row.least = {row.least.bytes, options.input.empty() ? (scheme.params.dilute_parcel ? 40e3 : 18e3) : 0,
                 variant.is_single};
  };
  for (const char* preset : {"cam6", "cam3", "cam7", "e3sm2", "e3sm3_no_microphysics"})
    time(concat("convection, ", preset), preset, {});
  for (const char* preset : {"cam6", "cam3"})
    time(concat("convection, ", preset, ", single"), preset, {.is_single = true});
  for (const char* preset : {"cam6", "cam3"})
    time(concat("convection, ", preset, ", unpadded"), preset, {.is_padded = false});
  time(fmt::format("{} processes, cam6, {} tracers", allowed.size(), input.grid.tracers), "cam6",
       {.processes = allowed});
  return result;
}

}  // namespace

ZmScheme::ZmScheme(Config& config)
    : ColumnScheme("zm",
                   {Process::of<zm::ConvectionInputs<void>, zm::ConvectionOutputs<void>, zm::Plume<void>>("convection"),
                    Process::of<zm::EvaporationInputs<void>, zm::EvaporationOutputs<void>>("evaporation"),
                    Process::of<zm::MomentumInputs<void>, zm::MomentumOutputs<void>>("momentum"),
                    Process::of<zm::TracerInputs<void>, zm::TracerOutputs<void>>("tracers")}) {
  variant = config.choice({"zm.preset", "the model whose values are the other keys' defaults"},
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
