// Gravity: whole jobs on host arrays, and the operator on the back end's own.

#include "geokos/c/call.hpp"
#include "geokos/gravity.hpp"
#include "operation_inputs.hpp"

namespace geokos::c {
namespace {

template <class Exec>
void compute_fields(Call<Exec>& call) {
  GravityInputs given(call.arguments, call.session.launch);
  given.request.checkpoint = call.request.checkpoint;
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
  const gravity::Observations observed = given.observations(call.arguments);
  const gravity::InversionSettings settings = given.inversion_settings(call.arguments);
  const Argument& wanted = call.arguments.require("density");
  const auto density =
      call.host_output("density", GEOKOS_FLOAT64, wanted.rank == 1 ? Shape{given.cells.count()} : given.cells);
  const auto misfit = call.host_output("misfit", GEOKOS_FLOAT64);
  const auto iterations = call.host_output("iterations", GEOKOS_INT32);
  call.arguments.refuse_unknown();
  if (observed.values.empty()) fail("nothing is observed; expected inputs such as g_z and g_z_uncertainty");
  const gravity::Inversion found =
      gravity::invert(call.exec, given.model, given.stations, observed, settings, given.request);
  scatter(density, found.density.data());
  scatter(misfit, &found.misfit);
  scatter(iterations, &found.iterations);
  if (found.misfit > settings.target_misfit) {
    call.request.failed_items =
        concat("gravity_invert: the misfit is ", found.misfit, " after ", found.iterations, " iterations; expected ",
               settings.target_misfit, ". The best model is returned");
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
  const std::vector<std::uint8_t> active = given.active(call.arguments);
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
  call.arguments.refuse_unknown();
  plan.map.adjoint(call.exec, residuals, gradient, call.session.workspace(plan.map.workspace_bytes()),
                   call.request.checkpoint);
}

}  // namespace

Operations gravity_operations() {
  return {{"gravity_compute", GEOKOS_ON_ANY_BACKEND(compute_fields), Operation::plain, gravity::field_table()},
          {"gravity_invert", GEOKOS_ON_ANY_BACKEND(invert_fields)},
          {"gravity_operator", GEOKOS_ON_ANY_BACKEND(make_operator), Operation::makes_plan},
          {"gravity_forward", GEOKOS_ON_ANY_BACKEND(apply_operator), Operation::takes_plan},
          {"gravity_adjoint", GEOKOS_ON_ANY_BACKEND(apply_transpose), Operation::takes_plan}};
}

}  // namespace geokos::c
