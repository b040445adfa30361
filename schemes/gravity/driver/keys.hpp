#pragma once
// The keys of a gravity run, as they are written. Nothing here opens the input.

#include <memory>
#include <variant>

#include "geokos/driver.hpp"
#include "geokos/gravity/inversion.hpp"
#include "geokos/gravity/relief.hpp"
#include "geokos/io/table.hpp"
#include "geokos/io/ubc.hpp"

namespace geokos::driver {

using Path = std::filesystem::path;
using NumberOrFile = std::variant<double, Path>;

inline constexpr double usual_density = 2670;  ///< [kg m-3] of the crust, for terrain

struct InversionKeys {
  gravity::InversionSettings settings;  ///< without its values for each cell
  std::optional<gravity::Components> components;
  NumberOrFile reference, upper;
  std::optional<NumberOrFile> lower;
  Path active, fixed;
  double tolerance;

  explicit InversionKeys(Config& config);
};

/// Level stations, from west to east and south to north inclusive.
struct GridKeys {
  double west, east, south, north, spacing, upward;
};

/// An observation's standard deviation is the floor plus a percentage of its size.
struct UncertaintyKeys {
  double floor, percent = 0;
};

/// The fields that follow from absolute gravity, in mGal.
struct Reduction {
  std::string_view name, long_name;
};
inline constexpr std::array<Reduction, 3> reductions{
    {{"normal_gravity", "gravity of the WGS84 ellipsoid at the station"},
     {"disturbance", "observed less normal gravity"},
     {"bouguer_disturbance", "the disturbance less g_z"}}};

struct GravitySettings {
  // The model: one of the first five.
  bool is_case;
  Path file, mesh;
  std::optional<gravity::MeshPlan> mesh_plan;
  std::vector<Path> terrains;  ///< from coarse to fine
  Path model, topography;
  std::optional<std::string> model_units;
  std::optional<double> density, density_below, reference_height;  ///< of terrain
  gravity::ReliefOptions relief;
  bool draped;
  double coarsening;

  // The stations: in place of those of the file or the case.
  Path stations;
  std::optional<GridKeys> grid;
  double station_offset;
  std::optional<bool> is_geographic;  ///< if the user has said
  std::optional<std::string> projection;
  std::optional<std::string> observed;           ///< what a grid of stations holds
  std::optional<double> height;                  ///< of such a grid
  std::map<std::string, std::string> variables;  ///< the files' names for ours
  std::optional<Config::Names> units;
  std::optional<std::string> axes;
  std::optional<double> missing_value;
  io::TableHints table_hints;
  std::map<gravity::Component, UncertaintyKeys> uncertainties;

  gravity::Method method;
  double tolerance;
  std::optional<gravity::Split> partition;
  std::optional<double> inclination, declination, field_strength;
  std::optional<InversionKeys> inversion;

  std::optional<Config::Names> fields;
  bool as_grid;
  std::map<std::string, Path> exports;  ///< by key

  std::vector<Path> input_files;
  /// What reading those files gave cause for; copies of the settings share it.
  std::shared_ptr<std::vector<std::string>> warnings = std::make_shared<std::vector<std::string>>();

  explicit GravitySettings(Config& config);

  /// Throws unless the keys name one model and its stations, and suit them.
  void check(const Config& config) const;
  [[nodiscard]] std::string their_name(const std::string& ours) const {
    return variables.contains(ours) ? variables.at(ours) : ours;
  }
  void warn(std::string warning) const { warnings->push_back(std::move(warning)); }

 private:
  void read_model(Config& config);
  void read_mesh(Config& config);
  void read_stations(Config& config);
  void read_uncertainty(Config& config, const gravity::ComponentInfo& field);
  void read_method(Config& config);
  void check_inversion(const Config& config) const;
};

/// The components that a name in output.fields stands for; none for a reduction.
gravity::Components components_named(const std::string& name);
/// Whether input.axes gives a file's values of the component the sign that is not ours.
bool has_other_sign(gravity::Component component, const GravitySettings& settings);
Config::Names names_of(const gravity::Components& components);

}  // namespace geokos::driver
