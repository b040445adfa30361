// Results as UBC files and as a table.

#include <algorithm>

#include "run.hpp"

namespace geokos::driver {
namespace {

/// Without values or stations, it shows whether the format can hold the components.
io::UbcObservations ubc_heading(const GravityRun& run) {
  io::UbcObservations file;
  file.components = names_of(run.components);
  if (run.survey.main_field && !std::isnan(run.survey.main_field->strength)) file.main_field = run.survey.main_field;
  return file;
}

std::string format_observations(const GravityRun& run) {
  io::UbcObservations file = ubc_heading(run);
  file.positions = run.survey.stations;
  file.values = run.result.fields;
  for (const gravity::Component component : run.components) {
    const auto observed = run.survey.observed.find(component);
    if (observed != run.survey.observed.end() && !observed->second.uncertainties.empty())
      file.deviations.push_back(observed->second.uncertainties);
  }
  if (file.deviations.size() < file.values.size()) file.deviations.clear();
  return io::format_ubc_observations(file);
}

std::string as_cell(const std::string& text) {
  if (text.find_first_of(",\"\n\r#") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

std::string format_csv(const GravityRun& run) {
  std::string text = "easting (m),northing (m),upward (m)";
  std::vector<std::vector<double>> columns;
  for (std::size_t place = 0; place < run.components.size(); ++place) {
    const gravity::ComponentInfo& entry = info(run.components[place]);
    text += concat(',', entry.name, " (", entry.units(), ')');
    columns.push_back(run.result.fields[place]);
    if (!run.survey.observed.contains(entry.component)) continue;
    text += concat(',', entry.name, "_residual (", entry.units(), ')');
    columns.push_back(run.residuals(place));
  }
  std::vector<const std::vector<std::string>*> kept;
  for (const auto& [heading, cells] : run.survey.other_columns) {
    if (text.find(concat(',', heading.name, " (")) != std::string::npos) continue;  // an earlier run's result
    text += ',' + as_cell(heading.units.empty() ? heading.name : concat(heading.name, " (", heading.units, ')'));
    kept.push_back(&cells);
  }
  text += '\n';
  for (std::size_t i = 0; i < run.survey.stations.size(); ++i) {
    for (const double coordinate : run.survey.stations[i]) text += io::format_number(coordinate) + ',';
    for (const std::vector<double>& column : columns) text += io::format_number(column[i]) + ',';
    for (const auto* cells : kept) text += as_cell((*cells)[i]) + ',';
    text.back() = '\n';
  }
  return text;
}

std::function<std::string()> contents_for(const std::string& key, const GravityRun& run) {
  if (key == "output.table") return [&run] { return format_csv(run); };
  if (key == "output.observations") {
    naming(key, [&] { io::format_ubc_observations(ubc_heading(run)); });
    return [&run] { return format_observations(run); };
  }
  const gravity::Mesh* mesh = run.body.mesh();
  if (mesh == nullptr || run.body.cells == 0)
    fail(key, " is for a tensor mesh with cells, and ", run.body.origin, " is none");
  if (key == "output.mesh")
    return [mesh] { return io::format_ubc_mesh({mesh->x_edges, mesh->y_edges, mesh->z_edges}); };
  if (!run.fit && !run.body.has_density) fail(key, " is for density, and ", run.body.origin, " has none");
  return [&run, mesh] {
    std::vector<double> values = run.density();
    for (double& value : values) value /= 1000;
    return io::format_ubc_model(values, {mesh->cells(0), mesh->cells(1), mesh->cells(2)});
  };
}

}  // namespace

std::vector<Export> gravity_exports(const GravityRun& run) {
  std::vector<Export> exports;
  exports.reserve(run.settings.exports.size());
  for (const auto& [key, path] : run.settings.exports) exports.push_back({key, path, contents_for(key, run)});
  return exports;
}

}  // namespace geokos::driver
