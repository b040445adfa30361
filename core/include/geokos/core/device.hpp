#pragma once
// The sizes by which the `gpu` shape cuts its work. Results never depend on them.

#include "geokos/core/compat.hpp"

namespace geokos {

/// What a GPU says of itself.
struct DeviceSizes {
  int threads;  ///< that the whole device can hold at once
  int warp;     ///< threads that run in step

  /// How many columns fill it. Kernels on columns have so many registers that it holds a quarter of its threads.
  [[nodiscard]] std::size_t columns() const { return threads / 4; }
  /// Rounds up.
  [[nodiscard]] std::size_t whole_warps(std::size_t count) const { return (count + warp - 1) / warp * warp; }
};

namespace gpu {
/// Of the GPU that Kokkos started on.
DeviceSizes ask_sizes();
}  // namespace gpu

/// The host stands in for a tiny device, so that small tests take several launches.
template <class Exec>
DeviceSizes device_sizes() {
  if constexpr (runs_on_host<Exec>) {
    return {.threads = 896, .warp = 32};
  } else {
    static const DeviceSizes sizes = gpu::ask_sizes();
    return sizes;
  }
}

}  // namespace geokos
