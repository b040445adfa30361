// A run of a scheme of columns: the keys of its input and results, and its batches.
#include "column_job.hpp"

#include <cstring>
#include <deque>

#include "geokos/io/soundings.hpp"
#include "ground_split.hpp"

namespace geokos::driver {
namespace {

/// The keys as they are written. Nothing here has opened the input.
struct ColumnKeys {
  std::vector<std::filesystem::path> files;
  bool is_case;
  atmosphere::GlobalCase size{};
  std::optional<std::size_t> levels{};
  io::InputKeys input{};
  std::optional<Config::Names> processes{}, fields{};

  ColumnKeys(const ColumnScheme& scheme, Config& config)
      : files(config.input_paths({"input.file", "files of columns on the same coordinates, or of soundings"})),
        is_case(config.choice({"input.case", "a generated atmosphere, in place of files"}, {"global"})) {
    const auto read_size = [&](const std::string& name, std::size_t& value, std::int64_t most) {
      const Key key{"input." + name, concat("how many ", name, " the case has"), "", concat(value)};
      value = config.integer(key, 0, most).value_or(value);
    };
    const std::vector<FieldInfo> rows = scheme.fields();
    read_size("latitudes", size.latitudes, 100'000);
    read_size("longitudes", size.longitudes, 100'000);
    read_size("tracers", size.tracers, 10'000);
    levels = config.integer({"input.levels", "terrain-following levels, to which a file is interpolated", "",
                             concat("a file's own, else ", size.levels)},
                            1, 10'000);
    size.levels = levels.value_or(size.levels);

    Config::Names results{"all", "status"};
    if (!scheme.profile_group.empty()) results.push_back(scheme.profile_group);
    for (const FieldInfo& row : rows) {
      results.emplace_back(row.name);
      // The air's own profiles say where the levels are, so they cannot be constants.
      const bool is_profile =
          row.rank() > 1 && row.units != "1" && !row.name.ends_with("_wind") && atmosphere::GlobalCase().has(row.name);
      if (row.is_input()) read_input_keys(config, row.name, !is_profile && row.rank() < 3, input);
    }
    // Other inputs may be derived from these.
    read_input_keys(config, "surface_pressure", true, input);
    for (const char* name :
         {"temperature", "specific_humidity", "pressure", "interface_pressure", "pressure_thickness", "geopotential"})
      read_input_keys(config, name, false, input);
    for (const std::string& name : scheme.other_variables) read_input_keys(config, name, false, input);

    Config::Names steps;
    for (const Process& process : scheme.processes) steps.push_back(process.name);
    if (steps.size() > 1)
      processes =
          config.choices({scheme.name + ".processes", "the steps to run", "", "all that the input allows"}, steps);
    fields = config.choices(fields_key("the main results"), results);
  }

  [[nodiscard]] bool names(std::string_view field) const { return fields && std::ranges::count(*fields, field) > 0; }
};

/// Throws unless the keys name one input and suit it.
Columns open_input(const ColumnScheme& scheme, const ColumnKeys& keys, Config& config) {
  require_one_input(config, !keys.files.empty(), keys.is_case, "global");
  const bool is_column_file = !keys.is_case && !io::holds_soundings(keys.files[0]);
  for (const auto& [key, value] : {std::pair{"input.latitudes", keys.size.latitudes},
                                   {"input.longitudes", keys.size.longitudes},
                                   {"input.tracers", keys.size.tracers}}) {
    if (keys.is_case) config.resolve(key, static_cast<int>(value));
    if (!keys.is_case && config.has(key)) config.reject(key, "applies only to the built-in case; remove it");
  }
  if (!is_column_file && !keys.input.variables.empty())
    config.reject("input.variables", "applies only to files of columns; remove it");
  if (!is_column_file) config.resolve("input.levels", static_cast<int>(keys.size.levels));

  ColumnRequest request = scheme.request(keys.processes ? std::set(keys.processes->begin(), keys.processes->end())
                                                        : scheme.process_names());
  request.keys = keys.input;
  request.levels = keys.levels;
  if (!keys.is_case) return open_columns(keys.files, request);
  Columns columns = global_columns(keys.size, request);
  for (const auto& [name, value] : keys.input.constants) {
    if (keys.size.has(name) || !columns.fields.contains(name))
      config.reject("input.constants",
                    concat("applies only to files, but for inputs that the case lacks; remove ", name));
  }
  return columns;
}

class ColumnJob final : public Job {
 public:
  ColumnJob(std::shared_ptr<ColumnScheme> scheme, ColumnKeys keys, Config& config)
      : scheme_(std::move(scheme)), keys_(std::move(keys)), input_(open_input(*scheme_, keys_, config)) {
    scheme_->adapt_to(input_, config);
    choose_processes(config);
    choose_results(config);
  }

  [[nodiscard]] std::vector<std::filesystem::path> input_files() const override { return keys_.files; }
  [[nodiscard]] const io::Header& results() const override { return header_; }

  [[nodiscard]] std::vector<std::string> named_results() const override {
    if (keys_.names(scheme_->profile_group)) return {result_names_.begin(), result_names_.end()};
    return keys_.names("all") ? Config::Names{} : keys_.fields.value_or(Config::Names{});
  }

  void add_results(const std::vector<std::string>& names) override {
    for (const FieldInfo& row : scheme_->fields(running_)) {
      if (std::ranges::count(names, row.name) > 0 && (!row.is_input() || input_.fields.contains(row.name)))
        result_names_.emplace(row.name);
    }
    header_ = describe_column_results(*scheme_, input_, result_names_);
  }

  Timings run(const Execution& execution, const Ranks& ranks, io::Sink* sink) override {
    const ColumnKernels kernels = scheme_->kernels(input_);
    std::set<std::string> computed = result_names_;
    computed.insert(scheme_->summary_fields.begin(), scheme_->summary_fields.end());
    const std::vector<FieldInfo> fields = scheme_->batch_fields(input_, running_, computed);
    const auto layout_for = [&](std::size_t columns) {
      return ColumnLayout({columns, input_.grid.levels, input_.grid.tracers}, fields);
    };
    const bool is_split = input_.has_levels_below_ground();
    const ItemRange share = execution.share(ranks, input_.grid.columns);
    const ColumnLayout layout = layout_for(
        choose_batch_size(execution, share.count, batch_for_files(input_.axes.layers, 4096), [&](std::size_t columns) {
          const ColumnLayout trial = layout_for(columns);
          return BatchBytes{(is_split ? 2 : 1) * (trial.input_bytes + trial.output_bytes),
                            kernels.workspace_bytes(execution, trial.grid)};
        }));

    failures_ = {};
    scheme_->start_summary();
    std::deque<GroundSplit> in_flight;
    std::vector<std::byte> scratch;
    const auto fill = [&](ItemRange columns, std::byte* input) {
      input_.fill(layout, columns, input);
      const auto levels = is_split ? input_.air->read_levels_above_ground(columns) : std::span<const double>();
      in_flight.emplace_back(layout, input_.order, levels, scheme_->fewest_levels()).split(input, scratch);
    };
    const auto drain = [&](ItemRange columns, const std::byte* output) {
      ColumnResults results{layout, columns, in_flight.front().join(output, scratch)};
      in_flight.pop_front();
      gather_statuses(results);
      scheme_->add_to_summary(input_, results);
      if (sink != nullptr) write_column_results(*sink, header_, input_, results);
    };
    const auto parts = [&](ItemRange) { return std::span(in_flight.back().parts()); };
    const std::size_t spare = is_split ? GroundSplit::spare_bytes(layout) : 0;
    const Timings timings =
        run_in_batches(execution, share,
                       {.batch_items = layout.grid.columns,
                        .input_bytes = layout.input_bytes + spare,
                        .output_bytes = layout.output_bytes + spare,
                        .fill = fill,
                        .drain = drain,
                        .wanted_output = is_split ? std::vector<ItemRange>() : wanted_output(layout, computed)},
                       [&](const BatchPlan& plan) { return kernels.run(execution, layout, plan, parts); });
    if (sink != nullptr && ranks.is_first()) input_.coordinates.write(*sink);
    return timings;
  }

  [[nodiscard]] Report report(const Ranks& ranks) const override {
    Report report;
    report.items = input_.grid.columns;
    const std::string details = concat(scheme_->variant, scheme_->single_precision ? ", single precision" : "",
                                       scheme_->processes.size() > 1 ? "; " + io::join(listed_, ", ") : "");
    report.summary = concat(scheme_->name, details.empty() ? "" : " (" + details + ")", " on ", input_.origin, ", ",
                            input_.grid.levels, " levels\n");
    report.precision = scheme_->single_precision ? "single" : "double";
    report.derived = input_.derived;
    report.warnings = input_.warnings;
    const auto of_values = input_.air ? input_.air->warnings_of_values() : std::vector<std::string>();
    std::ranges::copy(gather_lines(ranks, io::join(of_values, "\n") + '\n', 2), std::back_inserter(report.warnings));
    scheme_->summarise(input_, ranks, report);
    failures_.report(ranks, input_.origin, "columns", report);
    return report;
  }

 private:
  /// Those that are named, which the input must allow; or else all that it allows.
  void choose_processes(Config& config) {
    const std::string key = scheme_->name + ".processes";
    for (const Process& process : scheme_->processes) {
      if (keys_.processes && std::ranges::count(*keys_.processes, process.name) == 0) continue;
      const std::string missing = scheme_->missing_input(input_, process.name);
      if (!missing.empty() && keys_.processes)
        config.reject(key, concat("holds '", process.name, "', but ", input_.origin, " has no ", missing));
      if (missing.empty()) listed_.push_back(process.name);
    }
    running_ = {listed_.begin(), listed_.end()};
    if (scheme_->processes.size() > 1) config.resolve(key, listed_);
  }

  void choose_results(Config& config) {
    const bool wants_all = keys_.names("all"), wants_main = !keys_.fields || keys_.names(scheme_->profile_group);
    Config::Names names = keys_.fields.value_or(Config::Names{});
    if (keys_.names(scheme_->profile_group) || (input_.are_soundings && (wants_all || wants_main)))
      std::ranges::copy(scheme_->profile_fields, std::back_inserter(names));
    if (keys_.levels && !keys_.is_case) names.emplace_back("pressure");  // nothing else says where the levels are
    for (const Process& process : scheme_->processes) {
      for (const FieldInfo& row : process.fields) {
        if (row.is_input() || row.content == Content::status) continue;
        if (running_.contains(process.name) && (wants_all || (wants_main && row.is_main))) names.emplace_back(row.name);
        if (keys_.names(row.name) && &process != scheme_->processes.data() && !running_.contains(process.name))
          config.reject("output.fields",
                        concat("holds '", row.name, "', but the process '", process.name, "' does not run; see ",
                               scheme_->name, ".processes and the inputs it needs"));
      }
    }
    add_results(names);
    const std::vector<FieldInfo> rows = scheme_->fields();
    for (const std::string& name : keys_.fields.value_or(Config::Names{})) {
      if (result_names_.contains(name) || name == "all" || name == "status" || name == scheme_->profile_group) continue;
      const bool is_used = std::ranges::count(rows, name, &FieldInfo::name) > 0;
      config.reject("output.fields", concat("holds '", name, "', but ",
                                            is_used ? "this run reads no such input"
                                                    : "the keys of [" + scheme_->name + "] leave it unused"));
    }
    Config::Names written(result_names_.begin(), result_names_.end());
    written.emplace_back("status");
    config.resolve("output.fields", written);
  }

  /// The bytes of the results that are written or summarised. Others only pass from one process to the next.
  [[nodiscard]] std::vector<ItemRange> wanted_output(const ColumnLayout& layout,
                                                     const std::set<std::string>& names) const {
    std::vector<ItemRange> ranges;
    for (const auto& array : layout.arrays) {
      const FieldInfo& row = array.info;
      if (!row.is_input() &&
          (row.content == Content::status || names.contains(concat(row.name)) || scheme_->summarises(row)))
        ranges.push_back({array.offset, layout.leading * array.each() * array.element_bytes});
    }
    return ranges;
  }

  void gather_statuses(ColumnResults& results) {
    std::vector<SchemeStatus> of_process(results.columns.count);
    for (const auto& array : results.layout.arrays) {
      if (array.info.content != Content::status) continue;
      std::memcpy(of_process.data(), results.output + array.offset, of_process.size() * sizeof(SchemeStatus));
      if (results.statuses.empty()) results.statuses = of_process;
      for (std::size_t i = 0; i < of_process.size(); ++i) {
        if (results.statuses[i].fault == ColumnFault::none && of_process[i].fault != ColumnFault::none)
          results.statuses[i] = of_process[i];
      }
    }
    for (std::size_t column = results.columns.first; const SchemeStatus& status : results.statuses) {
      const auto explain = [&] {
        return input_.faults.contains(column) ? concat("column ", column, ": ", input_.faults.at(column))
                                              : scheme_->explain(status, column);
      };
      if (status.fault != ColumnFault::none) failures_.add(explain);
      ++column;
    }
  }

  std::shared_ptr<ColumnScheme> scheme_;
  ColumnKeys keys_;
  Columns input_;
  Config::Names listed_;  ///< the processes that run, in their order
  std::set<std::string> running_, result_names_;
  io::Header header_;
  Failures failures_;
};

}  // namespace

JobOpener configure_columns(const std::shared_ptr<ColumnScheme>& scheme, Config& config) {
  return [scheme, keys = ColumnKeys(*scheme, config), &config] {
    scheme->choose_fields();
    return std::make_unique<ColumnJob>(scheme, keys, config);
  };
}

}  // namespace geokos::driver
