// The driver of any scheme of columns: from a scheme's tables it gives files, derived inputs, batches, MPI and results.
#pragma once

#include <set>

#include "geokos/driver/columns.hpp"

namespace geokos::driver {

/// A step of a scheme, with the rows of all that it reads and writes. It may read an earlier step's results.
struct Process {
  std::string name;
  std::vector<FieldInfo> fields;

  /// From structs of GEOKOS_FIELDS, with `void` for the execution space.
  template <class... Structs>
  static Process of(std::string_view name) {
    Process process{std::string(name), {}};
    (process.fields.insert(process.fields.end(), Structs::field_table.begin(), Structs::field_table.end()), ...);
    return process;
  }
};

/// The name of a process's statuses in a batch. No field can have it.
std::string_view status_name(std::string_view process);

/// The layouts of the parts in which a batch is computed; empty if it is computed whole.
using PartsOf = std::function<std::span<const ColumnLayout>(ItemRange batch)>;

/// A scheme's kernels on any back end. column_kernels.hpp makes them.
struct ColumnKernels {
  std::function<std::size_t(const Execution&, const Grid&)> workspace_bytes;
  std::function<BatchTimes(const Execution&, const ColumnLayout&, const BatchPlan&, const PartsOf&)> run;
};

/// A batch's results on the host.
struct ColumnResults {
  const ColumnLayout& layout;
  ItemRange columns;
  const std::byte* output;
  std::vector<SchemeStatus> statuses{};  ///< each column's first fault in any process

  /// Null if the result is not computed.
  template <class Value = double>
  [[nodiscard]] const Value* array(std::string_view name) const {
    return layout.values<const Value>(output, name);
  }
};

/// A scheme whose keys have been read. Only `kernels` must be given; the rest is for a scheme that wants more.
class ColumnScheme {
 public:
  ColumnScheme(std::string_view scheme, std::vector<Process> steps) : name(scheme), processes(std::move(steps)) {}
  virtual ~ColumnScheme() = default;

  std::string name;
  std::vector<Process> processes;  ///< the first always runs, and each other one if the input has what it needs
  std::string variant{};           ///< for the summary's title
  bool single_precision = false;
  std::vector<std::string> other_variables{};           ///< inputs that the scheme reads for itself, from Columns::air
  std::map<std::string_view, std::string> needed_by{};  ///< the setting that requires an input, if one does
  std::vector<std::string> summary_fields{};            ///< optional results that add_to_summary reads
  /// A name for output.fields that adds `profile_fields` to the main results. Soundings have them by default.
  std::string profile_group{};
  std::vector<std::string> profile_fields{};

  /// May drop the processes' rows that the keys leave unused, or require others, before the input is opened.
  virtual void choose_fields() {}
  /// Completes the keys from the input, once that is open.
  virtual void adapt_to(Columns& /*input*/, Config& /*config*/) {}
  [[nodiscard]] virtual ColumnKernels kernels(const Columns& input) const = 0;
  /// A column that has fewer levels above the ground keeps all of its levels, and so fails.
  [[nodiscard]] virtual std::size_t fewest_levels() const { return 1; }
  [[nodiscard]] virtual std::string explain(const SchemeStatus& status, std::size_t column) const;

  /// By default, the summary is the range of each real result.
  virtual void start_summary() { ranges_.clear(); }
  virtual void add_to_summary(const Columns& input, const ColumnResults& results);
  /// Whether add_to_summary reads this result. One that is neither read nor written stays on the device.
  [[nodiscard]] virtual bool summarises(const FieldInfo& /*result*/) const { return true; }
  /// Collective. Adds to the report's summary, findings and warnings.
  virtual void summarise(const Columns& input, const Ranks& ranks, Report& report) const;

  /// The rows of these processes, without the statuses and the inputs that another process gives. Each is there once.
  [[nodiscard]] std::vector<FieldInfo> fields(const std::set<std::string>& running) const;
  [[nodiscard]] std::vector<FieldInfo> fields() const { return fields(process_names()); }
  [[nodiscard]] std::set<std::string> process_names() const;
  /// What to read for these processes.
  [[nodiscard]] ColumnRequest request(const std::set<std::string>& running) const;
  /// The first input that the process requires and the columns lack; empty if there is none.
  [[nodiscard]] std::string missing_input(const Columns& input, const std::string& process) const;
  /// What the processes need or the input has, their statuses, and these optional results.
  [[nodiscard]] std::vector<FieldInfo> batch_fields(const Columns& input, const std::set<std::string>& running,
                                                    const std::set<std::string>& results) const;

 private:
  std::map<std::string_view, std::pair<double, double>> ranges_;
};

/// Makes a ColumnScheme from its keys.
using ColumnSchemeReader = std::function<std::shared_ptr<ColumnScheme>(Config& config)>;

/// The scheme for a Program's list, with an example configuration and a benchmark that follow from its tables.
Scheme column_scheme(const ColumnSchemeReader& read);

/// The benchmark's input: a file's columns over and over, or the built-in case.
Columns bench_columns(const BenchOptions& options, const ColumnRequest& request);
/// Times the kernels on all columns at once, so that inputs and results come from and go to main memory.
/// With `against_scalar`, the gpu shape on the same back end is the baseline.
BenchRow time_columns(const std::string& name, const BenchOptions& options, const Columns& input,
                      const ColumnKernels& kernels, const ColumnLayout& layout, bool against_scalar);

}  // namespace geokos::driver
