#include "geokos/driver/columns.hpp"

#include <algorithm>

#include "geokos/atmosphere/interpolation.hpp"
#include "geokos/io/soundings.hpp"

namespace geokos::driver {
namespace {

using atmosphere::ModelColumn;
using atmosphere::Rows;

void warn_of_heights_above_the_sea(const io::Atmosphere& air, Columns& columns) {
  const bool has_interfaces = air.is_stored("interface_height");
  if (!has_interfaces && !air.is_stored("height")) return;
  const std::string_view name = has_interfaces ? "interface_height" : "height";
  const auto grounds = air.survey(name, [](const auto& values) { return std::ranges::min(values); });
  if (grounds.empty() || grounds.back() < (has_interfaces ? 10 : 500)) return;
  columns.warnings.push_back(
      concat(columns.origin, ": ", name, " starts at up to ", grounds.back(),
             " m; expected about 0, because heights are taken as above the ground, not the sea"));
}

/// These follow from the new levels, and are not interpolated.
bool comes_with_the_levels(std::string_view name) {
  return name == "pressure" || name == "interface_pressure" || name == "pressure_thickness" || name == "height" ||
         name == "interface_height";
}

void read_interpolated(const io::Atmosphere& air, std::size_t levels, ItemRange range, const ColumnArrays& to) {
  const auto read = [&](std::string_view name) { return air.read_rows(name, range); };
  const Rows pressure = read("pressure"), interfaces = read("interface_pressure"), temperature = read("temperature");
  const auto humidity = air.has("specific_humidity") ? std::optional(read("specific_humidity")) : std::nullopt;
  const auto above_ground = air.has_levels_below_ground() ? air.read_levels_above_ground(range) : std::span<double>();

  struct Copy {
    double* to;
    std::span<const double> placed;  ///< in the new column, if it is there
    Rows original;
    bool has_levels;
  };
  ModelColumn column(levels);
  std::vector<Copy> copies;
  for (const auto& [name, array] : to.arrays) {
    const bool is_placed = comes_with_the_levels(name) || name == "temperature";
    copies.push_back(is_placed ? Copy{array, column.values_of(name), {}, true}
                               : Copy{array, {}, read(name), air.extent_of(name) != Extent::column});
  }

  atmosphere::LevelInterpolation interpolation;
  std::vector<double> profile(levels);
  for (std::size_t i = 0; i < range.count; ++i) {
    column.place_levels(interfaces[pressure.rows][i]);
    interpolation.aim(pressure, i, above_ground.empty() ? pressure.rows : static_cast<std::size_t>(above_ground[i]),
                      column.pressure);
    interpolation.apply_to_temperature(temperature, column.temperature);
    if (humidity) interpolation.apply(*humidity, column.humidity);
    column.find_heights();
    for (const Copy& copy : copies) {
      if (copy.placed.empty() && copy.has_levels) interpolation.apply(copy.original, profile);
      const std::span<const double> values = !copy.placed.empty() ? copy.placed
                                             : copy.has_levels    ? std::span<const double>(profile)
                                                                  : copy.original[0].subspan(i, 1);
      for (std::size_t k = 0; k < values.size(); ++k) copy.to[i + k * to.leading] = values[k];
    }
  }
}

void move_to_terrain_following_levels(Columns& columns, std::size_t levels) {
  if (columns.grid.tracers > 0)
    fail(columns.origin,
         ": its tracers cannot be interpolated; expected no input.levels, or the scheme's key processes without that "
         "of tracers");
  if (!columns.fields.contains("pressure"))
    fail(columns.origin,
         ": no result could say where its new levels are; expected no input.levels, or a scheme that reads pressure");
  for (const auto& [name, conversion] : columns.fields) {
    if (columns.air->extent_of(name) == Extent::interfaces && !comes_with_the_levels(name))
      fail(columns.origin, ": its ", name, " is on interfaces, and cannot be interpolated; expected no input.levels");
    if (columns.air->extent_of(name) == Extent::layers && atmosphere::find_quantity(name) == nullptr)
      columns.warnings.push_back(
          concat(name, " is interpolated as a value at a point, which is wrong for an amount in a layer"));
  }
  columns.derived.push_back(
      concat(levels, " terrain-following levels from its ", columns.grid.levels, ", by interpolation"));
  columns.coordinates.drop_along(columns.axes.level().name);
  columns.coordinates.drop_along(columns.axes.interface_name);
  columns.axes.layers.dimensions[columns.axes.layers.own[0]] = {"level", levels};
  columns.axes.interface_name = "interface";
  columns.grid.levels = levels;
  columns.order = LevelOrder::top_first;
  columns.are_interpolated = true;
  columns.read = [air = columns.air, levels](ItemRange range, const ColumnArrays& to) {
    if (range.count > 0) read_interpolated(*air, levels, range, to);
  };
}

Columns dataset_columns(io::Sources sources, const ColumnRequest& request, bool interpolates) {
  const auto air = std::make_shared<io::Atmosphere>(std::move(sources), request.keys, "column");
  Columns columns;
  for (const FieldInfo& row : request.required) {
    try {
      air->require(row);
    } catch (const Error& error) {
      if (!request.needed_by.contains(row.name)) throw;
      fail(request.needed_by.at(row.name), " needs ", row.name, "; give it, or change that setting\n", error.what());
    }
  }
  for (const auto* rows : {&request.required, &request.wanted}) {
    for (const FieldInfo& row : *rows) {
      if (air->provide(row)) columns.fields.emplace(row.name, io::conversion_to(row));
    }
  }
  if (interpolates) air->require("interface_pressure");
  if (interpolates && (air->has("height") || air->has("interface_height"))) air->require("specific_humidity");
  air->watch_the_ground_of_pressure_levels();
  air->files.bound.insert(request.other_variables.begin(), request.other_variables.end());

  columns.air = air;
  columns.origin = air->files.origin;
  columns.axes = air->files.axes;
  columns.grid = {columns.axes.layers.items(), columns.axes.level().size, columns.axes.tracers.size};
  columns.order = air->order;
  columns.coordinates = air->coordinates();
  columns.derived = air->derived;
  columns.warnings = air->warnings();
  warn_of_heights_above_the_sea(*air, columns);
  const std::string names = air->files.temperature.source->header().attributes.text("column_names").value_or("");
  const auto pieces = io::split(names, ",");
  if (pieces.size() == columns.grid.columns) columns.names.assign(pieces.begin(), pieces.end());

  columns.read = [air, levels = columns.grid.levels](ItemRange range, const ColumnArrays& to) {
    for (const auto& [name, array] : to.arrays) air->read(name, range, array, batch_strides(to.leading, levels));
  };
  if (interpolates) move_to_terrain_following_levels(columns, *request.levels);
  return columns;
}

Columns sounding_columns(const std::vector<std::filesystem::path>& pages, const ColumnRequest& request) {
  const io::SoundingColumns soundings =
      io::open_soundings(pages, request.levels.value_or(atmosphere::GlobalCase().levels));
  Columns columns = dataset_columns({soundings.source}, request, false);
  // The levels are our choice, so the results must say where they are.
  for (const std::string_view name : {"pressure", "interface_pressure", "height"}) {
    io::Variable coordinate = *soundings.source->header().find(name);
    const auto row = std::ranges::find(request.required, name, &FieldInfo::name);
    coordinate.attributes["long_name"] = std::string(row == request.required.end() ? name : row->long_name);
    columns.coordinates.add(coordinate, soundings.source->read_all(coordinate));
  }
  columns.are_soundings = true;
  columns.names = soundings.titles;
  columns.faults = soundings.faults;
  columns.warnings.insert(columns.warnings.begin(), soundings.warnings.begin(), soundings.warnings.end());
  return columns;
}

/// In SI, for a required input that the built-in case lacks.
double placeholder_for(const FieldInfo& row, Columns& columns) {
  const bool has_range = std::isfinite(row.lowest) && std::isfinite(row.highest);
  const double value = has_range ? (row.lowest + row.highest) / 2 : std::clamp(1.0, row.lowest, row.highest);
  columns.warnings.push_back(concat(columns.origin, " has no ", row.name, ", so it is ", value, " ", row.units,
                                    " everywhere",
                                    row.rank() < 3 ? concat("; input.constants.", row.name, " sets it") : ""));
  const io::Conversion from_si = io::conversion_to(row);
  return (value - from_si.offset) / from_si.scale;
}

}  // namespace

ColumnLayout::ColumnLayout(const Grid& columns, const std::vector<FieldInfo>& fields, bool padded)
    : grid(columns), leading(padded ? padded_leading(grid.columns) : grid.columns) {
  for (const FieldInfo& field : fields) {
    arrays.push_back({field,
                      {grid.rows(field.extent), grid.planes(field.extent)},
                      field.is_integer()                 ? sizeof(int)
                      : field.content == Content::status ? sizeof(SchemeStatus)
                                                         : sizeof(double)});
  }
  make_room(leading, 0);
}

void Columns::fill(const ColumnLayout& layout, ItemRange columns, std::byte* input) const {
  ColumnArrays to{{}, layout.leading};
  for (const auto& array : layout.arrays) {
    if (array.info.is_input()) to.arrays.emplace(array.info.name, layout.values<double>(input, array.info.name));
  }
  read(columns, to);
  for (const auto& [name, values] : to.arrays) {
    const io::Conversion convert = fields.at(name);
    for (std::size_t row = 0; !convert.is_identity() && row < layout.find(name)->each(); ++row) {
      const std::span own(values + row * layout.leading, columns.count);
      std::ranges::transform(own, own.begin(), convert);
    }
  }
}

std::vector<double> Columns::sample(const FieldInfo& field, ItemRange columns) const {
  const ColumnLayout layout({columns.count, grid.levels, grid.tracers}, {field}, false);
  std::vector<double> values(columns.count * layout.arrays[0].each());
  if (!values.empty()) fill(layout, columns, reinterpret_cast<std::byte*>(values.data()));
  return values;
}

Columns open_columns(const std::vector<std::filesystem::path>& files, const ColumnRequest& request) {
  if (io::holds_soundings(files[0])) return sounding_columns(files, request);
  return dataset_columns(io::open_sources(files), request, request.levels.has_value());
}

Columns global_columns(const atmosphere::GlobalCase& size, const ColumnRequest& request) {
  Columns columns;
  columns.origin = "the built-in case 'global'";
  columns.grid = {size.latitudes * size.longitudes, size.levels, size.tracers};
  std::vector<std::tuple<std::string, std::size_t, double>> constants;
  for (const auto* rows : {&request.required, &request.wanted}) {
    for (const FieldInfo& row : *rows) {
      const auto given = request.keys.constants.find(row.name);
      const bool is_given = given != request.keys.constants.end();
      if (!is_given && !size.has(row.name) && rows != &request.required) continue;
      columns.fields.emplace(row.name, io::conversion_to(row));
      if (!is_given && size.has(row.name)) continue;
      const std::size_t count = columns.grid.rows(row.extent) * columns.grid.planes(row.extent);
      constants.emplace_back(row.name, count, is_given ? given->second : placeholder_for(row, columns));
    }
  }

  const auto add_axis = [&](const std::string& name, const char* units, std::size_t count, auto centre) {
    std::vector<double> centres(count);
    for (std::size_t i = 0; i < count; ++i) centres[i] = std::invoke(centre, size, i);
    columns.coordinates.add({name, {{name, count}}, {{"units", units}, {"standard_name", name}, {"long_name", name}}},
                            centres);
    columns.axes.layers.dimensions.push_back({name, count});
  };
  add_axis("latitude", "degrees_north", size.latitudes, &atmosphere::GlobalCase::latitude);
  add_axis("longitude", "degrees_east", size.longitudes, &atmosphere::GlobalCase::longitude);
  columns.axes.layers.dimensions.push_back({"level", size.levels});
  columns.axes.layers.own = {2};
  columns.axes.tracers.size = size.tracers;

  columns.read = [size, constants](ItemRange range, const ColumnArrays& to) {
    size.fill(range, to);
    for (const auto& [name, rows, value] : constants) {
      for (std::size_t row = 0; row < rows && to.arrays.contains(name); ++row)
        std::fill_n(to.arrays.at(name) + row * to.leading, range.count, value);
    }
  };
  return columns;
}

}  // namespace geokos::driver
