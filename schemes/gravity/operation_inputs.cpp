#include "operation_inputs.hpp"

#include <algorithm>
#include <cstdio>

#include "geokos/core/error.hpp"
#include "geokos/io/text.hpp"

namespace geokos::c {
namespace {

template <class Row>
std::vector<Row> read_rows(const Argument& argument, std::string_view meaning) {
  const Region array = Region::of(argument);
  if (array.shape.rank != 2 || array.shape.extents[1] != std::tuple_size_v<Row>)
    fail(array.name, " has extents ", format(array.shape), "; expected (any, ", std::tuple_size_v<Row>, "): ", meaning);
  return gather<Row, double>(array, Order::last_axis);
}

std::vector<double> read_edges(Arguments& arguments, std::string_view name) {
  const Region array = Region::of(arguments.require(name));
  array.require_rank(1);
  if (array.shape.count() == 0) fail(name, " is empty; expected one more edge than there are cells");
  return gather<double>(array);
}

std::vector<double> read_shaped(const Argument& argument, const Shape& shape) {
  const Region array = Region::of(argument, shape);
  if (array.shape != Shape{shape.count()}) array.require_shape(shape);
  return gather<double>(array);
}

}  // namespace

std::vector<gravity::Point> read_points(const Argument& argument) {
  return read_rows<gravity::Point>(argument, "east, north, up");
}
gravity::Prisms read_prisms(const Argument& argument) {
  return read_rows<gravity::Prism>(argument, "west, east, south, north, bottom, top");
}

std::vector<double> read_list(Arguments& arguments, std::string_view name) {
  const Argument* found = arguments.find(name);
  if (found == nullptr) return {};
  const Region array = Region::of(*found, {1});
  array.require_rank(1);
  return gather<double>(array);
}

gravity::Terrain read_terrain(Arguments& arguments) {
  gravity::Terrain layer{read_edges(arguments, "x_edges"), read_edges(arguments, "y_edges"), {}, {}};
  const Shape cells{layer.x_edges.size() - 1, layer.y_edges.size() - 1};
  layer.surface = read_shaped(arguments.require("surface"), cells);
  const Argument& reference = arguments.require("reference");
  layer.reference = read_shaped(reference, reference.type == GEOKOS_NUMBER ? Shape{1} : cells);
  return layer;
}

ProgressBar::ProgressBar(Arguments& arguments, gravity::Request& request) {
  if (!arguments.flag("progressbar").value_or(false)) return;
  request.progress = [this](double share) { show(share); };
  show(0);
}

ProgressBar::~ProgressBar() {
  if (percent_ < 0) return;
  if (std::uncaught_exceptions() == exceptions_) show(1);
  std::fputs("\n", stderr);
}

void ProgressBar::show(double share) {
  if (static_cast<int>(100 * share) <= percent_) return;
  percent_ = static_cast<int>(100 * share);
  std::fprintf(stderr, "\r%-20.*s %3d%%", percent_ / 5, "####################", percent_);
}

GravityInputs::GravityInputs(Arguments& arguments, const Launch& launch) {
  const Argument* prisms = arguments.find("prisms");
  const Argument* surface = arguments.find("surface");
  const bool is_mesh = arguments.find("z_edges") != nullptr;
  if (std::ranges::count(std::array{prisms != nullptr, surface != nullptr, is_mesh}, true) != 1)
    fail("expected one model: prisms; or x_edges, y_edges and z_edges; or x_edges, y_edges, surface and reference");
  if (prisms != nullptr) {
    model = read_prisms(*prisms);
    cells = {gravity::cell_count(model)};
  } else if (is_mesh) {
    const gravity::Mesh mesh{read_edges(arguments, "x_edges"), read_edges(arguments, "y_edges"),
                             read_edges(arguments, "z_edges")};
    cells = {mesh.cells(0), mesh.cells(1), mesh.cells(2)};
    model = mesh;
  } else {
    gravity::Terrain layer = read_terrain(arguments);
    cells = {layer.x_edges.size() - 1, layer.y_edges.size() - 1};
    model = std::move(layer);
  }
  gravity::check(model);
  stations = read_rows<gravity::Point>(arguments.require("stations"), "easting, northing, upward");

  request.components.clear();
  request.launch = launch;
  request.method = static_cast<gravity::Method>(arguments.choice("method", gravity::method_names).value_or(0));
  request.tolerance = arguments.number("tolerance").value_or(request.tolerance);
  const auto inclination = arguments.number("inclination");
  const auto declination = arguments.number("declination");
  if (inclination.has_value() != declination.has_value())
    fail("only one of inclination and declination is given; expected both");
  if (inclination) request.main_field = gravity::direction(*inclination, *declination);
  if (const Argument* given = arguments.find("directions")) request.directions = directions = read_points(*given);
}

std::vector<double> GravityInputs::per_cell(Arguments& arguments, std::string_view name) const {
  const Argument* found = arguments.find(name);
  return found == nullptr ? std::vector<double>{} : read_shaped(*found, cells);
}

std::vector<std::uint8_t> GravityInputs::flags(Arguments& arguments, std::string_view name) const {
  std::vector<std::uint8_t> found;
  for (const double flag : per_cell(arguments, name)) {
    if (flag != 0 && flag != 1)
      fail(name, " holds ", flag, "; expected 1 for a", name == "active" ? "n " : " ", name, " cell and 0 for another");
    found.push_back(static_cast<std::uint8_t>(flag));
  }
  return found;
}

gravity::Properties GravityInputs::properties(Arguments& arguments) const {
  gravity::Properties found{per_cell(arguments, "density")};
  if (const Argument* magnetization = arguments.find("magnetization"))
    found.magnetization = read_points(*magnetization);
  return found;
}

gravity::Observations GravityInputs::observations(Arguments& arguments) {
  static const auto uncertainty_names = [] {
    std::array<std::string, gravity::all_components.size()> names;
    std::ranges::transform(gravity::all_components, names.begin(),
                           [](const auto& entry) { return concat(entry.name, "_uncertainty"); });
    return names;
  }();
  gravity::Observations observed;
  for (const gravity::ComponentInfo& entry : gravity::all_components) {
    const Argument* values = arguments.find(entry.name);
    if (values == nullptr) continue;
    request.components.push_back(entry.component);
    observed.values.push_back(read_shaped(*values, {stations.size()}));
    observed.uncertainties.push_back(read_shaped(
        arguments.require(uncertainty_names.at(static_cast<std::size_t>(entry.component))), {stations.size()}));
  }
  return observed;
}

gravity::InversionSettings GravityInputs::inversion_settings(Arguments& arguments) const {
  gravity::InversionSettings settings;
  if (const auto property = arguments.choice("property", gravity::property_names))
    settings.property = static_cast<gravity::Property>(*property);
  const gravity::Property property = settings.property_for(request.components);
  settings.lower = {usual_lower_bound(property)};
  for (const auto& [name, values] :
       {std::pair{"reference_density", &settings.reference}, {"lower", &settings.lower}, {"upper", &settings.upper}}) {
    const Argument* found = arguments.find(name);
    if (found == nullptr) continue;
    const Shape vectors{cells.count(), 3};
    const bool has_vectors = values_per_cell(property) > 1 && is_array(*found) && Region::of(*found).shape == vectors;
    *values = read_shaped(*found, found->type == GEOKOS_NUMBER ? Shape{1} : has_vectors ? vectors : cells);
  }
  const double strength = arguments.number("field_strength").value_or(0);
  for (int axis = 0; axis < 3; ++axis) settings.inducing_field.at(axis) = strength * request.main_field.at(axis);
  settings.regional = static_cast<gravity::Regional>(arguments.choice("regional", gravity::regional_names).value_or(0));
  settings.weighting =
      static_cast<gravity::Weighting>(arguments.choice("weighting", gravity::weighting_names).value_or(0));
  settings.beta = arguments.number("beta");
  if (arguments.find("smoothness") != nullptr) settings.set_smoothness(read_list(arguments, "smoothness"));
  if (arguments.find("norms") != nullptr) settings.set_norms(read_list(arguments, "norms"));
  if (const Argument* topography = arguments.find("topography")) settings.topography = read_points(*topography);
  settings.couples_prisms = arguments.flag("couples_prisms").value_or(false);
  settings.fixed = flags(arguments, "fixed");
  settings.active = flags(arguments, "active");
  settings.below_stations = arguments.flag("below_stations").value_or(settings.below_stations);
  settings.depth_exponent = arguments.number("depth_exponent");
  read_keys(arguments, settings);
  return settings;
}

gravity::Components parse_components(std::string_view names) {
  gravity::Components components;
  for (const std::string_view name : io::split(names, ", ")) {
    const auto component = gravity::find_component(name);
    if (!component) {
      std::vector<std::string> known(gravity::all_components.size());
      std::ranges::transform(gravity::all_components, known.begin(), &gravity::ComponentInfo::name);
      fail("fields holds ", io::quote(name), io::suggest(name, known));
    }
    components.push_back(*component);
  }
  return components;
}

}  // namespace geokos::c
