#include "geokos/io/sources.hpp"

#include "geokos/io/files.hpp"
#include "geokos/io/grib.hpp"
#include "geokos/io/netcdf.hpp"

namespace geokos::io {

bool is_grib(const std::filesystem::path& path) {
  constexpr std::size_t longest_heading = 256, edition_byte = 7;
  const std::string start = read_start(path, longest_heading);
  const std::size_t message = start.find("GRIB");
  if (message == std::string::npos || message + edition_byte >= start.size()) return false;
  const char edition = start[message + edition_byte];
  return (edition == 1 || edition == 2) && !is_hdf5_or_netcdf(path);
}

bool is_dataset(const std::filesystem::path& path) { return is_hdf5_or_netcdf(path) || is_grib(path); }

std::unique_ptr<Source> open_source(const std::filesystem::path& path) {
  return is_grib(path) ? open_grib(path) : open_netcdf(path);
}

Sources open_sources(const std::vector<std::filesystem::path>& paths) {
  Sources sources;
  for (const std::filesystem::path& path : paths) sources.push_back(open_source(path));
  return sources;
}

}  // namespace geokos::io
