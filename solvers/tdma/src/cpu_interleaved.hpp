#pragma once
// Interleaved systems on a CPU: wide blocks, a row at a time, so that memory is read in long runs.

#include <utility>

#include "sweep.hpp"

namespace geokos::tdma {

/// One block goes back while the next goes forward. So memory is never idle, and each row that is kept replaces one
/// that was just fetched into the nearest cache.
template <class Sweep>
class InterleavedSweeps {
 public:
  using Real = typename Sweep::Real;
  using T = LinePack<Real>;

  /// For blocks of at most `width` systems.
  InterleavedSweeps(const Sweep& sweep, Index width, void* scratch)
      : sweep_(sweep),
        capacity_(divide_up(width, T::size)),
        entering_{static_cast<State*>(scratch)},
        leaving_{entering_.states + capacity_},
        kept_(reinterpret_cast<Kept*>(leaving_.states + capacity_)) {
    static_assert(2 * sizeof(State) <= most_state * sizeof(T));
  }

  /// An empty block ends the sweep.
  void add(const Group& block) {
    entering_.block = block;
    const Index in_step = packs_in_step();
    const int rows = sweep_.batch.rows;
    for (int i = 0; i < rows; ++i) {
      Kept* const slots = kept_ + (Sweep::goes_back ? (upside_down_ ? rows - 1 - i : i) * capacity_ : 0);
      const Index done = sweep_.batch.place(i).is_plain() ? in_step : 0;
      if (done > 0) both_ways(i, slots, done);
      if constexpr (Sweep::goes_back) backward(rows - 1 - i, slots, done);
      forward(i, slots, done);
    }
    if constexpr (Sweep::goes_back) {
      for (Index p = 0; p < entering_.packs(); ++p) sweep_.turn(entering_.states[p], entering_.group(p));
    }
    for (Index p = 0; p < leaving_.packs(); ++p) sweep_.finish(leaving_.states[p], leaving_.group(p));
    std::swap(entering_, leaving_);
    upside_down_ = !upside_down_;
  }

 private:
  using State = typename Sweep::template State<T>;
  using Kept = typename Sweep::template Kept<T>;
  static constexpr int inputs = input_count<Sweep>;

  struct Side {
    State* states;
    Group block{0, 0, 0};

    [[nodiscard]] Index packs() const { return divide_up(block.count, T::size); }
    [[nodiscard]] GEOKOS_HOST_INLINE Group group(Index pack) const {
      return {block.system + pack * T::size, block.plane,
              static_cast<int>(smaller(T::size, block.count - pack * T::size))};
    }
  };

  /// How many packs of both blocks are full, unshared and accepted, so that they need no test in the inner loop.
  [[nodiscard]] Index packs_in_step() const {
    if (!std::ranges::all_of(sweep_.inputs, [](const auto& input) { return input.stride.system == 1; })) return 0;
    Index packs = entering_.block.count / T::size;
    if constexpr (Sweep::goes_back) {
      packs = sweep_.solution.stride.system == 1 ? smaller(packs, leaving_.packs()) : 0;
      const auto has_gaps = [](const State& state) { return state.accepted != all_lanes<T>; };
      packs = std::find_if(leaving_.states, leaving_.states + packs, has_gaps) - leaving_.states;
    }
    return packs;
  }

  /// Prefetches stay a few packs ahead, first in this row and then in the next: a whole row would not fit the cache.
  void both_ways(int i, Kept* slots, Index packs) const {
    const Index lead = smaller(16, packs);
    both_ways(i, slots, 0, packs - lead, lead, 0);
    both_ways(i, slots, packs - lead, packs, lead - packs, 1);
  }

  [[gnu::noinline]] void both_ways(int i, Kept* slots, Index first, Index end, Index packs_ahead,
                                   int rows_ahead) const {
    const Sweep sweep = sweep_;
    constexpr auto soon = simd::Cache::first;
    const Side entering = entering_;
    [[maybe_unused]] const Side leaving = leaving_;
    [[maybe_unused]] const int back = sweep.batch.rows - 1 - i;
    const Group ahead{entering.block.system + packs_ahead * T::size, entering.block.plane};
    for (Index p = first; p < end; ++p) {
      if constexpr (Sweep::goes_back) {
        const Index slot = p + packs_ahead + (upside_down_ ? -rows_ahead : rows_ahead) * capacity_;
        GEOKOS_UNROLL for (std::size_t line = 0; line < sizeof(Kept); line += sizeof(T))
            simd::prefetch<soon>(reinterpret_cast<std::uintptr_t>(slots) + slot * sizeof(Kept) + line);
        const Group behind{leaving.block.system + packs_ahead * T::size, leaving.block.plane};
        simd::prefetch<soon>(address_of(sweep.solution, behind, back - rows_ahead) + p * sizeof(T));
        sweep.backward(leaving.states[p], back, slots[p])
            .store(sweep.solution.at(leaving.group(0), back) + p * T::size);
      }
      T in[inputs];
      GEOKOS_UNROLL for (int k = 0; k < inputs; ++k) {
        simd::prefetch<soon>(address_of(sweep.inputs[k], ahead, i + rows_ahead) + p * sizeof(T));
        in[k] = T::load(sweep.inputs[k].at(entering.group(0), i) + p * T::size);
      }
      advance(sweep, entering.states[p], entering.group(p), {.row = i}, in, slots, p);
    }
  }

  [[gnu::noinline]] void forward(int i, Kept* slots, Index first) const {
    const Sweep sweep = sweep_;
    const Side side = entering_;
    for (Index p = first; p < side.packs(); ++p) {
      const Group group = side.group(p);
      T in[inputs];
      GEOKOS_UNROLL for (int k = 0; k < inputs; ++k) {
        simd::prefetch(address_of(sweep.inputs[k], group, i + 1));
        in[k] = load_lanes<T>(sweep.inputs[k].at(group, i), sweep.inputs[k].stride.system, group.count);
      }
      advance(sweep, side.states[p], group, sweep.batch.place(i), in, slots, p);
    }
  }

  [[gnu::noinline]] void backward(int i, const Kept* slots, Index first) const {
    const Sweep sweep = sweep_;
    const Side side = leaving_;
    for (Index p = first; p < side.packs(); ++p) {
      simd::prefetch(address_of(sweep.solution, side.group(p), i - 1));
      store_lanes(sweep.backward(side.states[p], i, slots[p]), sweep.solution.at(side.group(p), i),
                  sweep.solution.stride.system, side.states[p].accepted);
    }
  }

  const Sweep& sweep_;
  Index capacity_;  ///< in packs
  Side entering_, leaving_;
  Kept* kept_;                ///< (pack, row)
  bool upside_down_ = false;  ///< whether the entering block's first row is kept last
};

}  // namespace geokos::tdma
