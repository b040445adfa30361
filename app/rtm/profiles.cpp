#include "profiles.hpp"

#include <algorithm>

#include "geokos/io/text.hpp"

namespace geokos::app {

using rtm::Input;

ProfileInput::ProfileInput(io::Sources sources, bool are_soundings, const RtmSettings& settings,
                           const Instrument& instrument)
    : air_(std::move(sources), settings.input_keys, "profile") {
  air_.is_model_output |= are_soundings;
  if (level_dimension().size < 2) air_.files.temperature.refuse(" has one level; expected at least 2");
  for (std::size_t n = 0; n < rtm::input_count; ++n) {
    const auto input = static_cast<Input>(n);
    const std::string_view name = info(input).name;
    if (input == Input::emissivity && bind_spectral_emissivity(instrument)) continue;
    if (input == Input::emissivity && !settings.emissivities.empty() && !air_.find_stored(atmosphere::quantity(name))) {
      given_emissivities_ = settings.emissivities;
    } else if (!air_.provide(name) && !is_optional(input)) {
      air_.require(name);
    }
  }
  air_.watch_the_ground();
}

/// Returns whether the files have an emissivity with an axis of channels.
bool ProfileInput::bind_spectral_emissivity(const Instrument& instrument) {
  const io::ColumnFiles& files = air_.files;
  const atmosphere::Quantity& emissivity = atmosphere::quantity("emissivity");
  const auto stored = files.keys.constants.contains("emissivity") ? std::nullopt : files.find_by_name(emissivity);
  if (!stored || stored->variable->dimensions.empty()) return false;
  const std::vector<io::Dimension>& found = stored->variable->dimensions;
  const auto named = std::ranges::find(found, "channel", [](const auto& one) { return io::to_lower(one.name); });
  const io::Dimension& own = named == found.end() ? found.back() : *named;
  const std::vector<std::size_t>&channels = instrument.options.channels, &listed = instrument.listed;
  const std::size_t available = instrument.coefficients.channels.size();
  const bool may_be_channels =
      listed.empty() ? own.size == available || own.size == channels.size() : own.size == listed.size();
  io::ItemAxes axes = files.axes.of(Extent::column);
  if (named == found.end() && io::ItemView::of(*stored->variable, axes, files.axes.layers.dimensions)) {
    if (may_be_channels && found.size() == 1 && own.name.empty() && own.size > 1)
      stored->refuse(" has ", own.size,
                     " values, which may be for the profiles or the channels; expected (profile, channel)");
    return false;
  }
  if (!may_be_channels)
    stored->refuse(" has ", own.size, " channels; expected ", listed.empty() ? channels.size() : listed.size());
  axes.own = {axes.dimensions.size()};
  axes.dimensions.push_back({own.name.empty() ? "channel" : own.name, own.size});
  spectral_emissivity_ = files.bind(*stored, emissivity, axes);
  for (const std::size_t channel : channels) {
    const std::size_t column = !listed.empty()         ? std::ranges::find(listed, channel) - listed.begin()
                               : own.size == available ? channel
                                                       : emissivity_columns_.size();
    if (column == own.size) {
      stored->refuse(" has no value for channel ", instrument.coefficients.channels[channel].number, ", at position ",
                     channel + 1, "; set input.constants.emissivity");
    }
    emissivity_columns_.push_back(column);
  }
  return true;
}

std::size_t ProfileInput::width(Input input) const {
  if (input == Input::emissivity && spectral_emissivity_) return emissivity_columns_.size();
  if (input == Input::emissivity && !given_emissivities_.empty()) return given_emissivities_.size();
  return !air_.has(info(input).name) ? 0 : info(input).axes[0] == rtm::Axis::level ? level_dimension().size : 1;
}

bool ProfileInput::is_stored(Input input) const {
  return air_.is_stored(info(input).name) || (input == Input::emissivity && spectral_emissivity_);
}

void ProfileInput::read(Input input, ItemRange profiles, double* values) const {
  if (input == Input::emissivity && spectral_emissivity_) {
    read_spectral_emissivity(profiles, values);
    return;
  }
  if (input == Input::emissivity && !given_emissivities_.empty()) {
    for (std::size_t n = 0; n < profiles.count; ++n) values = std::ranges::copy(given_emissivities_, values).out;
    return;
  }
  air_.read(info(input).name, profiles, values, io::Strides::c_order({width(input)}));
  if (info(input).axes[0] == rtm::Axis::level && input != Input::pressure) fill_below_ground(input, profiles, values);
  if (!air_.is_model_output || info(input).units != "kg kg-1") return;
  constexpr double trace = 1e-10;  // a gas may not be 0
  std::replace_if(
      values, values + profiles.count * width(input), [](double gas) { return gas >= 0 && gas < trace; }, trace);
}

void ProfileInput::read_spectral_emissivity(ItemRange profiles, double* values) const {
  const std::size_t stored = spectral_emissivity_->view.axes().dimensions.back().size;
  std::vector<double> all(profiles.count * stored);
  spectral_emissivity_->read(profiles, all.data(), io::Strides::c_order({stored}));
  for (std::size_t profile = 0; profile < profiles.count; ++profile) {
    for (const std::size_t column : emissivity_columns_) *values++ = all[profile * stored + column];
  }
}

/// Interpolation reaches below the surface, where a model's values are made up or missing. They become the surface's.
void ProfileInput::fill_below_ground(Input input, ItemRange profiles, double* values) const {
  const std::size_t levels = level_dimension().size;
  const auto at = [&](std::size_t profile, std::size_t k) -> double& {
    return values[profile * levels + (air_.order == LevelOrder::top_first ? k : levels - 1 - k)];
  };
  const auto is_unfit = [&](double value) { return air_.is_model_output || std::isnan(value); };
  std::size_t first = 0;
  while (first < profiles.count && !is_unfit(at(first, levels - 1))) ++first;
  if (first == profiles.count) return;

  const std::span<const double> above_ground = air_.read_levels_above_ground(profiles);
  const bool has_surface = input == Input::temperature || input == Input::specific_humidity;
  std::vector<double> surface(profiles.count);
  if (has_surface)
    air_.read(input == Input::temperature ? "surface_air_temperature" : "surface_specific_humidity", profiles,
              surface.data(), {});
  for (std::size_t profile = first; profile < profiles.count; ++profile) {
    for (auto k = static_cast<std::size_t>(std::max(above_ground[profile], 1.0)); k < levels; ++k) {
      if (is_unfit(at(profile, k))) at(profile, k) = has_surface ? surface[profile] : at(profile, k - 1);
    }
  }
}

}  // namespace geokos::app
