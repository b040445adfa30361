#pragma once
// Reanalyses and models' output, as they name and order it, on hybrid levels from the top.

#include <map>

#include "geokos/driver.hpp"
#include "geokos/io/gridded.hpp"
#include "geokos/transport/air.hpp"
#include "geokos/transport/levels.hpp"
#include "geokos/transport/regrid.hpp"

namespace geokos::driver {

struct MeteorologyKeys {
  std::map<std::string, std::string> variables;  ///< the files' names for ours, where they are given
  std::map<std::string, double> selected;        ///< the one value to take along a dimension
  std::optional<std::vector<double>> hybrid_a, hybrid_b;
  bool fluxes_are_at_bottoms;  ///< of those that have as many levels as the layers

  explicit MeteorologyKeys(Config& config);
};

class Meteorology {
 public:
  /// The cells are the `target`'s, or else the files' own. `earlier` levels, if there are any, take the place of a fit,
  /// which would differ from them by its rounding.
  Meteorology(const std::vector<std::filesystem::path>& files, const MeteorologyKeys& keys,
              const std::optional<transport::Globe>& target, const std::optional<transport::Levels>& earlier);

  [[nodiscard]] const transport::Regrid& regrid() const { return *regrid_; }
  [[nodiscard]] const transport::Globe& globe() const { return regrid_->globe(); }
  [[nodiscard]] const transport::Levels& levels() const { return levels_; }
  /// Where the levels came from.
  [[nodiscard]] const std::string& levels_note() const { return levels_note_; }
  /// Its times and calendar are the meteorology's.
  [[nodiscard]] const io::Gridded& wind() const { return open_.at("eastward_wind"); }
  [[nodiscard]] bool has(const std::string& name) const { return found_.contains(name); }

  /// Opens a variable, and throws unless it lasts from `start` to `end`, give or take half of its own step.
  const io::Gridded& require(const std::string& name, double start, double end);

  /// Whether each of a field's values holds for a whole step. Other fields are linear in time.
  static bool holds_means(const io::Gridded& field);
  /// Such fields then give the mean that holds at this time, whichever time is asked for.
  void take_means_at(double time) { time_of_means_ = time; }

  // These are on the files' points, as (level, latitude, longitude).
  std::vector<double> surface_pressure(double time);
  std::vector<double> at_surface(const std::string& name, double time);
  enum class Where : std::uint8_t { layers, bottoms };
  std::vector<double> aloft(const std::string& name, double time, Where where,
                            const std::vector<double>& surface_pressure);

 private:
  io::Gridded& open(const std::string& name);
  void find(const std::string& name, const MeteorologyKeys& keys);
  void find_levels(const MeteorologyKeys& keys, const std::optional<transport::Levels>& earlier);
  std::vector<double> values_at(io::Gridded& field, double time) const;
  void fit_hybrid_levels();
  std::vector<double> on_levels(const std::string& name, double time, Where where,
                                const std::vector<double>& surface_pressure);
  std::vector<double> from_model_levels(io::Gridded& field, double time, Where where) const;
  std::vector<double> from_pressure_levels(io::Gridded& field, double time, Where where,
                                           const std::vector<double>& surface_pressure) const;
  void check_level_order(const std::vector<double>& humidity);
  void check_range(const std::string& name, const std::vector<double>& values, double time);

  io::Sources sources_;
  std::map<std::string, std::vector<io::Stored>> found_;
  std::map<std::string, io::Gridded> open_;
  std::optional<transport::Regrid> regrid_;
  bool fluxes_are_at_bottoms_;
  double time_of_means_ = 0;
  bool is_on_pressure_levels_ = false;
  std::optional<bool> is_from_ground_;  ///< the order of the coefficients
  transport::Levels levels_;
  std::string levels_note_;
};

}  // namespace geokos::driver
