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
    on_threads(label, items, run, rows, [&](std::size_t first, std::size_t row) {
      for (std::size_t item = first; item < std::min(first + run, items); ++item) kernel(item, row);
    });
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
      for_each_item(label, exec_, static_cast<int>(std::min<std::size_t>(threads_, tasks)), [&](int worker) {
        const DefaultFloatingPoint environment;
        queue.take_blocks([&](std::size_t first, std::size_t end) {
          for (std::size_t task = first; task < end; ++task) body(worker, task);
        });
      });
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
      on_threads(label, items, Step, rows,
                 [&](std::size_t first, std::size_t row) { kernel.template run<Wide>(first, row); });
    }
  }

 private:
  template <class Kernel>
  void thread_per_entry(const char* label, std::size_t items, std::size_t rows, const Kernel& kernel) const {
    using Policy = Kokkos::RangePolicy<Exec, TeamBound, Kokkos::IndexType<std::size_t>>;
    detail::launch(label, Policy(exec_, 0, items * rows), detail::ThreadPerEntry<Kernel>{kernel, items});
  }

  template <class Body>
  void on_threads(const char* label, std::size_t items, std::size_t step, std::size_t rows, const Body& body) const {
    const std::size_t per_row = (items + step - 1) / step;
    on_workers(label, per_row * rows,
               [&](int /*worker*/, std::size_t task) { body(task % per_row * step, task / per_row); });
  }

  Exec exec_;
  LaunchShape shape_;
  int threads_;
};

}  // namespace geokos
