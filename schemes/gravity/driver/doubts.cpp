// Input that can be run, but can hardly be meant.

#include <fmt/format.h>

#include <algorithm>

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

void warn_if_buried(const GravitySettings& settings, const gravity::Terrain& terrain, const Survey& survey) {
  const auto cell_along = [](const std::vector<double>& edges, double at) {
    return static_cast<std::size_t>(std::ranges::upper_bound(edges, at) - edges.begin()) - 1;  // wraps before the first
  };
  constexpr double rounding = 0.01;  // [m]
  const std::size_t nx = terrain.x_edges.size() - 1, ny = terrain.y_edges.size() - 1;
  std::size_t buried = 0, worst = 0;
  double deepest = 0;
  for (std::size_t n = 0; n < survey.stations.size(); ++n) {
    const auto [x, y, z] = survey.stations[n];
    const std::size_t i = cell_along(terrain.x_edges, x), j = cell_along(terrain.y_edges, y);
    const double depth = i < nx && j < ny ? terrain.surface[j * nx + i] - z : 0;
    if (depth > rounding) ++buried;
    if (depth > deepest) std::tie(deepest, worst) = std::pair(depth, n);
  }
  if (buried == 0) return;
  settings.warn(fmt::format(
      "{} of {} stations are under the top of their column of terrain, and station {} is {:.4g} m under it. "
      "input.station_offset raises them all",
      buried, survey.stations.size(), worst, deepest));
}

}  // namespace

void warn_of_doubts(const GravitySettings& settings, const BodyInput& body, const Survey& survey) {
  constexpr double densest_in_grams = 25;
  for (const auto& [key, density] :
       {std::pair{"density", settings.density}, {"density_below", settings.density_below}}) {
    if (density && *density != 0 && std::abs(*density) < densest_in_grams)
      settings.warn(fmt::format("input.{} is {:g}, and its unit is kg/m3; for g/cm3, write {:g}", key, *density,
                                1000 * *density));
  }
  if ((settings.inclination || settings.field_strength) && !body.has_magnetization)
    settings.warn(fmt::format("the keys of the main field are not used, because {} has no magnetization{}", body.origin,
                              settings.model.empty() ? "" : "; input.model_units = \"susceptibility\" gives it one"));
  if (const gravity::Mesh* mesh = body.mesh()) {
    warn_if_apart(settings, body, survey, mesh->x_edges, mesh->y_edges, 20);
  } else if (body.grid) {
    const auto& terrain = std::get<gravity::Terrain>(body.grid->model);
    warn_if_apart(settings, body, survey, terrain.x_edges, terrain.y_edges, 2);
    warn_if_buried(settings, terrain, survey);
  }
}

}  // namespace geokos::driver
