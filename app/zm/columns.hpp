#pragma once
// Where ZM's columns come from: a file, soundings, or the built-in case.

#include <filesystem>
#include <functional>
#include <memory>

#include "engine.hpp"
#include "geokos/io/column_files.hpp"

namespace geokos::app {

/// The arrays of a batch that are to be filled, by field.
struct Destinations {
  std::map<std::string, double*, std::less<>> arrays;
  std::size_t leading;
};

inline io::Strides batch_strides(std::size_t leading, std::size_t levels) { return {1, {leading, leading * levels}}; }

struct Columns {
  std::string origin;
  Grid grid;
  std::set<std::string> fields;  ///< the inputs that it has
  std::vector<int> tracer_is_dry;
  LevelOrder order = LevelOrder::top_first;
  std::optional<double> time_step, top_active_level;  ///< as the input gives them, unchecked
  bool may_assume_time_step = false;

  io::ColumnAxes axes;
  io::Coordinates coordinates;     ///< carried over into the results
  std::vector<std::string> names;  ///< of the columns, if they have any
  std::vector<std::string> warnings, derived;
  std::map<std::size_t, std::string> faults;  ///< why a column could not be read
  /// Those that only reading shows; may be empty.
  std::function<std::vector<std::string>()> warnings_of_values;

  std::function<void(ItemRange columns, const Destinations& to)> read;
  /// Empty unless levels can lie below the ground.
  std::function<std::span<const double>(ItemRange columns)> levels_above_ground;

  /// Fills a batch's input buffer.
  void fill(const BatchLayout& layout, ItemRange columns, std::byte* input) const;

  /// One field for a few columns, as (column, row) in Fortran order.
  [[nodiscard]] std::vector<double> sample(const FieldInfo& field, ItemRange columns) const;

  /// The input's own, else by CAM's rule: the last interface above 40 hPa, in the first column that has sound
  /// pressures.
  [[nodiscard]] int default_top_active_level() const;
};

/// Looks only at the inputs that `processes` use.
Columns dataset_columns(io::Sources sources, const io::InputKeys& keys, const std::set<Process>& processes);

Columns on_terrain_following_levels(const Columns& file, std::size_t levels);

Columns sounding_columns(const std::vector<std::filesystem::path>& pages, const io::InputKeys& keys, std::size_t levels,
                         const std::set<Process>& processes);

struct GlobalCase {
  std::size_t latitudes = 256, longitudes = 256, levels = 51, tracers = 3;
};
Columns global_columns(const GlobalCase& size);

}  // namespace geokos::app
