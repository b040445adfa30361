#pragma once
// Files of atmospheric columns: their axes, and which of their variables are our quantities.

#include <set>

#include "geokos/atmosphere/quantities.hpp"
#include "geokos/io/coordinates.hpp"
#include "geokos/io/hybrid.hpp"
#include "geokos/io/items.hpp"

namespace geokos::io {

/// What a user says of the quantities, by our names for them. Numbers are in SI.
struct InputKeys {
  std::map<std::string, std::string, std::less<>> variables;  ///< an empty name leaves the quantity out
  std::map<std::string, double, std::less<>> constants;       ///< in place of a file's variable
  std::map<std::string, double, std::less<>> defaults;        ///< where the files have none
};

/// A variable, ready to be read as some axes in SI.
struct BoundVariable : Stored {
  ItemView view;
  Conversion to_si;

  void read(ItemRange columns, double* values, const Strides& strides) const {
    view.read(*source, *variable, columns, values, strides, to_si);
  }
};

/// The axes of columns' fields, in the order of their file.
struct ColumnAxes {
  ItemAxes layers;  ///< its one own axis is the levels
  std::string interface_name = "interface";
  Dimension tracers{"tracer", 0};

  [[nodiscard]] const Dimension& level() const { return layers.dimensions[layers.own[0]]; }
  /// The own axes are the levels, and then the tracers.
  [[nodiscard]] ItemAxes of(Extent extent) const;
};

/// The temperature's axes are the job's. Other variables may come from other files, on the same coordinates.
class ColumnFiles {
 public:
  using Quantity = atmosphere::Quantity;

  /// `item_name` is for a dimension that has no name.
  ColumnFiles(Sources all, InputKeys given, const std::string& item_name);

  std::string origin;
  Sources sources;
  InputKeys keys;
  Stored temperature{};
  ColumnAxes axes;
  mutable std::vector<std::string> warnings;
  mutable std::set<std::string> used;                ///< the origins of the files from which something was taken
  mutable std::set<std::string, std::less<>> bound;  ///< the quantities that a variable was bound as

  // In column_variables.cpp.
  /// The variables that may hold it, the likeliest first. Throws if the keys name one that is not there.
  [[nodiscard]] std::vector<Stored> find_all(const Quantity& wanted) const;
  /// Whatever its shape, so it serves before the axes are known.
  [[nodiscard]] std::optional<Stored> find_by_name(const Quantity& wanted) const;
  /// Whether the keys or our own name pick this variable, so that it is no guess.
  [[nodiscard]] bool is_certain(const Stored& stored, const Quantity& as) const;
  [[noreturn]] void refuse_missing(const Quantity& wanted) const;

  /// On the temperature's coordinates, in their order. Throws if it has others.
  [[nodiscard]] Stored align(Stored stored, const Quantity& as) const;
  /// Throws unless its coordinates, shape and units suit.
  [[nodiscard]] BoundVariable bind(const Stored& stored, const Quantity& as, const ItemAxes& wanted) const;

  /// In the order of the levels.
  [[nodiscard]] std::optional<StoredLevels> hybrid_layers() const;
  [[nodiscard]] std::optional<StoredLevels> hybrid_interfaces() const;
  /// Whether the coordinate of the levels holds their true pressures.
  [[nodiscard]] bool has_pressure_axis() const;
  /// The coordinate of the levels, if there is one. Throws unless it holds their pressures.
  [[nodiscard]] std::optional<Stored> pressure_axis() const;
  /// Those of the columns and levels. `inputs` are no coordinates, unless they are axes.
  [[nodiscard]] Coordinates coordinates(const std::vector<std::string>& inputs) const;

 private:
  [[nodiscard]] std::vector<Stored> offered_as(const Quantity& wanted) const;
  [[nodiscard]] std::optional<Stored> with_extent(const Stored& stored, const Quantity& wanted) const;
  [[nodiscard]] std::optional<std::size_t> level_axis_of(const Stored& stored) const;
  [[nodiscard]] Stored find_temperature() const;
  [[nodiscard]] std::size_t find_level_axis() const;
  [[nodiscard]] std::optional<std::vector<Dimension>> dimensions_as_coordinate(const Variable& variable) const;
};

}  // namespace geokos::io
