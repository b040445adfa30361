#pragma once
// The `cpu` shape: SIMD across systems, with what the way back needs held in cache.

#include "cpu_contiguous.hpp"
#include "cpu_interleaved.hpp"

namespace geokos::tdma {

/// How the `cpu` shape divides a batch, and what scratch that takes.
template <class Real>
struct CpuBlocking {
  static constexpr Index lanes = LinePack<Real>::size;
  /// With fewer systems than this, a pack would waste more scratch than it gains time.
  static constexpr Index fewest_for_packs = 4;
  /// Wider blocks give longer runs of memory, until their scratch leaves the last cache or their states the first two.
  static constexpr Index block_bytes = 2'200'000, most_packs = 128;
  Index width;  ///< the most systems in a block
  std::size_t bytes_per_thread;

  CpuBlocking(Index systems, Index rows, bool periodic) {
    const Index bytes_per_system = (rows * most_kept(periodic) + most_state) * Index{sizeof(Real)};
    const Index packs = std::clamp<Index>(block_bytes / bytes_per_system / lanes, 1, most_packs);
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
  const Index end = per_plane * batch.planes * (thread + 1) / threads;
  Index index = per_plane * batch.planes * thread / threads;
  const auto next_block = [&] {
    if (index == end) return Group{0, 0, 0};
    const Index first = width * (planes_first ? index / batch.planes : index % per_plane);
    const Index plane = planes_first ? index % batch.planes : index / per_plane;
    ++index;
    return Group{first, plane, static_cast<int>(std::min(width, batch.systems - first))};
  };

  if (scalar) {
    for (Group system = next_block(); system.count > 0; system = next_block()) sweep_one(sweep, system, scratch, 1);
  } else if (interleaved) {
    InterleavedSweeps<Sweep> sweeps(sweep, width, scratch);
    for (Group block = next_block(); block.count > 0; block = next_block()) sweeps.add(block);
    sweeps.add({0, 0, 0});
  } else {
    Squares<Sweep> squares;
    for (Group next = next_block(); next.count > 0;) {
      const Group group = std::exchange(next, next_block());
      sweep_contiguous(sweep, group, next, squares, scratch);
    }
  }
}

}  // namespace geokos::tdma
