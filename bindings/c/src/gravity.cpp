// Gravity: whole jobs on host arrays, and the operator on the back end's own.

#include "geokos/gravity.hpp"

#include "call.hpp"
#include "gravity_settings.hpp"

namespace geokos::c {
namespace {

template <class Exec>
Scene read_scene(Call<Exec>& call) {
  Scene scene(call.arguments);
  scene.request.launch = call.session.launch;
  return scene;
}

template <class Exec>
std::optional<Region> host_output(Call<Exec>& call, std::string_view name, int type, const Shape& shape = {}) {
  return call.operands.output({name, type, Fit::host, Presence::optional}, shape);
}

template <class Value>
void fill_output(const std::optional<Region>& output, const Value* values) {
  if (output)
    copy_elements(*output, Region::dense(output->name, type_code<Value>, const_cast<Value*>(values), output->shape,
                                         Order::first_axis));
}

template <class Exec>
void compute_fields(Call<Exec>& call) {
  Scene scene = read_scene(call);
  scene.request.checkpoint = call.job.checkpoint;
  const gravity::Properties properties = scene.properties(call.arguments);
  std::vector<std::optional<Region>> outputs;
  for (const gravity::ComponentInfo& entry : gravity::all_components) {
    const auto output = host_output(call, entry.name, GEOKOS_FLOAT64, {scene.stations.size()});
    if (!output) continue;
    scene.request.components.push_back(entry.component);
    outputs.push_back(output);
  }
  call.arguments.refuse_unknown();
  if (outputs.empty()) fail("no field is wanted; expected an output such as g_z");
  const gravity::Result result = gravity::compute(call.exec, scene.model, properties, scene.stations, scene.request);
  for (std::size_t n = 0; n < outputs.size(); ++n) fill_output(outputs[n], result.fields[n].data());
  call.job.copy_seconds += result.transfer_seconds;
}

template <class Exec>
void invert_fields(Call<Exec>& call) {
  Scene scene = read_scene(call);
  scene.request.checkpoint = call.job.checkpoint;
  const gravity::Observations observed = scene.observations(call.arguments);
  const gravity::InversionSettings settings = scene.inversion_settings(call.arguments);
  const Argument& wanted = call.arguments.require("density");
  const auto density =
      host_output(call, "density", GEOKOS_FLOAT64, wanted.rank == 1 ? Shape{scene.cells.count()} : scene.cells);
  const auto misfit = host_output(call, "misfit", GEOKOS_FLOAT64);
  const auto iterations = host_output(call, "iterations", GEOKOS_INT32);
  call.arguments.refuse_unknown();
  if (observed.values.empty()) fail("nothing is observed; expected inputs such as g_z and g_z_uncertainty");
  const gravity::Inversion found =
      gravity::invert(call.exec, scene.model, scene.stations, observed, settings, scene.request);
  fill_output(density, found.density.data());
  fill_output(misfit, &found.misfit);
  fill_output(iterations, &found.iterations);
  if (found.misfit > settings.target_misfit) {
    call.job.failed_items = concat("gravity_invert: the misfit is ", found.misfit, " after ", found.iterations,
                                   " iterations; expected ", settings.target_misfit, ". The best model is returned");
  }
}

template <class Exec>
struct GravityOperator final : Plan {
  GravityOperator(const Exec& exec, const Scene& scene, std::span<const std::uint8_t> active)
      : map(exec, scene.model, scene.stations, scene.request, {.active = active}),
        cells(scene.cells.count()),
        values{scene.stations.size(), scene.request.components.size()} {}

  gravity::Operator<Exec> map;
  std::size_t cells;
  Shape values;
};

template <class Exec>
void make_operator(Call<Exec>& call) {
  Scene scene = read_scene(call);
  scene.request.components = parse_components(call.arguments.text("fields").value_or("g_z"));
  const std::vector<std::uint8_t> active = scene.active(call.arguments);
  call.arguments.refuse_unknown();
  call.job.made = std::make_unique<GravityOperator<Exec>>(call.exec, scene, active);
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
  plan.map.forward(call.exec, sources, values, call.session.workspace(plan.map.workspace_bytes()));
}

template <class Exec>
void apply_transpose(Call<Exec>& call) {
  const auto& plan = call.template plan<GravityOperator<Exec>>("gravity_operator");
  const auto residuals = as_field<Field<const double**, Exec>>(
      call.operands.input({"residuals", GEOKOS_FLOAT64, Fit::field}, plan.values));
  const auto gradient =
      as_field<Field<double*, Exec>>(call.operands.output({"gradient", GEOKOS_FLOAT64, Fit::field}, {plan.cells}));
  call.arguments.refuse_unknown();
  plan.map.adjoint(call.exec, residuals, gradient, call.session.workspace(plan.map.workspace_bytes()));
}

}  // namespace

template <class Exec>
Operations<Exec> gravity_operations() {
  return {{"gravity_compute", compute_fields<Exec>},
          {"gravity_invert", invert_fields<Exec>},
          {"gravity_operator", make_operator<Exec>, Operation<Exec>::makes_plan},
          {"gravity_forward", apply_operator<Exec>, Operation<Exec>::takes_plan},
          {"gravity_adjoint", apply_transpose<Exec>, Operation<Exec>::takes_plan}};
}

std::string gravity_catalogue() {
  std::string text;
  for (const gravity::ComponentInfo& entry : gravity::all_components)
    text += catalogue_line("gravity_compute", {entry.name, entry.units(), entry.long_name, {}, Presence::optional},
                           false, "station");
  return text;
}

#define GEOKOS_INSTANTIATE_GRAVITY_OPERATIONS(Exec) template Operations<Exec> gravity_operations();
GEOKOS_FOR_EACH_BACKEND(GEOKOS_INSTANTIATE_GRAVITY_OPERATIONS)

}  // namespace geokos::c
