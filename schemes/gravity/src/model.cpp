#include "geokos/gravity/model.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>

#include "geokos/core/error.hpp"

namespace geokos::gravity {
namespace {

constexpr double farthest = 1e12;            // the kernels raise distances to the 23rd power
constexpr std::size_t most_items = 1 << 30;  // they are counted in ints
constexpr const char* expected_coordinate = "; expected a finite number of metres, below 1e12";

bool is_coordinate(double value) { return std::abs(value) <= farthest; }

std::size_t cells_between(const std::vector<double>& edges) { return edges.empty() ? 0 : edges.size() - 1; }

void check_edges(const char* name, const std::vector<double>& edges) {
  if (edges.empty()) fail(name, " is empty; expected one more edge than there are cells");
  for (std::size_t i = 0; i < edges.size(); ++i) {
    if (!is_coordinate(edges[i])) fail(name, "[", i, "] is ", edges[i], expected_coordinate);
    if (i > 0 && edges[i] < edges[i - 1]) {
      fail(std::setprecision(15), name, "[", i, "] is ", edges[i], ", below the ", edges[i - 1],
           " before it; expected ascending edges");
    }
  }
}

void check_prism(const Prism& prism, std::size_t number) {
  constexpr std::array sides{"west", "east", "south", "north", "bottom", "top"};
  for (std::size_t side = 0; side < sides.size(); ++side) {
    if (!is_coordinate(prism.at(side)))
      fail("prism ", number, ": ", sides.at(side), " is ", prism.at(side), expected_coordinate);
    if (side % 2 == 1 && prism.at(side - 1) > prism.at(side)) {
      fail(std::setprecision(15), "prism ", number, " has inverted bounds: ", sides.at(side - 1), " is ",
           prism.at(side - 1), " and ", sides.at(side), " is ", prism.at(side), "; expected ", sides.at(side - 1),
           " <= ", sides.at(side));
    }
  }
}

void check_heights(const char* name, const std::vector<double>& heights, std::size_t cells, std::size_t first) {
  if (heights.size() != cells) fail(name, " has ", heights.size(), " values; expected ", cells, ", one for each cell");
  for (std::size_t i = 0; i < cells; ++i) {
    if (!std::isnan(heights[i]) && !is_coordinate(heights[i]))
      fail(name, " of cell ", first + i, " is ", heights[i], expected_coordinate);
  }
}

}  // namespace

std::vector<double> terrain_density(const Terrain& terrain, double rock, std::vector<double> stored,
                                    std::optional<double> below) {
  const bool is_stored = !stored.empty();
  stored.resize(terrain.surface.size());
  for (std::size_t i = 0; i < stored.size(); ++i) {
    const double height = terrain.surface[i] - terrain.reference[i % terrain.reference.size()];
    if (!is_stored) stored[i] = height >= 0 ? rock : -rock;
    if (height < 0 && below) stored[i] = *below;
    if (std::isnan(height)) stored[i] = NAN;
  }
  return stored;
}

std::size_t cell_count(const Model& model) {
  if (const auto* mesh = std::get_if<Mesh>(&model)) return mesh->cells(0) * mesh->cells(1) * mesh->cells(2);
  if (const auto* layer = std::get_if<Terrain>(&model))
    return cells_between(layer->x_edges) * cells_between(layer->y_edges);
  return std::get<Prisms>(model).size();
}

void check(const Model& model, std::size_t first) {
  if (const auto* mesh = std::get_if<Mesh>(&model)) {
    check_edges("x_edges", mesh->x_edges);
    check_edges("y_edges", mesh->y_edges);
    check_edges("z_edges", mesh->z_edges);
  } else if (const auto* layer = std::get_if<Terrain>(&model)) {
    check_edges("x_edges", layer->x_edges);
    check_edges("y_edges", layer->y_edges);
    check_heights("the surface", layer->surface, cell_count(model), first);
    check_heights("the reference", layer->reference, layer->reference.size() == 1 ? 1 : cell_count(model), first);
  } else {
    for (std::size_t number = first; const Prism& prism : std::get<Prisms>(model)) check_prism(prism, number++);
  }
  if (cell_count(model) > most_items)
    fail("the model has ", cell_count(model), " cells; expected at most ", most_items);
}

void check(const Properties& properties, std::size_t cells, std::size_t first) {
  const auto check_size = [&](const char* name, std::size_t size) {
    if (size != 0 && size != cells) fail(name, " has ", size, " values; expected ", cells, ", one for each prism");
  };
  const auto check_value = [&](const char* name, std::size_t cell, double value) {
    if (!std::isfinite(value)) fail("prism ", first + cell, ": ", name, " is ", value, "; expected a finite number");
  };
  check_size("density", properties.density.size());
  check_size("magnetization", properties.magnetization.size());
  for (std::size_t i = 0; i < properties.density.size(); ++i) check_value("density", i, properties.density[i]);
  for (std::size_t i = 0; i < properties.magnetization.size(); ++i) {
    for (const double value : properties.magnetization[i]) check_value("magnetization", i, value);
  }
}

void check(std::span<const Point> stations) {
  if (stations.size() > most_items) fail("there are ", stations.size(), " stations; expected at most ", most_items);
  for (std::size_t i = 0; i < stations.size(); ++i) {
    const Point& at = stations[i];
    if (!std::ranges::all_of(at, is_coordinate))
      fail("station ", i, " is at (", at[0], ", ", at[1], ", ", at[2], ")", expected_coordinate);
  }
}

}  // namespace geokos::gravity
