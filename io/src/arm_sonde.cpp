// The Atmospheric Radiation Measurement programme's radiosondes: one ascent in a netCDF file, along its time.

#include <algorithm>
#include <filesystem>

#include "ascent.hpp"
#include "geokos/atmosphere/humidity.hpp"
#include "geokos/core/error.hpp"

namespace geokos::io {
namespace {

/// NaN throughout if there is no such series.
std::vector<double> read_series(const Source& source, const char* name, std::string_view units) {
  const Shape shape = source.header().find("pres")->shape();
  const Variable* stored = source.header().find(name);
  if (stored == nullptr || stored->shape() != shape) return std::vector<double>(shape[0], NAN);
  Variable plain = *stored;
  // Older files go on with words: "meters above Mean Sea Level".
  plain.attributes["units"] = stored->text("units").substr(0, stored->text("units").find(" above "));
  std::vector<double> values = source.read_all(*stored);
  std::ranges::transform(values, values.begin(), source.conversion_to(units, plain, ""));
  return values;
}

}  // namespace

bool is_arm_sonde(const Source& source) {
  const Variable *pressure = source.header().find("pres"), *temperature = source.header().find("tdry");
  return pressure != nullptr && temperature != nullptr && pressure->dimensions.size() == 1 &&
         temperature->shape() == pressure->shape();
}

Sounding read_arm_sonde(const Source& source) {
  const auto pressure = read_series(source, "pres", "Pa"), height = read_series(source, "alt", "m"),
             temperature = read_series(source, "tdry", "K"), dew_point = read_series(source, "dp", "K"),
             relative = read_series(source, "rh", "1"), speed = read_series(source, "wspd", "m s-1"),
             direction = read_series(source, "deg", "rad");
  // The record may go on while the sonde falls.
  const auto highest =
      std::ranges::min_element(pressure, {}, [](double value) { return value > 0 ? value : HUGE_VAL; });
  const auto top = static_cast<std::size_t>(highest - pressure.begin());
  const std::size_t rows = top == 0 ? pressure.size() : top + 1;
  Ascent ascent(std::filesystem::path(source.origin()).filename().string());
  for (std::size_t row = 0; row < rows; ++row) {
    SoundingReport report{pressure[row], height[row], temperature[row], dew_point[row]};
    if (std::isnan(report.dew_point) && relative[row] > 0)
      report.dew_point = atmosphere::dew_point(relative[row] * atmosphere::vapour_pressure(report.temperature));
    report.set_wind(speed[row], direction[row]);
    if (report.pressure > 0) ascent.add(report, concat(source.origin(), ", record ", row));
  }
  return ascent.in_order();
}

}  // namespace geokos::io
