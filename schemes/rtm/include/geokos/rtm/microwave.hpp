#pragma once
// Clear air in the microwave, line by line: Recommendation ITU-R P.676-13, Annex 1. These take and give host arrays;
// they allocate, and wait for `exec`.

#include <string_view>

#include "geokos/rtm/atmospheres.hpp"
#include "geokos/rtm/fields.hpp"

namespace geokos::rtm {

/// [Hz] 1, 2 or 4 flat bands of this width, at centre ± offset1 ± offset2. An offset of 0 adds none.
struct Passband {
  double centre, offset1, offset2, width;

  [[nodiscard]] std::vector<double> band_centres() const;
  /// Then the model lacks the Zeeman and Doppler broadening that matter above the stratosphere.
  [[nodiscard]] bool holds_oxygen_line() const;
};

/// Throws unless each lies between 1 and 1000 GHz.
void check(std::span<const Passband> passbands);

/// The nominal passbands of one of `instrument_names`.
std::vector<Passband> passbands_of(std::string_view instrument);

/// The air at one point.
struct AirState {
  double pressure, vapour_pressure, temperature;  ///< [Pa] of all the air, [Pa], [K]
};

/// [m-1] (state, frequency)
struct Absorption {
  std::vector<double> dry_air, water_vapour;
};

/// [Hz] The Recommendation's allowance for Zeeman splitting. It distorts the line wings that the highest channels see.
inline constexpr double itu_zeeman_width = 1.5e6;

template <class Exec>
Absorption absorption(const Exec& exec, std::span<const AirState> states, std::span<const double> frequencies,
                      double zeeman_width = 0, const Launch& launch = {});

/// Plane-parallel paths through atmospheres that end at the surface. Levels may coincide.
struct Views {
  std::vector<double> secants;             ///< (profile, view)
  std::vector<double> skin_temperature{};  ///< [K] (profile); without it there are no brightness temperatures
  std::vector<double> emissivity{};        ///< (profile, channel)
  int sublayers = 4;
};

/// Appends one profile of the fast model, seen at its own angle. The near-surface air becomes one more level, and takes
/// the place of those under the surface, so `air` has a level more than the profile. An emissivity may be shared.
void append_profile(const Profiles<std::span<const double>>& profile, LevelOrder order, std::size_t channels,
                    Atmospheres& air, Views& views);

/// Means over 16 frequencies in each band.
struct LineByLine {
  std::vector<double> brightness_temperature;  ///< [K] (profile, view, channel)
  std::vector<double> transmittance;           ///< (profile, view, channel, level)
};

template <class Exec>
LineByLine line_by_line(const Exec& exec, std::span<const Passband> passbands, const Atmospheres& atmospheres,
                        const Views& views, const Launch& launch = {});

}  // namespace geokos::rtm
