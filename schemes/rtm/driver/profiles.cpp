#include "profiles.hpp"

#include <algorithm>

#include "geokos/rtm/scenes.hpp"

namespace geokos::driver {

using rtm::Input;

std::shared_ptr<const io::Source> atmospheres_case(std::size_t profiles) {
  const auto scenes = std::make_shared<const rtm::Scenes>(std::min<std::size_t>(profiles, 509));
  io::Header header;
  for (std::size_t n = 0; n < rtm::input_count; ++n) {
    const rtm::ArrayInfo& info = rtm::input_infos.at(n);
    if (!rtm::Scenes::has(static_cast<Input>(n))) continue;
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
  if (instrument.options.switches.sea_surface) air_.watch_the_sea();
  for (std::size_t n = 0; n < rtm::input_count; ++n) find(static_cast<Input>(n), settings, instrument);
  air_.watch_the_ground();
  if ((width(Input::cloud_top_pressure) == 0) != (width(Input::effective_cloud_fraction) == 0))
    air_.require(width(Input::cloud_top_pressure) == 0 ? "cloud_top_pressure" : "effective_cloud_fraction");
}

void ProfileInput::find(Input input, const RtmSettings& settings, const Instrument& instrument) {
  const std::string_view name = info(input).name;
  const bool is_observation = input >= Input::observed_brightness_temperature;
  const rtm::Use use = is_observation && settings.retrieves ? rtm::Use::required : instrument.use_of(input);
  // A model's output has clouds whether or not the user wants them, so they count only under our own names.
  const bool is_cloud = input == Input::cloud_liquid_water || input == Input::cloud_top_pressure;
  if (use == rtm::Use::none || (is_cloud && use == rtm::Use::optional && !is_named(name))) return;
  if (info(input).axes[0] == rtm::Axis::channel && bind_channels(input, instrument)) return;
  if (input == Input::emissivity && !settings.emissivities.empty() && !air_.find_stored(atmosphere::quantity(name))) {
    given_emissivities_ = settings.emissivities;
  } else if (air_.provide(name)) {
    taken_.insert(input);
  } else if (input == Input::ozone && use == rtm::Use::required) {
    fail(origin(), ": it has no ozone, which channels of ", instrument.coefficients.name,
         " need; add it, name it in input.variables.ozone, or set rtm.reference_ozone = true for a mean profile");
  } else if (use == rtm::Use::required) {
    air_.require(name);
  }
}

bool ProfileInput::is_named(std::string_view name) const {
  const io::ColumnFiles& files = air_.files;
  return files.keys.variables.contains(name) || files.keys.constants.contains(name) ||
         !io::named(files.sources, name).empty();
}

std::vector<double> ProfileInput::read_background_covariance() const {
  const auto stored = air_.files.find_by_name({"background_covariance", "", Extent::column});
  if (!stored) return {};
  const io::Shape shape = stored->variable->shape();
  if (shape.size() != 2 || shape[0] != shape[1] || shape[0] == 0)
    stored->refuse(" has the shape ", io::format_shape(shape), "; expected (state, state)");
  air_.files.used.insert(stored->source->origin());
  air_.files.bound.insert("background_covariance");
  return stored->read_all();
}

/// Returns whether the files have the input with an axis of channels.
bool ProfileInput::bind_channels(Input input, const Instrument& instrument) {
  const io::ColumnFiles& files = air_.files;
  const atmosphere::Quantity& wanted = atmosphere::quantity(info(input).name);
  const auto stored = files.keys.constants.contains(wanted.name) ? std::nullopt : files.find_by_name(wanted);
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
    if (may_be_channels && found.size() == 1 && own.name.empty() && own.size > 1) {
      stored->refuse(" has ", own.size,
                     " values, which may be for the profiles or the channels; expected (profile, channel)");
    }
    if (input == Input::observed_brightness_temperature && channels.size() > 1)
      stored->refuse(" has the shape ", io::format_dimensions(found), "; expected an axis of ", channels.size(),
                     " channels too");
    return false;
  }
  if (!may_be_channels)
    stored->refuse(" has ", own.size, " channels; expected ", listed.empty() ? channels.size() : listed.size());
  if (listed.empty() && stored->source->header().find(own.name) != nullptr) {
    air_.files.warnings.push_back(concat(stored->source->origin(), ": the channels of ", stored->variable->name,
                                         " are taken in order; name the coordinate ", own.name,
                                         " channel_number to go by its values"));
  }
  axes.own = {axes.dimensions.size()};
  axes.dimensions.push_back({own.name.empty() ? "channel" : own.name, own.size});
  ByChannel& bound = by_channel_.emplace(input, ByChannel{files.bind(*stored, wanted, axes)}).first->second;
  for (const std::size_t channel : channels) {
    const std::size_t column = !listed.empty()         ? std::ranges::find(listed, channel) - listed.begin()
                               : own.size == available ? channel
                                                       : bound.columns.size();
    if (column == own.size) {
      stored->refuse(" has no value for channel ", instrument.coefficients.channels[channel].number, ", at position ",
                     channel + 1, "; expected one, or input.constants.", wanted.name);
    }
    bound.columns.push_back(column);
  }
  return true;
}

std::size_t ProfileInput::width(Input input) const {
  if (by_channel_.contains(input)) return by_channel_.at(input).columns.size();
  if (input == Input::emissivity && !given_emissivities_.empty()) return given_emissivities_.size();
  return taken_.contains(input) ? Grid{0, level_dimension().size}.rows(air_.extent_of(info(input).name)) : 0;
}

bool ProfileInput::is_stored(Input input) const {
  return air_.is_stored(info(input).name) || by_channel_.contains(input);
}

void ProfileInput::read(Input input, ItemRange profiles, double* values) const {
  if (by_channel_.contains(input)) {
    const auto& [variable, columns] = by_channel_.at(input);
    const std::size_t stored = variable.view.axes().dimensions.back().size;
    std::vector<double> all(profiles.count * stored);
    variable.read(profiles, all.data(), io::Strides::c_order({stored}));
    for (std::size_t profile = 0; profile < profiles.count; ++profile) {
      for (const std::size_t column : columns) *values++ = all[profile * stored + column];
    }
  } else if (input == Input::emissivity && !given_emissivities_.empty()) {
    for (std::size_t n = 0; n < profiles.count; ++n) values = std::ranges::copy(given_emissivities_, values).out;
  } else {
    air_.read_filled(info(input).name, profiles, values);
  }
}

}  // namespace geokos::driver
