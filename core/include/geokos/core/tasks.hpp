#pragma once
// Both launch shapes for work that is not in columns: a table of items and rows, whose entries are independent.

#include <concepts>

#include "geokos/core/launch.hpp"

namespace geokos {

/// Borrowed memory as (item, column), the items contiguous. Unlike a Field it names no back end, so that a kernel's
/// body is compiled once for Serial and OpenMP.
template <class Value>
struct Table {
  Value* data = nullptr;
  std::size_t leading = 0;

  GEOKOS_INLINE Value& operator()(std::size_t item, std::size_t column = 0) const {
    return data[item + column * leading];
  }
  template <std::same_as<Value> Same>
  GEOKOS_INLINE operator Table<const Same>() const {  // NOLINT(google-explicit-constructor): as a pointer does
    return {data, leading};
  }
};

/// The `count` values from `memory` on. Further lanes repeat the last.
template <class T>
GEOKOS_INLINE T load_some(const typename T::Real* memory, std::size_t count) {
  if (count >= T::size) return T::load(memory);
  T pack = T::broadcast(memory[count - 1]);
  for (int lane = 0; lane < static_cast<int>(count); ++lane) pack.set(lane, memory[lane]);
  return pack;
}

template <class T>
GEOKOS_INLINE void store_some(const T& pack, typename T::Real* memory, std::size_t count) {
  if (count >= T::size) return pack.store(memory);
  for (int lane = 0; lane < static_cast<int>(count); ++lane) memory[lane] = pack[lane];
}

namespace detail {

template <class Kernel>
struct ThreadPerEntry {
  Kernel kernel;
  std::size_t items;
  KOKKOS_INLINE_FUNCTION void operator()(std::size_t entry) const { kernel(entry % items, entry / items); }
};

template <class T, class Kernel>
struct InPacksOf {
  Kernel kernel;
  KOKKOS_INLINE_FUNCTION void operator()(std::size_t first, std::size_t row) const {
    kernel.template run<T>(first, row);
  }
};

// The `cpu` shape's steps are no lambdas of Tasks, which would be compiled for each back end.
template <class Kernel, std::size_t Step>
struct ItemByItem {
  const Kernel& kernel;
  std::size_t items;
  void operator()(std::size_t first, std::size_t row) const {
    for (std::size_t item = first; item < std::min(first + Step, items); ++item) kernel(item, row);
  }
};

template <class T, class Kernel>
struct PackByPack {
  const Kernel& kernel;
  void operator()(std::size_t first, std::size_t row) const { kernel.template run<T>(first, row); }
};

template <class Body>
struct PartsOfRows {
  const Body& body;
  std::size_t per_row, step;
  void operator()(int /*worker*/, std::size_t task) const { body(task % per_row * step, task / per_row); }
};

template <class Body>
struct TakeTasks {
  const Body& body;
  TaskQueue& queue;
  void operator()(int worker) const {
    queue.take_blocks([&](std::size_t first, std::size_t end) {
      for (std::size_t task = first; task < end; ++task) body(worker, task);
    });
  }
};

}  // namespace detail

/// Enqueues kernels on an instance. In the `cpu` shape, threads take tasks until none is left.
template <class Exec>
class Tasks {
 public:
  Tasks(const Exec& exec, const Launch& launch)
      : exec_(exec), shape_(shape_on(exec, launch)), threads_(host_threads(exec, launch)) {}

  [[nodiscard]] const Exec& exec() const { return exec_; }
  [[nodiscard]] LaunchShape shape() const { return shape_; }
  [[nodiscard]] int workers() const { return threads_; }

  /// How many costly items keep the hardware busy, in a launch that is still short enough to wait for.
  [[nodiscard]] std::size_t items_to_fill() const {
    return runs_on_host<Exec> ? 1024 * threads_ : 2 * device_sizes<Exec>().threads;
  }

  /// kernel(item, row) for each entry.
  template <class Kernel>
  void each(const char* label, std::size_t items, std::size_t rows, const Kernel& kernel) const {
    if (shape_ == LaunchShape::gpu) return thread_per_entry(label, items, rows, kernel);
    constexpr std::size_t run = 2048;
    on_threads(label, items, run, rows, detail::ItemByItem<Kernel, run>{kernel, items});
  }

  /// body(row) for each row, on the host's threads. It may call a host library.
  template <class Body>
  void on_host(const char* label, std::size_t rows, const Body& body) const {
    static_assert(runs_on_host<Exec>);
    on_threads(label, 1, 1, rows, [&](std::size_t /*first*/, std::size_t row) { body(row); });
  }

  /// body(worker, task) for each task, on the host's threads. Workers count from 0, and are fewer than `workers()` and
  /// than the tasks; each takes its tasks in rising order.
  template <class Body>
  void on_workers(const char* label, std::size_t tasks, const Body& body) const {
    if constexpr (runs_on_host<Exec>) {
      TaskQueue queue(tasks, tasks / 64 / threads_ + 1);
      for_each_worker(label, exec_, static_cast<int>(std::min<std::size_t>(threads_, tasks)),
                      detail::TakeTasks<Body>{body, queue});
      queue.throw_if_stopped();
    }
  }

  /// kernel.run<T>(first, row). In the `cpu` shape T is `Wide`, and a call covers `Step` items, or those that are left;
  /// in the `gpu` shape T is a scalar, and a call covers one.
  template <class Wide, int Step = Wide::size, class Kernel>
  void packs(const char* label, std::size_t items, std::size_t rows, const Kernel& kernel) const {
    using Scalar = ScalarPack<typename Wide::Real>;
    if (shape_ == LaunchShape::gpu)
      return thread_per_entry(label, items, rows, detail::InPacksOf<Scalar, Kernel>{kernel});
    if constexpr (runs_on_host<Exec>) {
      on_threads(label, items, Step, rows, detail::PackByPack<Wide, Kernel>{kernel});
    }
  }

 private:
  template <class Kernel>
  void thread_per_entry(const char* label, std::size_t items, std::size_t rows, const Kernel& kernel) const {
    detail::launch_range(label, exec_, items * rows, detail::ThreadPerEntry<Kernel>{kernel, items});
  }

  template <class Body>
  void on_threads(const char* label, std::size_t items, std::size_t step, std::size_t rows, const Body& body) const {
    const std::size_t per_row = (items + step - 1) / step;
    on_workers(label, per_row * rows, detail::PartsOfRows<Body>{body, per_row, step});
  }

  Exec exec_;
  LaunchShape shape_;
  int threads_;
};

}  // namespace geokos
