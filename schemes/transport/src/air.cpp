#include "geokos/transport/air.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "geokos/core/compensated_sum.hpp"
#include "geokos/core/constants.hpp"
#include "geokos/core/error.hpp"
#include "geokos/transport/levels.hpp"

namespace geokos::transport {

std::vector<double> Air::interfaces(std::size_t cell, Values mass) const {
  std::vector<double> pressures{levels.a[0]};
  for (std::size_t i = cell; i < mass.size(); i += areas.size())
    pressures.push_back(pressures.back() + mass[i] * gravity / areas[cell]);
  return pressures;
}

std::vector<double> Air::exchange_rates(Values mass, Values diffusivity, Values temperature) const {
  const std::size_t cells = areas.size();
  const auto at = [](Values values, std::size_t i) { return values[values.size() == 1 ? 0 : i]; };
  std::vector<double> rates(mass.size()), pressure(cells, levels.a.front());
  for (std::size_t i = 0; i + cells < mass.size(); ++i) {
    const double area = areas[i % cells];
    pressure[i % cells] += gravity * mass[i] / area;
    const double density = 2 * pressure[i % cells] /
                           (Constants().dry_air_gas_constant * (at(temperature, i) + at(temperature, i + cells)));
    const double distance = (mass[i] + mass[i + cells]) / 2 / (area * density);
    rates[i] = density * at(diffusivity, i) * area / distance;
  }
  return rates;
}

void Air::add_deposition(Values velocity, Values mass, Values temperature, std::span<double> rates) const {
  for (std::size_t cell = 0, i = mass.size() - areas.size(); cell < velocity.size(); ++cell, ++i) {
    const double density = interfaces(cell, mass).back() /
                           (Constants().dry_air_gas_constant * (temperature.empty() ? 288 : temperature[i]));
    rates[i] += velocity[cell] * density * areas[cell] / mass[i];
  }
}

std::vector<double> Air::interpolate(const Levels& places, bool are_layers, Values values, Values mass) const {
  const std::size_t cells = areas.size();
  std::vector<double> found(mass.size());
  Profile profile;
  for (std::size_t cell = 0; cell < cells; ++cell) {
    const std::vector<double> own = interfaces(cell, mass);
    profile.clear();
    for (std::size_t k = 0; k < values.size() / cells; ++k) {
      const double value = values[k * cells + cell];
      if (std::isnan(value)) continue;
      profile.push_back({places.pressure(k, own.back()), value});
      if (are_layers) profile.push_back({places.pressure(k + 1, own.back()), value});
    }
    for (std::size_t k = 0; k < levels.count(); ++k) {
      const double top = own[k], bottom = own[k + 1];
      const double halfway_up = top > 0 ? std::sqrt(top * bottom) : bottom / 2;
      found[k * cells + cell] = are_layers ? mean_between(profile, top, bottom) : value_at(profile, halfway_up);
    }
  }
  return found;
}

std::vector<double> Air::spread(const Levels& places, bool are_layers, Values amounts, Values mass) const {
  const std::size_t cells = areas.size();
  std::vector<double> found(mass.size()), column(levels.count());
  for (std::size_t cell = 0; cell < cells; ++cell) {
    const std::vector<double> own = interfaces(cell, mass);
    std::ranges::fill(column, 0);
    for (std::size_t k = 0; k < amounts.size() / cells; ++k) {
      spread_between(amounts[k * cells + cell], places.pressure(k, own.back()),
                     places.pressure(are_layers ? k + 1 : k, own.back()), own, column);
    }
    for (std::size_t k = 0; k < column.size(); ++k) found[k * cells + cell] = column[k];
  }
  return found;
}

double Air::restore_total(std::vector<double>& mass, double total) const {
  const double shift = (total - total_of(mass)) / total_of(areas);
  for (std::size_t i = 0; i < mass.size(); ++i) {
    const std::size_t k = i / areas.size();
    mass[i] += shift * areas[i % areas.size()] * (levels.b[k + 1] - levels.b[k]) / levels.b.back();
  }
  return shift * gravity;
}

double total_of(Values values) {
  CompensatedSum sum;
  for (const double value : values) sum += value;
  return sum.value();
}

std::vector<double> air_loads(const Levels& levels, Values surface_pressure, Values share, double gravity) {
  const std::size_t points = surface_pressure.size();
  std::vector<double> loads(share.size());
  for (std::size_t i = 0; i < loads.size(); ++i)
    loads[i] = share[i] * levels.thickness(i / points, surface_pressure[i % points]) / gravity;
  return loads;
}

void apply_transfers(const Globe& globe, const Transfers& transfers, std::vector<double>& mass) {
  const std::vector<double> gain = horizontal_gain(globe, transfers);
  const std::size_t cells = globe.cells();
  for (std::size_t i = 0; i < mass.size(); ++i)
    mass[i] += gain[i] + ((i < cells ? 0 : transfers.z[i - cells]) - transfers.z[i]);
}

void add_emissions(Values rates, double seconds, Values mass, std::span<double> ratios) {
  for (std::size_t i = 0; i < ratios.size(); ++i) ratios[i] += seconds * rates[i] / mass[i];
}

std::vector<double> from_pressure_levels(const Levels& levels, bool at_bottoms, Values pressures, Values given,
                                         Values surface_pressure) {
  const std::size_t points = given.size() / pressures.size();
  std::vector<double> values(levels.count() * points);
  Profile column;
  for (std::size_t i = 0; i < points; ++i) {
    column.clear();
    for (std::size_t k = 0; k < pressures.size(); ++k) {
      if (pressures[k] <= surface_pressure[i] && !std::isnan(given[k * points + i]))
        column.push_back({pressures[k], given[k * points + i]});
    }
    std::ranges::sort(column);
    for (std::size_t k = 0; k < levels.count(); ++k) {
      const double bottom = levels.pressure(k + 1, surface_pressure[i]);
      values[k * points + i] =
          value_at(column, at_bottoms ? bottom : bottom - levels.thickness(k, surface_pressure[i]) / 2);
    }
  }
  return values;
}

double trapezoid_weight(Values times, std::size_t n) {
  const double span = times[std::min(n + 1, times.size() - 1)] - times[std::max<std::size_t>(n, 1) - 1];
  return span / 2 / (times.back() - times.front());
}

void integrate_over_height(const Levels& levels, Values surface_pressure, Values temperature,
                           std::span<double> values) {
  constexpr double height_per_kelvin = 29.27;  // [m K-1] dry air's gas constant over gravity
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::size_t k = i / surface_pressure.size();
    const double ground = surface_pressure[i % surface_pressure.size()], thickness = levels.thickness(k, ground);
    values[i] *= height_per_kelvin * temperature[i] * thickness / (levels.pressure(k, ground) + thickness / 2);
  }
}

Levels fit_hybrid_levels(Values surface_pressure, Values thickness, const std::string& origin) {
  const std::size_t points = surface_pressure.size(), count = thickness.size() / points;
  Levels levels{std::vector<double>(count + 1), std::vector<double>(count + 1)};
  const double mean =
      std::accumulate(surface_pressure.begin(), surface_pressure.end(), 0.0) / static_cast<double>(points);
  levels.b[count] = 1;
  for (std::size_t k = count; k-- > 0;) {
    double variance = 0, covariance = 0, layer = 0;
    for (std::size_t i = 0; i < points; ++i) {
      variance += (surface_pressure[i] - mean) * (surface_pressure[i] - mean);
      covariance += (surface_pressure[i] - mean) * thickness[k * points + i];
      layer += thickness[k * points + i] / static_cast<double>(points);
    }
    if (variance < static_cast<double>(points))
      fail(
          "the surface pressure is all but uniform, so no levels can be fitted; expected input.hybrid_a and "
          "input.hybrid_b");
    levels.b[k] = levels.b[k + 1] - covariance / variance;
    levels.a[k] = levels.a[k + 1] - (layer - covariance / variance * mean);
  }
  // Near the top, rounding in the lower layers would swamp the thin ones, so those are summed from above.
  std::size_t fixed = 0;
  while (std::abs(levels.b[fixed + 1] - levels.b[0]) < 1e-7 && fixed + 1 < count) ++fixed;
  if (std::abs(levels.b[0]) > 0.01)
    fail(origin, " adds up to ", 1 - levels.b[0],
         " of each change of the surface pressure; expected 1, or input.hybrid_a and input.hybrid_b");
  const double top = std::max(levels.pressure(0, mean), 0.0) - levels.pressure(0, mean);
  for (std::size_t k = 0; k <= fixed; ++k)
    std::tie(levels.a[k], levels.b[k]) = std::pair(levels.pressure(k, mean) + top, 0.0);
  return levels;
}

TracerTotals tracer_totals(std::size_t cells, Values mass, Values ratios, const Total& total) {
  std::vector<double> means(cells), column_air(cells), sizes(cells);
  for (std::size_t i = 0, cell = 0; i < mass.size(); ++i, cell = cell + 1 == cells ? 0 : cell + 1) {
    means[cell] += mass[i] * ratios[i];
    column_air[cell] += mass[i];
    sizes[cell] += mass[i] * std::abs(ratios[i]);
  }
  const double whole = total(means), absolute = total(sizes);
  std::ranges::transform(means, column_air, means.begin(), std::divides<>());
  return {std::move(means), whole, absolute};
}

ErrorNorms error_norms(Values mass, Values ratios, Values exact, std::size_t cells, const Total& total) {
  std::array<std::vector<double>, 4> sums;
  for (std::vector<double>& each : sums) each.resize(cells);
  double largest = 0;
  for (std::size_t i = 0; i < exact.size(); ++i) {
    const double error = std::abs(ratios[i] - exact[i]);
    const std::array parts{error, std::abs(exact[i]), error * error, exact[i] * exact[i]};
    for (std::size_t n = 0; n < parts.size(); ++n) sums.at(n)[i % cells] += mass[i] * parts.at(n);
    largest = std::max(largest, error);
  }
  const auto [errors, values, squared_errors, squared_values] =
      std::array{total(sums[0]), total(sums[1]), total(sums[2]), total(sums[3])};
  return {errors == 0 ? 0 : errors / values, squared_errors == 0 ? 0 : std::sqrt(squared_errors / squared_values),
          largest};
}

}  // namespace geokos::transport
