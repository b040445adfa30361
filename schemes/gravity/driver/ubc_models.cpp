// Meshes and models in UBC's text formats.

#include <algorithm>

#include "body.hpp"
#include "grids.hpp"

namespace geokos::driver {
namespace {

/// In kg/m3, UBC's code for air is a usual contrast too. It counts as air only where air can be: above the ground.
std::vector<double> read_si_density(const Path& path, const gravity::Mesh& mesh, const GravitySettings& settings) {
  std::vector<double> values = read_ubc_model(path, mesh, settings, std::nullopt);
  const auto coded = static_cast<std::size_t>(std::ranges::count(values, io::ubc_air));
  if (settings.missing_value || coded == 0) return values;
  const std::size_t layer = mesh.cells(0) * mesh.cells(1);
  bool is_buried = coded == values.size();
  for (std::size_t i = 0; i + layer < values.size(); ++i)
    is_buried =
        is_buried || (values[i] == io::ubc_air && values[i + layer] != io::ubc_air && !std::isnan(values[i + layer]));
  const char* choice = "input.missing_value = -100 if it marks cells without mass, or = -99999 if it is a density";
  if (is_buried) fail(path.string(), ": found -100 kg/m3 below the ground, where it cannot be air; expected ", choice);
  settings.warn(concat(path.string(), ": -100 is taken as air in ", coded, " cells. Set ", choice));
  std::ranges::replace(values, io::ubc_air, NAN);
  return values;
}

gravity::Properties induced_by(const io::MainField& field, const std::vector<double>& susceptibilities,
                               const std::string& origin) {
  const gravity::Point along = gravity::direction(field.inclination, field.declination);
  gravity::Properties induced;
  for (const double susceptibility : susceptibilities) {
    constexpr double air = -1;  // what UBC's magnetic programs write
    if (susceptibility < air || susceptibility > 1e4)
      fail(origin, ": found a susceptibility of ", susceptibility,
           "; expected -1 to 10000, with -1, -100 or nan for air");
    const double size = susceptibility == air ? NAN : gravity::induced_magnetization(susceptibility, field.strength);
    induced.magnetization.push_back({size * along[0], size * along[1], size * along[2]});
  }
  return induced;
}

}  // namespace

BodyInput open_ubc(const GravitySettings& settings, const std::optional<io::MainField>& main_field, bool is_magnetic) {
  const std::string origin = settings.mesh.string(), model = settings.model.string();
  if (io::is_hdf5_or_netcdf(settings.mesh))
    fail(origin, ": input.mesh is for UBC meshes; give this file as input.file");
  const auto [x, y, z] = io::parse_ubc_mesh(io::read_text(settings.mesh), origin, settings.warnings.get());
  const gravity::Mesh mesh{x, y, z};
  naming(origin, [&] { check(mesh); });
  if (model.empty()) return from_grid(origin, {mesh}, false, false);
  const bool is_susceptibility = is_magnetic || io::to_lower(settings.model.extension().string()) == ".sus";
  const std::string units = settings.model_units.value_or(is_susceptibility ? "susceptibility" : "g/cm3");
  if (units != "susceptibility") {
    const auto read = units == "kg/m3" ? read_si_density : read_ubc_density;
    return from_grid(model, {mesh, {read(settings.model, mesh, settings)}}, true, false);
  }
  if (!main_field || std::isnan(main_field->strength))
    fail(model,
         ": susceptibility needs gravity.inclination, declination and field_strength; for a density, set "
         "input.model_units");
  return from_grid(model, {mesh, induced_by(*main_field, read_ubc_model(settings.model, mesh, settings), model)}, false,
                   true);
}

std::vector<double> read_ubc_model(const Path& path, const gravity::Mesh& mesh, const GravitySettings& settings,
                                   std::optional<double> air) {
  std::vector<double> values = io::parse_ubc_model(io::read_text(path, most_text_bytes), path.string(),
                                                   {mesh.cells(0), mesh.cells(1), mesh.cells(2)}, air);
  mark_gaps(values, settings.missing_value, Codes::values, path.string());
  return values;
}

std::vector<double> read_ubc_density(const Path& path, const gravity::Mesh& mesh, const GravitySettings& settings) {
  constexpr double denser_than_any_metal = 25;
  std::vector<double> values = read_ubc_model(path, mesh, settings);
  for (double& value : values) {
    if (std::abs(value) > denser_than_any_metal) {
      fail(path.string(), ": found a density of ", value, " g/cm3; expected one within ", denser_than_any_metal,
           ", or -100 or nan for air. For input.model in other units, set input.model_units");
    }
    value *= 1000;
  }
  return values;
}

}  // namespace geokos::driver
