#include "columns.hpp"

#include <algorithm>

#include "geokos/zm/info.hpp"

namespace geokos::app {

std::vector<io::Dimension> Columns::dimensions(Extent extent) const {
  std::vector<io::Dimension> all = layer_dimensions;
  if (extent == Extent::column) all.erase(all.begin() + level_axis);
  if (extent == Extent::interfaces) all[level_axis] = {interface_dimension, grid.levels + 1};
  if (extent == Extent::tracer_layers) all.insert(all.begin(), {tracer_dimension, grid.tracers});
  return all;
}

io::Axes Columns::axes(Extent extent) const {
  if (extent == Extent::column) return {};
  return extent == Extent::tracer_layers ? io::Axes{level_axis + 1, 0} : io::Axes{level_axis};
}

void Columns::fill(const BatchLayout& layout, ItemRange columns, std::byte* input) const {
  Destinations to{{}, layout.leading};
  for (const auto& [name, array] : layout.arrays) {
    if (array.use.is_input) to.arrays[name] = reinterpret_cast<double*>(input + array.offset);
  }
  read(columns, to);
  std::ranges::copy(tracer_is_dry, reinterpret_cast<int*>(input + layout.tracer_is_dry_offset));
}

std::vector<double> Columns::sample(const FieldInfo& field, ItemRange columns) const {
  std::vector<double> values(columns.count * grid.rows(field.extent) * grid.planes(field.extent));
  if (!values.empty()) read(columns, {{{std::string(field.name), values.data()}}, columns.count});
  return values;
}

int Columns::default_top_active_level() const {
  if (top_active_level) return *top_active_level;
  for (std::size_t column = 0; column < grid.columns; ++column) {
    std::vector<double> pressures = sample(zm::info::interface_pressure, {column, 1});
    if (order == LevelOrder::ground_first) std::ranges::reverse(pressures);
    const auto out_of_order = [](double above, double below) { return !(above < below); };
    if (std::ranges::adjacent_find(pressures, out_of_order) != pressures.end()) continue;
    const auto high =
        std::count_if(pressures.begin(), pressures.end() - 1, [](double pressure) { return pressure < 4000; });
    return std::max(static_cast<int>(high) - 1, 0);
  }
  return 0;
}

}  // namespace geokos::app
