// A Kokkos with a GPU back end cannot start without a GPU, so each lives in a module of its own: libgeokos-BACKEND.so.
// An outside project's schemes come in a module too, libNAME.so, and for a GPU in libNAME-BACKEND.so.
#include <dlfcn.h>
#include <pthread.h>

#include <cstdlib>
#include <filesystem>
#include <map>
#include <mutex>

#include "geokos/c/engine.hpp"
#include "geokos/core/error.hpp"
#include "geokos/core/identity.hpp"

namespace geokos::c {
namespace {

namespace fs = std::filesystem;

struct LoadedModules {
  /// A forked child has none of the other threads, so none of them may hold the lock then.
  LoadedModules();

  std::mutex mutex;
  std::map<std::pair<Backend, std::string>, const Engines*> engines;
};

LoadedModules& loaded_modules() {
  static auto* const loaded = new LoadedModules;  // never freed, so that geokos_finalize works while the program ends
  return *loaded;
}

/// The build for a GPU lies beside the library once installed; else in a build folder with the back end's name.
fs::path find_build_for(Backend backend, const Engines& host, bool is_geokos) {
  const std::string variable = variable_for(backend, "MODULE");
  if (const char* named = is_geokos ? std::getenv(variable.c_str()) : nullptr) return named;
  Dl_info library{};
  dladdr(host.identity, &library);
  const fs::path path = fs::weakly_canonical(library.dli_fname), folder = path.parent_path();
  const std::string file = concat(is_geokos ? "libgeokos" : path.stem().string(), "-", name(backend), ".so");
  for (const auto& candidate :
       {folder / file, folder / name(backend) / file, folder / "../.." / name(backend) / "lib" / file}) {
    if (fs::exists(candidate)) return candidate.lexically_normal();
  }
  fail("its module, ", file, ", is not in ", folder.string(), "; ",
       is_geokos ? concat("run 'make ", name(backend), "' in a checkout, and name the module in ", variable)
                 : concat("build the project against geokos for ", name(backend), " too"));
}

/// `needs` and `remedy` end the messages.
const Engines* load_module(const std::string& path, const std::string& needs, const std::string& remedy) {
  void* const module = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (module == nullptr) fail("the module cannot be loaded (", dlerror(), "); ", needs);
  const auto entry = reinterpret_cast<decltype(&geokos_own_engines)>(dlsym(module, "geokos_own_engines"));
  if (entry == nullptr) fail(path, " is not a module of geokos");
  if (std::string_view(entry()->identity) != identity)
    fail(path, " is of version ", entry()->identity, "; expected ", identity, ". ", remedy, " again");
  return entry();
}

const Engines* load_for_gpu(Backend backend, const Engines& host, bool is_geokos) {
  const std::string path = find_build_for(backend, host, is_geokos).string();
  const Engines* engines = load_module(path, concat("it needs ", gpu_backend(backend).hardware, " and its driver"),
                                       is_geokos ? concat("Run 'make ", name(backend), "'") : "Build it");
  if (std::string_view(engines->sources) != host.sources)
    fail(path, " is of version ", engines->sources, " of its schemes; expected ", host.sources, ". Build it again");
  return engines;
}

LoadedModules::LoadedModules() {
  const auto unlock = [] { loaded_modules().mutex.unlock(); };
  pthread_atfork([] { loaded_modules().mutex.lock(); }, unlock, unlock);
}

}  // namespace

const Engines& engines_for(Backend backend, const std::string& module) {
  const std::scoped_lock lock(loaded_modules().mutex);
  const Engines*& host = loaded_modules().engines[{Backend::serial, module}];
  if (host == nullptr && module.empty()) host = geokos_own_engines();
  if (host == nullptr) host = load_module(module, "expected the path of a library from geokos_add_schemes", "Build it");
  if (!is_gpu(backend) || host->gpu) return *host;
  const Engines*& on_gpu = loaded_modules().engines[{backend, module}];
  if (on_gpu == nullptr)
    on_gpu = naming(concat("the back end '", name(backend), "' is not available"),
                    [&] { return load_for_gpu(backend, *host, module.empty()); });
  return *on_gpu;
}

void finish_modules() {
  const std::scoped_lock lock(loaded_modules().mutex);
  for (const auto& [key, engines] : loaded_modules().engines) {
    if (engines != nullptr && engines != geokos_own_engines()) engines->finish();
  }
}

}  // namespace geokos::c
