// Conversions between measures of humidity. The saturation vapour pressure has Magnus's form, e = 611.2 Pa x exp(a t /
// (t + b)), with t in °C, and with a and b for water or for ice. The specific humidity is q = 0.622 e / (p - 0.378 e).

#include "geokos/atmosphere/humidity.hpp"

#include <algorithm>
#include <cmath>

#include "geokos/core/constants.hpp"

namespace geokos::atmosphere {
namespace {

/// Magnus's form of the saturation vapour pressure.
struct Magnus {
  static constexpr double at_freezing = 611.2;  // [Pa]
  double slope, offset;

  double operator()(double celsius) const { return at_freezing * std::exp(slope * celsius / (celsius + offset)); }
};
constexpr Magnus over_water{17.67, 243.5}, over_ice{22.46, 272.62};

double share_of_ice(double celsius, Saturation over) {
  if (over == Saturation::linear) return std::clamp(-celsius / 20, 0.0, 1.0);
  if (over == Saturation::ecmwf) return 1 - std::pow(std::clamp(1 + celsius / 23, 0.0, 1.0), 2);
  return over == Saturation::ice_below_0 && celsius < 0 ? 1 : 0;
}

}  // namespace

double vapour_pressure(double temperature) { return over_water(temperature - Constants().freezing_point); }

double dew_point(double vapour_pressure) {
  const double logarithm = std::log(vapour_pressure / Magnus::at_freezing);
  return Constants().freezing_point + over_water.offset * logarithm / (over_water.slope - logarithm);
}

double vapour_pressure(double temperature, Saturation over) {
  const double celsius = temperature - Constants().freezing_point, ice = share_of_ice(celsius, over);
  return ice * (ice > 0 ? over_ice(celsius) : 0) + (ice < 1 ? (1 - ice) * over_water(celsius) : 0);
}

double specific_humidity(double vapour_pressure, double pressure) {
  return 0.622 * vapour_pressure / (pressure - 0.378 * std::min(vapour_pressure, pressure));
}

}  // namespace geokos::atmosphere
