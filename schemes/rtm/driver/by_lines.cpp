#include "results.hpp"

namespace geokos::driver {

void recompute_line_by_line(Backend backend, const Instrument& instrument, const ProfilesLayout& layout,
                            std::size_t profiles, const std::byte* input, std::byte* output) {
  std::vector<rtm::Passband> passbands;
  passbands.reserve(instrument.options.channels.size());
  for (const std::size_t channel : instrument.options.channels)
    passbands.push_back(rtm::passbands_of(instrument.built_in).at(channel));
  const LevelOrder order = instrument.options.level_order;

  std::vector<std::size_t> valid;
  rtm::Atmospheres air{layout.levels + 1};
  rtm::Views views{};
  for (std::size_t i = 0; i < profiles; ++i) {
    rtm::Status& status = layout.values<rtm::Status>(output, "status")[i];
    status.outside_limits = status.beyond_trained_angle = false;
    if (status.fault != rtm::Fault::none) continue;
    valid.push_back(i);
    rtm::Profiles<std::span<const double>> profile;
    for (std::size_t n = 0; n < rtm::input_count; ++n) {
      if (const auto* array = layout.find(rtm::input_infos.at(n).name))
        nth(profile, n) = {layout.values<const double>(input, array->info.name) + i * array->each(), array->each()};
    }
    rtm::append_profile(profile, order, passbands.size(), air, views);
  }
  const rtm::LineByLine found = run_line_by_line(backend, instrument.options.launch, passbands, air, views);

  auto* const temperatures = layout.values<double>(output, "brightness_temperature");
  auto* const to_surface = layout.values<double>(output, "surface_transmittance");
  auto* const to_levels = layout.values<double>(output, "transmittance");
  for (std::size_t path = 0; path < found.brightness_temperature.size(); ++path) {
    const std::size_t row = valid[path / passbands.size()] * passbands.size() + path % passbands.size();
    const std::span from_top(&found.transmittance[path * air.levels], air.levels);
    temperatures[row] = found.brightness_temperature[path];
    if (to_surface != nullptr) to_surface[row] = from_top.back();
    for (std::size_t k = 0; to_levels != nullptr && k < layout.levels; ++k)
      to_levels[row * layout.levels + k] = from_top[order == LevelOrder::top_first ? k : layout.levels - 1 - k];
  }
}

}  // namespace geokos::driver
