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
        capacity_(divide_up(width, T::size) + 1),
        entering_{static_cast<State*>(scratch)},
        leaving_{entering_.states + capacity_},
        kept_(reinterpret_cast<Kept*>(leaving_.states + capacity_)) {
    static_assert(2 * sizeof(State) <= most_state * sizeof(T));
  }

  /// An empty block ends the sweep. It returns false if a tentative sweep gave up on the block, which ends it too.
  bool add(const Group& block) {
    entering_.block = block;
    const Index whole_in = whole_packs_entering(), whole_out = whole_packs_leaving(),
                in_step = smaller(whole_in, whole_out);
    const int rows = sweep_.batch.rows;
    for (int i = 0; i < rows; ++i) {
      Kept* const slots = slots_of(i);
      const bool is_plain = sweep_.batch.place(i).is_plain();
      const Index both = is_plain ? in_step : 0, out = is_plain ? whole_out : 0, in = is_plain ? whole_in : 0;
      if constexpr (is_stateless) {
        if (i > 0 && i == rows - 1) restore_states(whole_in, whole_out);
      }
      // Prefetches stay a few packs ahead, first in this row and then in the next: a whole row would not fit the cache.
      const Index lead = smaller(4, both);
      whole_packs<true, Sweep::goes_back>(i, 0, both - lead, {lead, 0});
      whole_packs<true, Sweep::goes_back>(i, both - lead, both, {lead - both, 1});
      if constexpr (Sweep::goes_back) {
        whole_packs<false, true>(i, both, out);
        backward(rows - 1 - i, slots, out);
        whole_packs<true, false>(i, both, in);
      }
      forward(i, slots, in);
    }
    bool gives_up = false;
    if constexpr (Sweep::goes_back) {
      for (Index p = 0; p < entering_.packs(); ++p) {
        sweep_.turn(entering_.states[p], entering_.group(p));
        gives_up = gives_up || (is_tentative<Sweep> && entering_.states[p].accepted != lanes_of(entering_.group(p)));
      }
    }
    for (Index p = 0; p < leaving_.packs(); ++p) sweep_.finish(leaving_.states[p], leaving_.group(p));
    std::swap(entering_, leaving_);
    upside_down_ = !upside_down_;
    return !gives_up;
  }

 private:
  using State = typename Sweep::template State<T>;
  using Kept = typename Sweep::template Kept<T>;
  static constexpr int inputs = input_count<Sweep>, parts = Sweep::parts, first_side = inputs - parts;
  /// Whether whole packs take their state from the row before, which saves a third of the stores. They then share
  /// one record of the systems that are not accepted.
  static constexpr bool is_stateless = is_tentative<Sweep>;

  struct Side {
    State* states;
    Group block{0, 0, 0};

    [[nodiscard]] Index packs() const { return divide_up(block.count, T::size); }
    [[nodiscard]] GEOKOS_HOST_INLINE Group group(Index pack) const {
      return {block.system + pack * T::size, block.plane,
              static_cast<int>(smaller(T::size, block.count - pack * T::size))};
    }
  };

  /// How many of a block's first packs are full, unshared and accepted, so that they need no test in the inner loop.
  [[nodiscard]] Index whole_packs_entering() const {
    return is_dense(sweep_, &LineStrides::system) ? entering_.block.count / T::size : 0;
  }
  [[nodiscard]] Index whole_packs_leaving() const {
    if constexpr (Sweep::goes_back) {
      const auto has_gaps = [](const State& state) { return state.accepted != all_lanes<T>; };
      const Index packs = writes_densely(sweep_, &LineStrides::system) ? leaving_.packs() : 0;
      return std::find_if(leaving_.states, leaving_.states + packs, has_gaps) - leaving_.states;
    }
    return capacity_;
  }

  [[nodiscard]] Kept* slots_of(int i) const {
    return kept_ + (Sweep::goes_back ? (upside_down_ ? sweep_.batch.rows - 1 - i : i) * capacity_ : 0);
  }

  /// Before the last step, in which each pack needs a state of its own.
  void restore_states(Index whole_in, Index whole_out) const {
    for (Index p = 0; p < whole_in; ++p) entering_.states[p].elimination.resume(slots_of(sweep_.batch.rows - 2)[p]);
    for (Index p = 0; p < whole_out; ++p)
      leaving_.states[p].elimination.rhs.value = T::load(sweep_.solution.at(leaving_.group(p), 1));
  }

  /// Where to prefetch.
  struct Lead {
    Index packs = 0, rows = 0;
  };

  /// Such packs from `first` to before `end`, in the plain row `i` of the entering block, and as far from the last row
  /// in the leaving one.
  template <bool Forward, bool Backward>
  GEOKOS_HOST_OUTLINE void whole_packs(int i, Index first, Index end, Lead lead = {}) const {
    if (first >= end) return;
    const Sweep sweep = sweep_;
    const Side entering = entering_;
    Kept* const slots = slots_of(i);
    [[maybe_unused]] const Kept* const slots_above = slots_of(i - 1);
    [[maybe_unused]] State* const leaving = leaving_.states;
    [[maybe_unused]] const int back = sweep.batch.rows - 1 - i;
    [[maybe_unused]] Real *solution = nullptr, *solution_below = nullptr;
    if constexpr (Backward)
      solution = sweep.solution.at(leaving_.block, back), solution_below = sweep.solution.at(leaving_.block, back + 1);
    const Real* rows[inputs];
    std::uintptr_t ahead[inputs];
    for (int k = 0; k < inputs && Forward; ++k) {
      rows[k] = sweep.inputs[k].at(entering.block, i);
      ahead[k] = address_of(sweep.inputs[k], entering.group(lead.packs), i + static_cast<int>(lead.rows));
      if (k > first_side) ahead[k] = ahead[first_side] + sizeof(T);  // a complex pack has two cache lines
    }
    [[maybe_unused]] State going_out{}, going_back{};
    if constexpr (is_stateless && Forward) going_out = entering.states[first];
    for (Index p = first; p < end; ++p) {
      if constexpr (Backward) {
        if constexpr (is_stateless) going_back.elimination.rhs.value = T::load(solution_below + p * T::size);
        sweep.backward(is_stateless ? going_back : leaving[p], back, slots[p]).store(solution + p * parts * T::size);
      }
      if constexpr (Forward) {
        T in[inputs];
        GEOKOS_UNROLL for (int k = 0; k < inputs; ++k) {
          const std::uintptr_t coming = ahead[k] + p * (k < first_side ? 1 : parts) * sizeof(T);
          // The right-hand sides may be the solution's array too. A lone block is small, and likely in the caches.
          if (Backward && k >= first_side)
            simd::prefetch<simd::Cache::first>(coming);
          else if (Backward == Sweep::goes_back)
            simd::prefetch<simd::Cache::once>(coming);
          if (k < first_side) in[k] = T::load(rows[k] + p * T::size);
        }
        for_each_part(NumberOf<T, parts>::load(rows[first_side] + p * parts * T::size),
                      [&](int part, const T& side) { in[first_side + part] = side; });
        if constexpr (is_stateless) going_out.elimination.resume(slots_above[p]);
        advance(sweep, is_stateless ? going_out : entering.states[p], entering.group(p), {.row = i}, in, slots, p);
      }
    }
    if constexpr (is_stateless && Forward) entering.states[first] = going_out;
  }

  GEOKOS_HOST_OUTLINE void forward(int i, Kept* slots, Index first) const {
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

  GEOKOS_HOST_OUTLINE void backward(int i, const Kept* slots, Index first) const {
    const Sweep sweep = sweep_;
    const Side side = leaving_;
    for (Index p = first; p < side.packs(); ++p) {
      simd::prefetch(address_of(sweep.solution, side.group(p), i - 1));
      retreat(sweep, side.states[p], side.group(p), i, slots[p]);
    }
  }

  const Sweep& sweep_;
  Index capacity_;  ///< in packs; a spare one keeps the rows out of each other's cache sets
  Side entering_, leaving_;
  Kept* kept_;                ///< (pack, row)
  bool upside_down_ = false;  ///< whether the entering block's first row is kept last
};

}  // namespace geokos::tdma
