#include "geokos/core/backend.hpp"
#include "geokos/core/device.hpp"
#include "geokos/core/error.hpp"
#include "geokos/core/pack.hpp"
#include "gpu/vendor.hpp"

namespace geokos {

std::string why_unavailable([[maybe_unused]] Backend backend) {
  bool is_built = false;
  GEOKOS_IF_SERIAL(is_built |= backend == Backend::serial;)
  GEOKOS_IF_OPENMP(is_built |= backend == Backend::openmp;)
  GEOKOS_IF_GPU(is_built |= backend == gpu::backend;)
  // A Kokkos with a GPU back end cannot start without a GPU, even for its host back ends.
  return is_built ? gpu::why_unusable() : "this program's Kokkos was built without it";
}

BuildInfo build_info() {
  BuildInfo info{concat(KOKKOS_VERSION / 10000, ".", KOKKOS_VERSION / 100 % 100, ".", KOKKOS_VERSION % 100),
                 simd::instruction_set, 8 * simd::native_bytes, NativePack<double>::size, false};
  GEOKOS_IF_GPU(info.gpu = gpu::backend;)
  info.with_cuda = info.gpu == Backend::cuda;
  return info;
}

Runtime::Runtime(int host_threads, int rank_on_node) {
  if (const std::string reason = gpu::why_unusable(); !reason.empty())
    fail("this build for a GPU cannot start: ", reason);
  const int devices = gpu::device_count();
  compat::initialize(host_threads, devices > 0 && !compat::variables_choose_device() ? rank_on_node % devices : -1);
  try {
    warn_of_contraction();
  } catch (...) {
    Kokkos::finalize();
    throw;
  }
}

Runtime::~Runtime() { Kokkos::finalize(); }

std::string describe_devices() { return gpu::describe(); }

std::size_t free_device_bytes() { return gpu::free_bytes(); }

std::size_t columns_that_fill_device() { return gpu::ask_sizes().columns(); }

int ranks_on_device(int ranks_on_node) {
  const int devices = std::max(gpu::device_count(), 1);
  return (ranks_on_node + devices - 1) / devices;
}

bool device_is_simulated() { return gpu::describe().starts_with("Simulated "); }

}  // namespace geokos
