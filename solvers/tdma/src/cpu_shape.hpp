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
  static constexpr Index block_bytes = 2'200'000, most_packs = 256;
  Index width;  ///< the most systems in a block
  std::size_t bytes_per_thread;

  CpuBlocking(Index systems, Index rows, int kept) {
    const Index bytes_per_system = (rows * kept + most_state) * Index{sizeof(Real)};
    const Index packs = std::clamp<Index>(block_bytes / bytes_per_system / lanes, 1, most_packs);
    width = systems < fewest_for_packs ? 1 : lanes * std::min(packs, divide_up(systems, lanes));
    bytes_per_thread = divide_up((width == 1 ? 1 : width + lanes) * bytes_per_system, 128) * 128;
  }
};

/// The blocks of a batch that fall to one thread.
class Share {
 public:
  template <class Sweep>
  Share(const Sweep& sweep, Index widest, bool planes_first, Index thread, Index threads)
      : batch_(sweep.batch), planes_first_(planes_first) {
    using Blocking = CpuBlocking<typename Sweep::Real>;
    const Index packs_per_thread = divide_up(batch_.systems, Blocking::lanes * divide_up(threads, batch_.planes));
    width_ = batch_.systems < Blocking::fewest_for_packs ? 1
             : is_interleaved(sweep)                     ? std::min(widest, packs_per_thread * Blocking::lanes)
                                                         : Blocking::lanes;
    per_plane_ = divide_up(batch_.systems, width_);
    next_ = per_plane_ * batch_.planes * thread / threads;
    end_ = per_plane_ * batch_.planes * (thread + 1) / threads;
  }

  /// Sweeps the blocks that are left, or as many as a tentative sweep accepts.
  template <class Sweep>
  void run(const Sweep& sweep, void* scratch) {
    if (next_ == end_) return;
    if (width_ == 1) {
      if constexpr (!is_tentative<Sweep>) {
        for (; next_ < end_; ++next_) sweep_one(sweep, block(next_), scratch);
      }
    } else if (is_interleaved(sweep)) {
      InterleavedSweeps<Sweep> sweeps(sweep, width_, scratch);
      while (next_ < end_ && sweeps.add(block(next_))) ++next_;
      if (next_ == end_) sweeps.add(block(end_));
    } else {
      Squares<Sweep> squares;
      for (Group group = block(next_); next_ < end_; ++next_) {
        const Group following = block(next_ + 1);
        if (!sweep_contiguous(sweep, std::exchange(group, following), following, squares, scratch)) return;
      }
    }
  }

 private:
  /// Empty after the last.
  [[nodiscard]] Group block(Index index) const {
    if (index == end_) return {0, 0, 0};
    const Index first = width_ * (planes_first_ ? index / batch_.planes : index % per_plane_);
    const Index plane = planes_first_ ? index % batch_.planes : index / per_plane_;
    return {first, plane, static_cast<int>(std::min(width_, batch_.systems - first))};
  }

  Batch batch_;
  bool planes_first_;
  Index width_, per_plane_, next_, end_;
};

/// Plain solves are first tried with the screen, which is faster than the guards.
template <class Sweep>
struct SweepShares {
  using Real = typename Sweep::Real;
  const Sweep& sweep;
  CpuBlocking<Real> blocking;
  bool planes_first;
  Index threads;
  char* scratch;

  void operator()(int thread) const {
    Share share(sweep, blocking.width, planes_first, thread, threads);
    char* const own = scratch + thread * blocking.bytes_per_thread;
    if constexpr (std::is_same_v<Sweep, Solve<Real, Thomas>>) {
      if (!sweep.batch.reduced && sweep.shift.data == nullptr &&
          sweep.batch.rows <= ScreenedThomas<ScalarPack<Real>>::most_rows)
        share.run(Solve<Real, ScreenedThomas>(sweep), own);
    }
    share.run(sweep, own);
  }
};

}  // namespace geokos::tdma
