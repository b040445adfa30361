#pragma once
// Finds the first bad value among a profile's inputs.

#include "arrays.hpp"
#include "constants.hpp"
#include "geokos/core/team.hpp"

namespace geokos::rtm {

/// [ppmv of dry air] that are accepted. The bounds are RTTOV's.
inline constexpr double least_gas = 1e-11, most_water = 6e5, most_trace_gas = 1000;
/// An angle on its bound, converted from degrees in single precision, may lie this factor beyond it.
inline constexpr double angle_rounding = 1 + 1e-7;

/// With zeros in its padding, because statuses are copied to the caller as bytes.
GEOKOS_INLINE void store_status(const Status& from, Status& to) {
  memset(static_cast<void*>(&to), 0, sizeof(Status));
  to.fault = from.fault, to.input = from.input, to.index = from.index;
  to.found = from.found, to.least = from.least, to.greatest = from.greatest;
  to.beyond_trained_angle = from.beyond_trained_angle, to.surface_below_levels = from.surface_below_levels;
}

/// Keeps the first fault among the values that fall to one member of a team.
template <class Team>
struct RangeChecks {
  const Team& team;
  const Arrays& call;
  std::size_t profile;
  Status status{};

  GEOKOS_INLINE void fail(const Status& fault) {
    if (status.fault == Fault::none) status = fault;
  }

  /// `count` is 0 for an input that has one value.
  template <class ValueAt>
  GEOKOS_INLINE void require(Input input, int count, const ValueAt& value_at, double least, double greatest) {
    for (int i = team.rank(); i < (count > 0 ? count : 1) && status.fault == Fault::none; i += team.size()) {
      const double value = value_at(i);
      if (value >= least && value <= greatest) continue;
      const double given = call[input](profile, i);
      const bool is_finite = std::abs(given) < HUGE_VAL;
      status = {is_finite ? Fault::out_of_range : Fault::not_finite,
                input,
                count > 0 ? i : -1,
                is_finite ? value : given,
                least,
                greatest};
    }
  }
  GEOKOS_INLINE void require(Input input, int count, double least, double greatest) {
    require(input, count, [&](int i) { return call[input](profile, i); }, least, greatest);
  }
  GEOKOS_INLINE void require_if_given(Input input, double least, double greatest) {
    if (call[input]) require(input, 0, least, greatest);
  }

  GEOKOS_INLINE void require_surface_pressure() {
    require(Input::surface_pressure, 0, 400e2, 1100e2);
    const double surface = call[Input::surface_pressure](profile), top = call[Input::pressure](profile, 0);
    if (surface <= top) fail({Fault::surface_above_top, Input::surface_pressure, -1, surface, top});
  }

  /// The status, with its level in the caller's order.
  [[nodiscard]] GEOKOS_INLINE Status verdict() const {
    Status found = status;
    const bool is_of_channel =
        found.input == Input::emissivity || found.input >= Input::observed_brightness_temperature;
    if (call.levels_are_flipped && found.index >= 0 && !is_of_channel)
      found.index = call.levels - (found.input == Input::interface_pressure ? 0 : 1) - found.index;
    return found;
  }
};

}  // namespace geokos::rtm
