#pragma once
// The keys of transport.

#include <optional>
#include <utility>

#include "geokos/driver.hpp"
#include "geokos/transport/carrier.hpp"

namespace geokos::driver {

// NOLINTBEGIN(misc-unused-using-decls)
using transport::air_of, transport::globe_of, transport::levels_of, transport::Share, transport::Windows;
// NOLINTEND(misc-unused-using-decls)

/// What a run and `geokos pack` share: files, or a test case on a grid; and for how long.
struct FlowSettings {
  std::vector<std::filesystem::path> files;
  std::optional<transport::CaseKind> case_kind;
  transport::Globe globe;
  std::size_t levels = 1;
  double tilt = 45;
  std::optional<double> length, window;  ///< [s]

  FlowSettings(Config& config, bool is_packing);
  /// Once unknown keys have been reported. Packing can move files to another grid, and a run cannot.
  void check(Config& config, bool can_regrid = false) const;
  /// How many windows of that duration the length is. Without one, it is `otherwise`, or a case's period.
  [[nodiscard]] std::size_t count_windows(const Config& config, double duration, std::size_t otherwise) const;
};

/// A number, or a variable of some files.
struct FieldSetting {
  std::optional<double> number{};
  std::vector<std::filesystem::path> files{};
  std::string variable{};
  std::string key{};  ///< for messages

  [[nodiscard]] bool is_given() const { return number || !files.empty(); }
};

struct TracerSettings {
  std::string name;
  bool has_initial = false;  ///< whether the configuration says where it starts
  std::string shape;         ///< empty unless it starts as one of the test cases' tracers
  FieldSetting initial{}, emissions{};
  double emissions_scale = 1;
  bool emissions_repeat = false;
  std::optional<double> molar_mass{};  ///< [g mol-1]
  double decay_rate = 0;               ///< [s-1]
  std::string units = "kg kg-1";
  FieldSetting loss_rate{}, deposition_velocity{};
  bool losses_repeat = false;
  std::string decays_to{};
};

/// The table [transport.inversion]. Errors and the offset are in the observed tracer's units.
struct InversionSettings {
  FieldSetting uncertainty;
  double relative_uncertainty;
  double correlation_length, correlation_time;  ///< [m], [s]
  double model_error, offset_uncertainty;
  FieldSetting regions;
  double tolerance;
  std::size_t max_iterations;

  explicit InversionSettings(Config& config);
};

struct TransportSettings {
  FlowSettings flow;
  bool single_precision;
  transport::Advection advection = transport::Advection::ppm;
  std::optional<bool> diffusion;
  std::optional<double> diffusivity;
  std::optional<transport::Convection> convection;
  std::string zm_preset;
  std::vector<TracerSettings> tracers;
  std::optional<Config::Names> fields;
  std::optional<std::string> layout;
  bool wants_means;
  std::optional<double> snapshot_period;  ///< [s]
  std::filesystem::path checkpoint_folder;
  double checkpoint_period;  ///< [s]
  std::optional<std::string> start;
  std::filesystem::path restart_input, restart_output;
  std::optional<std::string> partition;
  std::vector<std::filesystem::path> observations;
  char decimal_mark;
  std::optional<std::string> observed;
  std::optional<double> flux_period;  ///< [s]
  std::optional<InversionSettings> inversion;

  explicit TransportSettings(Config& config);
  /// Once unknown keys have been reported.
  void check(Config& config) const;
  [[nodiscard]] bool names_field(std::string_view name) const {
    return fields && std::ranges::count(*fields, name) > 0;
  }
  [[nodiscard]] bool wants_footprints() const { return names_field("footprint") || names_field("initial_sensitivity"); }
  [[nodiscard]] bool needs_adjoint() const { return inversion || wants_footprints(); }
};

/// Throws unless the key's `seconds` are a whole number of windows.
std::size_t whole_windows(const Config& config, const std::string& key, double seconds, double duration);

/// `geokos pack`, and `geokos bench transport`.
Tool pack_tool();
BenchResult bench_transport(const BenchOptions& options);

}  // namespace geokos::driver
