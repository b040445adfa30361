// An inversion's keys and files, as the library takes them.

#include <algorithm>

#include "grids.hpp"
#include "run.hpp"

namespace geokos::driver {
namespace {

bool lies_on(const Arrays::Grid& grid, const gravity::Terrain& terrain) {
  const auto fall_between = [](const std::vector<double>& points, const std::vector<double>& edges) {
    return std::ranges::equal(points, std::span(edges).first(edges.size() - 1), std::greater()) &&
           std::ranges::equal(points, std::span(edges).subspan(1), std::less());
  };
  return fall_between(grid.eastings, terrain.x_edges) && fall_between(grid.northings, terrain.y_edges);
}

struct CellFiles {
  const GravitySettings& settings;
  const BodyInput& body;
  const Survey& survey;
  gravity::Property property;
};

/// From a UBC model, or from an HDF5 or netCDF file: its variable `name`, else the one that is named as the property.
std::vector<double> read_per_cell(const Path& path, const std::string& name, const CellFiles& files) {
  const auto& [settings, body, survey, property] = files;
  const bool is_flag = name == "active" || name == "fixed";
  if (!io::is_hdf5_or_netcdf(path)) {
    if (!body.ubc_counts())
      fail(path.string(), ": a UBC model needs a mesh; expected an HDF5 or netCDF file for gravity.inversion.", name);
    if (is_flag) return read_ubc_model(path, body, settings);
    std::vector<double> values = read_ubc_property(path, body, property, survey.main_field, settings);
    // UBC's third part points down, which leaves in doubt which way a bound on it holds.
    if (values.size() > body.cells && name != "reference")
      fail(path.string(),
           ": it has vectors; expected one bound for each cell, or an HDF5 or netCDF file of east, north and up");
    return values;
  }
  const Arrays file(path, settings);
  const io::Variable& variable =
      file.require(!is_flag && file.find(name) == nullptr ? std::string(gravity::name(property)) : name);
  const std::string_view units = is_flag ? "1" : units_of(property);
  const Codes codes = name == "reference" ? Codes::values : Codes::declared;  // a bound may be as large as a code
  if (!is_flag && property == gravity::Property::magnetization &&
      variable.dimensions.size() > body.dimensions().size()) {
    if (body.mesh() == nullptr) file.require_shape(variable, {body.cells, 3});
    const auto rows = in_rows<3>(
        body.mesh() != nullptr ? file.read_cells(variable, file.edges_for(variable, *body.mesh()), 3, units, codes)
                               : file.read(variable, units, codes));
    std::vector<double> parts(3 * rows.size());
    for (std::size_t n = 0; n < parts.size(); ++n) parts[n] = rows[n % rows.size()].at(n / rows.size());
    return parts;
  }
  if (body.mesh() != nullptr) return file.read_cells(variable, file.edges_for(variable, *body.mesh()), 1, units, codes);
  if (body.terrain() != nullptr && file.has_coordinates(variable)) {
    const Arrays::Grid grid = file.read_grid(variable, units, codes).ascending();
    if (!lies_on(grid, *body.terrain()))
      fail(file.origin(), ": ", variable.name, " is not on the grid of ", body.origin,
           "; expected a point in each column");
    return grid.values;
  }
  file.require_shape(variable, io::Variable{name, body.dimensions()}.shape());
  return file.read(variable, units, codes);
}

void choose_fixed_cells(const CellFiles& files, gravity::InversionSettings& fit) {
  fit.fixed.resize(files.body.cells);
  const Path& path = files.settings.inversion->fixed;
  if (path.empty()) return;
  for (std::size_t i = 0; const double flag : read_per_cell(path, "fixed", files)) {
    if (flag != 0 && flag != 1 && !std::isnan(flag))
      fail(path.string(), ": found ", flag,
           "; expected 1 for a fixed cell and 0 for a free one. A file of UBC's flags is for gravity.inversion.active");
    fit.fixed[i++] = flag == 1 ? 1 : 0;
  }
}

/// A cell flagged -1 keeps the reference, as in UBC's programs.
void choose_active_cells(const CellFiles& files, gravity::InversionSettings& fit) {
  const auto& [settings, body, survey, property] = files;
  fit.active.assign(body.cells, 1);
  for (std::size_t i = 0; body.grid && i < body.cells; ++i) fit.active[i] = 1 - body.grid->is_air[i];
  const Path& path = settings.inversion->active;
  if (path.empty()) return;
  const std::vector<double> flags = read_per_cell(path, "active", files);
  std::size_t emptied = 0;
  for (std::size_t i = 0; i < body.cells; ++i) {
    const double reference = fit.reference[i % fit.reference.size()];
    if (flags[i] == 0 || std::isnan(flags[i])) {
      if (flags[i] == 0 && fit.active[i] != 0 && std::abs(reference) > 0) ++emptied;
      fit.active[i] = 0;
    } else if (flags[i] == -1) {
      fit.fixed[i] = 1;
    } else if (flags[i] != 1) {
      fail(path.string(), ": found ", flags[i],
           "; expected 1 for an active cell, 0 for one without mass, and -1 for one that keeps the reference");
    }
  }
  if (emptied > 0 && !io::is_hdf5_or_netcdf(path))
    settings.warn(concat(path.string(), ": 0 leaves ", emptied, " of the reference's cells without mass, where UBC's ",
                         "programs keep its density. Flag them -1 to keep it"));
}

void choose_observations(const InversionKeys& keys, const Survey& survey, FitInput& fit) {
  gravity::Components offered = keys.components.value_or(gravity::Components{});
  if (offered.empty() && !survey.observed.empty()) offered = {survey.observed.begin()->first};  // gravity comes first
  fit.property = keys.settings.property_for(offered);
  const bool wants_magnetic = fit.property != gravity::Property::density;
  for (const gravity::Component component : keys.components.value_or(gravity::Components{})) {
    if (!survey.observed.contains(component))
      fail(survey.origin, ": gravity.inversion.components has ", info(component).name,
           ", but there is no such observation");
  }
  for (const auto& [component, observed] : survey.observed) {
    if (keys.components ? std::ranges::count(*keys.components, component) == 0
                        : is_magnetic(component) != wants_magnetic)
      continue;
    for (std::size_t i = 0; i < observed.values.size(); ++i) {
      if (std::isnan(observed.values[i]) || (!observed.uncertainties.empty() && observed.uncertainties[i] > 0))
        continue;
      fail(survey.origin, ": ", info(component).name, " at station ", i,
           " has no uncertainty above 0; expected one in the file, or input.uncertainty.", info(component).name);
    }
    fit.components.push_back(component);
    fit.observed.values.push_back(observed.values);
    fit.observed.uncertainties.emplace_back(observed.uncertainties).resize(observed.values.size());
  }
  if (fit.components.empty())
    fail(survey.origin, ": it has no observed ", wants_magnetic ? "magnetic field" : "gravity",
         "; [gravity.inversion] needs some, to find ", name(fit.property));
}

}  // namespace

FitInput prepare_fit(const GravitySettings& settings, const BodyInput& body, const Survey& survey,
                     std::vector<gravity::Point> topography) {
  const InversionKeys& keys = *settings.inversion;
  if (body.relief)
    fail(body.origin,
         ": an inversion needs a flat model that is the same for all stations; expected a mesh, prisms, or terrain in "
         "metres");
  FitInput fit{{}, {}, keys.settings};
  choose_observations(keys, survey, fit);
  const auto unknowns = static_cast<double>(body.cells * values_per_cell(fit.property));
  const double matrix_bytes = settings.method == gravity::Method::matrix
                                  ? 4 * unknowns * static_cast<double>(survey.stations.size() * fit.components.size())
                                  : 0;
  io::require_memory(400 * unknowns + matrix_bytes, "the inversion");
  fit.settings.property = fit.property;
  fit.settings.couples_prisms = body.octree != nullptr;
  fit.settings.below_stations =
      keys.settings.below_stations || (settings.mesh_plan && !settings.mesh_plan->top && topography.empty());
  fit.settings.topography = std::move(topography);
  for (int axis = 0; survey.main_field && axis < 3; ++axis)
    fit.settings.inducing_field.at(axis) =
        survey.main_field->strength *
        gravity::direction(survey.main_field->inclination, survey.main_field->declination).at(axis);

  const CellFiles files{settings, body, survey, fit.property};
  const auto per_cell = [&](const std::string& name, const NumberOrFile& given) {
    const auto* path = std::get_if<Path>(&given);
    return path != nullptr ? read_per_cell(*path, name, files) : std::vector{std::get<double>(given)};
  };
  fit.settings.reference = per_cell("reference", keys.reference);
  if (std::holds_alternative<Path>(keys.reference) &&
      fit.settings.reference.size() != body.cells * values_per_cell(fit.property))
    fail(std::get<Path>(keys.reference).string(),
         ": it has one number for each cell; expected three, as the reference of a magnetization");
  if (!survey.directions.empty() && fit.settings.weighting == gravity::Weighting::depth)
    settings.warn(R"(depth means little for borehole data; set gravity.inversion.weighting = "sensitivity")");
  fit.settings.lower = per_cell("lower", keys.lower.value_or(usual_lower_bound(fit.property)));
  fit.settings.upper = per_cell("upper", keys.upper);
  choose_fixed_cells(files, fit.settings);
  choose_active_cells(files, fit.settings);
  for (const auto* values : {&fit.settings.reference, &fit.settings.lower, &fit.settings.upper}) {
    for (std::size_t n = 0; values->size() >= body.cells && body.cells > 0 && n < values->size(); ++n) {
      if (std::isnan((*values)[n])) fit.settings.active[n % body.cells] = 0;
    }
  }
  return fit;
}

}  // namespace geokos::driver
