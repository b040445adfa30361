// For a Kokkos without a GPU back end.

#include "geokos/core/device.hpp"
#include "vendor.hpp"

namespace geokos::gpu {

std::string why_unusable() { return ""; }
int device_count() { return 0; }
std::string describe() { return ""; }
int current_device() { return -1; }
void set_current_device(int /*device*/) {}
int device_in_use() { return -1; }
std::size_t free_bytes() { return 0; }
DeviceSizes ask_sizes() { return {}; }
bool holds(const void* /*address*/) { return false; }
void wait_for(void* /*stream*/) {}

}  // namespace geokos::gpu
