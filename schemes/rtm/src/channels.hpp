#pragma once
// The second stage, for a tile of channels and a group of profiles. The tile's rows of the Jacobian live only in
// scratch; the products use them there.

#include "radiance.hpp"
#include "reverse.hpp"

namespace geokos::rtm {

/// Where an input's rows of the Jacobian are.
struct JacobianRows {
  int first, count;

  GEOKOS_INLINE JacobianRows(const Call& call, const ScratchRows& rows, int input)
      : first(input < quantity::count ? rows.levels_bar + input * call.levels
                                      : rows.surface_bar + input - quantity::count),
        count(input < quantity::count ? call.levels : 1) {}
};
inline constexpr int emissivity_input = static_cast<int>(Input::emissivity);

template <class T>
GEOKOS_INLINE void apply_jacobian(const Call& call, std::size_t profile, const Tile<T>& tile) {
  T change = 0;
  for (int input = 0; input < static_cast<int>(variable_count); ++input) {
    const Strided<const double>& increments = call.increments[input];
    const JacobianRows rows(call, tile.rows, input);
    for (int i = 0; increments && i < rows.count; ++i)
      change = fma(tile[rows.first + i],
                   input == emissivity_input ? tile.read(increments, profile) : T(increments(profile, i)), change);
  }
  tile.write(call.change, profile, change);
}

/// The team takes a profile's tiles in order, and each sum runs over the channels one by one: no bit depends on a
/// tile's width.
template <class T, class Team>
GEOKOS_INLINE void apply_transpose(const Team& team, const Call& call, std::size_t profile, const Tile<T>& tile) {
  const int first = tile.channel - team.rank() * T::size;
  const int count = call.model.channels - first < tile.width() ? call.model.channels - first : tile.width();
  team.barrier();
  for (int input = 0; input < emissivity_input; ++input) {
    const Strided<double>& gradient = call.derivatives[input];
    const JacobianRows rows(call, tile.rows, input);
    for (int i = team.rank(); gradient && i < rows.count; i += team.size()) {
      const auto* const row = tile.at(rows.first + i) - team.rank() * T::size;
      double total = first == 0 ? 0 : gradient(profile, i);
      for (int c = 0; c < count; ++c)
        total = std::fma(static_cast<double>(row[c]), call.weights(profile, first + c), total);
      gradient(profile, i) = total;
    }
  }
  const T emissivity_bar = tile[JacobianRows(call, tile.rows, emissivity_input).first];
  tile.write(call.derivatives[emissivity_input], profile, emissivity_bar * tile.read(call.weights, profile));
  team.barrier();
}

template <class T>
GEOKOS_OUTLINE void report_failure(const Call& call, std::size_t profile, const Tile<T>& tile) {
  for (int r = 0; r <= result::layer_optical_depth; ++r) {
    const int count = r == result::transmittance         ? call.levels
                      : r == result::layer_optical_depth ? call.model.layers()
                                                         : 1;
    for (int i = 0; call.results[r] && i < count; ++i) tile.write(call.results[r], profile, NAN, i);
  }
  for (int row = tile.rows.levels_bar; row < tile.rows.count; ++row) tile.set(row, NAN);
}

template <class T>
GEOKOS_OUTLINE void radiate(const Call& call, const Record& record, const Tile<T>& tile, std::size_t profile,
                            int depths) {
  Radiance<T> radiance(call, record, tile, profile, depths);
  radiance.descend();
  radiance.report();
  if (call.product != Product::forward) radiance.ascend();
}

template <int Group, class T>
GEOKOS_OUTLINE void reverse(const Call& call, const Chunk& chunk, int i, const Tile<T>& tile, int depths) {
  Reverse<T, Group>(call, chunk, i, tile, depths).run();
}

/// `scratch` is the team's. A tile is `T::size` channels for each of its threads.
template <class T, int Group, class Team, class Stage>
GEOKOS_INLINE void run_channels(const Team& team, Stage& stage, const Call& call, const Chunk& chunk, int group,
                                int tile_index, typename T::Real* scratch, const ScratchRows& rows) {
  const int channel = (tile_index * team.size() + team.rank()) * T::size;
  const int left = call.model.channels - channel;
  const Tile<T> tile{channel, left < T::size ? left : T::size, scratch + team.rank() * T::size, team.size(), rows};
  const int first = group * Group;
  const int members = chunk.count - first < Group ? chunk.count - first : Group;
  find_depths<Group>(team, stage, call.model, chunk, first, members, tile);
  for (int i = first; i < first + members; ++i) {
    const std::size_t profile = chunk.first + i;
    const int depths = rows.depths + (i - first) * call.model.layers();
    if (chunk.record(i)->status.fault != Fault::none) {
      report_failure(call, profile, tile);
    } else {
      radiate(call, chunk.record(i), tile, profile, depths);
      if (call.product != Product::forward) reverse<Group>(call, chunk, i, tile, depths);
    }
    if (call.product == Product::tangent_linear) apply_jacobian(call, profile, tile);
    if (call.product == Product::adjoint) apply_transpose(team, call, profile, tile);
    for (int input = 0; call.product == Product::jacobian && input < static_cast<int>(variable_count); ++input) {
      const JacobianRows own(call, rows, input);
      tile.write_rows(call.derivatives[input], profile, own.first, own.count);
    }
  }
}

}  // namespace geokos::rtm
