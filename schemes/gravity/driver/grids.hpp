#pragma once
// Arrays of HDF5 and netCDF files, and of the formats of maps, in the units and shapes that gravity needs.

#include "geokos/io/gaps.hpp"
#include "geokos/io/raster.hpp"
#include "keys.hpp"

namespace geokos::driver {

using io::code_of_positions, io::Codes, io::is_gap, io::is_undeclared_code, io::mark_gaps, io::refuse_code;

class Arrays {
 public:
  static constexpr std::size_t any_size = -1;

  Arrays(const Path& path, const GravitySettings& settings);

  [[nodiscard]] const std::string& origin() const { return source_->origin(); }
  /// Of the coordinates, if the file names it.
  [[nodiscard]] std::string system() const { return source_->header().attributes.text("crs_wkt").value_or(""); }
  /// Null if there is none. Throws if [input.variables] names one that is missing.
  [[nodiscard]] const io::Variable* find(const std::string& ours) const;
  [[nodiscard]] const io::Variable& require(const std::string& ours) const;
  void require_shape(const io::Variable& variable, const io::Shape& shape) const;

  /// Some `rows` of the first axis, or all. A variable without units is in SI.
  [[nodiscard]] std::vector<double> read(const io::Variable& variable, std::string_view units, Codes codes,
                                         std::optional<ItemRange> rows = {}) const;

  /// Longitudes or latitudes, which have no units or some kind of degrees.
  [[nodiscard]] std::vector<double> read_degrees(const io::Variable& variable) const;

  /// The one variable with two axes that is named as ours, or as one of the `usual`, or else the only one.
  [[nodiscard]] const io::Variable& find_grid(const std::string& ours, const std::vector<std::string>& usual) const;

  struct Grid {
    std::vector<double> eastings, northings;  ///< in the file's order
    std::vector<double> values;               ///< easting varies fastest
    bool is_geographic = false;  ///< then those are longitudes, which do not jump at a meridian, and latitudes

    [[nodiscard]] Grid ascending() &&;
  };
  /// Heights are upward, whichever way the file counts them.
  [[nodiscard]] Grid read_grid(const io::Variable& variable, std::string_view units, Codes codes) const;

  /// The values of another variable at the points of a grid, in its order. Throws unless it has just those.
  [[nodiscard]] std::vector<double> read_on(const Grid& like, const io::Variable& variable, std::string_view units,
                                            Codes codes) const;
  [[nodiscard]] bool has_coordinates(const io::Variable& variable) const;
  /// Whether each of its coordinates says what its units are.
  [[nodiscard]] bool has_units_along(const io::Variable& variable) const;

  /// A mesh's edges along east, north or up: ascending, however the file has them.
  struct Edges {
    std::vector<double> values;
    bool are_turned;
  };
  [[nodiscard]] Edges read_edges(int axis) const;
  /// Those of a mesh from elsewhere, in the order of this variable's cells. Throws if the file has other edges.
  [[nodiscard]] std::array<Edges, 3> edges_for(const io::Variable& variable, const gravity::Mesh& mesh) const;
  /// As (up, north, east, component). Named dimensions may come in any order.
  [[nodiscard]] std::vector<double> read_cells(const io::Variable& variable, const std::array<Edges, 3>& edges,
                                               std::size_t components, std::string_view units, Codes codes) const;

 private:
  [[nodiscard]] std::optional<int> axis_of(const std::string& dimension) const;
  /// Whether a dimension's cells run from the east, the north or the top, if its coordinate tells.
  [[nodiscard]] std::optional<bool> is_turned(const io::Dimension& dimension) const;
  void decode(std::span<double> values, const io::Variable& variable, std::string_view units, Codes codes) const;

  std::shared_ptr<const io::Source> source_;
  std::map<std::string, std::string> variables_;
  std::optional<double> missing_value_;
  bool takes_degrees_;  ///< for coordinates without units
};

/// Whether a grid's coordinates are degrees. Throws if that is in doubt, or if their datum is.
bool is_geographic(const io::Raster& raster, const Path& path, const GravitySettings& settings);
bool are_degrees(std::string_view units);

/// Reinterprets rows of N numbers.
template <std::size_t N>
std::vector<std::array<double, N>> in_rows(const std::vector<double>& values) {
  std::vector<std::array<double, N>> rows(values.size() / N);
  for (std::size_t i = 0; i < values.size(); ++i) rows[i / N].at(i % N) = values[i];
  return rows;
}

/// The usual names of easting, northing and upward, the least doubtful first.
inline const std::array<std::vector<std::string>, 3> position_names{
    {{"easting", "east", "x", "utm_e", "utm_x"},
     {"northing", "north", "y", "utm_n", "utm_y"},
     {"upward", "elevation", "elev", "z", "height", "altitude"}}};

inline const std::array<std::vector<std::string>, 2> geographic_names{
    {{"longitude", "lon", "long"}, {"latitude", "lat"}}};

/// Text files may be this large.
inline constexpr std::size_t most_text_bytes = 4'000'000'000;

}  // namespace geokos::driver
