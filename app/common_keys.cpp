#include "common_keys.hpp"

#include <algorithm>
#include <numbers>

#include "geokos/core/error.hpp"

namespace geokos::app {

bool read_single_precision(Config& config) {
  const std::string precision = config.choice("architecture.precision", {"double", "single"}).value_or("double");
  config.resolve("architecture.precision", precision);
  return precision == "single";
}

void require_double_precision(Config& config, const std::string& scheme) {
  if (read_single_precision(config)) {
    config.reject("architecture.precision",
                  concat("is 'single', but ", scheme, " runs in double precision only; expected 'double'"));
  }
}

std::filesystem::path read_input_path(Config& config, const std::string& key) {
  const auto paths = config.input_paths(key);
  if (paths.size() > 1) config.reject(key, "is a list; expected one path");
  return paths.empty() ? std::filesystem::path() : paths.front();
}

std::filesystem::path read_netcdf_output(Config& config, const std::string& key) {
  std::filesystem::path path = config.output_path(key);
  if (!path.empty() && resolved_path(path).find('\\') != std::string::npos) {
    config.reject(key, concat("is ", resolved_path(path), ", in a folder whose name has a backslash, where netCDF ",
                              "cannot write; expected another folder"));
  }
  return path;
}

std::string resolved_path(const std::filesystem::path& path) {
  return std::filesystem::absolute(path).lexically_normal().string();
}

std::vector<std::filesystem::path> read_input_files(Config& config) {
  std::vector<std::filesystem::path> files = config.input_paths("input.file");
  Config::Names paths(files.size());
  std::ranges::transform(files, paths.begin(), resolved_path);
  if (!files.empty()) config.resolve("input.file", paths);
  return files;
}

// NOLINTNEXTLINE(misc-no-recursion)
void read_input_keys(Config& config, std::string_view name, bool may_be_constant, io::InputKeys& keys) {
  for (const atmosphere::Quantity* other : atmosphere::other_measures(name))
    read_input_keys(config, other->name, may_be_constant, keys);
  const std::string renaming = concat("input.variables.", name), constant = concat("input.constants.", name);
  if (const auto theirs = config.text(renaming, true)) {
    config.resolve(renaming, *theirs);
    keys.variables.emplace(name, *theirs);
  }
  if (!may_be_constant) return;
  const bool is_angle = atmosphere::quantity(name).units == "rad";
  if (const auto value = config.number(constant, is_angle ? -90 : -1e30, is_angle ? 90 : 1e30)) {
    config.resolve(constant, *value);
    keys.constants.emplace(name, *value * (is_angle ? std::numbers::pi / 180 : 1));
  }
}

void require_one_input(const Config& config, bool has_file, bool has_case, const std::string& case_name) {
  if (!has_file && !has_case)
    config.reject("input", concat(R"(names nothing to run on; expected file = "..." or case = ")", case_name, '"'));
  if (has_file && has_case) config.reject("input.case", "is given beside input.file; expected one of them");
}

}  // namespace geokos::app
