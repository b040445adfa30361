#pragma once
// Grids in the formats of maps: GeoTIFF, Surfer, Esri, Geosoft and ICGEM. GDAL reads the first three.

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace geokos::io {

/// What a file says of its coordinates.
enum class MapUnits : std::uint8_t { unknown, metres, degrees };

/// Values at the centres of a grid's cells. Rows run from the south, unless the grid is rotated.
struct Raster {
  std::size_t columns = 0, rows = 0;
  std::array<double, 2> first{}, column_step{}, row_step{};  ///< east and north
  std::vector<double> values{};                              ///< row by row; NaN in a gap
  std::string units{};                                       ///< of the values, if the file has them
  MapUnits map_units = MapUnits::unknown;
  std::string system{};           ///< of the coordinates, as PROJ reads it; empty if the file has none
  std::string other_datum{};      ///< the datum's name, if the file has one that is not WGS84
  std::vector<double> heights{};  ///< [m] at which an ICGEM grid was computed: none, one, or one for each value

  [[nodiscard]] bool is_rotated() const {
    return column_step[1] != 0 || row_step[0] != 0 || column_step[0] < 0 || row_step[1] < 0;
  }
  [[nodiscard]] std::array<double, 2> position(std::size_t column, std::size_t row) const {
    const auto i = static_cast<double>(column), j = static_cast<double>(row);
    return {first[0] + i * column_step[0] + j * row_step[0], first[1] + i * column_step[1] + j * row_step[1]};
  }
};

/// "a Surfer grid", if the file begins as one of the formats that `read_raster` takes.
std::optional<std::string> raster_format(const std::filesystem::path& path);
/// Throws if the file is none of them or is damaged, or if it needs a library that is not installed.
Raster read_raster(const std::filesystem::path& path);

/// GDAL reads a word that is no number as 0, and misses a short file or header. This throws for such an Esri or Surfer
/// text.
void check_text_grid(std::string_view text, const std::string& origin);

/// These two take a whole file. `origin` names it in errors.
Raster parse_geosoft_grid(std::string_view bytes, const std::string& origin);
Raster parse_icgem_grid(std::string_view text, const std::string& origin);

}  // namespace geokos::io
