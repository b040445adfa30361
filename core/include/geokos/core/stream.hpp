#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstring>
#include <memory>

#include "geokos/core/compat.hpp"

namespace geokos {

/// Between any two memories, after the work already on `exec`.
template <class Exec>
void enqueue_copy(const Exec& /*exec*/, void* to, const void* from, std::size_t bytes) {
  static_assert(runs_on_host<Exec>);
  if (bytes > 0) std::memcpy(to, from, bytes);  // not deep_copy: on Kokkos 3.4 it moves Serial's large copies to OpenMP
}
GEOKOS_IF_GPU(void enqueue_copy(const gpu::Exec& exec, void* to, const void* from, std::size_t bytes);)

/// A queue of copies and kernels, with time marks between them. On the host, each step is done when it is enqueued.
template <class Exec>
class Stream {
 public:
  using StagingSpace = Kokkos::HostSpace;
  static constexpr int marks = 4;

  [[nodiscard]] const Exec& exec() const { return exec_; }
  void mark(int index) {
    wait();
    times_[index] = std::chrono::steady_clock::now();
  }
  void wait() { compat::fence(exec_, "geokos::Stream::wait"); }
  /// From mark `index` to the next, after wait().
  [[nodiscard]] double seconds_after(int index) const {
    return std::chrono::duration<double>(times_[index + 1] - times_[index]).count();
  }

 private:
  Exec exec_;
  std::array<std::chrono::steady_clock::time_point, marks> times_;
};

#ifdef GEOKOS_WITH_GPU
template <>
class Stream<gpu::Exec> {
 public:
  using StagingSpace = gpu::PinnedSpace;
  static constexpr int marks = 4;

  Stream();
  ~Stream();
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  [[nodiscard]] const gpu::Exec& exec() const { return exec_; }
  void mark(int index);
  void wait();
  [[nodiscard]] double seconds_after(int index) const;

 private:
  struct Handles;
  std::unique_ptr<Handles> handles_;  // outlives the instance that wraps its stream
  gpu::Exec exec_;
};
#endif

}  // namespace geokos
