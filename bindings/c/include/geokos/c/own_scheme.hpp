// Makes an operation of a scheme that geokos/scheme.hpp describes. geokos_add_schemes writes the module that calls
// this.
#pragma once

#include "geokos/c/columns.hpp"
#include "geokos/scheme.hpp"

namespace geokos::c {

/// The grid of the first inputs that are arrays with levels, and with tracers.
inline Grid grid_of_inputs(Arguments& arguments, std::span<const FieldInfo> table) {
  Grid grid;
  for (const FieldInfo& row : table) {
    if (!row.is_input()) continue;
    const Argument* given = row.is_required() ? &arguments.require(row.name) : arguments.find(row.name);
    if (given == nullptr || row.rank() == 1 || !is_array(*given) || given->rank == 0) continue;
    const Region array = Region::of(*given);
    array.require_rank(row.rank());
    const Extents& extents = array.shape.extents;
    if (grid.levels == 0 && extents[1] > 0)
      grid = Grid{extents[0], extents[1] - (row.extent == Extent::interfaces ? 1 : 0)};
    if (grid.tracers == 0 && row.rank() == 3) grid.tracers = extents[2];
  }
  if (grid.levels == 0) fail("no input is an array with levels; expected one of (column, level)");
  return grid;
}

template <class Scheme, class Exec>
void run_own_scheme(Call<Exec>& call) {
  using Fields = typename Scheme::template Fields<Exec>;
  typename Scheme::Keys keys;
  read_keys(call.arguments, keys);
  const LevelOrder order = read_level_order(call.arguments).value_or(LevelOrder::top_first);
  const Grid grid = grid_of_inputs(call.arguments, fields_of<Scheme>);

  ColumnBinder<Exec, SchemeStatus, count_fields<Fields>(detail::is_level_index)> binder(
      call, grid, workspace_bytes<Scheme>(call.exec, grid.columns, grid.levels, call.session.launch));
  Fields fields;
  binder.bind(fields);
  binder.bind_status(optional(status_fields::fault), true);
  call.arguments.refuse_unknown();
  run<Scheme>(call.exec, keys, fields, binder.statuses, binder.frame.workspace(), order, call.session.launch);
  binder.finish(
      [](const SchemeStatus& status, std::size_t column) { return describe(status, column, fields_of<Scheme>); });
}

template <class Scheme>
Operation own_operation() {
  Operation operation(Scheme::name, GEOKOS_ON_ANY_BACKEND(run_own_scheme<Scheme>), Operation::plain,
                      {fields_of<Scheme>.begin(), fields_of<Scheme>.end()});
  operation.fields.insert(operation.fields.end(),
                          {optional(status_fields::fault), status_fields::input, status_fields::level});
  operation.add_keys<typename Scheme::Keys>();
  return operation;
}

/// All of a module's geokos_own_engines. `sources` is a digest of the schemes' code.
template <class... Schemes>
const Engines* module_engines(const char* sources) {
  static const auto* const engines = new Engines{engines_with({own_operation<Schemes>()...}, sources)};
  return engines;
}

}  // namespace geokos::c
