#pragma once

#include "geokos/core/backend.hpp"
#include "geokos/core/compat.hpp"
#include "geokos/core/error.hpp"

namespace geokos {

/// Turns a back end's name into a type: calls body(exec) with its default instance.
template <class Body>
auto with_backend(Backend backend, const Body& body) {
  GEOKOS_IF_SERIAL(if (backend == Backend::serial) return body(Kokkos::Serial());)
  GEOKOS_IF_OPENMP(if (backend == Backend::openmp) return body(Kokkos::OpenMP());)
  GEOKOS_IF_CUDA(if (backend == Backend::cuda) return body(Kokkos::Cuda());)
  fail("the back end '", name(backend), "' is not available: ", why_unavailable(backend));
}

}  // namespace geokos
