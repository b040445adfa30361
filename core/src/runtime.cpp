#include "geokos/core/backend.hpp"
#include "geokos/core/compat.hpp"
#include "geokos/core/error.hpp"
#include "geokos/core/pack.hpp"

namespace geokos {
namespace {

#ifdef KOKKOS_ENABLE_CUDA

int device_count() {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess ? count : 0;
}

std::string why_no_gpu() {
  int count = 0;
  const cudaError_t error = cudaGetDeviceCount(&count);
  if (error != cudaSuccess) return concat("no usable NVIDIA GPU was found (", cudaGetErrorString(error), ")");
  constexpr int built_for[]{__CUDA_ARCH_LIST__};  // asking a kernel would put a context of each rank on this GPU
  cudaDeviceProp device{};
  cudaGetDeviceProperties(&device, 0);
  // Kokkos aborts on a GPU of another generation, even one that could compile the PTX.
  if (built_for[0] / 100 != device.major || built_for[0] / 10 % 10 > device.minor) {
    return concat("the CUDA build is not for this GPU (", device.name, "); run 'make cuda CUDA_ARCH=", device.major,
                  device.minor, "'");
  }
  return "";
}
#else
int device_count() { return 0; }
#endif

}  // namespace

std::string why_unavailable([[maybe_unused]] Backend backend) {
#ifdef KOKKOS_ENABLE_CUDA
  // A Kokkos with CUDA cannot start without a GPU, even for its host back ends.
  if (std::string reason = why_no_gpu(); !reason.empty()) return reason;
#endif
  GEOKOS_IF_SERIAL(if (backend == Backend::serial) return "";)
  GEOKOS_IF_OPENMP(if (backend == Backend::openmp) return "";)
  GEOKOS_IF_CUDA(if (backend == Backend::cuda) return "";)
  return "this program's Kokkos was built without it";
}

BuildInfo build_info() {
  BuildInfo info{concat(KOKKOS_VERSION / 10000, ".", KOKKOS_VERSION / 100 % 100, ".", KOKKOS_VERSION % 100),
                 simd::instruction_set, 8 * simd::native_bytes, NativePack<double>::size, false};
  GEOKOS_IF_CUDA(info.with_cuda = true;)
  return info;
}

Runtime::Runtime(int host_threads, int rank_on_node) {
  const int devices = device_count();
  if (build_info().with_cuda && !why_unavailable(Backend::cuda).empty()) {
    fail("the CUDA build cannot start: ", why_unavailable(Backend::cuda));
  }
  compat::initialize(host_threads, devices > 0 ? rank_on_node % devices : -1);
}

Runtime::~Runtime() { Kokkos::finalize(); }

std::string describe_devices() {
  std::string text;
#ifdef KOKKOS_ENABLE_CUDA
  for (int i = 0; i < device_count(); ++i) {
    cudaDeviceProp device{};
    cudaGetDeviceProperties(&device, i);
    text += concat(i == 0 ? "" : ", ", device.name, " (sm_", device.major, device.minor, ", ",
                   format_bytes(static_cast<double>(device.totalGlobalMem)), ")");
  }
#endif
  return text;
}

std::size_t free_device_bytes() {
#ifdef KOKKOS_ENABLE_CUDA
  std::size_t free = 0;
  std::size_t total = 0;
  if (cudaMemGetInfo(&free, &total) == cudaSuccess) return free;
#endif
  return 0;
}

}  // namespace geokos
