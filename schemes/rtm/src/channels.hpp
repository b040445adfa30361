#pragma once
// The second stage, for a tile of channels and a group of profiles, as far as the rows of their Jacobians.

#include "liquid.hpp"
#include "radiance.hpp"
#include "reverse.hpp"

namespace geokos::rtm {

/// Where an input's rows of the Jacobian are.
struct JacobianRows {
  int first, count;

  GEOKOS_INLINE JacobianRows(const Call& call, const ScratchRows& rows, int input)
      : first(input < quantity::count ? rows.levels_bar(input, call.levels)
              : is_liquid(input)      ? rows.liquid_bar
                                      : rows.single_bar(static_cast<Input>(input))),
        count(input < quantity::count || is_liquid(input) ? call.levels : 1) {}

  GEOKOS_INLINE static bool is_liquid(int input) { return input == static_cast<int>(Input::cloud_liquid_water); }
};

template <class T>
GEOKOS_OUTLINE void report_failure(const Call& call, std::size_t profile, const Tile<T>& tile) {
  for (int r = 0; r < static_cast<int>(result_count); ++r) {
    const auto result = static_cast<Result>(r);
    const int count = result == Result::transmittance || result == Result::overcast_radiance ? call.levels
                      : result == Result::layer_optical_depth                                ? call.model.layers()
                      : result == Result::path_secant || result == Result::predictors        ? 0
                                                                                             : 1;
    for (int i = 0; call.results[r] && i < count; ++i) tile.write(call.results[r], profile, NAN, i);
  }
}

template <bool Derivatives, class T>
GEOKOS_OUTLINE void radiate_part(const Call& call, const Record& record, const Tile<T>& part, std::size_t profile,
                                 typename T::Real* descent) {
  const Strided<double>& clear = call[Result::clear_brightness_temperature];
  const bool has_liquid(call[Input::cloud_liquid_water]);
  // The radiance without liquid takes a pass of its own.
  GEOKOS_NO_UNROLL for (int pass = has_liquid && clear ? 0 : 1; pass < 2; ++pass) {
    if (has_liquid && pass == 1) pass_liquid<false>(call, record, part, profile);
    Radiance<T, Derivatives> radiance(call, record, part, profile, descent);
    radiance.descend();
    if (clear && (pass == 0 || !has_liquid)) part.write(clear, profile, radiance.temperature());
    if (pass == 0) continue;
    if (call[Input::cloud_top_pressure] || call[Result::overcast_radiance]) radiance.add_grey_cloud();
    radiance.report();
    if constexpr (Derivatives) radiance.ascend();
  }
  if constexpr (Derivatives) {
    if (has_liquid) pass_liquid<true>(call, record, part, profile);
  }
}

/// From the optical depths of the chunk's profile `i` to its results, and for `Derivatives` back to the depths' bars.
template <bool Derivatives, class T>
GEOKOS_INLINE void radiate(const Call& call, const Chunk& chunk, int i, const Tile<T>& tile) {
  const Record record = chunk.record(i);
  if (record->status.fault != Fault::none) return report_failure(call, chunk.first + i, tile);
  find_thicknesses(call, record, tile);
  for (int r = 0; r < T::registers; ++r)
    radiate_part<Derivatives>(call, record, tile.part(r), chunk.first + i, tile.at(tile.rows.descent));
  if constexpr (Derivatives) spread_thicknesses(call, record, tile);
}

/// Of a group of `members`, from the chunk's profile `i` on.
GEOKOS_INLINE bool is_sound(const Chunk& chunk, int i, int members, int member) {
  return member < members && chunk.record(i + member)->status.fault == Fault::none;
}
GEOKOS_INLINE bool are_all_sound(const Chunk& chunk, int i, int members) {
  int sound = 0;
  while (sound < chunk.group_size && is_sound(chunk, i, members, sound)) ++sound;
  return sound == chunk.group_size;
}

/// Unless the group is whole and sound, its members go one by one.
template <int Group, class T>
GEOKOS_OUTLINE void through_predictors(const Model& model, const Chunk& chunk, int i, int members, const Tile<T>& tile,
                                       T (*bars)[variable::count]) {
  if (are_all_sound(chunk, i, members)) return ThroughPredictors<T, Group, Group>(model, chunk, i, tile, bars).run();
  GEOKOS_NO_UNROLL for (int m = 0; m < members; ++m) {
    if (is_sound(chunk, i, members, m))
      ThroughPredictors<T, 1, Group>(model, chunk, i + m, tile.of_member(m), bars).run();
  }
}

/// Completes the tile's rows of the Jacobian of the chunk's profile `i`.
template <class T>
GEOKOS_OUTLINE void complete_jacobian(const Call& call, const Chunk& chunk, int i, const Tile<T>& tile) {
  if (chunk.record(i)->status.fault == Fault::none) return ToInputs<T>(call, chunk.record(i), tile).run();
  for (int input = 0; input < static_cast<int>(variable_count); ++input) {
    const JacobianRows rows(call, tile.rows, input);
    for (int n = 0; call.derivatives[input] && n < rows.count; ++n) tile.set(rows.first + n, NAN);
  }
}

}  // namespace geokos::rtm
