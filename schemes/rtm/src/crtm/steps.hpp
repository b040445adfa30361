#pragma once
// The steps of a call with CRTM's coefficients, and their order. A step has independent parts, such as layers or
// channels. The `cpu` shape takes a pack of profiles through all steps, and the `gpu` shape launches each step with a
// thread for each profile and part.

#include "channel.hpp"
#include "predictors.hpp"
#include "variables.hpp"

namespace geokos::rtm::crtm {

enum class Step : std::uint8_t {
  intake,        ///< one part
  quantities,    ///< a part for each
  amounts,       ///< one part, with the variables that others follow from
  variables,     ///< a part for each of the rest
  linearise,     ///< one part
  depths,        ///< a part for each layer
  radiances,     ///< a part for each channel of the tile
  derivatives,   ///< likewise, in place of the last
  sum_channels,  ///< a part for each place on a line
  transpose,     ///< a part for each layer
  gradients,     ///< one part
};

/// Some channels of a tile, which have scratch of their own at the same time.
struct Round {
  Tile tile;
  int first, end;
};

template <class T>
GEOKOS_INLINE void find_variables(const Call& call, const Lanes<T>& lanes, int first, int end) {
  GEOKOS_NO_UNROLL for (int v = first; v < end; ++v) {
    if (call.model.variables[v]) Variable<T>(call, lanes, v).find();
  }
}

/// Finds the tangent linear's changes, or clears the adjoint's sums. Those of the temperature are in the line `spare`.
template <class T>
GEOKOS_INLINE void linearise(const Call& call, const Lanes<T>& lanes) {
  const Linear<T> linear(call, lanes, call.plan.linear);
  if (call.product == Product::tangent_linear) return linear.take_increments();
  linear.clear(call.model.variables, variable::count);
  linear.singles().fill(static_cast<int>(variable_count), 0);
  linear.liquid().fill(call.column_layers(), 0);
  lanes[line::spare].fill(call.column_layers(), 0);
}

/// The parts from `first` to before `end`.
template <Step Which, class T>
GEOKOS_OUTLINE void run_step(const Call& call, const Lanes<T> lanes, const Round round, int first, int end) {
  if constexpr (Which == Step::intake) {
    take_in(call, lanes);
    if (call.model.is_odps()) weigh_to_file(call, lanes), weigh_to_caller(call, lanes);
  } else if constexpr (Which == Step::amounts) {
    find_variables(call, lanes, variable::secant, variable::z);
  } else if constexpr (Which == Step::variables) {
    find_variables(call, lanes, variable::z + first, variable::z + end);
  } else if constexpr (Which == Step::linearise) {
    linearise(call, lanes);
  } else if constexpr (Which == Step::sum_channels) {
    for (int c = round.first; c < round.end; ++c) ChannelPass<T>(call, lanes, round.tile, c).add_to_sums(first, end);
  } else if constexpr (Which == Step::gradients) {
    Linear<T>(call, lanes, call.plan.linear)
        .give_derivatives(call.model.variables, variable::count, lanes[line::spare], -1);
  } else {
    GEOKOS_NO_UNROLL for (int part = first; part < end; ++part) {
      if constexpr (Which == Step::quantities) {
        if (call.model.variables[part]) to_regression(call, lanes, part);
      } else if constexpr (Which == Step::depths) {
        LayerRegression<T>(call, lanes, round.tile, part).find_depths();
      } else if constexpr (Which == Step::transpose) {
        LayerRegression<T>(call, lanes, round.tile, part).add_bars();
      } else {
        ChannelPass<T>(call, lanes, round.tile, round.first + part).template run<Which == Step::derivatives>();
      }
    }
  }
}

/// shape.run<Step>(parts, round) for each step in turn.
template <class Shape>
void run_steps(const Call& call, const Shape& shape) {
  const bool is_adjoint = call.product == Product::adjoint, is_odps = call.model.is_odps();
  shape.template run<Step::intake>(1, {});
  shape.template run<Step::quantities>(quantity::count, {});
  shape.template run<Step::amounts>(1, {});
  shape.template run<Step::variables>(variable::count - variable::z, {});
  if (is_adjoint || call.product == Product::tangent_linear) shape.template run<Step::linearise>(1, {});
  for (int first = 0; first < call.channels; first += tile_width) {
    const Tile tile{first, std::min(tile_width, call.channels - first)};
    if (is_odps) shape.template run<Step::depths>(call.layers(), {tile, 0, 0});
    const int at_once = call.plan.for_own > 0 ? tile.count : 1;
    for (Round round{tile, 0, at_once}; round.first < tile.count; round.first = round.end, round.end += at_once) {
      call.product == Product::forward ? shape.template run<Step::radiances>(at_once, round)
                                       : shape.template run<Step::derivatives>(at_once, round);
      if (is_adjoint) shape.template run<Step::sum_channels>(call.plan.length, round);
    }
    if (is_adjoint && is_odps) shape.template run<Step::transpose>(call.layers(), {tile, 0, 0});
  }
  if (is_adjoint) shape.template run<Step::gradients>(1, {});
}

}  // namespace geokos::rtm::crtm
