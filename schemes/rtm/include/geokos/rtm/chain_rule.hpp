// A model's output lacks some inputs, which are then derived from others. By the chain rule, the Jacobian by such a
// source x gains that by the derived input y: dT/dx += dT/dy dy/dx.
#pragma once

#include <span>

#include "geokos/rtm/fields.hpp"

namespace geokos::rtm {

/// How the inputs of some profiles were derived. Levels below the ground repeat the surface's value.
struct Derivations {
  std::size_t levels;
  LevelOrder order;
  std::span<const double> levels_above_ground;  ///< (profile)
  bool skin_is_surface_air, surface_air_is_lowest_level, surface_humidity_is_lowest_level;
  /// (profile, level) [kg kg-1 K-1] at a fixed relative humidity; empty unless the humidity comes from that.
  std::span<const double> humidity_per_kelvin{};
  /// (profile) The share that the surface air has in the skin temperature; empty if it is all or nothing.
  std::span<const double> skin_share_of_air{};
};

/// The Jacobians are (profile, channel) or (profile, channel, level), in C order. Those not computed are null.
void apply_chain_rule(const Derivations& derived, std::size_t channels, const Variables<double*>& jacobians);

}  // namespace geokos::rtm
