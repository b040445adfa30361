#include "geokos/rtm/scenes.hpp"

#include <algorithm>
#include <cmath>

#include "geokos/rtm/atmospheres.hpp"

namespace geokos::rtm {
namespace {

/// A gas's first predictor carries its absorption. The others perturb that, each as much as its usual size allows.
struct MadeUpGas {
  Gas gas;
  std::vector<double> shares;
  double least_exponent, greatest_exponent;  ///< of the column's optical depth, which is 10 to a power between these
  std::function<double(double)> amount;      ///< [ppmv] at a pressure in hPa
};

std::vector<MadeUpGas> made_up_gases() {
  return {{rtm::Gas::mixed,
           {1, 1e-2, 0.1, 0.1, 0.05, 0.05, 1e-7, 1e-7, 0.05, 1e-3},
           -3,
           3,
           [](double /*p*/) { return 1.0; }},
          {rtm::Gas::water_vapour,
           {1, 0.05, 1e-2, 1e-3, 1e-3, 1e-3, 0.02, 1e-2, 1e-5, 1e-6, 1e-5, 1e-6, 1e-3, 1e-2, 1e-2},
           -2,
           2,
           [](double p) { return 4 + 15000 * std::pow(p / 1000, 3.5); }},
          {rtm::Gas::ozone, {1, 0.05, 1e-3, 1e-3, 1e-3, 1e-3, 1e-2, 1e-2, 1e-2, 1e-2, 1e-3}, -4, 0.5, [](double p) {
             return 0.05 + 7 * std::exp(-std::pow(std::log(p / 7) / 2.2, 2));
           }}};
}

}  // namespace

Scenes::Scenes(std::size_t profiles) : count(profiles) {
  Atmospheres air = terrain_following_atmospheres(count, 7);
  levels = air.levels;
  Random random(8), winds(10);
  for (std::size_t last = levels - 1; last < count * levels; last += levels) {
    arrays.surface_pressure.push_back(air.pressure[last]);
    arrays.surface_air_temperature.push_back(air.temperature[last]);
    arrays.surface_specific_humidity.push_back(air.specific_humidity[last]);
    arrays.skin_temperature.push_back(air.temperature[last] + random.uniform(-3, 5));
    arrays.emissivity.push_back(random.uniform(0.7, 1));
    arrays.surface_altitude.push_back(std::max(8000 * std::log(101325 / air.pressure[last]), 0.0));
    arrays.zenith_angle.push_back(random.uniform(0, 1));
    arrays.latitude.push_back(random.uniform(-1.5, 1.5));
    arrays.surface_eastward_wind.push_back(winds.uniform(-14, 14));
    arrays.surface_northward_wind.push_back(winds.uniform(-9, 9));
  }
  arrays.pressure = std::move(air.pressure);
  arrays.temperature = std::move(air.temperature);
  arrays.specific_humidity = std::move(air.specific_humidity);
  arrays.ozone = std::move(air.ozone);
}

Coefficients synthetic_hyperspectral(std::size_t channels) {
  Coefficients all{"synthetic hyperspectral coefficients", Sensor::hyperspectral};
  for (const double pascals : training_levels()) all.pressure.push_back(pascals / 100);
  const std::vector<double>& p = all.pressure;
  all.least_temperature.assign(p.size(), 120);
  all.greatest_temperature.assign(p.size(), 380);
  for (std::size_t c = 0; c < channels; ++c)
    all.channels.push_back({static_cast<int>(c) + 1,
                            645 + 2115 * static_cast<double>(c) / std::max(static_cast<double>(channels) - 1, 1.0)});
  Random random(9);
  for (const MadeUpGas& made_up : made_up_gases()) {
    GasCoefficients& gas = all.gases.emplace_back(GasCoefficients{made_up.gas, std::vector(p.size(), 250.0)});
    gas.amount = {{}, std::vector(p.size(), 0.0), std::vector(p.size(), 1e5)};
    std::vector<double> columns{0};
    for (const double pressure : p) gas.amount.reference.push_back(made_up.amount(pressure));
    for (std::size_t l = 0; l < all.layers(); ++l)
      columns.push_back(columns.back() + gas.amount.reference[l] * (p[l + 1] - p[l]));
    gas.values.reserve(channels * all.layers() * made_up.shares.size());
    for (std::size_t c = 0; c < channels; ++c) {
      const double depth = std::pow(10, random.uniform(made_up.least_exponent, made_up.greatest_exponent));
      for (std::size_t l = 0; l < all.layers(); ++l) {
        for (const double share : made_up.shares)
          gas.values.push_back(-depth * (columns[l + 1] - columns[l]) / columns.back() * share *
                               random.uniform(share == 1 ? 0.8 : -1, 1));
      }
    }
  }
  return all;
}

}  // namespace geokos::rtm
