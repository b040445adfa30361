// Single datasets anywhere in an HDF5 file, whatever else it holds.

#include <algorithm>
#include <array>

#include "array_file.hpp"
#include "geokos/core/error.hpp"
#include "geokos/io/files.hpp"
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

herr_t add_named_files(hid_t root, const char* name, const H5L_info_t* link, void* into) {
  auto& names = *static_cast<std::vector<std::string>*>(into);
  std::array<char, 4096> text{};
  if (link->type == H5L_TYPE_EXTERNAL) {
    const char *file = nullptr, *object = nullptr;
    if (H5Lget_val(root, name, text.data(), text.size(), H5P_DEFAULT) >= 0 &&
        H5Lunpack_elink_val(text.data(), std::min(text.size(), link->u.val_size), nullptr, &file, &object) >= 0)
      names.emplace_back(file);
    return 0;
  }
  const Hdf5Handle dataset(H5Dopen2(root, name, H5P_DEFAULT)), properties(H5Dget_create_plist(dataset));
  std::size_t sources = 0;
  if (H5Pget_layout(properties) == H5D_VIRTUAL) H5Pget_virtual_count(properties, &sources);
  for (std::size_t n = 0; n < sources; ++n) {
    if (H5Pget_virtual_filename(properties, n, text.data(), text.size()) > 0) names.emplace_back(text.data());
  }
  for (int n = 0; n < H5Pget_external_count(properties); ++n) {
    if (H5Pget_external(properties, n, text.size() - 1, text.data(), nullptr, nullptr) >= 0)
      names.emplace_back(text.data());
  }
  return 0;
}

/// Where HDF5 looks for a file that the one at `path` names.
std::array<std::filesystem::path, 3> places_for(const std::filesystem::path& path, const std::filesystem::path& named) {
  return {path.parent_path() / named, named, path.parent_path() / named.filename()};
}

}  // namespace

std::vector<std::filesystem::path> linked_files(const std::filesystem::path& path) {
  const QuietHdf5 quiet;
  std::error_code missing;
  std::vector<std::filesystem::path> files{std::filesystem::canonical(path, missing)};
  for (std::size_t next = 0; next < files.size(); ++next) {
    if (!std::filesystem::is_regular_file(files[next], missing) || !is_hdf5_or_netcdf(files[next])) continue;
    std::vector<std::string> names;
    H5Lvisit(Hdf5File(files[next], false).id(), H5_INDEX_NAME, H5_ITER_NATIVE, add_named_files, &names);
    for (const std::string& name : names) {
      for (const std::filesystem::path& place : places_for(files[next], name)) {
        const std::filesystem::path file = std::filesystem::canonical(place, missing);
        if (!missing && std::ranges::count(files, file) == 0) files.push_back(file);
      }
    }
  }
  return {files.begin() + 1, files.end()};
}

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
    const std::filesystem::path source = std::string_view(file.data()) == "." ? path : file.data();
    if (std::ranges::any_of(places_for(path, source), has_it)) continue;
    fail(array.variable.name, " is a virtual dataset, and its source ", name.data(), " in ", file.data(),
         " is missing; expected that file beside this one");
  }
}

}  // namespace geokos::io
