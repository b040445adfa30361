// What nvcc's host code registers, and launching it.

#include <cstring>
#include <fstream>
#include <set>

#include "api.hpp"
#include "card.hpp"
#include "grid.hpp"

using namespace sim;

namespace {

struct Symbol {
  Module* module;
  std::string name;
};

/// By the host's stand-in for each. They are registered before main, perhaps before this file's own globals.
std::map<const void*, Symbol>& symbols() {
  static auto& all = *new std::map<const void*, Symbol>;
  return all;
}

struct Configuration {
  dim3 grid, block;
  std::size_t shared_bytes;
  cudaStream_t stream;
};
thread_local Configuration configurations[8];  // the arguments of a launch may launch
thread_local int configuration_count = 0;

Kernel* find_kernel(const void* function) {
  const auto found = symbols().find(function);
  return found != symbols().end() ? &ready_kernel(*found->second.module, found->second.name) : nullptr;
}

cudaError_t no_kernel(const Call& call) {
  return call.refuse(cudaErrorInvalidDeviceFunction, "the pointer is not to a kernel");
}

u32 dynamic_shared_limit(const Kernel& kernel) {
  return kernel.dynamic_shared_limit >= 0 ? kernel.dynamic_shared_limit
                                          : card::shared_bytes - kernel.static_shared_bytes();
}

cudaError_t check_limits(const Call& call, const Launch& launch, std::size_t shared_bytes) {
  const Kernel& kernel = *launch.kernel;
  const auto refuse = [&](cudaError_t error, const auto&... why) {
    return call.refuse(error, text(why..., "\n  kernel ", kernel.name));
  };
  for (int axis = 0; axis < 3; ++axis) {
    if (launch.grid[axis] == 0 || launch.grid[axis] > card::grid_extents[axis]) {
      return refuse(cudaErrorInvalidConfiguration, "the grid has ", launch.grid[axis], " blocks in ", "xyz"[axis]);
    }
    if (launch.block[axis] == 0 || launch.block[axis] > card::block_extents[axis]) {
      return refuse(cudaErrorInvalidConfiguration, "a block has ", launch.block[axis], " threads in ", "xyz"[axis]);
    }
  }
  const u32 size = launch.block[0] * launch.block[1] * launch.block[2];
  if (size > card::threads_per_block) return refuse(cudaErrorInvalidConfiguration, "a block has ", size, " threads");
  if (size > kernel.launch_bound)
    return refuse(cudaErrorInvalidValue, size, " threads exceed the launch bound of ", kernel.launch_bound);
  if (size > kernel.most_threads())
    return refuse(cudaErrorLaunchOutOfResources, size, " threads need ", kernel.registers, " registers each");
  if (shared_bytes > dynamic_shared_limit(kernel)) {
    return refuse(cudaErrorInvalidValue, shared_bytes, " bytes of dynamic shared memory exceed the limit of ",
                  dynamic_shared_limit(kernel));
  }
  if (launch.parameters.size() > card::parameter_bytes)
    return refuse(cudaErrorInvalidValue, "the parameters take ", launch.parameters.size(), " bytes");
  if (!reserve_stacks(kernel.stack_bytes)) {
    return refuse(cudaErrorMemoryAllocation, "there is no room for ", kernel.stack_bytes,
                  " bytes of local memory for each thread");
  }
  return cudaSuccess;
}

/// Adds each kernel's symbol to the file once for each process. Several processes may share the file.
void note_launch(const Kernel& kernel) {
  static auto& noted = *new std::set<const Kernel*>;
  if (!settings().launched.empty() && noted.insert(&kernel).second)
    std::ofstream(settings().launched, std::ios::app) << kernel.symbol + '\n';
}

/// Calls use(device pointer).
template <class Use>
cudaError_t with_symbol(const Call& call, const void* symbol, std::size_t offset, const Use& use) {
  const auto found = symbols().find(symbol);
  if (found == symbols().end()) return call.refuse(cudaErrorInvalidSymbol, "the pointer is not to a device variable");
  return use(reinterpret_cast<void*>(variable_of(*found->second.module, found->second.name).address + offset));
}

}  // namespace

extern "C" {

void** __cudaRegisterFatBinary(void* wrapper) {
  return reinterpret_cast<void**>(new Module{static_cast<void**>(wrapper)[1], "", {}, {}});
}

void __cudaRegisterFatBinaryEnd(void** /*module*/) {}
char __cudaInitModule(void** /*module*/) { return 1; }

void __cudaUnregisterFatBinary(void** module) {
  const std::scoped_lock lock(device_mutex());
  std::erase_if(symbols(), [&](const auto& entry) { return entry.second.module == reinterpret_cast<Module*>(module); });
}

void __cudaRegisterFunction(void** module, const char* on_host, char*, const char* name, int, void*, void*, void*,
                            void*, int*) {
  const std::scoped_lock lock(device_mutex());
  symbols().insert({on_host, {reinterpret_cast<Module*>(module), name}});
}

void __cudaRegisterVar(void** module, char* on_host, char*, const char* name, int, std::size_t, int, int) {
  __cudaRegisterFunction(module, on_host, nullptr, name, 0, nullptr, nullptr, nullptr, nullptr, nullptr);
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, std::size_t shared_bytes, cudaStream_t stream) {
  configurations[configuration_count++] = {grid, block, shared_bytes, stream};
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, std::size_t* shared_bytes, cudaStream_t* stream) {
  const Configuration& last = configurations[--configuration_count];
  std::tie(*grid, *block, *shared_bytes, *stream) = std::tie(last.grid, last.block, last.shared_bytes, last.stream);
  return cudaSuccess;
}

cudaError_t cudaLaunchKernel(const void* function, dim3 grid, dim3 block, void** arguments, std::size_t shared_bytes,
                             cudaStream_t handle) {
  const Call call(__func__);
  SIM_STREAM(call, handle);
  Kernel* const kernel = find_kernel(function);
  if (kernel == nullptr) return no_kernel(call);
  Launch launch{kernel,
                {grid.x, grid.y, grid.z},
                {block.x, block.y, block.z},
                static_cast<u32>(shared_bytes),
                {},
                current_device(),
                gaps()};
  for (const auto& [offset, size] : kernel->parameters) {
    launch.parameters.resize(offset + size);
    std::memcpy(launch.parameters.data() + offset, *arguments++, size);
  }
  if (const cudaError_t error = check_limits(call, launch, shared_bytes); error != cudaSuccess) return error;
  if (!settings().refused.empty() && kernel->name.find(settings().refused) != std::string::npos) {
    return Call::answer(cudaErrorLaunchOutOfResources);
  }
  note_launch(*kernel);
  if (settings().verbose)
    say(text("launch ", grid.x, "x", grid.y, "x", grid.z, " of ", block.x, "x", block.y, "x", block.z, " in stream ",
             stream->number, ": ", kernel->name));
  enqueue(*stream, "the kernel " + kernel->name, [launch = std::move(launch)] { run_grid(launch); });
  return cudaSuccess;
}

cudaError_t __cudaGetKernel(const void** kernel, const void* function) {
  *kernel = function;
  return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments, std::size_t shared_bytes,
                               cudaStream_t stream) {
  return cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* function) {
  const Call call(__func__);
  const Kernel* const kernel = find_kernel(function);
  if (kernel == nullptr) return no_kernel(call);
  *attributes = {};
  attributes->sharedSizeBytes = kernel->static_shared_bytes();
  attributes->localSizeBytes = kernel->stack_bytes;
  attributes->maxThreadsPerBlock = kernel->most_threads();
  attributes->numRegs = kernel->registers;
  attributes->ptxVersion = attributes->binaryVersion = 90;
  attributes->maxDynamicSharedSizeBytes = dynamic_shared_limit(*kernel);
  attributes->preferredShmemCarveout = -1;
  return cudaSuccess;
}

cudaError_t cudaFuncSetAttribute(const void* function, cudaFuncAttribute attribute, int value) {
  const Call call(__func__);
  Kernel* const kernel = find_kernel(function);
  if (kernel == nullptr) return no_kernel(call);
  if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout) return cudaSuccess;
  if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize)
    fault("unsupported", text("the function attribute ", attribute));
  if (value < 0 || value + kernel->static_shared_bytes() > card::shared_bytes_on_request) {
    return call.refuse(cudaErrorInvalidValue,
                       text(value, " bytes of dynamic shared memory are more than the card has"));
  }
  kernel->dynamic_shared_limit = value;
  return cudaSuccess;
}

cudaError_t cudaFuncSetCacheConfig(const void* function, cudaFuncCache /*preference*/) {
  const Call call(__func__);
  return symbols().contains(function) ? cudaSuccess : no_kernel(call);
}

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, std::size_t size, std::size_t offset,
                               cudaMemcpyKind kind) {
  const Call call(__func__);
  return with_symbol(call, symbol, offset, [&](void* to) { return copy(call, to, from, size, kind, nullptr, true); });
}

cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, std::size_t size, std::size_t offset,
                                    cudaMemcpyKind kind, cudaStream_t stream) {
  const Call call(__func__);
  return with_symbol(call, symbol, offset, [&](void* to) { return copy(call, to, from, size, kind, stream, false); });
}

cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, std::size_t size, std::size_t offset,
                                 cudaMemcpyKind kind) {
  const Call call(__func__);
  return with_symbol(call, symbol, offset, [&](void* from) { return copy(call, to, from, size, kind, nullptr, true); });
}

}  // extern "C"
