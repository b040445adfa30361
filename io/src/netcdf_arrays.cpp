#include <netcdf.h>

#include <algorithm>
#include <array>

#include "array_file.hpp"
#include "geokos/core/error.hpp"
#include "geokos/io/netcdf.hpp"
#include "geokos/io/text.hpp"
#include "hdf5_handle.hpp"

namespace geokos::io {
namespace {

using NetcdfName = std::array<char, NC_MAX_NAME + 1>;

void check_read(int code, std::string_view what) {
  if (code != NC_NOERR) fail("cannot read ", what, ": ", nc_strerror(code));
}

std::optional<NumberType> number_type(nc_type type) {
  using enum NumberType::Kind;
  std::size_t bytes = 0;
  if (type < NC_BYTE || type > NC_UINT64 || type == NC_CHAR || nc_inq_type(0, type, nullptr, &bytes) != NC_NOERR)
    return std::nullopt;
  if (type == NC_FLOAT || type == NC_DOUBLE) return NumberType{real, bytes};
  return NumberType{type >= NC_UBYTE && type != NC_INT64 ? unsigned_integer : signed_integer, bytes};
}

/// The identifiers that `ask(count, ids)` gives.
std::vector<int> identifiers(const auto& ask) {
  int count = 0;
  check_read(ask(&count, nullptr), "its contents");
  std::vector<int> ids(count);
  check_read(ask(&count, ids.data()), "its contents");
  return ids;
}

Attributes read_attributes(int group, int variable) {
  int count = 0;
  check_read(nc_inq_varnatts(group, variable, &count), "attributes");
  Attributes attributes;
  for (int i = 0; i < count; ++i) {
    NetcdfName name{};
    nc_type type = NC_NAT;
    std::size_t length = 0;
    check_read(nc_inq_attname(group, variable, i, name.data()), "attributes");
    check_read(nc_inq_att(group, variable, name.data(), &type, &length), name.data());
    if (type == NC_CHAR) {
      std::string text(length, '\0');
      check_read(nc_get_att_text(group, variable, name.data(), text.data()), name.data());
      attributes[name.data()] = std::string(trim(text));
    } else if (type == NC_STRING && length > 0) {
      std::vector<char*> held(length);
      check_read(nc_get_att_string(group, variable, name.data(), held.data()), name.data());
      std::vector<std::string> texts(length);
      std::ranges::transform(held, texts.begin(),
                             [](const char* text) { return std::string(trim(text == nullptr ? "" : text)); });
      attributes[name.data()] = join(texts, ",");
      nc_free_string(length, held.data());
    } else if (number_type(type) && length > 0) {
      std::vector<double> numbers(length);
      check_read(nc_get_att_double(group, variable, name.data(), numbers.data()), name.data());
      attributes[name.data()] = numbers;
    }
  }
  return attributes;
}

/// Lists a file's groups, outer ones first.
class GroupWalk {
 public:
  explicit GroupWalk(int root) {
    std::vector<std::pair<int, std::string>> groups{{root, ""}};
    for (std::size_t next = 0; next < groups.size(); ++next) {
      const int group = groups[next].first;
      const std::string prefix = groups[next].second;
      for (const auto& [name, value] : read_attributes(group, NC_GLOBAL)) listing.attributes[prefix + name] = value;
      add_dimensions(group, prefix);
      for (const int id : identifiers([&](int* n, int* ids) { return nc_inq_varids(group, n, ids); }))
        add_variable(group, id, prefix);
      for (const int inner : identifiers([&](int* n, int* ids) { return nc_inq_grps(group, n, ids); })) {
        NetcdfName name{};
        check_read(nc_inq_grpname(inner, name.data()), "its groups");
        groups.emplace_back(inner, concat(prefix, name.data(), "/"));
      }
    }
  }

  Listing listing;

 private:
  /// A group's dimension keeps its plain name unless another has taken it.
  void add_dimensions(int group, const std::string& prefix) {
    for (const int id : identifiers([&](int* n, int* ids) { return nc_inq_dimids(group, n, ids, 0); })) {
      NetcdfName name{};
      std::size_t size = 0;
      check_read(nc_inq_dim(group, id, name.data(), &size), "its dimensions");
      const auto is_namesake = [&](const auto& entry) { return entry.second.name == name.data(); };
      const bool is_taken = std::ranges::any_of(dimensions_, is_namesake);
      const bool is_phony = std::string_view(name.data()).starts_with("phony_dim_");
      dimensions_[id] = {is_phony ? "" : concat(is_taken ? prefix : "", name.data()), size};
    }
    for (const int id : identifiers([&](int* n, int* ids) { return nc_inq_unlimdims(group, n, ids); }))
      unlimited_.push_back(id);
  }

  void add_variable(int group, int id, const std::string& prefix) {
    NetcdfName name{};
    nc_type type = NC_NAT;
    int rank = 0;
    std::array<int, NC_MAX_VAR_DIMS> axes{};
    check_read(nc_inq_var(group, id, name.data(), &type, &rank, axes.data(), nullptr), "its variables");
    const std::string path = prefix + name.data();
    if (!number_type(type)) {
      listing.left_out.push_back(path);
      return;
    }
    StoredArray array{{path, {}, read_attributes(group, id)}, "/" + path, *number_type(type)};
    Variable& variable = array.variable;
    for (int axis = 0; axis < rank; ++axis) {
      if (!dimensions_.contains(axes.at(axis))) fail("cannot read the dimensions of ", path);
      variable.dimensions.push_back(dimensions_[axes.at(axis)]);
    }
    variable.is_record = rank > 0 && std::ranges::count(unlimited_, axes[0]) > 0;
    const auto is_namesake = [&](const StoredArray& other) { return other.variable.name == name.data(); };
    if (rank == 1 && variable.dimensions[0].name == name.data() && std::ranges::none_of(listing.arrays, is_namesake))
      variable.name = name.data();  // a coordinate is named as its dimension is
    for (const char* limit : {"valid_range", "valid_min", "valid_max"}) {
      nc_type of_limit = NC_NAT;
      array.has_real_range |=
          nc_inq_atttype(group, id, limit, &of_limit) == NC_NOERR && (of_limit == NC_FLOAT || of_limit == NC_DOUBLE);
    }
    int storage = NC_CONTIGUOUS;
    Shape chunk(rank);
    check_read(nc_inq_var_chunking(group, id, &storage, chunk.data()), path);
    if (storage == NC_CHUNKED) array.chunk = chunk;
    array.is_virtual = storage != NC_CHUNKED && storage != NC_CONTIGUOUS && storage != NC_COMPACT;
    listing.arrays.push_back(std::move(array));
  }

  std::map<int, Dimension> dimensions_;
  std::vector<int> unlimited_;
};

class NetcdfArrays final : public ArrayFile {
 public:
  explicit NetcdfArrays(const std::filesystem::path& path) : underneath_(path, false) {
    check_read(nc_open(path.c_str(), NC_NOWRITE, &file_), "the file, which may be truncated or still being written");
  }
  NetcdfArrays(const NetcdfArrays&) = delete;
  NetcdfArrays& operator=(const NetcdfArrays&) = delete;
  ~NetcdfArrays() override { nc_close(file_); }

  [[nodiscard]] Listing list() const override {
    Listing listing = GroupWalk(file_).listing;
    listing.attributes.merge(underneath_.flags());
    return listing;
  }

  void cache(const StoredArray& array, std::size_t bytes, std::size_t slots) override {
    const auto [group, id] = locate(array);
    check_read(nc_set_var_chunk_cache(group, id, bytes, slots, 0.75F), array.variable.name);
  }

  void read(const StoredArray& array, const Box& box, double* values) override {
    const auto [group, id] = locate(array);
    check_read(nc_get_vara_double(group, id, box.start.data(), box.count.data(), values), array.variable.name);
  }

  void read_words(const StoredArray& array, const Box& box, std::uint64_t* words) override {
    const auto [group, id] = locate(array);
    check_read(nc_get_vara(group, id, box.start.data(), box.count.data(), words), array.variable.name);
  }

 private:
  [[nodiscard]] std::pair<int, int> locate(const StoredArray& array) const {
    const std::size_t slash = array.path.rfind('/');
    int group = file_, id = 0;
    if (slash > 0) check_read(nc_inq_grp_full_ncid(file_, array.path.substr(0, slash).c_str(), &group), array.path);
    check_read(nc_inq_varid(group, array.path.c_str() + slash + 1, &id), array.variable.name);
    return {group, id};
  }

  Hdf5File underneath_;
  int file_ = -1;
};

}  // namespace

std::unique_ptr<ArrayFile> open_with_netcdf(const std::filesystem::path& path) {
  return std::make_unique<NetcdfArrays>(path);
}

std::string netcdf_library() { return std::string(split(nc_inq_libvers(), " ").front()); }

}  // namespace geokos::io
