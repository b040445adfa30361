// NVIDIA's and AMD's runtimes, whose functions differ in little but their prefix.

#include "geokos/core/launch.hpp"
#include "geokos/core/stream.hpp"
#include "vendor.hpp"

#ifdef KOKKOS_ENABLE_CUDA
#define GEOKOS_GPU(name) cuda##name
#else
#define GEOKOS_GPU(name) hip##name
#endif

namespace geokos::gpu {
namespace {

using Code = GEOKOS_GPU(Error_t);
using NativeStream = GEOKOS_GPU(Stream_t);

/// Also clears the thread's last error, so that no later call is blamed for it.
bool succeeds(Code code) {
  if (code != GEOKOS_GPU(Success)) forget_error();
  return code == GEOKOS_GPU(Success);
}

template <class... Parts>
void check(Code code, const Parts&... action) {
  if (!succeeds(code)) fail_machine("the GPU failed ", action..., ": ", GEOKOS_GPU(GetErrorString)(code));
}

#ifdef KOKKOS_ENABLE_CUDA
using Properties = cudaDeviceProp;
using PointerAttributes = cudaPointerAttributes;

NativeStream stream_of(const Exec& exec) { return exec.cuda_stream(); }
int device_of(const Exec& exec) { return exec.cuda_device(); }
std::string architecture(const Properties& device) { return concat("sm_", device.major, device.minor); }

/// Kokkos aborts on a GPU of another generation, even one that could compile the PTX.
std::string why_foreign(const Properties& device) {
  constexpr int built_for[]{__CUDA_ARCH_LIST__};  // asking a kernel would put a context of each rank on this GPU
  if (built_for[0] / 100 == device.major && built_for[0] / 10 % 10 <= device.minor) return "";
  return concat("the CUDA build is not for this GPU (", device.name, "); run 'make cuda CUDA_ARCH=", device.major,
                device.minor, "'");
}
#else
using Properties = hipDeviceProp_t;
using PointerAttributes = hipPointerAttribute_t;

NativeStream stream_of(const Exec& exec) { return exec.hip_stream(); }
int device_of(const Exec& exec) { return exec.hip_device(); }
std::string architecture(const Properties& device) { return device.gcnArchName; }

/// On a GPU of another generation the first launch fails, and says so.
std::string why_foreign(const Properties& /*device*/) { return ""; }
#endif

Properties properties_of(int device) {
  Properties properties{};
  check(GEOKOS_GPU(GetDeviceProperties)(&properties, device), "to describe itself");
  return properties;
}

}  // namespace

std::string why_unusable() {
  int count = 0;
  if (const Code code = GEOKOS_GPU(GetDeviceCount)(&count); !succeeds(code))
    return concat("it needs ", gpu_backend(backend).hardware, ", and found none that is usable (",
                  GEOKOS_GPU(GetErrorString)(code), ")");
  return why_foreign(properties_of(current_device()));
}

int device_count() {
  int count = 0;
  return succeeds(GEOKOS_GPU(GetDeviceCount)(&count)) ? count : 0;
}

std::string describe() {
  std::string text;
  for (int i = 0; i < device_count(); ++i) {
    const Properties device = properties_of(i);
    text += concat(i == 0 ? "" : ", ", device.name, " (", architecture(device), ", ",
                   format_bytes(static_cast<double>(device.totalGlobalMem)), ")");
  }
  return text;
}

int current_device() {
  int device = 0;
  check(GEOKOS_GPU(GetDevice)(&device), "to give its number");
  return device;
}

void set_current_device(int device) { check(GEOKOS_GPU(SetDevice)(device), "to select device ", device); }

int device_in_use() { return device_of(Exec()); }

std::size_t free_bytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  return succeeds(GEOKOS_GPU(MemGetInfo)(&free, &total)) ? free : 0;
}

DeviceSizes ask_sizes() {
  const Properties device = properties_of(device_in_use());
  return {device.multiProcessorCount * device.maxThreadsPerMultiProcessor, device.warpSize};
}

bool holds(const void* address) {
  PointerAttributes found{};
  if (!succeeds(GEOKOS_GPU(PointerGetAttributes)(&found, address))) return false;
  return found.type == GEOKOS_GPU(MemoryTypeManaged) ||
         (found.type == GEOKOS_GPU(MemoryTypeDevice) && found.device == device_in_use());
}

void wait_for(void* stream) {
  check(GEOKOS_GPU(StreamSynchronize)(static_cast<NativeStream>(stream)), "in a kernel or a copy");
}

Exec instance_on(void* stream) { return Exec(static_cast<NativeStream>(stream)); }

void forget_error() { static_cast<void>(GEOKOS_GPU(GetLastError)()); }

void require_started(const char* label) { check(GEOKOS_GPU(GetLastError)(), "to start ", label); }

}  // namespace geokos::gpu

namespace geokos {

void enqueue_copy(const gpu::Exec& exec, void* to, const void* from, std::size_t bytes) {
  gpu::check(GEOKOS_GPU(MemcpyAsync)(to, from, bytes, GEOKOS_GPU(MemcpyDefault), gpu::stream_of(exec)),
             "to start a copy");
}

struct Stream<gpu::Exec>::Handles {
  Handles() {
    gpu::check(GEOKOS_GPU(StreamCreate)(&stream), "to create a stream");
    for (auto& event : events) gpu::check(GEOKOS_GPU(EventCreate)(&event), "to create an event");
  }
  ~Handles() {
    for (auto& event : events) gpu::succeeds(GEOKOS_GPU(EventDestroy)(event));
    gpu::succeeds(GEOKOS_GPU(StreamDestroy)(stream));
  }
  Handles(const Handles&) = delete;
  Handles& operator=(const Handles&) = delete;

  gpu::NativeStream stream{};
  std::array<GEOKOS_GPU(Event_t), marks> events{};
};

Stream<gpu::Exec>::Stream() : handles_(std::make_unique<Handles>()), exec_(handles_->stream) {}
Stream<gpu::Exec>::~Stream() = default;

void Stream<gpu::Exec>::mark(int index) {
  gpu::check(GEOKOS_GPU(EventRecord)(handles_->events[index], handles_->stream), "to record an event");
}

void Stream<gpu::Exec>::wait() { gpu::wait_for(handles_->stream); }

double Stream<gpu::Exec>::seconds_after(int index) const {
  float milliseconds = 0;
  gpu::check(GEOKOS_GPU(EventElapsedTime)(&milliseconds, handles_->events[index], handles_->events[index + 1]),
             "to time a batch");
  return 1e-3 * milliseconds;
}

}  // namespace geokos
