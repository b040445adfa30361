#pragma once
// The hot loop: RTTOV's regression, in which a layer's optical depth is max(0, sum of coefficient x predictor). The
// coefficients already carry the sign that makes this sum an optical depth.

#include "tile.hpp"

namespace geokos::rtm {

/// Adds one column's products for `Profiles` neighbours of a group. The coefficient is loaded once for them all.
template <int Profiles, class T, class Factors>
GEOKOS_INLINE void add_product(const typename T::Real* coefficients, const Factors factors, T (&sums)[Profiles]) {
  T coefficient = T::load(coefficients);
  GEOKOS_UNROLL for (auto& values : coefficient.values) simd::keep_in_register(values);
  GEOKOS_UNROLL for (int p = 0; p < Profiles; ++p) sums[p] = fma(coefficient, T::broadcast(factors[p]), sums[p]);
}

/// One segment's sums.
template <int Profiles, class T, class Factors>
GEOKOS_INLINE void multiply(const Segment& segment, const typename T::Real* coefficients, int width,
                            const Factors& predictors, T (&sums)[Profiles]) {
  GEOKOS_UNROLL for (int p = 0; p < Profiles; ++p) sums[p] = 0;
  const std::ptrdiff_t step = width;
  coefficients += segment.first * step;
  for (std::ptrdiff_t column = segment.first; column < segment.end; ++column, coefficients += step)
    add_product(coefficients, predictors[column], sums);
}

/// Adds a segment's sum to the layer's optical depth, which cannot be negative. A NaN is kept.
template <class T>
GEOKOS_INLINE void add_segment(const Model& model, int segment, T sum, const Tile<T>& tile, int row) {
  if (model.segment_count > 1 && model.segments[segment].clipped) sum = max(0, sum);
  if (segment > 0) sum += tile[row];
  tile.set(row, segment + 1 == model.segment_count ? max(0, sum) : sum);
}

/// One layer's optical depths for `Profiles` neighbours of a group. The tile is that of the first.
template <int Profiles, class T, class Factors>
GEOKOS_INLINE void multiply_layer(const Model& model, const Tile<T>& tile, const typename T::Real* coefficients,
                                  const Factors& predictors, int layer) {
  for (int s = 0; s < model.segment_count; ++s) {
    T sums[Profiles];
    multiply(model.segments[s], coefficients + static_cast<std::ptrdiff_t>(layer) * model.columns * model.width,
             model.width, predictors, sums);
    GEOKOS_UNROLL for (int p = 0; p < Profiles; ++p)
        add_segment(model, s, sums[p], tile, tile.rows.depths + p * tile.rows.for_member + layer);
  }
}

/// Takes the depths of the chunk's profile `i` from the sums that the method `gemv` has left.
template <class T>
GEOKOS_INLINE void add_up_sums(const Model& model, const Chunk& chunk, int i, const Tile<T>& tile) {
  for (int layer = 0; layer < model.layers(); ++layer) {
    for (int s = 0; s < model.segment_count; ++s) {
      const auto* const sums = static_cast<const typename T::Real*>(chunk.sums) + chunk.sum_place(model, i, layer, s);
      const bool is_empty = model.segments[s].first == model.segments[s].end;
      add_segment(model, s, is_empty ? T(0) : T::load(sums + tile.channel), tile, tile.rows.depths + layer);
    }
  }
}

}  // namespace geokos::rtm
