#pragma once
// What each vendor's file defines, beside the GPU's parts of launch.hpp and stream.hpp. CMake compiles one of the
// files.

#include <string>

#include "geokos/core/compat.hpp"

namespace geokos::gpu {

/// Why Kokkos could not start on this machine; empty if it can. This and the next three work before it starts.
std::string why_unusable();
/// How many GPUs can be chosen by number.
int device_count();
/// Their names and sizes, separated by commas.
std::string describe();
/// The calling thread's GPU.
int current_device();

void set_current_device(int device);
/// The GPU that Kokkos started on.
int device_in_use();
std::size_t free_bytes();
/// Whether kernels on the GPU in use can reach the address.
bool holds(const void* address);

/// Waits until the work on a stream of the caller's is done.
void wait_for(void* stream);
#ifdef GEOKOS_WITH_GPU
Exec instance_on(void* stream);
#endif

}  // namespace geokos::gpu
