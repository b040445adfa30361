// Puts a radiosonde's reports on model levels. Temperature, winds and the logarithm of specific humidity are linear in
// ln p between the reports. Above the last report the air is isothermal, and above the last dew point it is nearly dry.

#include "geokos/atmosphere/sounding.hpp"

#include <algorithm>
#include <functional>

#include "geokos/atmosphere/humidity.hpp"
#include "geokos/core/constants.hpp"
#include "geokos/core/error.hpp"

namespace geokos::atmosphere {
namespace {

using Report = SoundingReport;

/// One quantity where it was reported: linear in the logarithm of pressure, and constant beyond the ends.
class Reported {
 public:
  Reported(std::span<const Report> reports, const auto& quantity) {
    for (const Report& report : reports) {
      const double value = std::invoke(quantity, report);
      if (!std::isnan(value)) points_.push_back({report.pressure, value});
    }
  }

  [[nodiscard]] std::size_t count() const { return points_.size(); }
  [[nodiscard]] double bottom_pressure() const { return points_.front().pressure; }
  [[nodiscard]] double top_pressure() const { return points_.back().pressure; }

  /// The most that pressure falls between two reports.
  [[nodiscard]] double widest_gap() const {
    double widest = 0;
    for (std::size_t i = 1; i < points_.size(); ++i)
      widest = std::max(widest, points_[i - 1].pressure - points_[i].pressure);
    return widest;
  }

  double operator()(double pressure) const {
    const auto above = std::ranges::lower_bound(points_, pressure, std::greater(), &Point::pressure);
    if (above == points_.begin()) return above->value;
    const Point& below = *(above - 1);
    if (above == points_.end()) return below.value;
    return std::lerp(below.value, above->value,
                     std::log(pressure / below.pressure) / std::log(above->pressure / below.pressure));
  }

 private:
  struct Point {
    double pressure, value;
  };
  std::vector<Point> points_;
};

/// The ground's height: that of the first report that has a height, less the air between that report and the first.
double surface_height(std::span<const Report> reports) {
  const auto known = std::ranges::find_if(reports, [](const Report& report) { return !std::isnan(report.height); });
  if (known == reports.end()) fail("no row has a height; expected at least one");
  const Constants earth;
  return known->height - earth.dry_air_gas_constant / earth.gravity * reports[0].temperature *
                             std::log(reports[0].pressure / known->pressure);
}

std::vector<std::string> doubts_about(std::span<const Report> reports, const Reported& temperature,
                                      const Reported& humidity) {
  std::vector<std::string> doubts;
  if (temperature.top_pressure() > 15'000) {
    doubts.push_back(concat("it ends at ", temperature.top_pressure() / 100,
                            " hPa; the air above is taken as isothermal, which can cut CAPE short"));
  } else if (humidity.top_pressure() > 40'000) {
    doubts.push_back(
        concat("its dew points end at ", humidity.top_pressure() / 100, " hPa; the air above is taken as dry"));
  }
  if (humidity.bottom_pressure() < reports[0].pressure - 1000) {
    doubts.push_back(concat("its dew points start at ", humidity.bottom_pressure() / 100,
                            " hPa; the air below is taken as equally humid, which can change CAPE greatly"));
  }
  if (const double gap = std::max(temperature.widest_gap(), humidity.widest_gap()); gap > 25'000)
    doubts.push_back(concat("it has a gap of ", gap / 100, " hPa, which is interpolated"));
  if (std::ranges::any_of(reports, [](const Report& report) { return report.dew_point > report.temperature + 1; }))
    doubts.emplace_back("a dew point is over 1 K above its temperature; it is used as it is");
  return doubts;
}

}  // namespace

SoundingSummary interpolate_sounding(std::span<const SoundingReport> reports, ModelColumn& column) {
  // Standard levels below the ground are listed with a height alone.
  reports = {std::ranges::find_if(reports, [](const Report& report) { return !std::isnan(report.temperature); }),
             reports.end()};
  const Reported temperature(reports, &Report::temperature);
  const Reported log_humidity(reports, [](const Report& report) {
    return std::log(specific_humidity(vapour_pressure(report.dew_point), report.pressure));
  });
  const Reported eastward(reports, &Report::eastward_wind);
  const Reported northward(reports, &Report::northward_wind);
  if (temperature.count() < 2 || log_humidity.count() < 2) {
    fail(temperature.count(), " rows have a temperature and ", log_humidity.count(),
         " a dew point; expected at least 2 of each");
  }
  const double ground = reports[0].pressure;
  if (ground < lowest_surface_pressure) {
    fail("the lowest temperature is at ", ground / 100, " hPa; expected the ground, at ", lowest_surface_pressure / 100,
         " hPa or more");
  }

  const bool has_winds = eastward.count() > 0 && northward.count() > 0;
  column.place_levels(ground);
  column.surface_geopotential = Constants().gravity * surface_height(reports);
  for (std::size_t k = 0; k < column.pressure.size(); ++k) {
    const double pressure = column.pressure[k];
    column.temperature[k] = temperature(pressure);
    column.humidity[k] =
        pressure < log_humidity.top_pressure() ? background_humidity : std::exp(log_humidity(pressure));
    column.eastward_wind[k] = has_winds ? eastward(pressure) : 0;
    column.northward_wind[k] = has_winds ? northward(pressure) : 0;
  }
  column.diagnose();
  return {reports[0].temperature, std::exp(log_humidity(ground)), has_winds,
          doubts_about(reports, temperature, log_humidity)};
}

}  // namespace geokos::atmosphere
