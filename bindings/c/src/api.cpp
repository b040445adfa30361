// The functions of geokos.h. No exception passes them.

#include <algorithm>
#include <atomic>

#include "geokos/c/engine.hpp"
#include "geokos/core/error.hpp"
#include "geokos/core/floating_point.hpp"

struct geokos_context {  // NOLINT(readability-identifier-naming)
  std::unique_ptr<geokos::c::Engine> engine;
  std::string message;
  double copy_seconds = 0;
  int (*should_stop)(void*) = nullptr;
  void* stop_data = nullptr;
  std::atomic_flag busy;
};

namespace geokos::c {
namespace {

std::atomic<long> live_resources = 0;

Plan* plan_of(const geokos_plan* handle) { return reinterpret_cast<Plan*>(const_cast<geokos_plan*>(handle)); }

void release(Resource* resource) {
  if (resource == nullptr) return;
  try {
    if (resource->may_be_freed()) resource->destroy();
  } catch (...) {  // NOLINT(bugprone-empty-catch): a GPU that has failed keeps its memory
  }
  --live_resources;
}

/// Call inside a catch block.
int keep_error(std::string& message, std::string_view operation) noexcept {
  try {
    const Error error = current_error();
    const bool says_where = operation.empty() || std::string_view(error.what()).starts_with("geokos::");
    message = says_where ? error.what() : concat(operation, ": ", error.what());
    if (error.cause() == Error::Cause::interrupted) return GEOKOS_INTERRUPTED;
    return error.cause() == Error::Cause::input ? GEOKOS_BAD_INPUT : GEOKOS_MACHINE_FAILED;
  } catch (...) {
    message = "out of memory";  // short enough not to allocate
    return GEOKOS_MACHINE_FAILED;
  }
}

/// Serial, unless this library's Kokkos lacks it.
Backend default_backend() {
  const bool only_openmp = !why_unavailable(Backend::serial).empty() && why_unavailable(Backend::openmp).empty();
  return only_openmp ? Backend::openmp : Backend::serial;
}

ContextSettings read_context_settings(Arguments arguments) {
  std::array<std::string_view, all_backends.size()> backends;
  std::ranges::transform(all_backends, backends.begin(), [](Backend backend) { return name(backend); });
  constexpr std::array<std::string_view, 3> copies{"never", "inputs", "all"};
  const auto backend = arguments.choice("backend", backends);
  ContextSettings settings{backend ? all_backends.at(*backend) : default_backend(),
                           arguments.integer("threads", 0, 512).value_or(0),
                           arguments.address("stream"),
                           static_cast<Copy>(arguments.choice("copy", copies).value_or(0)),
                           arguments.integer("index_base", 0, 1).value_or(0),
                           arguments.integer("device", -1, 1023).value_or(-1),
                           std::string(arguments.text("module").value_or(""))};
  arguments.refuse_unknown();
  if ((settings.stream != nullptr || settings.device >= 0) && !is_gpu(settings.backend)) {
    fail("a ", settings.stream != nullptr ? "stream" : "device", " is given, but the back end is '",
         name(settings.backend), "'; expected 'cuda', 'hip' or 'sycl'");
  }
  return settings;
}

int perform(geokos_context* context, const char* operation, Plan* plan, const Argument* arguments, std::size_t count,
            geokos_plan** made) noexcept {
  if (context == nullptr || !context->engine) return GEOKOS_BAD_INPUT;  // the message says why it was not made
  if (context->busy.test_and_set()) return GEOKOS_BUSY;
  const DefaultFloatingPoint environment;  // also for the checks, copies and messages around the kernels
  const std::string_view name = operation == nullptr ? "" : operation;
  int code = GEOKOS_OK;
  try {
    Request request{name, made != nullptr, plan, Arguments(arguments, count), [context] {
                      if (context->should_stop != nullptr && context->should_stop(context->stop_data) != 0)
                        throw Error("interrupted", Error::Cause::interrupted);
                    }};
    request.may_be_stopped = context->should_stop != nullptr;
    context->engine->run(request);
    context->copy_seconds += request.copy_seconds;
    context->message = std::move(request.failed_items);
    if (!context->message.empty()) code = GEOKOS_ITEMS_FAILED;
    if (made != nullptr) {
      *made = reinterpret_cast<geokos_plan*>(request.made.release());
      ++live_resources;
    }
  } catch (...) {
    code = keep_error(context->message, name);
  }
  context->busy.clear();
  return code;
}

}  // namespace
}  // namespace geokos::c

int geokos_context_create(const geokos_argument* settings, size_t count, geokos_context** context) {
  using namespace geokos;
  if (context == nullptr) return GEOKOS_BAD_INPUT;
  *context = new (std::nothrow) geokos_context;
  if (*context == nullptr) return GEOKOS_MACHINE_FAILED;
  const DefaultFloatingPoint environment;
  try {
    const c::ContextSettings chosen = c::read_context_settings({settings, count});
    (*context)->engine = c::engines_for(chosen.backend, chosen.module).make(chosen);
    ++c::live_resources;
    return GEOKOS_OK;
  } catch (...) {
    return c::keep_error((*context)->message, "");
  }
}

int geokos_default_device(const char* backend, int* device) {
  using namespace geokos;
  try {
    for (const GpuBackend& gpu : gpu_backends) {
      if (backend == nullptr || device == nullptr || name(gpu.backend) != backend) continue;
      *device = c::engines_for(gpu.backend).default_device(gpu.backend);
      return GEOKOS_OK;
    }
    return GEOKOS_BAD_INPUT;
  } catch (...) {
    std::string unread;
    return c::keep_error(unread, "");
  }
}

void geokos_context_destroy(geokos_context* context) {
  if (context != nullptr) geokos::c::release(context->engine.release());
  delete context;
}

const char* geokos_message(const geokos_context* context) {
  return context == nullptr ? "there is no context; create one first" : context->message.c_str();
}

double geokos_copy_seconds(const geokos_context* context) { return context == nullptr ? 0 : context->copy_seconds; }

void geokos_set_checkpoint(geokos_context* context, int (*should_stop)(void*), void* data) {
  if (context == nullptr) return;
  context->should_stop = should_stop;
  context->stop_data = data;
}

int geokos_finalize() {
  if (geokos::c::live_resources > 0) return GEOKOS_BAD_INPUT;
  try {
    geokos::c::finish_modules();
    geokos_own_engines()->finish();
    return GEOKOS_OK;
  } catch (...) {
    std::string unread;
    return geokos::c::keep_error(unread, "");
  }
}

const char* geokos_version() { return GEOKOS_VERSION; }

int geokos_plan_create(geokos_context* context, const char* kind, const geokos_argument* arguments, size_t count,
                       geokos_plan** plan) {
  if (plan == nullptr) return GEOKOS_BAD_INPUT;
  *plan = nullptr;
  return geokos::c::perform(context, kind, nullptr, arguments, count, plan);
}

void geokos_plan_destroy(geokos_plan* plan) { geokos::c::release(geokos::c::plan_of(plan)); }

int geokos_call(geokos_context* context, const char* operation, const geokos_plan* plan,
                const geokos_argument* arguments, size_t count) {
  return geokos::c::perform(context, operation, geokos::c::plan_of(plan), arguments, count, nullptr);
}

const char* geokos_catalogue() {
  try {
    return geokos_own_engines()->catalogue.c_str();
  } catch (...) {
    return "";
  }
}

const char* geokos_describe(const char* module) {
  try {
    return geokos::c::engines_for(geokos::Backend::serial, module == nullptr ? "" : module).description.c_str();
  } catch (...) {
    return nullptr;
  }
}
