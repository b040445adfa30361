#pragma once
// All that differs between Kokkos 3.4 and 5.x, and the list of back ends.

#include <Kokkos_Core.hpp>

#include "geokos/core/backend.hpp"

#ifndef KOKKOS_ENABLE_SERIAL
#define GEOKOS_IF_SERIAL(...)
#else
#define GEOKOS_IF_SERIAL(...) __VA_ARGS__
#endif
#ifndef KOKKOS_ENABLE_OPENMP
#define GEOKOS_IF_OPENMP(...)
#else
#define GEOKOS_IF_OPENMP(...) __VA_ARGS__
#endif
#ifndef KOKKOS_ENABLE_CUDA
#define GEOKOS_IF_CUDA(...)
#else
#define GEOKOS_IF_CUDA(...) __VA_ARGS__
#endif

#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP) || defined(KOKKOS_ENABLE_SYCL)
#define GEOKOS_WITH_GPU
#define GEOKOS_IF_GPU(...) __VA_ARGS__
#else
#define GEOKOS_IF_GPU(...)
#endif

/// Expands MACRO(Exec) for each execution space of this build.
#define GEOKOS_FOR_EACH_BACKEND(MACRO)    \
  GEOKOS_IF_SERIAL(MACRO(Kokkos::Serial)) \
  GEOKOS_IF_OPENMP(MACRO(Kokkos::OpenMP)) GEOKOS_IF_GPU(MACRO(geokos::gpu::Exec))

/// The execution space of this build's GPU, its back end, and host memory that the GPU copies without the host's help.
namespace geokos::gpu {
#if defined(KOKKOS_ENABLE_CUDA)
using Exec = Kokkos::Cuda;
using PinnedSpace = Kokkos::CudaHostPinnedSpace;
inline constexpr Backend backend = Backend::cuda;
#elif defined(KOKKOS_ENABLE_HIP)
#if KOKKOS_VERSION >= 40000
using Exec = Kokkos::HIP;
using PinnedSpace = Kokkos::HIPHostPinnedSpace;
#else
using Exec = Kokkos::Experimental::HIP;
using PinnedSpace = Kokkos::Experimental::HIPHostPinnedSpace;
#endif
inline constexpr Backend backend = Backend::hip;
#elif defined(KOKKOS_ENABLE_SYCL)
#if KOKKOS_VERSION >= 40500
using Exec = Kokkos::SYCL;
using PinnedSpace = Kokkos::SYCLHostUSMSpace;
#elif KOKKOS_VERSION >= 30500
using Exec = Kokkos::Experimental::SYCL;
using PinnedSpace = Kokkos::Experimental::SYCLHostUSMSpace;
#else
using Exec = Kokkos::Experimental::SYCL;
using PinnedSpace = Kokkos::Experimental::SYCLSharedUSMSpace;  // 3.4 has no pinned memory for SYCL
#endif
inline constexpr Backend backend = Backend::sycl;
#endif
}  // namespace geokos::gpu

namespace geokos {

template <class Exec>
inline constexpr bool runs_on_host = static_cast<bool>(Kokkos::SpaceAccessibility<Exec, Kokkos::HostSpace>::accessible);

namespace compat {

/// Starts Kokkos. The arguments overrule Kokkos's variables; with a `device` of -1, Kokkos chooses the GPU.
void initialize(int threads, int device);

/// Whether one of Kokkos's variables, such as KOKKOS_DEVICE_ID, chooses the GPU.
bool variables_choose_device();

/// Waits for one instance only.
template <class Exec>
void fence(const Exec& exec, [[maybe_unused]] const char* label) {
#if KOKKOS_VERSION >= 30500
  exec.fence(label);
#else
  exec.fence();
#endif
}

#ifdef KOKKOS_ENABLE_SERIAL
/// A Serial instance for one of the host's threads. Where instances exist, threads that share one take turns.
inline Kokkos::Serial new_serial_instance() {
#if KOKKOS_VERSION >= 40300
  return Kokkos::Serial(Kokkos::NewInstance{});
#else
  return {};
#endif
}
#endif

/// Before 4.0, OpenMP's pool belongs to the thread that started Kokkos; any other silently gets one core.
inline bool this_thread_has_the_pool() {
#if defined(KOKKOS_ENABLE_OPENMP) && KOKKOS_VERSION < 40000
  return Kokkos::OpenMP::impl_is_initialized();
#else
  return true;
#endif
}

inline bool is_finalized() {
#if KOKKOS_VERSION >= 30700
  return Kokkos::is_finalized();
#else
  return false;
#endif
}

}  // namespace compat
}  // namespace geokos
