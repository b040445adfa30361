#include "by_lines.hpp"

#include <algorithm>

namespace geokos::app {
namespace {

using rtm::Input;

/// One profile of a batch, from the top.
struct Profile {
  const ProfilesLayout& layout;
  const std::byte* buffer;
  std::size_t index;
  bool is_flipped;

  [[nodiscard]] std::size_t stored_level(std::size_t level) const {
    return is_flipped ? layout.levels - 1 - level : level;
  }
  double operator()(Input input, std::size_t i = 0) const {
    const ProfilesLayout::Place& place = *layout.inputs.at(static_cast<std::size_t>(input));
    const std::size_t own = rtm::info(input).axes[0] == rtm::Axis::level ? stored_level(i) : i;
    return reinterpret_cast<const double*>(buffer + place.offset)[index * place.each() + own % place.each()];
  }
};

/// The near-surface air becomes one more level, and takes the place of those under the surface.
void add_profile(const Profile& profile, std::size_t channels, rtm::Atmospheres& air, rtm::Views& views) {
  const double surface = profile(Input::surface_pressure);
  for (std::size_t level = 0; level < air.levels; ++level) {
    const bool is_aloft = level + 1 < air.levels && profile(Input::pressure, level) <= surface * (1 + 1e-12);
    const bool follows_aloft = level > 0 && air.pressure.back() > surface;
    air.pressure.push_back(is_aloft ? profile(Input::pressure, level) : follows_aloft ? air.pressure.back() : surface);
    air.temperature.push_back(is_aloft ? profile(Input::temperature, level) : profile(Input::surface_air_temperature));
    air.specific_humidity.push_back(is_aloft ? profile(Input::specific_humidity, level)
                                             : profile(Input::surface_specific_humidity));
  }
  views.secants.push_back(1 / std::cos(profile(Input::zenith_angle)));
  views.skin_temperature.push_back(profile(Input::skin_temperature));
  for (std::size_t channel = 0; channel < channels; ++channel)
    views.emissivity.push_back(profile(Input::emissivity, channel));
}

}  // namespace

bool is_line_by_line_output(std::size_t output) {
  const std::string name = output_name(output);
  return name == "brightness_temperature" || name.ends_with("transmittance");
}

void recompute_line_by_line(Backend backend, const Instrument& instrument, const ProfilesLayout& layout,
                            std::size_t profiles, const std::byte* input, std::byte* output) {
  std::vector<rtm::Passband> passbands;
  passbands.reserve(instrument.options.channels.size());
  for (const std::size_t channel : instrument.options.channels)
    passbands.push_back(rtm::passbands_of(instrument.built_in).at(channel));
  std::vector<Profile> valid;
  rtm::Atmospheres air{layout.levels + 1};
  rtm::Views views{};
  for (std::size_t i = 0; i < profiles; ++i) {
    rtm::Status& status = reinterpret_cast<rtm::Status*>(output)[i];
    status.outside_limits = status.beyond_trained_angle = false;
    if (status.fault != rtm::Fault::none) continue;
    add_profile(
        valid.emplace_back(Profile{layout, input, i, instrument.options.level_order == LevelOrder::ground_first}),
        passbands.size(), air, views);
  }
  const rtm::LineByLine found = run_line_by_line(backend, instrument.options.launch, passbands, air, views);
  for (std::size_t path = 0; path < found.brightness_temperature.size(); ++path) {
    const Profile& profile = valid[path / passbands.size()];
    const auto store = [&](std::string_view name, double value, std::size_t level = 0) {
      const auto& place = layout.outputs.at(std::ranges::find(rtm::result_infos, name, &rtm::ArrayInfo::name) -
                                            rtm::result_infos.begin());
      if (!place) return;
      const std::size_t row = profile.index * passbands.size() + path % passbands.size();
      reinterpret_cast<double*>(output + place->offset)[row * (place->each() / passbands.size()) + level] = value;
    };
    store("brightness_temperature", found.brightness_temperature[path]);
    store("surface_transmittance", found.transmittance[path * air.levels + layout.levels]);
    for (std::size_t level = 0; level < layout.levels; ++level)
      store("transmittance", found.transmittance[path * air.levels + level], profile.stored_level(level));
  }
}

}  // namespace geokos::app
