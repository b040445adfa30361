// Stands in for the reader of GRIB in a build without ecCodes.

#include "geokos/core/error.hpp"
#include "geokos/io/grib.hpp"

namespace geokos::io {

std::unique_ptr<Source> open_grib(const std::filesystem::path& path) {
  fail(path.string(), ": this is a GRIB file, and this geokos was built without ecCodes; build it with ",
       "GEOKOS_WITH_ECCODES=ON, or convert the file: cdo -f nc4 copy ", path.filename().string(), " converted.nc");
}

std::string grib_library() { return ""; }

}  // namespace geokos::io
