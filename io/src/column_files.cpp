#include "geokos/io/column_files.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include "geokos/io/text.hpp"

namespace geokos::io {
namespace {

std::string origin_of(const Sources& sources) {
  std::vector<std::string> names;
  for (const auto& source : sources) names.push_back(source->origin());
  return join(names, " and ");
}

/// What never changes may come with a time of its own.
bool is_fixed(const atmosphere::Quantity& as) {
  return as.name == "land_fraction" || as.name == "surface_geopotential" || as.name == "surface_altitude";
}

Conversion conversion_of(const Stored& stored, const atmosphere::Quantity& as) {
  if (as.units.empty()) return {};  // a logarithm has no units that mean anything
  if (const auto of_gas = as.molar_mass > 0 ? to_mass_fraction(*stored.variable, as.molar_mass) : std::nullopt)
    return *of_gas;
  if (as.molar_mass > 0) {
    stored.refuse(" has the units ", quote(stored.variable->text("units")),
                  "; expected such as kg kg-1, g kg-1, mol mol-1 or ppmv");
  }
  // A small angle in degrees would pass for one in radians.
  Conversion to_si = stored.source->conversion_to(as.units, *stored.variable, as.units == "rad" ? "" : as.units);
  if (as.name == "temperature_perturbation") to_si.offset = 0;  // a difference of temperatures
  return to_si;
}

/// CAM labels its hybrid levels in hPa too, and FV3 gives their pressures over a reference surface.
bool is_nominal(const Variable& coordinate) {
  const std::string about = to_lower(coordinate.text("long_name") + coordinate.text("standard_name"));
  return coordinate.attributes.contains("formula_terms") || mentions(about, "hybrid") || about.starts_with("ref ") ||
         about.starts_with("reference");
}

}  // namespace

ItemAxes ColumnAxes::of(Extent extent) const {
  if (extent == Extent::column) return {layers.of_items()};
  ItemAxes found = layers;
  if (extent == Extent::interfaces) found.dimensions[found.own[0]] = {interface_name, level().size + 1};
  if (extent == Extent::tracer_layers) {
    found.dimensions.insert(found.dimensions.begin(), tracers);
    found.own = {layers.own[0] + 1, 0};
  }
  return found;
}

ColumnFiles::ColumnFiles(Sources all, InputKeys given, const std::string& item_name)
    : origin(origin_of(all)), sources(std::move(all)), keys(std::move(given)) {
  temperature = find_temperature();  // NOLINT(*-prefer-member-initializer): it looks at the other members
  axes.layers = {temperature.variable->dimensions, {find_level_axis()}};
  axes.layers.name(item_name, "level");
}

/// Each clue narrows the axes that it can be, unless it would leave none. Of those that are left, it is the last.
std::size_t ColumnFiles::find_level_axis() const {
  const std::vector<Dimension>& dimensions = temperature.variable->dimensions;
  const Shape shape = temperature.variable->shape();
  std::vector<std::size_t> left(shape.size());
  std::iota(left.begin(), left.end(), 0);
  const auto narrow = [&](const auto& is_possible) {
    if (std::ranges::any_of(left, is_possible)) std::erase_if(left, std::not_fn(is_possible));
  };
  const auto direction = [&](std::size_t axis) { return direction_of(*temperature.source, dimensions[axis]); };

  for (const auto& [name, more] : {std::pair{"interface_pressure", 1U}, {"pressure", 0U}}) {
    const auto stored = find_by_name(atmosphere::quantity(name));
    if (!stored) continue;
    const std::vector<Dimension>& found = stored->variable->dimensions;
    narrow([&, more = more](std::size_t axis) {
      const Dimension& other = found[found.size() == shape.size() ? axis : 0];
      return (found.size() == 1 || (more > 0 && found.size() == shape.size())) && other.size == shape[axis] + more;
    });
    narrow([&](std::size_t axis) { return found.size() == 1 && found[0].name == dimensions[axis].name; });
  }
  narrow([&](std::size_t axis) { return direction(axis) == Direction::vertical; });
  narrow([&](std::size_t axis) { return direction(axis) == Direction::unknown; });
  if (const auto surface = find_by_name(atmosphere::quantity("surface_pressure"))) {
    narrow([&](std::size_t axis) {
      const ItemAxes others{ItemAxes{dimensions, {axis}}.of_items()};
      return shape_of(others.dimensions) == surface->variable->shape() &&
             (dimensions[axis].name.empty() || ItemView::of(*surface->variable, others, {dimensions[axis]}));
    });
  }
  if (direction(left.back()) < Direction::vertical) {
    temperature.refuse(" has the dimensions ", format_dimensions(dimensions), "; expected levels among them");
  }
  return left.back();
}

Stored ColumnFiles::align(Stored stored, const Quantity& as) const {
  for (std::size_t axis = stored.variable->dimensions.size(); is_fixed(as) && axis-- > 0;) {
    const Dimension& dimension = stored.variable->dimensions[axis];
    if (dimension.size == 1 && direction_of(*stored.source, dimension) == Direction::time)
      stored = picked(stored, axis, 0);
  }
  stored = aligned(stored, temperature, &warnings);
  // A lone value is left where a time or a place was picked.
  for (const Direction direction : {Direction::longitude, Direction::latitude, Direction::time}) {
    if (stored.source->origin() == temperature.source->origin() || (direction == Direction::time && is_fixed(as)))
      continue;
    const Variable* theirs = coordinate_along(*stored.source, *stored.variable, direction);
    const Variable* ours = coordinate_along(*temperature.source, *temperature.variable, direction);
    if (theirs != nullptr && ours != nullptr &&
        !are_same_coordinates(*stored.source, *theirs, *temperature.source, *ours))
      stored.refuse(" has another ", theirs->name, " than ", temperature.source->origin(),
                    "; expected the same values");
  }
  return stored;
}

BoundVariable ColumnFiles::bind(const Stored& stored, const Quantity& as, const ItemAxes& wanted) const {
  const Stored placed = align(stored, as);
  const auto view = ItemView::of(*placed.variable, wanted, axes.layers.dimensions);
  if (!view || !view->has_own_axes()) {
    stored.refuse(" has the shape ", format_dimensions(stored.variable->dimensions), "; expected ",
                  format_dimensions(wanted.dimensions),
                  as.extent == Extent::interfaces ? ", with one more level than " : ", to go with ",
                  temperature.variable->name);
  }
  const Conversion to_si = conversion_of(stored, as);
  used.insert(stored.source->origin());
  bound.emplace(as.name);
  return {placed, *view, to_si};
}

std::optional<StoredLevels> ColumnFiles::hybrid_interfaces() const {
  auto hybrid = find_hybrid_levels(sources, LevelsOf::interfaces, *temperature.source, axes.level());
  if (hybrid) used.insert(hybrid->origin);
  return hybrid;
}

std::optional<StoredLevels> ColumnFiles::hybrid_layers() const {
  auto hybrid = find_hybrid_levels(sources, LevelsOf::layers, *temperature.source, axes.level());
  if (hybrid) used.insert(hybrid->origin);
  const Variable* coordinate = coordinate_of(*temperature.source, axes.level());
  if (!hybrid || coordinate == nullptr) return hybrid;
  const std::vector<double> labels = temperature.source->read_all(*coordinate);
  // On a dimension of their own, they stay as they were when a file's levels are turned over.
  const bool labels_fall = (labels.front() > labels.back()) != (to_lower(coordinate->text("positive")) == "up");
  if (hybrid->dimension.name != axes.level().name && labels_fall != hybrid->starts_at_ground()) hybrid->turn_over();
  const auto to_si = conversion(coordinate->text("units"), "Pa");
  for (std::size_t k = 0; to_si && k < labels.size(); ++k) {
    if (const double nominal = hybrid->a[k] + 1e5 * hybrid->b[k]; std::abs((*to_si)(labels[k]) / nominal - 1) > 0.05) {
      fail(origin, ": level ", k, " is at ", (*to_si)(labels[k]), " Pa by ", coordinate->name, ", but at ", nominal,
           " by ", hybrid->names, "; expected them to agree, or input.variables.pressure = '", coordinate->name, "'");
    }
  }
  return hybrid;
}

bool ColumnFiles::has_pressure_axis() const {
  const Variable* coordinate = coordinate_of(*temperature.source, axes.level());
  return coordinate != nullptr && conversion(coordinate->text("units"), "Pa") && !is_nominal(*coordinate);
}

std::optional<Stored> ColumnFiles::pressure_axis() const {
  const Variable* coordinate = coordinate_of(*temperature.source, axes.level());
  if (coordinate == nullptr) return std::nullopt;
  Stored stored{temperature.source, coordinate};
  if (!conversion(coordinate->text("units"), "Pa")) {
    stored.refuse(" has ",
                  coordinate->text("units").empty() ? "no units" : "the units " + quote(coordinate->text("units")),
                  "; expected levels in Pa or hPa, or hyam and hybm, or the variable pressure");
  }
  if (is_nominal(*coordinate)) {
    stored.refuse(" holds hybrid levels; expected hyam and hybm beside it, with a value for each, or pk and bk, or ",
                  "delp, or the variable pressure");
  }
  return stored;
}

std::optional<std::vector<Dimension>> ColumnFiles::dimensions_as_coordinate(const Variable& variable) const {
  if (variable.dimensions.empty() || !variable.dimensions[0].name.empty()) {
    std::vector<Dimension> all = axes.of(Extent::tracer_layers).dimensions;
    all.push_back({axes.interface_name, axes.level().size + 1});
    const auto is_ours = [&](const Dimension& dimension) {
      return std::ranges::any_of(
          all, [&](const Dimension& one) { return one.name == dimension.name && one.size == dimension.size; });
    };
    return std::ranges::all_of(variable.dimensions, is_ours) ? std::optional(variable.dimensions) : std::nullopt;
  }
  // Plain HDF5 has no names, so go by the shape.
  std::vector<Dimension> items = axes.layers.of_items();
  if (variable.shape() == shape_of(items)) return items;
  const bool is_latitude = variable.name.starts_with("lat");
  if (items.size() != 2 || (!is_latitude && !variable.name.starts_with("lon"))) return std::nullopt;
  const Dimension& axis = items[is_latitude ? 0 : 1];
  return variable.shape() == Shape{axis.size} ? std::optional(std::vector{axis}) : std::nullopt;
}

Coordinates ColumnFiles::coordinates(const std::vector<std::string>& inputs) const {
  const std::string listed = temperature.variable->text("coordinates") + " latitude longitude lat lon time";
  Coordinates found;
  for (const Variable& variable : temperature.source->header().variables) {
    const bool is_listed = lists(listed, variable.name) && std::ranges::count(inputs, variable.name) == 0;
    const auto dimensions = variable.is_axis() || is_listed ? dimensions_as_coordinate(variable) : std::nullopt;
    if (dimensions) found.add(temperature.source, variable, *dimensions);
  }
  return found;
}

}  // namespace geokos::io
