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
      : first(input < quantity::count ? rows.levels_bar(input, call.levels)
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

/// A profile's tiles come in order, and each sum runs over the channels one by one: no bit depends on a tile's width.
/// The tile's `threads` share the rows among them. This one is number `rank`, and all have finished their rows.
template <class T>
GEOKOS_INLINE void apply_transpose(int rank, int threads, const Call& call, std::size_t profile, const Tile<T>& tile) {
  const int first = tile.channel - rank * T::size;
  const int count = call.model.channels - first < threads * T::size ? call.model.channels - first : threads * T::size;
  for (int input = 0; input < emissivity_input; ++input) {
    const Strided<double>& gradient = call.derivatives[input];
    const JacobianRows rows(call, tile.rows, input);
    for (int i = rank; gradient && i < rows.count; i += threads) {
      const auto* const row = tile.at(rows.first + i) - rank * T::size;
      double total = first == 0 ? 0 : gradient(profile, i);
      for (int c = 0; c < count; ++c)
        total = std::fma(static_cast<double>(row[c]), call.weights(profile, first + c), total);
      gradient(profile, i) = total;
    }
  }
  const T emissivity_bar = tile[JacobianRows(call, tile.rows, emissivity_input).first];
  tile.write(call.derivatives[emissivity_input], profile, emissivity_bar * tile.read(call.weights, profile));
}

template <class T>
GEOKOS_OUTLINE void report_failure(const Call& call, std::size_t profile, const Tile<T>& tile) {
  for (int r = 0; r <= result::layer_optical_depth; ++r) {
    const int count = r == result::transmittance         ? call.levels
                      : r == result::layer_optical_depth ? call.model.layers()
                                                         : 1;
    for (int i = 0; call.results[r] && i < count; ++i) tile.write(call.results[r], profile, NAN, i);
  }
}

template <bool Derivatives, class T>
GEOKOS_OUTLINE void radiate_part(const Call& call, const Record& record, const Tile<T>& part, std::size_t profile,
                                 typename T::Real* descent) {
  Radiance<T, Derivatives> radiance(call, record, part, profile, descent);
  radiance.descend();
  radiance.report();
  if constexpr (Derivatives) radiance.ascend();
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

/// For a group of `members`, from the chunk's profile `i` on. Unless it is whole and sound, they go one by one.
template <int Group, class T>
GEOKOS_OUTLINE void through_predictors(const Model& model, const Chunk& chunk, int i, int members,
                                       const Tile<T>& tile) {
  const auto is_sound = [&](int m) { return m < members && chunk.record(i + m)->status.fault == Fault::none; };
  T bars[Group][variable::count];
  int sound = 0;
  while (sound < Group && is_sound(sound)) ++sound;
  if (sound == Group) return ThroughPredictors<T, Group, Group>(model, chunk, i, tile, bars).run();
  GEOKOS_NO_UNROLL for (int m = 0; m < members; ++m) {
    if (is_sound(m)) ThroughPredictors<T, 1, Group>(model, chunk, i + m, tile.of_member(m), bars).run();
  }
}

/// Completes the tile's rows of the Jacobian of the chunk's profile `i`.
template <class T>
GEOKOS_OUTLINE void complete_jacobian(const Call& call, const Chunk& chunk, int i, const Tile<T>& tile) {
  if (chunk.record(i)->status.fault == Fault::none) return ToInputs<T>(call, chunk.record(i), tile).run();
  for (int input = 0; input < static_cast<int>(variable_count); ++input) {
    const JacobianRows rows(call, tile.rows, input);
    for (int n = 0; n < rows.count; ++n) tile.set(rows.first + n, NAN);
  }
}

}  // namespace geokos::rtm
