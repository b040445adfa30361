#include "geokos/core/stream.hpp"

#ifdef KOKKOS_ENABLE_CUDA
#include "geokos/core/error.hpp"

namespace geokos {
namespace {

void check(cudaError_t error, const char* action) {
  if (error != cudaSuccess) fail_machine("the GPU failed ", action, ": ", cudaGetErrorString(error));
}

}  // namespace

using CudaStream = Stream<Kokkos::Cuda>;

CudaStream::Handles::Handles() {
  check(cudaStreamCreate(&stream), "to create a stream");
  for (auto& event : events) check(cudaEventCreate(&event), "to create an event");
}

CudaStream::Handles::~Handles() {
  for (auto& event : events) cudaEventDestroy(event);
  cudaStreamDestroy(stream);
}

CudaStream::Stream() : exec_(handles_.stream) {}

void enqueue_copy(const Kokkos::Cuda& exec, void* to, const void* from, std::size_t bytes) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, exec.cuda_stream()), "to start a copy");
}

void CudaStream::mark(int index) {
  check(cudaEventRecord(handles_.events[index], handles_.stream), "to record an event");
}

void CudaStream::wait() { check(cudaStreamSynchronize(handles_.stream), "in a kernel or a copy"); }

double CudaStream::seconds_after(int index) const {
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, handles_.events[index], handles_.events[index + 1]), "to time a batch");
  return 1e-3 * milliseconds;
}

}  // namespace geokos
#endif
