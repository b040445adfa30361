// ZM's four processes for C, Fortran and Python.

#include <set>

#include "geokos/c/columns.hpp"
#include "geokos/zm.hpp"
#include "operation_settings.hpp"

namespace geokos::c {
namespace {

using zm::ColumnStatus;

struct Convection {
  static constexpr std::string_view name = "zm_convect", status = "status", layers = "temperature";
  template <class Exec>
  using Inputs = zm::ConvectionInputs<Exec>;
  template <class Exec>
  using Outputs = zm::ConvectionOutputs<Exec>;
  static void run(auto&&... arguments) { zm::convect(arguments...); }
};

struct Evaporation {
  static constexpr std::string_view name = "zm_evaporate", status = "evaporation_status", layers = "temperature";
  static constexpr zm::PlumePart part = zm::PlumePart::rain;
  template <class Exec>
  using Inputs = zm::EvaporationInputs<Exec>;
  template <class Exec>
  using Outputs = zm::EvaporationOutputs<Exec>;
  static void run(auto&&... arguments) { zm::evaporate(arguments...); }
};

struct Momentum {
  static constexpr std::string_view name = "zm_momentum", status = "momentum_status", layers = "eastward_wind";
  static constexpr zm::PlumePart part = zm::PlumePart::drafts;
  template <class Exec>
  using Inputs = zm::MomentumInputs<Exec>;
  template <class Exec>
  using Outputs = zm::MomentumOutputs<Exec>;
  static void run(auto&&... arguments) { zm::transport_momentum(arguments...); }
};

struct Tracers {
  static constexpr std::string_view name = "zm_tracers", status = "tracer_status", layers = "tracer_mixing_ratio";
  static constexpr zm::PlumePart part = zm::PlumePart::drafts;
  template <class Exec>
  using Inputs = zm::TracerInputs<Exec>;
  template <class Exec>
  using Outputs = zm::TracerOutputs<Exec>;
  static void run(auto&&... arguments) { zm::transport_tracers(arguments...); }
};

template <class Process>
constexpr bool makes_plume = std::is_same_v<Process, Convection>;

template <class Process>
constexpr FieldInfo status_row() {
  FieldInfo row = makes_plume<Process> ? zm::info::status : optional(zm::info::status);
  row.name = Process::status;
  return row;
}

template <class Process>
std::vector<FieldInfo> zm_arguments() {
  const auto& inputs = Process::template Inputs<void>::field_table;
  std::vector<FieldInfo> rows(inputs.begin(), inputs.end());
  for (FieldInfo row : zm::Plume<void>::field_table) {
    if constexpr (!makes_plume<Process>) {
      row.role = Role::input;
      if (!is_in(Process::part, row)) continue;
    }
    if (row.is_input() || row.content != Content::status) rows.push_back(row);
  }
  std::ranges::copy_if(Process::template Outputs<void>::field_table, std::back_inserter(rows),
                       [](const FieldInfo& row) { return row.content != Content::status; });
  rows.push_back(status_row<Process>());
  if (makes_plume<Process>) rows.insert(rows.end(), {status_fields::input, status_fields::level});
  if (std::is_same_v<Process, Tracers>) rows.push_back(zm::info::tracer_is_dry);
  return rows;
}

/// One list may serve all four processes, so each lets the others' names pass.
void refuse_names_unknown_to_zm(Arguments& arguments) {
  if (arguments.all_are_taken()) return;
  static const std::set<std::string_view> names = [] {
    std::set<std::string_view> all;
    for (const auto& rows :
         {zm_arguments<Convection>(), zm_arguments<Evaporation>(), zm_arguments<Momentum>(), zm_arguments<Tracers>()})
      std::ranges::transform(rows, std::inserter(all, all.end()), &FieldInfo::name);
    return all;
  }();
  for (const std::string_view name : names) arguments.find(name);
  arguments.refuse_unknown();
}

/// The caller's plume may have been stored or edited, so its levels are checked before they index anything.
struct ImportPlume {
  const int* codes;
  const int* given[3];
  int* levels[3];
  ColumnStatus* statuses;
  int base, level_count;
  int count = 0;

  GEOKOS_INLINE void operator()(std::size_t column, std::size_t /*row*/) const {
    const int code = codes[column];
    bool is_valid = code >= 0 && code <= static_cast<int>(zm::Fault::no_finite_result);
    for (int n = 0; n < count; ++n)
      is_valid = is_valid && given[n][column] >= base - 1 && given[n][column] < base + level_count;
    for (int n = 0; n < count; ++n) levels[n][column] = is_valid ? given[n][column] - base : -1;
    statuses[column] = {is_valid ? static_cast<zm::Fault>(code) : zm::Fault::out_of_range};
  }
};

template <class Exec>
using ZmBinder = ColumnBinder<Exec, ColumnStatus,
                              count_fields<zm::Plume<void>, zm::ConvectionOutputs<void>, zm::EvaporationOutputs<void>,
                                           zm::MomentumOutputs<void>, zm::TracerOutputs<void>>(&FieldInfo::is_integer)>;

template <class Exec>
zm::Plume<Exec> given_plume(Call<Exec>& call, ZmBinder<Exec>& binder, const Grid& grid, zm::PlumePart wanted) {
  zm::Plume<Exec> plume;
  zm::PartOf part{plume, wanted};
  binder.bind(part, true);
  const auto codes = binder.template input<Field<int*, Exec>>(zm::info::status);
  if (codes.size() != grid.columns) fail("status has extents (", codes.size(), "); expected (", grid.columns, ")");
  plume.status = binder.frame.template take<ColumnStatus*>("the plume's status", grid.columns);
  check_extents("the plume", part, grid);

  ImportPlume kernel{codes.data(), {}, {}, plume.status.data(), call.index_base, static_cast<int>(grid.levels)};
  for (Field<int*, Exec>* level : {&plume.launch_level, &plume.cloud_top_level, &plume.downdraft_top_level}) {
    if (level->data() == nullptr) continue;
    kernel.given[kernel.count] = level->data();
    *level = binder.frame.template take<int*>("the plume's levels", grid.columns);
    kernel.levels[kernel.count++] = level->data();
  }
  call.each("geokos::c::import_plume", grid.columns, kernel);
  return plume;
}

template <class Process, class Exec>
void run_zm(Call<Exec>& call) {
  const zm::Params params = read_zm_params(call.arguments);
  const Region layers = Region::of(call.arguments.require(Process::layers));
  layers.require_rank(std::is_same_v<Process, Tracers> ? 3 : 2);
  const Grid grid{layers.shape.extents[0], layers.shape.extents[1], layers.shape.extents[2]};
  zm::check("geokos::zm", params, grid.levels);
  ZmBinder<Exec> binder(call, grid,
                        zm::workspace_bytes(call.exec, grid.columns, grid.levels, call.session.launch) +
                            footprint<ColumnStatus>(grid.columns) + 3 * footprint<int>(grid.columns));

  typename Process::template Inputs<Exec> inputs;
  binder.bind(inputs);
  if constexpr (std::is_same_v<Process, Tracers>) {
    inputs.tracer_is_dry = as_field<Field<const int*, Exec>>(call.operands.input(
        {zm::info::tracer_is_dry.name, GEOKOS_INT32, Fit::field, Presence::optional}, {grid.tracers}));
  }
  zm::Plume<Exec> plume;
  if constexpr (makes_plume<Process>) {
    binder.bind(plume);
  } else {
    plume = given_plume(call, binder, grid, Process::part);
  }
  typename Process::template Outputs<Exec> outputs;
  binder.bind(outputs);
  binder.bind_status(status_row<Process>(), makes_plume<Process>);
  refuse_names_unknown_to_zm(call.arguments);

  Process::run(call.exec, params, inputs, plume, outputs, binder.frame.workspace(), call.session.launch);
  binder.finish([](const ColumnStatus& status, std::size_t column) {
    if (status.input == zm::Input::none && status.fault != zm::Fault::no_finite_result)
      return concat("column ", column, ": it failed in convection, or its plume is not one that convection gave");
    return zm::describe(status, column);
  });
}

/// For each field that only some settings use, 1 if these settings do.
template <class Exec>
void list_used_fields(Call<Exec>& call) {
  for (const zm::ConditionalField& field : zm::conditional_fields(read_zm_params(call.arguments))) {
    const int is_used = field.is_used ? 1 : 0;
    scatter(call.host_output(field.name, GEOKOS_INT32), &is_used);
  }
  refuse_names_unknown_to_zm(call.arguments);
}

Operation zm_uses() {
  std::vector<FieldInfo> rows;
  for (const zm::ConditionalField& field : zm::conditional_fields({}))
    rows.push_back(field_on("scalar", Role::output, field.name, "1", field.setting, Presence::optional));
  return {"zm_uses", GEOKOS_ON_ANY_BACKEND(list_used_fields), Operation::plain, rows};
}

template <class Process>
Operation zm_operation() {
  Operation operation(Process::name, GEOKOS_ON_ANY_BACKEND(run_zm<Process>), Operation::plain, zm_arguments<Process>());
  operation.add_keys<zm::Params>();
  return operation;
}

}  // namespace

Operations zm_operations() {
  return {zm_operation<Convection>(), zm_operation<Evaporation>(), zm_operation<Momentum>(), zm_operation<Tracers>(),
          zm_uses()};
}

}  // namespace geokos::c
