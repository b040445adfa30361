#pragma once

#include <filesystem>
#include <string>

namespace geokos::io {

/// The first `most_bytes` of a regular file. Throws with the reason if it cannot be read.
std::string read_start(const std::filesystem::path& path, std::size_t most_bytes);

/// A whole text file as UTF-8, without a byte-order mark.
std::string read_text(const std::filesystem::path& path, std::size_t most_bytes = 100'000'000);

/// Whether the file begins as HDF5 or netCDF does.
bool is_hdf5_or_netcdf(const std::filesystem::path& path);

/// A file that is written under a temporary name, and takes its own only when it is whole.
class PendingFile {
 public:
  /// Throws unless `path` can be written and its file system has room for `bytes`.
  PendingFile(const std::filesystem::path& path, std::size_t bytes);
  /// Removes the temporary file, if it is still there.
  ~PendingFile();
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;

  [[nodiscard]] const std::filesystem::path& temporary() const { return temporary_; }
  void write(std::string_view contents) const;
  void publish();

 private:
  std::filesystem::path target_, temporary_;
};

}  // namespace geokos::io
