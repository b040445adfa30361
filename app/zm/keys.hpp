#pragma once
// ZM's keys, and how they combine with the input.

#include "columns.hpp"
#include "config.hpp"

namespace geokos::app {

/// The keys as they are written. Nothing here has opened the input.
struct ZmSettings {
  std::string preset;
  zm::Params params;
  std::set<std::string> given_params;  ///< by name, so that the input's attributes do not replace them
  std::optional<std::set<Process>> processes;
  std::optional<Config::Names> fields;  ///< names, or just "all"

  std::vector<std::filesystem::path> files;  ///< empty for the built-in case
  io::InputKeys input_keys;
  GlobalCase generated;  ///< soundings use its `levels`
  bool levels_are_given = false;

  explicit ZmSettings(Config& config);

  /// Throws unless the keys name one input and suit it.
  [[nodiscard]] Columns open_input(Config& config) const;
  /// `params`, completed from the input.
  [[nodiscard]] zm::Params params_for(Columns& columns, Config& config) const;
  /// Those named, which the input must allow; or else all that it allows.
  [[nodiscard]] std::set<Process> processes_for(const Columns& columns, Config& config) const;
  /// The results to write, each of which one of the processes must produce.
  [[nodiscard]] std::set<std::string> results_for(const std::set<Process>& running, Config& config) const;
  /// Whether output.fields holds it.
  [[nodiscard]] bool names(std::string_view field) const;

 private:
  void read_params(Config& config);
  void read_input(Config& config);

  bool case_is_given_ = false;
  std::vector<std::string> size_keys_;  ///< those given that only the built-in case has
};

inline const std::set<Process> all_processes{Process::convection, Process::evaporation, Process::momentum,
                                             Process::tracers};

/// Opens column files, or pages of soundings.
Columns open_columns(const std::vector<std::filesystem::path>& files, const io::InputKeys& keys,
                     std::size_t sounding_levels, const std::set<Process>& processes);

/// The first input that the process requires and the columns lack; empty if there is none.
std::string missing_input(const Columns& columns, Process process);

}  // namespace geokos::app
