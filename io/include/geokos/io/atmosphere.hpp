#pragma once

#include <functional>

#include "geokos/atmosphere/diagnostics.hpp"
#include "geokos/core/backend.hpp"
#include "geokos/io/column_files.hpp"

namespace geokos::io {

/// From the units in which an Atmosphere gives a row's quantity to the row's own. Throws if they do not suit each
/// other.
Conversion conversion_to(const FieldInfo& row);

/// The quantities of atmospheric columns, each read from a file or derived from those that are.
class Atmosphere {
 public:
  using Quantity = atmosphere::Quantity;
  using Rows = atmosphere::Rows;
  using NewRows = atmosphere::NewRows;

  Atmosphere(Sources sources, InputKeys keys, const std::string& item_name);
  Atmosphere(const Atmosphere&) = delete;
  Atmosphere& operator=(const Atmosphere&) = delete;
  ~Atmosphere() = default;

  ColumnFiles files;
  LevelOrder order = LevelOrder::top_first;
  /// Whether it is a model's output, which was not made for us. Only then is what nothing implies assumed.
  bool is_model_output = false;
  /// "height, from hydrostatic balance"; and "emissivity = 1".
  std::vector<std::string> derived, assumed;

  /// Finds a quantity, or a way to derive it; only then can it be read.
  bool provide(std::string_view name);
  /// Likewise for a row of a scheme's table. One that is no quantity of ours is found by its own name, in its own
  /// units.
  bool provide(const FieldInfo& row);
  void require(const FieldInfo& row);
  /// Likewise, but only from a variable or a key.
  bool find_stored(const Quantity& wanted);
  void require(std::string_view name);
  [[nodiscard]] bool has(std::string_view name) const { return fields_.contains(name); }
  [[nodiscard]] bool is_stored(std::string_view name) const { return has(name) && fields_.find(name)->second.stored; }
  [[nodiscard]] Extent extent_of(std::string_view name) const { return fields_.at(name).extent; }
  /// Whether one quantity is derived straight from another.
  [[nodiscard]] bool follows(std::string_view name, std::string_view from) const;
  /// In a model's output, `land_fraction` then counts sea ice too, and the sea's temperature may show where the land is
  /// and serve as the skin's. Call it before the first `provide` of those.
  void watch_the_sea();
  /// For read_levels_above_ground.
  void watch_the_ground();
  /// Likewise, if the files are on pressure levels and say where the ground is. Call it after the last `provide`.
  void watch_the_ground_of_pressure_levels();

  /// In SI, and in the files' order of levels.
  void read(std::string_view name, ItemRange columns, double* values, const Strides& strides) const;
  /// Likewise, without a copy. The rows last until other columns of the quantity are read.
  [[nodiscard]] Rows read_rows(std::string_view name, ItemRange columns) const {
    return rows(fields_.at(name), columns);
  }
  /// As (column, level) in C order, for a model that interpolates beyond the surface. Levels below the ground repeat
  /// the surface's value, and a model's gases are raised to a trace. It needs watch_the_ground().
  void read_filled(std::string_view name, ItemRange columns, double* values) const;
  [[nodiscard]] std::span<const double> read_levels_above_ground(ItemRange columns) const;
  /// Whether columns differ in how many of their levels lie above the ground.
  [[nodiscard]] bool has_levels_below_ground() const {
    return has("levels_above_ground") && !is_stored("interface_pressure");
  }
  /// measure(a column's values) for up to 15 sound columns spread through the files, in rising order.
  [[nodiscard]] std::vector<double> survey(std::string_view name,
                                           const std::function<double(const std::vector<double>&)>& measure) const;

  /// The input's coordinate variables, to be copied into the result file.
  [[nodiscard]] Coordinates coordinates() const;
  /// Of what was assumed, left out or not used.
  [[nodiscard]] std::vector<std::string> warnings() const;
  /// Of the fractions that were limited to 0 and 1 in what has been read.
  [[nodiscard]] std::vector<std::string> warnings_of_values() const;

 private:
  /// From the rows of the quantities that it needs.
  using Rule = std::function<void(const std::vector<Rows>& given, NewRows found)>;

  struct Field {
    Extent extent;
    std::optional<BoundVariable> stored{};
    std::vector<std::string_view> needs{};
    Rule rule{};
    double overshoot = 0;            ///< how far beyond 0 and 1 a model's values are taken as 0 and 1
    mutable double worst = 0;        ///< the furthest that one was
    mutable bool is_needed = false;  ///< once a rule has used it, so that it is read once for all
    mutable std::vector<double> kept{};
    mutable ItemRange kept_columns{};
  };

  bool provide_tracers(const Quantity& wanted, bool may_define_axis);
  void take_stored(const Stored& stored, const Quantity& as);
  void check_implied_units(const Quantity& wanted) const;
  void define(std::string_view name, Extent extent, const std::vector<std::string_view>& needs, Rule rule);
  void define_constant(const Quantity& wanted, double value);
  [[nodiscard]] Rows rows(const Field& field, ItemRange columns) const;

  // In derivations.cpp. Each returns whether it could.
  bool derive(const Quantity& wanted);
  bool derive_by(const Quantity& wanted, const std::string& how, const std::vector<std::string_view>& needs, Rule rule);
  bool derive_pressure(const Quantity& wanted);
  bool derive_surface_pressure(const Quantity& wanted);
  bool derive_humidity(const Quantity& wanted);
  bool derive_interfaces(const Quantity& wanted);
  bool derive_heights(const Quantity& wanted);
  bool derive_ground(const Quantity& wanted);
  bool derive_surface_air(const Quantity& wanted);
  bool derive_surface_wind(const Quantity& wanted);
  bool assume(const Quantity& wanted);

  std::map<std::string_view, Field, std::less<>> fields_;
  /// Why a variable that seemed to hold a quantity is left out.
  std::map<std::string_view, std::string, std::less<>> unfit_;
  std::set<std::string_view, std::less<>> sought_;
  std::map<std::string_view, Quantity> own_quantities_;
  bool requires_tracers_ = false;  ///< if so, an optional field of tracers is read only along with them
};

}  // namespace geokos::io
