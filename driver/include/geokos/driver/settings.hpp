#pragma once
// The keys that all schemes share.

#include "geokos/driver/comparison.hpp"
#include "geokos/driver/options.hpp"
#include "geokos/driver/scheme.hpp"

namespace geokos::driver {

/// The configuration file, if the command has one, with the command line's settings on top. With --item, a result
/// file stands for the configuration that made it.
Config load_config(const Options& options);

/// Where and how the configuration asks for kernels to run.
struct Architecture {
  std::optional<Backend> backend;  ///< nothing for "auto"
  LaunchShape shape;
  int threads;  ///< 0 for the default
  std::size_t batch;
  int streams;

  static Architecture read(Config& config);

  /// The back end named, which must be available, or else the best one that is.
  [[nodiscard]] Backend choose_backend() const;
  [[nodiscard]] int host_threads(const Ranks& ranks) const;
  [[nodiscard]] Execution execution(Backend chosen, const Ranks& ranks) const;
};

/// Nothing if no key asks for one.
std::optional<Tolerance> read_tolerance(Config& config);

/// All of a configuration, checked. No file but the configuration itself has been opened.
struct Settings {
  Config config;
  const Scheme& scheme;
  JobOpener open_job;
  std::filesystem::path output;  ///< empty if no file is wanted
  Architecture architecture;

  std::vector<Backend> check_backends;  ///< empty for all that are available
  std::filesystem::path check_reference;
  std::optional<Tolerance> check_tolerance;

  explicit Settings(Config given);

  /// The job's results, with all that is needed to make them again. It is collective.
  io::Header describe_results(const Job& job, const Execution& execution, const Ranks& ranks);
};

/// Throws if the key's output is one of the inputs, or a file that one links to.
void refuse_to_overwrite(const std::string& key, const std::filesystem::path& output,
                         const std::vector<std::filesystem::path>& inputs);

/// Throws if any of these outputs, by key, is one of the inputs or another output.
void require_own_paths(const std::map<std::string, std::filesystem::path>& outputs,
                       const std::vector<std::filesystem::path>& inputs);

/// "openmp, 8 threads, cpu shape".
std::string describe(const Execution& execution);

}  // namespace geokos::driver
