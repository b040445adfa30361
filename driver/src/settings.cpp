#include "geokos/driver/settings.hpp"

#include "geokos/driver.hpp"
#include "gpu_build.hpp"

namespace geokos::driver {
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

Key check_key(const std::string& name, const std::string& meaning) {
  return Key{"check." + name, meaning}.unrecorded();
}

const Scheme& read_scheme(Config& config) {
  const auto name = config.choice({"scheme", "the scheme to run"}, scheme_names());
  if (!name)
    config.reject("scheme",
                  "is missing; expected " + io::list_alternatives(scheme_names()) + ", before the first table");
  return find_scheme(*name);
}

Config open_config(const Options& options) {
  if (options.config.empty()) return {"", "the command line"};
  if (options.item && std::filesystem::is_regular_file(options.config) && io::is_hdf5_or_netcdf(options.config)) {
    if (const auto text = io::open_netcdf(options.config)->header().attributes.text("geokos_configuration"))
      return {*text, options.config};
  }
  return Config::from_file(options.config);
}

}  // namespace

Config load_config(const Options& options) {
  Config config = open_config(options);
  for (const std::string& setting : options.settings) config.set(setting);
  config.let_replace("input.file", "input.case");
  config.let_replace("input.case", "input.file");
  return config;
}

// A run records what it used, and not what was asked for.
Architecture Architecture::read(Config& config) {
  const auto key = [](const std::string& name, const std::string& meaning) {
    return Key{"architecture." + name, meaning}.unrecorded();
  };
  Config::Names backends = names_of(all_backends);
  backends.insert(backends.begin(), "auto");
  const std::string backend = config.choice(key("backend", "where to run; auto prefers a GPU"), backends, "auto");
  return {backend == "auto" ? std::nullopt : std::optional(named(all_backends, backend)),
          named(all_shapes, config.choice(key("launch", "the launch shape"), names_of(all_shapes), "auto")),
          static_cast<int>(config.integer(key("threads", "OpenMP's threads; 0 for all cores"), 0, 512, 0)),
          static_cast<std::size_t>(config.integer(key("batch", "items in a batch; 0 chooses"), 0, 2'000'000'000, 0)),
          static_cast<int>(config.integer(key("streams", "batches in flight in the gpu shape"), 1, 16, 2))};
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
  const auto relative =
      config.number(check_key("rtol", "allows a difference of atol + rtol times the value"), 0, 1e300);
  const auto absolute = config.number(check_key("atol", "see check.rtol"), 0, 1e300);
  const auto bitwise = config.flag(check_key("bitwise", "allows no difference at all"));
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

Settings::Settings(Config given)
    : config(std::move(given)),
      scheme(read_scheme(config)),
      open_job(scheme.configure(config)),
      output(read_netcdf_output(config, {"output.file", "the netCDF file of results; without it, only a summary"})),
      architecture(Architecture::read(config)),
      check_reference(config.input_path(check_key("reference", "stored results to compare with"))),
      check_tolerance(read_tolerance(config)) {
  const auto backends = config.choices(check_key("backends", "the back ends that must run"), names_of(all_backends));
  for (const std::string& backend : backends.value_or(Config::Names{}))
    check_backends.push_back(named(all_backends, backend));
  config.reject_unknown_keys();
}

// There is no date, so that equal runs give equal files.
io::Header Settings::describe_results(const Job& job, const Execution& execution, const Ranks& ranks) {
  config.resolve("architecture.backend", std::string(name(execution.backend)));
  config.resolve("architecture.launch", std::string(name(execution.shape)));
  config.resolve("architecture.threads", execution.threads);
  config.resolve("architecture.batch", static_cast<std::int64_t>(execution.batch));
  config.resolve("architecture.streams", execution.streams);
  if (!output.empty()) config.resolve("output.file", output.string());
  io::Header header = job.results();
  const std::map<std::string, std::string> texts{
      {"Conventions", "CF-1.8"},
      {"source", concat("geokos ", version)},
      {"geokos_version", std::string(version)},
      {"geokos_scheme", scheme.name},
      {"geokos_configuration", ranks.broadcast(config.resolved(), 0)}};  // ranks may differ in threads
  for (const auto& [name, text] : texts) header.attributes[name].emplace<std::string>(text);
  header.attributes["geokos_format_version"].emplace<std::vector<double>>(1, result_format_version);
  return header;
}

void refuse_to_overwrite(const std::string& key, const std::filesystem::path& output,
                         const std::vector<std::filesystem::path>& inputs) {
  std::error_code missing;
  if (!std::filesystem::exists(output, missing)) return;
  for (const std::filesystem::path& input : inputs) {
    if (std::filesystem::equivalent(output, input, missing))
      fail(key, " is ", output.string(), ", which is also an input; expected another path");
    for (const std::filesystem::path& linked : io::linked_files(input)) {
      if (std::filesystem::equivalent(output, linked, missing))
        fail(key, " is ", output.string(), ", which is also an input, since ", input.string(),
             " links to it; expected another path");
    }
  }
}

void require_own_paths(const std::map<std::string, std::filesystem::path>& outputs,
                       const std::vector<std::filesystem::path>& inputs) {
  std::map<std::filesystem::path, std::string> taken;
  for (const auto& [key, path] : outputs) {
    if (path.empty()) continue;
    refuse_to_overwrite(key, path, inputs);
    std::error_code missing;
    const auto place = std::filesystem::weakly_canonical(std::filesystem::absolute(path), missing) / "";
    const auto [other, is_new] = taken.emplace(place, key);
    if (!is_new) fail(key, " is ", path.string(), ", which is also ", other->second, "; expected another path");
    if (const auto others = io::PendingFile::of_other_machines(path); !others.empty()) {
      warn(concat(others[0].string(), others.size() > 1 ? concat(" and ", others.size() - 1, " more are") : " is",
                  " another machine's unfinished output; remove such files unless a job there is still writing them"));
    }
  }
}

std::string describe(const Execution& execution) {
  const std::string threads = concat(", ", execution.threads, execution.threads == 1 ? " thread" : " threads");
  return concat(name(execution.backend), execution.backend == Backend::openmp ? threads : "",
                execution.is_simulated ? " in the simulator" : "", ", ", name(execution.shape), " shape");
}

}  // namespace geokos::driver
