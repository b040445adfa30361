// Single datasets anywhere in an HDF5 file, whatever else it holds.

#include <hdf5.h>

#include "geokos/core/error.hpp"
#include "geokos/io/netcdf.hpp"

namespace geokos::io {
namespace {

/// Keeps HDF5 from printing while it lives.
class Dataset {
 public:
  Dataset(const std::filesystem::path& path, const std::string& name) {
    H5Eget_auto2(H5E_DEFAULT, &printer_, &printer_data_);
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
    file = H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT);
    dataset = H5Dopen2(file, name.c_str(), H5P_DEFAULT);
    space = H5Dget_space(dataset);
  }
  Dataset(const Dataset&) = delete;
  Dataset& operator=(const Dataset&) = delete;
  ~Dataset() {
    H5Sclose(space);
    H5Dclose(dataset);
    H5Fclose(file);
    H5Eset_auto2(H5E_DEFAULT, printer_, printer_data_);
  }

  hid_t file, dataset, space;

 private:
  H5E_auto2_t printer_ = nullptr;
  void* printer_data_ = nullptr;
};

}  // namespace

std::optional<Shape> hdf5_shape(const std::filesystem::path& path, const std::string& name) {
  const Dataset open(path, name);
  if (open.file < 0) fail("it cannot be opened as HDF5; it may be cut short");
  if (open.space < 0) return std::nullopt;
  std::vector<hsize_t> sizes(std::max(H5Sget_simple_extent_ndims(open.space), 0));
  H5Sget_simple_extent_dims(open.space, sizes.data(), nullptr);
  return Shape(sizes.begin(), sizes.end());
}

std::vector<double> read_hdf5_array(const std::filesystem::path& path, const std::string& name) {
  const Dataset open(path, name);
  std::vector<double> values(std::max<hssize_t>(H5Sget_simple_extent_npoints(open.space), 0));
  if (H5Dread(open.dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()) < 0)
    fail(name, " cannot be read as numbers");
  return values;
}

}  // namespace geokos::io
