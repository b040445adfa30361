#pragma once
// Launches the two paths of a banded solve in the chosen shape.

#include "banded_elimination.hpp"
#include "banded_pivoting.hpp"
#include "geokos/core/device.hpp"
#include "geokos/core/launch.hpp"

namespace geokos::tdma {

/// Each worker has scratch of its own, and takes its share of the packs of `T`.
template <class T, int Parts, class Shape>
struct EliminateBands {
  BandedSystems<typename T::Real, Parts> systems;
  Shape shape;
  char* scratch;
  Index workers, bytes_each;
  bool on_cpu;

  KOKKOS_FUNCTION void operator()(int worker) const {
    const Index per_plane = divide_up(systems.batch.systems, T::size), packs = per_plane * systems.batch.planes;
    auto* const own = reinterpret_cast<NumberOf<T, Parts>*>(scratch + (on_cpu ? worker * bytes_each : 0));
    const Index end = on_cpu ? packs * (worker + 1) / workers : packs;
    for (Index pack = on_cpu ? packs * worker / workers : worker; pack < end; pack += on_cpu ? 1 : workers) {
      const Index first = pack % per_plane * T::size;
      const Group group{first, pack / per_plane, static_cast<int>(smaller(T::size, systems.batch.systems - first))};
      BandElimination<T, Parts, Shape>(systems, shape, group, on_cpu ? own : own + worker, on_cpu ? 1 : workers).run();
    }
  }
};

template <class Kernel>
GEOKOS_HOST_OUTLINE void run_in_packs(const Kernel& shared, int worker) {
  Kernel kernel = shared;  // a copy of its own stays in registers
  kernel.on_cpu = true;
  kernel(worker);
}

template <class Real, int Parts>
struct PivotBands {
  BandedSystems<Real, Parts> systems;
  BandShape shape;
  char* scratch;
  Index workers, bytes_each;
  bool on_cpu;

  KOKKOS_FUNCTION void operator()(int worker) const {
    auto* const own =
        reinterpret_cast<NumberOf<ScalarPack<Real>, Parts>*>(scratch + (on_cpu ? worker * bytes_each : 0));
    for (Index plane = 0, index = worker; plane < systems.batch.planes; ++plane, index -= systems.batch.systems) {
      for (; index < systems.batch.systems; index += workers) {
        if (*systems.status.at({index, plane}) == Status::solved) continue;
        BandPivoting<Real, Parts>(systems, shape, {index, plane}, on_cpu ? own : own + worker, on_cpu ? 1 : workers)
            .run();
      }
    }
  }
};

/// The two paths use the same scratch in turn.
template <class Exec, class Real, int Parts>
class BandLauncher {
 public:
  BandLauncher(const Exec& exec, const Launch& launch, const BandShape& shape, const Batch& batch)
      : exec_(exec), shape_(shape), on_cpu_(launch.shape == LaunchShape::cpu) {
    constexpr Index most_bytes = Index{1} << 30, number_bytes = Parts * sizeof(Real);
    fast_bytes_ = elimination_numbers(shape, batch.rows) * number_bytes * (on_cpu_ ? LinePack<Real>::size : 1);
    slow_bytes_ = divide_up(pivoting_numbers(shape, batch.rows) * number_bytes + 1, 64) * 64;
    // The host has few threads in the `gpu` shape, so that tests give each several systems.
    const Index most = on_cpu_ ? host_threads(exec, launch) : runs_on_host<Exec> ? 24 : device_sizes<Exec>().threads;
    workers_ = std::max<Index>(std::min({most, batch.size(), most_bytes / fast_bytes_}), 1);
    slow_workers_ = on_cpu_ ? workers_ : std::max<Index>(workers_ * fast_bytes_ / slow_bytes_, 1);
  }

  [[nodiscard]] std::size_t bytes() const { return std::max(workers_ * fast_bytes_, slow_workers_ * slow_bytes_); }

  void solve(const BandedSystems<Real, Parts>& systems, char* scratch) const {
    using Commonest = PlainBand<Parts == 2 ? 1 : 2>;
    const bool is_commonest = !shape_.periodic && shape_.block == 1 && shape_.reach == Commonest::reach;
    is_commonest ? eliminate(systems, Commonest(), scratch) : eliminate(systems, shape_, scratch);
    for_each_worker("geokos::tdma::banded_pivoting", exec_, static_cast<int>(slow_workers_),
                    PivotBands<Real, Parts>{systems, shape_, scratch, slow_workers_, slow_bytes_, on_cpu_});
  }

 private:
  template <class Shape>
  // NOLINTNEXTLINE(readability-non-const-parameter): the kernels write it
  void eliminate(const BandedSystems<Real, Parts>& systems, const Shape& shape, char* scratch) const {
    constexpr const char* label = "geokos::tdma::banded";
    if (!on_cpu_) {
      for_each_worker(
          label, exec_, static_cast<int>(workers_),
          EliminateBands<ScalarPack<Real>, Parts, Shape>{systems, shape, scratch, workers_, fast_bytes_, false});
    } else if constexpr (runs_on_host<Exec>) {
      const EliminateBands<LinePack<Real>, Parts, Shape> kernel{systems, shape, scratch, workers_, fast_bytes_, true};
      for_each_worker(label, exec_, static_cast<int>(workers_), [&](int worker) { run_in_packs(kernel, worker); });
    }
  }

  const Exec& exec_;
  BandShape shape_;
  bool on_cpu_;
  Index fast_bytes_, slow_bytes_, workers_, slow_workers_;
};

}  // namespace geokos::tdma
