#include "survey.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "geokos/gravity/salt_dome.hpp"
#include "grids.hpp"

namespace geokos::driver {
namespace {

/// `heights` has one value, or one for each point.
Survey on_grid(const std::string& origin, const Arrays::Grid& heights) {
  Survey survey{origin, {}, heights.eastings, heights.northings};
  survey.is_geographic = heights.is_geographic;
  for (const double y : heights.northings) {
    for (const double x : heights.eastings)
      survey.stations.push_back({x, y, heights.values[survey.stations.size() % heights.values.size()]});
  }
  return survey;
}

Survey generated_grid(const GridKeys& keys, bool is_geographic) {
  const auto count = [&](double first, double last) { return std::floor((last - first) / keys.spacing + 1e-9) + 1; };
  io::require_memory(100 * count(keys.west, keys.east) * count(keys.south, keys.north), "input.grid");
  const auto axis = [&](double first, double last) {
    std::vector<double> values(static_cast<std::size_t>(count(first, last)));
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = first + static_cast<double>(i) * keys.spacing;
    return values;
  };
  return on_grid("input.grid",
                 {axis(keys.west, keys.east), axis(keys.south, keys.north), {keys.upward}, is_geographic});
}

Survey built_in(const GravitySettings& settings) {
  const gravity::SaltDome dome = gravity::SaltDome{.draped = settings.draped}.coarsened(settings.coarsening);
  if (dome.draped) return {"the built-in case", dome.stations()};
  return {"the built-in case", dome.stations(), dome.station_axis(0), dome.station_axis(1)};
}

void refuse_coded_heights(const Survey& survey, const GravitySettings& settings) {
  for (std::size_t i = 0; i < survey.stations.size(); ++i) {
    const double height = survey.stations[i][2];
    if (is_gap(height, code_of_positions(settings.missing_value)) ||
        is_undeclared_code(height, settings.missing_value, Codes::values))
      fail(survey.origin, ": the height of station ", i, " is ", height,
           ", a code for no value; expected a coordinate");
  }
}

/// The variables longitude, latitude and upward, if they are lists.
std::optional<std::vector<gravity::Point>> read_geographic_lists(const Arrays& file) {
  const auto first_of = [&](const std::vector<std::string>& names) {
    const auto name = std::ranges::find_if(names, [&](const std::string& each) { return file.find(each) != nullptr; });
    return name == names.end() ? nullptr : file.find(*name);
  };
  const io::Variable *east = first_of(geographic_names[0]), *north = first_of(geographic_names[1]),
                     *up = first_of(position_names[2]);
  if (east == nullptr || north == nullptr || up == nullptr || up->dimensions.size() != 1) return std::nullopt;
  for (const io::Variable* list : {east, north}) file.require_shape(*list, up->shape());
  const std::vector<double> x = file.read_degrees(*east), y = file.read_degrees(*north),
                            z = file.read(*up, "m", Codes::none);
  std::vector<gravity::Point> points(z.size());
  for (std::size_t n = 0; n < points.size(); ++n) points[n] = {x[n], y[n], z[n]};
  return points;
}

Arrays::Grid read_heights(const Arrays& file, const GravitySettings& settings) {
  if (!settings.height) return file.read_grid(file.find_grid("upward", position_names[2]), "m", Codes::heights);
  const auto* const field = std::ranges::find_if(
      gravity::all_components, [&](const auto& entry) { return file.find(std::string(entry.name)) != nullptr; });
  const bool is_absolute = field == gravity::all_components.end();
  if (is_absolute && file.find("gravity") == nullptr)
    fail(file.origin(),
         ": input.height is for a grid of observations, but no variable is named as a field; name one in "
         "[input.variables]");
  Arrays::Grid grid = file.read_grid(file.require(is_absolute ? "gravity" : std::string(field->name)),
                                     is_absolute ? "mGal" : field->units(), Codes::values);
  grid.values.assign(grid.values.size(), *settings.height);
  return grid;
}

/// A list, or else a grid of heights. Fields beside them are observations.
Survey read_stored(const Path& path, const GravitySettings& settings) {
  const Arrays file(path, settings);
  Survey survey{file.origin()};
  const io::Variable* list = path == settings.file ? &file.require("stations") : file.find("stations");
  Arrays::Grid heights;
  if (list != nullptr) {
    file.require_shape(*list, {Arrays::any_size, 3});
    survey.stations = in_rows<3>(file.read(*list, "m", Codes::none));
    const bool has_radii = path == settings.file && file.find("tesseroids") != nullptr;
    survey.is_geographic = has_radii || settings.is_geographic == true;
    for (gravity::Point& at : survey.stations)
      at[2] = has_radii ? gravity::height_of_radius(at[2], file.origin() + ": a station's third coordinate") : at[2];
  } else if (auto points = read_geographic_lists(file)) {
    survey.stations = std::move(*points);
    survey.is_geographic = true;
  } else {
    heights = read_heights(file, settings);
    survey = on_grid(file.origin(), heights);
  }
  if (!survey.is_grid()) refuse_coded_heights(survey, settings);
  const auto read = [&](const io::Variable& variable, std::string_view units) {
    if (survey.is_grid()) return file.read_on(heights, variable, units, Codes::values);
    file.require_shape(variable, {survey.stations.size()});
    return file.read(variable, units, Codes::values);
  };
  for (const gravity::ComponentInfo& entry : gravity::all_components) {
    const io::Variable* values = file.find(std::string(entry.name));
    if (values == nullptr) continue;
    Observed& observed = survey.observed[entry.component] = {read(*values, entry.units())};
    if (const io::Variable* errors = file.find(concat(entry.name, "_uncertainty")))
      observed.uncertainties = read(*errors, entry.units());
  }
  if (const io::Variable* absolute = survey.is_geographic ? file.find("gravity") : nullptr) {
    const bool has_units = !absolute->text("units").empty();  // else it is read unchanged, and taken as mGal
    survey.absolute =
        as_absolute_gravity(read(*absolute, has_units ? "mGal" : "m s-2"), "mGal", settings, file.origin());
  }
  return survey;
}

Survey read_ubc_survey(std::string_view text, const GravitySettings& settings) {
  const std::string origin = settings.stations.string();
  io::UbcObservations file = io::parse_ubc_observations(text, origin, settings.missing_value);
  Survey survey{origin, std::move(file.positions)};
  refuse_coded_heights(survey, settings);
  survey.declared_components = file.declared_components;
  survey.is_geographic = settings.is_geographic == true;
  survey.directions = std::move(file.directions);
  survey.main_field = file.main_field;
  survey.is_magnetic = file.main_field.has_value();
  file.deviations.resize(file.values.size());
  for (std::size_t c = 0; c < file.components.size(); ++c) {
    mark_gaps(file.values[c], settings.missing_value, Codes::values, concat(origin, ": ", file.components[c]));
    mark_gaps(file.deviations[c], settings.missing_value, Codes::declared, origin);
    survey.observed[*gravity::find_component(file.components[c])] = {std::move(file.values[c]),
                                                                     std::move(file.deviations[c])};
  }
  return survey;
}

Survey read_survey(const GravitySettings& settings) {
  if (settings.grid) return generated_grid(*settings.grid, settings.is_geographic == true);
  if (settings.stations.empty()) return settings.is_case ? built_in(settings) : read_stored(settings.file, settings);
  const std::string origin = settings.stations.string();
  const bool is_stored = io::is_hdf5_or_netcdf(settings.stations);
  if (io::raster_format(settings.stations)) return read_station_grid(settings);
  if (settings.observed || (settings.height && !is_stored))
    fail(origin, ": ", settings.observed ? "input.observed" : "input.height",
         " does not apply to this file; it is for a grid, such as a GeoTIFF");
  std::string text = is_stored ? "" : io::read_text(settings.stations, most_text_bytes);
  if (!is_stored && !io::looks_like_ubc_observations(text)) return read_station_table(std::move(text), settings);
  if (settings.units || settings.axes)
    fail(origin, ": its format fixes the units and axes; input.units and input.axes apply only to plain tables");
  return is_stored ? read_stored(settings.stations, settings) : read_ubc_survey(text, settings);
}

void arrange_as_grid(Survey& survey) {
  std::vector<std::size_t> order(survey.stations.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t i) { return std::pair(survey.stations[i][1], survey.stations[i][0]); });
  survey.keep(order);
  for (const auto& [x, y, z] : survey.stations) {
    if (y == survey.stations[0][1] && (survey.eastings.empty() || x != survey.eastings.back()))
      survey.eastings.push_back(x);
    if (survey.northings.empty() || y != survey.northings.back()) survey.northings.push_back(y);
  }
  const std::size_t width = survey.eastings.size();
  bool is_whole = width * survey.northings.size() == survey.stations.size();
  for (std::size_t i = 0; is_whole && i < survey.stations.size(); ++i)
    is_whole =
        survey.stations[i][0] == survey.eastings[i % width] && survey.stations[i][1] == survey.northings[i / width];
  if (!is_whole) {
    fail(survey.origin, ": output.grid needs one station at each point of a grid, but these ", survey.stations.size(),
         " have ", survey.northings.size(), " northings, and ", width, " eastings at the first");
  }
}

}  // namespace

std::vector<io::Dimension> Survey::dimensions() const {
  if (!is_grid()) return {{"station", stations.size()}};
  return {{is_geographic ? "latitude" : "northing", northings.size()},
          {is_geographic ? "longitude" : "easting", eastings.size()}};
}

void Survey::keep(const std::vector<std::size_t>& rows) {
  const auto select = [&](auto& values) {
    if (values.empty()) return;
    auto given = std::exchange(values, {});
    values.reserve(rows.size());
    for (const std::size_t row : rows) values.push_back(std::move(given[row]));
  };
  select(stations), select(in_degrees), select(absolute), select(directions);
  for (auto& [heading, cells] : other_columns) select(cells);
  for (auto& [component, field] : observed) {
    select(field.values);
    select(field.uncertainties);
  }
}

std::vector<gravity::Point> open_topography(const GravitySettings& settings, const Survey& survey) {
  if (settings.topography.empty()) return {};
  GravitySettings own = settings;  // the ground's points are read as stations are, without the keys of observations
  own.stations = settings.topography;
  own.grid.reset(), own.units.reset(), own.axes.reset(), own.height.reset(), own.projection.reset();
  own.variables.clear(), own.exports.clear();
  if (settings.is_geographic == true && !io::raster_format(own.stations)) own.is_geographic.reset();
  if (settings.variables.contains("elevation")) own.variables["upward"] = settings.variables.at("elevation");
  own.observed = io::raster_format(own.stations) ? std::optional<std::string>("upward") : std::nullopt;
  Survey ground = read_survey(own);
  std::erase_if(ground.stations, [](const gravity::Point& at) { return std::isnan(at[2]); });
  if (ground.stations.empty()) fail(ground.origin, ": it has no height; expected a topography");
  if (ground.is_geographic && survey.system.empty())
    fail(ground.origin,
         ": it is in degrees, and the stations are not; expected both in degrees with input.projection, or both in "
         "metres");
  ground.is_geographic ? project(ground, survey.system) : compare_maps(settings, survey, ground.system, ground.origin);
  return std::move(ground.stations);
}

Survey open_survey(const GravitySettings& settings) {
  Survey survey = read_survey(settings);
  for (gravity::Point& station : survey.stations) station[2] += settings.station_offset;
  naming(survey.origin,
         [&] { survey.is_geographic ? gravity::check_geographic(survey.stations) : gravity::check(survey.stations); });
  if (survey.is_geographic) survey.in_degrees = survey.stations;
  if (settings.projection && !survey.is_geographic)
    fail(
        survey.origin,
        R"(: input.projection is for longitude and latitude, which it lacks; if it is in degrees, set input.coordinates = "geographic")");
  if (settings.projection) project(survey, *settings.projection);
  if (settings.as_grid && !survey.is_grid()) arrange_as_grid(survey);
  for (const auto& [component, uncertainty] : settings.uncertainties) {
    if (!survey.observed.contains(component))
      fail(survey.origin, ": input.uncertainty.", info(component).name, " is given, but there is no such observation");
    Observed& observed = survey.observed[component];
    observed.uncertainties.clear();
    for (const double value : observed.values)
      observed.uncertainties.push_back(uncertainty.floor +
                                       (std::isnan(value) ? 0 : uncertainty.percent / 100 * std::abs(value)));
  }
  const double strength = settings.field_strength.value_or(survey.main_field ? survey.main_field->strength : NAN);
  if (settings.inclination) {
    const std::optional<io::MainField> file =
        std::exchange(survey.main_field, io::MainField{*settings.inclination, *settings.declination, strength});
    // A file that projects its anomaly on another direction than the main field's keeps that direction.
    if (file &&
        (file->projection_inclination != file->inclination || file->projection_declination != file->declination)) {
      survey.main_field->projection_inclination = file->projection_inclination;
      survey.main_field->projection_declination = file->projection_declination;
    }
  }
  if (!survey.observed.empty()) survey.is_magnetic = is_magnetic(survey.observed.begin()->first);  // these come last
  if (survey.main_field) survey.main_field->strength = strength;
  return survey;
}

}  // namespace geokos::driver
