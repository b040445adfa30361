#pragma once

#include <filesystem>

namespace geokos::io {

/// The bytes that a classic netCDF file (CDF-1, 2 or 5) needs for all of its values, by its header's offsets. The
/// library gives no offsets, and reads zeros beyond the end of a truncated file.
double classic_file_bytes(std::istream& file);

}  // namespace geokos::io
