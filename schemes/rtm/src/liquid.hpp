#pragma once
// Liquid cloud on the caller's levels, for RTTOV's kind of coefficients. A layer has the means of its two levels.

#include "geokos/core/trig.hpp"
#include "tile.hpp"

namespace geokos::rtm {

/// Adds the cloud to the rows `thicknesses`; or in `Reverse` takes their bars to those of the liquid and the
/// temperature.
template <bool Reverse, class T>
GEOKOS_OUTLINE void pass_liquid(const Call& call, const Record& record, const Tile<T>& tile, std::size_t profile) {
  using X = Dual<T, Reverse ? 1 : 0>;
  const T frequency = SeaRows<T, 1>{call.surface.channels, tile.channel}[fastem::frequency];
  const double path_per_pressure = 100 / (standard_gravity * cosine(call[Input::zenith_angle](profile)));
  const double *const pressure = record[row::pressure], *const temperature = record[row::given];
  const Strided<const double>& amounts = call[Input::cloud_liquid_water];
  const ScratchRows& rows = tile.rows;
  for (int i = 0; Reverse && i < call.levels; ++i) tile.set(rows.liquid_bar + i, 0);
  const int layers = Reverse ? record->surface_layer + 1 : call.levels - 1;
  GEOKOS_NO_UNROLL for (int i = 0; i < layers; ++i) {
    const double liquid = 0.5 * (amounts(profile, i) + amounts(profile, i + 1));
    if (liquid == 0 && !(Reverse && call.wants(Input::cloud_liquid_water))) continue;
    const double path = (pressure[i + 1] - pressure[i]) * path_per_pressure;
    const X absorption = liquid_absorption(X::along(0, 0.5 * (temperature[i] + temperature[i + 1])), frequency);
    if constexpr (Reverse) {
      const T half_bar = 0.5 * path * tile[rows.thicknesses + i];
      for (int level = i; level < i + 2; ++level) {
        tile.add(rows.liquid_bar + level, 1, half_bar * absorption.value);
        tile.add(rows.temperature_bar + level, liquid, half_bar * absorption.by[0]);
      }
    } else {
      tile.add(rows.thicknesses + i, liquid * path, absorption.value);
    }
  }
}

}  // namespace geokos::rtm
