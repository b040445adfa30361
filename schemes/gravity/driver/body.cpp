#include "body.hpp"

#include <algorithm>

#include "geokos/gravity/salt_dome.hpp"
#include "grids.hpp"

namespace geokos::driver {
namespace {

using gravity::Mesh;
using gravity::Terrain;

template <class Value>
std::vector<Value> some_of(const std::vector<Value>& values, std::size_t first, std::size_t count) {
  return values.empty() ? values : std::vector<Value>(values.begin() + first, values.begin() + first + count);
}

/// Along its slowest axis.
Body slice(const Body& whole, std::size_t index, std::size_t parts) {
  const auto cut = [&](const std::vector<double>& edges, std::vector<double>& kept) {
    const ItemRange own = ItemRange{0, edges.size() - 1}.piece(index, parts);
    const std::size_t each = cell_count(whole.model) / std::max<std::size_t>(edges.size() - 1, 1);
    kept = some_of(edges, own.first, own.count + 1);
    return ItemRange{own.first * each, own.count * each};
  };
  Body part{whole.model};
  ItemRange cells;
  if (auto* mesh = std::get_if<Mesh>(&part.model)) {
    cells = cut(mesh->z_edges, mesh->z_edges);
  } else {
    auto& layer = std::get<Terrain>(part.model);
    cells = cut(layer.y_edges, layer.y_edges);
    layer.surface = some_of(layer.surface, cells.first, cells.count);
    if (layer.reference.size() > 1) layer.reference = some_of(layer.reference, cells.first, cells.count);
  }
  part.properties = {some_of(whole.properties.density, cells.first, cells.count),
                     some_of(whole.properties.magnetization, cells.first, cells.count)};
  return part;
}

/// A file's density and magnetization, either of which may be missing.
struct StoredProperties {
  const io::Variable *density, *magnetization;

  StoredProperties(const Arrays& file, bool are_needed)
      : density(file.find("density")), magnetization(file.find("magnetization")) {
    if (magnetization == nullptr && are_needed) density = &file.require("density");
  }

  /// values(variable, components, units) reads one.
  [[nodiscard]] gravity::Properties read(const auto& values) const {
    gravity::Properties properties;
    if (density != nullptr) properties.density = values(*density, 1, "kg m-3");
    if (magnetization != nullptr) properties.magnetization = in_rows<3>(values(*magnetization, 3, "A m-1"));
    return properties;
  }
};

/// NaN is an error in a list, unless the user has said that it has gaps.
BodyInput open_prisms(const Arrays& file, bool needs_properties, bool has_gaps) {
  const io::Variable& prisms = file.require("prisms");
  file.require_shape(prisms, {Arrays::any_size, 6});
  const std::size_t count = prisms.shape()[0];
  const StoredProperties stored(file, needs_properties);
  if (stored.density != nullptr) file.require_shape(*stored.density, {count});
  if (stored.magnetization != nullptr) file.require_shape(*stored.magnetization, {count, 3});
  const auto read = [=, &prisms](std::size_t index, std::size_t parts) {
    const ItemRange own = ItemRange{0, count}.piece(index, parts);
    const auto values = [&](const io::Variable& variable, std::size_t, std::string_view units) {
      std::vector<double> found = file.read(variable, units, Codes::values, own);
      if (has_gaps) std::ranges::replace_if(found, [](double value) { return std::isnan(value); }, 0);
      return found;
    };
    const auto body =
        std::make_shared<const Body>(Body{in_rows<6>(file.read(prisms, "m", Codes::none, own)), stored.read(values)});
    naming(file.origin(), [&] {
      check(body->model, own.first);
      check(body->properties, own.count, own.first);
    });
    return body;
  };
  return {file.origin(), count, stored.density != nullptr, stored.magnetization != nullptr, nullptr, read};
}

BodyInput open_stored_mesh(const Arrays& file, bool needs_properties) {
  const std::array edges{file.read_edges(0), file.read_edges(1), file.read_edges(2)};
  const Mesh mesh{edges[0].values, edges[1].values, edges[2].values};
  const StoredProperties stored(file, needs_properties);
  const auto values = [&](const io::Variable& variable, std::size_t components, std::string_view units) {
    return file.read_cells(variable, edges, components, units, Codes::values);
  };
  return from_grid(file.origin(), {mesh, stored.read(values)}, stored.density != nullptr,
                   stored.magnetization != nullptr);
}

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

void warn_of_doubtful_terrain(const GravitySettings& settings, const Arrays& file, const io::Variable& elevation,
                              const Arrays::Grid& grid) {
  if (grid.values.empty()) return;
  const double width =
      std::max(grid.eastings.back() - grid.eastings.front(), grid.northings.back() - grid.northings.front());
  const bool are_steps_short =
      width < 5 * static_cast<double>(std::max(grid.eastings.size(), grid.northings.size()) - 1);
  if (width <= 360 && are_steps_short && !file.has_units_along(elevation))
    settings.warn(concat(file.origin(), " is only ", width,
                         " m wide, if its coordinates are in metres and not in degrees ",
                         "or kilometres. Give them the attribute units"));
  const std::string name = io::to_lower(elevation.name);
  if (name.starts_with("depth") && elevation.text("positive").empty() && elevation.text("standard_name").empty() &&
      std::ranges::none_of(grid.values, [](double height) { return height < 0; }))
    settings.warn(concat(file.origin(), ": ", elevation.name,
                         " is taken as a height. If it counts downward, give it the ",
                         "attribute positive = \"down\""));
}

BodyInput open_terrain(const GravitySettings& settings) {
  const Arrays file(settings.terrain, settings);
  const io::Variable& elevation = file.find_grid("elevation", {"surface", "topography", "z", "height", "band1"});
  Arrays::Grid surface = file.read_grid(elevation, "m", Codes::heights).ascending();
  if (is_in_degrees(surface))
    fail(file.origin(), ": its points are ", surface.eastings[1] - surface.eastings[0],
         " apart, which seems to be in degrees; expected coordinates projected to metres");
  warn_of_doubtful_terrain(settings, file, elevation, surface);
  const auto beside = [&](const io::Variable* variable, std::string_view units, Codes codes,
                          std::vector<double> otherwise) {
    return variable != nullptr ? file.read_on(surface, *variable, units, codes) : std::move(otherwise);
  };
  // A key overrides the file's grid.
  const io::Variable* reference = settings.reference_height ? nullptr : file.find("reference");
  const io::Variable* density = settings.density ? nullptr : file.find("density");
  std::vector<double> densities = beside(density, "kg m-3", Codes::values, {}),
                      references = beside(reference, "m", Codes::heights, {settings.reference_height.value_or(0)});
  Terrain layer{edges_round(surface.eastings, file.origin(), "easting"),
                edges_round(surface.northings, file.origin(), "northing"), std::move(surface.values),
                std::move(references)};
  densities =
      terrain_density(layer, settings.density.value_or(usual_density), std::move(densities), settings.density_below);
  return from_grid(file.origin(), {std::move(layer), {std::move(densities)}}, true, false);
}

}  // namespace

BodyInput from_grid(const std::string& origin, Body body, bool has_density, bool has_magnetization) {
  const std::size_t cells = cell_count(body.model);
  io::require_memory(static_cast<double>(cells), origin);
  body.is_air.resize(cells);
  const auto empty_if_nan = [&](std::size_t cell, double& value) {
    if (std::isnan(value)) std::tie(body.is_air[cell], value) = std::pair(1, 0);
  };
  for (std::size_t i = 0; i < body.properties.density.size(); ++i) empty_if_nan(i, body.properties.density[i]);
  for (std::size_t i = 0; i < body.properties.magnetization.size(); ++i) {
    for (double& value : body.properties.magnetization[i]) empty_if_nan(i, value);
  }
  naming(origin, [&] {
    check(body.model);
    check(body.properties, cells);
  });
  const auto whole = std::make_shared<const Body>(std::move(body));
  return {origin, cells, has_density, has_magnetization, whole, [whole](std::size_t index, std::size_t parts) {
            return parts == 1 ? whole : std::make_shared<const Body>(slice(*whole, index, parts));
          }};
}

std::vector<io::Dimension> BodyInput::dimensions() const {
  if (!grid) return {{"prism", cells}};
  if (mesh() != nullptr) return {{"z", mesh()->cells(2)}, {"y", mesh()->cells(1)}, {"x", mesh()->cells(0)}};
  const auto& layer = std::get<Terrain>(grid->model);
  return {{"y", layer.y_edges.size() - 1}, {"x", layer.x_edges.size() - 1}};
}

BodyInput open_body(const GravitySettings& settings, const std::optional<io::MainField>& main_field, bool is_magnetic) {
  if (settings.is_case) {
    const gravity::SaltDome dome = gravity::SaltDome().coarsened(settings.coarsening);
    io::require_memory(100.0 * static_cast<double>(dome.nx * dome.ny * dome.nz), "the built-in case");
    return from_grid("the built-in case 'salt_dome'", {dome.mesh(), {dome.density()}}, true, false);
  }
  if (!settings.mesh.empty()) return open_ubc(settings, main_field, is_magnetic);
  if (!settings.terrain.empty()) return open_terrain(settings);
  const Arrays file(settings.file, settings);
  const bool is_mesh = file.find("prisms") == nullptr && file.find("x_edges") != nullptr;
  return is_mesh ? open_stored_mesh(file, !settings.inversion)
                 : open_prisms(file, !settings.inversion, settings.missing_value.has_value());
}

}  // namespace geokos::driver
