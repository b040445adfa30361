// Interfaces, heights and the boundary layer of columns, whose levels run from the top. Heights are hydrostatic: a
// layer's thickness is (Rd Tv / g) dp / p, with the virtual temperature Tv = T (1 + 0.608 q). The boundary layer ends
// where the virtual potential temperature is 0.5 K above that of the lowest layer.

#include "geokos/atmosphere/diagnostics.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "geokos/core/constants.hpp"

namespace geokos::atmosphere {
namespace {

constexpr Constants earth;

double virtual_temperature(double temperature, double humidity) { return temperature * (1 + 0.608 * humidity); }

}  // namespace

void count_levels_above_ground(Rows pressure, std::span<const double> surface_pressure, std::span<double> counts) {
  std::ranges::fill(counts, 0);
  for (std::size_t k = 0; k < pressure.rows; ++k) {
    const auto level = pressure[k];
    for (std::size_t i = 0; i < counts.size(); ++i) counts[i] += level[i] > surface_pressure[i] ? 0 : 1;
  }
}

void find_interfaces(Rows pressure, std::span<const double> surface_pressure, NewRows interface_pressure) {
  std::ranges::copy(surface_pressure, interface_pressure[pressure.rows].begin());
  for (std::size_t k = 1; k < pressure.rows; ++k) {
    const auto above = pressure[k - 1], below = pressure[k];
    const auto between = interface_pressure[k];
    for (std::size_t i = 0; i < pressure.columns; ++i)
      between[i] = below[i] > surface_pressure[i] ? surface_pressure[i] : 0.5 * (above[i] + below[i]);
  }
  for (std::size_t i = 0; i < pressure.columns; ++i)
    interface_pressure[0][i] = std::max(0.0, 2 * pressure[0][i] - interface_pressure[1][i]);
}

void sum_thicknesses(Rows thickness, std::span<const double> surface_pressure, NewRows interface_pressure) {
  std::ranges::copy(surface_pressure, interface_pressure[thickness.rows].begin());
  for (std::size_t k = thickness.rows; k-- > 0;)
    std::ranges::transform(interface_pressure[k + 1], thickness[k], interface_pressure[k].begin(), std::minus<>());
  // The rounding of the lower layers can exceed the pressure at the top.
  for (double& top : interface_pressure[0]) top = top < 0 && top > -1 ? 0 : top;
}

void find_lowest_pressure(Rows pressure, Rows temperature, std::span<double> lowest) {
  std::ranges::fill(lowest, NAN);
  for (std::size_t k = 0; k < pressure.rows; ++k) {
    for (std::size_t i = 0; i < lowest.size(); ++i)
      lowest[i] = std::isnan(temperature[k][i]) ? lowest[i] : std::fmax(lowest[i], pressure[k][i]);
  }
}

void find_interface_heights(const AirRows& air, NewRows interface_height) {
  std::ranges::fill(interface_height[air.pressure.rows], 0);
  for (std::size_t k = air.pressure.rows; k-- > 0;) {
    const auto top = air.interface_pressure[k], base = air.interface_pressure[k + 1], pressure = air.pressure[k];
    const auto temperature = air.temperature[k], humidity = air.humidity[k];
    const auto below = interface_height[k + 1], above = interface_height[k];
    for (std::size_t i = 0; i < pressure.size(); ++i) {
      const double scale_height =
          earth.dry_air_gas_constant / earth.gravity * virtual_temperature(temperature[i], humidity[i]);
      const double thickness = scale_height * (base[i] - top[i]) / pressure[i];
      // A bad layer counts as 1 m thick. Otherwise the heights above it would be reported in place of its bad value.
      above[i] = below[i] + (base[i] == top[i] ? 0 : thickness > 0 && thickness < 1e5 ? thickness : 1);
    }
  }
}

void find_heights(Rows pressure, Rows interface_pressure, Rows interface_height, NewRows height) {
  for (std::size_t k = 0; k < pressure.rows; ++k) {
    const auto top = interface_pressure[k], base = interface_pressure[k + 1], level = pressure[k];
    const auto above = interface_height[k], below = interface_height[k + 1];
    const auto found = height[k];
    for (std::size_t i = 0; i < level.size(); ++i) {
      const double share = (base[i] - level[i]) / (base[i] - top[i]);
      found[i] = below[i] + (share > 0 && share <= 1 ? share : 0) * (above[i] - below[i]);
    }
  }
}

void find_boundary_layer(const AirRows& air, Rows height, std::span<double> depth) {
  for (std::size_t i = 0; i < depth.size(); ++i) {
    const auto potential_temperature = [&](std::size_t k) {
      return virtual_temperature(air.temperature[k][i], air.humidity[k][i]) *
             std::pow(1e5 / air.pressure[k][i], earth.dry_air_gas_constant / earth.dry_air_heat_capacity);
    };
    std::size_t k = height.rows - 1;
    while (k > 0 && air.interface_pressure[k][i] == air.interface_pressure[k + 1][i]) --k;
    double here = potential_temperature(k), above = here;
    const double top = here + 0.5;
    for (; k > 0 && (above = potential_temperature(k - 1)) < top; --k) here = above;
    const double share = (top - here) / (above - here);
    depth[i] = k > 0 && std::isfinite(share) ? std::lerp(height[k][i], height[k - 1][i], share) : height[k][i];
  }
}

}  // namespace geokos::atmosphere
