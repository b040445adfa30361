#pragma once
// Where ZM's columns come from: a file, soundings, or the built-in case.

#include <filesystem>
#include <functional>
#include <memory>

#include "engine.hpp"
#include "geokos/io/items.hpp"

namespace geokos::app {

/// The arrays of a batch that are to be filled, by field.
struct Destinations {
  std::map<std::string, double*, std::less<>> arrays;
  std::size_t leading;
};

struct Columns {
  std::string origin;
  Grid grid;
  std::set<std::string> fields;  ///< the inputs that it has
  std::vector<int> tracer_is_dry;
  LevelOrder order = LevelOrder::top_first;
  std::optional<double> time_step, top_active_level;  ///< as the input gives them, unchecked

  std::vector<io::Dimension> layer_dimensions;  ///< of a field of layers, in the input's order
  int level_axis = 0;
  std::string interface_dimension = "interface", tracer_dimension = "tracer";
  io::MemoryDataset coordinates{""};  ///< carried over into the results
  std::vector<std::string> names;     ///< of the columns, if they have any
  std::vector<std::string> warnings;

  std::function<void(ItemRange columns, const Destinations& to)> read;

  /// The dimensions of a field with this extent, and which of them are not columns.
  [[nodiscard]] std::vector<io::Dimension> dimensions(Extent extent) const;
  [[nodiscard]] io::Axes axes(Extent extent) const;

  /// Fills a batch's input buffer.
  void fill(const BatchLayout& layout, ItemRange columns, std::byte* input) const;

  /// One field for a few columns, as (column, row) in Fortran order.
  [[nodiscard]] std::vector<double> sample(const FieldInfo& field, ItemRange columns) const;

  /// The input's own, else by CAM's rule: the last interface above 40 hPa, in the first column that has sound
  /// pressures.
  [[nodiscard]] int default_top_active_level() const;
};

/// Our names of inputs, and the file's where they differ.
using VariableNames = std::map<std::string, std::string>;

/// Looks only at the inputs that `processes` use.
Columns dataset_columns(std::shared_ptr<const io::Source> source, const VariableNames& names,
                        const std::set<Process>& processes);

Columns sounding_columns(const std::vector<std::filesystem::path>& pages, std::size_t levels,
                         const std::set<Process>& processes);

struct GlobalCase {
  std::size_t latitudes = 256, longitudes = 256, levels = 51, tracers = 3;
};
Columns global_columns(const GlobalCase& size);

}  // namespace geokos::app
