#include "grids.hpp"

#include <algorithm>

namespace geokos::driver {
namespace {

std::string_view si_of(std::string_view units) {
  return units == "mGal"     ? "m s-2"
         : units == "Eotvos" ? "s-2"
         : units == "nT"     ? "T"
         : units == "nT/m"   ? "T m-1"
                             : units;
}

bool counts_downward(const io::Variable& variable) {
  const std::string positive = io::to_lower(variable.text("positive"));
  return positive.empty() ? io::standard_name_of(variable).find("depth") != std::string::npos : positive == "down";
}

/// Without those of size one, such as the band that rioxarray writes, as long as there are more than two.
std::vector<io::Dimension> grid_dimensions(const io::Variable& variable) {
  std::vector<io::Dimension> dimensions = variable.dimensions;
  for (auto axis = dimensions.begin(); axis != dimensions.end() && dimensions.size() > 2;)
    axis = axis->size == 1 ? dimensions.erase(axis) : axis + 1;
  return dimensions;
}

/// To what single precision leaves of them.
bool are_same_places(const std::vector<double>& a, const std::vector<double>& b) {
  return std::ranges::equal(a, b, [](double x, double y) { return std::abs(x - y) <= 1e-6 + 2e-7 * std::abs(x); });
}

void flip_rows(std::vector<double>& values, std::size_t width) {
  for (auto row = values.begin(); row != values.end(); row += width) std::reverse(row, row + width);
}

bool descends(const std::vector<double>& values) { return !values.empty() && values.front() > values.back(); }

/// With its axes running as those of `like` do. An empty axis counts as ascending.
Arrays::Grid turned_like(Arrays::Grid grid, const Arrays::Grid& like) {
  if (grid.values.empty()) return grid;
  const bool turns_eastings = descends(grid.eastings) != descends(like.eastings),
             turns_northings = descends(grid.northings) != descends(like.northings);
  if (turns_eastings) std::ranges::reverse(grid.eastings);
  if (turns_northings) {
    std::ranges::reverse(grid.northings);
    std::ranges::reverse(grid.values);
  }
  if (turns_eastings != turns_northings) flip_rows(grid.values, grid.eastings.size());
  return grid;
}

/// A grid of elevation, as a netCDF file would hold it.
std::shared_ptr<const io::Source> open_raster(const Path& path, const GravitySettings& settings) {
  io::Raster raster = io::read_raster(path);
  if (raster.is_rotated())
    fail(path.string(),
         ": the grid is rotated; expected rows from west to east. It can serve as input.topography or input.stations");
  const bool in_degrees = is_geographic(raster, path, settings);
  const bool has_units = in_degrees || raster.map_units == io::MapUnits::metres || settings.is_geographic.has_value();
  const auto dataset = std::make_shared<io::MemoryDataset>(path.string(), io::Header{{}, {{"crs_wkt", raster.system}}});
  const std::vector<io::Dimension> dimensions{{"y", raster.rows}, {"x", raster.columns}};
  for (int axis = 0; axis < 2; ++axis) {
    const io::Dimension& dimension = dimensions[1 - axis];
    std::vector<double> centres(dimension.size);
    for (std::size_t n = 0; n < centres.size(); ++n) centres[n] = raster.position(n, n).at(axis);
    dataset->add({dimension.name,
                  {dimension},
                  has_units ? io::Attributes{{"units", in_degrees ? "degrees" : "m"}} : io::Attributes{}},
                 std::move(centres));
  }
  dataset->add({settings.their_name("elevation"), dimensions,
                raster.units.empty() ? io::Attributes{} : io::Attributes{{"units", raster.units}}},
               std::move(raster.values));
  return dataset;
}

/// Takes out the jump of 360 degrees in a grid that crosses the end of its range.
void unwrap(std::vector<double>& longitudes) {
  for (std::size_t i = 1; longitudes.size() > 2 && i < longitudes.size(); ++i)
    longitudes[i] -= 360 * std::round((longitudes[i] - longitudes[i - 1]) / 360);
}

}  // namespace

bool are_degrees(std::string_view units) { return io::to_lower(units).starts_with("deg") || units.starts_with("°"); }

bool is_geographic(const io::Raster& raster, const Path& path, const GravitySettings& settings) {
  if (raster.map_units == io::MapUnits::degrees && !raster.other_datum.empty() && settings.is_geographic != true)
    fail(path.string(), ": its datum is ", io::quote(raster.other_datum),
         R"(; expected WGS84. If the stations share it, set input.coordinates = "geographic")");
  if (raster.map_units != io::MapUnits::unknown) return raster.map_units == io::MapUnits::degrees;
  const auto fits_degrees = [](const std::array<double, 2>& at) {
    return std::abs(at[0]) <= 360 && std::abs(at[1]) <= 90;
  };
  if (!fits_degrees(raster.first) || !fits_degrees(raster.position(raster.columns - 1, raster.rows - 1))) return false;
  const double step = std::hypot(raster.column_step[0], raster.column_step[1]);
  if (!settings.is_geographic && step < 0.999)
    fail(path.string(), ": its points are ", step,
         R"( apart, which could be degrees or metres; set input.coordinates = "geographic" or "projected")");
  return settings.is_geographic.value_or(false);
}

Arrays::Arrays(const Path& path, const GravitySettings& settings)
    : source_(io::raster_format(path) ? open_raster(path, settings) : io::open_netcdf(path)),
      variables_(settings.variables),
      missing_value_(settings.missing_value),
      takes_degrees_(settings.is_geographic == true && (!settings.projection || path == settings.stations)) {}

const io::Variable* Arrays::find(const std::string& ours) const {
  return variables_.contains(ours) ? &require(ours) : source_->header().find(ours);
}

const io::Variable& Arrays::require(const std::string& ours) const {
  return io::require_input(*source_, ours, variables_.contains(ours) ? variables_.at(ours) : ours);
}

void Arrays::require_shape(const io::Variable& variable, const io::Shape& shape) const {
  const auto fits = [](std::size_t found, std::size_t wanted) { return wanted == any_size || found == wanted; };
  if (std::ranges::equal(variable.shape(), shape, fits)) return;
  std::string expected;
  for (const std::size_t size : shape)
    expected += (expected.empty() ? "" : ", ") + (size == any_size ? "n" : concat(size));
  fail(origin(), ": ", variable.name, " has the shape ", io::format_dimensions(variable.dimensions), "; expected (",
       expected, ")");
}

void Arrays::decode(std::span<double> values, const io::Variable& variable, std::string_view units, Codes codes) const {
  const io::Conversion convert = source_->conversion_to(units, variable, si_of(units));
  mark_gaps(values, missing_value_, codes, concat(origin(), ": ", variable.name));
  if (!convert.is_identity()) std::ranges::transform(values, values.begin(), convert);
}

std::vector<double> Arrays::read(const io::Variable& variable, std::string_view units, Codes codes,
                                 std::optional<ItemRange> rows) const {
  io::Box box{io::Shape(variable.dimensions.size(), 0), variable.shape()};
  if (rows) std::tie(box.start[0], box.count[0]) = std::pair(rows->first, rows->count);
  const std::size_t count = io::element_count(box.count);
  io::require_memory(2.0 * sizeof(double) * static_cast<double>(count), concat(origin(), ": ", variable.name));
  std::vector<double> values(count);
  if (count > 0) source_->read(variable, box, values.data());
  decode(values, variable, units, codes);
  return values;
}

std::vector<double> Arrays::read_degrees(const io::Variable& variable) const {
  if (const std::string units = variable.text("units"); !units.empty() && !are_degrees(units))
    fail(origin(), ": ", variable.name, " is in ", io::quote(units), "; expected degrees");
  return source_->read_all(variable);
}

const io::Variable& Arrays::find_grid(const std::string& ours, const std::vector<std::string>& usual) const {
  if (const io::Variable* named = find(ours)) return *named;
  std::vector<const io::Variable*> grids;
  for (const io::Variable& variable : source_->header().variables) {
    if (grid_dimensions(variable).size() != 2 || variable.name.ends_with("_bnds") || variable.name == "density" ||
        variable.name == "reference" || gravity::find_component(variable.name))
      continue;
    if (std::ranges::count(usual, io::to_lower(variable.name)) > 0) return variable;
    grids.push_back(&variable);
  }
  return grids.size() == 1 ? *grids[0] : require(ours);
}

std::optional<int> Arrays::axis_of(const std::string& dimension) const {
  for (int axis = 0; axis < 3; ++axis) {
    const std::vector<std::string>& names = position_names.at(axis);
    const bool is_mapped = variables_.contains(names[0]) && variables_.at(names[0]) == dimension;
    if (is_mapped || std::ranges::count(names, io::to_lower(dimension)) > 0) return axis;
    if (axis == 2) continue;
    const std::vector<std::string>& in_degrees = geographic_names.at(axis);
    if (std::ranges::count(in_degrees, io::to_lower(dimension)) > 0 ||
        (variables_.contains(in_degrees[0]) && variables_.at(in_degrees[0]) == dimension))
      return axis;
  }
  if (const io::Variable* coordinate = source_->header().find(dimension)) {
    for (int axis = 0; axis < 2; ++axis) {
      if (io::standard_name_of(*coordinate) == concat("projection_", "xy"[axis], "_coordinate")) return axis;
    }
  }
  return io::to_lower(dimension) == "depth" ? std::optional(2) : std::nullopt;
}

Arrays::Edges Arrays::read_edges(int axis) const {
  const io::Variable& stored = require(concat("xyz"[axis], "_edges"));
  require_shape(stored, {any_size});
  std::vector<double> values = read(stored, "m", Codes::none);
  if (axis == 2 && counts_downward(stored))
    std::ranges::transform(values, values.begin(), [](double depth) { return 0 - depth; });
  const bool fall = values.size() > 1 && std::ranges::is_sorted(values, std::greater());
  if (fall) std::ranges::reverse(values);
  return {values, fall};
}

std::optional<bool> Arrays::is_turned(const io::Dimension& dimension) const {
  const io::Variable* coordinate = io::coordinate_of(*source_, dimension);
  if (coordinate == nullptr || dimension.size < 2) return std::nullopt;
  return descends(source_->read_all(*coordinate)) != (coordinate->name == "depth" || counts_downward(*coordinate));
}

std::array<Arrays::Edges, 3> Arrays::edges_for(const io::Variable& variable, const gravity::Mesh& mesh) const {
  std::array<Edges, 3> edges;
  for (int axis = 0; axis < 3; ++axis) {
    Edges& own = edges.at(axis) = {mesh.edges(axis), false};
    for (const io::Dimension& dimension : variable.dimensions) {
      if (axis_of(dimension.name) == axis) own.are_turned = is_turned(dimension).value_or(false);
    }
    if (find(concat("xyz"[axis], "_edges")) != nullptr) own = read_edges(axis);
    if (!are_same_places(own.values, mesh.edges(axis)))
      fail(origin(), ": its ", "xyz"[axis], "_edges are not the model's; expected ", variable.name,
           " on the same mesh");
  }
  return edges;
}

std::vector<double> Arrays::read_cells(const io::Variable& variable, const std::array<Edges, 3>& edges,
                                       std::size_t components, std::string_view units, Codes codes) const {
  const auto cells = [&](int axis) { return std::max<std::size_t>(edges.at(axis).values.size(), 1) - 1; };
  const io::ItemAxes axes{{{"z", cells(2)}, {"y", cells(1)}, {"x", cells(0)}, {"component", components}}, {3}};
  io::Variable named = variable;
  for (io::Dimension& dimension : named.dimensions) {
    const auto axis = axis_of(dimension.name);
    if (!axis) continue;
    if (const auto turned = is_turned(dimension); turned && *turned != edges.at(*axis).are_turned)
      fail(origin(), ": ", dimension.name, " runs against ", "xyz"[*axis],
           "_edges; expected the cells in the order of their edges");
    dimension.name = std::string(1, "xyz"[*axis]);
  }
  const auto view = io::ItemView::of(named, axes);
  if (!view || io::element_count(variable.shape()) != axes.items() * components) {
    fail(origin(), ": ", variable.name, " has the shape ", io::format_dimensions(variable.dimensions), "; expected ",
         io::format_dimensions(components > 1 ? axes.dimensions : axes.of_items()));
  }
  io::require_memory(2.0 * sizeof(double) * static_cast<double>(axes.items() * components),
                     concat(origin(), ": ", variable.name));
  std::vector<double> values(axes.items() * components);
  view->read(*source_, variable, {0, axes.items()}, values.data(), io::Strides::c_order({components}), {});
  decode(values, variable, units, codes);
  for (std::size_t axis = 0, step = components; axis < 3; step *= cells(static_cast<int>(axis++))) {
    const std::size_t count = cells(static_cast<int>(axis));
    for (std::size_t n = 0; edges.at(axis).are_turned && n < values.size(); ++n) {
      if (const std::size_t i = n / step % count; 2 * i + 1 < count)
        std::swap(values[n], values[n + (count - 1 - 2 * i) * step]);
    }
  }
  return values;
}

Arrays::Grid Arrays::read_grid(const io::Variable& variable, std::string_view units, Codes codes) const {
  const std::vector<io::Dimension> dimensions = grid_dimensions(variable);
  if (dimensions.size() != 2) require_shape(variable, {any_size, any_size});
  const auto slow = axis_of(dimensions[0].name), fast = axis_of(dimensions[1].name);
  if (slow.value_or(2) + fast.value_or(2) != 1) {
    fail(origin(), ": ", variable.name, " has the dimensions ", io::format_dimensions(variable.dimensions),
         "; expected (northing, easting), (y, x) or (latitude, longitude). [input.variables] gives the file's own "
         "names");
  }
  const auto coordinate = [&](int axis) -> const io::Variable& {
    const io::Dimension& dimension = dimensions[fast == axis ? 1 : 0];
    const io::Variable& values = io::require_input(*source_, position_names.at(axis)[0], dimension.name);
    require_shape(values, {dimension.size});
    return values;
  };
  const io::Variable &east = coordinate(0), &north = coordinate(1);
  const bool is_longitude = std::ranges::count(geographic_names[0], io::to_lower(east.name)) > 0 ||
                            (variables_.contains("longitude") && variables_.at("longitude") == east.name);
  const bool in_degrees = east.text("units").empty() ? takes_degrees_ || is_longitude : are_degrees(east.text("units"));
  const auto positions = [&](const io::Variable& axis) {
    return in_degrees ? read_degrees(axis) : read(axis, "m", Codes::none);
  };
  Grid grid{positions(east), positions(north), read(variable, units, codes), in_degrees};
  if (in_degrees) unwrap(grid.eastings);
  if (units == "m" && counts_downward(variable))
    std::ranges::transform(grid.values, grid.values.begin(), [](double depth) { return 0 - depth; });
  if (fast == 0) return grid;
  const std::vector<double> transposed = grid.values;
  for (std::size_t n = 0; n < transposed.size(); ++n)
    grid.values[n] = transposed[n % grid.eastings.size() * grid.northings.size() + n / grid.eastings.size()];
  return grid;
}

Arrays::Grid Arrays::Grid::ascending() && { return turned_like(std::move(*this), Grid{}); }

std::vector<double> Arrays::read_on(const Grid& like, const io::Variable& variable, std::string_view units,
                                    Codes codes) const {
  Grid own = turned_like(read_grid(variable, units, codes), like);
  if (!are_same_places(own.eastings, like.eastings) || !are_same_places(own.northings, like.northings))
    fail(origin(), ": ", variable.name, " is not on the grid of the heights; expected the same ", like.eastings.size(),
         " eastings and ", like.northings.size(), " northings");
  return std::move(own.values);
}

bool Arrays::has_coordinates(const io::Variable& variable) const {
  return std::ranges::all_of(grid_dimensions(variable), [&](const io::Dimension& dimension) {
    return io::coordinate_of(*source_, dimension) != nullptr;
  });
}

bool Arrays::has_units_along(const io::Variable& variable) const {
  return std::ranges::all_of(grid_dimensions(variable), [&](const io::Dimension& dimension) {
    const io::Variable* coordinate = io::coordinate_of(*source_, dimension);
    return coordinate != nullptr && !coordinate->text("units").empty();
  });
}

}  // namespace geokos::driver
