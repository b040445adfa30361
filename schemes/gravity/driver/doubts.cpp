// Input that can be run, but can hardly be meant.

#include <fmt/format.h>

#include <algorithm>
#include <numbers>

#include "run.hpp"

namespace geokos::driver {
namespace {

/// By `reaches` times the model's longer side.
bool is_far_from(const std::vector<double>& x, const std::vector<double>& y, const gravity::Point& at, double reaches) {
  const double reach = reaches * std::max(x.back() - x.front(), y.back() - y.front());
  return at[0] < x.front() - reach || at[0] > x.back() + reach || at[1] < y.front() - reach || at[1] > y.back() + reach;
}

void warn_if_apart(const GravitySettings& settings, const BodyInput& body, const Survey& survey,
                   const std::vector<double>& x, const std::vector<double>& y, double reaches) {
  if (survey.stations.empty() || body.cells == 0 ||
      !std::ranges::all_of(survey.stations, [&](const gravity::Point& at) { return is_far_from(x, y, at, reaches); }))
    return;
  settings.warn(fmt::format(
      "no station is near {}, which spans {:g} to {:g} m east and {:g} to {:g} m north; the first is at ({:g}, {:g}). "
      "Are they in degrees, in another projection, or with their axes swapped?",
      body.origin, x.front(), x.back(), y.front(), y.back(), survey.stations[0][0], survey.stations[0][1]));
}

/// How far each station is under the top of its column; NaN where there is none.
std::vector<double> burial(const BodyInput& body, std::span<const gravity::Point> stations) {
  if (body.relief) return body.relief->burial(stations);
  const gravity::Terrain* terrain = body.terrain();
  if (terrain == nullptr)
    return gravity::Relief{false, std::get<gravity::Prisms>(body.grid->model), body.grid->properties.density}.burial(
        stations);
  const auto cell_along = [](const std::vector<double>& edges, double at) {
    return static_cast<std::size_t>(std::ranges::upper_bound(edges, at) - edges.begin()) - 1;  // wraps before the first
  };
  const std::size_t nx = terrain->x_edges.size() - 1, ny = terrain->y_edges.size() - 1;
  std::vector<double> depths(stations.size(), NAN);
  for (std::size_t n = 0; n < stations.size(); ++n) {
    const std::size_t i = cell_along(terrain->x_edges, stations[n][0]),
                      j = cell_along(terrain->y_edges, stations[n][1]);
    if (i < nx && j < ny) depths[n] = terrain->surface[j * nx + i] - stations[n][2];
  }
  return depths;
}

/// Counts the stations that are off the first terrain, or whose circle is.
void warn_if_beyond(const GravitySettings& settings, const BodyInput& body, const Survey& survey) {
  const double west = body.extent[0], east = body.extent[1], south = body.extent[2], north = body.extent[3];
  const double radius = std::isfinite(settings.relief.radius) ? settings.relief.radius : 0;
  const auto leaves = [&](const gravity::Point& at) {
    if (!survey.is_geographic)
      return at[0] - radius < west || at[0] + radius > east || at[1] - radius < south || at[1] + radius > north;
    constexpr double degree = std::numbers::pi / 180;
    const double angle = radius / gravity::mean_earth_radius, spread = std::sin(angle) / std::cos(at[1] * degree);
    const double reach = spread < 1 && angle < 90 * degree ? std::asin(spread) / degree : 180;
    const bool wraps =
        east - west > 359.99 || std::abs(std::remainder(at[0] - (west + east) / 2, 360)) + reach <= (east - west) / 2;
    return !wraps || std::max(at[1] - angle / degree, -90.0) < south || std::min(at[1] + angle / degree, 90.0) > north;
  };
  if (const auto count = std::ranges::count_if(survey.stations, leaves); count > 0)
    settings.warn(fmt::format("{} of {} stations {} {}, so their terrain is incomplete", count, survey.stations.size(),
                              radius > 0 ? "have a circle of gravity.terrain_radius that leaves" : "are outside",
                              settings.terrains[0].string()));
}

void warn_of_short_radius(const GravitySettings& settings, const gravity::Relief& relief) {
  if (relief.columns.empty()) return;
  const gravity::Prism& finest = relief.columns.back();
  const double width =
      (finest[3] - finest[2]) * (relief.is_geographic ? gravity::mean_earth_radius * std::numbers::pi / 180 : 1);
  if (settings.relief.radius < 4 * width || settings.relief.radius < 200)
    settings.warn(fmt::format("gravity.terrain_radius is {:g}, and its unit is metres; the cells are {:.4g} m wide",
                              settings.relief.radius, width));
}

/// For a mesh that has been made.
void warn_if_underground(const GravitySettings& settings, const gravity::Mesh& mesh, const Survey& survey,
                         std::span<const gravity::Point> topography) {
  if (!survey.directions.empty() || (topography.empty() && !settings.mesh_plan->top)) return;
  const double lowest = topography.empty()
                            ? mesh.z_edges.back()
                            : std::ranges::min(topography, {}, [](const gravity::Point& at) { return at[2]; })[2];
  if (const auto count = std::ranges::count_if(
          survey.stations, [&](const gravity::Point& at) { return at[2] < lowest - settings.mesh_plan->cell[2]; }))
    settings.warn(fmt::format(
        "{} of {} stations are under the lowest ground, which is at {:g} m. Do the heights have the same origin?",
        count, survey.stations.size(), lowest));
}

void warn_if_uncovered(const GravitySettings& settings, const Survey& survey,
                       std::span<const gravity::Point> topography) {
  for (int axis = 0; axis < 2 && !topography.empty(); ++axis) {
    const auto [low, high] = std::ranges::minmax(topography, {}, [&](const gravity::Point& at) { return at.at(axis); });
    const double middle = (low.at(axis) + high.at(axis)) / 2, reach = 0.6 * (high.at(axis) - low.at(axis));
    if (std::ranges::all_of(survey.stations,
                            [&](const gravity::Point& at) { return std::abs(at.at(axis) - middle) <= reach; }))
      continue;
    settings.warn(concat("some stations are beyond ", settings.topography.string(),
                         ", where the ground has the height of its nearest point. Are their coordinates alike?"));
    return;
  }
}

}  // namespace

Burials count_buried(const GravitySettings& settings, const BodyInput& body, const Survey& survey) {
  Burials found;
  if (settings.terrains.empty()) return found;
  constexpr double rounding = 0.01;  // [m]
  const std::vector<double> depths = burial(body, survey.stations);
  std::size_t worst = 0;
  for (std::size_t n = 0; n < depths.size(); ++n) {
    if (depths[n] > rounding) ++found.count;
    if (depths[n] > found.deepest) std::tie(found.deepest, worst) = std::pair(depths[n], n);
    found.highest = std::fmax(found.highest, -depths[n]);
  }
  if (found.count > 0 && !settings.relief.level)
    settings.warn(fmt::format(
        "{} of {} stations are under the top of their column of terrain, and station {} is {:.4g} m under it. "
        "gravity.station_cell = \"level\" moves those tops, and input.station_offset raises the stations",
        found.count, survey.stations.size(), worst, found.deepest));
  return found;
}

void warn_of_doubts(const GravitySettings& settings, const BodyInput& body, const Survey& survey,
                    std::span<const gravity::Point> topography) {
  constexpr double densest_in_grams = 25;
  for (const auto& [key, density] :
       {std::pair{"density", settings.density}, {"density_below", settings.density_below}}) {
    if (density && *density != 0 && std::abs(*density) < densest_in_grams)
      settings.warn(fmt::format("input.{} is {:g}, and its unit is kg/m3; for g/cm3, write {:g}", key, *density,
                                1000 * *density));
  }
  if ((settings.inclination || settings.field_strength) && !body.has_magnetization &&
      !(settings.inversion && survey.is_magnetic) && !(settings.inversion && settings.inversion->settings.property))
    settings.warn(fmt::format("the keys of the main field are not used, because {} has no magnetization{}", body.origin,
                              settings.model.empty() ? "" : "; input.model_units = \"susceptibility\" gives it one"));
  if (const gravity::Mesh* mesh = body.mesh()) {
    warn_if_apart(settings, body, survey, mesh->x_edges, mesh->y_edges, 20);
  } else if (body.octree) {
    const auto& [counts, corner, widths, cells] = *body.octree;
    warn_if_apart(settings, body, survey, {corner[0], corner[0] + static_cast<double>(counts[0]) * widths[0]},
                  {corner[1], corner[1] + static_cast<double>(counts[1]) * widths[1]}, 20);
  } else if (!settings.terrains.empty() && body.relief) {
    warn_if_beyond(settings, body, survey);
  } else if (!settings.terrains.empty()) {
    warn_if_apart(settings, body, survey, {body.extent[0], body.extent[1]}, {body.extent[2], body.extent[3]}, 2);
  }
  warn_if_uncovered(settings, survey, topography);
  if (body.relief) warn_of_short_radius(settings, *body.relief);
  if (settings.mesh_plan) warn_if_underground(settings, *body.mesh(), survey, topography);
}

}  // namespace geokos::driver
