#include "geokos/core/guest.hpp"

#include <pthread.h>

#include <atomic>
#include <cstdlib>

#include "geokos/core/error.hpp"
#include "gpu/vendor.hpp"

#ifdef KOKKOS_ENABLE_OPENMP
#include <omp.h>
#endif

namespace geokos::guest {
namespace {

std::mutex starting, shared_scratch;
bool started_here = false;
std::atomic<bool> has_run = false, is_forked = false;

/// The threads that held the locks are not in the child.
void enter_forked_child() {
  is_forked = true;
  for (std::mutex* mutex : {&starting, &shared_scratch}) new (mutex) std::mutex;
}

bool in_parallel_region() {
  int level = 0;
  GEOKOS_IF_OPENMP(level = omp_get_level();)
  return level > 0;
}

#ifdef GEOKOS_WITH_GPU
void* device_probe = nullptr;  // a few bytes on the GPU, which are gone if the host has reset it

/// Kokkos's own destructors complain at exit of a GPU that is still in use. Where ending it could abort, they may.
void finish_at_exit() {
  if (!is_running() || is_forked || in_parallel_region() || !gpu::holds(device_probe)) return;
  try {
    Kokkos::finalize();
  } catch (...) {  // NOLINT(bugprone-empty-catch): the program keeps its own exit code
  }
}

void arrange_to_finish_at_exit() {
  device_probe = gpu::Exec::memory_space().allocate(8);
  std::atexit(finish_at_exit);
}
#endif

void initialize(int threads, int device) {
  if (has_run || compat::is_finalized()) fail("Kokkos has been finalized, and cannot start again in this process");
  if (in_parallel_region())
    fail("Kokkos cannot start inside a parallel region; expected the first context to be made outside one");
  const int devices = gpu::device_count();
  if (device >= std::max(devices, 1)) fail("device is ", device, "; expected a number below ", std::max(devices, 1));
  int own_threads = 1;
  GEOKOS_IF_OPENMP(own_threads = omp_get_max_threads();)
  const int own_device = gpu::current_device();
  compat::initialize(std::max(threads, threads_in_kokkos_variable().value_or(own_threads)), devices > 0 ? device : -1);
  GEOKOS_IF_OPENMP(omp_set_num_threads(own_threads);)
  started_here = true;
  GEOKOS_IF_GPU(arrange_to_finish_at_exit();)
  if (gpu::current_device() != own_device) gpu::set_current_device(own_device);
}

}  // namespace

int default_device() {
  if (is_running()) return gpu::device_in_use();
  return compat::variables_choose_device() ? -1 : gpu::current_device();
}

void start(int threads, int device) {
  const std::scoped_lock lock(starting);
  if (!is_running()) initialize(threads, device >= 0 ? device : default_device());
  if (!has_run.exchange(true)) {
    pthread_atfork(nullptr, nullptr, enter_forked_child);
    const DeviceScope scope;
    warn_of_contraction();
  }
  if (device >= 0 && device != gpu::device_in_use())
    fail("device is ", device, "; expected ", gpu::device_in_use(),
         ", since a process keeps the GPU that it used first");
}

void finish() {
  const std::scoped_lock lock(starting);
  if (!started_here || !is_running() || is_forked) return;
  if (in_parallel_region() || !compat::this_thread_has_the_pool())
    fail("Kokkos can end only on the thread that started it, outside parallel regions");
  Kokkos::finalize();
}

bool is_running() { return Kokkos::is_initialized(); }

void require_usable(Backend backend) {
  if (!is_running()) fail("Kokkos has been finalized; expected all calls before that");
  if (backend == Backend::serial) return;
  if (is_forked) {
    fail("the back end '", name(backend), "' cannot run in a process that was forked after its first call; expected ",
         "'serial', or a process that is spawned");
  }
  if (backend == Backend::openmp && (in_parallel_region() || !compat::this_thread_has_the_pool())) {
    fail("the back end 'openmp' was called ", in_parallel_region() ? "inside a parallel region" : "from another thread",
         "; expected the thread that started Kokkos, outside parallel regions, or a 'serial' context for each thread");
  }
}

std::unique_lock<std::mutex> lock_shared_scratch() { return std::unique_lock(shared_scratch); }

DeviceScope::DeviceScope() {
  if (!is_running() || is_forked || gpu::current_device() == gpu::device_in_use()) return;
  callers_ = gpu::current_device();
  gpu::set_current_device(gpu::device_in_use());
}

DeviceScope::~DeviceScope() {
  try {
    if (callers_ >= 0) gpu::set_current_device(callers_);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a GPU that has failed says so at the caller's next call
  }
}

void wait_for_stream(void* stream) { gpu::wait_for(stream); }

bool is_device_address(const void* address) { return gpu::holds(address); }

template <class Exec>
Exec own_instance([[maybe_unused]] void* stream) {
  Exec exec;
  GEOKOS_IF_SERIAL(if constexpr (std::is_same_v<Exec, Kokkos::Serial>) exec = compat::new_serial_instance();)
  GEOKOS_IF_GPU(if constexpr (!runs_on_host<Exec>) if (stream != nullptr) exec = gpu::instance_on(stream);)
  return exec;
}

#define GEOKOS_INSTANTIATE_OWN_INSTANCE(Exec) template Exec own_instance<Exec>(void*);
GEOKOS_FOR_EACH_BACKEND(GEOKOS_INSTANTIATE_OWN_INSTANCE)

}  // namespace geokos::guest
