#pragma once
// What a scheme's driver gives the commands. A scheme of columns gets its driver from column_scheme.hpp.

#include <filesystem>
#include <functional>
#include <memory>

#include "geokos/core/backend.hpp"
#include "geokos/core/ranks.hpp"
#include "geokos/driver/bench_result.hpp"
#include "geokos/driver/command.hpp"
#include "geokos/driver/comparison.hpp"
#include "geokos/driver/config.hpp"
#include "geokos/io/dataset.hpp"

namespace geokos::driver {

/// Where and how one run goes.
struct Execution {
  Backend backend = Backend::serial;
  LaunchShape shape = LaunchShape::cpu;
  int threads = 1;
  std::size_t batch = 0;  ///< 0: chosen from the memory at hand
  int streams = 1;
  int ranks_on_node = 1;                   ///< they share its memory
  bool is_simulated = false;               ///< then no time is reported
  std::optional<std::size_t> only_item{};  ///< whose results alone are wanted

  [[nodiscard]] Launch launch() const { return {shape, threads}; }
  /// The items that this rank computes.
  [[nodiscard]] ItemRange share(const Ranks& ranks, std::size_t items) const {
    return (only_item ? ItemRange{*only_item, 1} : ItemRange{0, items}).piece(ranks.rank(), ranks.size());
  }
};

/// Where the time of a run went.
struct Timings {
  double compute = 0, read = 0, write = 0, transfer = 0;  ///< [s]
};

/// A figure of the science in a run.
struct Finding {
  std::string key;
  double value;
};

/// What a job says of its results.
struct Report {
  std::size_t items = 0;
  std::size_t failed_items = 0;
  std::string summary;  ///< a few lines for people
  std::vector<Finding> findings;
  std::vector<std::string> warnings;
  std::string precision = "double";
  std::string method{};                ///< where the scheme chooses among several
  std::vector<std::string> derived{};  ///< the inputs that were missing, and how they were found
};

/// A file that a job writes beside its results, with the key that names it.
struct Export {
  std::string key;
  std::filesystem::path path;
  std::function<std::string()> contents;
};

/// A configured scheme with its input open.
class Job {
 public:
  virtual ~Job() = default;

  [[nodiscard]] virtual std::vector<std::filesystem::path> input_files() const = 0;
  /// The results that `run` writes, with the input's coordinates.
  [[nodiscard]] virtual const io::Header& results() const = 0;
  /// The results that the configuration lists by name; empty for the default ones, or all.
  [[nodiscard]] virtual std::vector<std::string> named_results() const = 0;
  /// Also produces those of the named results that it can.
  virtual void add_results(const std::vector<std::string>& names) = 0;

  /// Works through this rank's share, and writes it to `sink` if there is one. If it communicates, it must throw on
  /// all ranks or on none.
  virtual Timings run(const Execution& execution, const Ranks& ranks, io::Sink* sink) = 0;
  /// Collective: the last run, over all ranks.
  [[nodiscard]] virtual Report report(const Ranks& ranks) const = 0;

  /// For a long job: lets the next run resume from checkpoints and write them; and removes them once its results are
  /// safe.
  virtual void keep_checkpoints() {}
  virtual void drop_checkpoints() {}
  /// By key, the files and folders in which such a run keeps its state. With any, the results are synced to the disk.
  [[nodiscard]] virtual std::map<std::string, std::filesystem::path> state_files() const { return {}; }
  /// On the first rank, gives the last state its name.
  virtual void publish_state() {}

  /// How far the last run's results may be from another's, if its method is not exact.
  [[nodiscard]] virtual std::optional<Tolerance> declared_tolerance() const { return std::nullopt; }
  /// Files in other formats, which the first rank writes after a run.
  [[nodiscard]] virtual std::vector<Export> exports() const { return {}; }
};

/// What `bench` was asked to time.
struct BenchOptions {
  Execution execution;
  std::filesystem::path input;  ///< empty for the built-in case
  std::size_t items = 0;        ///< 0 for the scheme's own size
  int repeats = 5;
  std::string only{};  ///< the name of the one case to time; empty for all

  [[nodiscard]] Turns turns() const;
  /// For a benchmark that makes its own input.
  void refuse_input(std::string_view scheme, std::string_view items) const {
    if (!input.empty())
      fail("--input: the benchmark of ", scheme, " makes its own ", items, "; name the scheme that the file is for");
  }
};

/// Opens the input of a scheme whose keys have been read.
using JobOpener = std::function<std::unique_ptr<Job>()>;

/// A command that belongs to one scheme, and takes a configuration of its own.
struct Tool {
  std::string name, help;
  std::string (*example_configuration)();
  bool takes_backend;                 ///< whether it has the flags --backend and --threads
  void (*read_keys)(Config& config);  ///< for `describe`
  Command (*plan)(const Options& options);
};

/// The axes of a result along which the items are counted, in C order; nothing if it has no such axes.
using ItemAxesOf = std::optional<std::vector<io::Dimension>> (*)(const io::Header& results);
/// Those of the result `status`.
std::optional<std::vector<io::Dimension>> axes_of_status(const io::Header& results);

/// A scheme as the commands see it.
struct Scheme {
  std::string name;
  std::string item_name;  ///< what it counts: "columns"
  std::function<std::string()> example_configuration;
  std::vector<FieldInfo> fields;
  /// Reads all of the scheme's keys and opens no file, so that unknown keys can be reported first.
  std::function<JobOpener(Config& config)> configure;
  std::function<BenchResult(const BenchOptions& options)> bench{};
  std::vector<Tool> tools{};
  ItemAxesOf item_axes = axes_of_status;
};

/// A command-line program: geokos itself, or one with more schemes.
struct Program {
  std::string name;      ///< its build for a GPU is NAME-cuda, NAME-hip or NAME-sycl
  std::string identity;  ///< that build must have the same
  std::vector<Scheme> schemes;
  MachineLimits (*measure_limits)(Backend backend, int threads, bool only_try);
  std::filesystem::path data_folder = "../share/geokos";  ///< absolute, or from the command's folder
};

/// geokos with all of its schemes. The target geokos::schemes defines it.
Program built_in_program();

/// All of `main`. Returns the exit code.
int run_program(Program program, int argc, char** argv);

/// The one that is running.
const Program& program();
std::vector<std::string> scheme_names();
const Scheme& find_scheme(const std::string& name);
/// Null if no scheme has one of that name.
const Tool* find_tool(const std::string& name);

/// "0.1.0".
extern const std::string_view version;
/// Of result files; it rises when their names, shapes or meanings change.
inline constexpr int result_format_version = 1;

}  // namespace geokos::driver
