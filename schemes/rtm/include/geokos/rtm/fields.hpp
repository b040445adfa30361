#pragma once
// The inputs, results and options, in plain values. Units are SI, so pressures are in Pa and angles in radians.

#include <array>
#include <cstdint>
#include <numbers>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "geokos/core/backend.hpp"
#include "geokos/core/tables.hpp"

namespace geokos::rtm {

/// The axes of an array after its first, which counts the profiles. Layers are those of the coefficients.
enum class Axis : std::uint8_t { none, level, channel, layer, predictor, interface };

/// The name, the units and the axes of one array. Its first axis, the profile, is not listed.
struct ArrayInfo {
  std::string_view name, units, long_name;
  std::array<Axis, 2> axes{};

  [[nodiscard]] constexpr int rank() const { return axes[0] == Axis::none ? 1 : axes[1] == Axis::none ? 2 : 3; }
};

// The inputs that have Jacobians, the other inputs, the results, and those of a retrieval:
// (name, units, meaning, axes).
// clang-format off
#define GEOKOS_RTM_VARIABLES \
  (temperature, "K", "air temperature", {Axis::level}), \
  (specific_humidity, "kg kg-1", "specific humidity", {Axis::level}), \
  (ozone, "kg kg-1", "mass fraction of ozone", {Axis::level}), \
  (carbon_dioxide, "kg kg-1", "mass fraction of carbon dioxide", {Axis::level}), \
  (surface_air_temperature, "K", "near-surface air temperature"), \
  (surface_specific_humidity, "kg kg-1", "near-surface specific humidity"), \
  (skin_temperature, "K", "skin temperature"), \
  (emissivity, "1", "surface emissivity", {Axis::channel}), \
  (nitrous_oxide, "kg kg-1", "mass fraction of nitrous oxide", {Axis::level}), \
  (carbon_monoxide, "kg kg-1", "mass fraction of carbon monoxide", {Axis::level}), \
  (methane, "kg kg-1", "mass fraction of methane", {Axis::level}), \
  (cloud_liquid_water, "kg kg-1", "mass fraction of cloud liquid water", {Axis::level}), \
  (surface_eastward_wind, "m s-1", "eastward wind at 10 m"), \
  (surface_northward_wind, "m s-1", "northward wind at 10 m"), \
  (cloud_top_pressure, "Pa", "pressure at the top of a grey cloud"), \
  (effective_cloud_fraction, "1", "grey cloud's cover times its emissivity"), \
  (surface_pressure, "Pa", "surface pressure")
#define GEOKOS_RTM_INPUTS GEOKOS_RTM_VARIABLES, \
  (pressure, "Pa", "air pressure", {Axis::level}), \
  (surface_altitude, "m", "surface altitude"), \
  (zenith_angle, "rad", "zenith angle of the satellite at the surface"), \
  (latitude, "rad", "latitude"), \
  (interface_pressure, "Pa", "pressure between the layers", {Axis::interface}), \
  (salinity, "kg kg-1", "salinity of the sea"), \
  (land_fraction, "1", "share of the surface that is land or ice"), \
  (azimuth_angle, "rad", "azimuth of the satellite at the surface, clockwise from north"), \
  (scan_angle, "rad", "angle of the view from the nadir, at the satellite"), \
  (observed_brightness_temperature, "K", "observed brightness temperature, or NaN", {Axis::channel}), \
  (observation_error, "K", "standard deviation of an observation's error", {Axis::channel})
#define GEOKOS_RTM_RESULTS \
  (brightness_temperature, "K", "brightness temperature", {Axis::channel}), \
  (radiance, "W m-2 sr-1 m", "radiance at the top of the atmosphere", {Axis::channel}), \
  (surface_transmittance, "1", "transmittance from the surface to space", {Axis::channel}), \
  (transmittance, "1", "transmittance from the level to space", {Axis::channel, Axis::level}), \
  (layer_optical_depth, "1", "optical depth of a coefficient layer along the path", {Axis::channel, Axis::layer}), \
  (path_secant, "1", "secant of the path in a coefficient layer", {Axis::layer}), \
  (predictors, "1", "the predictors in use, in the order of the gases", {Axis::predictor, Axis::layer}), \
  (surface_emissivity, "1", "emissivity of the surface, land and sea together", {Axis::channel}), \
  (surface_reflectivity, "1", "reflectivity of the surface, land and sea together", {Axis::channel}), \
  (clear_brightness_temperature, "K", "brightness temperature without the cloud", {Axis::channel}), \
  (overcast_radiance, "W m-2 sr-1 m", "radiance over a black cloud at the level", {Axis::channel, Axis::level}), \
  (departure, "K", "observed minus computed brightness temperature", {Axis::channel})
#define GEOKOS_RTM_ANALYSIS \
  (analysis_temperature, "K", "retrieved air temperature", {Axis::level}), \
  (analysis_specific_humidity, "kg kg-1", "retrieved specific humidity", {Axis::level}), \
  (analysis_skin_temperature, "K", "retrieved skin temperature"), \
  (analysis_temperature_error, "K", "standard deviation of the retrieved temperature's error", {Axis::level}), \
  (degrees_of_freedom, "1", "degrees of freedom for signal"), \
  (cost, "1", "cost function at the analysis"), \
  (iterations, "1", "steps that the retrieval took"), \
  (not_converged, "1", "1 if the retrieval stalled, or had not converged after 20 steps")
// clang-format on
#define GEOKOS_RTM_NAME(name, ...) name,
#define GEOKOS_RTM_INFO(name, ...) ArrayInfo{#name, __VA_ARGS__},
#define GEOKOS_RTM_MEMBER(name, ...) A name{};
#define GEOKOS_RTM_POINTER(name, ...) &Self::name,
#define GEOKOS_RTM_MEMBERS(Struct, ...)                                  \
  static constexpr auto members() {                                      \
    using Self = Struct;                                                 \
    return std::array{GEOKOS_EACH_ROW(GEOKOS_RTM_POINTER, __VA_ARGS__)}; \
  }

enum class Input : std::uint8_t { GEOKOS_EACH_ROW(GEOKOS_RTM_NAME, GEOKOS_RTM_INPUTS) };
enum class Result : std::uint8_t { GEOKOS_EACH_ROW(GEOKOS_RTM_NAME, GEOKOS_RTM_RESULTS) };
enum class Analysed : std::uint8_t { GEOKOS_EACH_ROW(GEOKOS_RTM_NAME, GEOKOS_RTM_ANALYSIS) };
inline constexpr std::array input_infos{GEOKOS_EACH_ROW(GEOKOS_RTM_INFO, GEOKOS_RTM_INPUTS)};
inline constexpr std::array result_infos{GEOKOS_EACH_ROW(GEOKOS_RTM_INFO, GEOKOS_RTM_RESULTS)};
inline constexpr std::array analysis_infos{GEOKOS_EACH_ROW(GEOKOS_RTM_INFO, GEOKOS_RTM_ANALYSIS)};
inline constexpr std::size_t variable_count = 0 GEOKOS_EACH_ROW(GEOKOS_PLUS_ONE, GEOKOS_RTM_VARIABLES),
                             input_count = input_infos.size(), result_count = result_infos.size(),
                             analysis_count = analysis_infos.size();

inline const ArrayInfo& info(Input input) { return input_infos.at(static_cast<std::size_t>(input)); }
/// Whether it may be left out for RTTOV's coefficients and a given emissivity. `use_of` answers for any instrument.
inline bool is_optional(Input input) {
  return input == Input::ozone || input == Input::carbon_dioxide ||
         (input > Input::emissivity && input < Input::surface_pressure) || input > Input::latitude;
}

/// An array for each input that has a Jacobian. `members()` points to them, in the order of Input.
template <class A>
struct Variables {
  GEOKOS_EACH_ROW(GEOKOS_RTM_MEMBER, GEOKOS_RTM_VARIABLES)
  GEOKOS_RTM_MEMBERS(Variables, GEOKOS_RTM_VARIABLES)
};

/// Gases are mass fractions of moist air. Those but water vapour may be left out, for the coefficients' reference.
template <class A>
struct Profiles {
  A pressure{}, temperature{}, specific_humidity{}, ozone{}, carbon_dioxide{};
  A surface_pressure{}, surface_air_temperature{}, surface_specific_humidity{}, skin_temperature{}, emissivity{};
  A surface_altitude{}, zenith_angle{}, latitude{};
  A interface_pressure{}, nitrous_oxide{}, carbon_monoxide{}, methane{};
  A surface_eastward_wind{}, surface_northward_wind{}, salinity{}, land_fraction{}, azimuth_angle{}, scan_angle{};
  A cloud_liquid_water{}, cloud_top_pressure{}, effective_cloud_fraction{};
  A observed_brightness_temperature{}, observation_error{};
  GEOKOS_RTM_MEMBERS(Profiles, GEOKOS_RTM_INPUTS)
};

/// A result that is left out is not stored anywhere.
template <class A>
struct Results {
  GEOKOS_EACH_ROW(GEOKOS_RTM_MEMBER, GEOKOS_RTM_RESULTS)
  GEOKOS_RTM_MEMBERS(Results, GEOKOS_RTM_RESULTS)
};

/// What a retrieval gives. Any may be left out.
template <class A>
struct Analysis {
  GEOKOS_EACH_ROW(GEOKOS_RTM_MEMBER, GEOKOS_RTM_ANALYSIS)
  GEOKOS_RTM_MEMBERS(Analysis, GEOKOS_RTM_ANALYSIS)
};

/// A member of one of those four, by its number.
template <class Arrays>
auto& nth(Arrays& arrays, std::size_t n) {
  return arrays.*Arrays::members().at(n);
}

// clang-format off
enum class Fault : std::uint8_t {
  none, not_finite, out_of_range, out_of_order, surface_above_top, no_path, no_finite_result
};
// clang-format on
inline constexpr std::array<std::string_view, 7> fault_names{
    "ok", "not_finite", "out_of_range", "out_of_order", "surface_above_top", "no_path", "no_finite_result"};

/// What became of a profile. One whose input fails has NaN in all its results, and changes no other.
struct Status {
  Fault fault = Fault::none;
  Input input{};                              ///< the first bad value: its array,
  int index = -1;                             ///< its level or channel, in the caller's order,
  double found = 0, least = 0, greatest = 0;  ///< and the value with its range; gases are in ppmv of dry air here

  // The results are computed, but less reliable.
  bool outside_limits = false;        ///< of the regression
  bool beyond_trained_angle = false;  ///< the secant is above 2.25, or above 2 over a sea in the microwave
  bool low_top = false;               ///< a channel sees air above the top level
  bool surface_below_levels = false;
};

/// "profile 7, level 12: temperature is 500 K; expected 90 to 400".
std::string describe(const Status& status, std::size_t profile);

// clang-format off
#define GEOKOS_RTM_SWITCHES \
  (bool, refraction, true, "", "bend the path"), \
  (bool, plane_parallel, false, "", "one secant for all layers"), \
  (bool, surface_humidity, true, "", "the near-surface humidity enters the predictors"), \
  (bool, surface_temperature, true, "", "the near-surface temperature enters the predictors"), \
  (bool, transmittance_test, false, "", "drop the emission of layers that change the transmittance by under 1e-5"), \
  (bool, clip_to_limits, false, "", "clip the predictors' profile to the limits of the regression"), \
  (bool, sea_surface, false, "", "compute the emissivity and the reflection of the sea"), \
  (bool, reference_ozone, false, "", "CRTM's ODAS files take a mean profile of ozone if the input has none")
#define GEOKOS_RTM_BACKGROUND \
  (double, temperature_error, 1.5, "K", "standard deviation of the background's temperature", 1e-6, 100), \
  (double, humidity_error, 0.25, "1", "standard deviation of the logarithm of its humidity", 1e-6, 10), \
  (double, skin_temperature_error, 2, "K", "standard deviation of its skin temperature", 1e-6, 100), \
  (double, correlation_length, 0.4, "1", "distance in ln p over which those errors are correlated", 1e-6, 100), \
  (double, humidity_top, 20000, "Pa", "humidity is retrieved at this pressure and below", 0, 1e6)
// clang-format on

/// The defaults are RTTOV 13's.
GEOKOS_KEYS(Switches, GEOKOS_RTM_SWITCHES);

/// The errors of the profiles that a retrieval starts from.
struct BackgroundErrors {
  GEOKOS_KEY_ROWS(GEOKOS_RTM_BACKGROUND)
  /// In place of those keys: (state, state), for all profiles. The state is the temperature on every level, the
  /// logarithm of the humidity on as many of the lowest levels as its size leaves, and the skin temperature.
  std::vector<double> covariance{};
};

enum class Method : std::uint8_t {
  fast,  ///< the same bits everywhere
  gemv,  ///< a matrix-vector product for each profile and layer, by Kokkos Kernels: the cross-check
};

/// The choices that a Plan is made with.
struct Options {
  std::vector<std::size_t> channels{};  ///< positions, from 0; by default all that are not solar
  Switches switches{};
  LevelOrder level_order = LevelOrder::top_first;
  Method method = Method::fast;
  /// Of the work for each channel; arrays are double either way. CRTM's coefficients always run in double precision.
  bool single_precision = false;
  Launch launch{};
  /// Whether the sea's reflection takes the transmittance along the path. By default it does, but for CRTM's files.
  std::optional<bool> sea_slant_transmittance{};
  /// Whether liquid cloud absorbs. By default it does in the microwave, if a call has `cloud_liquid_water`.
  std::optional<bool> cloud_liquid{};
};

}  // namespace geokos::rtm
