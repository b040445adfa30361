#pragma once
// Meshes and models in UBC's text formats.

#include "body.hpp"

namespace geokos::driver {

/// With input.mesh and input.model.
BodyInput open_ubc(const GravitySettings& settings, const std::optional<io::MainField>& main_field, bool is_magnetic);

/// Air and gaps are NaN.
std::vector<double> read_ubc_model(const Path& path, const gravity::Mesh& mesh, const GravitySettings& settings);
/// In kg/m3, from g/cm3.
std::vector<double> read_ubc_density(const Path& path, const gravity::Mesh& mesh, const GravitySettings& settings);

}  // namespace geokos::driver
