// What a file is, by its first bytes.

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include "geokos/io/files.hpp"

namespace geokos::io {
namespace {

using namespace std::string_view_literals;

struct ForeignFormat {
  std::string_view signature, name, advice;
};

constexpr std::string_view by_gdal = "convert it with: gdal_translate -of netCDF IN OUT.nc";
constexpr ForeignFormat geosoft_grid{"", "a Geosoft grid", "export it as netCDF, or as a table of x, y and z"};

constexpr auto foreign_formats = std::to_array<ForeignFormat>({
    {"GRIB", "a GRIB file", "convert it with: grib_to_netcdf -o OUT.nc IN"},
    {"BUFR", "a BUFR file", "convert it to netCDF or to a table"},
    {"\x1f\x8b", "a gzip file", "unpack it with gunzip"},
    {"BZh9", "a bzip2 file", "unpack it with bunzip2"},
    {"\xfd\x37zXZ", "an xz file", "unpack it with unxz"},
    {"\x28\xb5\x2f\xfd", "a Zstandard file", "unpack it with unzstd"},
    {"PK\x03\x04", "a zip file or a spreadsheet", "unpack it with unzip, or save the sheet as CSV"},
    {"\x0e\x03\x13\x01", "an HDF4 file", "convert it with h4toh5"},
    {"II*\0"sv, "a GeoTIFF or TIFF file", by_gdal},
    {"II+\0"sv, "a GeoTIFF or TIFF file", by_gdal},
    {"MM\0*"sv, "a GeoTIFF or TIFF file", by_gdal},
    {"MM\0+"sv, "a GeoTIFF or TIFF file", by_gdal},
    {"DSAA", "a Surfer grid", by_gdal},
    {"DSBB", "a Surfer grid", by_gdal},
    {"DSRB", "a Surfer grid", by_gdal},
    {"\x93NUMPY", "a NumPy array", "save it with xarray or h5py"},
    {"%PDF", "a PDF document", "expected data"},
    {"version https://git-lfs", "a Git LFS pointer", "fetch the file itself with: git lfs pull"},
});

/// It has no signature. It starts with the size and the sign of its numbers, two counts, and an order of 1 or -1.
bool is_geosoft_grid(std::string_view start) {
  std::array<std::int32_t, 5> words{};
  if (start.size() < sizeof words) return false;
  std::memcpy(words.data(), start.data(), sizeof words);
  const auto [size, sign, across, along, order] = words;
  return size > 0 && size % 1024 <= 8 && size < 2048 && sign >= 0 && sign <= 3 && across > 0 && along > 0 &&
         (order == 1 || order == -1);
}

const ForeignFormat* find_format(const std::filesystem::path& path) {
  const std::string start = read_start(path, 32);
  const auto* const found =
      std::ranges::find_if(foreign_formats, [&](const ForeignFormat& one) { return start.starts_with(one.signature); });
  return found != foreign_formats.end() ? found : is_geosoft_grid(start) ? &geosoft_grid : nullptr;
}

}  // namespace

std::optional<std::string> foreign_format(const std::filesystem::path& path) {
  const ForeignFormat* format = find_format(path);
  return format != nullptr ? std::optional(std::string(format->name)) : std::nullopt;
}

std::string advice_on_format(const std::filesystem::path& path) {
  const ForeignFormat* format = find_format(path);
  return format != nullptr ? "; " + std::string(format->advice) : "";
}

bool is_hdf5_or_netcdf(const std::filesystem::path& path) {
  const std::string start = read_start(path, 8192);
  // An HDF5 file may begin with a user block whose size is a power of two.
  for (std::size_t offset = 0; offset < start.size(); offset = std::max<std::size_t>(2 * offset, 512)) {
    if (start.compare(offset, 4, "\x89HDF") == 0) return true;
  }
  return start.starts_with("CDF\x01") || start.starts_with("CDF\x02") || start.starts_with("CDF\x05");
}

}  // namespace geokos::io
