// One or several grids of elevation, as a model.

#include <algorithm>

#include "body.hpp"
#include "grids.hpp"

namespace geokos::driver {
namespace {

/// Midway between the centres, which ascend.
std::vector<double> edges_round(const std::vector<double>& centres, const std::string& origin, const char* name) {
  if (centres.size() < 2 || std::ranges::adjacent_find(centres, std::not_fn(std::less<>())) != centres.end())
    fail(origin, ": its ", centres.size(), " ", name,
         "s are not in order; expected at least 2, ascending or descending");
  std::vector<double> edges{centres[0] - (centres[1] - centres[0]) / 2};
  for (std::size_t i = 1; i < centres.size(); ++i) edges.push_back((centres[i - 1] + centres[i]) / 2);
  edges.push_back(centres.back() + (centres.back() - centres[centres.size() - 2]) / 2);
  return edges;
}

/// As metres, such coordinates would make the ground far higher than it is wide.
bool is_in_degrees(const Arrays::Grid& grid) {
  if (grid.eastings.size() < 2 || grid.northings.size() < 2) return false;
  const double width = grid.eastings.back() - grid.eastings.front();
  return grid.eastings.front() >= -180 && grid.eastings.back() <= 360 && grid.northings.front() >= -90 &&
         grid.northings.back() <= 90 &&
         std::ranges::any_of(grid.values, [&](double height) { return std::abs(height) > 20 * width; });
}

void warn_of_small_terrain(const GravitySettings& settings, const Arrays& file, const io::Variable& elevation,
                           const Arrays::Grid& grid) {
  if (grid.values.empty()) return;
  const double width =
      std::max(grid.eastings.back() - grid.eastings.front(), grid.northings.back() - grid.northings.front());
  const bool are_steps_short =
      width < 5 * static_cast<double>(std::max(grid.eastings.size(), grid.northings.size()) - 1);
  if (width <= 360 && are_steps_short && !file.has_units_along(elevation))
    settings.warn(concat(file.origin(), " is only ", width,
                         " m wide, if its coordinates are in metres and not in degrees ",
                         "or kilometres. Give them the attribute units, or set input.coordinates"));
}

void warn_of_depths(const GravitySettings& settings, const Arrays& file, const io::Variable& elevation,
                    const Arrays::Grid& grid) {
  const std::string name = io::to_lower(elevation.name);
  if (name.starts_with("depth") && elevation.text("positive").empty() && elevation.text("standard_name").empty() &&
      std::ranges::none_of(grid.values, [](double height) { return height < 0; }))
    settings.warn(concat(file.origin(), ": ", elevation.name,
                         " is taken as a height. If it counts downward, give it the ",
                         "attribute positive = \"down\""));
}

struct Layer {
  gravity::Terrain terrain;
  std::vector<double> densities;
  bool is_geographic;
  std::string system;
};

Layer read_layer(const Path& path, const GravitySettings& settings) {
  const Arrays file(path, settings);
  const io::Variable& elevation = file.find_grid("elevation", {"surface", "topography", "z", "height", "band1"});
  Arrays::Grid surface = file.read_grid(elevation, "m", Codes::heights).ascending();
  if (!surface.is_geographic && settings.is_geographic != false) {
    if (is_in_degrees(surface))
      fail(file.origin(), ": its points are ", surface.eastings[1] - surface.eastings[0],
           R"( apart, which seems to be in degrees; set input.coordinates = "geographic" or "projected")");
    warn_of_small_terrain(settings, file, elevation, surface);
  }
  warn_of_depths(settings, file, elevation, surface);
  const auto beside = [&](const io::Variable* variable, std::string_view units, Codes codes,
                          std::vector<double> otherwise) {
    return variable != nullptr ? file.read_on(surface, *variable, units, codes) : std::move(otherwise);
  };
  // A key overrides the file's grid.
  const io::Variable* reference = settings.reference_height ? nullptr : file.find("reference");
  const io::Variable* density = settings.density ? nullptr : file.find("density");
  std::vector<double> densities = beside(density, "kg m-3", Codes::values, {}),
                      references = beside(reference, "m", Codes::heights, {settings.reference_height.value_or(0)});
  gravity::Terrain terrain{edges_round(surface.eastings, file.origin(), "easting"),
                           edges_round(surface.northings, file.origin(), "northing"), std::move(surface.values),
                           std::move(references)};
  densities =
      terrain_density(terrain, settings.density.value_or(usual_density), std::move(densities), settings.density_below);
  return {std::move(terrain), std::move(densities), surface.is_geographic, file.system()};
}

gravity::Relief overlay_layers(const Layer& first, const GravitySettings& settings) {
  gravity::Relief relief{first.is_geographic};
  const auto add = [&](const Layer& layer, const Path& path) {
    io::require_memory(300 * static_cast<double>(layer.densities.size() + relief.columns.size()), path.string());
    naming(path.string(), [&] { relief.overlay(layer.terrain, layer.densities); });
  };
  add(first, settings.terrains[0]);
  for (const Path& path : std::span(settings.terrains).subspan(1)) {
    const Layer layer = read_layer(path, settings);
    if (layer.is_geographic != first.is_geographic)
      fail(path.string(), ": it is in ", layer.is_geographic ? "degrees" : "metres", ", unlike ",
           settings.terrains[0].string(), "; expected all terrains in the same coordinates");
    if (!layer.is_geographic && !layer.system.empty() && !first.system.empty() && layer.system != first.system)
      settings.warn(concat(path.string(), " names another projection than ", settings.terrains[0].string(),
                           ", but their coordinates are taken as alike"));
    const auto step = [](const Layer& each) { return each.terrain.x_edges[1] - each.terrain.x_edges[0]; };
    if (step(layer) > 1.5 * step(first))
      settings.warn(concat(path.string(), " is coarser than ", settings.terrains[0].string(),
                           ", which it replaces. input.terrain goes from coarse to fine"));
    add(layer, path);
  }
  return relief;
}

}  // namespace

BodyInput open_terrain(const GravitySettings& settings) {
  Layer first = read_layer(settings.terrains[0], settings);
  const std::array extent{first.terrain.x_edges.front(), first.terrain.x_edges.back(), first.terrain.y_edges.front(),
                          first.terrain.y_edges.back()};
  const std::string origin =
      settings.terrains[0].string() + (settings.terrains.size() > 1 ? " and the finer grids" : "");
  const bool is_relief = first.is_geographic || settings.relief.level || std::isfinite(settings.relief.radius);
  BodyInput body{origin, 0, true, false, nullptr, nullptr};
  if (is_relief) {
    body.relief = std::make_shared<const gravity::Relief>(overlay_layers(first, settings));
    body.cells = body.relief->columns.size();
  } else if (settings.terrains.size() > 1) {
    gravity::Relief merged = overlay_layers(first, settings);
    body = from_grid(origin, {std::move(merged.columns), {std::move(merged.density)}}, true, false);
  } else {
    body = from_grid(origin, {std::move(first.terrain), {std::move(first.densities)}}, true, false);
  }
  body.extent = extent;
  body.system = first.system;
  return body;
}

}  // namespace geokos::driver
