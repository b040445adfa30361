#pragma once
// The two launch shapes. On the host both use parallel_for over a range alone, so its threads may call them at once.
// Kernels are functors rather than lambdas: nvcc's wrapper for a host-device lambda allocates when it is copied.

#include <algorithm>
#include <atomic>
#include <string>

#include "geokos/core/checked_launch.hpp"
#include "geokos/core/columns.hpp"
#include "geokos/core/device.hpp"
#include "geokos/core/floating_point.hpp"
#include "geokos/core/host_loop.hpp"
#include "geokos/core/task_queue.hpp"
#include "geokos/core/workspace.hpp"

namespace geokos {

#ifdef KOKKOS_ENABLE_HIP
/// A trait of every policy. Without it HIP plans for teams of 1,024, which leaves a thread a quarter of its registers.
using TeamBound = Kokkos::LaunchBounds<256, 1>;
/// HIP would read `Resident` as waves on each SIMD unit, and spill registers to make room for them.
template <int MostThreads, int /*Resident*/>
using ResidentTeams = Kokkos::LaunchBounds<MostThreads, 1>;
#else
using TeamBound = Kokkos::LaunchBounds<>;
template <int MostThreads, int Resident>
using ResidentTeams = Kokkos::LaunchBounds<MostThreads, Resident>;
#endif

namespace detail {

/// Passes a functor as a kernel argument. Constant memory, Kokkos's default, makes a GPU's streams wait for each other.
template <class Policy, class Kernel>
void launch(const char* label, const Policy& policy, const Kernel& kernel) {
  static_assert(sizeof(Kernel) < 3900, "with its policy, a kernel must fit in the 4 kB of a GPU's arguments");
  using Kokkos::Experimental::WorkItemProperty;
  checked_launch<typename Policy::execution_space>(label, [&] {
    Kokkos::parallel_for(lasting_name<Kernel>(label),
                         Kokkos::Experimental::require(policy, WorkItemProperty::HintLightWeight), kernel);
  });
}

template <class Index, class Exec, class Kernel>
void launch_range(const char* label, const Exec& exec, Index items, const Kernel& kernel) {
  if constexpr (runs_on_host<Exec>) {
    loop_on_host(label, exec, items, kernel);
  } else {
    launch(label, Kokkos::RangePolicy<Exec, TeamBound, Kokkos::IndexType<Index>>(exec, 0, items), kernel);
  }
}

/// The runs of columns that fall to one thread.
template <class T>
class ColumnShare {
 public:
  explicit ColumnShare(TaskQueue& columns) : columns_(columns) {}

  template <class Body>
  void for_each_run(LevelOrder order, const Body& body) const {
    columns_.take_blocks([&](std::size_t start, std::size_t end) {
      for (std::size_t first = start; first < end; first += T::size) {
        body(ColumnRun<T>{first, static_cast<int>(std::min<std::size_t>(T::size, end - first)), {order}});
      }
    });
  }

 private:
  TaskQueue& columns_;
};

template <class T, class Worker>
struct WorkerWithTile {
  const Worker& worker;
  TaskQueue& columns;
  T* tiles;
  int rows, profiles;

  void operator()(int thread) const {
    worker(ColumnShare<T>(columns), Tile<T>(tiles + std::ptrdiff_t{thread} * rows * profiles, 1, rows));
  }
};

}  // namespace detail

/// kernel(i) for each i below `items`.
template <class Exec, class Kernel>
void for_each_item(const char* label, const Exec& exec, int items, const Kernel& kernel) {
  detail::launch_range(label, exec, items, kernel);
}

/// worker(i) for each i below `workers`. On the host, each has the default floating-point environment.
template <class Exec, class Worker>
void for_each_worker(const char* label, const Exec& exec, int workers, const Worker& worker) {
  if constexpr (runs_on_host<Exec>) {
    for_each_item(label, exec, workers, detail::InDefaultEnvironment<Worker>{worker});
  } else {
    for_each_item(label, exec, workers, worker);
  }
}

/// kernel(i, level) for each i below `items` and each level from `first_level` to before `end_level`.
template <class Exec, class Kernel>
void for_each_item_and_level(const char* label, const Exec& exec, int items, int first_level, int end_level,
                             const Kernel& kernel) {
  if (first_level >= end_level) return;
  if constexpr (runs_on_host<Exec>) {
    detail::loop_on_host(label, exec, end_level - first_level,
                         detail::ItemsOfLevels<Kernel>{kernel, items, first_level});
  } else {
    using Order = Kokkos::Rank<2, Kokkos::Iterate::Left, Kokkos::Iterate::Left>;
    const Kokkos::MDRangePolicy<Exec, TeamBound, Order, Kokkos::IndexType<int>> policy(exec, {0, first_level},
                                                                                       {items, end_level}, {128, 1});
    detail::launch(label, policy, kernel);
  }
}

template <class Exec>
LaunchShape shape_on(const Exec& /*exec*/, const Launch& launch) {
  return resolve(launch.shape, runs_on_host<Exec>);
}

/// How many threads the `cpu` shape may use.
template <class Exec>
int host_threads(const Exec& exec, const Launch& launch) {
  const int pool = exec.concurrency();
  return launch.max_threads > 0 ? std::min(launch.max_threads, pool) : pool;
}

/// The `cpu` shape: each thread has one tile, and takes blocks of columns until none is left.
template <class Real, class Exec>
class CpuShape {
 public:
  using T = NativePack<Real>;
  using Share = detail::ColumnShare<T>;

  CpuShape(const Exec& exec, const Launch& launch, const Grid& grid, int profiles)
      : exec_(exec), columns_(grid.columns), rows_(tile_rows(static_cast<int>(grid.levels))), profiles_(profiles) {
    const std::size_t allowed = host_threads(exec, launch);
    threads_ = static_cast<int>(std::min(allowed, (columns_ + T::size - 1) / T::size));
  }

  [[nodiscard]] std::size_t workspace_bytes() const {
    return footprint<T>(static_cast<std::size_t>(rows_) * profiles_ * threads_);
  }

  /// Calls worker(share, tile) once on each thread.
  template <class Worker>
  void run(const char* label, Workspace<Exec>& workspace, const Worker& worker) const {
    typename Workspace<Exec>::Frame frame(workspace);
    const auto tiles = frame.template take<T**>(label, rows_ * profiles_, threads_);
    // Cloudy and clear regions differ in cost, so threads take small blocks; host launches return when they are done.
    const std::size_t packs_per_block = std::clamp<std::size_t>(columns_ / T::size / 16 / threads_, 1, 64);
    TaskQueue queue(columns_, packs_per_block * T::size);
    for_each_worker(label, exec_, threads_,
                    detail::WorkerWithTile<T, Worker>{worker, queue, tiles.data(), rows_, profiles_});
    queue.throw_if_stopped();
  }

 private:
  const Exec& exec_;
  std::size_t columns_;
  int rows_, profiles_, threads_;
};

/// The columns that the `gpu` shape has in flight, and their scratch.
template <class Real, class Exec>
struct Chunk {
  using T = ScalarPack<Real>;
  std::size_t first;
  int count;
  int rows;
  LevelOrder order;
  Field<T**, Exec> scratch;

  [[nodiscard]] KOKKOS_INLINE_FUNCTION ColumnRun<T> run(int i) const { return {first + i, 1, {order}}; }
  [[nodiscard]] KOKKOS_INLINE_FUNCTION Tile<T> tile(int i) const {
    return {&scratch(i, 0), scratch.extent_int(0), rows};
  }
  [[nodiscard]] Chunk<Real, FieldSpace<Exec>> in_field_space() const { return {first, count, rows, order, scratch}; }
};

/// The `gpu` shape: a thread per column, in chunks that fill a device but keep the scratch bounded.
template <class Real, class Exec>
class GpuShape {
 public:
  GpuShape(const Grid& grid, int profiles)
      : columns_(grid.columns), rows_(tile_rows(static_cast<int>(grid.levels))), profiles_(profiles) {}

  /// Whole warps, so that rows stay aligned.
  [[nodiscard]] std::size_t chunk_columns() const {
    const DeviceSizes device = device_sizes<Exec>();
    return device.whole_warps(std::min<std::size_t>(columns_, device.columns()));
  }

  [[nodiscard]] std::size_t workspace_bytes() const {
    return footprint<ScalarPack<Real>>(chunk_columns() * rows_ * profiles_);
  }

  /// Calls enqueue(chunk), which launches kernels, for one chunk after another.
  template <class Enqueue>
  void for_each_chunk(const char* label, Workspace<Exec>& workspace, LevelOrder order, const Enqueue& enqueue) const {
    typename Workspace<Exec>::Frame frame(workspace);
    const auto scratch = frame.template take<ScalarPack<Real>**>(label, chunk_columns(), rows_ * profiles_);
    for (std::size_t first = 0; first < columns_; first += chunk_columns()) {
      enqueue(Chunk<Real, Exec>{first, static_cast<int>(std::min(chunk_columns(), columns_ - first)), rows_, order,
                                scratch});
    }
  }

 private:
  std::size_t columns_;
  int rows_, profiles_;
};

namespace detail {
template <class Real, class Exec, class Kernel>
struct ThreadPerColumn {
  Chunk<Real, Exec> chunk;
  Kernel kernel;
  KOKKOS_INLINE_FUNCTION void operator()(int i) const { kernel(chunk.run(i), chunk.tile(i)); }
};

template <class Kernel>
struct RunAfterRun {
  const Kernel& kernel;
  LevelOrder order;
  template <class T>
  void operator()(const ColumnShare<T>& share, const Tile<T>& tile) const {
    share.for_each_run(order, [&](const ColumnRun<T>& run) { kernel(run, tile); });
  }
};
}  // namespace detail

/// The workspace that for_each_column needs.
template <class Real, class Exec>
std::size_t column_workspace_bytes(const Exec& exec, const Launch& launch, const Grid& grid, int profiles) {
  return shape_on(exec, launch) == LaunchShape::cpu
             ? CpuShape<Real, Exec>(exec, launch, grid, profiles).workspace_bytes()
             : GpuShape<Real, Exec>(grid, profiles).workspace_bytes();
}

/// kernel(run, tile) for all columns, in either shape. `Kernel::profiles` says how many profiles a tile holds.
template <class Real, class Exec, class Kernel>
void for_each_column(const char* label, const Exec& exec, const Launch& launch, const Grid& grid, LevelOrder order,
                     Workspace<Exec>& workspace, const Kernel& kernel) {
  if (shape_on(exec, launch) == LaunchShape::gpu) {
    GpuShape<Real, Exec>(grid, Kernel::profiles).for_each_chunk(label, workspace, order, [&](const auto& chunk) {
      for_each_item(label, exec, chunk.count,
                    detail::ThreadPerColumn<Real, FieldSpace<Exec>, Kernel>{chunk.in_field_space(), kernel});
    });
  } else if constexpr (runs_on_host<Exec>) {
    const CpuShape<Real, Exec> shape(exec, launch, grid, Kernel::profiles);
    shape.run(label, workspace, detail::RunAfterRun<Kernel>{kernel, order});
  }
}

}  // namespace geokos
