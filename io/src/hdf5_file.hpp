#pragma once

#include <filesystem>

#include "geokos/io/dataset.hpp"

namespace geokos::io {

/// A file, opened for what netCDF cannot ask of HDF5. While it is, netCDF shares it, and with it one setting: no sieve
/// buffer. With that, each short row of a (level, latitude, longitude) array would cost 64 kB of reading and writing.
class Hdf5File {
 public:
  /// If it cannot be opened, netCDF says why.
  Hdf5File(const std::filesystem::path& path, bool to_write);
  ~Hdf5File() { close(); }
  Hdf5File(const Hdf5File&) = delete;
  Hdf5File& operator=(const Hdf5File&) = delete;

  /// The root's boolean attributes, which h5py stores as enumerations and netCDF does not list.
  [[nodiscard]] Attributes flags() const;
  /// Negative if it is no HDF5 file.
  [[nodiscard]] std::int64_t id() const { return id_; }
  /// Returns whether all is written.
  bool close();

 private:
  std::int64_t id_ = -1;
};

}  // namespace geokos::io
