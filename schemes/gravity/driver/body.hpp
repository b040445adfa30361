#pragma once
// The model of a gravity run, from any of its sources.

#include "keys.hpp"

namespace geokos::driver {

struct Body {
  gravity::Model model;
  gravity::Properties properties{};
  std::vector<std::uint8_t> is_air{};  ///< for a mesh or terrain: the cells that had no value, and now have 0
};

struct BodyInput {
  std::string origin;
  std::size_t cells;
  bool has_density, has_magnetization;
  std::shared_ptr<const Body> grid;  ///< null for a relief, and for a list of prisms, which is read when it is needed
  /// One of several parts: consecutive prisms, layers of a mesh, or rows of terrain.
  std::function<std::shared_ptr<const Body>(std::size_t index, std::size_t parts)> part;
  std::shared_ptr<const io::UbcOctree> octree{};  ///< if those are its cells
  std::shared_ptr<const gravity::Relief>
      relief{};                    ///< in place of parts: tesseroids, or terrain that depends on the station
  std::array<double, 4> extent{};  ///< west, east, south and north of the first terrain
  std::string system{};            ///< of a terrain's coordinates, if its file names one

  [[nodiscard]] const gravity::Mesh* mesh() const { return grid ? std::get_if<gravity::Mesh>(&grid->model) : nullptr; }
  [[nodiscard]] const gravity::Terrain* terrain() const {
    return grid ? std::get_if<gravity::Terrain>(&grid->model) : nullptr;
  }
  /// Of a UBC model on this mesh or octree.
  [[nodiscard]] std::optional<std::array<std::size_t, 3>> ubc_counts() const;
  /// Of an array with a value for each cell.
  [[nodiscard]] std::vector<io::Dimension> dimensions() const;
};

/// `main_field` turns susceptibility into magnetisation, which is what a model holds by default if it `is_magnetic`.
BodyInput open_body(const GravitySettings& settings, const std::optional<io::MainField>& main_field, bool is_magnetic);

/// Checks a mesh or terrain, and makes its NaN air.
BodyInput from_grid(const std::string& origin, Body body, bool has_density, bool has_magnetization);

/// With input.terrain.
BodyInput open_terrain(const GravitySettings& settings);

/// With input.mesh and input.model, which are in UBC's text formats.
BodyInput open_ubc(const GravitySettings& settings, const std::optional<io::MainField>& main_field, bool is_magnetic);

/// Air and gaps are NaN.
std::vector<double> read_ubc_model(const Path& path, const BodyInput& mesh, const GravitySettings& settings,
                                   std::optional<double> air = io::ubc_air);
/// In the property's own units, from those of UBC: g/cm3, or for a magnetization its ratio to the main field.
std::vector<double> read_ubc_property(const Path& path, const BodyInput& mesh, gravity::Property property,
                                      const std::optional<io::MainField>& main_field, const GravitySettings& settings);
/// The factor of that conversion. Throws if it needs the field's strength, and there is none.
double ubc_unit(gravity::Property property, const std::optional<io::MainField>& main_field);

}  // namespace geokos::driver
