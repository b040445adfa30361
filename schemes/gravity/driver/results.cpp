#include <algorithm>

#include "grids.hpp"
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
  const auto add_axis = [&](int axis, bool in_degrees, const io::Dimension& dimension,
                            const std::function<std::vector<double>()>& values) {
    const std::string& name = (in_degrees ? geographic_names.at(axis) : position_names.at(axis))[0];
    arrays.push_back(
        {described(name, {dimension}, in_degrees ? axis == 0 ? "degrees_east" : "degrees_north" : "m", name), values});
    arrays.back().variable.attributes["standard_name"] =
        in_degrees ? name : concat("projection_", "xy"[axis], "_coordinate");
    if (!in_degrees && !survey.system.empty()) arrays.back().variable.attributes["projection"] = survey.system;
  };
  add_axis(0, survey.is_geographic, dimensions.back(), column(0));
  add_axis(1, survey.is_geographic, dimensions.front(), column(1));
  for (int axis = 0; axis < 2 && !survey.is_geographic && !survey.is_grid() && !survey.in_degrees.empty(); ++axis) {
    add_axis(axis, true, dimensions[0], [&survey, axis] {
      std::vector<double> values(survey.in_degrees.size());
      std::ranges::transform(survey.in_degrees, values.begin(), [&](const gravity::Point& at) { return at.at(axis); });
      return values;
    });
  }
  arrays.push_back({described("upward", dimensions, "m", "height of the station"), column(2)});
  if (survey.is_grid() || survey.is_geographic) return;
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
  } else if (const gravity::Terrain* terrain = run.body.terrain()) {
    add_axis("x", terrain->x_edges);
    add_axis("y", terrain->y_edges);
  } else if (run.body.grid) {
    arrays.push_back(
        {described("prisms", {{"prism", run.body.cells}, {"side", 6}}, "m", "west, east, south, north, bottom and top"),
         [&run] {
           std::vector<double> sides;
           for (const gravity::Prism& prism : std::get<gravity::Prisms>(run.body.grid->model))
             sides.insert(sides.end(), prism.begin(), prism.end());
           return sides;
         }});
  }
  const gravity::Property property = run.fit->property;
  std::vector<io::Dimension> dimensions = run.body.dimensions();
  if (values_per_cell(property) > 1) dimensions.push_back({"component", 3});
  arrays.push_back(
      {described(name(property), dimensions, units_of(property), concat(name(property), " found by the inversion")),
       [&run, property] {
         const std::vector<double> parts = run.model_values();
         std::vector<double> values(parts.size());
         for (std::size_t n = 0, each = values_per_cell(property); n < values.size(); ++n)
           values[n] = parts[n % each * run.body.cells + n / each];
         return values;
       }});
}

/// The file is laid out before the search, so there is room for a stage in each iteration, up to a limit.
void add_stages(const GravityRun& run, std::vector<ResultArray>& arrays) {
  const io::Dimension stage{"stage", static_cast<std::size_t>(std::clamp(run.fit->settings.max_iterations, 1, 10'000))};
  const auto add = [&](const char* name, const char* meaning, double gravity::Stage::* member) {
    arrays.push_back(
        {described(name, {stage}, "1", concat(meaning, " after each stage of the search; NaN beyond the last")),
         [&run, stage, member] {
           std::vector<double> values;
           for (const gravity::Stage& each : run.inversion->stages) values.push_back(each.*member);
           values.resize(stage.size, NAN);
           return values;
         }});
  };
  add("stage_beta", "the weight of the penalty", &gravity::Stage::beta);
  add("stage_misfit", "the misfit", &gravity::Stage::misfit);
  add("stage_norm", "the penalty without its weight", &gravity::Stage::norm);
}

}  // namespace

bool GravityRun::has_trend(std::size_t place) const {
  return fit && fit->settings.regional != gravity::Regional::none &&
         std::ranges::count(fit->components, components[place]) > 0;
}

std::vector<double> GravityRun::regional(std::size_t place) const {
  const gravity::Trend& trend =
      inversion->trends[std::ranges::find(fit->components, components[place]) - fit->components.begin()];
  std::vector<double> values(survey.stations.size());
  std::ranges::transform(survey.stations, values.begin(), [&](const gravity::Point& at) { return trend.at(at); });
  return values;
}

std::vector<double> GravityRun::residuals(std::size_t place) const {
  if (!survey.observed.contains(components[place])) return {};
  std::vector<double> values = survey.observed.at(components[place]).values;
  std::ranges::transform(values, result.fields[place], values.begin(), std::minus<>());
  if (has_trend(place)) std::ranges::transform(values, regional(place), values.begin(), std::minus<>());
  return values;
}

std::vector<double> GravityRun::reduced(const Reduction& reduction) const {
  std::vector<double> values(survey.stations.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = gravity::normal_gravity(survey.in_degrees[i][1], survey.stations[i][2]);
    if (reduction.name != "normal_gravity") values[i] = survey.absolute[i] - values[i];
  }
  if (reduction.name == "bouguer_disturbance")
    std::ranges::transform(values,
                           result.fields[std::ranges::find(components, gravity::Component::g_z) - components.begin()],
                           values.begin(), std::minus<>());
  return values;
}

std::vector<double> GravityRun::model_values() const {
  std::vector<double> values = inversion ? inversion->values() : body.grid->properties.density;
  for (std::size_t n = 0; body.grid && n < values.size(); ++n) {
    if (inversion ? inversion->active[n % body.cells] == 0 : body.grid->is_air[n] != 0) values[n] = NAN;
  }
  return values;
}

std::vector<ResultArray> result_arrays(const GravityRun& run) {
  std::vector<ResultArray> arrays;
  add_positions(run.survey, arrays);
  const auto add_field = [&](const io::Variable& variable, const std::function<std::vector<double>()>& values) {
    arrays.push_back({variable, values});
    arrays.back().variable.attributes["coordinates"] = run.survey.is_grid()       ? "upward"
                                                       : run.survey.is_geographic ? "longitude latitude upward"
                                                                                  : "easting northing upward";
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
    if (!run.has_trend(place)) continue;
    add_field(
        described(name + "_regional", run.survey.dimensions(), units, concat("the regional trend of ", name, remark)),
        [&run, place] { return run.regional(place); });
  }
  for (const Reduction& reduction : run.reductions)
    add_field(described(reduction.name, run.survey.dimensions(), "mGal", reduction.long_name),
              [&run, reduction] { return run.reduced(reduction); });
  if (run.fit) add_model(run, arrays), add_stages(run, arrays);
  return arrays;
}

}  // namespace geokos::driver
