// A file's columns, interpolated to the levels that soundings get.

#include <algorithm>
#include <cmath>

#include "columns.hpp"
#include "geokos/atmosphere/model_column.hpp"
#include "geokos/core/constants.hpp"

namespace geokos::app {
namespace {

namespace info = zm::info;
using atmosphere::ModelColumn;
using atmosphere::Rows;

/// Some columns of the file.
class Originals {
 public:
  Originals(const Columns& columns, ItemRange range)
      : count_(range.count), is_flipped_(columns.order == LevelOrder::ground_first) {
    for (const FieldUse& use : zm_fields()) {
      if (use.is_input && columns.fields.contains(use.key()) && use.info.extent != Extent::tracer_layers &&
          !values_.contains(use.info.name))
        values_[use.info.name] = columns.sample(use.info, range);
    }
    levels_.assign(range.count, static_cast<double>(columns.grid.levels));
    if (columns.levels_above_ground) std::ranges::copy(columns.levels_above_ground(range), levels_.begin());
  }

  [[nodiscard]] Rows rows(const auto& field) const {
    const std::vector<double>& values = values_.at(field.name);
    return {values.data(), count_, values.size() / count_, is_flipped_};
  }

  /// Linear in the logarithm of pressure. Below the lowest level the air is mixed, and above the highest it is
  /// constant.
  void interpolate(std::size_t i, ModelColumn& column) const {
    const Rows pressure = rows(info::pressure), interfaces = rows(info::interface_pressure);
    const std::size_t last = std::max(static_cast<std::size_t>(levels_[i]), std::size_t{1}) - 1;
    column.place_levels(interfaces[pressure.rows][i]);
    std::vector<std::pair<Rows, double*>> profiles;
    for (const auto& [field, profile] : {std::pair{info::temperature, &column.temperature},
                                         {info::specific_humidity, &column.humidity},
                                         {info::eastward_wind, &column.eastward_wind},
                                         {info::northward_wind, &column.northward_wind},
                                         {info::cloud_fraction, &column.cloud_fraction}}) {
      if (values_.contains(field.name)) profiles.emplace_back(rows(field), profile->data());
    }
    for (std::size_t k = 0, below = 0; k < column.pressure.size(); ++k) {
      while (below < last && pressure[below][i] < column.pressure[k]) ++below;
      const std::size_t above = below == 0 || pressure[below][i] < column.pressure[k] ? below : below - 1;
      const double lift = std::log(column.pressure[k] / pressure[above][i]);
      const double share = above == below ? 0 : lift / std::log(pressure[below][i] / pressure[above][i]);
      for (const auto& [from, to] : profiles) to[k] = std::lerp(from[above][i], from[below][i], share);
      constexpr Constants earth;
      if (above == last)
        column.temperature[k] *= std::exp(earth.dry_air_gas_constant / earth.dry_air_heat_capacity * lift);
    }
    column.find_heights();
  }

 private:
  std::size_t count_;
  bool is_flipped_;
  std::map<std::string_view, std::vector<double>> values_;
  std::vector<double> levels_;  ///< above the ground
};

void read_interpolated(const Columns& file, std::size_t levels, ItemRange range, const Destinations& to) {
  if (range.count == 0) return;
  const Originals originals(file, range);
  ModelColumn column(levels);
  const auto fields = column.fields();
  for (std::size_t i = 0; i < range.count; ++i) {
    originals.interpolate(i, column);
    for (const auto& [field, values] : fields) {
      const auto array = to.arrays.find(field->name);
      for (std::size_t k = 0; array != to.arrays.end() && k < values.size(); ++k)
        array->second[i + k * to.leading] = field->extent == Extent::column ? originals.rows(*field)[0][i] : values[k];
    }
  }
}

}  // namespace

Columns on_terrain_following_levels(const Columns& file, std::size_t levels) {
  if (file.grid.tracers > 0)
    fail(file.origin, ": its tracers cannot be interpolated; expected no input.levels, or zm.processes without them");
  Columns columns = file;
  columns.coordinates.drop_along(file.axes.level().name);
  columns.coordinates.drop_along(file.axes.interface_name);
  columns.axes.layers.dimensions[columns.axes.layers.own[0]] = {"level", levels};
  columns.axes.interface_name = "interface";
  columns.grid.levels = levels;
  columns.order = LevelOrder::top_first;
  columns.top_active_level.reset();
  columns.levels_above_ground = nullptr;
  columns.derived.push_back(
      concat(levels, " terrain-following levels from its ", file.grid.levels, ", by interpolation"));
  columns.read = [file, levels](ItemRange range, const Destinations& to) {
    read_interpolated(file, levels, range, to);
  };
  return columns;
}

}  // namespace geokos::app
