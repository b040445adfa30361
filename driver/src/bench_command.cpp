// `geokos bench` and `geokos info`, which both tell of the machine.
#include <fmt/core.h>

#include "geokos/driver.hpp"
#include "geokos/io/grib.hpp"
#include "gpu_build.hpp"

namespace geokos::driver {
namespace {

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
  for (const Scheme& scheme : program().schemes) {
    if (!scheme.bench || (!options.scheme.empty() && options.scheme != scheme.name)) continue;
    BenchResult result =
        scheme.bench({execution, options.input, options.items, options.repeat.value_or(5), options.only_case});
    std::erase_if(result.rows,
                  [&](const BenchRow& row) { return !options.only_case.empty() && row.name != options.only_case; });
    if (!result.rows.empty()) record.results.emplace_back(&scheme, std::move(result));
  }
  if (record.results.empty() && !options.only_case.empty())
    fail("--only is '", options.only_case, "'; expected the name of a case, as the benchmark prints it without --only");
  try {
    record.limits = program().measure_limits(execution.backend, execution.threads, execution.is_simulated);
  } catch (...) {  // its arrays are large, and the rates are worth having without it
    const std::string reason = current_error().what();
    warn("the bounds could not be measured: " + reason.substr(0, reason.find('\n')));
  }
  print(record, options.json);
  return ExitCode::done;
}

Record gather_info() {
  const auto or_absent = [](const std::string& library) { return library.empty() ? "not built in" : library; };
  Record info{{"geokos", std::string(version)}, {"kokkos", build_info().kokkos_version}};
  std::string devices;
  for (const Backend backend : all_backends) {
    const Availability state = availability(backend);
    info.emplace_back(std::string(name(backend)), state.available ? "available" : "not available: " + state.detail);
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

Turns BenchOptions::turns() const { return {repeats, stop_if_interrupted, only}; }

Command plan_bench(const Options& options) {
  Config config = load_config(options);
  if (!options.scheme.empty()) find_scheme(options.scheme);
  const Architecture architecture = Architecture::read(config);
  const Backend backend = architecture.choose_backend();
  return {.execute = [=](const Ranks& ranks) { return bench(options, architecture.execution(backend, ranks)); },
          .backend = backend};
}

Command plan_info(const Options& options) {
  const Record info = gather_info();
  std::string text;
  for (const auto& [key, value] : info) text += fmt::format("{:<10} {}\n", key, std::get<std::string>(value));
  return plan_printing(options.json ? as_json(info) : text);
}

}  // namespace geokos::driver
