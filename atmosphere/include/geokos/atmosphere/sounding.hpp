#pragma once
// A radiosonde's reports, interpolated to model levels.

#include <cmath>
#include <string>

#include "geokos/atmosphere/model_column.hpp"

namespace geokos::atmosphere {

/// One row, in SI units; NaN where it is blank.
struct SoundingReport {
  double pressure = NAN;
  double height = NAN;  ///< above sea level
  double temperature = NAN;
  double dew_point = NAN;
  double eastward_wind = NAN;
  double northward_wind = NAN;

  /// `direction` [rad] is where the wind comes from.
  void set_wind(double speed, double direction) {
    eastward_wind = -speed * std::sin(direction);
    northward_wind = -speed * std::cos(direction);
  }
};

/// What a sounding gives besides its column.
struct SoundingSummary {
  double surface_temperature = NAN, surface_humidity = NAN;  ///< [K], [kg kg-1]
  bool has_winds = false;
  std::vector<std::string> doubts{};  ///< a phrase for each gap that had to be filled
};

/// `reports` go upwards, with strictly falling pressure. The ground is at the first that has a temperature.
/// Throws if they make no column.
SoundingSummary interpolate_sounding(std::span<const SoundingReport> reports, ModelColumn& column);

}  // namespace geokos::atmosphere
