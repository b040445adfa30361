#pragma once
// Opens a file of named arrays, whichever format it has.

#include <filesystem>
#include <memory>

#include "geokos/io/dataset.hpp"

namespace geokos::io {

/// Whether the file begins as HDF5, netCDF or GRIB does. Throws if it cannot be read.
bool is_dataset(const std::filesystem::path& path);

/// An HDF5, netCDF or GRIB file, told apart by its content. Throws if it is none of these.
std::unique_ptr<Source> open_source(const std::filesystem::path& path);
Sources open_sources(const std::vector<std::filesystem::path>& paths);

}  // namespace geokos::io
