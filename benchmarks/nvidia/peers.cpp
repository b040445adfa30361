#include "peers.hpp"

#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <cusparse.h>

#include <memory>

#include "geokos/core/shared_library.hpp"

#define GEOKOS_CUSPARSE(name) cusparse.function<decltype(name)>(#name)

namespace geokos::driver {
namespace {

void check(cusparseStatus_t status) {
  if (status != CUSPARSE_STATUS_SUCCESS) fail_machine("cuSPARSE failed with the status ", static_cast<int>(status));
}

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) fail_machine("cuBLAS failed with the status ", static_cast<int>(status));
}

std::shared_ptr<void> device_buffer(std::size_t bytes) {
  void* memory = nullptr;
  if (cudaMalloc(&memory, bytes) != cudaSuccess)
    fail_machine("the GPU has no room for cuSPARSE's ", format_bytes(static_cast<double>(bytes)));
  return {memory, cudaFree};
}

}  // namespace

std::vector<Peer> gpu_solver_peers(const PeerArrays& a, std::string& library) {
  const SharedLibrary cusparse{concat("libcusparse.so.", CUSPARSE_VER_MAJOR)};
  library = cusparse.name();
  if (!cusparse) return {};
  cusparseHandle_t created = nullptr;
  check(GEOKOS_CUSPARSE(cusparseCreate)(&created));
  const std::shared_ptr<cusparseContext> handle(created, GEOKOS_CUSPARSE(cusparseDestroy));

  constexpr int thomas = 0;  // the fastest of its three algorithms; it does not pivot
  std::size_t strided_bytes = 0;
  std::size_t interleaved_bytes = 0;
  check(GEOKOS_CUSPARSE(cusparseDgtsv2StridedBatch_bufferSizeExt)(created, a.rows, a.lower, a.diagonal, a.upper, a.x,
                                                                  a.systems, a.rows, &strided_bytes));
  check(GEOKOS_CUSPARSE(cusparseDgtsvInterleavedBatch_bufferSizeExt)(created, thomas, a.rows, a.lower, a.diagonal,
                                                                     a.upper, a.x, a.systems, &interleaved_bytes));
  const auto buffer = device_buffer(std::max(strided_bytes, interleaved_bytes));
  auto* const strided = GEOKOS_CUSPARSE(cusparseDgtsv2StridedBatch);
  auto* const interleaved = GEOKOS_CUSPARSE(cusparseDgtsvInterleavedBatch);
  return {
      {"gtsv2StridedBatch", Arranged::contiguous,
       [=] {
         check(strided(handle.get(), a.rows, a.lower, a.diagonal, a.upper, a.x, a.systems, a.rows, buffer.get()));
       }},
      {"gtsvInterleavedBatch", Arranged::interleaved, [=] {
         check(interleaved(handle.get(), thomas, a.rows, a.lower, a.diagonal, a.upper, a.x, a.systems, buffer.get()));
       }}};
}

std::function<void()> gpu_product_peer(const LayerProducts& m, std::string& library) {
  const SharedLibrary cublas{concat("libcublas.so.", CUBLAS_VER_MAJOR)};
  library = cublas.name();
  if (!cublas) return {};
  cublasHandle_t created = nullptr;
  check(cublas.function<decltype(cublasCreate_v2)>("cublasCreate_v2")(&created));
  const std::shared_ptr<cublasContext> handle(created, cublas.function<decltype(cublasDestroy_v2)>("cublasDestroy_v2"));
  auto* const sgemm = cublas.function<decltype(cublasSgemm_v2)>("cublasSgemm_v2");
  return [=] {
    const float one = 1;
    const float zero = 0;
    for (std::ptrdiff_t layer = 0; layer < m.layers; ++layer) {
      check(sgemm(handle.get(), CUBLAS_OP_N, CUBLAS_OP_N, m.rows, m.columns, m.inner, &one,
                  m.left + layer * m.rows * m.inner, m.rows, m.right + layer * m.inner * m.columns, m.inner, &zero,
                  m.products, m.rows));
    }
  };
}

std::string gpu_pci_address() {
  int device = 0;
  char address[32]{};
  const bool found =
      cudaGetDevice(&device) == cudaSuccess && cudaDeviceGetPCIBusId(address, sizeof address, device) == cudaSuccess;
  return found ? address : "";
}

}  // namespace geokos::driver
