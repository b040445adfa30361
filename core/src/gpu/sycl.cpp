// SYCL. A stream is an in-order sycl::queue, and errors are exceptions.

#include <algorithm>

#include "geokos/core/launch.hpp"
#include "geokos/core/stream.hpp"
#include "vendor.hpp"

namespace geokos::gpu {
namespace {

template <class Work>
auto checked(const char* action, const Work& work) {
  try {
    return work();
  } catch (const sycl::exception& error) {
    fail_machine("the GPU failed ", action, ": ", error.what());
  }
}

sycl::queue& queue_of(const Exec& exec) {
#if KOKKOS_VERSION >= 40000
  return exec.sycl_queue();
#else
  return *exec.impl_internal_space_instance()->m_queue;
#endif
}

/// In the order in which Kokkos numbers them.
std::vector<sycl::device> gpus() { return sycl::device::get_devices(sycl::info::device_type::gpu); }

/// Without a GPU, Kokkos takes the default device, which may be the CPU.
std::vector<sycl::device> devices() { return gpus().empty() ? std::vector{sycl::device()} : gpus(); }

void throw_first(const sycl::exception_list& errors) {
  for (const std::exception_ptr& error : errors) std::rethrow_exception(error);
}

}  // namespace

std::string why_unusable() {
  try {
    const sycl::device device = devices().front();
    if (device.has(sycl::aspect::fp64) && device.has(sycl::aspect::usm_device_allocations)) return "";
    return device.get_info<sycl::info::device::name>() + " lacks double precision or unified shared memory";
  } catch (const sycl::exception& error) {
    return concat("it needs ", gpu_backend(backend).hardware, ", and found none that is usable (", error.what(), ")");
  }
}

int device_count() { return static_cast<int>(gpus().size()); }

std::string describe() {
  std::string text;
  for (const sycl::device& device : why_unusable().empty() ? devices() : std::vector<sycl::device>{}) {
    text += concat(text.empty() ? "" : ", ", device.get_info<sycl::info::device::name>(), " (SYCL",
                   device.is_gpu() ? ", " : " without a GPU, ",
                   format_bytes(static_cast<double>(device.get_info<sycl::info::device::global_mem_size>())), ")");
  }
  return text;
}

// A queue names its device, so a thread has none of its own.
int current_device() { return 0; }
void set_current_device(int /*device*/) {}

int device_in_use() {
  static const int number = [] {
    const std::vector<sycl::device> all = devices();
    return static_cast<int>(std::ranges::find(all, queue_of(Exec()).get_device()) - all.begin());
  }();
  return number;
}

/// Only some drivers tell what is free. For the others, this is the size of the whole memory.
std::size_t free_bytes() {
  const sycl::device device = Kokkos::is_initialized() ? queue_of(Exec()).get_device() : devices().front();
#ifdef SYCL_EXT_INTEL_DEVICE_INFO
  if (device.has(sycl::aspect::ext_intel_free_memory))
    return device.get_info<sycl::ext::intel::info::device::free_memory>();
#endif
  return device.get_info<sycl::info::device::global_mem_size>();
}

/// SYCL does not tell how many threads a compute unit holds. Intel's hold 8 sub-groups.
DeviceSizes ask_sizes() {
  const sycl::device device = queue_of(Exec()).get_device();
  const auto units = static_cast<int>(device.get_info<sycl::info::device::max_compute_units>());
  int warp = 1;
  for (const std::size_t size : device.get_info<sycl::info::device::sub_group_sizes>())
    warp = std::max(warp, static_cast<int>(size));
  return {units * 8 * warp, warp};
}

bool holds(const void* address) {
  const sycl::queue& queue = queue_of(Exec());
  const sycl::usm::alloc kind = sycl::get_pointer_type(address, queue.get_context());
  return kind == sycl::usm::alloc::shared ||
         (kind == sycl::usm::alloc::device &&
          sycl::get_pointer_device(address, queue.get_context()) == queue.get_device());
}

void wait_for(void* stream) {
  checked("in a kernel or a copy", [&] { static_cast<sycl::queue*>(stream)->wait_and_throw(); });
}

Exec instance_on(void* stream) {
  const auto& queue = *static_cast<sycl::queue*>(stream);
  if (!queue.is_in_order() || queue.get_context() != queue_of(Exec()).get_context())
    fail(
        "the stream is a sycl::queue that is out of order, or of another context; expected an in-order one of "
        "Kokkos's");
  return Exec(queue);
}

/// The end of this empty task marks a time: standard SYCL has no event without a command.
struct Mark {
  void operator()() const {}
};

// A launch that fails throws.
void forget_error() {}
void require_started(const char* /*label*/) {}

}  // namespace geokos::gpu

namespace geokos {

void enqueue_copy(const gpu::Exec& exec, void* to, const void* from, std::size_t bytes) {
  if (bytes > 0) gpu::checked("to start a copy", [&] { gpu::queue_of(exec).memcpy(to, from, bytes); });
}

struct Stream<gpu::Exec>::Handles {
  sycl::queue queue = gpu::checked("to create a stream", [] {
    const sycl::queue& first = gpu::queue_of(gpu::Exec());
    return sycl::queue(first.get_context(), first.get_device(), gpu::throw_first,
                       {sycl::property::queue::in_order(), sycl::property::queue::enable_profiling()});
  });
  std::array<sycl::event, marks> events;
};

Stream<gpu::Exec>::Stream() : handles_(std::make_unique<Handles>()), exec_(handles_->queue) {}
Stream<gpu::Exec>::~Stream() = default;

void Stream<gpu::Exec>::mark(int index) {
  handles_->events[index] =
      gpu::checked("to record an event", [&] { return handles_->queue.single_task(gpu::Mark()); });
}

void Stream<gpu::Exec>::wait() { gpu::wait_for(&handles_->queue); }

double Stream<gpu::Exec>::seconds_after(int index) const {
  const auto nanoseconds = [&](int n) {
    return handles_->events[n].get_profiling_info<sycl::info::event_profiling::command_end>();
  };
  return gpu::checked("to time a batch",
                      [&] { return 1e-9 * static_cast<double>(nanoseconds(index + 1) - nanoseconds(index)); });
}

}  // namespace geokos
