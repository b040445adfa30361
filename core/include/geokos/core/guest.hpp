#pragma once
// Kokkos as a guest in a program that may know nothing of it. What Kokkos would abort on is an Error here.

#include <mutex>

#include "geokos/core/backend.hpp"

namespace geokos::guest {

/// The GPU that `start` would take if this thread called it now: the one in use, else the thread's current one. It is
/// -1 if there is none, or if Kokkos's variables choose.
int default_device();

/// Starts Kokkos unless somebody has, with a pool of at least `threads`, on the GPU `device` or else the default one.
/// Throws if Kokkos already uses another GPU than `device`. The caller's own number of OpenMP threads and its current
/// GPU stay as they were. A Kokkos with a GPU is ended when the program ends.
void start(int threads, int device = -1);
/// Ends Kokkos if `start` started it. It cannot start again.
void finish();
bool is_running();

/// Throws unless this thread may now launch kernels on the back end.
void require_usable(Backend backend);

/// Hold it around team launches and reductions: on Kokkos 3.4, all threads' share one buffer.
[[nodiscard]] std::unique_lock<std::mutex> lock_shared_scratch();

/// While it lasts, the GPU that Kokkos uses is this thread's current one.
class DeviceScope {
 public:
  DeviceScope();
  ~DeviceScope();
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;

 private:
  int callers_ = -1;  ///< the GPU to return to, if it is another
};

/// Waits until the work on a GPU's stream is done.
void wait_for_stream(void* stream);

/// Whether the address is in the memory of the GPU that Kokkos uses.
bool is_device_address(const void* address);

/// An instance for one of the host's threads. On a GPU it wraps `stream`, if there is one.
template <class Exec>
Exec own_instance(void* stream);

}  // namespace geokos::guest
