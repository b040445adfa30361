#pragma once
// A file's arrays that are not plain numbers, such as text, booleans and complex numbers.

#include <filesystem>

#include "geokos/io/dataset.hpp"

namespace geokos::io {

/// An array whose elements are strings of bytes.
struct Verbatim {
  Shape shape;
  std::vector<std::string> values;
  bool is_text = false;
  std::string members{};    ///< a compound's names in order, or an enumeration's names and values
  Attributes attributes{};  ///< those that are text
  std::string problem{};    ///< why its values could not be read; empty if they could
};

/// By name, all arrays of an HDF5 or netCDF file that are not among the variables of its `header`. Another format has
/// none.
std::map<std::string, Verbatim> read_other_arrays(const std::filesystem::path& path, const Header& header);

}  // namespace geokos::io
