#pragma once
// A Kokkos with CUDA cannot start without a GPU, so CUDA lives in a second program, geokos-cuda. This one always
// starts, and hands over to that one when it is wanted and works.

#include <string>
#include <vector>

#include "geokos/core/backend.hpp"

namespace geokos::app {

/// With this as its only argument, the CUDA build prints its devices, or why it cannot run, and exits with 0 or 2.
inline constexpr std::string_view cuda_probe_flag = "--probe-cuda";
int answer_cuda_probe();

struct Availability {
  bool available;
  std::string detail;  ///< the devices, or else what is missing and how to get it
};

/// Counts the CUDA build as part of this program.
Availability availability(Backend backend);
void require_available(Backend backend);

/// Replaces this process with the CUDA build, unless it is that already. Call it before MPI or Kokkos start.
void continue_in_cuda_build(const std::vector<std::string>& arguments);

}  // namespace geokos::app
