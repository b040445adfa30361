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
  std::shared_ptr<const Body> grid;  ///< a mesh or terrain; null for a list of prisms, which is read when it is needed
  /// One of several parts: consecutive prisms, layers of a mesh, or rows of terrain.
  std::function<std::shared_ptr<const Body>(std::size_t index, std::size_t parts)> part;

  [[nodiscard]] const gravity::Mesh* mesh() const { return grid ? std::get_if<gravity::Mesh>(&grid->model) : nullptr; }
  /// Of an array with a value for each cell.
  [[nodiscard]] std::vector<io::Dimension> dimensions() const;
};

/// `main_field` turns susceptibility into magnetisation, which is what a model holds by default if it `is_magnetic`.
BodyInput open_body(const GravitySettings& settings, const std::optional<io::MainField>& main_field, bool is_magnetic);

/// Checks a mesh or terrain, and makes its NaN air.
BodyInput from_grid(const std::string& origin, Body body, bool has_density, bool has_magnetization);

/// With input.mesh and input.model, which are in UBC's text formats.
BodyInput open_ubc(const GravitySettings& settings, const std::optional<io::MainField>& main_field, bool is_magnetic);

/// Air and gaps are NaN.
std::vector<double> read_ubc_model(const Path& path, const gravity::Mesh& mesh, const GravitySettings& settings,
                                   std::optional<double> air = io::ubc_air);
/// In kg/m3, from g/cm3.
std::vector<double> read_ubc_density(const Path& path, const gravity::Mesh& mesh, const GravitySettings& settings);

}  // namespace geokos::driver
