#pragma once
// Where the C functions meet Kokkos: in this library, or in a module that it loads.

#include <functional>
#include <memory>

#include "geokos/c/arguments.hpp"
#include "geokos/core/guest.hpp"

namespace geokos::c {

/// Something that holds Kokkos's memory.
class Resource {
 public:
  virtual ~Resource() = default;
  /// Freeing a View after Kokkos has ended aborts.
  [[nodiscard]] virtual bool may_be_freed() const { return guest::is_running(); }
  /// Deletes it, with the GPU that holds its memory as the current one.
  virtual void destroy() {
    const guest::DeviceScope scope;
    delete this;
  }
};

/// What an operation prepares once for later calls. The caller holds it by a handle.
class Plan : public Resource {
 public:
  std::string description;  ///< for messages
};

/// What is copied if the kernels cannot use it in place.
enum class Copy : std::uint8_t { never, inputs, all };

/// The settings that a context was created with.
struct ContextSettings {
  Backend backend = Backend::serial;
  int threads = 0;
  void* stream = nullptr;
  Copy copy = Copy::never;
  int index_base = 0;
  int device = -1;
  std::string module{};  ///< the path of a library of more schemes; empty for none
};

/// One call, and what came of it.
struct Request {
  std::string_view operation;  ///< or the kind of plan to make
  bool makes_plan;
  Plan* plan;
  Arguments arguments;
  std::function<void()> checkpoint;

  bool may_be_stopped = false;  ///< if not, `checkpoint` never throws
  std::unique_ptr<Plan> made{};
  std::string failed_items{};  ///< a message, if there are any
  double copy_seconds = 0;
};

/// Runs a context's operations on its back end.
class Engine : public Resource {
 public:
  virtual void run(Request& request) = 0;
};

/// What this library or a module offers.
struct Engines {
  const char* identity;  ///< it stays first, so that a module of any version can be told
  const char* sources;   ///< a digest of a module's own schemes; its build for a GPU must have the same
  std::optional<Backend> gpu;
  std::function<std::unique_ptr<Engine>(const ContextSettings&)> make;
  void (*finish)();
  int (*default_device)(Backend);      ///< throws if the back end cannot run
  std::string catalogue, description;  ///< the texts of geokos_catalogue() and geokos_describe()
};

/// This library's, or those of a module. Throws, with the reason, if that cannot be loaded.
const Engines& engines_for(Backend backend, const std::string& module = "");
void finish_modules();

}  // namespace geokos::c

/// Those of this library. A module exports nothing else.
extern "C" const geokos::c::Engines* geokos_own_engines();
