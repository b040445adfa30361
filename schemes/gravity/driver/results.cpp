#include <algorithm>

#include "run.hpp"

namespace geokos::driver {
namespace {

using io::described;

void add_positions(const Survey& survey, std::vector<ResultArray>& arrays) {
  const auto column = [&](int axis) {
    return [&survey, axis] {
      if (survey.is_grid() && axis < 2) return axis == 0 ? survey.eastings : survey.northings;
      std::vector<double> values(survey.stations.size());
      std::ranges::transform(survey.stations, values.begin(), [&](const gravity::Point& at) { return at.at(axis); });
      return values;
    };
  };
  const std::vector<io::Dimension> dimensions = survey.dimensions();
  arrays.push_back({described("easting", {dimensions.back()}, "m", "easting"), column(0)});
  arrays.back().variable.attributes["standard_name"] = "projection_x_coordinate";
  arrays.push_back({described("northing", {dimensions.front()}, "m", "northing"), column(1)});
  arrays.back().variable.attributes["standard_name"] = "projection_y_coordinate";
  arrays.push_back({described("upward", dimensions, "m", "height of the station"), column(2)});
  if (survey.is_grid()) return;
  arrays.push_back(
      {described("stations", {dimensions[0], {"axis", 3}}, "m", "easting, northing and upward"), [&survey] {
         std::vector<double> values;
         for (const gravity::Point& at : survey.stations) values.insert(values.end(), at.begin(), at.end());
         return values;
       }});
}

void add_model(const GravityRun& run, std::vector<ResultArray>& arrays) {
  const auto add_axis = [&](const std::string& axis, const std::vector<double>& edges) {
    arrays.push_back({described(axis + "_edges", {{axis + "_edges", edges.size()}}, "m", "edges of the cells"),
                      [&edges] { return edges; }});
    arrays.push_back({described(axis, {{axis, edges.size() - 1}}, "m", "centres of the cells"), [&edges] {
                        std::vector<double> centres(edges.size() - 1);
                        for (std::size_t i = 0; i < centres.size(); ++i) centres[i] = (edges[i] + edges[i + 1]) / 2;
                        return centres;
                      }});
  };
  if (const gravity::Mesh* mesh = run.body.mesh()) {
    for (int axis = 0; axis < 3; ++axis) add_axis(std::string(1, "xyz"[axis]), mesh->edges(axis));
  } else if (run.body.grid) {
    add_axis("x", std::get<gravity::Terrain>(run.body.grid->model).x_edges);
    add_axis("y", std::get<gravity::Terrain>(run.body.grid->model).y_edges);
  }
  arrays.push_back({described("density", run.body.dimensions(), "kg m-3", "density found by the inversion"),
                    [&run] { return run.density(); }});
}

}  // namespace

std::vector<double> GravityRun::residuals(std::size_t place) const {
  if (!survey.observed.contains(components[place])) return {};
  std::vector<double> values = survey.observed.at(components[place]).values;
  std::ranges::transform(values, result.fields[place], values.begin(), std::minus<>());
  return values;
}

std::vector<double> GravityRun::density() const {
  std::vector<double> values = inversion ? inversion->density : body.grid->properties.density;
  for (std::size_t i = 0; body.grid && i < values.size(); ++i) {
    if (inversion ? inversion->active[i] == 0 : body.grid->is_air[i] != 0) values[i] = NAN;
  }
  return values;
}

std::vector<ResultArray> result_arrays(const GravityRun& run) {
  std::vector<ResultArray> arrays;
  add_positions(run.survey, arrays);
  const auto add_field = [&](const io::Variable& variable, const std::function<std::vector<double>()>& values) {
    arrays.push_back({variable, values});
    arrays.back().variable.attributes["coordinates"] = run.survey.is_grid() ? "upward" : "easting northing upward";
  };
  for (std::size_t place = 0; place < run.components.size(); ++place) {
    const gravity::ComponentInfo& entry = info(run.components[place]);
    const std::string name(entry.name);
    // UDUNITS, and so CF, has no name for the Eotvos.
    const bool is_gradient = entry.units() == "Eotvos";
    const std::string_view units = is_gradient ? "1e-9 s-2" : entry.units(), remark = is_gradient ? ", in Eotvos" : "";
    add_field(described(name, run.survey.dimensions(), units, concat(entry.long_name, remark)),
              [&run, place] { return run.result.fields[place]; });
    if (!run.survey.observed.contains(entry.component)) continue;
    add_field(
        described(name + "_residual", run.survey.dimensions(), units, concat("observed less predicted ", name, remark)),
        [&run, place] { return run.residuals(place); });
  }
  if (run.fit) add_model(run, arrays);
  return arrays;
}

}  // namespace geokos::driver
