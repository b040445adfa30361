#pragma once
// Owners of what HDF5 hands out.

#include <hdf5.h>

#include <filesystem>
#include <utility>

#include "geokos/io/dataset.hpp"

namespace geokos::io {

/// Owns an identifier of any kind. One that is negative stands for a call that failed.
class Hdf5Handle {
 public:
  explicit Hdf5Handle(hid_t id = -1) : id_(id) {}
  Hdf5Handle(Hdf5Handle&& other) noexcept : id_(std::exchange(other.id_, -1)) {}
  Hdf5Handle& operator=(Hdf5Handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Hdf5Handle() {
    if (id_ >= 0) H5Idec_ref(id_);
  }

  operator hid_t() const { return id_; }  // NOLINT(*-explicit-*)

 private:
  hid_t id_;
};

/// Keeps HDF5 from printing its errors while it lives.
class QuietHdf5 {
 public:
  QuietHdf5() {
    H5Eget_auto2(H5E_DEFAULT, &printer_, &printer_data_);
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  }
  QuietHdf5(const QuietHdf5&) = delete;
  QuietHdf5& operator=(const QuietHdf5&) = delete;
  ~QuietHdf5() { H5Eset_auto2(H5E_DEFAULT, printer_, printer_data_); }

 private:
  H5E_auto2_t printer_ = nullptr;
  void* printer_data_ = nullptr;
};

/// A file, opened for what netCDF cannot ask of HDF5. While it is, netCDF shares it, and with it one setting: no sieve
/// buffer. With that, each short row of a (level, latitude, longitude) array would cost 64 kB of reading and writing.
class Hdf5File {
 public:
  /// If it cannot be opened, netCDF says why.
  Hdf5File(const std::filesystem::path& path, bool to_write) {
    const Hdf5Handle access(H5Pcreate(H5P_FILE_ACCESS));
    H5Pset_sieve_buf_size(access, 0);
    H5Pset_alignment(access, 1U << 20U, 1U << 16U);  // so that the rows of large arrays can fill whole pages
    const QuietHdf5 quiet;
    id_ = H5Fopen(path.c_str(), to_write ? H5F_ACC_RDWR : H5F_ACC_RDONLY, access);
  }
  ~Hdf5File() { close(); }
  Hdf5File(const Hdf5File&) = delete;
  Hdf5File& operator=(const Hdf5File&) = delete;

  /// The root's boolean attributes, which h5py stores as enumerations and netCDF does not list. In hdf5_tree.cpp.
  [[nodiscard]] Attributes flags() const;
  /// Negative if it is no HDF5 file.
  [[nodiscard]] hid_t id() const { return id_; }
  /// Returns whether all is written.
  bool close() { return id_ < 0 || H5Fclose(std::exchange(id_, -1)) >= 0; }

 private:
  hid_t id_ = -1;
};

}  // namespace geokos::io
