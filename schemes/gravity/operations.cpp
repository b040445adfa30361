// Gravity: whole jobs on host arrays, and the operator on the back end's own.

#include "geokos/c/call.hpp"
#include "geokos/gravity.hpp"
#include "geokos/gravity/relief.hpp"
#include "operation_inputs.hpp"
#include "operation_surveys.hpp"

namespace geokos::c {
namespace {

template <class Exec>
HostCall on_host(Call<Exec>& call) {
  return {call.arguments,
          [&call](std::string_view name, const Shape& shape) { return call.host_output(name, GEOKOS_FLOAT64, shape); },
          call.request.failed_items};
}

/// The operation is the same on every back end.
template <void (*Run)(const HostCall&)>
struct WithoutKernels {
  template <class Exec>
  static void run(Call<Exec>& call) {
    Run(on_host(call));
    call.arguments.refuse_unknown();
  }
};

template <class Exec>
void compute_relief(Call<Exec>& call) {
  Arguments& arguments = call.arguments;
  gravity::Prisms columns = read_prisms(arguments.require("prisms"));
  std::vector<gravity::Point> stations = read_points(arguments.require("stations"));
  const bool has_radii = arguments.flag("radii").value_or(false),
             is_geographic = arguments.flag("geographic").value_or(false);
  const gravity::Relief relief =
      has_radii ? gravity::relief_of_tesseroids(std::move(columns), read_list(arguments, "density"))
                : gravity::Relief{is_geographic, std::move(columns), read_list(arguments, "density")};
  for (gravity::Point& at : stations)
    at[2] = has_radii ? gravity::height_of_radius(at[2], "a station's third coordinate") : at[2];
  const gravity::ReliefOptions options{arguments.number("radius").value_or(HUGE_VAL),
                                       arguments.flag("level").value_or(false)};
  gravity::Request request;
  request.method = static_cast<gravity::Method>(arguments.choice("method", gravity::method_names).value_or(0));
  request.launch = call.session.launch;
  request.checkpoint = call.request.checkpoint;
  ProgressBar progress(arguments, request);
  const auto g_z = call.host_output("g_z", GEOKOS_FLOAT64, {stations.size()});
  const auto burial = call.host_output("burial", GEOKOS_FLOAT64, {stations.size()});
  arguments.refuse_unknown();
  scatter(g_z, gravity::compute(call.exec, relief, stations, options, request).fields[0].data());
  if (burial) scatter(burial, relief.burial(stations).data());
}

template <class Exec>
void compute_fields(Call<Exec>& call) {
  GravityInputs given(call.arguments, call.session.launch);
  given.request.checkpoint = call.request.checkpoint;
  ProgressBar progress(call.arguments, given.request);
  const gravity::Properties properties = given.properties(call.arguments);
  std::vector<std::optional<Region>> outputs;
  for (const gravity::ComponentInfo& entry : gravity::all_components) {
    const auto output = call.host_output(entry.name, GEOKOS_FLOAT64, {given.stations.size()});
    if (!output) continue;
    given.request.components.push_back(entry.component);
    outputs.push_back(output);
  }
  call.arguments.refuse_unknown();
  if (outputs.empty()) fail("no field is wanted; expected an output such as g_z");
  const gravity::Result result = gravity::compute(call.exec, given.model, properties, given.stations, given.request);
  for (std::size_t n = 0; n < outputs.size(); ++n) scatter(outputs[n], result.fields[n].data());
  call.request.copy_seconds += result.transfer_seconds;
}

template <class Exec>
void invert_fields(Call<Exec>& call) {
  GravityInputs given(call.arguments, call.session.launch);
  given.request.checkpoint = call.request.checkpoint;
  ProgressBar progress(call.arguments, given.request);
  const gravity::Observations observed = given.observations(call.arguments);
  const gravity::InversionSettings settings = given.inversion_settings(call.arguments);
  const gravity::Property property = settings.property_for(given.request.components);
  const Argument& wanted = call.arguments.require(name(property));
  const std::size_t cells = given.cells.count();
  const auto model = call.host_output(name(property), GEOKOS_FLOAT64,
                                      values_per_cell(property) > 1 ? Shape{cells, 3}
                                      : wanted.rank == 1            ? Shape{cells}
                                                                    : given.cells);
  const auto misfit = call.host_output("misfit", GEOKOS_FLOAT64);
  const auto iterations = call.host_output("iterations", GEOKOS_INT32);
  const auto active = call.host_output("found_active", GEOKOS_FLOAT64, {cells});
  const auto trends = call.host_output("trends", GEOKOS_FLOAT64, {given.stations.size(), observed.values.size()});
  call.arguments.find("stages");  // its size is not known yet
  call.arguments.refuse_unknown();
  if (observed.values.empty()) fail("nothing is observed; expected inputs such as g_z and g_z_uncertainty");
  const gravity::Inversion found =
      gravity::invert(call.exec, given.model, given.stations, observed, settings, given.request);
  scatter(model, found.values().data());
  scatter(misfit, &found.misfit);
  scatter(iterations, &found.iterations);
  scatter(active, std::vector<double>(found.active.begin(), found.active.end()).data());
  std::vector<double> regional(given.stations.size() * observed.values.size());
  for (std::size_t n = 0; n < regional.size() && !found.trends.empty(); ++n)
    regional[n] = found.trends[n / given.stations.size()].at(given.stations[n % given.stations.size()]);
  scatter(trends, regional.data());
  on_host(call).give("stages", {3, found.stages.size()}, reinterpret_cast<const double*>(found.stages.data()));
  if (!found.is_converged) {
    call.request.failed_items =
        concat("gravity_invert: the misfit is ", found.misfit, " after ", found.iterations, " iterations; expected ",
               settings.beta ? "the minimum for beta" : concat(settings.target_misfit), ". The best model is returned");
  } else if (found.focusing < settings.passes() && settings.focusing == 0 && found.iterations > 0) {
    call.request.failed_items = concat("gravity_invert: only ", found.focusing, " of ", settings.passes(),
                                       " passes of sparse norms fitted the data; the last that did is returned");
  }
}

template <class Exec>
struct GravityOperator final : Plan {
  GravityOperator(const Exec& exec, const GravityInputs& given, std::span<const std::uint8_t> active)
      : map(exec, given.model, given.stations, given.request, {.active = active}),
        cells(given.cells.count()),
        values{given.stations.size(), given.request.components.size()} {}

  gravity::Operator<Exec> map;
  std::size_t cells;
  Shape values;
};

template <class Exec>
void make_operator(Call<Exec>& call) {
  GravityInputs given(call.arguments, call.session.launch);
  given.request.components = parse_components(call.arguments.text("fields").value_or("g_z"));
  const std::vector<std::uint8_t> active = given.flags(call.arguments, "active");
  call.arguments.refuse_unknown();
  call.request.made = std::make_unique<GravityOperator<Exec>>(call.exec, given, active);
}

template <class Exec>
void apply_operator(Call<Exec>& call) {
  const auto& plan = call.template plan<GravityOperator<Exec>>("gravity_operator");
  const auto take = [&](std::string_view name, const Shape& shape) {
    return call.operands.input({name, GEOKOS_FLOAT64, Fit::field, Presence::optional}, shape);
  };
  const gravity::Sources<Exec> sources{as_field<Field<const double*, Exec>>(take("density", {plan.cells})),
                                       as_field<Field<const double**, Exec>>(take("magnetization", {plan.cells, 3}))};
  const auto values =
      as_field<Field<double**, Exec>>(call.operands.output({"values", GEOKOS_FLOAT64, Fit::field}, plan.values));
  call.arguments.refuse_unknown();
  plan.map.forward(call.exec, sources, values, call.session.workspace(plan.map.workspace_bytes()),
                   call.request.checkpoint);
}

template <class Exec>
void apply_transpose(Call<Exec>& call) {
  const auto& plan = call.template plan<GravityOperator<Exec>>("gravity_operator");
  const auto residuals = as_field<Field<const double**, Exec>>(
      call.operands.input({"residuals", GEOKOS_FLOAT64, Fit::field}, plan.values));
  const auto gradient =
      as_field<Field<double*, Exec>>(call.operands.output({"gradient", GEOKOS_FLOAT64, Fit::field}, {plan.cells}));
  const std::vector<double> along = read_list(call.arguments, "along");
  call.arguments.refuse_unknown();
  if (!along.empty() && along.size() != 3) fail("along has ", along.size(), " values; expected east, north and up");
  auto& workspace = call.session.workspace(plan.map.workspace_bytes());
  along.empty() ? plan.map.adjoint(call.exec, residuals, gradient, workspace, call.request.checkpoint)
                : plan.map.magnetic_adjoint(call.exec, residuals, {along[0], along[1], along[2]}, gradient, workspace,
                                            call.request.checkpoint);
}

}  // namespace

Operations gravity_operations() {
  return {{"gravity_compute", GEOKOS_ON_ANY_BACKEND(compute_fields), Operation::plain, gravity::field_table()},
          {"gravity_invert", GEOKOS_ON_ANY_BACKEND(invert_fields)},
          {"gravity_operator", GEOKOS_ON_ANY_BACKEND(make_operator), Operation::makes_plan},
          {"gravity_forward", GEOKOS_ON_ANY_BACKEND(apply_operator), Operation::takes_plan},
          {"gravity_adjoint", GEOKOS_ON_ANY_BACKEND(apply_transpose), Operation::takes_plan},
          {"gravity_relief", GEOKOS_ON_ANY_BACKEND(compute_relief)},
          {"gravity_overlay", GEOKOS_ON_ANY_BACKEND(WithoutKernels<overlay_terrain>::run)},
          {"gravity_normal", GEOKOS_ON_ANY_BACKEND(WithoutKernels<find_normal_gravity>::run)},
          {"gravity_mesh_round", GEOKOS_ON_ANY_BACKEND(WithoutKernels<make_mesh_round>::run)},
          {"gravity_project", GEOKOS_ON_ANY_BACKEND(WithoutKernels<project_points>::run)},
          {"gravity_read_grid", GEOKOS_ON_ANY_BACKEND(WithoutKernels<read_grid_file>::run)},
          {"gravity_read_mesh", GEOKOS_ON_ANY_BACKEND(WithoutKernels<read_mesh_file>::run)},
          {"gravity_read_model", GEOKOS_ON_ANY_BACKEND(WithoutKernels<read_model_file>::run)},
          {"gravity_read_survey", GEOKOS_ON_ANY_BACKEND(WithoutKernels<read_survey_file>::run)}};
}

}  // namespace geokos::c
