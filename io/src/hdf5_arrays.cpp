// Single datasets anywhere in an HDF5 file, whatever else it holds.

#include <array>

#include "array_file.hpp"
#include "geokos/core/error.hpp"
#include "geokos/io/netcdf.hpp"
#include "hdf5_handle.hpp"

namespace geokos::io {
namespace {

struct LoneDataset {
  LoneDataset(const std::filesystem::path& path, const std::string& name)
      : file(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT)),
        dataset(H5Dopen2(file, name.c_str(), H5P_DEFAULT)),
        space(H5Dget_space(dataset)),
        properties(H5Dget_create_plist(dataset)) {}

  QuietHdf5 quiet;
  Hdf5Handle file, dataset, space, properties;
};

}  // namespace

std::optional<Shape> hdf5_shape(const std::filesystem::path& path, const std::string& name) {
  const LoneDataset open(path, name);
  if (open.file < 0) fail("it cannot be opened as HDF5; it may be cut short");
  if (open.space < 0) return std::nullopt;
  std::vector<hsize_t> sizes(std::max(H5Sget_simple_extent_ndims(open.space), 0));
  H5Sget_simple_extent_dims(open.space, sizes.data(), nullptr);
  return Shape(sizes.begin(), sizes.end());
}

std::vector<double> read_hdf5_array(const std::filesystem::path& path, const std::string& name) {
  const LoneDataset open(path, name);
  std::vector<double> values(std::max<hssize_t>(H5Sget_simple_extent_npoints(open.space), 0));
  if (H5Dread(open.dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()) < 0)
    fail(name, " cannot be read as numbers");
  return values;
}

void check_filters(const std::filesystem::path& path, const StoredArray& array) {
  const LoneDataset open(path, array.path);
  for (int n = 0; n < H5Pget_nfilters(open.properties); ++n) {
    std::array<char, 80> name{};
    const H5Z_filter_t filter =
        H5Pget_filter2(open.properties, n, nullptr, nullptr, nullptr, name.size(), name.data(), nullptr);
    if (H5Zfilter_avail(filter) > 0) continue;
    fail(
        array.variable.name, " is compressed by the filter ", filter, " (", name.data(),
        "), which this HDF5 lacks; set HDF5_PLUGIN_PATH to a folder with that plug-in, or recompress the file where it "
        "was written: h5repack -f GZIP=1 IN OUT, or nccopy -F none IN OUT");
  }
}

void check_virtual_sources(const std::filesystem::path& path, const StoredArray& array) {
  const LoneDataset open(path, array.path);
  std::size_t count = 0;
  H5Pget_virtual_count(open.properties, &count);
  for (std::size_t n = 0; n < count; ++n) {
    std::array<char, 4096> file{}, name{};
    H5Pget_virtual_filename(open.properties, n, file.data(), file.size());
    H5Pget_virtual_dsetname(open.properties, n, name.data(), name.size());
    if (concat(file.data(), name.data()).find("%b") != std::string::npos) continue;  // as many sources as there are
    const auto has_it = [&](const std::filesystem::path& place) {
      return LoneDataset(place, name.data()).dataset >= 0;
    };
    // These are the places where HDF5 looks.
    const std::filesystem::path source = std::string_view(file.data()) == "." ? path : file.data();
    if (has_it(path.parent_path() / source) || has_it(source) || has_it(path.parent_path() / source.filename()))
      continue;
    fail(array.variable.name, " is a virtual dataset, and its source ", name.data(), " in ", file.data(),
         " is missing; expected that file beside this one");
  }
}

}  // namespace geokos::io
