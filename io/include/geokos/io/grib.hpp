#pragma once
// GRIB, editions 1 and 2, through ecCodes. docs/reference/grib.md says how messages become variables.

#include <filesystem>
#include <memory>

#include "geokos/io/dataset.hpp"

namespace geokos::io {

/// Whether the file begins with a GRIB message, perhaps after a bulletin's heading. This needs no ecCodes.
bool is_grib(const std::filesystem::path& path);

/// The file's fields as variables of (time, level, latitude, longitude), laid out as in ERA5's netCDF.
/// Throws if the file is truncated, or if this build has no ecCodes. Values are decoded only when they are read, so a
/// field that cannot be used, such as a spectral one, throws only then.
std::unique_ptr<Source> open_grib(const std::filesystem::path& path);

/// The version of ecCodes; empty in a build without it.
std::string grib_library();

}  // namespace geokos::io
