#include "geokos/rtm/chain_rule.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

namespace geokos::rtm {
namespace {

/// The levels below the ground repeat the surface's value, which may repeat the lowest level's.
void gather_at_the_ground(const Derivations& derived, std::size_t channels, double* by_level, double* by_surface,
                          bool repeats_lowest) {
  const std::size_t levels = derived.levels, rows = derived.levels_above_ground.size() * channels;
  for (std::size_t row = 0; by_level != nullptr && row < rows; ++row) {
    const auto at = [&](std::size_t k) -> double& {
      return by_level[row * levels + (derived.order == LevelOrder::top_first ? k : levels - 1 - k)];
    };
    if (std::isnan(at(0))) continue;
    const auto lowest = static_cast<std::size_t>(std::max(derived.levels_above_ground[row / channels], 1.0)) - 1;
    double sum = by_surface != nullptr ? by_surface[row] : 0;
    for (std::size_t k = lowest + 1; k < levels; ++k) sum += std::exchange(at(k), 0);
    if (by_surface != nullptr) by_surface[row] = sum;
    if (repeats_lowest) at(lowest) += sum;
  }
}

}  // namespace

void apply_chain_rule(const Derivations& derived, std::size_t channels, const Variables<double*>& jacobians) {
  const std::size_t levels = derived.levels, rows = derived.levels_above_ground.size() * channels;
  const double* const by_skin = derived.skin_is_surface_air ? jacobians.skin_temperature : nullptr;
  for (std::size_t row = 0; by_skin != nullptr && jacobians.surface_air_temperature != nullptr && row < rows; ++row)
    jacobians.surface_air_temperature[row] +=
        by_skin[row] * (derived.skin_share_of_air.empty() ? 1 : derived.skin_share_of_air[row / channels]);

  const auto gather = std::bind_front(gather_at_the_ground, std::cref(derived), channels);
  gather(jacobians.temperature, jacobians.surface_air_temperature, derived.surface_air_is_lowest_level);
  gather(jacobians.specific_humidity, jacobians.surface_specific_humidity, derived.surface_humidity_is_lowest_level);
  for (double* const gas : {jacobians.ozone, jacobians.carbon_dioxide, jacobians.nitrous_oxide,
                            jacobians.carbon_monoxide, jacobians.methane, jacobians.cloud_liquid_water})
    gather(gas, nullptr, true);

  // At a given relative humidity, warmer air holds more vapour.
  const double* const by_humidity = derived.humidity_per_kelvin.empty() ? nullptr : jacobians.specific_humidity;
  for (std::size_t at = 0; by_humidity != nullptr && jacobians.temperature != nullptr && at < rows * levels; ++at) {
    const double slope = derived.humidity_per_kelvin[at / levels / channels * levels + at % levels];
    if (by_humidity[at] != 0) jacobians.temperature[at] += by_humidity[at] * slope;
  }
}

}  // namespace geokos::rtm
