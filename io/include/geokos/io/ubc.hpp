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

UbcMesh parse_ubc_mesh(std::string_view text, const std::string& origin);
std::string format_ubc_mesh(const UbcMesh& mesh);

/// Values have the file's units, in the order (up, north, east) with east fastest. Air, -100 or nan in a file, is NaN.
std::vector<double> parse_ubc_model(std::string_view text, const std::string& origin,
                                    const std::array<std::size_t, 3>& cells);
std::string format_ubc_model(const std::vector<double>& values, const std::array<std::size_t, 3>& cells);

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
};

/// Whether the text begins as an observation file does, rather than as a table.
bool looks_like_ubc_observations(std::string_view text);
UbcObservations parse_ubc_observations(std::string_view text, const std::string& origin);
/// Throws unless one of the three formats holds these components.
std::string format_ubc_observations(const UbcObservations& observations);

}  // namespace geokos::io
