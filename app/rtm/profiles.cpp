#include "profiles.hpp"

#include <algorithm>

#include "geokos/core/error.hpp"
#include "geokos/io/items.hpp"

namespace geokos::app {

using rtm::Input;

std::optional<std::vector<std::size_t>> stored_channels(const io::Source& source, std::size_t available) {
  const io::Variable* variable = source.header().find("channel");
  if (variable == nullptr) return std::nullopt;
  if (variable->dimensions.size() > 1 || io::element_count(variable->shape()) - 1 >= 1'000'000)
    fail(source.origin(), ": channel has the shape ", io::format_dimensions(variable->dimensions),
         "; expected a list of positions");
  std::vector<std::size_t> channels;
  for (const double position : source.read_all(*variable)) {
    if (!(position >= 1 && position <= static_cast<double>(available) && position == std::floor(position))) {
      fail(source.origin(), ": channel holds ", position,
           "; expected a position among the coefficients' channels, from 1 to ", available,
           ", which need not be the instrument's own number");
    }
    channels.push_back(static_cast<std::size_t>(position) - 1);
  }
  return channels;
}

ProfileInput::ProfileInput(std::shared_ptr<const io::Source> source, const RtmSettings& settings,
                           const std::vector<std::size_t>& channels, std::size_t available)
    : source_(std::move(source)) {
  for (std::size_t n = 0; n < rtm::input_count; ++n) open(static_cast<Input>(n), settings);
  const io::Variable& temperature = *(*this)[Input::temperature].variable;
  if (temperature.dimensions.empty() || temperature.dimensions.back().size < 2) {
    fail(source_->origin(), ": ", temperature.name, " has the shape ", io::format_dimensions(temperature.dimensions),
         "; expected (profile, level), with at least 2 levels");
  }
  items_.assign(temperature.dimensions.begin(), temperature.dimensions.end() - 1);
  level_ = temperature.dimensions.back();
  for (std::size_t n = 0; n < rtm::input_count; ++n) find_axes(static_cast<Input>(n), stored_.at(n));
  for (std::size_t axis = 0; axis < items_.size(); ++axis) {
    item_shape_.push_back(items_[axis].size);
    if (items_[axis].name.empty()) items_[axis].name = items_.size() == 1 ? "profile" : concat("axis", axis);
  }
  if (level_.name.empty()) level_.name = "level";
  find_emissivity_columns(channels, available);
  find_level_order();
}

void ProfileInput::open(Input input, const RtmSettings& settings) {
  const rtm::ArrayInfo& info = rtm::info(input);
  const std::string ours(info.name);
  Stored& stored = stored_.at(static_cast<std::size_t>(input));
  if (settings.constants.contains(input)) {
    stored.constant = settings.constants.at(input);
    return;
  }
  const bool is_renamed = settings.variables.contains(ours);
  if (!is_renamed && source_->header().find(ours) == nullptr) {
    if (is_optional(input)) return;
    if (info.axes[0] != rtm::Axis::level)
      fail(source_->origin(), ": it has no ", ours, "; expected that variable, input.variables.", ours,
           " or input.constants.", ours);
  }
  stored.variable = &io::require_input(*source_, ours, is_renamed ? settings.variables.at(ours) : ours);
  const std::string units = stored.variable->attributes.text("units").value_or("");
  // A small angle in degrees would pass for one in radians.
  const auto to_si = units.empty() && info.units != "rad" ? io::Conversion{} : io::conversion(units, info.units);
  if (!to_si) {
    fail(source_->origin(), ": ", stored.variable->name,
         units.empty() ? " has no units" : concat(" has the units '", units, "'"), "; expected ",
         io::convertible_units(info.units));
  }
  stored.to_si = *to_si;
}

void ProfileInput::find_axes(Input input, Stored& stored) const {
  if (stored.variable == nullptr) return;
  const std::vector<io::Dimension>& found = stored.variable->dimensions;
  const std::vector<io::Dimension>& all = (*this)[Input::temperature].variable->dimensions;
  const auto fits = [&](const io::Dimension& a, const io::Dimension& b) { return io::stands_for(a, b, all); };
  const rtm::Axis own = rtm::info(input).axes[0];
  const auto matches = [&](bool with_items, bool with_own) {
    const std::size_t items = with_items ? items_.size() : 0;
    if (found.size() != items + (with_own ? 1 : 0) || !std::equal(items_.begin(), items_.begin() + items, found.begin(),
                                                                  [&](auto& a, auto& b) { return fits(b, a); }))
      return false;
    if (own != rtm::Axis::channel)
      return with_own ? own == rtm::Axis::level && fits(found.back(), level_) : own == rtm::Axis::none;
    return !with_own || found.back().name.empty() ||
           std::ranges::count(all, found.back().name, &io::Dimension::name) == 0;
  };
  for (const auto& [with_items, with_own] : {std::pair(true, true), {true, false}, {false, true}, {false, false}}) {
    const bool names_channels = found.size() == 1 && found[0].name == "channel";
    if (!matches(with_items, with_own) || (names_channels && !with_own)) continue;
    std::tie(stored.has_items, stored.has_own_axis) = std::pair(with_items, with_own);
    return;
  }
  fail(source_->origin(), ": ", stored.variable->name, " has the shape ", io::format_dimensions(found), "; expected ",
       io::format_dimensions(own == rtm::Axis::level ? all : items_),
       own == rtm::Axis::channel ? ", with or without an axis of channels" : "",
       ", where the temperature's last axis is the levels");
}

void ProfileInput::find_emissivity_columns(const std::vector<std::size_t>& channels, std::size_t available) {
  const Stored& stored = (*this)[Input::emissivity];
  if (stored.variable == nullptr || stored.variable->dimensions.empty()) return;
  const io::Dimension& last = stored.variable->dimensions.back();
  const auto listed = stored_channels(*source_, available);
  const bool may_be_channels =
      listed ? last.size == listed->size() : last.size == available || last.size == channels.size();
  const std::string name = concat(source_->origin(), ": ", stored.variable->name);
  if (!stored.has_own_axis) {
    if (may_be_channels && items_.size() == 1 && last.name.empty() && last.size > 1)
      fail(name, " has ", last.size,
           " values, which may be for the profiles or the channels; expected (profile, channel)");
    return;
  }
  if (!may_be_channels)
    fail(name, " has ", last.size, " channels; expected ", listed ? listed->size() : channels.size());
  for (const std::size_t channel : channels) {
    const std::size_t column = listed                   ? std::ranges::find(*listed, channel) - listed->begin()
                               : last.size == available ? channel
                                                        : emissivity_columns_.size();
    if (column == last.size)
      fail(name, " has no value for the channel at position ", channel + 1, "; set input.constants.emissivity");
    emissivity_columns_.push_back(column);
  }
}

/// By a vote of profiles spread through the file, so that no bad one decides.
void ProfileInput::find_level_order() {
  const std::size_t samples = std::min<std::size_t>(profiles(), 15);
  std::vector<double> pressure(level_.size);
  int votes = 0;
  std::size_t too_thin = 0;
  for (std::size_t i = 0; i < samples; ++i) {
    read(Input::pressure, {ItemRange{0, profiles()}.piece(i, samples).first, 1}, pressure.data());
    too_thin += std::ranges::max(pressure) < 2000 ? 1 : 0;
    votes += pressure.front() > pressure.back() ? 1 : pressure.front() < pressure.back() ? -1 : 0;
  }
  const io::Variable& variable = *(*this)[Input::pressure].variable;
  if (2 * too_thin > samples && variable.attributes.text("units").value_or("").empty())
    fail(source_->origin(), ": ", variable.name,
         " has no units, so it must be in Pa, but it stays under 2000; if it is in hPa, give it that as its units "
         "attribute");
  order_ = votes > 0 ? LevelOrder::ground_first : LevelOrder::top_first;
}

std::size_t ProfileInput::width(Input input) const {
  const Stored& stored = (*this)[input];
  if (stored.variable == nullptr) return stored.constant ? 1 : 0;
  return !stored.has_own_axis ? 1 : input == Input::emissivity ? emissivity_columns_.size() : level_.size;
}

void ProfileInput::read(Input input, ItemRange profiles, double* values) const {
  const Stored& stored = (*this)[input];
  const std::size_t each = width(input);
  if (stored.variable == nullptr) {
    std::fill_n(values, profiles.count * each, stored.constant.value_or(0));
    return;
  }
  const std::size_t stored_each = stored.has_own_axis ? stored.variable->dimensions.back().size : 1;
  const bool picks_columns = input == Input::emissivity && stored.has_own_axis;
  std::vector<double> raw(stored.has_items && !picks_columns ? 0
                                                             : (stored.has_items ? profiles.count : 1) * stored_each);
  double* const target = raw.empty() ? values : raw.data();
  io::for_each_box(
      stored.has_items ? item_shape_ : io::Shape{}, stored.has_items ? profiles : ItemRange{0, 1},
      stored.has_own_axis ? io::Shape{stored_each} : io::Shape{},
      [&](const io::Box& box, std::size_t offset) { source_->read(*stored.variable, box, target + offset); });
  for (std::size_t profile = 0; !raw.empty() && profile < profiles.count; ++profile) {
    for (std::size_t i = 0; i < each; ++i)
      values[profile * each + i] =
          raw[(stored.has_items ? profile * stored_each : 0) + (picks_columns ? emissivity_columns_[i] : i)];
  }
  if (!stored.to_si.is_identity()) std::transform(values, values + profiles.count * each, values, stored.to_si);
}

}  // namespace geokos::app
