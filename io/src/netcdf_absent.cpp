// Stands in for the reader and the writer in a build for machines without netCDF.

#include "geokos/core/error.hpp"
#include "geokos/io/netcdf.hpp"

namespace geokos::io {

std::unique_ptr<Source> open_netcdf(const std::filesystem::path& path) {
  fail(path.string(), ": this geokos was built without netCDF; use a built-in case or a sounding");
}

void write_netcdf(const std::filesystem::path& path, const Header& /*header*/, const Ranks& /*ranks*/,
                  const std::function<void(Sink&)>& /*fill*/) {
  fail(path.string(), ": this geokos was built without netCDF; leave output.file out");
}

std::optional<Shape> hdf5_shape(const std::filesystem::path& /*path*/, const std::string& /*name*/) {
  fail("this geokos was built without HDF5");
}

std::vector<double> read_hdf5_array(const std::filesystem::path& /*path*/, const std::string& /*name*/) {
  fail("this geokos was built without HDF5");
}

std::string netcdf_library() { return ""; }

}  // namespace geokos::io
