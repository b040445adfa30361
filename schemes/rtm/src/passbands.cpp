// The passbands of microwave sounders. A channel has 1, 2 or 4 flat bands, at centre ± offset1 ± offset2.

#include <algorithm>
#include <cmath>

#include "geokos/core/error.hpp"
#include "geokos/io/text.hpp"
#include "geokos/rtm/coefficients.hpp"
#include "geokos/rtm/microwave.hpp"
#include "lines.hpp"

namespace geokos::rtm {

std::vector<double> Passband::band_centres() const {
  std::vector centres{centre};
  for (const double offset : {offset1, offset2}) {
    if (offset == 0) continue;
    std::vector<double> split;
    for (const double middle : centres) split.insert(split.end(), {middle - offset, middle + offset});
    centres = split;
  }
  return centres;
}

bool Passband::holds_oxygen_line() const {
  return std::ranges::any_of(band_centres(), [&](double middle) {
    return std::ranges::any_of(oxygen_lines,
                               [&](const Line& line) { return std::abs(1e9 * line.centre - middle) <= width / 2; });
  });
}

void check(std::span<const Passband> passbands) {
  if (passbands.empty()) fail("there are no passbands; expected at least one");
  for (std::size_t c = 0; c < passbands.size(); ++c) {
    const auto [centre, offset1, offset2, width] = passbands[c];
    const double reach = offset1 + offset2 + width / 2;
    if (std::min({offset1, offset2, width}) >= 0 && centre - reach >= 1e9 && centre + reach <= 1e12) continue;
    fail("passband ", c + 1, " reaches from ", (centre - reach) / 1e9, " to ", (centre + reach) / 1e9,
         " GHz; expected it within 1 to 1000 GHz, with no negative width or offset");
  }
}

std::vector<Passband> passbands_of(std::string_view instrument) {
  if (instrument == "amsua") {
    return {
        {23.8e9, 0, 0, 270e6},
        {31.4e9, 0, 0, 180e6},
        {50.3e9, 0, 0, 180e6},
        {52.8e9, 0, 0, 400e6},
        {53.596e9, 115e6, 0, 170e6},
        {54.4e9, 0, 0, 400e6},
        {54.94e9, 0, 0, 400e6},
        {55.5e9, 0, 0, 330e6},
        {57.290344e9, 0, 0, 330e6},
        {57.290344e9, 217e6, 0, 78e6},
        {57.290344e9, 322.2e6, 48e6, 36e6},
        {57.290344e9, 322.2e6, 22e6, 16e6},
        {57.290344e9, 322.2e6, 10e6, 8e6},
        {57.290344e9, 322.2e6, 4.5e6, 3e6},
        {89e9, 0, 0, 2000e6},
    };
  }
  if (instrument == "mhs") {
    return {
        {89e9, 0, 0, 2800e6},           {157e9, 0, 0, 2800e6},     {183.311e9, 1000e6, 0, 500e6},
        {183.311e9, 3000e6, 0, 1000e6}, {190.311e9, 0, 0, 2200e6},
    };
  }
  if (instrument == "atms") {
    return {
        {23.8e9, 0, 0, 270e6},
        {31.4e9, 0, 0, 180e6},
        {50.3e9, 0, 0, 180e6},
        {51.76e9, 0, 0, 400e6},
        {52.8e9, 0, 0, 400e6},
        {53.596e9, 115e6, 0, 170e6},
        {54.4e9, 0, 0, 400e6},
        {54.94e9, 0, 0, 400e6},
        {55.5e9, 0, 0, 330e6},
        {57.290344e9, 0, 0, 330e6},
        {57.290344e9, 217e6, 0, 78e6},
        {57.290344e9, 322.2e6, 48e6, 36e6},
        {57.290344e9, 322.2e6, 22e6, 16e6},
        {57.290344e9, 322.2e6, 10e6, 8e6},
        {57.290344e9, 322.2e6, 4.5e6, 3e6},
        {88.2e9, 0, 0, 2000e6},
        {165.5e9, 0, 0, 3000e6},
        {183.31e9, 7000e6, 0, 2000e6},
        {183.31e9, 4500e6, 0, 2000e6},
        {183.31e9, 3000e6, 0, 1000e6},
        {183.31e9, 1800e6, 0, 1000e6},
        {183.31e9, 1000e6, 0, 500e6},
    };
  }
  fail("unknown instrument ", io::quote(instrument),
       io::suggest(instrument, {instrument_names.begin(), instrument_names.end()}));
}

void append_profile(const Profiles<std::span<const double>>& profile, LevelOrder order, std::size_t channels,
                    Atmospheres& air, Views& views) {
  const double surface = profile.surface_pressure[0];
  for (std::size_t level = 0; level < air.levels; ++level) {
    const std::size_t k = order == LevelOrder::top_first ? level : air.levels - 2 - level;
    const bool is_aloft = level + 1 < air.levels && profile.pressure[k] <= surface * (1 + 1e-12);
    const bool follows_aloft = level > 0 && air.pressure.back() > surface;
    air.pressure.push_back(is_aloft ? profile.pressure[k] : follows_aloft ? air.pressure.back() : surface);
    air.temperature.push_back(is_aloft ? profile.temperature[k] : profile.surface_air_temperature[0]);
    air.specific_humidity.push_back(is_aloft ? profile.specific_humidity[k] : profile.surface_specific_humidity[0]);
  }
  views.secants.push_back(1 / std::cos(profile.zenith_angle[0]));
  views.skin_temperature.push_back(profile.skin_temperature[0]);
  for (std::size_t channel = 0; channel < channels; ++channel)
    views.emissivity.push_back(profile.emissivity[channel % profile.emissivity.size()]);
}

}  // namespace geokos::rtm
