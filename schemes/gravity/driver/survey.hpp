#pragma once
// The stations of a gravity run, and what was observed there.

#include "keys.hpp"

namespace geokos::driver {

/// In the component's own units and sign.
struct Observed {
  std::vector<double> values;           ///< NaN where there is none
  std::vector<double> uncertainties{};  ///< empty if they are not known
};

struct Survey {
  std::string origin;
  std::vector<gravity::Point> stations{};
  /// If there are any, the stations are their grid, with easting varying fastest.
  std::vector<double> eastings{}, northings{};
  std::map<gravity::Component, Observed> observed{};
  std::optional<io::MainField> main_field{};  ///< its strength may be NaN
  bool is_magnetic = false;
  std::vector<std::string> declared_components{};  ///< those that the file asks for
  /// A table's other columns, with their headings, if output.table is to keep them.
  std::vector<std::pair<io::Heading, std::vector<std::string>>> other_columns{};
  bool is_geographic = false;                       ///< whether the stations are in degrees
  std::vector<gravity::Point> in_degrees{};         ///< their longitudes and latitudes, if those are known
  std::string system{};                             ///< their projection, if it is known
  std::vector<double> absolute{};                   ///< [mGal] gravity; empty if it was not observed
  std::vector<std::array<double, 2>> directions{};  ///< of borehole data: inclination and declination

  [[nodiscard]] bool is_grid() const { return !eastings.empty(); }
  [[nodiscard]] std::vector<io::Dimension> dimensions() const;
  /// Keeps only these stations, in this order, each with all that is known of it. None may be named twice.
  void keep(const std::vector<std::size_t>& rows);
};

Survey open_survey(const GravitySettings& settings);

/// The points of input.topography that have a height, in the survey's coordinates.
std::vector<gravity::Point> open_topography(const GravitySettings& settings, const Survey& survey);

/// To a system that PROJ knows, or to one that io::projection_named does.
void project(Survey& survey, const std::string& projection);

/// Throws or warns if another file names a projection that is not the survey's.
void compare_maps(const GravitySettings& settings, const Survey& survey, const std::string& system,
                  const std::string& origin);

/// A GeoTIFF, Surfer, Esri, Geosoft or ICGEM grid.
Survey read_station_grid(const GravitySettings& settings);

/// To mGal, from the units that a file states, else from input.units. Throws unless the values are absolute gravity.
std::vector<double> as_absolute_gravity(std::vector<double> values, const std::string& units,
                                        const GravitySettings& settings, const std::string& where);

/// A CSV or XYZ table.
Survey read_station_table(std::string text, const GravitySettings& settings);

}  // namespace geokos::driver
