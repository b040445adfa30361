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
  } else if (auto* prisms = std::get_if<gravity::Prisms>(&part.model)) {
    cells = ItemRange{0, prisms->size()}.piece(index, parts);
    *prisms = some_of(*prisms, cells.first, cells.count);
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

BodyInput open_tesseroids(const Arrays& file) {
  const io::Variable &tesseroids = file.require("tesseroids"), &density = file.require("density");
  file.require_shape(tesseroids, {Arrays::any_size, 6});
  file.require_shape(density, {tesseroids.shape()[0]});
  BodyInput body{file.origin(), tesseroids.shape()[0], true, false, nullptr, nullptr};
  gravity::Prisms sides = in_rows<6>(file.read(tesseroids, "m", Codes::none));
  std::vector<double> densities = file.read(density, "kg m-3", Codes::values);
  naming(file.origin(), [&] {
    body.relief =
        std::make_shared<const gravity::Relief>(gravity::relief_of_tesseroids(std::move(sides), std::move(densities)));
    check(*body.relief);
  });
  return body;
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

std::optional<std::array<std::size_t, 3>> BodyInput::ubc_counts() const {
  if (mesh() != nullptr) return std::array{mesh()->cells(0), mesh()->cells(1), mesh()->cells(2)};
  return octree ? std::optional(std::array<std::size_t, 3>{cells, 1, 1}) : std::nullopt;
}

std::vector<io::Dimension> BodyInput::dimensions() const {
  if (mesh() != nullptr) return {{"z", mesh()->cells(2)}, {"y", mesh()->cells(1)}, {"x", mesh()->cells(0)}};
  if (terrain() != nullptr) return {{"y", terrain()->y_edges.size() - 1}, {"x", terrain()->x_edges.size() - 1}};
  return {{"prism", cells}};
}

BodyInput open_body(const GravitySettings& settings, const std::optional<io::MainField>& main_field, bool is_magnetic) {
  if (settings.is_case) {
    const gravity::SaltDome dome = gravity::SaltDome().coarsened(settings.coarsening);
    io::require_memory(100.0 * static_cast<double>(dome.nx * dome.ny * dome.nz), "the built-in case");
    return from_grid("the built-in case 'salt_dome'", {dome.mesh(), {dome.density()}}, true, false);
  }
  if (!settings.mesh.empty()) return open_ubc(settings, main_field, is_magnetic);
  if (!settings.terrains.empty()) return open_terrain(settings);
  const Arrays file(settings.file, settings);
  if (file.find("tesseroids") != nullptr) return open_tesseroids(file);
  if (std::isfinite(settings.relief.radius))
    fail(file.origin(), ": gravity.terrain_radius is for terrain or tesseroids, and it has neither");
  const bool is_mesh = file.find("prisms") == nullptr && file.find("x_edges") != nullptr;
  return is_mesh ? open_stored_mesh(file, !settings.inversion)
                 : open_prisms(file, !settings.inversion, settings.missing_value.has_value());
}

}  // namespace geokos::driver
