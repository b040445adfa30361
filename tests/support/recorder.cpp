#include "recorder.hpp"

#include <atomic>

#include "geokos/core/compat.hpp"

namespace {

std::atomic<int> views;
std::atomic<int> global_fences;

}  // namespace

// Kokkos 3.4 never calls the fence callback, so the linker wraps Kokkos::fence() itself.
#if KOKKOS_VERSION < 30500
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" void __real__ZN6Kokkos5fenceEv();
extern "C" void __wrap__ZN6Kokkos5fenceEv() {
  ++global_fences;
  __real__ZN6Kokkos5fenceEv();
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
#endif

namespace geokos::test {

namespace tools = Kokkos::Tools::Experimental;

namespace {

/// Later versions of Kokkos report the fences of single instances too.
bool is_global([[maybe_unused]] std::uint32_t device) {
#if KOKKOS_VERSION >= 30500
  return tools::identifier_from_devid(device).instance_id ==
         tools::int_for_synchronization_reason(tools::SpecialSynchronizationCases::GlobalDeviceSynchronization);
#else
  return true;
#endif
}

}  // namespace

// They also allocate a few bytes of their own in a launch, as does 3.4 on a GPU.
const std::size_t smallest_counted_block = KOKKOS_VERSION >= 30500 GEOKOS_IF_GPU(|| true) ? 256 : 0;

Recorder::Recorder() {
  tools::set_allocate_data_callback(
      [](Kokkos_Profiling_SpaceHandle, const char*, const void*, std::uint64_t) { ++views; });
  tools::set_begin_fence_callback(
      [](const char*, std::uint32_t device, std::uint64_t*) { global_fences += is_global(device) ? 1 : 0; });
  views = heap_blocks = global_fences = 0;
}

Recorder::~Recorder() {
  tools::set_allocate_data_callback(nullptr);
  tools::set_begin_fence_callback(nullptr);
}

Recorder::Counts Recorder::counts() { return {views, heap_blocks, global_fences}; }

}  // namespace geokos::test
