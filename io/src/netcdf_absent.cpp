// Stands in for the reader and the writer in a build for machines without netCDF.

#include "geokos/core/error.hpp"
#include "geokos/io/netcdf.hpp"
#include "geokos/io/verbatim.hpp"

namespace geokos::io {

std::unique_ptr<Source> open_netcdf(const std::filesystem::path& path) {
  fail(path.string(), ": this geokos was built without netCDF; use a built-in case or a sounding");
}

std::unique_ptr<Source> open_undecoded(const std::filesystem::path& path) { return open_netcdf(path); }
std::unique_ptr<Source> open_without_axes(const std::filesystem::path& path) { return open_netcdf(path); }

std::vector<std::filesystem::path> linked_files(const std::filesystem::path& /*path*/) { return {}; }

void write_netcdf(const std::filesystem::path& path, const Header& header, const Ranks& ranks,
                  const std::function<void(Sink&)>& fill) {
  prepare_netcdf(path, header, ranks, fill);
}

std::unique_ptr<PendingFile> prepare_netcdf(const std::filesystem::path& path, const Header& /*header*/,
                                            const Ranks& /*ranks*/, const std::function<void(Sink&)>& /*fill*/) {
  fail(path.string(), ": this geokos was built without netCDF; leave output.file out");
}

void start_hdf5() {}

std::map<std::string, Verbatim> read_other_arrays(const std::filesystem::path& /*path*/, const Header& /*header*/) {
  return {};
}

std::optional<Shape> hdf5_shape(const std::filesystem::path& /*path*/, const std::string& /*name*/) {
  fail("this geokos was built without HDF5");
}

std::vector<double> read_hdf5_array(const std::filesystem::path& /*path*/, const std::string& /*name*/) {
  fail("this geokos was built without HDF5");
}

std::string netcdf_library() { return ""; }

}  // namespace geokos::io
