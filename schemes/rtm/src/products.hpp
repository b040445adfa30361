#pragma once
// The tangent linear and the adjoint for RTTOV's kind of coefficients. Both start from the bars that the radiance has
// left for a tile of channels and a group of profiles, and neither forms a row of the Jacobian.

#include "channels.hpp"

namespace geokos::rtm {

inline constexpr int emissivity_input = static_cast<int>(Input::emissivity);

/// Whether the radiance itself leaves bars for an input. The gases act only through the predictors.
GEOKOS_INLINE bool acts_directly(int input) { return input == quantity::temperature || input >= quantity::count; }

/// The second product with the coefficients, for `Profiles` neighbours from the chunk's profile `i` on.
template <int Profiles, int Group, class T>
GEOKOS_OUTLINE void give_changes(const Call& call, const Chunk& chunk, int i, const Tile<T> tile) {
  using Real = typename T::Real;
  const Model model = call.model;
  T changes[Profiles];
  GEOKOS_UNROLL for (T& change : changes) change = 0;
  for (int l = 0; l < model.layers(); ++l) {
    const Real* const coefficients = model.coefficients_of<Real>(tile.channel, l);
    for (int s = 0; s < model.segment_count; ++s) {
      T bars[Profiles], sums[Profiles];
      multiply(model.segments[s], coefficients, model.width,
               Predictors<Real, Group>{chunk.changes_of<Real>(model, i, l)}, sums);
      find_segment_bars<Group>(model, chunk, i, tile, model.segments[s], l, coefficients, bars);
      GEOKOS_UNROLL for (int p = 0; p < Profiles; ++p) changes[p] = fma(bars[p], sums[p], changes[p]);
    }
  }
  GEOKOS_UNROLL for (int p = 0; p < Profiles; ++p) tile.of_member(p).set(tile.rows.of_member(p).layers_bar, changes[p]);
  GEOKOS_NO_UNROLL for (int p = 0; p < Profiles; ++p) {
    const std::size_t profile = chunk.first + i + p;
    const Tile<T> own = tile.of_member(p);
    T change = own[own.rows.layers_bar];
    GEOKOS_NO_UNROLL for (int input = 0; input < static_cast<int>(variable_count); ++input) {
      const Strided<const double>& increments = call.increments[input];
      const JacobianRows rows(call, own.rows, input);
      for (int n = 0; increments && acts_directly(input) && n < rows.count; ++n)
        change = fma(own[rows.first + n],
                     input == emissivity_input ? own.read(increments, profile) : T(increments(profile, n)), change);
    }
    own.write(call.change, profile, change);
  }
}

template <int Group, class T>
GEOKOS_INLINE void apply_tangent_linear(const Call& call, const Chunk& chunk, int i, int members, const Tile<T>& tile) {
  if (are_all_sound(chunk, i, members)) return give_changes<Group, Group>(call, chunk, i, tile);
  GEOKOS_NO_UNROLL for (int m = 0; m < members; ++m) {
    is_sound(chunk, i, members, m) ? give_changes<1, Group>(call, chunk, i + m, tile.of_member(m))
                                   : tile.write(call.change, chunk.first + i + m, NAN);
  }
}

/// The adjoint's sums over channels, with a group's profiles in the lanes. They are the transposed product, as (layer,
/// column), and then the direct bars. A group's tiles come in order, and each sum takes the channels one by one. So no
/// bit depends on a tile's width.
template <int Group, class T>
class AdjointSums {
 public:
  /// The tile's `threads` share the work. This one is number `rank`.
  GEOKOS_INLINE AdjointSums(const Call& call, const Chunk& chunk, int i, int members, const Tile<T>& tile, int rank,
                            int threads)
      : call_(call),
        model_(call.model),
        chunk_(chunk),
        tile_(tile),
        i_(i),
        members_(members),
        rank_(rank),
        threads_(threads),
        first_channel_(tile.channel - rank * T::size),
        channels_(model_.channels - first_channel_ < threads * T::size ? model_.channels - first_channel_
                                                                       : threads * T::size),
        products_(chunk.linear_of<Real>(i)),
        direct_(products_ + model_.layers() * model_.columns * Group) {
    for (int m = 0; m < members; ++m) sound_ |= is_sound(chunk, i, members, m) ? 1U << m : 0;
  }

  /// All of a team's threads call it, even those whose group has no members.
  template <class Team>
  GEOKOS_INLINE void add_tile(const Team& team) const {
    for (int m = 0; m < members_; ++m) {
      const T bar = is_present(m) ? tile_[tile_.rows.of_member(m).single_bar(Input::emissivity)] : T(NAN);
      tile_.write(call_.derivatives[emissivity_input], chunk_.first + i_ + m, bar);
    }
    for (int s = 0; s < model_.segment_count; ++s) {
      const Segment segment = model_.segments[s];
      if (segment.clipped) clip_bars(segment);
      team.barrier();
      for (int l = rank_; members_ > 0 && l < model_.layers(); l += threads_)
        add_products(segment, l, (segment.clipped ? tile_.rows.layers_bar : tile_.rows.depths) + l);
      team.barrier();
    }
    for (int n = rank_; members_ > 0 && n < direct_rows(); n += threads_) {
      if (!is_direct(n)) continue;
      Sum sum = first_channel_ == 0 ? Sum(0) : Sum::load(direct_ + n * Group);
      for (int first = 0; first < channels_; first += run) {
        Sum bars[run];
        gather(tile_.rows.temperature_bar + n, first, bars);
        GEOKOS_UNROLL for (const Sum& bar : bars) sum += bar;
      }
      sum.store(direct_ + n * Group);
    }
    team.barrier();
  }

  /// After the last tile, the sums go through the first stage once, as the coefficients of one channel.
  GEOKOS_INLINE void give_gradients(ScalarPack<typename T::Real> (*bars)[variable::count]) const {
    Model summed = model_;
    summed.width = Group, summed.coefficients = products_;
    GEOKOS_NO_UNROLL for (int m = rank_; m < members_; m += threads_) {
      const Tile<ScalarPack<Real>> one{m, 1, tile_.scratch, T::size > 1 ? 1 : tile_.row_width, tile_.rows};
      if (is_present(m)) {
        for (int l = 0; l < model_.layers(); ++l) one.set(one.rows.depths + l, 1);
        for (int n = 0; n < direct_rows(); ++n)
          one.set(one.rows.temperature_bar + n, is_direct(n) ? direct_[n * Group + m] : 0);
        ThroughPredictors<ScalarPack<Real>, 1, Group>(summed, chunk_, i_ + m, one, bars).run(true);
      }
      complete_jacobian(call_, chunk_, i_ + m, one);
      GEOKOS_NO_UNROLL for (int input = 0; input < static_cast<int>(variable_count); ++input) {
        const JacobianRows rows(call_, one.rows, input);
        for (int n = 0; call_.derivatives[input] && input != emissivity_input && n < rows.count; ++n)
          call_.derivatives[input](chunk_.first + i_ + m, n) = one[rows.first + n][0];
      }
    }
  }

  [[nodiscard]] GEOKOS_INLINE bool is_last_tile() const { return first_channel_ + channels_ == model_.channels; }

 private:
  using Real = typename T::Real;
  static constexpr int register_bytes = std::min<int>(Group * sizeof(Real), simd::native_bytes);
  using Sum = Pack<Real, Group, T::size == 1 ? sizeof(Real) : register_bytes>;
  /// The channels whose bars stay in registers.
  static constexpr int run = T::size == 1 ? 4 : T::size < 3 * Group ? T::size : 3 * Group;

  [[nodiscard]] GEOKOS_INLINE bool is_present(int member) const { return ((sound_ >> member) & 1U) != 0; }
  /// From `temperature_bar` to the end of `surface_bar`.
  [[nodiscard]] GEOKOS_INLINE int direct_rows() const { return 2 * call_.levels + ScratchRows::singles; }
  [[nodiscard]] GEOKOS_INLINE bool is_direct(int n) const {
    return n < call_.levels || n >= 2 * call_.levels || call_[Input::cloud_liquid_water];
  }

  GEOKOS_INLINE void clip_bars(const Segment& segment) const {
    GEOKOS_NO_UNROLL for (int m = 0; m < members_; ++m) {
      const Tile<T> own = tile_.of_member(m);
      for (int l = 0; is_present(m) && l < model_.layers(); ++l) {
        T bar[1];
        find_segment_bars<Group>(model_, chunk_, i_ + m, own, segment, l, model_.coefficients_of<Real>(own.channel, l),
                                 bar);
        own.set(own.rows.layers_bar + l, bar[0]);
      }
    }
  }

  /// A row of each member, for a run of the tile's channels. What is not there is 0.
  GEOKOS_INLINE void gather(int row, int first, Sum (&bars)[run]) const {
    const Real* const values = tile_.at(row) - rank_ * T::size + first;
    const std::ptrdiff_t step = tile_.at(tile_.rows.for_member) - tile_.at(0);
    if constexpr (T::size > 1 && run % Group == 0) {
      // The padding's weights are 0, and a member that is not there stays in its own lane.
      GEOKOS_UNROLL for (int c = 0; c < run; c += Group) {
        GEOKOS_UNROLL for (int r = 0; r < Sum::registers; ++r) Sum::load_transposed(values + c, step, r, bars + c);
      }
    } else {
      GEOKOS_UNROLL for (int c = 0; c < run; ++c) {
        GEOKOS_UNROLL for (int m = 0; m < Group; ++m) {
          bars[c].set(m, is_present(m) && first + c < channels_ ? values[m * step + c] : 0);
        }
      }
    }
  }

  GEOKOS_INLINE void add_products(const Segment& segment, int l, int row) const {
    const Real* const coefficients = model_.coefficients_of<Real>(first_channel_, l);
    const int width = model_.width;
    Real* const sums = products_ + l * model_.columns * Group;
    for (int first = 0; first < channels_; first += run) {
      Sum bars[run];
      gather(row, first, bars);
      const auto add = [&](int column, auto together) {
        constexpr int count = decltype(together)::value;
        Sum totals[count];
        GEOKOS_UNROLL for (int n = 0; n < count; ++n) totals[n] =
            first_channel_ + first == 0 ? Sum(0) : Sum::load(sums + (column + n) * Group);
        const Real* const own = coefficients + column * width + first;
        GEOKOS_UNROLL for (int c = 0; c < run; ++c) {
          GEOKOS_UNROLL for (int n = 0; n < count; ++n) totals[n] =
              fma(Sum::broadcast(T::size > 1 || first + c < channels_ ? own[n * width + c] : 0), bars[c], totals[n]);
        }
        GEOKOS_UNROLL for (int n = 0; n < count; ++n) totals[n].store(sums + (column + n) * Group);
      };
      // A processor needs several chains of sums to overlap.
      constexpr int chains = T::size == 1 ? 1 : Group == 8 ? 5 : 3;
      int column = segment.first;
      GEOKOS_NO_UNROLL for (; column + chains <= segment.end; column += chains)
          add(column, std::integral_constant<int, chains>());
      for (; chains > 1 && column < segment.end; ++column) add(column, std::integral_constant<int, 1>());
    }
  }

  const Call& call_;
  const Model& model_;
  const Chunk& chunk_;
  const Tile<T> tile_;
  int i_, members_, rank_, threads_, first_channel_, channels_;
  unsigned sound_ = 0;  ///< a bit for each member
  Real *products_, *direct_;
};

}  // namespace geokos::rtm
