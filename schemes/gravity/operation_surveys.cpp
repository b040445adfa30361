#include "operation_surveys.hpp"

#include "geokos/gravity/relief.hpp"
#include "geokos/io/files.hpp"
#include "geokos/io/gaps.hpp"
#include "geokos/io/projection.hpp"
#include "geokos/io/raster.hpp"
#include "geokos/io/text.hpp"
#include "geokos/io/ubc.hpp"
#include "operation_inputs.hpp"

namespace geokos::c {
namespace {

std::string require_text(Arguments& arguments, std::string_view name) {
  arguments.require(name);
  return std::string(*arguments.text(name));
}

std::string text_at(const std::string& path) { return io::read_text(path, 4'000'000'000); }

}  // namespace

void read_grid_file(const HostCall& call) {
  const std::string path = require_text(call.arguments, "path");
  io::Raster raster = io::read_raster(path);
  io::mark_gaps(raster.values, call.arguments.number("missing_value"), io::Codes::heights, path);
  call.give("values", {raster.columns, raster.rows}, raster.values.data());
  call.give("frame", std::vector{raster.first, raster.column_step, raster.row_step});
  call.give("heights", raster.heights);
  call.give("map_units", {static_cast<double>(raster.map_units)});
  for (const auto& [name, text] : {std::pair{"units", &raster.units}, {"system", &raster.system}})
    call.give(name, std::vector<double>(text->begin(), text->end()));
}

void read_mesh_file(const HostCall& call) {
  const std::string path = require_text(call.arguments, "path"), text = text_at(path);
  const bool is_octree = io::looks_like_ubc_octree(text);
  std::vector<std::string> warnings;
  const io::UbcMesh mesh = is_octree ? io::UbcMesh{} : io::parse_ubc_mesh(text, path, &warnings);
  call.give("prisms", is_octree ? io::parse_ubc_octree(text, path).prisms() : gravity::Prisms{});
  call.give("x_edges", mesh[0]), call.give("y_edges", mesh[1]), call.give("z_edges", mesh[2]);
  call.warning = io::join(warnings, "; ");
}

void read_model_file(const HostCall& call) {
  const std::string path = require_text(call.arguments, "path"), text = text_at(path);
  const auto count = [&](std::string_view name) {
    return static_cast<std::size_t>(call.arguments.integer(name, 1, 1 << 30).value_or(1));
  };
  const std::array counts{count("nx"), count("ny"), count("nz")};
  std::vector<double> values = io::holds_ubc_vectors(text, counts[0] * counts[1] * counts[2])
                                   ? io::parse_ubc_vectors(text, path, counts)
                                   : io::parse_ubc_model(text, path, counts);
  io::mark_gaps(values, call.arguments.number("missing_value"), io::Codes::values, path);
  call.give("values", values);
}

void read_survey_file(const HostCall& call) {
  const std::string path = require_text(call.arguments, "path");
  const auto missing_value = call.arguments.number("missing_value");
  const io::UbcObservations file = io::parse_ubc_observations(text_at(path), path, missing_value);
  std::vector<double> components, values, deviations, field;
  for (const std::string& name : file.components)
    components.push_back(static_cast<double>(*gravity::find_component(name)));
  for (const std::vector<double>& column : file.values) values.insert(values.end(), column.begin(), column.end());
  for (const std::vector<double>& column : file.deviations)
    deviations.insert(deviations.end(), column.begin(), column.end());
  io::mark_gaps(values, missing_value, io::Codes::values, path);
  io::mark_gaps(deviations, missing_value, io::Codes::declared, path);
  if (const auto& main = file.main_field)
    field = {main->inclination, main->declination, main->strength, main->projection_inclination,
             main->projection_declination};
  call.give("stations", file.positions), call.give("directions", file.directions);
  call.give("components", components), call.give("values", values), call.give("deviations", deviations),
      call.give("main_field", field);
}

void project_points(const HostCall& call) {
  std::vector<gravity::Point> points = read_points(call.arguments.require("stations"));
  gravity::check_geographic(points);
  io::project(points, io::projection_named(require_text(call.arguments, "projection"), points));
  call.give("projected", points);
}

void make_mesh_round(const HostCall& call) {
  Arguments& arguments = call.arguments;
  const std::vector<double> cell = read_list(arguments, "cell");
  if (cell.size() != 1 && cell.size() != 3)
    fail("cell has ", cell.size(), " values; expected 1, or 3 for east, north and up");
  const Argument* topography = arguments.find("topography");
  const gravity::MeshPlan plan{{cell.front(), cell[cell.size() / 2], cell.back()},
                               arguments.number("depth").value_or(NAN),
                               arguments.number("padding").value_or(0),
                               arguments.number("top")};
  const gravity::Mesh mesh =
      mesh_round(read_points(arguments.require("stations")), plan,
                 topography != nullptr ? read_points(*topography) : std::vector<gravity::Point>{});
  call.give("x_edges", mesh.x_edges), call.give("y_edges", mesh.y_edges), call.give("z_edges", mesh.z_edges);
}

void find_normal_gravity(const HostCall& call) {
  const std::vector<gravity::Point> stations = read_points(call.arguments.require("stations"));
  gravity::check_geographic(stations);
  std::vector<double> values(stations.size());
  std::ranges::transform(stations, values.begin(),
                         [](const gravity::Point& at) { return gravity::normal_gravity(at[1], at[2]); });
  call.give("normal_gravity", values);
}

void overlay_terrain(const HostCall& call) {
  Arguments& arguments = call.arguments;
  gravity::Relief relief{arguments.flag("geographic").value_or(false), read_prisms(arguments.require("prisms")),
                         read_list(arguments, "density")};
  check(relief);
  gravity::Terrain terrain = read_terrain(arguments);
  io::mark_gaps(terrain.surface, arguments.number("missing_value"), io::Codes::heights, "the terrain");
  relief.overlay(terrain,
                 terrain_density(terrain, arguments.number("rock").value_or(NAN), {}, arguments.number("below")));
  call.give("columns", relief.columns), call.give("densities", relief.density);
}

}  // namespace geokos::c
