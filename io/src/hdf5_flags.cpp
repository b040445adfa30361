#include "hdf5_flags.hpp"

#include <hdf5.h>

namespace geokos::io {
namespace {

herr_t add_if_flag(hid_t root, const char* name, const H5A_info_t* /*info*/, void* flags) {
  const hid_t attribute = H5Aopen(root, name, H5P_DEFAULT);
  const hid_t type = H5Aget_type(attribute);
  const hid_t space = H5Aget_space(attribute);
  double value = 0;
  if (H5Tget_class(type) == H5T_ENUM && H5Sget_simple_extent_npoints(space) == 1 &&
      H5Aread(attribute, H5T_NATIVE_DOUBLE, &value) >= 0)
    static_cast<Attributes*>(flags)->emplace(name, std::vector{value});
  H5Sclose(space);
  H5Tclose(type);
  H5Aclose(attribute);
  return 0;
}

}  // namespace

Attributes read_hdf5_flags(const std::filesystem::path& path) {
  Attributes flags;
  H5E_BEGIN_TRY {  // netCDF reports what is wrong with a file
    const hid_t file = H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT);
    H5Aiterate2(file, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, add_if_flag, &flags);
    H5Fclose(file);
  }
  H5E_END_TRY
  return flags;
}

}  // namespace geokos::io
