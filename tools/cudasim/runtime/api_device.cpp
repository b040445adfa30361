// The device, and errors.

#include <unistd.h>

#include <cstring>

#include "api.hpp"
#include "card.hpp"
#include "counters.hpp"
#include "memory.hpp"

using namespace sim;

namespace {

thread_local cudaError_t last_error = cudaSuccess;
pid_t owner = 0;
bool ended = false;

void end() {
  if (getpid() != owner) return;
  const std::scoped_lock lock(device_mutex());
  finish_all();
  write_counters();
  ended = true;
}

bool is_hidden() {
  const char* const visible = std::getenv("CUDA_VISIBLE_DEVICES");
  return visible != nullptr && *visible != '0';
}

struct ErrorText {
  cudaError_t error;
  const char *name, *text;
};
#define ERROR(name, text) \
  ErrorText { name, #name, text }
constexpr std::array error_texts{
    ERROR(cudaSuccess, "no error"),
    ERROR(cudaErrorInvalidValue, "invalid argument"),
    ERROR(cudaErrorMemoryAllocation, "out of memory"),
    ERROR(cudaErrorInitializationError, "initialization error"),
    ERROR(cudaErrorInvalidConfiguration, "invalid configuration argument"),
    ERROR(cudaErrorInvalidSymbol, "invalid device symbol"),
    ERROR(cudaErrorInvalidDeviceFunction, "invalid device function"),
    ERROR(cudaErrorNoDevice, "no CUDA-capable device is detected"),
    ERROR(cudaErrorInvalidDevice, "invalid device ordinal"),
    ERROR(cudaErrorInvalidResourceHandle, "invalid resource handle"),
    ERROR(cudaErrorNotReady, "device not ready"),
    ERROR(cudaErrorLaunchOutOfResources, "too many resources requested for launch"),
    ERROR(cudaErrorUnknown, "unknown error"),
};

const ErrorText& text_of(cudaError_t error) {
  const auto* const found = std::ranges::find(error_texts, error, &ErrorText::error);
  return found != error_texts.end() ? *found : error_texts.back();
}

cudaError_t check_device(const Call& call, int device) {
  if (is_hidden()) return Call::answer(cudaErrorNoDevice);
  return device >= 0 && device < settings().devices
             ? cudaSuccess
             : call.refuse(cudaErrorInvalidDevice, text("there is no device ", device));
}

}  // namespace

std::recursive_mutex& sim::device_mutex() {
  static auto& mutex = *new std::recursive_mutex;
  return mutex;
}

int& sim::current_device() {
  thread_local int device = 0;
  return device;
}

Call::Call(const char* function) : name(function), lock_(device_mutex()) {
  if (owner == 0) {
    owner = getpid();
    reserve_arena();
    std::atexit(end);
  }
  if (getpid() != owner) fault("api", text(name, " is called after fork, by a child of a process that has used CUDA"));
  if (ended)
    report(Check::teardown, text(name, " is called while the program ends, when CUDA may be gone", host_stack()));
  count_host(name);
}

cudaError_t Call::refuse(cudaError_t error, const std::string& why) const {
  report(Check::api, text(name, " gives ", text_of(error).name, ": ", why, host_stack()));
  return answer(error);
}

cudaError_t Call::answer(cudaError_t error) { return last_error = error; }

extern "C" {

[[noreturn]] void sim_unsupported_call(const char* name) {
  fault("unsupported", text("the simulator does not implement ", name, host_stack()));
}

cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }
cudaError_t cudaPeekAtLastError() { return last_error; }
const char* cudaGetErrorName(cudaError_t error) { return text_of(error).name; }
const char* cudaGetErrorString(cudaError_t error) { return text_of(error).text; }

cudaError_t cudaRuntimeGetVersion(int* version) {
  *version = CUDART_VERSION;
  return cudaSuccess;
}

cudaError_t cudaDriverGetVersion(int* version) { return cudaRuntimeGetVersion(version); }

cudaError_t cudaGetDeviceCount(int* count) {
  *count = 0;
  if (owner != 0 && owner != getpid()) return Call::answer(cudaErrorInitializationError);  // a forked child may ask
  *count = is_hidden() ? 0 : settings().devices;
  return check_device(Call(__func__), 0);
}

cudaError_t cudaSetDevice(int device) {
  const cudaError_t error = check_device(Call(__func__), device);
  if (error == cudaSuccess) current_device() = device;
  return error;
}

cudaError_t cudaGetDevice(int* device) { return check_device(Call(__func__), *device = current_device()); }

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  cudaDeviceProp& p = *properties = {};
  std::strcpy(p.name, "Simulated H100");
  p.major = 9;
  p.totalGlobalMem = settings().memory_bytes;
  p.multiProcessorCount = static_cast<int>(settings().multiprocessors);
  p.warpSize = 32;
  p.maxThreadsPerBlock = card::threads_per_block;
  p.maxThreadsPerMultiProcessor = card::threads_per_multiprocessor;
  p.maxBlocksPerMultiProcessor = 32;
  std::ranges::copy(card::block_extents, p.maxThreadsDim);
  std::ranges::copy(card::grid_extents, p.maxGridSize);
  p.regsPerBlock = p.regsPerMultiprocessor = card::registers;
  p.sharedMemPerBlock = card::shared_bytes;
  p.sharedMemPerBlockOptin = card::shared_bytes_on_request;
  p.sharedMemPerMultiprocessor = card::shared_bytes_per_multiprocessor;
  p.reservedSharedMemPerBlock = 1024;
  p.totalConstMem = card::constant_bytes;
  p.l2CacheSize = 50 << 20;
  p.memoryBusWidth = 5120;
  p.textureAlignment = 512;
  p.asyncEngineCount = 3;
  p.unifiedAddressing = p.managedMemory = p.concurrentManagedAccess = p.canMapHostMemory = p.concurrentKernels = 1;
  return check_device(Call(__func__), device);
}

cudaError_t cudaDeviceGetPCIBusId(char* address, int size, int device) {
  std::snprintf(address, size, "ffff:ff:1f.7");
  return check_device(Call(__func__), device);
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  const Call call(__func__);
  *total = settings().memory_bytes;
  *free = *total - device_bytes_in_use();
  return check_device(call, 0);
}

/// A hint, on a card too.
cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache /*preference*/) { return cudaSuccess; }

}  // extern "C"
