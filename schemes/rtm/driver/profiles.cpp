#include "profiles.hpp"

#include <algorithm>

#include "geokos/rtm/scenes.hpp"

namespace geokos::driver {

using rtm::Input;

std::shared_ptr<const io::Source> atmospheres_case(std::size_t profiles) {
  const auto scenes = std::make_shared<const rtm::Scenes>(std::min<std::size_t>(profiles, 509));
  io::Header header;
  for (const rtm::ArrayInfo& info : rtm::input_infos) {
    if (info.name == "carbon_dioxide") continue;
    header.variables.push_back({std::string(info.name), {{"profile", profiles}}, {{"units", std::string(info.units)}}});
    if (info.axes[0] == rtm::Axis::level) header.variables.back().dimensions.push_back({"level", scenes->levels});
  }
  const auto read = [scenes](const io::Variable& variable, const io::Box& box, double* values) {
    const std::vector<double>& all =
        (*scenes)[std::ranges::find(rtm::input_infos, variable.name, &rtm::ArrayInfo::name) - rtm::input_infos.begin()];
    for (std::size_t profile = box.start[0]; profile < box.start[0] + box.count[0]; ++profile) {
      const std::size_t scene = profile % scenes->count;
      values = box.start.size() == 2 ? std::copy_n(&all[scene * scenes->levels + box.start[1]], box.count[1], values)
                                     : std::copy_n(&all[scene], 1, values);
    }
  };
  return std::make_shared<io::GeneratedSource>("the built-in case 'atmospheres'", header, read);
}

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
    const std::size_t stored = spectral_emissivity_->view.axes().dimensions.back().size;
    std::vector<double> all(profiles.count * stored);
    spectral_emissivity_->read(profiles, all.data(), io::Strides::c_order({stored}));
    for (std::size_t profile = 0; profile < profiles.count; ++profile) {
      for (const std::size_t column : emissivity_columns_) *values++ = all[profile * stored + column];
    }
  } else if (input == Input::emissivity && !given_emissivities_.empty()) {
    for (std::size_t n = 0; n < profiles.count; ++n) values = std::ranges::copy(given_emissivities_, values).out;
  } else {
    air_.read_filled(info(input).name, profiles, values);
  }
}

}  // namespace geokos::driver
