// A Kokkos with a GPU back end cannot start without a GPU, so each lives in a module of its own: libgeokos-BACKEND.so.

#include <dlfcn.h>

#include <atomic>
#include <filesystem>

#include "engine.hpp"
#include "geokos/core/error.hpp"
#include "geokos/core/identity.hpp"

namespace geokos::c {
namespace {

std::array<std::atomic<const Engines*>, all_backends.size()> loaded_engines{};

/// Beside this library once installed; in build/BACKEND in a checkout.
std::filesystem::path find_module(Backend backend) {
  const std::string variable = variable_for(backend, "MODULE");
  if (const char* named = std::getenv(variable.c_str())) return named;
  Dl_info self{};
  dladdr(&loaded_engines, &self);
  const std::filesystem::path folder = std::filesystem::weakly_canonical(self.dli_fname).parent_path();
  const std::string file = concat("libgeokos-", name(backend), ".so");
  for (const auto& candidate : {folder / file, folder / "../.." / name(backend) / "lib" / file}) {
    if (std::filesystem::exists(candidate)) return candidate.lexically_normal();
  }
  fail("its module, ", file, ", is not in ", folder.string(), "; run 'make ", name(backend),
       "' in a checkout, and name the module in ", variable);
}

const Engines* load_module(Backend backend) {
  const std::string path = find_module(backend).string();
  void* const module = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (module == nullptr)
    fail("its module cannot be loaded (", dlerror(), "); it needs ", gpu_backend(backend).hardware, " and its driver");
  const auto entry = reinterpret_cast<decltype(&geokos_own_engines)>(dlsym(module, "geokos_own_engines"));
  if (entry == nullptr) fail(path, " is not a module of geokos");
  if (std::string_view(entry()->identity) != identity)
    fail(path, " is of version ", entry()->identity, "; expected ", identity, ". Run 'make ", name(backend), "' again");
  return entry();
}

}  // namespace

const Engines& engines_for(Backend backend) {
  if (!is_gpu(backend) || build_info().gpu) return *geokos_own_engines();
  std::atomic<const Engines*>& engines = loaded_engines.at(static_cast<std::size_t>(backend));
  if (engines == nullptr)
    engines =
        naming(concat("the back end '", name(backend), "' is not available"), [&] { return load_module(backend); });
  return *engines;
}

void finish_gpu_modules() {
  for (const Engines* engines : loaded_engines) {
    if (engines != nullptr) engines->finish();
  }
}

}  // namespace geokos::c
