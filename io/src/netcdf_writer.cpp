// Writes netCDF-4. On several ranks the first lays the file out, and all then write straight into it (placed_sink.hpp).
// So no rank can wait within a library for one whose write has failed.

#include <netcdf.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "geokos/core/error.hpp"
#include "geokos/io/netcdf.hpp"
#include "geokos/io/pending_file.hpp"
#include "hdf5_handle.hpp"
#include "placed_sink.hpp"

namespace geokos::io {
namespace {

/// A result file has no groups, though the coordinates that it inherits may come from one.
std::string without_groups(std::string name) {
  std::ranges::replace(name, '/', '_');
  return name;
}

/// CF allows no missing value in a coordinate or in its bounds.
bool may_have_gaps(const Variable& variable, const Header& header) {
  const auto is_bounded_by_it = [&](const Variable& other) { return other.text("bounds") == variable.name; };
  return variable.storage != Storage::int32 && !variable.is_axis() && !variable.attributes.contains("_FillValue") &&
         std::ranges::none_of(header.variables, is_bounded_by_it);
}

bool is_unlimited(const Dimension& dimension, const Header& header) {
  const Variable* coordinate = header.find(dimension.name);
  return coordinate != nullptr && coordinate->is_record;
}

/// Whole rows, and whole records if they are small, in chunks of a few megabytes.
Shape chunk_for(Shape shape) {
  std::size_t room = std::size_t{1} << 20U;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    const std::size_t size = std::max<std::size_t>(shape[axis], 1), pieces = (size + room - 1) / room;
    shape[axis] = (size + pieces - 1) / pieces;
    room /= shape[axis];
  }
  return shape;
}

bool has_records(const Variable& variable, const Header& header) {
  return std::ranges::any_of(variable.dimensions, [&](const Dimension& each) { return is_unlimited(each, header); });
}

/// The shape of the blocks in which a variable's values lie together in the file.
Shape piece_of(const Variable& variable, const Header& header) {
  return has_records(variable, header) ? chunk_for(variable.shape()) : variable.shape();
}

class NetcdfSink final : public Sink {
 public:
  explicit NetcdfSink(std::string name) : name_(std::move(name)) {}

  /// The file is defined, closed and opened again. That keeps ext4 from flushing all values when the file is closed, as
  /// it does for one that was truncated on opening.
  void create(const std::string& path, const Header& header) {
    check(nc_create(path.c_str(), NC_NETCDF4 | NC_CLOBBER, &id_));
    put_attributes(NC_GLOBAL, header.attributes, NC_DOUBLE);
    for (const Variable& variable : header.variables) define(variable, header);
    close();
    underneath_.emplace(path, true);
    check(nc_open(path.c_str(), NC_WRITE, &id_));
    for (const auto& [id, last] : with_records_) {
      // Without a cache HDF5 writes straight into a chunk, and does not read it first.
      check(nc_set_var_chunk_cache(id_, id, 1, 1, 0.75F));
      touch(id, last);
    }
  }

  /// Makes HDF5 give each variable, or each of its chunks, its place in the file. Returns those places.
  std::vector<std::uint64_t> place(const Header& header) {
    std::vector<std::uint64_t> places;
    for (const Variable& variable : header.variables) {
      if (variable.storage == Storage::compressed_float64) fail(name_, ": several ranks cannot write it compressed");
      const int id = variables_.at(variable.name);
      const std::vector<Shape> corners = corners_of_pieces(variable.shape(), piece_of(variable, header));
      for (const Shape& corner : corners) touch(id, corner);
      const Hdf5Handle dataset = open_dataset(without_groups(variable.name));
      for (const Shape& corner : corners) {
        haddr_t address = H5Dget_offset(dataset);
        const std::vector<hsize_t> start(corner.begin(), corner.end());
        unsigned filters = 0;
        hsize_t bytes = 0;
        if (with_records_.contains(id)) H5Dget_chunk_info_by_coord(dataset, start.data(), &filters, &address, &bytes);
        if (address == HADDR_UNDEF) check(NC_EHDFERR);
        places.push_back(address);
      }
    }
    return places;
  }

  void write(const Variable& variable, const Box& box, const double* values) override {
    check(nc_put_vara_double(id_, variables_.at(variable.name), box.start.data(), box.count.data(), values));
  }

  void close() {
    if (id_ >= 0) check(nc_close(std::exchange(id_, -1)));
    if (underneath_ && !underneath_->close()) check(NC_EHDFERR);
  }

 private:
  void check(int code) const {
    if (code != NC_NOERR) fail_machine(name_, ": writing failed (is the disk full?): ", nc_strerror(code));
  }

  void touch(int id, const Shape& index) const {
    constexpr double placeholder = 0;
    check(nc_put_var1_double(id_, id, index.data(), &placeholder));
  }

  /// netCDF renames a variable that has the name of a dimension, but is not its coordinate.
  [[nodiscard]] Hdf5Handle open_dataset(const std::string& name) const {
    const std::string renamed = "_nc4_non_coord_" + name;
    const hid_t file = underneath_ ? underneath_->id() : -1;
    return Hdf5Handle(
        H5Dopen2(file, (H5Lexists(file, renamed.c_str(), H5P_DEFAULT) > 0 ? renamed : name).c_str(), H5P_DEFAULT));
  }

  void define(const Variable& variable, const Header& header) {
    std::vector<int> dimensions;
    for (const Dimension& dimension : variable.dimensions) {
      int& id = dimensions.emplace_back();
      const std::string name = without_groups(dimension.name);
      if (nc_inq_dimid(id_, name.c_str(), &id) != NC_NOERR)
        check(nc_def_dim(id_, name.c_str(), is_unlimited(dimension, header) ? NC_UNLIMITED : dimension.size, &id));
    }
    const nc_type type = variable.storage == Storage::int32 ? NC_INT : NC_DOUBLE;
    int& id = variables_[variable.name];
    check(nc_def_var(id_, without_groups(variable.name).c_str(), type, static_cast<int>(dimensions.size()),
                     dimensions.data(), &id));
    check(nc_def_var_fill(id_, id, NC_NOFILL, nullptr));  // every value gets written, so once is enough
    if (variable.storage == Storage::compressed_float64) check(nc_def_var_deflate(id_, id, 1, 1, 1));
    if (has_records(variable, header) && element_count(variable.shape()) > 0 &&
        variable.storage != Storage::compressed_float64) {
      check(nc_def_var_chunking(id_, id, NC_CHUNKED, chunk_for(variable.shape()).data()));
      for (std::size_t& last : with_records_[id] = variable.shape()) --last;
    }
    Attributes attributes = variable.attributes;
    if (may_have_gaps(variable, header)) attributes["_FillValue"] = std::vector<double>{NAN};
    if (attributes.contains("coordinates")) attributes["coordinates"] = without_groups(variable.text("coordinates"));
    put_attributes(id, attributes, type);
  }

  void put_attributes(int variable, const Attributes& attributes, nc_type number_type) const {
    for (const auto& [name, value] : attributes) {
      if (const auto* text = std::get_if<std::string>(&value)) {
        check(nc_put_att_text(id_, variable, name.c_str(), text->size(), text->data()));
      } else {
        const auto& numbers = std::get<std::vector<double>>(value);
        check(nc_put_att_double(id_, variable, name.c_str(), number_type, numbers.size(), numbers.data()));
      }
    }
  }

  std::string name_;
  std::optional<Hdf5File> underneath_;
  int id_ = -1;
  std::map<std::string, int> variables_;
  std::map<int, Shape> with_records_;  ///< the index of the last value of each
};

std::size_t data_bytes(const Header& header) {
  double bytes = 0;
  for (const Variable& variable : header.variables) {
    if (variable.storage != Storage::compressed_float64)
      bytes += static_cast<double>(element_count(variable.shape())) * (variable.storage == Storage::int32 ? 4 : 8);
  }
  return static_cast<std::size_t>(std::min(bytes, 1e19));
}

/// Creates the file, calls work(sink) and closes the file.
void with_netcdf(const std::string& name, const PendingFile& file, const Header& header, const auto& work) {
  NetcdfSink sink(name);
  try {
    sink.create(file.temporary(), header);
    file.reserve(data_bytes(header));
    work(sink);
  } catch (...) {
    const Error cause = current_error();
    try {
      sink.close();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the first failure explains the second
    }
    throw Error(cause);
  }
  sink.close();
}

std::vector<std::uint64_t> broadcast(const Ranks& ranks, std::vector<std::uint64_t> numbers) {
  const std::string bytes = ranks.broadcast({reinterpret_cast<const char*>(numbers.data()), 8 * numbers.size()}, 0);
  numbers.resize(bytes.size() / 8);
  std::ranges::copy(bytes, reinterpret_cast<char*>(numbers.data()));
  return numbers;
}

}  // namespace

std::unique_ptr<PendingFile> prepare_netcdf(const std::filesystem::path& path, const Header& header, const Ranks& ranks,
                                            const std::function<void(Sink&)>& fill) {
  std::unique_ptr<PendingFile> file;
  ranks.together([&] {
    if (ranks.is_first()) file = std::make_unique<PendingFile>(path, data_bytes(header));
  });
  if (ranks.size() == 1) {
    with_netcdf(path.string(), *file, header, fill);
    return file;
  }
  const std::filesystem::path temporary = ranks.broadcast(file ? file->temporary().string() : "", 0);
  ranks.together([&] {
    if (!file) file = std::make_unique<PendingFile>(path, temporary);
  });
  std::vector<std::uint64_t> places;
  ranks.together([&] {
    if (ranks.is_first())
      with_netcdf(path.string(), *file, header, [&](NetcdfSink& sink) { places = sink.place(header); });
  });
  places = broadcast(ranks, places);
  std::optional<PlacedSink> sink;
  ranks.together([&] {
    sink.emplace(path.string(), temporary);
    std::span<const std::uint64_t> rest = places;
    for (const Variable& variable : header.variables) rest = sink->add(variable, piece_of(variable, header), rest);
  });
  ranks.together([&] {
    fill(*sink);
    sink->close();
  });
  return file;
}

void write_netcdf(const std::filesystem::path& path, const Header& header, const Ranks& ranks,
                  const std::function<void(Sink&)>& fill) {
  const std::unique_ptr<PendingFile> file = prepare_netcdf(path, header, ranks, fill);
  ranks.together([&] {
    if (ranks.is_first()) file->publish();
  });
}

void start_hdf5() { H5open(); }

}  // namespace geokos::io
