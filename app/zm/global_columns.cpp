// The built-in case: an invented but plausible atmosphere from pole to pole. A column depends on its position alone,
// so any rank can make any part of it.

#include <algorithm>
#include <cmath>
#include <numbers>

#include "columns.hpp"
#include "geokos/atmosphere/humidity.hpp"
#include "geokos/atmosphere/model_column.hpp"

namespace geokos::app {
namespace {

using atmosphere::background_humidity;
using atmosphere::ModelColumn;
using atmosphere::specific_humidity;
using atmosphere::vapour_pressure;

constexpr Constants earth;
constexpr double degree = std::numbers::pi / 180;

double cell_centre(std::size_t index, std::size_t count, double first_edge, double span) {
  return first_edge + span * (static_cast<double>(index) + 0.5) / static_cast<double>(count);
}

/// Smooth patterns between -1 and 1, a different one for each seed.
struct Weather {
  double latitude, longitude;  ///< [rad]

  double operator()(int seed) const {
    const double wave = std::sin((3 + seed % 4) * longitude + 2 * std::sin((4 + seed) * latitude) + seed);
    const double ripple =
        std::sin((23 + 5 * seed) * longitude + 7 * seed) * std::sin((41 + 3 * seed) * latitude + seed);
    return 0.6 * wave * std::cos(latitude) + 0.4 * ripple;
  }
};

void make_column(const Weather& weather, ModelColumn& column) {
  const double poleward = std::pow(std::sin(weather.latitude), 2);
  const double continent = weather(0);
  const double elevation = 6000 * std::pow(std::max(continent - 0.2, 0.0), 2);
  const double surface_pressure = (101'200 + 900 * weather(1)) * std::exp(-elevation / 8200);
  const double surface_temperature = 302 - (22 + 26 * poleward) * poleward + 3 * weather(2) - 0.005 * elevation;
  const double lapse_rate = (6.1 - 0.6 * poleward + 0.8 * weather(3)) * 1e-3;
  const double tropopause_temperature = 194 + 24 * poleward;
  const double mixed_layer_top = surface_pressure * (0.94 + 0.03 * weather(4));
  const double surface_wetness = 0.72 + 0.12 * weather(5);
  const double upper_wetness = 0.5 + 0.3 * weather(6);
  const double jet = 30 * std::pow(std::sin(2 * weather.latitude), 2) + 8 * weather(7);
  const double meander = 12 * weather(8);

  column.place_levels(surface_pressure);
  column.land_fraction = std::clamp(5 * continent, 0.0, 1.0);
  column.surface_geopotential = earth.gravity * elevation;
  column.temperature_perturbation = 0.2 + 0.6 * column.land_fraction;
  const double log_mixed_top = std::log(mixed_layer_top / surface_pressure);
  const double exponent = earth.dry_air_gas_constant / earth.gravity;
  for (std::size_t k = 0; k < column.pressure.size(); ++k) {
    const double sigma = column.pressure[k] / surface_pressure;
    const double log_sigma = std::log(sigma);
    const double mixed = std::max(log_sigma, log_mixed_top);  // nearly dry-adiabatic that far
    const double troposphere =
        surface_temperature * std::exp(exponent * (0.009 * mixed + lapse_rate * (log_sigma - mixed)));
    const double stratosphere = tropopause_temperature + 11 * std::max(-2.4 - log_sigma, 0.0);
    const double wetness =
        std::lerp(upper_wetness, surface_wetness + 1.5 * -mixed, std::clamp((sigma - 0.6) / 0.3, 0.0, 1.0));
    column.temperature[k] = std::max(troposphere, stratosphere);
    column.humidity[k] = troposphere > stratosphere
                             ? wetness * specific_humidity(vapour_pressure(troposphere), column.pressure[k])
                             : background_humidity;
    const double aloft = 6.75 * sigma * (1 - sigma) * (1 - sigma);  // 1 at a third of the surface pressure
    column.eastward_wind[k] = jet * aloft - 5 * (1 - 3 * poleward) * sigma;
    column.northward_wind[k] = meander * (aloft - 0.3 * sigma);
  }
  column.diagnose();
}

/// Tracers take turns: a partly soluble surface source, one like ozone, and one like cloud water, with zeros.
double tracer_ratio(const ModelColumn& column, std::size_t tracer, std::size_t k) {
  const double ratio = tracer % 3 == 0   ? 1e-7 * std::exp(-column.height[k] / 1500)
                       : tracer % 3 == 1 ? 4e-8 + 1e-5 / (1 + std::pow(column.pressure[k] / 3000, 2))
                                         : 2e-4 * column.cloud_fraction[k];
  return ratio * (1 + 0.1 * static_cast<double>(tracer));
}

void read_global(const GlobalCase& size, ItemRange range, const Destinations& to) {
  const auto destination = [&](const auto& info) {
    const auto array = to.arrays.find(info.name);
    return array == to.arrays.end() ? nullptr : array->second;
  };
  ModelColumn column(size.levels);
  std::vector<std::pair<double*, std::span<const double>>> copies;
  for (const auto& [quantity, values] : column.fields()) {
    if (destination(*quantity) != nullptr) copies.emplace_back(destination(*quantity), values);
  }
  double* const ratios = destination(zm::info::tracer_mixing_ratio);
  double* const fractions = destination(zm::info::tracer_insoluble_fraction);

  for (std::size_t i = 0; i < range.count; ++i) {
    const std::size_t index = range.first + i;
    make_column({degree * cell_centre(index / size.longitudes, size.latitudes, -90, 180),
                 degree * cell_centre(index % size.longitudes, size.longitudes, 0, 360)},
                column);
    for (const auto& [array, values] : copies) {
      for (std::size_t k = 0; k < values.size(); ++k) array[i + k * to.leading] = values[k];
    }
    for (std::size_t tracer = 0, at = i; tracer < size.tracers; ++tracer) {
      for (std::size_t k = 0; k < size.levels; ++k, at += to.leading) {
        if (ratios != nullptr) ratios[at] = tracer_ratio(column, tracer, k);
        if (fractions != nullptr) fractions[at] = tracer % 3 == 0 ? 1 - 0.6 * column.cloud_fraction[k] : 1;
      }
    }
  }
}

void add_axis(Columns& columns, const std::string& name, const char* units, std::size_t count, double first_edge,
              double span) {
  std::vector<double> centres(count);
  for (std::size_t i = 0; i < count; ++i) centres[i] = cell_centre(i, count, first_edge, span);
  columns.coordinates.add({name, {{name, count}}, {{"units", units}, {"standard_name", name}, {"long_name", name}}},
                          centres);
  columns.axes.layers.dimensions.push_back({name, count});
}

}  // namespace

Columns global_columns(const GlobalCase& size) {
  Columns columns;
  columns.origin = "the built-in case 'global'";
  columns.grid = {size.latitudes * size.longitudes, size.levels, size.tracers};
  for (const FieldUse& use : zm_fields()) {
    if (use.is_input && (use.info.extent != Extent::tracer_layers || size.tracers > 0))
      columns.fields.insert(use.key());
  }
  for (std::size_t tracer = 0; tracer < size.tracers; ++tracer)
    columns.tracer_is_dry.push_back(tracer % 3 == 2 ? 0 : 1);
  columns.time_step = zm::Params().time_step;
  add_axis(columns, "latitude", "degrees_north", size.latitudes, -90, 180);
  add_axis(columns, "longitude", "degrees_east", size.longitudes, 0, 360);
  columns.axes.layers.dimensions.push_back({"level", size.levels});
  columns.axes.layers.own = {2};
  columns.axes.tracers.size = size.tracers;
  columns.read = [size](ItemRange range, const Destinations& to) { read_global(size, range, to); };
  return columns;
}

}  // namespace geokos::app
