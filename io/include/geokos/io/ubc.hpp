#pragma once
// The text formats of UBC-GIF's gravity and magnetic programs. `origin` names a text in errors.

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace geokos::io {

/// The ascending edges along east, north and up.
using UbcMesh = std::array<std::vector<double>, 3>;

/// `warnings`, if given, gets one for widths that pass from a line to the next axis, which may be a mistake.
UbcMesh parse_ubc_mesh(std::string_view text, const std::string& origin, std::vector<std::string>* warnings = nullptr);
std::string format_ubc_mesh(const UbcMesh& mesh);

/// A mesh whose cells are cubes of the smallest ones.
struct UbcOctree {
  std::array<std::size_t, 3> counts;  ///< of the smallest cells: east, north and down
  std::array<double, 3> corner;       ///< the top south-west one
  std::array<double, 3> widths;       ///< of the smallest cells
  /// Each cell's top south-west smallest cell, counted from 1, and its size. A model has the counts (cells, 1, 1).
  std::vector<std::array<std::size_t, 4>> cells{};

  /// West, east, south, north, bottom and top.
  [[nodiscard]] std::vector<std::array<double, 6>> prisms() const;
};
bool looks_like_ubc_octree(std::string_view text);
UbcOctree parse_ubc_octree(std::string_view text, const std::string& origin);
std::string format_ubc_octree(const UbcOctree& octree);

/// What UBC's programs write for a cell above the ground.
inline constexpr double ubc_air = -100;

/// Values have the file's units, in the order (up, north, east) with east fastest. `air`, and nan in a file, are NaN.
std::vector<double> parse_ubc_model(std::string_view text, const std::string& origin,
                                    const std::array<std::size_t, 3>& cells, std::optional<double> air = ubc_air);
std::string format_ubc_model(const std::vector<double>& values, const std::array<std::size_t, 3>& cells);

/// Whether a model has a row of three numbers for each of so many cells.
bool holds_ubc_vectors(std::string_view text, std::size_t cells);
/// All cells' east parts, then north, then up. In the file, the third number points down.
std::vector<double> parse_ubc_vectors(std::string_view text, const std::string& origin,
                                      const std::array<std::size_t, 3>& cells);
std::string format_ubc_vectors(const std::vector<double>& values, const std::array<std::size_t, 3>& cells);

/// The geomagnetic field of a survey, and the direction on which its anomalies are projected.
struct MainField {
  double inclination, declination;  ///< [degrees]
  double strength;                  ///< [nT]
  double projection_inclination = inclination, projection_declination = declination;
};

/// Gravity in mGal, its gradients in Eotvos, or the total-field anomaly in nT.
struct UbcObservations {
  std::vector<std::array<double, 3>> positions{};
  std::vector<std::string> components{};  ///< by geokos's names, whose signs they share; none for positions alone
  std::vector<std::vector<double>> values{};
  std::vector<std::vector<double>> deviations{};  ///< empty if the file has none
  std::optional<MainField> main_field{};
  std::vector<std::string> declared_components{};   ///< those of `datacomp=`, even above positions alone
  std::vector<std::array<double, 2>> directions{};  ///< with the flag 0: each anomaly's inclination and declination
};

/// Whether the text begins as an observation file does, rather than as a table.
bool looks_like_ubc_observations(std::string_view text);
/// `nan` and `*` are NaN. A deviation may be negative only if it is the code `no_value`, which is returned as it is.
UbcObservations parse_ubc_observations(std::string_view text, const std::string& origin,
                                       std::optional<double> no_value = {});
/// Throws unless one of the three formats holds these components.
std::string format_ubc_observations(const UbcObservations& observations);

}  // namespace geokos::io
