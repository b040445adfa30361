// What follows from a scheme's tables alone: its lists of fields, and its default summary, example and benchmark.
#include "geokos/driver/column_scheme.hpp"

#include <fmt/core.h>

#include <utility>

#include "column_job.hpp"
#include "geokos/core/simulator.hpp"

namespace geokos::driver {
namespace {

std::string example_for(const ColumnScheme& scheme, const std::vector<KeyDescription>& keys) {
  std::string text = fmt::format(
      "scheme = \"{}\"\n\n[architecture]\nbackend = \"auto\"\n\n[input]\ncase = \"global\"  # or file = "
      "\"columns.nc\"\n",
      scheme.name);
  std::string own_keys;
  for (const auto& [key, values] : keys) {
    if (!key.name.starts_with(scheme.name + ".")) continue;
    own_keys += fmt::format("{} = {}  # {}{}\n", key.name.substr(scheme.name.size() + 1), key.otherwise, key.meaning,
                            key.units.empty() || key.units == "1" ? "" : " [" + key.units + "]");
  }
  if (!own_keys.empty()) text += fmt::format("\n[{}]\n{}", scheme.name, own_keys);
  return text + fmt::format("\n[output]\nfile = \"{}.nc\"\n", scheme.name);
}

BenchResult bench_first_process(const ColumnScheme& scheme, const BenchOptions& options) {
  const std::set<std::string> first{scheme.processes[0].name};
  const Columns input = bench_columns(options, scheme.request(first));
  const ColumnLayout layout(input.grid, scheme.batch_fields(input, first, {}));
  return {"columns",
          fmt::format("{} columns of {} levels from {}; best of {}", format_count(input.grid.columns),
                      input.grid.levels, input.origin, options.repeats),
          {time_columns(scheme.name, options, input, scheme.kernels(input), layout, true)}};
}

}  // namespace

std::string_view status_name(std::string_view process) {
  static std::set<std::string> names;
  return *names.insert(concat("status of ", process)).first;
}

std::set<std::string> ColumnScheme::process_names() const {
  std::set<std::string> names;
  for (const Process& process : processes) names.insert(process.name);
  return names;
}

std::vector<FieldInfo> ColumnScheme::fields(const std::set<std::string>& running) const {
  std::vector<FieldInfo> rows;
  for (const Process& process : processes) {
    if (&process != processes.data() && !running.contains(process.name)) continue;
    for (const FieldInfo& row : process.fields) {
      if (row.content != Content::status && std::ranges::count(rows, row.name, &FieldInfo::name) == 0)
        rows.push_back(row);
    }
  }
  return rows;
}

ColumnRequest ColumnScheme::request(const std::set<std::string>& running) const {
  ColumnRequest request{.other_variables = other_variables, .needed_by = needed_by};
  const std::size_t of_first = fields({}).size();
  for (std::size_t n = 0; const FieldInfo& row : fields(running)) {
    const bool is_required = n++ < of_first && row.is_required();
    if (row.is_input()) (is_required ? request.required : request.wanted).push_back(row);
  }
  return request;
}

std::string ColumnScheme::missing_input(const Columns& input, const std::string& process) const {
  for (const FieldInfo& row : fields({process})) {
    if (row.is_input() && row.is_required() && !input.fields.contains(row.name)) return std::string(row.name);
  }
  return "";
}

std::vector<FieldInfo> ColumnScheme::batch_fields(const Columns& input, const std::set<std::string>& running,
                                                  const std::set<std::string>& results) const {
  std::vector<FieldInfo> rows = fields(running);
  std::erase_if(rows, [&](const FieldInfo& row) {
    return !row.is_required() &&
           !(row.is_input() ? input.fields.contains(row.name) : results.contains(concat(row.name)));
  });
  for (const Process& process : processes) {
    if (&process == processes.data() || running.contains(process.name))
      rows.push_back({status_name(process.name), "", "", Extent::column, {}, Role::output, Content::status});
  }
  return rows;
}

std::string ColumnScheme::explain(const SchemeStatus& status, std::size_t column) const {
  return describe(status, column, fields());
}

void ColumnScheme::add_to_summary(const Columns& /*input*/, const ColumnResults& results) {
  for (const auto& array : results.layout.arrays) {
    if (!array.info.is_main || array.info.content != Content::real) continue;
    auto& range = ranges_.try_emplace(array.info.name, HUGE_VAL, -HUGE_VAL).first->second;
    for (std::size_t row = 0; row < array.each(); ++row) {
      for (const double value :
           std::span(results.array(array.info.name) + row * results.layout.leading, results.columns.count))
        range = {std::min(range.first, value), std::max(range.second, value)};
    }
  }
}

void ColumnScheme::summarise(const Columns& input, const Ranks& ranks, Report& report) const {
  std::vector<std::vector<std::string>> rows{{"result", "least", "greatest", "units"}};
  for (const FieldInfo& row : fields()) {
    const auto [low, high] = ranges_.contains(row.name) ? ranges_.at(row.name) : std::pair(HUGE_VAL, -HUGE_VAL);
    const double least = ranks.min(low) + 0, greatest = ranks.max(high) + 0;  // adding 0 turns -0 into 0
    if (least > greatest) continue;
    rows.push_back(
        {concat(row.name), fmt::format("{:.6g}", least), fmt::format("{:.6g}", greatest), concat(row.units)});
    report.findings.insert(report.findings.end(),
                           {{concat("min_", row.name), least}, {concat("max_", row.name), greatest}});
  }
  report.summary += concat(format_count(input.grid.columns), input.grid.columns == 1 ? " column\n" : " columns\n",
                           format_table(rows, "<>><"));
}

Columns bench_columns(const BenchOptions& options, const ColumnRequest& request) {
  const std::size_t count = options.items > 0 ? options.items : 65'536;
  const auto side = static_cast<std::size_t>(std::ceil(std::sqrt(static_cast<double>(count))));
  Columns columns =
      options.input.empty() ? global_columns({side, side}, request) : open_columns({options.input}, request);
  const std::size_t period = std::exchange(columns.grid.columns, count);
  if (columns.has_levels_below_ground())
    fail(columns.origin, ": it may have levels below the ground; expected a file with interfaces, to time");
  if (period == 0) fail(columns.origin, ": it has no columns to time");
  columns.read = [read = columns.read, period](ItemRange range, ColumnArrays to) {
    for (std::size_t next = range.first; next < range.end();) {
      const std::size_t piece = std::min(period - next % period, range.end() - next);
      read({next % period, piece}, to);
      for (auto& entry : to.arrays) entry.second += piece;
      next += piece;
    }
  };
  return columns;
}

BenchRow time_columns(const std::string& name, const BenchOptions& options, const Columns& input,
                      const ColumnKernels& kernels, const ColumnLayout& layout, bool against_scalar) {
  const std::size_t count = input.grid.columns;
  if (!options.turns().wants(name)) return {name, count, NAN};
  const auto bytes = static_cast<double>(layout.input_bytes + layout.output_bytes);
  io::require_memory(bytes, "the benchmark");
  const auto fill = [&](ItemRange batch, std::byte* buffer) {
    stop_if_interrupted();
    if (batch.first == 0) input.fill(layout, batch, buffer);
  };
  // One run more pages the memory in.
  const auto best_seconds = [&](const Execution& execution, int repeats) {
    const BatchPlan plan{.items = {0, count * (repeats + (execution.is_simulated ? 0 : 1))},
                         .batch_items = count,
                         .input_bytes = layout.input_bytes,
                         .output_bytes = layout.output_bytes,
                         .fill = fill,
                         .drain = [](ItemRange, const std::byte*) {}};
    const simulator::TimedScope timed;
    return kernels.run(execution, layout, plan, {}).fastest_batch_seconds;
  };
  BenchRow row{name, count, best_seconds(options.execution, options.repeats)};
  row.least.bytes = bytes / static_cast<double>(layout.leading);
  if (!against_scalar || !options.only.empty() || options.execution.shape == LaunchShape::gpu) return row;
  Execution scalar = options.execution;
  scalar.shape = LaunchShape::gpu;
  row.baseline = "scalar shape";
  row.baseline_seconds = best_seconds(scalar, 1);
  return row;
}

Scheme column_scheme(const ColumnSchemeReader& read) {
  Config described = Config::for_describing();
  const std::shared_ptr<const ColumnScheme> defaults = read(described);
  std::vector<FieldInfo> fields = defaults->fields();
  for (FieldInfo status : {status_fields::fault, status_fields::input, status_fields::level}) {
    status.is_main = true;
    fields.push_back(status);
  }
  return {defaults->name,
          "columns",
          [defaults, keys = described.keys()] { return example_for(*defaults, keys); },
          fields,
          [read](Config& config) { return configure_columns(read(config), config); },
          [defaults](const BenchOptions& options) { return bench_first_process(*defaults, options); }};
}

}  // namespace geokos::driver
