#pragma once

#include <exception>

#include "geokos/core/compat.hpp"
#include "geokos/core/error.hpp"

namespace geokos {

namespace gpu {
/// Clears the error that an earlier call of this thread may have left with the GPU's runtime.
void forget_error();
/// Throws if the runtime refused the last launch.
void require_started(const char* label);
}  // namespace gpu

/// Calls start(), which launches kernels through Kokkos, and throws if the GPU refuses one. Kokkos does not ask, and no
/// later wait would tell.
template <class Exec, class Start>
void checked_launch(const char* label, const Start& start) {
  if constexpr (runs_on_host<Exec>) {
    start();
  } else {
    gpu::forget_error();
    try {
      start();
    } catch (const std::exception& error) {
      fail_machine("the GPU failed to start ", label, ": ", error.what());
    }
    gpu::require_started(label);
  }
}

}  // namespace geokos
