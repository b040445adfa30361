// Where a scheme's columns come from: files, soundings, or the built-in case.
#pragma once

#include <map>

#include "geokos/atmosphere/global_case.hpp"
#include "geokos/driver.hpp"
#include "geokos/io/atmosphere.hpp"

namespace geokos::driver {

using atmosphere::ColumnArrays;

/// A batch of columns. Each array is (column, level, tracer), with the columns contiguous.
struct ColumnLayout : BatchLayout {
  /// `columns` is the grid of a full batch.
  ColumnLayout(const Grid& columns, const std::vector<FieldInfo>& fields, bool padded = true);

  Grid grid;
  std::size_t leading;
};

inline io::Strides batch_strides(std::size_t leading, std::size_t levels) { return {1, {leading, leading * levels}}; }

/// The input of a scheme of columns, from files or from a built-in case.
struct Columns {
  std::string origin;
  Grid grid;
  LevelOrder order = LevelOrder::top_first;
  /// The inputs that it has, each with the conversion to the units of its row.
  std::map<std::string, io::Conversion, std::less<>> fields;
  std::shared_ptr<const io::Atmosphere> air;  ///< null for the built-in case
  bool are_soundings = false, are_interpolated = false;

  io::ColumnAxes axes;
  io::Coordinates coordinates;     ///< to be copied into the result file
  std::vector<std::string> names;  ///< of the columns, if they have any
  std::vector<std::string> warnings, derived;
  std::map<std::size_t, std::string> faults;  ///< why a column could not be read

  std::function<void(ItemRange columns, const ColumnArrays& to)> read;

  /// Whether columns differ in how many of their levels lie above the ground.
  [[nodiscard]] bool has_levels_below_ground() const {
    return air && !are_interpolated && air->has_levels_below_ground();
  }
  /// Fills a batch's input buffer.
  void fill(const ColumnLayout& layout, ItemRange columns, std::byte* input) const;
  /// One field for a few columns, as (column, row) in Fortran order.
  [[nodiscard]] std::vector<double> sample(const FieldInfo& field, ItemRange columns) const;
};

/// What is to be read.
struct ColumnRequest {
  std::vector<FieldInfo> required{}, wanted{};  ///< an input that is only wanted may be missing
  io::InputKeys keys{};
  std::vector<std::string> other_variables{};           ///< those that the scheme reads for itself
  std::optional<std::size_t> levels{};                  ///< of terrain-following levels to interpolate to
  std::map<std::string_view, std::string> needed_by{};  ///< the setting that requires an input, if one does
};

/// Opens files of columns, or pages of soundings.
Columns open_columns(const std::vector<std::filesystem::path>& files, const ColumnRequest& request);
Columns global_columns(const atmosphere::GlobalCase& size, const ColumnRequest& request);

}  // namespace geokos::driver
