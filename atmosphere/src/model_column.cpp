// A column on hybrid levels, with its heights, boundary layer and cloud derived from its temperature and humidity. The
// cloud fraction is (relative humidity - 0.75) / 0.35, limited to between 0 and 1.

#include "geokos/atmosphere/model_column.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "geokos/atmosphere/humidity.hpp"

namespace geokos::atmosphere {
namespace {

// Interfaces lie at a + b * surface pressure. These are 51 layers up to 2.25 hPa, like CAM's in their spacing.
constexpr std::array<double, 52> hybrid_a{
    225,      319.97,   446.25,   611,      822.22,   1088.44,  1418.69,  1822.25,  2308.47,  2886.44,  3562.06,
    4316.84,  5139.78,  6022.03,  6953.5,   7923.34,  8920.5,   9934.09,  10953.72, 11997.53, 13125.19, 14344.63,
    15286.03, 15678.24, 15966.83, 16184.27, 16340.35, 16438.07, 16477.13, 16455.39, 16369.41, 16214.76, 15986.16,
    15677.6,  15282.42, 14793.2,  14201.97, 13500.08, 12678.19, 11740.67, 10736.42, 9681.38,  8587.48,  7465.97,
    6327.36,  5203.2,   4146.51,  3164.46,  2259.58,  1432.02,  679.87,   0};
constexpr std::array<double, 52> hybrid_b{
    0,         0,         0,         0,         0,         0,         0,         0,         0,
    0,         0,         0,         0,         0,         0,         0,         0,         0,
    0,         0,         0,         0,         0.0037599, 0.014056,  0.0265006, 0.0408405, 0.057052,
    0.0751834, 0.0953194, 0.1175662, 0.1420472, 0.168899,  0.1982706, 0.2303221, 0.2652241, 0.3031583,
    0.3443162, 0.3888999, 0.4371223, 0.4884462, 0.5402493, 0.5919945, 0.6433761, 0.6941191, 0.743981,
    0.7918284, 0.8357251, 0.8756977, 0.9118983, 0.9445255, 0.9738101, 1};

NewRows rows(std::vector<double>& profile) { return {profile.data(), 1, profile.size()}; }

}  // namespace

ModelColumn::ModelColumn(std::size_t levels)
    : pressure(levels),
      interface_pressure(levels + 1),
      temperature(levels),
      humidity(levels),
      eastward_wind(levels),
      northward_wind(levels),
      height(levels),
      interface_height(levels + 1),
      cloud_fraction(levels),
      pressure_thickness(levels) {}

void ModelColumn::place_levels(double surface_pressure) {
  const std::size_t levels = pressure.size();
  const auto tabulated = [&](std::size_t i) { return hybrid_a.at(i) + hybrid_b.at(i) * surface_pressure; };
  for (std::size_t k = 0; k <= levels; ++k) {
    const double position = static_cast<double>(k * (hybrid_a.size() - 1)) / static_cast<double>(levels);
    const std::size_t i = std::min(static_cast<std::size_t>(position), hybrid_a.size() - 2);
    interface_pressure[k] = std::lerp(tabulated(i), tabulated(i + 1), position - static_cast<double>(i));
    if (k == 0) continue;
    pressure[k - 1] = 0.5 * (interface_pressure[k - 1] + interface_pressure[k]);
    pressure_thickness[k - 1] = interface_pressure[k] - interface_pressure[k - 1];
  }
}

AirRows ModelColumn::air() { return {rows(pressure), rows(interface_pressure), rows(temperature), rows(humidity)}; }

void ModelColumn::find_heights() {
  find_interface_heights(air(), rows(interface_height));
  atmosphere::find_heights(rows(pressure), rows(interface_pressure), rows(interface_height), rows(height));
}

void ModelColumn::diagnose() {
  find_heights();
  find_boundary_layer(air(), rows(height), {&boundary_layer_height, 1});
  for (std::size_t k = 0; k < pressure.size(); ++k) {
    const double relative_humidity =
        humidity[k] / specific_humidity(vapour_pressure(temperature[k], Saturation::linear), pressure[k]);
    cloud_fraction[k] = std::clamp((relative_humidity - 0.75) / 0.35, 0.0, 1.0);
  }
}

std::vector<std::pair<const Quantity*, std::span<const double>>> ModelColumn::fields() const {
  return {{&quantity("temperature"), temperature},
          {&quantity("specific_humidity"), humidity},
          {&quantity("pressure"), pressure},
          {&quantity("interface_pressure"), interface_pressure},
          {&quantity("height"), height},
          {&quantity("interface_height"), interface_height},
          {&quantity("cloud_fraction"), cloud_fraction},
          {&quantity("eastward_wind"), eastward_wind},
          {&quantity("northward_wind"), northward_wind},
          {&quantity("surface_geopotential"), {&surface_geopotential, 1}},
          {&quantity("boundary_layer_height"), {&boundary_layer_height, 1}},
          {&quantity("temperature_perturbation"), {&temperature_perturbation, 1}},
          {&quantity("land_fraction"), {&land_fraction, 1}}};
}

std::span<const double> ModelColumn::values_of(std::string_view name) const {
  if (name == "surface_pressure") return {&interface_pressure.back(), 1};
  if (name == "pressure_thickness") return pressure_thickness;
  if (name == "latitude") return {&latitude, 1};
  for (const auto& [one, values] : fields()) {
    if (one->name == name) return values;
  }
  return {};
}

}  // namespace geokos::atmosphere
