// Meshes and models in UBC's text formats.

#include <algorithm>

#include "body.hpp"
#include "grids.hpp"

namespace geokos::driver {
namespace {

/// In kg/m3, UBC's code for air is a usual contrast too. It counts as air only where air can be: above the ground.
std::vector<double> read_si_density(const Path& path, const BodyInput& mesh, const GravitySettings& settings) {
  std::vector<double> values = read_ubc_model(path, mesh, settings, std::nullopt);
  const auto coded = static_cast<std::size_t>(std::ranges::count(values, io::ubc_air));
  if (settings.missing_value || coded == 0) return values;
  const std::size_t layer = mesh.octree ? values.size() : mesh.mesh()->cells(0) * mesh.mesh()->cells(1);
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

BodyInput read_ubc_mesh(const GravitySettings& settings) {
  const std::string origin = settings.mesh.string();
  if (io::is_hdf5_or_netcdf(settings.mesh))
    fail(origin, ": input.mesh is for UBC meshes; give this file as input.file");
  const std::string text = io::read_text(settings.mesh, most_text_bytes);
  if (!io::looks_like_ubc_octree(text)) {
    const auto [x, y, z] = io::parse_ubc_mesh(text, origin, settings.warnings.get());
    const gravity::Mesh mesh{x, y, z};
    naming(origin, [&] { check(mesh); });
    return from_grid(origin, {mesh}, false, false);
  }
  const auto octree = std::make_shared<const io::UbcOctree>(io::parse_ubc_octree(text, origin));
  BodyInput body = from_grid(origin, {octree->prisms()}, false, false);
  body.octree = octree;
  return body;
}

/// East, north and up in each cell, from all cells' east parts and so on.
gravity::Properties as_magnetization(const std::vector<double>& parts, double factor) {
  gravity::Properties found{{}, std::vector<gravity::Point>(parts.size() / 3)};
  for (std::size_t n = 0; n < parts.size(); ++n)
    found.magnetization[n % (parts.size() / 3)].at(n / (parts.size() / 3)) = factor * parts[n];
  return found;
}

std::optional<std::vector<double>> read_ubc_vectors(const Path& path, const BodyInput& mesh,
                                                    const GravitySettings& settings) {
  const std::string text = io::read_text(path, most_text_bytes);
  if (!io::holds_ubc_vectors(text, mesh.cells)) return std::nullopt;
  std::vector<double> values = io::parse_ubc_vectors(text, path.string(), *mesh.ubc_counts());
  mark_gaps(values, settings.missing_value, Codes::values, path.string());
  return values;
}

gravity::Properties read_ubc_properties(const BodyInput& mesh, const GravitySettings& settings,
                                        const std::optional<io::MainField>& main_field, bool is_magnetic) {
  const std::string model = settings.model.string();
  const auto vectors = read_ubc_vectors(settings.model, mesh, settings);
  const bool is_susceptibility = vectors || is_magnetic || io::to_lower(settings.model.extension().string()) == ".sus";
  const std::string units = settings.model_units.value_or(is_susceptibility ? "susceptibility" : "g/cm3");
  if (vectors ? units != "susceptibility" && units != "A/m" : units == "A/m")
    fail(model, ": input.model_units is '", units, "', but its rows have ",
         vectors ? "three numbers" : "no three numbers", "; a magnetization has three");
  if (units == "A/m") return as_magnetization(*vectors, 1);
  if (units == "kg/m3") return {read_si_density(settings.model, mesh, settings)};
  if (units == "g/cm3")
    return {read_ubc_property(settings.model, mesh, gravity::Property::density, main_field, settings)};
  if (!main_field || std::isnan(main_field->strength))
    fail(model, ": susceptibility needs gravity.inclination, declination and field_strength; for a density",
         vectors ? " or A/m" : "", ", set input.model_units");
  return vectors ? as_magnetization(*vectors, ubc_unit(gravity::Property::magnetization, main_field))
                 : induced_by(*main_field, read_ubc_model(settings.model, mesh, settings), model);
}

}  // namespace

BodyInput open_ubc(const GravitySettings& settings, const std::optional<io::MainField>& main_field, bool is_magnetic) {
  BodyInput mesh = read_ubc_mesh(settings);
  if (settings.model.empty()) return mesh;
  gravity::Properties properties = read_ubc_properties(mesh, settings, main_field, is_magnetic);
  const bool has_density = properties.magnetization.empty();
  BodyInput body =
      from_grid(settings.model.string(), {mesh.grid->model, std::move(properties)}, has_density, !has_density);
  body.octree = mesh.octree;
  return body;
}

std::vector<double> read_ubc_model(const Path& path, const BodyInput& mesh, const GravitySettings& settings,
                                   std::optional<double> air) {
  std::vector<double> values =
      io::parse_ubc_model(io::read_text(path, most_text_bytes), path.string(), *mesh.ubc_counts(), air);
  mark_gaps(values, settings.missing_value, Codes::values, path.string());
  return values;
}

double ubc_unit(gravity::Property property, const std::optional<io::MainField>& main_field) {
  if (property != gravity::Property::magnetization) return property == gravity::Property::density ? 1000 : 1;
  if (!main_field || std::isnan(main_field->strength))
    fail(
        "a UBC model of vectors is relative to the main field; expected gravity.inclination, declination and "
        "field_strength");
  return gravity::induced_magnetization(1, main_field->strength);
}

std::vector<double> read_ubc_property(const Path& path, const BodyInput& mesh, gravity::Property property,
                                      const std::optional<io::MainField>& main_field, const GravitySettings& settings) {
  constexpr double denser_than_any_metal = 25;
  auto vectors = property == gravity::Property::magnetization ? read_ubc_vectors(path, mesh, settings) : std::nullopt;
  std::vector<double> values = vectors ? std::move(*vectors) : read_ubc_model(path, mesh, settings);
  const double unit = ubc_unit(property, main_field);
  for (double& value : values) {
    if (property == gravity::Property::density && std::abs(value) > denser_than_any_metal) {
      fail(path.string(), ": found a density of ", value, " g/cm3; expected one within ", denser_than_any_metal,
           ", or -100 or nan for air. For input.model in other units, set input.model_units");
    }
    value = property == gravity::Property::susceptibility && value == -1 ? NAN : value * unit;
  }
  return values;
}

}  // namespace geokos::driver
