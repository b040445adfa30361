#pragma once
// The hot loop: RTTOV's regression, in which a layer's optical depth is max(0, sum of coefficient x predictor). The
// coefficients already carry the sign that makes this sum an optical depth.

#include "tile.hpp"

namespace geokos::rtm {

/// One segment's sums for `Profiles` neighbours of a group. Each coefficient is loaded once for them all.
template <int Profiles, int Group, class T, class Real>
GEOKOS_INLINE void multiply(const Segment& segment, const Real* coefficients, int width, const Real* predictors,
                            T (&sums)[Profiles]) {
  GEOKOS_UNROLL for (int p = 0; p < Profiles; ++p) sums[p] = 0;
  for (std::ptrdiff_t column = segment.first; column < segment.end; ++column) {
    T coefficient = T::load(coefficients + column * width);
    GEOKOS_UNROLL for (auto& values : coefficient.values) simd::keep_in_register(values);
    GEOKOS_UNROLL for (int p = 0; p < Profiles; ++p) sums[p] =
        fma(coefficient, T::broadcast(predictors[(column * Group + p) * layer_block]), sums[p]);
  }
}

/// Adds a segment's sum to the layer's optical depth, which cannot be negative. A NaN is kept.
template <class T>
GEOKOS_INLINE void add_segment(const Model& model, int segment, T sum, const Tile<T>& tile, int row) {
  if (model.segment_count > 1 && model.segments[segment].clipped) sum = max(0, sum);
  if (segment > 0) sum += tile[row];
  tile.set(row, segment + 1 == model.segment_count ? max(0, sum) : sum);
}

/// For a block of layers from `first_layer`, and the profiles of a group from `member` on.
template <int Profiles, int Group, class T, class Real>
GEOKOS_OUTLINE void multiply_block(const Model& model, const Tile<T>& given, const Real* predictors, int first_layer,
                                   int member) {
  const Tile<T> tile = given;
  const int layers = model.layers();
  const Real* coefficients = model.coefficients_of<Real>(tile.channel, first_layer);
  for (int l = 0; l < layer_block && first_layer + l < layers; ++l, coefficients += model.columns * model.width) {
    for (int s = 0; s < model.segment_count; ++s) {
      T sums[Profiles];
      multiply<Profiles, Group>(model.segments[s], coefficients, model.width, predictors + member * layer_block + l,
                                sums);
      GEOKOS_UNROLL for (int p = 0; p < Profiles; ++p)
          add_segment(model, s, sums[p], tile, tile.rows.depths + (member + p) * layers + first_layer + l);
    }
  }
}

/// What a team on a GPU keeps in its shared memory: a group's predictors for a block of layers.
template <class Real>
struct Staged {
  Real values[most_columns * gpu_group * layer_block];

  /// Only the first `members` profiles and `layers` layers have predictors.
  template <class Team>
  GEOKOS_INLINE const Real* hold(const Team& team, const Real* predictors, int count, int members, int layers) {
    team.barrier();
    for (int i = team.rank(); i < count; i += team.size()) {
      if (i % layer_block < layers && i / layer_block % gpu_group < members) values[i] = predictors[i];
    }
    team.barrier();
    return values;
  }
};

/// The counterpart of Staged on a CPU, whose caches keep the predictors at hand without a copy.
struct Unstaged {
  template <class Team, class Real>
  GEOKOS_INLINE static const Real* hold(const Team& /*team*/, const Real* predictors, int /*count*/, int /*members*/,
                                        int /*layers*/) {
    return predictors;
  }
};

/// For the `members` profiles of the group that begins at the chunk's profile `first`.
template <int Group, class T, class Team, class Stage>
GEOKOS_INLINE void find_depths(const Team& team, Stage& stage, const Model& model, const Chunk& chunk, int first,
                               int members, const Tile<T>& tile) {
  using Real = typename T::Real;
  if (chunk.sums != nullptr) {
    for (int row = 0; row < members * model.layers(); ++row) {
      for (int s = 0; s < model.segment_count; ++s) {
        const Real* const sums = static_cast<const Real*>(chunk.sums) + Chunk::sum_place(model, first, row, s);
        add_segment(model, s, T::load(sums + tile.channel), tile, tile.rows.depths + row);
      }
    }
    return;
  }
  for (int layer = 0; layer < model.layers(); layer += layer_block) {
    const Real* const block = static_cast<const Real*>(chunk.predictors) + chunk.predictor_place(model, first, layer);
    const Real* const predictors =
        stage.hold(team, block, model.columns * Group * layer_block, members, model.layers() - layer);
    if (members == Group) multiply_block<Group, Group>(model, tile, predictors, layer, 0);
    for (int member = 0; members < Group && member < members; ++member)
      multiply_block<1, Group>(model, tile, predictors, layer, member);
  }
}

}  // namespace geokos::rtm
