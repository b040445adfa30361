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

/// The grid that a field of layers spans.
template <class View>
Grid grid_of(const View& layers) {
  return {layers.extent(0), layers.extent(1), layers.extent(2)};
}

}  // namespace geokos::zm
