#include "settings.hpp"

#include "common_keys.hpp"
#include "geokos/core/error.hpp"
#include "geokos/io/text.hpp"
#include "gpu_build.hpp"
#include "machine.hpp"

namespace geokos::app {
namespace {

constexpr std::array all_shapes{LaunchShape::automatic, LaunchShape::cpu, LaunchShape::gpu};

Config::Names names_of(const auto& values) {
  Config::Names names;
  for (const auto value : values) names.emplace_back(name(value));
  return names;
}

auto named(const auto& values, const std::string& wanted) {
  return *std::ranges::find(values, wanted, [](auto value) { return name(value); });
}

const Scheme& read_scheme(Config& config) {
  const auto name = config.choice("scheme", scheme_names());
  if (!name)
    config.reject("scheme",
                  "is missing; expected " + io::list_alternatives(scheme_names()) + ", before the first table");
  config.resolve("scheme", *name);
  return find_scheme(*name);
}

}  // namespace

Config load_config(const Options& options) {
  Config config = options.config.empty() ? Config("", "the command line") : Config::from_file(options.config);
  for (const std::string& setting : options.settings) config.set(setting);
  return config;
}

Architecture Architecture::read(Config& config) {
  Config::Names backends = names_of(all_backends);
  backends.insert(backends.begin(), "auto");
  const std::string backend = config.choice("architecture.backend", backends).value_or("auto");
  return {.backend = backend == "auto" ? std::nullopt : std::optional(named(all_backends, backend)),
          .shape = named(all_shapes, config.choice("architecture.launch", names_of(all_shapes)).value_or("auto")),
          .threads = static_cast<int>(config.integer("architecture.threads", 0, 512).value_or(0)),
          .batch = static_cast<std::size_t>(config.integer("architecture.batch", 0, 2'000'000'000).value_or(0)),
          .streams = static_cast<int>(config.integer("architecture.streams", 1, 16).value_or(2))};
}

Backend Architecture::choose_backend() const {
  if (backend) {
    require_available(*backend);
    return *backend;
  }
  if (const auto gpu = shape == LaunchShape::cpu ? std::nullopt : available_gpu()) return *gpu;
  return availability(Backend::openmp).available ? Backend::openmp : Backend::serial;
}

int Architecture::host_threads(const Ranks& ranks) const { return threads > 0 ? threads : default_threads(ranks); }

Execution Architecture::execution(Backend chosen, const Ranks& ranks) const {
  return {.backend = chosen,
          .shape = resolve(shape, !is_gpu(chosen)),
          .threads = chosen == Backend::openmp ? host_threads(ranks) : 1,
          .batch = batch,
          .streams = streams,
          .ranks_on_node = ranks.size_on_node(),
          .is_simulated = is_gpu(chosen) && device_is_simulated()};
}

std::optional<Tolerance> read_tolerance(Config& config) {
  const auto relative = config.number("check.rtol", 0, 1e300);
  const auto absolute = config.number("check.atol", 0, 1e300);
  const auto bitwise = config.flag("check.bitwise");
  if (!relative && !absolute && !bitwise) return std::nullopt;
  const bool is_overruled = !config.is_from_command_line("check.bitwise") &&
                            (config.is_from_command_line("check.rtol") || config.is_from_command_line("check.atol"));
  if (bitwise.value_or(false) && !is_overruled) {
    for (const char* key : {"check.rtol", "check.atol"}) {
      if (config.is_from_command_line(key) == config.is_from_command_line("check.bitwise"))
        config.warn_if_given(key, "check.bitwise is true");
    }
    return Tolerance{};
  }
  return Tolerance{.bitwise = false, .relative = relative.value_or(0), .absolute = absolute.value_or(0)};
}

Settings::Settings(const Options& options)
    : config(load_config(options)),
      scheme(read_scheme(config)),
      architecture(Architecture::read(config)),
      open_job(scheme.configure(config)),
      output(read_netcdf_output(config, "output.file")),
      check_tolerance(read_tolerance(config)) {
  for (const std::string& backend :
       config.choices("check.backends", names_of(all_backends)).value_or(Config::Names{})) {
    check_backends.push_back(named(all_backends, backend));
  }
  check_reference = read_input_path(config, "check.reference");
  config.reject_unknown_keys();
}

void refuse_to_overwrite(const std::string& key, const std::filesystem::path& output,
                         const std::vector<std::filesystem::path>& inputs) {
  for (const std::filesystem::path& input : inputs) {
    if (std::error_code missing; std::filesystem::equivalent(output, input, missing))
      fail(key, " is ", output.string(), ", which is also an input; expected another path");
  }
}

std::string describe(const Execution& execution) {
  const std::string threads = concat(", ", execution.threads, execution.threads == 1 ? " thread" : " threads");
  return concat(name(execution.backend), execution.backend == Backend::openmp ? threads : "",
                execution.is_simulated ? " in the simulator" : "", ", ", name(execution.shape), " shape");
}

}  // namespace geokos::app
