#pragma once
// What the four calls do before they launch.

#include "geokos/zm.hpp"

namespace geokos::zm {

/// Throws unless the parameters and all fields suit the grid. Returns whether there is any column to work on.
template <class... Structs>
bool check_call(std::string_view caller, const Params& params, const Grid& grid, const Structs&... structs) {
  check(caller, params, grid.levels);
  (check_extents(caller, structs, grid), ...);
  return grid.columns > 0;
}

/// Throws if a setting needs a field that the struct lacks. Returns the struct without the inputs that no setting
/// reads.
template <class Struct>
Struct settle_conditional_fields(std::string_view caller, const Params& params, Struct fields) {
  const auto conditions = conditional_fields(params);
  Struct::for_each(fields, [&](const FieldInfo& row, auto& field) {
    if (row.is_required()) return;
    const auto* const condition = std::ranges::find(conditions, row.name, &ConditionalField::name);
    if (condition == conditions.end()) return;
    if (condition->is_used && !condition->optional && field.data() == nullptr)
      fail(caller, ": ", row.name, " is missing; expected it with ", condition->setting);
    if (!condition->is_used && row.is_input()) field = {};
  });
  return fields;
}

/// The grid that a field of layers spans.
template <class View>
Grid grid_of(const View& layers) {
  return {layers.extent(0), layers.extent(1), layers.extent(2)};
}

}  // namespace geokos::zm
