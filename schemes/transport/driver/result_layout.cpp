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

/// At every so many windows, from the start.
std::vector<double> times_every(const io::WindowHeader& run, std::size_t period) {
  std::vector<double> times;
  for (std::size_t windows = 0; windows < run.windows; windows += period)
    times.push_back(run.start + static_cast<double>(windows) * run.duration);
  return times;
}

}  // namespace

ResultLayout::ResultLayout(const io::WindowHeader& run, const std::vector<Tracer>& tracers, const Contents& contents)
    : kind_(contents.kind), sizes_{{"tracer", tracers.size()}, {"level", run.levels()}} {
  add_snapshots(run, contents);
  add_cells(globe_of(run));
  add_levels(run);
  if (contents.observations != nullptr) add_observations(run, tracers, contents);
  for (const FieldInfo& row : transport_results) {
    if (contents.fields.contains(std::string(row.name))) add_field(row, run, tracers, contents);
  }
  header_.attributes["tracer_names"].emplace<std::string>(names_of(tracers));
}

void ResultLayout::add_times(const std::string& name, const io::WindowHeader& run, const std::string& meaning,
                             const std::string& axis, std::vector<double> seconds) {
  const io::Dimension along{axis, sizes_[axis] = seconds.size()};
  add_coordinate(name, {along},
                 {{"units", "seconds since 1970-01-01"},
                  {"long_name", meaning},
                  {"calendar", run.calendar == "standard" ? "proleptic_gregorian" : run.calendar}},
                 std::move(seconds));
}

void ResultLayout::add_snapshots(const io::WindowHeader& run, const Contents& contents) {
  std::vector<double> times = times_every(run, contents.snapshot_period), bounds;
  times.push_back(run.end());
  add_times("time", run, "time", "time", times);
  header_.variables.back().attributes.insert({{"standard_name", "time"}, {"axis", "T"}});
  if (!contents.are_means) return;
  header_.variables.back().attributes.emplace("bounds", "time_bounds");
  for (std::size_t n = 0; n < times.size(); ++n) bounds.insert(bounds.end(), {times[n == 0 ? 0 : n - 1], times[n]});
  add_coordinate("time_bounds", {{"time", times.size()}, {"edge", 2}}, {}, bounds);
}

void ResultLayout::add_observations(const io::WindowHeader& run, const std::vector<Tracer>& tracers,
                                    const Contents& contents) {
  const Observations& given = *contents.observations;
  const auto numbers = [&](double transport::Observation::* member) {
    std::vector<double> values(given.places.size());
    std::ranges::transform(given.places, values.begin(), member);
    return values;
  };
  const auto add = [&](const char* name, const std::string& units, const char* meaning, std::vector<double> values,
                       double unit = 1) {
    for (double& value : values) value /= unit;
    add_coordinate(name, {{"observation", given.places.size()}}, {{"units", units}, {"long_name", meaning}},
                   std::move(values));
  };
  add_times("observation_time", run, "time of the observation", "observation", numbers(&transport::Observation::time));
  add("observation_latitude", "degrees_north", "latitude of the observation",
      numbers(&transport::Observation::latitude));
  add("observation_longitude", "degrees_east", "longitude of the observation",
      numbers(&transport::Observation::longitude));
  if (!given.observed) return;
  const Tracer& tracer = tracers[*given.observed];
  header_.attributes["observed_tracer"] = tracer.settings.name;
  add("observed", tracer.settings.units, "the observation's value", given.values, tracer.unit);
  add("observed_uncertainty", tracer.settings.units, "its standard deviation", given.uncertainties, tracer.unit);
  if (contents.fields.contains("footprint") || contents.fields.contains("flux_change"))
    add_times("period", run, "start of the period of a flux", "period", times_every(run, contents.flux_period));
  if (contents.regions.empty()) return;
  std::vector<double> labels(sizes_["region"] = std::ranges::max(contents.regions) + 1);
  std::iota(labels.begin(), labels.end(), 0);
  add_coordinate("region", {{"region", labels.size()}}, {{"units", "1"}, {"long_name", "label; 0 is the globe"}},
                 labels);
  if (labels.size() > 1)
    add_coordinate("cell_region", cells_, {{"units", "1"}, {"long_name", "label of the cell's region; 0 for none"}},
                   {contents.regions.begin(), contents.regions.end()});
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

void ResultLayout::add_field(const FieldInfo& row, const io::WindowHeader& run, const std::vector<Tracer>& tracers,
                             const Contents& contents) {
  const std::string field(row.name), meaning = meaning_of(row, run);
  const bool is_of_each = io::lists(row.axes(), "tracer"), is_split = is_of_each && kind_ == Kind::by_tracer;
  Dimensions axes;
  for (const std::string_view axis : io::split(row.axes(), " ")) {
    if (axis == "cell") axes.insert(axes.end(), cells_.begin(), cells_.end());
    if (axis != "cell" && (axis != "tracer" || !is_split))
      axes.push_back({std::string(axis), sizes_.find(axis)->second});
  }
  const std::size_t observed = contents.observations != nullptr ? contents.observations->observed.value_or(0) : 0;
  for (std::size_t n = 0; n < (is_split ? tracers.size() : 1); ++n) {
    const TracerSettings& tracer = tracers[is_of_each ? n : observed].settings;
    std::string units(row.units), own_meaning = meaning;
    if (constexpr std::string_view plain = "kg kg-1"; units.starts_with(plain))
      units.replace(0, plain.size(), tracer.units);
    if (field == "mixing_ratio" && units != row.units)
      own_meaning = "moles of tracer per mole of " + meaning.substr(meaning.rfind("of ") + 3);
    variables_[field].push_back(header_.variables.size());
    io::Variable& variable =
        header_.variables.emplace_back(io::described(is_split ? concat(field, '_', tracer.name) : field, axes, units,
                                                     is_split ? concat(tracer.name, ": ", own_meaning) : own_meaning));
    if (!io::lists(row.axes(), "cell")) continue;
    name_the_cells(variable, run);
    if (contents.are_means && io::lists(row.axes(), "time")) variable.attributes.emplace("cell_methods", "time: mean");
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

void ResultLayout::write(io::Sink& sink, const std::string& field, io::Shape index, std::optional<std::size_t> tracer,
                         const double* values, const Share& share) const {
  if (!has(field)) return;
  const bool is_stacked = kind_ == Kind::stacked;
  const io::Variable& variable = header_.variables[variables_.at(field).at(is_stacked ? 0 : tracer.value_or(0))];
  if (tracer && is_stacked) index.push_back(*tracer);
  io::Box box = io::box_at(variable, index);
  if (share.is_whole() || !variable.attributes.contains("cell_measures")) {
    sink.write(variable, box, values);
    return;
  }
  // The share is whole rows, which make one block in each panel, for each level or period.
  const std::size_t axis = box.count.size() - cells_.size(), last = cells_.size() == 1 ? axis : box.count.size() - 2;
  const std::size_t layers = axis > index.size() ? std::exchange(box.count[index.size()], 1) : 1;
  const std::size_t panel = share.all_cells / (cells_.size() == 3 ? cells_[0].size : 1),
                    row = cells_.size() == 1 ? 1 : cells_.back().size;
  for (std::size_t layer = 0; layer < layers; ++layer) {
    if (axis > index.size()) box.start[index.size()] = layer;
    for (std::size_t first = share.cells.first; first < share.cells.end();) {
      const std::size_t count = std::min(share.cells.end(), (first / panel + 1) * panel) - first;
      std::tie(box.start[axis], box.count[axis]) = std::pair(first / panel, 1);
      std::tie(box.start[last], box.count[last]) = std::pair(first % panel / row, count / row);
      sink.write(variable, box, std::exchange(values, values + count));
      first += count;
    }
  }
}

}  // namespace geokos::driver
