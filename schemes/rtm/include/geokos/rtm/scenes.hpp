#pragma once
// Generated inputs of the radiative transfer model.

#include "geokos/rtm/coefficients.hpp"
#include "geokos/rtm/fields.hpp"

namespace geokos::rtm {

/// Each profile has its own 101 levels, surface, wind and angle, and one emissivity for all channels.
struct Scenes {
  std::size_t count, levels;
  Profiles<std::vector<double>> arrays;  ///< (profile) or (profile, level); the inputs that it lacks are empty

  explicit Scenes(std::size_t profiles);
  [[nodiscard]] static bool has(Input input) {
    return !is_optional(input) || input == Input::ozone || input == Input::surface_eastward_wind ||
           input == Input::surface_northward_wind;
  }
  [[nodiscard]] const std::vector<double>& operator[](std::size_t input) const { return nth(arrays, input); }
};

inline constexpr std::size_t iasi_channels = 8461;

/// Made-up coefficients with 101 levels and 36 predictors, from 645 to 2760 cm-1. Their optical depths span those of a
/// real spectrum, but they describe no instrument.
Coefficients synthetic_hyperspectral(std::size_t channels = iasi_channels);

}  // namespace geokos::rtm
