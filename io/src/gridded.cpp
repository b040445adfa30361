#include "geokos/io/gridded.hpp"

#include <algorithm>
#include <cmath>

#include "geokos/io/coordinates.hpp"
#include "geokos/io/memory.hpp"
#include "geokos/io/text.hpp"

namespace geokos::io {
namespace {

constexpr double full_circle = 360;

bool is_close(double x, double y) { return std::abs(x - y) <= 1e-4 + 1e-6 * std::abs(x); }
bool are_close(const std::vector<double>& a, const std::vector<double>& b) {
  return std::ranges::equal(a, b, is_close);
}

bool is_ascending(const std::vector<double>& values) {
  return std::ranges::adjacent_find(values, [](double a, double b) { return !(a < b); }) == values.end();
}

std::optional<bool> tells_from_ground(const Variable* level, const std::vector<double>& values) {
  if (values.size() < 2) return std::nullopt;
  const std::string units = level->text("units");
  const bool is_sigma = std::ranges::max(values) <= 1.001 && !conversion(units, "m");
  const Sense sense = is_sigma || conversion(units, "Pa") ? Sense::down : vertical_sense(*level);
  if (sense == Sense::unknown) return std::nullopt;
  return (values.front() > values.back()) == (sense == Sense::down);
}

/// Empty if the coordinate has no bounds.
std::vector<double> edges_from_bounds(const Source& source, const Variable& coordinate, bool falls) {
  const Variable* bounds = bounds_of(source, coordinate);
  if (bounds == nullptr) return {};
  std::vector<double> ends = source.read_all(*bounds), edges;
  if (falls) std::ranges::reverse(ends);
  for (std::size_t i = 0; i < ends.size(); i += 2) {
    auto [lower, upper] = std::pair(std::min(ends[i], ends[i + 1]), std::max(ends[i], ends[i + 1]));
    // A cell across the seam may have its two ends a turn apart.
    if (upper - lower > full_circle / 2 && ends.size() > 4)
      std::tie(lower, upper) = i == 0 ? std::pair(upper - full_circle, lower) : std::pair(upper, lower + full_circle);
    if (i == 0) edges.push_back(lower);
    if (!(std::abs(lower - edges.back()) <= 0.01 * (upper - lower)) || upper == lower)
      fail("its ", bounds->name, " has a cell from ", lower, " to ", upper, " after one that ends at ", edges.back(),
           "; expected cells that touch");
    edges.push_back(upper);
  }
  return edges;
}

atmosphere::GridAxis read_axis(const Source& source, const Dimension& dimension, bool is_latitude, bool& falls) {
  const Variable* coordinate = coordinate_of(source, dimension);
  if (coordinate == nullptr)
    fail("its dimension ", dimension.name, " has no coordinate variable; expected one, in degrees");
  std::vector<double> points = source.read_all(*coordinate);
  falls = points.size() > 1 && points[0] > points[1];
  if (falls) std::ranges::reverse(points);
  const double largest = is_latitude ? 90.0001 : 2 * full_circle;
  if (points.size() < 2 || !is_ascending(points) || std::max(-points.front(), points.back()) > largest ||
      to_lower(coordinate->text("units")).starts_with("rad"))
    fail("its ", dimension.name, " is not as expected: two or more values in order, in degrees up to ", largest);
  std::vector<double> edges = edges_from_bounds(source, *coordinate, falls);
  if (points.size() > 2 && std::abs(points.back() - points.front() - full_circle) < 1e-3) {  // the first meridian again
    points.pop_back();
    edges.clear();
  }
  if (edges.empty()) edges = is_latitude ? atmosphere::latitude_edges_around(points) : atmosphere::edges_around(points);
  if (edges.back() - edges.front() > full_circle + 0.01 && points.back() - points.front() < full_circle) {
    edges.back() = (points.back() + points.front() + full_circle) / 2;  // the step across the seam is a short one
    edges.front() = edges.back() - full_circle;
  }
  for (double& edge : edges) edge = is_latitude ? std::clamp(edge, -90.0, 90.0) : edge;
  return {points, edges};
}

}  // namespace

ToSi to_units(std::string_view units) {
  return [units](const Variable& variable) {
    const std::string given = variable.text("units");
    const auto to_si = given.empty() || units.empty() ? Conversion{} : conversion(given, units);
    if (!to_si) fail("it has the units ", quote(given), "; expected ", convertible_units(units));
    return *to_si;
  };
}

std::vector<Stored> require_named(const Sources& sources, const std::string& name) {
  std::vector<Stored> found = named(sources, name);
  if (!found.empty()) return found;
  std::vector<std::string> present;
  for (const Variable& variable : sources.front()->header().variables) present.push_back(variable.name);
  fail(sources.front()->origin(), ": it has no variable ", quote(name), suggest(name, present));
}

std::string advice_to_choose(const Dimension& dimension) {
  return concat(". Choose one ", dimension.name, ": for `geokos pack`, with input.select.", dimension.name,
                "; else with ncks");
}

bool is_gridded(const Stored& stored) {
  const auto has = [&](Direction direction) {
    return std::ranges::any_of(stored.variable->dimensions, [&](const Dimension& dimension) {
      return direction_of(*stored.source, dimension) == direction;
    });
  };
  return has(Direction::latitude) && has(Direction::longitude);
}

bool has_levels(const Stored& stored) {
  return std::ranges::any_of(stored.variable->dimensions, [&](const Dimension& dimension) {
    return dimension.size > 1 && direction_of(*stored.source, dimension) >= Direction::vertical;
  });
}

bool are_same_values(const std::vector<double>& a, const std::vector<double>& b) {
  double largest = 0;
  for (const double value : a) largest = std::fmax(largest, std::abs(value));
  return std::ranges::equal(
      a, b, [&](double x, double y) { return std::abs(x - y) <= 1e-4 * largest || (std::isnan(x) && std::isnan(y)); });
}

Gridded::Gridded(const std::vector<Stored>& files, const ToSi& to_si) {
  for (const Stored& stored : files) {
    const std::string where = concat(stored.source->origin(), ": ", stored.variable->name);
    if (origin.empty()) origin = where;
    naming(where, [&] {
      Part part{stored};
      find_axes(part);
      part.to_si = to_si(*stored.variable);
      add(part);
    });
  }
  order_times();
}

void Gridded::find_axes(Part& part) {
  const std::vector<Dimension>& dimensions = part.stored.variable->dimensions;
  const auto direction = [&](int axis) { return direction_of(*part.stored.source, dimensions[axis]); };
  int extra = -1;
  for (int axis = 0; axis < std::ssize(dimensions); ++axis) {
    int* role = direction(axis) == Direction::longitude  ? &part.longitude_axis
                : direction(axis) == Direction::latitude ? &part.latitude_axis
                : direction(axis) == Direction::time     ? &part.time_axis
                                                         : &part.level_axis;
    if (role == &part.level_axis && dimensions[axis].size == 1) continue;
    if (*role >= 0) extra = direction(*role) == Direction::vertical ? axis : *role;
    *role = axis;
  }
  if (extra < 0 && part.longitude_axis >= 0 && part.latitude_axis >= 0) return;
  fail("it has the dimensions ", format_dimensions(dimensions),
       "; expected latitude and longitude, and at most a time and a level besides",
       extra < 0 ? "" : advice_to_choose(dimensions[extra]));
}

void Gridded::add(Part part) {
  const Source& source = *part.stored.source;
  const std::vector<Dimension>& dimensions = part.stored.variable->dimensions;
  const auto own_longitudes = read_axis(source, dimensions[part.longitude_axis], false, part.longitudes_fall);
  const auto own_latitudes = read_axis(source, dimensions[part.latitude_axis], true, part.latitudes_fall);
  const Variable* level = part.level_axis < 0 ? nullptr : coordinate_of(source, dimensions[part.level_axis]);
  const std::size_t own_levels = part.level_axis < 0 ? 1 : dimensions[part.level_axis].size;
  const std::vector<double> own_values = level == nullptr ? std::vector<double>{} : source.read_all(*level);
  if (own_levels == 0) fail("it has no levels");
  const bool is_first = longitudes.points.empty();
  if (is_first) {
    std::tie(longitudes, latitudes, levels, level_values) =
        std::tie(own_longitudes, own_latitudes, own_levels, own_values);
    if (level != nullptr) level_units = level->text("units");
    is_from_ground = tells_from_ground(level, own_values);
    require_memory(32 * static_cast<double>(points()) * static_cast<double>(levels), "reading it");
  } else if (!are_close(longitudes.points, own_longitudes.points) ||
             !are_close(latitudes.points, own_latitudes.points) || levels != own_levels ||
             !are_close(level_values, own_values)) {
    fail("its grid or levels differ from those of ", origin);
  }
  add_times(std::move(part), is_first);
}

const Dimension* Gridded::level_dimension() const {
  const Part& part = parts_.front();
  return part.level_axis < 0 ? nullptr : &part.stored.variable->dimensions[part.level_axis];
}

bool Gridded::has_vertical_levels() const {
  return levels > 1 &&
         (!levels_in("m").empty() || direction_of(*stored().source, *level_dimension()) == Direction::vertical);
}

std::vector<double> Gridded::levels_in(std::string_view units) const {
  const auto to_si = conversion(level_units, units);
  std::vector<double> values;
  if (to_si) std::ranges::transform(level_values, std::back_inserter(values), *to_si);
  return values;
}

bool Gridded::starts_at_ground(std::optional<bool> otherwise) const {
  return is_from_ground.value_or(
      otherwise.value_or(levels > 1 && !level_values.empty() && level_values.front() > level_values.back()));
}

bool Gridded::has_grid_of(const Gridded& other) const {
  return are_close(longitudes.points, other.longitudes.points) && are_close(latitudes.points, other.latitudes.points);
}

bool Gridded::has_levels_of(const Gridded& other) const {
  return levels == other.levels && are_close(level_values, other.level_values);
}

std::string Gridded::describe_place(std::size_t index) const {
  const std::size_t nx = longitudes.points.size();
  return concat(levels > 1 ? concat("level ", index / points(), ", ") : "", "latitude ",
                latitudes.points[index % points() / nx], ", longitude ", longitudes.points[index % nx]);
}

std::vector<double> Gridded::read(const Part& part) const {
  const Variable& variable = *part.stored.variable;
  Box box{Shape(variable.dimensions.size()), variable.shape()};
  if (part.time_axis >= 0) {
    box.start[part.time_axis] = part.index;
    box.count[part.time_axis] = 1;
  }
  std::vector<double> stored(element_count(box.count)), values(levels * points());
  part.stored.source->read(variable, box, stored.data());
  const auto stride = [&](int axis) {
    return axis < 0 ? 0 : element_count({box.count.begin() + axis + 1, box.count.end()});
  };
  const std::size_t nx = longitudes.points.size(), ny = latitudes.points.size(),
                    last_column = box.count[part.longitude_axis] - 1;
  const std::size_t by_level = stride(part.level_axis), by_row = stride(part.latitude_axis),
                    by_column = stride(part.longitude_axis);
  for (std::size_t row = 0; row < levels * ny; ++row) {
    const double* const from =
        &stored[row / ny * by_level + (part.latitudes_fall ? ny - 1 - row % ny : row % ny) * by_row];
    for (std::size_t i = 0; i < nx; ++i)
      values[row * nx + i] = part.to_si(from[(part.longitudes_fall ? last_column - i : i) * by_column]);
  }
  return values;
}

const std::vector<double>& Gridded::read(std::size_t n) {
  if (!recent_.empty() && recent_.front().first == n) recent_.splice(recent_.end(), recent_, recent_.begin());
  if (!recent_.empty() && recent_.back().first == n) return recent_.back().second;
  if (recent_.size() == 2) recent_.pop_front();
  return recent_.emplace_back(n, read(parts_.at(n))).second;
}

}  // namespace geokos::io
