#include "geokos/atmosphere/global_case.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "geokos/atmosphere/humidity.hpp"
#include "geokos/core/constants.hpp"

namespace geokos::atmosphere {
namespace {

double cell_centre(std::size_t index, std::size_t count, double first_edge, double span) {
  return first_edge + span * (static_cast<double>(index) + 0.5) / static_cast<double>(count);
}

/// Smooth patterns between -1 and 1, a different one for each seed.
struct SmoothPatterns {
  double latitude, longitude;  ///< [rad]

  double operator()(int seed) const {
    const double wave = std::sin((3 + seed % 4) * longitude + 2 * std::sin((4 + seed) * latitude) + seed);
    const double ripple =
        std::sin((23 + 5 * seed) * longitude + 7 * seed) * std::sin((41 + 3 * seed) * latitude + seed);
    return 0.6 * wave * std::cos(latitude) + 0.4 * ripple;
  }
};

void make_column(const SmoothPatterns& patterns, ModelColumn& column) {
  constexpr Constants earth;
  const double poleward = std::pow(std::sin(patterns.latitude), 2);
  const double continent = patterns(0);
  const double elevation = 6000 * std::pow(std::max(continent - 0.2, 0.0), 2);
  const double surface_pressure = (101'200 + 900 * patterns(1)) * std::exp(-elevation / 8200);
  const double surface_temperature = 302 - (22 + 26 * poleward) * poleward + 3 * patterns(2) - 0.005 * elevation;
  const double lapse_rate = (6.1 - 0.6 * poleward + 0.8 * patterns(3)) * 1e-3;
  const double tropopause_temperature = 194 + 24 * poleward;
  const double mixed_layer_top = surface_pressure * (0.94 + 0.03 * patterns(4));
  const double surface_wetness = 0.72 + 0.12 * patterns(5);
  const double upper_wetness = 0.5 + 0.3 * patterns(6);
  const double jet = 30 * std::pow(std::sin(2 * patterns.latitude), 2) + 8 * patterns(7);
  const double meander = 12 * patterns(8);

  column.place_levels(surface_pressure);
  column.latitude = patterns.latitude;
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

/// The ascent, and the state of half an hour ago. Rising air has cooled and moistened since.
constexpr std::array<std::string_view, 3> of_the_dynamics{"pressure_velocity", "previous_temperature",
                                                          "previous_specific_humidity"};

/// Fills the column `i` of those arrays, in that order. Any may be null.
void fill_dynamics(const ModelColumn& column, const SmoothPatterns& patterns, const std::array<double*, 3>& arrays,
                   std::size_t i, std::size_t leading) {
  if (arrays == std::array<double*, 3>{}) return;
  const double ascent = patterns(9);
  for (std::size_t k = 0; k < column.pressure.size(); ++k) {
    const double sigma = column.pressure[k] / column.interface_pressure.back();
    const double velocity = -0.6 * ascent * sigma * (1 - sigma);
    const std::array values{velocity, column.temperature[k] - 0.8 * velocity,
                            column.humidity[k] * (1 + 0.05 * velocity)};
    for (std::size_t n = 0; n < arrays.size(); ++n) {
      if (arrays.at(n) != nullptr) arrays.at(n)[i + k * leading] = values.at(n);
    }
  }
}

/// Tracers take turns: a partly soluble surface source, one like ozone, and one like cloud water, with zeros.
double tracer_ratio(const ModelColumn& column, std::size_t tracer, std::size_t k) {
  const double ratio = tracer % 3 == 0   ? 1e-7 * std::exp(-column.height[k] / 1500)
                       : tracer % 3 == 1 ? 4e-8 + 1e-5 / (1 + std::pow(column.pressure[k] / 3000, 2))
                                         : 2e-4 * column.cloud_fraction[k];
  return ratio * (1 + 0.1 * static_cast<double>(tracer));
}

}  // namespace

double GlobalCase::latitude(std::size_t row) const { return cell_centre(row, latitudes, -90, 180); }
double GlobalCase::longitude(std::size_t meridian) const { return cell_centre(meridian, longitudes, 0, 360); }

bool GlobalCase::has(std::string_view quantity) const {
  if (quantity == "tracer_mixing_ratio" || quantity == "tracer_insoluble_fraction") return tracers > 0;
  return std::ranges::count(of_the_dynamics, quantity) > 0 || !ModelColumn(1).values_of(quantity).empty();
}

void GlobalCase::fill(ItemRange columns, const ColumnArrays& to) const {
  const auto array = [&](std::string_view name) {
    return to.arrays.contains(name) ? to.arrays.find(name)->second : nullptr;
  };
  std::array<double*, of_the_dynamics.size()> dynamics{};
  std::ranges::transform(of_the_dynamics, dynamics.begin(), array);
  double *const ratios = array("tracer_mixing_ratio"), *const fractions = array("tracer_insoluble_fraction");
  ModelColumn column(levels);
  std::vector<std::pair<double*, std::span<const double>>> copies;
  copies.reserve(to.arrays.size());
  for (const auto& [name, values] : to.arrays) copies.emplace_back(values, column.values_of(name));

  for (std::size_t i = 0; i < columns.count; ++i) {
    const std::size_t index = columns.first + i;
    const SmoothPatterns patterns{units::degree * latitude(index / longitudes),
                                  units::degree * longitude(index % longitudes)};
    make_column(patterns, column);
    fill_dynamics(column, patterns, dynamics, i, to.leading);
    for (const auto& [copy, values] : copies) {
      for (std::size_t k = 0; k < values.size(); ++k) copy[i + k * to.leading] = values[k];
    }
    for (std::size_t tracer = 0, at = i; tracer < tracers; ++tracer) {
      for (std::size_t k = 0; k < levels; ++k, at += to.leading) {
        if (ratios != nullptr) ratios[at] = tracer_ratio(column, tracer, k);
        if (fractions != nullptr) fractions[at] = tracer % 3 == 0 ? 1 - 0.6 * column.cloud_fraction[k] : 1;
      }
    }
  }
}

}  // namespace geokos::atmosphere
