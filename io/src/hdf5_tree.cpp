// All datasets and attributes of an HDF5 file, read without netCDF.

#include <array>

#include "array_file.hpp"
#include "geokos/core/error.hpp"
#include "geokos/io/text.hpp"
#include "hdf5_handle.hpp"

namespace geokos::io {
namespace {

std::string read_hdf5_text(hid_t attribute, hid_t type) {
  if (H5Tis_variable_str(type) <= 0) {
    std::string text(H5Tget_size(type), '\0');
    H5Aread(attribute, type, text.data());
    return std::string(trim(text));
  }
  char* held = nullptr;
  H5Aread(attribute, type, static_cast<void*>(&held));
  std::string text(trim(held == nullptr ? "" : held));
  H5free_memory(held);
  return text;
}

herr_t add_hdf5_attribute(hid_t object, const char* name, const H5A_info_t* /*info*/, void* into) {
  StoredArray& array = *static_cast<StoredArray*>(into);
  const Hdf5Handle attribute(H5Aopen(object, name, H5P_DEFAULT));
  const Hdf5Handle type(H5Aget_type(attribute)), space(H5Aget_space(attribute));
  std::vector<double> numbers(std::max<hssize_t>(H5Sget_simple_extent_npoints(space), 0));
  if (H5Tget_class(type) == H5T_STRING && numbers.size() == 1) {
    array.variable.attributes[name] = read_hdf5_text(attribute, type);
  } else if (!numbers.empty() && H5Aread(attribute, H5T_NATIVE_DOUBLE, numbers.data()) >= 0) {
    array.variable.attributes[name] = numbers;
    array.has_real_range |= std::string_view(name).starts_with("valid_") && H5Tget_class(type) == H5T_FLOAT;
  }
  return 0;
}

herr_t add_if_flag(hid_t root, const char* name, const H5A_info_t* /*info*/, void* flags) {
  const Hdf5Handle attribute(H5Aopen(root, name, H5P_DEFAULT));
  const Hdf5Handle type(H5Aget_type(attribute)), space(H5Aget_space(attribute));
  double value = 0;
  if (H5Tget_class(type) == H5T_ENUM && H5Sget_simple_extent_npoints(space) == 1 &&
      H5Aread(attribute, H5T_NATIVE_DOUBLE, &value) >= 0)
    static_cast<Attributes*>(flags)->emplace(name, std::vector{value});
  return 0;
}

/// An axis is named after its first dimension scale.
void name_axes(hid_t dataset, Variable& variable) {
  if (variable.text("CLASS") == "DIMENSION_SCALE" && variable.dimensions.size() == 1)
    variable.dimensions[0].name = variable.name;
  for (const char* internal : {"CLASS", "NAME"}) variable.attributes.erase(internal);
  const Hdf5Handle list(H5Aopen(dataset, "DIMENSION_LIST", H5P_DEFAULT));
  const Hdf5Handle type(H5Tvlen_create(H5T_STD_REF_OBJ)), space(H5Aget_space(list));
  std::vector<hvl_t> scales(variable.dimensions.size());
  if (H5Sget_simple_extent_npoints(space) != std::ssize(scales) || H5Aread(list, type, scales.data()) < 0) return;
  for (std::size_t axis = 0; axis < scales.size(); ++axis) {
    std::array<char, 1024> path{};
    if (scales[axis].len > 0 && H5Rget_name(dataset, H5R_OBJECT, scales[axis].p, path.data(), path.size()) > 0)
      variable.dimensions[axis].name = &path[1];
    H5free_memory(scales[axis].p);
  }
}

template <bool NamesAxes>
herr_t add_hdf5_dataset(hid_t root, const char* name, const H5L_info_t* /*info*/, void* into) {
  Listing& listing = *static_cast<Listing*>(into);
  const Hdf5Handle dataset(H5Dopen2(root, name, H5P_DEFAULT));
  if (dataset < 0) return 0;  // a group, or a link that leads nowhere
  const Hdf5Handle type(H5Dget_type(dataset)), space(H5Dget_space(dataset)), properties(H5Dget_create_plist(dataset));
  if (H5Tget_class(type) != H5T_FLOAT && H5Tget_class(type) != H5T_INTEGER) {
    listing.left_out.emplace_back(name);
    return 0;
  }
  using enum NumberType::Kind;
  const auto kind = H5Tget_class(type) == H5T_FLOAT     ? real
                    : H5Tget_sign(type) == H5T_SGN_NONE ? unsigned_integer
                                                        : signed_integer;
  StoredArray array{{name, {}}, concat("/", name), {kind, H5Tget_size(type)}};
  H5Aiterate2(dataset, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, add_hdf5_attribute, &array);
  if (array.variable.text("NAME").starts_with("This is a netCDF dimension but not")) return 0;

  std::vector<hsize_t> sizes(std::max(H5Sget_simple_extent_ndims(space), 0));
  H5Sget_simple_extent_dims(space, sizes.data(), nullptr);
  for (const hsize_t size : sizes) array.variable.dimensions.push_back({"", size});
  if (NamesAxes) name_axes(dataset, array.variable);
  if (H5Pget_chunk(properties, static_cast<int>(sizes.size()), sizes.data()) > 0)
    array.chunk.assign(sizes.begin(), sizes.end());
  array.is_virtual = H5Pget_layout(properties) == H5D_VIRTUAL;
  listing.arrays.push_back(std::move(array));
  return 0;
}

class Hdf5Tree final : public ArrayFile {
 public:
  Hdf5Tree(const std::filesystem::path& path, H5L_iterate_t add_dataset)
      : file_(path, false), add_dataset_(add_dataset) {}

  [[nodiscard]] Listing list() const override {
    const QuietHdf5 quiet;
    Listing listing;
    if (H5Lvisit(file_.id(), H5_INDEX_NAME, H5_ITER_INC, add_dataset_, &listing) < 0)
      fail("cannot read the file, which may be truncated or still being written");
    StoredArray root{};
    H5Aiterate2(file_.id(), H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, add_hdf5_attribute, &root);
    listing.attributes = root.variable.attributes;
    return listing;
  }

  void cache(const StoredArray& array, std::size_t bytes, std::size_t slots) override {
    const Hdf5Handle access(H5Pcreate(H5P_DATASET_ACCESS));
    H5Pset_chunk_cache(access, slots, bytes, 0.75);
    datasets_.erase(array.path);  // a dataset that is open keeps its cache
    datasets_[array.path] = Hdf5Handle(H5Dopen2(file_.id(), array.path.c_str(), access));
  }

  void read(const StoredArray& array, const Box& box, double* values) override {
    read_as(H5T_NATIVE_DOUBLE, array, box, values);
  }

  void read_words(const StoredArray& array, const Box& box, std::uint64_t* words) override {
    read_as(array.type.kind == NumberType::Kind::signed_integer ? H5T_NATIVE_INT64 : H5T_NATIVE_UINT64, array, box,
            words);
  }

 private:
  void read_as(hid_t type, const StoredArray& array, const Box& box, void* values) {
    const QuietHdf5 quiet;
    if (!datasets_.contains(array.path)) cache(array, 0, 1);
    const hid_t dataset = datasets_[array.path];
    const std::vector<hsize_t> start(box.start.begin(), box.start.end()), count(box.count.begin(), box.count.end());
    const Hdf5Handle stored(H5Dget_space(dataset));
    const Hdf5Handle memory(H5Screate_simple(static_cast<int>(count.size()), count.data(), nullptr));
    if (!count.empty()) H5Sselect_hyperslab(stored, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr);
    if (H5Dread(dataset, type, memory, stored, H5P_DEFAULT, values) < 0)
      fail("cannot read ", array.variable.name, "; the file may be damaged");
  }

  Hdf5File file_;
  H5L_iterate_t add_dataset_;
  std::map<std::string, Hdf5Handle> datasets_;
};

}  // namespace

Attributes Hdf5File::flags() const {
  const QuietHdf5 quiet;
  Attributes found;
  H5Aiterate2(id_, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, add_if_flag, &found);
  return found;
}

std::unique_ptr<ArrayFile> open_with_hdf5(const std::filesystem::path& path) {
  return std::make_unique<Hdf5Tree>(path, add_hdf5_dataset<true>);
}

std::unique_ptr<ArrayFile> open_with_hdf5_without_axes(const std::filesystem::path& path) {
  return std::make_unique<Hdf5Tree>(path, add_hdf5_dataset<false>);
}

}  // namespace geokos::io
