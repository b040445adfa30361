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

/// From a UBC model, or from an HDF5 or netCDF file: its variable `name`, else its `density`.
std::vector<double> read_per_cell(const Path& path, const std::string& name, const GravitySettings& settings,
                                  const BodyInput& body) {
  const bool is_density = name != "active";
  if (!io::is_hdf5_or_netcdf(path)) {
    if (body.mesh() == nullptr)
      fail(path.string(), ": a UBC model needs a mesh; expected an HDF5 or netCDF file for gravity.inversion.", name);
    return is_density ? read_ubc_density(path, *body.mesh(), settings) : read_ubc_model(path, *body.mesh(), settings);
  }
  const Arrays file(path, settings);
  const io::Variable& variable = file.require(is_density && file.find(name) == nullptr ? "density" : name);
  const char* units = is_density ? "kg m-3" : "1";
  const Codes codes = name == "reference" ? Codes::values : Codes::declared;  // a bound may be as large as a code
  if (body.mesh() != nullptr) return file.read_cells(variable, file.edges_for(variable, *body.mesh()), 1, units, codes);
  if (body.grid && file.has_coordinates(variable)) {
    const Arrays::Grid grid = file.read_grid(variable, units, codes).ascending();
    if (!lies_on(grid, std::get<gravity::Terrain>(body.grid->model)))
      fail(file.origin(), ": ", variable.name, " is not on the grid of ", body.origin,
           "; expected a point in each column");
    return grid.values;
  }
  file.require_shape(variable, io::Variable{name, body.dimensions()}.shape());
  return file.read(variable, units, codes);
}

/// A cell flagged -1 keeps the reference's density, as in UBC's programs.
void choose_active_cells(const GravitySettings& settings, const BodyInput& body, gravity::InversionSettings& fit) {
  fit.active.assign(body.cells, 1);
  for (std::size_t i = 0; body.grid && i < body.cells; ++i) fit.active[i] = 1 - body.grid->is_air[i];
  const Path& path = settings.inversion->active;
  if (path.empty()) return;
  const std::vector<double> flags = read_per_cell(path, "active", settings, body);
  if (std::ranges::count(flags, -1) > 0) {
    for (std::vector<double>* bound : {&fit.lower, &fit.upper}) bound->resize(body.cells, double{bound->front()});
  }
  std::size_t emptied = 0;
  for (std::size_t i = 0; i < body.cells; ++i) {
    const double reference = fit.reference[i % fit.reference.size()];
    if (flags[i] == 0 || std::isnan(flags[i])) {
      if (flags[i] == 0 && fit.active[i] != 0 && std::abs(reference) > 0) ++emptied;
      fit.active[i] = 0;
    } else if (flags[i] == -1) {
      fit.lower[i] = fit.upper[i] = reference;
    } else if (flags[i] != 1) {
      fail(path.string(), ": found ", flags[i],
           "; expected 1 for an active cell, 0 for one without mass, and -1 for one that keeps the reference");
    }
  }
  if (emptied > 0 && !io::is_hdf5_or_netcdf(path))
    settings.warn(concat(path.string(), ": 0 leaves ", emptied, " of the reference's cells without mass, where UBC's ",
                         "programs keep its density. Flag them -1 to keep it"));
}

}  // namespace

FitInput prepare_fit(const GravitySettings& settings, const BodyInput& body, const Survey& survey) {
  const InversionKeys& keys = *settings.inversion;
  io::require_memory(300.0 * static_cast<double>(body.cells), "the inversion");
  FitInput fit{{}, {}, keys.settings};
  for (const gravity::Component component : keys.components.value_or(gravity::Components{})) {
    if (!survey.observed.contains(component))
      fail(survey.origin, ": gravity.inversion.components has ", info(component).name,
           ", but there is no such observation");
  }
  for (const auto& [component, observed] : survey.observed) {
    if (keys.components ? std::ranges::count(*keys.components, component) == 0 : is_magnetic(component)) continue;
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
  if (fit.components.empty()) fail(survey.origin, ": it has no observed gravity; [gravity.inversion] needs some");

  const auto per_cell = [&](const std::string& name, const NumberOrFile& given) {
    const auto* path = std::get_if<Path>(&given);
    return path != nullptr ? read_per_cell(*path, name, settings, body) : std::vector{std::get<double>(given)};
  };
  fit.settings.reference = per_cell("reference", keys.reference);
  fit.settings.lower = per_cell("lower", keys.lower);
  fit.settings.upper = per_cell("upper", keys.upper);
  choose_active_cells(settings, body, fit.settings);
  for (const auto* values : {&fit.settings.reference, &fit.settings.lower, &fit.settings.upper}) {
    for (std::size_t i = 0; values->size() == body.cells && i < body.cells; ++i) {
      if (std::isnan((*values)[i])) fit.settings.active[i] = 0;
    }
  }
  return fit;
}

}  // namespace geokos::driver
