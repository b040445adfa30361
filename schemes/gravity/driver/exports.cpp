// Results as UBC files and as a table.

#include <algorithm>

#include "run.hpp"

namespace geokos::driver {
namespace {

/// Without values or stations, it shows whether the format can hold the components.
io::UbcObservations ubc_heading(const GravityRun& run) {
  io::UbcObservations file;
  if (run.survey.is_geographic) fail("the stations are in degrees; expected output.table");
  file.components = names_of(run.components);
  if (run.survey.main_field && !std::isnan(run.survey.main_field->strength)) file.main_field = run.survey.main_field;
  return file;
}

std::string format_observations(const GravityRun& run) {
  io::UbcObservations file = ubc_heading(run);
  file.positions = run.survey.stations;
  file.values = run.result.fields;
  if (run.components == gravity::Components{gravity::Component::total_field_anomaly})
    file.directions = run.survey.directions;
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
  std::string text = run.survey.is_geographic ? "longitude (degrees),latitude (degrees),upward (m)"
                                              : "easting (m),northing (m),upward (m)";
  std::vector<std::vector<double>> columns;
  for (std::size_t place = 0; place < run.components.size(); ++place) {
    const gravity::ComponentInfo& entry = info(run.components[place]);
    text += concat(',', entry.name, " (", entry.units(), ')');
    columns.push_back(run.result.fields[place]);
    if (!run.survey.observed.contains(entry.component)) continue;
    text += concat(',', entry.name, "_residual (", entry.units(), ')');
    columns.push_back(run.residuals(place));
    if (!run.has_trend(place)) continue;
    text += concat(',', entry.name, "_regional (", entry.units(), ')');
    columns.push_back(run.regional(place));
  }
  for (const Reduction& reduction : run.reductions) {
    text += concat(',', reduction.name, " (mGal)");
    columns.push_back(run.reduced(reduction));
  }
  std::vector<const std::vector<std::string>*> kept;
  for (const auto& [heading, cells] : run.survey.other_columns) {
    std::string name = heading.name;
    const auto is_taken = [&] {
      return io::mentions(text + ',', concat(',', name, " (")) || io::mentions(text + ',', concat(',', name, ','));
    };
    if (name.ends_with("_residual") && is_taken()) continue;  // an earlier run's
    while (!name.empty() && is_taken()) name += "_input";
    text += ',' + as_cell(heading.units.empty() ? name : concat(name, " (", heading.units, ')'));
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
  const auto counts = run.body.ubc_counts();
  if (!counts || run.body.cells == 0)
    fail(key, " is for a tensor mesh with cells or an octree, and ", run.body.origin, " is none");
  if (key == "output.mesh" && run.body.octree) return [&run] { return io::format_ubc_octree(*run.body.octree); };
  if (key == "output.mesh")
    return [mesh = run.body.mesh()] { return io::format_ubc_mesh({mesh->x_edges, mesh->y_edges, mesh->z_edges}); };
  if (!run.fit && !run.body.has_density) fail(key, " is for density, and ", run.body.origin, " has none");
  const double unit = naming(
      key, [&] { return ubc_unit(run.fit ? run.fit->property : gravity::Property::density, run.survey.main_field); });
  return [&run, counts, unit] {
    std::vector<double> values = run.model_values();
    for (double& value : values) value /= unit;
    return values.size() > run.body.cells ? io::format_ubc_vectors(values, *counts)
                                          : io::format_ubc_model(values, *counts);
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
