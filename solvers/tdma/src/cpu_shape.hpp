#pragma once
// The `cpu` shape: SIMD across systems, with what the way back needs held in cache.

#include <algorithm>
#include <cstdlib>

#include "geokos/core/launch.hpp"
#include "sweep.hpp"

namespace geokos::tdma {

/// A cache line of systems.
template <class Real>
using LinePack = Pack<Real, 64 / sizeof(Real)>;

/// Neighbouring systems of one plane, which one thread sweeps together.
struct Block {
  Index first, plane, count;

  template <class T>
  [[nodiscard]] GEOKOS_INLINE Group pack(Index index) const {
    return {first + index * T::size, plane, static_cast<int>(smaller(T::size, count - index * T::size))};
  }
};

template <class Value>
GEOKOS_INLINE void prefetch(const Lines<Value>& array, const Group& group, int row) {
  simd::prefetch(reinterpret_cast<std::uintptr_t>(array.data) + array.stride.offset(group, row) * sizeof(Value));
}

/// For interleaved systems: a row of the whole block at a time, so that memory is read in long runs.
template <class Sweep>
void sweep_interleaved(const Sweep sweep, const Block block, void* scratch) {
  using T = LinePack<typename Sweep::Real>;
  using State = typename Sweep::template State<T>;
  static_assert(sizeof(State) <= most_state * sizeof(T));
  const Index packs = divide_up(block.count, T::size);
  const int rows = sweep.batch.rows;
  auto* const states = static_cast<State*>(scratch);
  auto* const kept = reinterpret_cast<typename Sweep::template Kept<T>*>(states + packs);

  for (int i = 0; i < rows; ++i) {
    for (Index p = 0; p < packs; ++p) {
      const Group group = block.pack<T>(p);
      T in[input_count<Sweep>];
      GEOKOS_UNROLL for (int k = 0; k < input_count<Sweep>; ++k) {
        prefetch(sweep.inputs[k], group, i + 1);
        in[k] = load_lanes<T>(sweep.inputs[k].at(group, i), sweep.inputs[k].stride.system, group.count);
      }
      advance(sweep, states[p], group, i, in, kept, i * packs + p);
    }
  }
  if constexpr (Sweep::goes_back) {
    for (Index p = 0; p < packs; ++p) sweep.turn(states[p], block.pack<T>(p));
    for (int i = rows - 1; i >= 0; --i) {
      
      for (Index p = 0; p < packs; ++p) {
        const Group group = block.pack<T>(p);
        prefetch(sweep.solution, group, i - 1);
        store_lanes(sweep.backward(states[p], group, i, kept[i * packs + p]), sweep.solution.at(group, i), sweep.solution.stride.system, states[p].accepted);
      }
    }
  }
  for (Index p = 0; p < packs; ++p) sweep.finish(states[p], block.pack<T>(p));
}

/// `count` rows of a pack of systems. Whole squares of contiguous systems are transposed in registers.
template <class T, class Real>
GEOKOS_INLINE void load_rows(const Lines<const Real>& array, const Group& group, int first, int count, T* rows) {
  if (array.stride.row == 1 && count == T::size && group.count == T::size)
    return T::load_transposed(array.at(group, first), array.stride.system, rows);
  for (int i = 0; i < count; ++i) rows[i] = load_lanes<T>(array.at(group, first + i), array.stride.system, group.count);
}

template <class T, class Real>
GEOKOS_INLINE void store_rows(const T* rows, const Lines<Real>& array, const Group& group, int first, int count, std::uint64_t lanes) {
  if (array.stride.row == 1 && count == T::size && lanes == lanes_of({0, 0, T::size}))
    return T::store_transposed(rows, array.at(group, first), array.stride.system);
  for (int i = 0; i < count; ++i) store_lanes(rows[i], array.at(group, first + i), array.stride.system, lanes);
}

/// Prefetches a pack of contiguous systems in the order of its addresses, a cache line of each array per step.
template <class Sweep>
class NextPack {
 public:
  NextPack(const Sweep& sweep, const Group& group) : sweep_(sweep), system_(group) {}

  GEOKOS_INLINE void step() {
    GEOKOS_UNROLL for (int k = 0; k < input_count<Sweep>; ++k) prefetch(sweep_.inputs[k], system_, row_);
    row_ += LinePack<typename Sweep::Real>::size;
    if (row_ >= sweep_.batch.rows) row_ = 0, ++system_.system;
  }

 private:
  const Sweep& sweep_;
  Group system_;
  int row_ = 0;
};

/// For contiguous systems, and any others: one pack, whose state stays in registers.
template <class Sweep>
void sweep_contiguous(const Sweep sweep, const Group group, const Group next, void* scratch) {
  using T = LinePack<typename Sweep::Real>;
  auto* const kept = static_cast<typename Sweep::template Kept<T>*>(scratch);
  const int rows = sweep.batch.rows;
  typename Sweep::template State<T> state{};
  T tile[input_count<Sweep>][T::size];
  NextPack<Sweep> ahead(sweep, next);

  for (int first = 0; first < rows; first += T::size) {
    const int count = std::min(T::size, rows - first);
    GEOKOS_UNROLL for (int k = 0; k < input_count<Sweep>; ++k) load_rows(sweep.inputs[k], group, first, count, tile[k]);
    for (int i = 0; i < count; ++i) {
      ahead.step();
      T in[input_count<Sweep>];
      GEOKOS_UNROLL for (int k = 0; k < input_count<Sweep>; ++k) in[k] = tile[k][i];
      advance(sweep, state, group, first + i, in, kept, first + i);
    }
  }
  if constexpr (Sweep::goes_back) {
    sweep.turn(state, group);
    for (int first = (rows - 1) / T::size * T::size; first >= 0; first -= T::size) {
      const int count = std::min(T::size, rows - first);
      for (int i = count - 1; i >= 0; --i) tile[0][i] = sweep.backward(state, group, first + i, kept[first + i]);
      store_rows(tile[0], sweep.solution, group, first, count, state.accepted);
    }
  }
  sweep.finish(state, group);
}

/// How the `cpu` shape divides a batch, and what scratch that takes.
template <class Real>
struct CpuBlocking {
  static constexpr Index lanes = LinePack<Real>::size;
  /// With fewer systems than this, a pack would waste more scratch than it gains time.
  static constexpr Index fewest_for_packs = 4;
  Index width;  ///< the most systems in a block
  std::size_t bytes_per_thread;

  CpuBlocking(Index systems, Index rows, bool periodic) {
    const Index bytes_per_system = (rows * most_kept(periodic) + most_state) * Index{sizeof(Real)};
    const char* e = std::getenv("BUDGET"); const char* w = std::getenv("WIDEST");
    const Index budget = e ? std::atoi(e) * 1024 : 1 << 21;
    const Index widest = w ? std::atoi(w) : 128;
    const Index packs = std::clamp<Index>(budget / bytes_per_system / lanes, 1, widest);
    width = systems < fewest_for_packs ? 1 : lanes * std::min(packs, divide_up(systems, lanes));
    bytes_per_thread = divide_up(width * bytes_per_system, 128) * 128;
  }
};

/// Thread `thread` of `threads` sweeps its share of the batch.
template <class Sweep>
void sweep_share(const Sweep& sweep, Index widest, bool planes_first, Index thread, Index threads, void* scratch) {
  using Blocking = CpuBlocking<typename Sweep::Real>;
  const Batch& batch = sweep.batch;
  const bool scalar = batch.systems < Blocking::fewest_for_packs;
  const bool interleaved = is_interleaved(sweep);
  const Index packs_per_thread = divide_up(batch.systems, Blocking::lanes * divide_up(threads, batch.planes));
  const Index width = scalar ? 1 : interleaved ? std::min(widest, packs_per_thread * Blocking::lanes) : Blocking::lanes;
  const Index per_plane = divide_up(batch.systems, width);
  const auto block_at = [&](Index index) {
    const Index first = width * (planes_first ? index / batch.planes : index % per_plane);
    return Block{first, planes_first ? index % batch.planes : index / per_plane, std::min(width, batch.systems - first)};
  };
  const Index blocks = per_plane * batch.planes;
  for (Index index = blocks * thread / threads; index < blocks * (thread + 1) / threads; ++index) {
    const Block block = block_at(index);
    if (scalar) {
      sweep_one(sweep, {block.first, block.plane}, scratch, 1);
    } else if (interleaved) {
      sweep_interleaved(sweep, block, scratch);
    } else {
      const Block next = block_at(index + 1);
      sweep_contiguous(sweep, {block.first, block.plane, static_cast<int>(block.count)}, {next.first, next.plane}, scratch);
    }
  }
}

}  // namespace geokos::tdma
