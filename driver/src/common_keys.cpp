#include "geokos/driver/common_keys.hpp"

#include <algorithm>

#include "geokos/core/constants.hpp"

namespace geokos::driver {

bool read_single_precision(Config& config) {
  const Key key{"architecture.precision", "precision of the arithmetic"};
  return config.choice(key, {"double", "single"}, "double") == "single";
}

void require_double_precision(Config& config, const std::string& scheme) {
  const Key key{"architecture.precision", concat("precision of the arithmetic; ", scheme, " refuses single")};
  if (config.choice(key, {"double", "single"}, "double") == "single")
    config.reject(key.name, concat("is 'single', but ", scheme, " runs in double precision only; expected 'double'"));
}

std::filesystem::path read_netcdf_output(Config& config, const Key& key) {
  std::filesystem::path path = config.output_path(key);
  if (!path.empty() && resolved_path(path).find('\\') != std::string::npos) {
    config.reject(key.name,
                  concat("is ", resolved_path(path), ", in a folder whose name has a backslash, where netCDF ",
                         "cannot write; expected another folder"));
  }
  return path;
}

// NOLINTNEXTLINE(misc-no-recursion)
void read_input_keys(Config& config, std::string_view name, bool may_be_constant, io::InputKeys& keys) {
  for (const atmosphere::Quantity* other : atmosphere::other_measures(name))
    read_input_keys(config, other->name, may_be_constant, keys);
  if (const auto theirs = config.text(variable_key(name), true)) keys.variables.emplace(name, *theirs);
  if (!may_be_constant) return;
  const atmosphere::Quantity* known = atmosphere::find_quantity(name);
  const bool is_angle = known != nullptr && known->units == "rad";
  const Key key{concat("input.constants.", name), "one value in place of the files'", is_angle ? "degrees" : "SI"};
  const double greatest = !is_angle ? 1e30 : name == "azimuth_angle" ? 360 : 90;
  if (const auto value = config.number(key, -greatest, greatest))
    keys.constants.emplace(name, *value * (is_angle ? units::degree : 1));
}

char read_decimal_mark(Config& config) {
  const auto mark = config.choice({"input.decimal_mark", "of a table", "", "found"}, {"point", "comma"});
  if (!mark) return 0;
  return mark == "point" ? '.' : ',';
}

void require_one_input(const Config& config, bool has_file, bool has_case, const std::string& case_name) {
  if (!has_file && !has_case)
    config.reject("input", concat(R"(names nothing to run on; expected file = "..." or case = ")", case_name, '"'));
  if (has_file && has_case) config.reject("input.case", "is given beside input.file; expected one of them");
}

}  // namespace geokos::driver
