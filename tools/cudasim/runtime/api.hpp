#pragma once
// What every call of the CUDA runtime shares.

#include <cuda_runtime_api.h>

#include <mutex>

#include "report.hpp"
#include "streams.hpp"

namespace sim {

/// Held for the length of a call. The first one starts the device.
class Call {
 public:
  explicit Call(const char* name);

  /// A mistake by the program. Kokkos drops many such errors, so it is a fault unless the settings say otherwise.
  [[nodiscard]] cudaError_t refuse(cudaError_t error, const std::string& why) const;
  /// An error that a correct program may meet.
  [[nodiscard]] static cudaError_t answer(cudaError_t error);

  const char* const name;

 private:
  std::unique_lock<std::recursive_mutex> lock_;
};

std::recursive_mutex& device_mutex();
/// The calling thread's.
int& current_device();
cudaError_t copy(const Call& call, void* to, const void* from, std::size_t size, cudaMemcpyKind kind,
                 cudaStream_t stream, bool blocks);

}  // namespace sim

/// Declares `stream`, or returns the error.
#define SIM_STREAM(call, handle)                        \
  sim::Stream* const stream = sim::find_stream(handle); \
  if (stream == nullptr) return (call).refuse(cudaErrorInvalidResourceHandle, "the stream does not exist")
