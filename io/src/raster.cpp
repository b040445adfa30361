#include "geokos/io/raster.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <mutex>
#include <numbers>
#include <span>

#include "geokos/core/shared_library.hpp"
#include "geokos/io/files.hpp"
#include "geokos/io/memory.hpp"
#include "geokos/io/text.hpp"

namespace geokos::io {
namespace {

constexpr std::size_t most_raster_bytes = 16'000'000'000;

class Gdal {
 public:
  Gdal() {
    if (!library_)
      fail_machine(
          "GeoTIFF, Surfer and Esri grids need the library GDAL 3, which is missing; install gdal-bin or gdal");
    library_.call<void>("GDALAllRegister");
  }

  [[nodiscard]] Raster read(const std::filesystem::path& path) const {
    library_.call<void>("CPLPushErrorHandler", library_.function<void()>("CPLQuietErrorHandler"));
    const std::shared_ptr<void> quiet(nullptr, [&](void* /*none*/) { library_.call<void>("CPLPopErrorHandler"); });
    library_.call<void>("CPLErrorReset");
    constexpr unsigned as_raster_with_errors = 0x42;
    const std::array<const char*, 6> drivers{"GTiff", "GSAG", "GSBG", "GS7BG", "AAIGrid", nullptr};
    const std::array<const char*, 2> options{"@DATATYPE=Float64", nullptr};  // else an Esri grid is rounded
    const std::unique_ptr<void, void (*)(void*)> file(
        library_.call<void*>("GDALOpenEx", std::filesystem::absolute(path).c_str(), as_raster_with_errors,
                             drivers.data(), options.data(), nullptr),
        library_.function<void(void*)>("GDALClose"));
    require(file != nullptr);
    if (const int bands = library_.call<int>("GDALGetRasterCount", file.get()); bands != 1)
      fail("it has ", bands, " bands; expected one. Choose it with: gdal_translate -b 1 IN OUT.tif");
    std::array<double, 6> transform{};
    if (library_.call<int>("GDALGetGeoTransform", file.get(), transform.data()) != 0)
      fail("it does not say where it lies; expected a grid with coordinates");

    Raster raster{static_cast<std::size_t>(library_.call<int>("GDALGetRasterXSize", file.get())),
                  static_cast<std::size_t>(library_.call<int>("GDALGetRasterYSize", file.get()))};
    const double scale = read_system(file.get(), raster);
    for (int axis = 0; axis < 2; ++axis) {
      raster.column_step.at(axis) = scale * transform.at(3 * axis + 1);
      raster.row_step.at(axis) = scale * transform.at(3 * axis + 2);
      raster.first.at(axis) =
          scale * transform.at(3 * axis) + (raster.column_step.at(axis) + raster.row_step.at(axis)) / 2;
    }
    read_values(library_.call<void*>("GDALGetRasterBand", file.get(), 1), raster);
    if (raster.row_step[1] < 0) turn_rows(raster);
    return raster;
  }

 private:
  void require(bool succeeded) const {
    if (!succeeded) fail("GDAL cannot read it: ", library_.call<const char*>("CPLGetLastErrorMsg"));
  }

  /// Returns the factor that brings the coordinates to metres or degrees.
  double read_system(void* file, Raster& raster) const {
    void* const system = library_.call<void*>("GDALGetSpatialRef", file);
    if (system == nullptr) return 1;
    const bool is_geographic = library_.call<int>("OSRIsGeographic", system) != 0;
    raster.map_units = is_geographic ? MapUnits::degrees : MapUnits::metres;
    if (const char* datum = library_.call<const char*>("OSRGetAttrValue", system, "DATUM", 0)) {
      raster.system = library_.call<const char*>("GDALGetProjectionRef", file);
      if (!mentions(datum, "WGS_1984") && !mentions(datum, "World Geodetic System 1984")) raster.other_datum = datum;
    }
    return is_geographic
               ? std::round(library_.call<double>("OSRGetAngularUnits", system, nullptr) * 180e9 / std::numbers::pi) /
                     1e9
               : library_.call<double>("OSRGetLinearUnits", system, nullptr);
  }

  void read_values(void* band, Raster& raster) const {
    const auto read = [&](void* from, void* to, int type) {
      const auto columns = static_cast<int>(raster.columns), rows = static_cast<int>(raster.rows);
      require(library_.call<int>("GDALRasterIO", from, 0, 0, 0, columns, rows, to, columns, rows, type, 0, 0) == 0);
    };
    constexpr int as_byte = 1, as_double = 7;
    constexpr double surfers_blank = 1.7014e38;
    require_memory(9 * static_cast<double>(raster.columns) * static_cast<double>(raster.rows), "the grid");
    raster.values.resize(raster.columns * raster.rows);
    std::vector<std::uint8_t> is_valid(raster.values.size());
    read(band, raster.values.data(), as_double);
    read(library_.call<void*>("GDALGetMaskBand", band), is_valid.data(), as_byte);
    const auto scale = library_.call<double>("GDALGetRasterScale", band, nullptr),
               offset = library_.call<double>("GDALGetRasterOffset", band, nullptr);
    for (std::size_t n = 0; n < is_valid.size(); ++n)
      raster.values[n] =
          is_valid[n] == 0 || raster.values[n] >= surfers_blank ? NAN : raster.values[n] * scale + offset;
    raster.units = library_.call<const char*>("GDALGetRasterUnitType", band);
  }

  static void turn_rows(Raster& raster) {
    const auto row = [&](std::size_t j) {
      return std::span(raster.values).subspan(j * raster.columns, raster.columns);
    };
    for (std::size_t j = 0; j < raster.rows / 2; ++j) std::ranges::swap_ranges(row(j), row(raster.rows - 1 - j));
    raster.first = raster.position(0, raster.rows - 1);
    raster.row_step = {0 - raster.row_step[0], -raster.row_step[1]};
  }

  SharedLibrary library_{"libgdal.so",    "libgdal.so.39", "libgdal.so.38", "libgdal.so.37",
                         "libgdal.so.36", "libgdal.so.35", "libgdal.so.34", "libgdal.so.33",
                         "libgdal.so.32", "libgdal.so.31", "libgdal.so.30", "libgdal.dylib"};
};

}  // namespace

std::optional<std::string> raster_format(const std::filesystem::path& path) {
  if (!std::filesystem::is_regular_file(path) || is_hdf5_or_netcdf(path)) return std::nullopt;
  if (const auto format = foreign_format(path))
    return mentions(*format, "TIFF") || format->ends_with(" grid") ? format : std::nullopt;
  const std::string start = to_lower(read_start(path, 8192));
  const std::vector<std::string_view> words = split(start, " \t\r\n");
  const auto has = [&](std::string_view word) { return std::ranges::count(words, word) > 0; };
  if (!words.empty() && lists("ncols nrows", words[0]) && has("ncols") && has("nrows")) return "an Esri grid";
  return mentions(start, "end_of_head") ? std::optional<std::string>("an ICGEM grid") : std::nullopt;
}

Raster read_raster(const std::filesystem::path& path) {
  std::ignore = read_start(path, 1);  // it tells why a file cannot be read
  const auto format = raster_format(path);
  if (!format) fail(path.string(), ": it is no GeoTIFF, Surfer, Esri, Geosoft or ICGEM grid", advice_on_format(path));
  if (mentions(*format, "ICGEM")) return parse_icgem_grid(read_text(path, most_raster_bytes), path.string());
  if (mentions(*format, "Geosoft"))
    return parse_geosoft_grid(read_start(path, std::filesystem::file_size(path)), path.string());
  if (mentions(*format, "Esri") || read_start(path, 4) == "DSAA")
    check_text_grid(read_start(path, most_raster_bytes), path.string());
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  static const Gdal gdal;
  return naming(path.string(), [&] { return gdal.read(path); });
}

}  // namespace geokos::io
