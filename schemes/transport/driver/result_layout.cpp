#include "result_layout.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>

namespace geokos::driver {
namespace {

struct MapPoints {
  std::vector<double> longitudes, latitudes;  ///< [degrees]
};

/// The points at these fractions of each cell, along the two axes of a latitude-longitude grid.
MapPoints along_the_axes(const transport::Globe& globe, std::initializer_list<double> fractions) {
  MapPoints points;
  for (int i = 0; i < globe.nx; ++i) {
    for (const double x : fractions) points.longitudes.push_back(globe.west + 360 * (i + x) / globe.nx);
  }
  for (int j = 0; j < globe.ny; ++j) {
    for (const double y : fractions) points.latitudes.push_back(180 * (j + y) / globe.ny - 90);
  }
  return points;
}

MapPoints in_each_cell(const transport::Globe& globe, std::initializer_list<std::pair<double, double>> fractions) {
  MapPoints points;
  for (std::size_t cell = 0; cell < globe.cells(); ++cell) {
    for (const auto& [x, y] : fractions) {
      const transport::Vector point = globe.point_in(cell, x, y);
      points.longitudes.push_back(transport::longitude_of(point) * 180 / std::numbers::pi);
      points.latitudes.push_back(transport::latitude_of(point) * 180 / std::numbers::pi);
    }
  }
  return points;
}

void name_the_cells(io::Variable& variable, const io::WindowHeader& run) {
  variable.attributes.emplace("cell_measures", "area: cell_area");
  if (run.panels > 1) variable.attributes.emplace("coordinates", "latitude longitude");
}

std::string meaning_of(const FieldInfo& row, const io::WindowHeader& run) {
  std::string meaning(row.long_name);
  if (const std::size_t air = meaning.find("of air"); run.is_dry && air != std::string::npos)
    meaning.insert(air + 3, "dry ");
  return meaning;
}

}  // namespace

ResultLayout::ResultLayout(const io::WindowHeader& run, const std::vector<Tracer>& tracers, std::vector<double> times,
                           const std::set<std::string>& fields, Kind kind)
    : kind_(kind), time_{"time", times.size()} {
  add_coordinate("time", {time_},
                 {{"units", "seconds since 1970-01-01"},
                  {"long_name", "time"},
                  {"standard_name", "time"},
                  {"axis", "T"},
                  {"calendar", run.calendar == "standard" ? "proleptic_gregorian" : run.calendar}},
                 std::move(times));
  add_cells(globe_of(run));
  add_levels(run);
  add_fields(run, tracers, fields);
  header_.attributes["tracer_names"].emplace<std::string>(names_of(tracers));
}

void ResultLayout::add_coordinate(const std::string& name, const Dimensions& dimensions, io::Attributes attributes,
                                  std::vector<double> values) {
  coordinates_[header_.variables.size()] = std::move(values);
  header_.variables.push_back({name, dimensions, std::move(attributes)});
}

void ResultLayout::add_cells(const transport::Globe& globe) {
  const bool is_cube = globe.panels() > 1;
  const io::Dimension x{is_cube ? "x" : "longitude", static_cast<std::size_t>(globe.nx)};
  const io::Dimension y{is_cube ? "y" : "latitude", static_cast<std::size_t>(globe.ny)};
  cells_ = !is_cube                 ? Dimensions{y, x}
           : kind_ == Kind::stacked ? Dimensions{{"panel", 6}, y, x}
                                    : Dimensions{{"cell", globe.cells()}};
  const auto add = [&](const std::string& name, const io::Dimension& own, const char* units, const char* axis,
                       std::vector<double> values) {
    io::Attributes attributes{{"units", units}, {"long_name", name + " of the cell's centre"}, {"standard_name", name}};
    if (!is_cube) attributes.emplace("axis", axis);
    if (kind_ == Kind::by_tracer) attributes.emplace("bounds", name + "_bounds");
    add_coordinate(name, is_cube ? cells_ : Dimensions{own}, attributes, std::move(values));
  };
  MapPoints centres = is_cube ? in_each_cell(globe, {{0.5, 0.5}}) : along_the_axes(globe, {0.5});
  add("longitude", x, "degrees_east", "X", std::move(centres.longitudes));
  add("latitude", y, "degrees_north", "Y", std::move(centres.latitudes));
  if (kind_ == Kind::by_tracer) add_bounds(globe);
  io::Attributes area{{"units", "m2"}, {"long_name", "area of the cell"}, {"standard_name", "cell_area"}};
  if (is_cube) area.emplace("coordinates", "latitude longitude");
  add_coordinate("cell_area", cells_, area, globe.areas());
}

void ResultLayout::add_bounds(const transport::Globe& globe) {
  const bool is_cube = globe.panels() > 1;
  MapPoints bounds = is_cube ? in_each_cell(globe, {{0, 0}, {1, 0}, {1, 1}, {0, 1}}) : along_the_axes(globe, {0, 1});
  const io::Dimension corners = is_cube ? io::Dimension{"corner", 4} : io::Dimension{"edge", 2};
  add_coordinate("longitude_bounds", {cells_.back(), corners}, {}, std::move(bounds.longitudes));
  add_coordinate("latitude_bounds", {cells_.front(), corners}, {}, std::move(bounds.latitudes));
}

void ResultLayout::add_levels(const io::WindowHeader& run) {
  const io::Dimension levels{"level", run.levels()}, interfaces{"interface", run.levels() + 1};
  for (const io::Dimension& axis : kind_ == Kind::by_tracer ? Dimensions{levels, interfaces} : Dimensions{}) {
    std::vector<double> numbers(axis.size);
    std::iota(numbers.begin(), numbers.end(), 1);
    add_coordinate(axis.name, {axis},
                   {{"units", "1"},
                    {"long_name", axis.name + ", counted from the top"},
                    {"standard_name", "model_level_number"},
                    {"axis", "Z"},
                    {"positive", "down"}},
                   numbers);
  }
  add_coordinate("hybrid_a", {interfaces},
                 {{"units", "Pa"}, {"long_name", "an interface lies at hybrid_a + hybrid_b x the surface pressure"}},
                 run.hybrid_a);
  add_coordinate("hybrid_b", {interfaces}, {{"units", "1"}, {"long_name", "see hybrid_a"}}, run.hybrid_b);
}

void ResultLayout::add_fields(const io::WindowHeader& run, const std::vector<Tracer>& tracers,
                              const std::set<std::string>& fields) {
  for (const FieldInfo& row : transport_results) {
    const std::string field(row.name);
    const auto has = [&](std::string_view axis) { return row.axes().find(axis) != std::string_view::npos; };
    if (has("cell") && !fields.contains(field)) continue;
    const bool is_split = has("tracer") && kind_ == Kind::by_tracer;
    Dimensions axes{time_};
    if (has("tracer") && !is_split) axes.push_back({"tracer", tracers.size()});
    if (has("level")) axes.push_back({"level", run.levels()});
    if (has("cell")) axes.insert(axes.end(), cells_.begin(), cells_.end());
    const std::string meaning = meaning_of(row, run);

    for (std::size_t n = 0; n < (is_split ? tracers.size() : 1); ++n) {
      const std::string& tracer = is_split ? tracers[n].settings.name : field;
      variables_[field].push_back(header_.variables.size());
      io::Variable& variable =
          header_.variables.emplace_back(io::described(is_split ? concat(field, '_', tracer) : field, axes, row.units,
                                                       is_split ? concat(tracer, ": ", meaning) : meaning));
      if (has("cell")) name_the_cells(variable, run);
    }
  }
}

std::vector<std::string> ResultLayout::variables_of(const std::vector<std::string>& fields) const {
  std::vector<std::string> names;
  for (const std::string& field : fields) {
    for (const std::size_t place : variables_.at(field)) names.push_back(header_.variables[place].name);
  }
  return names;
}

void ResultLayout::write_coordinates(io::Sink& sink) const {
  for (const auto& [place, values] : coordinates_) sink.write_all(header_.variables[place], values);
}

void ResultLayout::write(io::Sink& sink, const std::string& field, std::size_t snapshot,
                         std::optional<std::size_t> tracer, const double* values) const {
  const auto places = variables_.find(field);
  if (places == variables_.end()) return;
  const bool is_stacked = kind_ == Kind::stacked;
  const io::Variable& variable = header_.variables[places->second.at(is_stacked ? 0 : tracer.value_or(0))];
  io::Shape start = tracer && is_stacked ? io::Shape{snapshot, *tracer} : io::Shape{snapshot};
  io::Shape count = variable.shape();
  std::fill_n(count.begin(), start.size(), 1);
  start.resize(count.size());
  sink.write(variable, {start, count}, values);
}

}  // namespace geokos::driver
