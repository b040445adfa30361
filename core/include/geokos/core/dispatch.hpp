#pragma once

#include "geokos/core/backend.hpp"
#include "geokos/core/compat.hpp"
#include "geokos/core/error.hpp"

namespace geokos {

/// The back end of an execution space.
template <class Exec>
constexpr Backend backend_of() {
  GEOKOS_IF_OPENMP(if (std::is_same_v<Exec, Kokkos::OpenMP>) return Backend::openmp;)
  GEOKOS_IF_GPU(if (std::is_same_v<Exec, gpu::Exec>) return gpu::backend;)
  return Backend::serial;
}

/// Turns a back end's name into a type: calls body(exec) with its default instance.
template <class Body>
auto with_backend(Backend backend, const Body& body) {
  GEOKOS_IF_SERIAL(if (backend == Backend::serial) return body(Kokkos::Serial());)
  GEOKOS_IF_OPENMP(if (backend == Backend::openmp) return body(Kokkos::OpenMP());)
  GEOKOS_IF_GPU(if (backend == gpu::backend) return body(gpu::Exec());)
  fail("the back end '", name(backend), "' is not available: ", why_unavailable(backend));
}

}  // namespace geokos
