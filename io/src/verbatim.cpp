#include "geokos/io/verbatim.hpp"

#include <netcdf.h>

#include <algorithm>
#include <array>

#include "geokos/core/error.hpp"
#include "geokos/io/files.hpp"
#include "geokos/io/memory.hpp"
#include "geokos/io/text.hpp"
#include "hdf5_handle.hpp"

namespace geokos::io {
namespace {

/// Fills the values from bytes that hold them one after another.
void cut_into_values(const std::string& bytes, std::size_t size, Verbatim& array) {
  for (std::size_t start = 0; start < bytes.size(); start += size) {
    std::string& value = array.values.emplace_back(bytes, start, size);
    if (array.is_text) value.erase(value.find_last_not_of('\0') + 1);
  }
}

std::string room_for(const Verbatim& array, std::size_t size, const std::string& name) {
  require_memory(static_cast<double>(element_count(array.shape)) * static_cast<double>(2 * size + 64), name);
  std::string bytes(element_count(array.shape) * size, '\0');
  return bytes;
}

/// A classic file has no such arrays but those of characters.
Verbatim read_characters(const std::filesystem::path& path, const std::string& name) {
  int file = -1, id = 0, rank = 0;
  std::array<int, NC_MAX_VAR_DIMS> axes{};
  Verbatim array{.shape = {}, .values = {}, .is_text = true};
  bool is_read = nc_open(std::filesystem::absolute(path).c_str(), NC_NOWRITE, &file) == NC_NOERR &&
                 nc_inq_varid(file, name.c_str(), &id) == NC_NOERR &&
                 nc_inq_var(file, id, nullptr, nullptr, &rank, axes.data(), nullptr) == NC_NOERR;
  for (int axis = 0; axis < rank; ++axis) nc_inq_dimlen(file, axes.at(axis), &array.shape.emplace_back());
  std::string bytes = room_for(array, 1, name);
  is_read = is_read && nc_get_var_text(file, id, bytes.data()) == NC_NOERR;
  nc_close(file);
  cut_into_values(bytes, 1, array);
  if (!is_read) array.problem = "cannot be read";
  return array;
}

std::string members_of(hid_t type) {  // NOLINT(misc-no-recursion): a compound may hold others
  const bool is_enumeration = H5Tget_class(type) == H5T_ENUM;
  if (!is_enumeration && H5Tget_class(type) != H5T_COMPOUND) return "";
  std::vector<std::string> members;
  for (int member = 0; member < H5Tget_nmembers(type); ++member) {
    char* const name = H5Tget_member_name(type, member);
    members.emplace_back(name);
    H5free_memory(name);
    if (std::uint64_t value = 0; !is_enumeration) {
      members.back() += members_of(Hdf5Handle(H5Tget_member_type(type, member)));
    } else if (H5Tget_size(type) <= sizeof value && H5Tget_member_value(type, member, &value) >= 0) {
      members.back() += concat('=', value);
    }
  }
  if (is_enumeration) std::ranges::sort(members);
  return concat('{', join(members, ", "), '}');
}

herr_t add_text_attribute(hid_t dataset, const char* name, const H5A_info_t* /*info*/, void* attributes) {
  const Hdf5Handle attribute(H5Aopen(dataset, name, H5P_DEFAULT));
  const Hdf5Handle type(H5Aget_type(attribute)), space(H5Aget_space(attribute));
  if (H5Tget_class(type) != H5T_STRING || H5Sget_simple_extent_npoints(space) != 1) return 0;
  std::string text(H5Tget_size(type), '\0');
  if (char* held = nullptr; H5Tis_variable_str(type) > 0) {
    H5Aread(attribute, type, static_cast<void*>(&held));
    text = held == nullptr ? "" : held;
    H5free_memory(held);
  } else {
    H5Aread(attribute, type, text.data());
  }
  static_cast<Attributes*>(attributes)->emplace(name, text.substr(0, text.find('\0')));
  return 0;
}

Verbatim read_dataset(hid_t dataset, const std::string& name) {
  const Hdf5Handle stored(H5Dget_type(dataset)), type(H5Tget_native_type(stored, H5T_DIR_DEFAULT));
  const Hdf5Handle space(H5Dget_space(dataset));
  std::vector<hsize_t> sizes(std::max(H5Sget_simple_extent_ndims(space), 0));
  H5Sget_simple_extent_dims(space, sizes.data(), nullptr);
  Verbatim array{{sizes.begin(), sizes.end()}, {}, H5Tget_class(type) == H5T_STRING};
  array.members = members_of(type);
  H5Aiterate2(dataset, H5_INDEX_NAME, H5_ITER_INC, nullptr, add_text_attribute, &array.attributes);
  if (H5Tget_class(type) == H5T_COMPOUND) H5Tpack(type);  // its padding holds anything
  const bool holds_addresses = H5Tdetect_class(type, H5T_VLEN) > 0 || H5Tdetect_class(type, H5T_REFERENCE) > 0 ||
                               (!array.is_text && H5Tdetect_class(type, H5T_STRING) > 0);
  std::string bytes = room_for(array, H5Tget_size(type), name);
  if (type < 0 || holds_addresses || H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, bytes.data()) < 0) {
    array.problem = "is of a type that cannot be compared";
  } else if (H5Tis_variable_str(type) > 0) {
    for (char* const text : std::span(reinterpret_cast<char**>(bytes.data()), bytes.size() / sizeof(char*))) {
      array.values.emplace_back(text == nullptr ? "" : text);
      H5free_memory(text);
    }
  } else {
    cut_into_values(bytes, H5Tget_size(type), array);
  }
  return array;
}

herr_t add_link_name(hid_t /*root*/, const char* name, const H5L_info_t* /*info*/, void* names) {
  static_cast<std::vector<std::string>*>(names)->emplace_back(name);
  return 0;
}

/// A Source has the others, and netCDF makes such a dataset for each dimension.
bool holds_plain_numbers(hid_t dataset) {
  const Hdf5Handle type(H5Dget_type(dataset));
  const std::size_t bytes = H5Tget_size(type);
  return H5Tget_class(type) == H5T_INTEGER || (H5Tget_class(type) == H5T_FLOAT && (bytes == 4 || bytes == 8));
}

}  // namespace

std::map<std::string, Verbatim> read_other_arrays(const std::filesystem::path& path, const Header& header) {
  std::map<std::string, Verbatim> arrays;
  if (!is_hdf5_or_netcdf(path)) return arrays;
  const Hdf5File file(path, false);
  if (file.id() < 0) {
    for (const std::string& name : header.left_out) arrays[name] = read_characters(path, name);
    return arrays;
  }
  // netCDF passes over the types that it has no name for, so HDF5 lists the file.
  const QuietHdf5 quiet;
  std::vector<std::string> names;
  if (H5Lvisit(file.id(), H5_INDEX_NAME, H5_ITER_INC, add_link_name, &names) < 0)
    fail(path.string(), ": cannot read its contents; it may be damaged");
  for (const std::string& name : names) {
    const Hdf5Handle dataset(H5Dopen2(file.id(), name.c_str(), H5P_DEFAULT));
    if (dataset >= 0 && !holds_plain_numbers(dataset) && header.find(name) == nullptr)
      arrays[name] = read_dataset(dataset, name);
  }
  return arrays;
}

}  // namespace geokos::io
