#pragma once
// The regression coefficients of one instrument, in the units of RTTOV's files: hPa, ppmv and cm-1.

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace geokos::rtm {

enum class Gas : std::uint8_t { mixed, water_vapour, ozone, continuum, carbon_dioxide };
inline constexpr std::array<std::string_view, 5> gas_names{"Mixed_gases", "Water_vapour", "Ozone", "WV_Continuum",
                                                           "CO2"};
inline std::string_view name(Gas gas) { return gas_names.at(static_cast<std::size_t>(gas)); }

enum class Sensor : std::uint8_t { infrared, microwave, hyperspectral };
inline constexpr std::array<std::string_view, 3> sensor_names{"ir", "mw", "hi"};

enum class Light : std::uint8_t { thermal, thermal_and_solar, solar };

/// What a microwave channel sees. `qv` and `qh` are vertical and horizontal at the nadir, and turn with the scan.
enum class Polarisation : std::uint8_t { mean, qv, qh, v, h, unknown };
inline constexpr std::array<std::string_view, 5> polarisation_names{"mean", "qv", "qh", "v", "h"};

/// The constants of one channel of an instrument.
struct Channel {
  int number = 0;                          ///< the instrument's own, which is not always its position
  double wavenumber = 0;                   ///< [cm-1]
  double band_offset = 0, band_slope = 1;  ///< Planck's function is taken at offset + slope T
  double gamma = 1;                        ///< scales the optical depth
  Light light = Light::thermal;
  Polarisation polarisation = Polarisation::unknown;
};

/// For each level: a reference, and the limits of the regression.
struct Climate {
  std::vector<double> reference, least, greatest;
};

/// The regression of one gas's optical depth.
struct GasCoefficients {
  Gas gas = Gas::mixed;
  std::vector<double> reference_temperature{};
  Climate amount{};                             ///< [ppmv of dry air]; unused for the mixed gases and the continuum
  std::vector<double> values{}, corrections{};  ///< (channel, layer, coefficient)
};

namespace crtm {
struct Regression;
}

/// All that the model knows of one instrument.
struct Coefficients {
  std::string name;
  Sensor sensor = Sensor::microwave;
  int predictors = 7;                                          ///< their version: 7, 8, 9 or 13
  double planck_c1 = 1.191042972e-5, planck_c2 = 1.438776877;  ///< [mW m-2 sr-1 cm4], [cm K]
  double satellite_height = 824;                               ///< [km]
  std::vector<double> pressure{};                              ///< [hPa] from the top
  std::vector<double> least_temperature{}, greatest_temperature{};
  std::vector<Channel> channels{};
  std::vector<GasCoefficients> gases{};
  /// Of CRTM's files. Of the other members, those then have only the name, the sensor and the channels.
  std::shared_ptr<const crtm::Regression> crtm{};

  [[nodiscard]] std::size_t layers() const { return pressure.empty() ? 0 : pressure.size() - 1; }
  [[nodiscard]] const GasCoefficients* find(Gas gas) const;
  /// Takes the extremes that are stored as limits to be those of a training set, and widens them as RTTOV does.
  void widen_envelope();
};

/// Throws unless the model can use them.
void check(const Coefficients& coefficients);

/// Positions from 0: those `wanted`, checked, or else all that are not solar.
std::vector<std::size_t> choose_channels(const Coefficients& coefficients, const std::vector<std::size_t>& wanted);
/// The position from 0 of the channel that the instrument numbers so.
std::optional<std::size_t> find_channel(const Coefficients& coefficients, double number);
/// Positions from 0. Throws unless each is the instrument's number for a channel; `what` names the list.
std::vector<std::size_t> channels_by_number(const Coefficients& coefficients, const std::vector<double>& numbers,
                                            std::string_view what);
/// Likewise from positions that count from 1.
std::vector<std::size_t> channels_by_position(const Coefficients& coefficients, const std::vector<double>& positions,
                                              std::string_view what);
/// Whether positions from 0, as users write them from 1, would pass for the numbers of other channels.
bool could_be_numbers(const Coefficients& coefficients, const std::vector<std::size_t>& positions);
/// "3, 4": the instrument's numbers for positions from 0, cut short if there are many.
std::string list_numbers(const Coefficients& coefficients, const std::vector<std::size_t>& positions);
/// How many predictors these channels use.
std::size_t predictor_count(const Coefficients& coefficients, const std::vector<std::size_t>& channels);

/// RTTOV's ASCII form, in formats 10 to 13. Errors name `origin`, the line and the section.
Coefficients parse_coefficients(std::string_view text, const std::string& origin);
/// In format 11. `notes` go into its free text.
std::string format_coefficients(const Coefficients& all, const std::vector<std::string>& notes);

/// One array of an HDF5 file of coefficients.
struct StoredArray {
  std::vector<std::size_t> shape;
  std::vector<double> values;
};
/// RTTOV's HDF5 form. `read` gives the array at a path such as "/COEF/FMV_CHN", if the file has one.
Coefficients coefficients_from_arrays(const std::function<std::optional<StoredArray>(const std::string&)>& read,
                                      const std::string& origin);

/// The instruments whose coefficients `geokos train` made.
inline constexpr std::array<std::string_view, 3> instrument_names{"amsua", "mhs", "atms"};
/// The instruments whose coefficients are CRTM's.
inline constexpr std::array<std::string_view, 11> crtm_instrument_names{
    "abi_gr",   "ahi_himawari8", "airs281_aqua", "amsr2_gcom-w1", "amsua_n18", "amsua_n19",
    "atms_npp", "hirs4_n19",     "mhs_n19",      "seviri_m10",    "ssmis_f18"};
/// Both lists.
std::vector<std::string> built_in_names();
/// For one of `built_in_names()`.
Coefficients built_in_coefficients(std::string_view instrument);

}  // namespace geokos::rtm
