#pragma once
// Keys that each scheme reads for itself, in the same way.

#include "geokos/driver/config.hpp"
#include "geokos/io/column_files.hpp"

namespace geokos::driver {

bool read_single_precision(Config& config);
void require_double_precision(Config& config, const std::string& scheme);

/// A key that names a netCDF file to write, or a folder of them; empty if it is missing.
std::filesystem::path read_netcdf_output(Config& config, const Key& key);

/// `input.variables.NAME`: the files' name for one of ours.
inline Key variable_key(std::string_view name) {
  return {concat("input.variables.", name), "the files' name for the input"};
}

/// The key `output.fields`. `otherwise` says which results are written without it.
inline Key fields_key(const std::string& otherwise) { return {"output.fields", "the results to write", "", otherwise}; }

/// `input.variables.NAME`, and if it may be constant `input.constants.NAME`, whose angles are in degrees. The other
/// measures of a quantity have their keys too.
void read_input_keys(Config& config, std::string_view name, bool may_be_constant, io::InputKeys& keys);

/// `input.decimal_mark`: '.' or ',', or 0 if the table is to show it.
char read_decimal_mark(Config& config);

/// Throws unless the input is either files or the built-in case.
void require_one_input(const Config& config, bool has_file, bool has_case, const std::string& case_name);

}  // namespace geokos::driver
