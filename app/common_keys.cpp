#include "common_keys.hpp"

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

std::string resolved_path(const std::filesystem::path& path) {
  return std::filesystem::absolute(path).lexically_normal().string();
}

void require_one_input(const Config& config, bool has_file, bool has_case, const std::string& case_name) {
  if (!has_file && !has_case)
    config.reject("input", concat(R"(names nothing to run on; expected file = "..." or case = ")", case_name, '"'));
  if (has_file && has_case) config.reject("input.case", "is given beside input.file; expected one of them");
}

}  // namespace geokos::app
