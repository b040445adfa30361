#include <netcdf.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "geokos/core/error.hpp"
#include "geokos/io/netcdf.hpp"
#include "geokos/io/pending_file.hpp"
#include "hdf5_handle.hpp"

#ifdef GEOKOS_PARALLEL_NETCDF
#include <netcdf_par.h>
#endif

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

/// Methods named as collective must be called by all ranks; `write` is independent.
class NetcdfSink final : public Sink {
 public:
  explicit NetcdfSink(std::string name) : name_(std::move(name)) {}

  /// Collective.
  void create(const std::string& path, const Ranks& ranks) {
    if (ranks.size() == 1) {
      check(nc_create(path.c_str(), NC_NETCDF4 | NC_CLOBBER, &id_));
      return;
    }
#ifdef GEOKOS_PARALLEL_NETCDF
    check(
        nc_create_par(path.c_str(), NC_NETCDF4 | NC_CLOBBER, MPI_Comm_f2c(ranks.communicator()), MPI_INFO_NULL, &id_));
#else
    fail(name_, ": this netCDF library cannot write from ", ranks.size(), " ranks; build geokos with a parallel one");
#endif
  }

  /// Collective.
  void define(const Header& header) {
    put_attributes(NC_GLOBAL, header.attributes, NC_DOUBLE);
    for (const Variable& variable : header.variables) define(variable, header);
    check(nc_enddef(id_));
  }

  /// Collective. Gives each variable with records all of them, since a rank cannot add one alone.
  void lay_out_records([[maybe_unused]] const Ranks& ranks) {
    for (const auto& [id, last] : with_records_) {
      // Without a cache HDF5 writes straight into a chunk, and does not read it first.
      check(nc_set_var_chunk_cache(id_, id, 1, 1, 0.75F));
#ifdef GEOKOS_PARALLEL_NETCDF
      if (ranks.size() > 1) check(nc_var_par_access(id_, id, NC_COLLECTIVE));
#endif
      constexpr double placeholder = 0;
      check(nc_put_var1_double(id_, id, last.data(), &placeholder));
#ifdef GEOKOS_PARALLEL_NETCDF
      if (ranks.size() > 1) check(nc_var_par_access(id_, id, NC_INDEPENDENT));
#endif
    }
  }

  /// For a file of one rank, once it is defined. This also keeps ext4 from flushing all values when the file is closed,
  /// as it does for one that was truncated on opening.
  void reopen(const std::string& path) {
    close();
    underneath_.emplace(path, true);
    check(nc_open(path.c_str(), NC_WRITE, &id_));
  }

  void write(const Variable& variable, const Box& box, const double* values) override {
    check(nc_put_vara_double(id_, variables_.at(variable.name), box.start.data(), box.count.data(), values));
  }

  /// Collective.
  void close() {
    if (id_ >= 0) check(nc_close(std::exchange(id_, -1)));
    if (underneath_ && !underneath_->close()) check(NC_EHDFERR);
  }

 private:
  void check(int code) const {
    if (code != NC_NOERR) fail_machine(name_, ": writing failed (is the disk full?): ", nc_strerror(code));
  }

  void define(const Variable& variable, const Header& header) {
    std::vector<int> dimensions;
    bool has_records = false;
    for (const Dimension& dimension : variable.dimensions) {
      int& id = dimensions.emplace_back();
      const std::string name = without_groups(dimension.name);
      has_records |= is_unlimited(dimension, header);
      if (nc_inq_dimid(id_, name.c_str(), &id) != NC_NOERR)
        check(nc_def_dim(id_, name.c_str(), is_unlimited(dimension, header) ? NC_UNLIMITED : dimension.size, &id));
    }
    const nc_type type = variable.storage == Storage::int32 ? NC_INT : NC_DOUBLE;
    int& id = variables_[variable.name];
    check(nc_def_var(id_, without_groups(variable.name).c_str(), type, static_cast<int>(dimensions.size()),
                     dimensions.data(), &id));
    check(nc_def_var_fill(id_, id, NC_NOFILL, nullptr));  // every value gets written, so once is enough
    if (variable.storage == Storage::compressed_float64) check(nc_def_var_deflate(id_, id, 1, 1, 1));
    if (has_records && element_count(variable.shape()) > 0 && variable.storage != Storage::compressed_float64) {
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

}  // namespace

void write_netcdf(const std::filesystem::path& path, const Header& header, const Ranks& ranks,
                  const std::function<void(Sink&)>& fill) {
  std::optional<PendingFile> file;
  ranks.together([&] {
    if (ranks.is_first()) file.emplace(path, data_bytes(header));
  });
  const std::string temporary = ranks.broadcast(file ? file->temporary().string() : "", 0);
  ranks.together([&] {
    if (!std::filesystem::exists(temporary)) fail(path.string(), ": its folder is not shared by all ranks");
  });

  NetcdfSink sink(path.string());
  ranks.together([&] { sink.create(temporary, ranks); });
  try {
    ranks.together([&] {
      sink.define(header);
      if (ranks.size() == 1) sink.reopen(temporary);
      sink.lay_out_records(ranks);
      if (file) file->reserve(data_bytes(header));
    });
    ranks.together([&] { fill(sink); });
  } catch (const Error& cause) {
    try {
      sink.close();
    } catch (const Error&) {
      throw cause;  // the first failure explains the second
    }
    throw;
  }
  ranks.together([&] { sink.close(); });
  ranks.together([&] {
    if (file) file->publish();
  });
}

}  // namespace geokos::io
