// geokos._core: the C library's calls for Python. geokos/_core.pyi describes them.

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <pthread.h>

#include <memory>

#include "arguments.hpp"
#include "atmosphere.hpp"
#include "contexts.hpp"
#include "geokos/atmosphere/quantities.hpp"
#include "geokos/core/backend.hpp"
#include "geokos/core/error.hpp"

namespace geokos::python {

namespace {

struct Plan {
  std::unique_ptr<geokos_plan, decltype(&geokos_plan_destroy)> handle{nullptr, geokos_plan_destroy};
};

/// A message may quote a path or a file that is not UTF-8.
nb::object text(std::string_view message) {
  return nb::steal(PyUnicode_DecodeUTF8(message.data(), static_cast<Py_ssize_t>(message.size()), "backslashreplace"));
}

void set_error(const char* kind, std::string_view message) {
  PyErr_SetObject(nb::module_::import_("geokos._errors").attr(kind).ptr(), text(message).ptr());
}

void raise_if_failed(const Outcome& outcome) {
  if (outcome.code == GEOKOS_OK || outcome.code == GEOKOS_ITEMS_FAILED) return;
  set_error(outcome.code == GEOKOS_BAD_INPUT ? "InputError" : "MachineError", outcome.message);
  throw nb::python_error();
}

int chosen_device = -1;  // by set_device
thread_local std::size_t library_calls = 0;

/// work(context), once the arrays are ready, on the GPU that holds them unless one has been chosen.
Outcome with_arguments(std::string_view backend, int threads, const std::string& module, const Arguments& arguments,
                       const std::function<int(geokos_context*)>& work) {
  std::size_t& calls = library_calls;  // the caller's, though another thread may do the work
  return with_context(
      backend, threads, chosen_device >= 0 ? chosen_device : arguments.device(), module, [&](geokos_context* context) {
        for (void* const stream : arguments.streams()) {
          const geokos_argument address = geokos_address("stream", stream);
          if (const int code = geokos_call(context, "wait_for_stream", nullptr, &address, 1); code != GEOKOS_OK)
            return code;
        }
        ++calls;
        return work(context);
      });
}

nb::object call(std::string_view backend, int threads, const char* operation, const Plan* plan, const nb::dict& inputs,
                const nb::tuple& new_names, const nb::dict& outputs, nb::dict results, const std::string& module) {
  const CallInFlight counted;
  Arguments arguments;
  arguments.add_inputs(inputs);
  arguments.add_outputs(outputs);
  arguments.add_new(new_names);
  const Outcome outcome = with_arguments(backend, threads, module, arguments, [&](geokos_context* context) {
    return geokos_call(context, operation, plan == nullptr ? nullptr : plan->handle.get(), arguments.data(),
                       arguments.size());
  });
  raise_if_failed(outcome);
  arguments.take_new(results);
  return text(outcome.message);
}

Plan create(std::string_view backend, int threads, const char* kind, const nb::dict& inputs) {
  const CallInFlight counted;
  Arguments arguments;
  arguments.add_inputs(inputs);
  Plan plan;
  raise_if_failed(with_arguments(backend, threads, "", arguments, [&](geokos_context* context) {
    geokos_plan* made = nullptr;
    const int code = geokos_plan_create(context, kind, arguments.data(), arguments.size(), &made);
    plan.handle.reset(made);
    return code;
  }));
  return plan;
}

nb::object why_unavailable(std::string_view backend, int threads, const std::string& module) {
  const CallInFlight counted;
  const Outcome outcome =
      with_context(backend, threads, chosen_device, module, [](geokos_context* /*context*/) { return GEOKOS_OK; });
  return text(outcome.code == GEOKOS_OK ? "" : outcome.message);
}

/// Unlike a context, this does not yet tie the process to one GPU.
bool has_gpu(const char* backend) {
  int device = -1;
  return geokos_default_device(backend, &device) == GEOKOS_OK;
}

nb::dict gpu_memories() {
  nb::dict all;
  for (const GpuBackend& gpu : gpu_backends)
    all[text(name(gpu.backend))] = nb::make_tuple(gpu.dlpack_device, gpu.dlpack_managed);
  return all;
}

nb::list quantities() {
  nb::list all;
  for (const atmosphere::Quantity& each : atmosphere::quantities())
    all.append(nb::make_tuple(each.name, each.standard_names, each.others, each.molar_mass));
  return all;
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    set_error("InputError", error.what());
  } catch (const geokos::Error& error) {
    set_error(error.cause() == geokos::Error::Cause::input ? "InputError" : "MachineError", error.what());
  }
}

}  // namespace
}  // namespace geokos::python

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace geokos::python;
  import_numpy();
  pthread_atfork(nullptr, nullptr, forget_threads);
  nb::module_::import_("atexit").attr("register")(nb::cpp_function(stop_other_threads));
  nb::set_leak_warnings(false);  // a plan in a global variable may outlive the module
  nb::register_exception_translator(translate);
  const nb::class_<Plan> plan(module, "Plan");
  module.def("call", call, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg(),
             nb::arg(), nb::arg());
  module.def("create", create);
  module.def("why_unavailable", why_unavailable, nb::arg(), nb::arg(), nb::arg() = "");
  module.def("library_calls", [] { return library_calls; });
  module.def("has_gpu", has_gpu);
  module.def("gpu_memories", gpu_memories);
  module.def("set_device", [](int device) { chosen_device = device; });
  module.def("describe", [](const char* path) {
    const char* const lines = geokos_describe(path);
    return text(lines == nullptr ? "" : lines);
  });
  bind_atmosphere(module);
  module.def("quantities", quantities);
  module.def("version", geokos_version);
}
