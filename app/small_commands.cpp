// compare, bench and info: each only gathers a record and prints it.

#include <algorithm>

#include "command.hpp"
#include "geokos/core/error.hpp"
#include "geokos/io/grib.hpp"
#include "geokos/io/netcdf.hpp"
#include "geokos/io/text.hpp"
#include "gpu_build.hpp"
#include "machine.hpp"
#include "machine_limits.hpp"
#include "settings.hpp"
#include "terminal.hpp"
#include "version.hpp"

namespace geokos::app {
namespace {

ExitCode compare_files(const Options& options, const Tolerance& tolerance) {
  const auto a = io::open_source(options.first_file);
  const auto b = io::open_source(options.second_file);
  std::vector<std::string> names = variable_names(a->header());
  for (const std::string& name : variable_names(b->header())) {
    if (a->header().find(name) == nullptr) names.push_back(name);
  }
  for (const std::string& name : options.fields) {
    if (std::ranges::find(names, name) == names.end())
      fail("--fields: neither file has '", name, "'", io::suggest(name, names));
  }
  for (const io::Source* file : {a.get(), b.get()}) {
    for (const std::string& name : options.fields.empty() ? file->header().left_out : std::vector<std::string>{})
      warn(concat(file->origin(), ": '", name, "' is not compared; only numbers are"));
  }
  const Comparison comparison = compare(*a, *b, options.fields.empty() ? names : options.fields, tolerance);
  print(comparison, options.json);
  return comparison.passed() ? ExitCode::done : ExitCode::different;
}

std::string simd_description() {
  const BuildInfo build = build_info();
  return concat(build.instruction_set, ", ", build.register_bits, " bits, packs of ", build.doubles_per_pack,
                " doubles");
}

ExitCode bench(const Options& options, const Execution& execution) {
  const Runtime runtime(execution.threads);
  const bool on_gpu = is_gpu(execution.backend);
  BenchRecord record{
      execution, on_gpu ? describe_devices() : concat(processor_name(), " (", simd_description(), ")"), {}};
  for (const Scheme& scheme : all_schemes()) {
    if (!options.scheme.empty() && options.scheme != scheme.name) continue;
    record.results.emplace_back(&scheme,
                                scheme.bench({execution, options.input, options.items, options.repeat.value_or(5)}));
  }
  try {
    record.limits = measure_limits(execution.backend, execution.threads, execution.is_simulated);
  } catch (...) {  // its arrays are large, and the rates are worth having without it
    const std::string reason = current_error().what();
    warn("the bounds could not be measured: " + reason.substr(0, reason.find('\n')));
  }
  print(record, options.json);
  return ExitCode::done;
}

InfoRecord gather_info() {
  const auto or_absent = [](const std::string& library) { return library.empty() ? "not built in" : library; };
  InfoRecord info{{"geokos", std::string(version)}, {"kokkos", build_info().kokkos_version}};
  std::string devices;
  for (const Backend backend : all_backends) {
    const Availability state = availability(backend);
    info.emplace_back(name(backend), state.available ? "available" : "not available: " + state.detail);
    if (state.available && is_gpu(backend)) devices += (devices.empty() ? "" : ", ") + state.detail;
  }
  info.insert(info.end(), {{"processor", processor_name()},
                           {"threads", concat(default_threads(Ranks()))},
                           {"simd", simd_description()},
                           {"devices", devices.empty() ? "none" : devices},
                           {"mpi", or_absent(MpiSession::library())},
                           {"netcdf", or_absent(io::netcdf_library())},
                           {"eccodes", or_absent(io::grib_library())}});
  return info;
}

}  // namespace

Command plan_compare(const Options& options) {
  Config config = load_config(options);
  return {.execute = [options, tolerance = read_tolerance(config).value_or(Tolerance{})](const Ranks&) {
    return compare_files(options, tolerance);
  }};
}

Command plan_bench(const Options& options) {
  Config config = load_config(options);
  if (!options.scheme.empty()) find_scheme(options.scheme);
  const Architecture architecture = Architecture::read(config);
  const Backend backend = architecture.choose_backend();
  return {.execute = [=](const Ranks& ranks) { return bench(options, architecture.execution(backend, ranks)); },
          .backend = backend};
}

Command plan_info(const Options& options) {
  return {.execute = [json = options.json, info = gather_info()](const Ranks&) {
    print(info, json);
    return ExitCode::done;
  }};
}

}  // namespace geokos::app
