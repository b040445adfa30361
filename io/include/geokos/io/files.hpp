#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace geokos::io {

/// The first `most_bytes` of a regular file. Throws with the reason if it cannot be read.
std::string read_start(const std::filesystem::path& path, std::size_t most_bytes);

/// A whole text file as UTF-8, without a byte-order mark. With one, it may be UTF-16.
std::string read_text(const std::filesystem::path& path, std::size_t most_bytes = 100'000'000);

/// Whether the file begins as HDF5 or netCDF does.
bool is_hdf5_or_netcdf(const std::filesystem::path& path);

/// "a gzip file" or "a Surfer grid", if the file begins as one of the formats that users are likely to try.
std::optional<std::string> foreign_format(const std::filesystem::path& path);
/// "; unpack it with gunzip", to end a refusal; empty for a file of no such format.
std::string advice_on_format(const std::filesystem::path& path);

}  // namespace geokos::io
