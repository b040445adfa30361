// Times the kernels on all columns at once, so that inputs and results come from and go to main memory.

#include "bench.hpp"

#include <fmt/core.h>

#include <cmath>

#include "geokos/core/error.hpp"
#include "keys.hpp"
#include "machine.hpp"
#include "terminal.hpp"

namespace geokos::app {
namespace {

/// The same columns over and over.
Columns tiled(Columns columns, std::size_t count) {
  const std::size_t period = columns.grid.columns;
  if (columns.levels_above_ground)
    fail(columns.origin, ": it may have levels below the ground; expected a file with interfaces, to time");
  if (period == 0) fail(columns.origin, ": it has no columns to time");
  columns.read = [read = columns.read, period](ItemRange range, Destinations to) {
    for (std::size_t next = range.first; next < range.end();) {
      const std::size_t piece = std::min(period - next % period, range.end() - next);
      read({next % period, piece}, to);
      for (auto& entry : to.arrays) entry.second += piece;
      next += piece;
    }
  };
  columns.grid.columns = count;
  return columns;
}

/// The best of `repeats` runs, after one that pages the memory in.
double best_seconds(const Columns& input, const zm::Params& params, const BatchLayout& layout,
                    const Execution& execution, int repeats) {
  const std::size_t count = input.grid.columns;
  io::require_memory(static_cast<double>(layout.input_bytes + layout.output_bytes), "the benchmark");
  const BatchPlan plan{.items = {0, count * (repeats + 1)},
                       .batch_items = count,
                       .input_bytes = layout.input_bytes,
                       .output_bytes = layout.output_bytes,
                       .fill =
                           [&](ItemRange batch, std::byte* buffer) {
                             stop_if_interrupted();
                             if (batch.first == 0) input.fill(layout, batch, buffer);
                           },
                       .drain = [](ItemRange, const std::byte*) {}};
  return run_zm_batches(execution.backend, {execution.shape, execution.threads}, params, layout, plan)
      .fastest_batch_seconds;
}

}  // namespace

BenchResult bench_zm(const BenchOptions& options) {
  const std::size_t count = options.items > 0 ? options.items : 65'536;
  const auto side = static_cast<std::size_t>(std::ceil(std::sqrt(static_cast<double>(count))));
  const Columns input =
      tiled(options.input.empty() ? global_columns({.latitudes = side, .longitudes = side})
                                  : open_columns({options.input}, {}, GlobalCase().levels, all_processes),
            count);
  // With these, convection writes all of its tendencies, mass fluxes and rain: 12 profiles, and 10 numbers a column.
  std::set<std::string> optional_fields{
      "updraft_condensation", "downdraft_evaporation",         "updraft_condensate", "cape",     "triggered",
      "cloud_base_mass_flux", "column_condensate_detrainment", "equilibrium_level",  "lcl_level"};
  optional_fields.insert(input.fields.begin(), input.fields.end());
  std::set<Process> allowed = all_processes;
  std::erase_if(allowed, [&](Process process) { return !missing_input(input, process).empty(); });
  const BatchLayout convection(input.grid, {Process::convection}, optional_fields);

  BenchResult result{"columns", fmt::format("{} columns of {} levels from {}; leading dimension {}; best of {}",
                                            format_count(static_cast<double>(count)), input.grid.levels, input.origin,
                                            format_count(static_cast<double>(convection.leading)), options.repeats)};
  const auto time = [&](const std::string& name, zm::Params params, const BatchLayout& layout, bool with_baseline) {
    params.level_order = input.order;
    params.time_step = input.time_step.value_or(params.time_step);
    params.top_active_level = input.default_top_active_level();
    Execution scalar = options.execution;
    scalar.shape = LaunchShape::gpu;
    const bool has_baseline = with_baseline && options.execution.shape != scalar.shape;
    result.rows.push_back({name, count, best_seconds(input, params, layout, options.execution, options.repeats),
                           has_baseline ? "scalar shape" : "",
                           has_baseline ? best_seconds(input, params, layout, scalar, 1) : NAN});
    // The operations were counted for convection alone, on the built-in case of 51 levels.
    const double operations = options.input.empty() ? (params.dilute_parcel ? 40e3 : 18e3) : 0;
    result.rows.back().least = {
        static_cast<double>(layout.input_bytes + layout.output_bytes) / static_cast<double>(layout.leading), operations,
        params.single_precision};
  };
  time("convection, cam6", zm::Params::cam6(), convection, true);
  time("convection, cam3", zm::Params::cam3(), convection, true);
  for (auto [name, params] : {std::pair{"cam6", zm::Params::cam6()}, {"cam3", zm::Params::cam3()}}) {
    params.single_precision = true;
    time(concat("convection, ", name, ", single"), params, convection, false);
  }
  const BatchLayout unpadded(input.grid, {Process::convection}, optional_fields, false);
  time("convection, cam6, unpadded", zm::Params::cam6(), unpadded, false);
  time("convection, cam3, unpadded", zm::Params::cam3(), unpadded, false);
  time(fmt::format("{} processes, cam6, {} tracers", allowed.size(), input.grid.tracers), zm::Params::cam6(),
       BatchLayout(input.grid, allowed, optional_fields), true);
  return result;
}

}  // namespace geokos::app
