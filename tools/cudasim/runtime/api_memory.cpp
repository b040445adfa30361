// Allocating, copying and filling. Each call waits for as little as a card's does.

#include <cstring>

#include "api.hpp"
#include "counters.hpp"
#include "memory.hpp"

using namespace sim;

namespace {

u64 address_of(const void* pointer) { return reinterpret_cast<u64>(pointer); }

bool on_device(const void* pointer) { return near(pointer) != nullptr && near(pointer)->kind != Kind::pinned; }

u8* bytes_at(const void* pointer) {
  const Allocation* const in = near(pointer);
  return in != nullptr ? in->bytes + (address_of(pointer) - in->address) : static_cast<u8*>(const_cast<void*>(pointer));
}

/// Empty if the range is the host's own, or within one allocation.
std::string why_invalid(const void* pointer, std::size_t size) {
  if (pointer != nullptr && (near(pointer) == nullptr || near(pointer)->holds(address_of(pointer), size))) return "";
  return text("a range of ", size, " bytes begins at ", describe(address_of(pointer)));
}

bool contradicts(const void* pointer, bool said_to_be_on_device) {
  if (near(pointer) != nullptr && near(pointer)->on_host()) return false;
  return on_device(pointer) != said_to_be_on_device;
}

cudaError_t give(const char* name, void** pointer, std::size_t size, Kind kind) {
  const Call call(name);
  *pointer = nullptr;
  if (size == 0) return cudaSuccess;
  Allocation* const allocation = allocate(size, kind);
  if (allocation == nullptr) return Call::answer(cudaErrorMemoryAllocation);
  allocation->device = current_device();
  *pointer = reinterpret_cast<void*>(allocation->address);
  return cudaSuccess;
}

cudaError_t take_back(const char* name, void* pointer, bool pinned) {
  const Call call(name);
  if (pointer == nullptr) return cudaSuccess;
  finish_all();
  Allocation* const in = near(pointer);
  if (in == nullptr || in->freed || in->address != address_of(pointer) || (in->kind == Kind::pinned) != pinned) {
    return call.refuse(cudaErrorInvalidValue, "it is given " + describe(address_of(pointer)));
  }
  release(*in);
  return cudaSuccess;
}

cudaError_t fill(const Call& call, void* to, int value, std::size_t size, cudaStream_t handle) {
  SIM_STREAM(call, handle);
  if (size == 0) return cudaSuccess;
  if (near(to) == nullptr) return call.refuse(cudaErrorInvalidValue, "it is given " + describe(address_of(to)));
  if (const std::string why = why_invalid(to, size); !why.empty()) return call.refuse(cudaErrorInvalidValue, why);
  enqueue(*stream, call.name, [=, name = call.name] {
    touch(address_of(to), size, true, name);
    std::memset(bytes_at(to), value, size);
  });
  return cudaSuccess;
}

cudaError_t check_managed(const Call& call, const void* pointer, std::size_t size) {
  if (near(pointer) != nullptr && near(pointer)->kind == Kind::managed && why_invalid(pointer, size).empty())
    return cudaSuccess;
  return call.refuse(cudaErrorInvalidValue, "it is given " + describe(address_of(pointer)));
}

void count_copy(bool up, bool down, bool pageable, std::size_t size) {
  count_host(up && down ? "bytes_within_device"
             : up       ? "bytes_to_device"
             : down     ? "bytes_to_host"
                        : "bytes_within_host",
             size);
  if (pageable && up != down) count_host("bytes_pageable", size);
}

}  // namespace

cudaError_t sim::copy(const Call& call, void* to, const void* from, std::size_t size, cudaMemcpyKind kind,
                      cudaStream_t handle, bool blocks) {
  SIM_STREAM(call, handle);
  if (size == 0) return cudaSuccess;
  for (const void* pointer : {static_cast<const void*>(to), from}) {
    if (const std::string why = why_invalid(pointer, size); !why.empty())
      return call.refuse(cudaErrorInvalidValue, why);
  }
  if (kind != cudaMemcpyDefault &&
      (contradicts(to, kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice) ||
       contradicts(from, kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice))) {
    return call.refuse(cudaErrorInvalidValue, "the pointers contradict the direction");
  }
  if (to != from && address_of(to) < address_of(from) + size && address_of(from) < address_of(to) + size) {
    return call.refuse(cudaErrorInvalidValue, "the ranges overlap, so the result is undefined");
  }
  const bool up = on_device(to), down = on_device(from), pageable = near(to) == nullptr || near(from) == nullptr;
  count_copy(up, down, pageable, size);

  std::shared_ptr<std::string> staged;  // the driver takes its own copy of pageable memory before it returns
  if (up && pageable) {
    if (blocks) finish(before_next(*stream));
    staged = std::make_shared<std::string>(static_cast<const char*>(from), size);
  }
  const Guard guard = pageable || up == down ? Guard{}
                      : up                   ? Guard{address_of(from), size, true}
                                             : Guard{address_of(to), size, false};
  const auto work = [=, name = call.name] {
    touch(address_of(from), size, false, name);
    touch(address_of(to), size, true, name);
    std::memmove(bytes_at(to), staged ? staged->data() : static_cast<void*>(bytes_at(from)), size);
  };
  enqueue(*stream, call.name, work, guard);
  if (!staged && !(up && down) && (blocks || pageable || up == down)) finish(stream->frontier);
  return cudaSuccess;
}

extern "C" {

/// For a program that carves many arrays from one allocation. Kernels launched from now on may not touch these bytes.
void sim_forbid(void* memory, std::size_t size) {
  const std::scoped_lock lock(device_mutex());
  gaps()[address_of(memory) + size] = address_of(memory);
}

/// Lifts that from all gaps that end within these bytes.
void sim_allow(void* memory, std::size_t size) {
  const std::scoped_lock lock(device_mutex());
  gaps().erase(gaps().upper_bound(address_of(memory)), gaps().upper_bound(address_of(memory) + size));
}

cudaError_t cudaMalloc(void** pointer, std::size_t size) { return give(__func__, pointer, size, Kind::device); }
cudaError_t cudaMallocHost(void** pointer, std::size_t size) { return give(__func__, pointer, size, Kind::pinned); }
cudaError_t cudaHostAlloc(void** pointer, std::size_t size, unsigned /*flags*/) {
  return give(__func__, pointer, size, Kind::pinned);
}
cudaError_t cudaMallocManaged(void** pointer, std::size_t size, unsigned /*flags*/) {
  return give(__func__, pointer, size, Kind::managed);
}
cudaError_t cudaFree(void* pointer) { return take_back(__func__, pointer, false); }
cudaError_t cudaFreeHost(void* pointer) { return take_back(__func__, pointer, true); }

cudaError_t cudaMemcpy(void* to, const void* from, std::size_t size, cudaMemcpyKind kind) {
  return copy(Call(__func__), to, from, size, kind, nullptr, true);
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t size, cudaMemcpyKind kind, cudaStream_t stream) {
  return copy(Call(__func__), to, from, size, kind, stream, false);
}

cudaError_t cudaMemset(void* to, int value, std::size_t size) {
  const Call call(__func__);
  const cudaError_t error = fill(call, to, value, size, nullptr);
  if (!on_device(to)) finish(default_stream().frontier);
  return error;
}

cudaError_t cudaMemsetAsync(void* to, int value, std::size_t size, cudaStream_t stream) {
  return fill(Call(__func__), to, value, size, stream);
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  const Call call(__func__);
  const Allocation* const in = near(pointer);
  *attributes = {};
  if (in == nullptr || !in->holds(address_of(pointer), 1)) {
    attributes->type = cudaMemoryTypeUnregistered;
    attributes->device = cudaInvalidDeviceId;
    attributes->hostPointer = const_cast<void*>(pointer);
    return cudaSuccess;
  }
  attributes->type = in->kind == Kind::pinned    ? cudaMemoryTypeHost
                     : in->kind == Kind::managed ? cudaMemoryTypeManaged
                                                 : cudaMemoryTypeDevice;
  attributes->device = in->device;
  attributes->devicePointer = const_cast<void*>(pointer);
  attributes->hostPointer = in->on_host() ? const_cast<void*>(pointer) : nullptr;
  return cudaSuccess;
}

#if CUDART_VERSION >= 13000  // hints, on a card too
cudaError_t cudaMemAdvise(const void* pointer, std::size_t size, cudaMemoryAdvise, cudaMemLocation) {
  return check_managed(Call(__func__), pointer, size);
}

cudaError_t cudaMemPrefetchAsync(const void* pointer, std::size_t size, cudaMemLocation, unsigned, cudaStream_t) {
  return check_managed(Call(__func__), pointer, size);
}
#endif

}  // extern "C"
