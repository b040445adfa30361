#include "results.hpp"

#include <algorithm>
#include <numeric>

#include "chain_rule.hpp"
#include "geokos/core/error.hpp"
#include "geokos/io/items.hpp"

namespace geokos::app {
namespace {

using io::described;
using rtm::Axis;

io::Variable describe_output(const rtm::ArrayInfo& info, const ProfileInput& input, const Instrument& instrument) {
  std::vector<io::Dimension> dimensions = input.item_dimensions();
  for (const Axis axis : info.axes) {
    if (axis == Axis::level) dimensions.push_back(input.level_dimension());
    if (axis == Axis::channel) dimensions.push_back({"channel", instrument.options.channels.size()});
    if (axis == Axis::layer) dimensions.push_back({"coefficient_layer", instrument.coefficients.layers()});
    if (axis == Axis::predictor)
      dimensions.push_back({"predictor", rtm::predictor_count(instrument.coefficients, instrument.options.channels)});
  }
  io::Variable variable = described(info.name, dimensions, info.units, info.long_name);
  const std::map<std::string_view, std::string> standard_names{
      {"brightness_temperature", "toa_brightness_temperature"},
      {"radiance", "toa_outgoing_radiance_per_unit_wavenumber"},
      {"pressure", "air_pressure"}};
  if (standard_names.contains(info.name)) variable.attributes["standard_name"] = standard_names.at(info.name);
  return variable;
}

}  // namespace

RtmResults::RtmResults(const ProfileInput& input, const Instrument& instrument,
                       const std::array<bool, output_count>& wanted)
    : input_(&input), layout_{input.level_dimension().size}, coordinates_(input.air().coordinates()) {
  const std::vector<io::Dimension> items = input.item_dimensions();
  for (std::size_t n = 0; n < rtm::input_count; ++n) {
    const std::size_t width = input.width(static_cast<rtm::Input>(n));
    if (width > 0)
      layout_.inputs.at(n) = {rtm::input_infos.at(n).axes[0] == Axis::none ? io::Shape{} : io::Shape{width}};
  }
  const std::array<bool, output_count> computed = with_derived_jacobians(input, wanted);
  for (std::size_t output = 0; output < output_count; ++output) {
    if (!computed.at(output) && output > 0) continue;
    const io::Variable variable = describe_output(rtm::output_info(output), input, instrument);
    const io::Shape shape = variable.shape();
    layout_.outputs.at(output) = {{shape.begin() + items.size(), shape.end()}};
    if (wanted.at(output)) header_.variables.push_back(variable);
    if (std::ranges::count(rtm::output_info(output).axes, Axis::level) > 0) repeats_pressure_ = true;
  }
  header_.variables.push_back(described("status", items, "1", "why the profile failed, if it did", io::Storage::int32));
  io::set_flags(header_.variables.back(), rtm::fault_names);
  for (const FlagInfo& flag : flag_infos)
    header_.variables.push_back(
        described(flag.name, items, "1", concat("1 if the profile is ", flag.meaning), io::Storage::int32));
  for (io::Variable& variable : header_.variables) coordinates_.label(variable);
  add_channels(instrument);
  const std::vector<io::Variable>& coordinates = coordinates_.header().variables;
  header_.variables.insert(header_.variables.end(), coordinates.begin(), coordinates.end());
  // Results by level mean little without the levels' pressures.
  repeats_pressure_ = repeats_pressure_ && header_.find("pressure") == nullptr;
  if (repeats_pressure_)
    header_.variables.push_back(describe_output(rtm::info(rtm::Input::pressure), input, instrument));
  header_.attributes["coefficients"].emplace<std::string>(instrument.coefficients.name);
  io::check_names_differ(input.origin(), header_);
}

void RtmResults::add_channels(const Instrument& instrument) {
  const std::vector<io::Dimension> channel{{"channel", instrument.options.channels.size()}};
  std::vector<double> positions, numbers, wavenumbers;
  for (const std::size_t position : instrument.options.channels) {
    positions.push_back(static_cast<double>(position) + 1);
    numbers.push_back(instrument.coefficients.channels[position].number);
    wavenumbers.push_back(100 * instrument.coefficients.channels[position].wavenumber);
  }
  coordinates_.add(described("channel", channel, "1", "position among the coefficients' channels", io::Storage::int32),
                   positions);
  coordinates_.add(described("channel_number", channel, "1", "the instrument's own number", io::Storage::int32),
                   numbers);
  coordinates_.add(described("wavenumber", channel, "m-1", "central wavenumber"), wavenumbers);
}

void RtmResults::write(io::Sink& sink, const ProfilesLayout& placed, ItemRange profiles,
                       const std::byte* output) const {
  const auto write_rows = [&](const io::Variable& variable, const io::Shape& extents, const double* values) {
    io::ItemAxes axes{variable.dimensions, io::Shape(extents.size())};
    std::iota(axes.own.begin(), axes.own.end(), variable.dimensions.size() - extents.size());
    io::ItemView(axes).write(sink, variable, profiles, values, io::Strides::c_order(extents));
  };
  for (std::size_t n = 0; n < output_count; ++n) {
    if (const io::Variable* variable = header_.find(output_name(n)))
      write_rows(*variable, placed.outputs.at(n)->extents,
                 reinterpret_cast<const double*>(output + placed.outputs.at(n)->offset));
  }
  if (repeats_pressure_) {
    std::vector<double> pressure(profiles.count * placed.levels);
    input_->read(rtm::Input::pressure, profiles, pressure.data());
    write_rows(*header_.find("pressure"), {placed.levels}, pressure.data());
  }
  const std::span statuses(reinterpret_cast<const rtm::Status*>(output), profiles.count);
  const auto write_each = [&](std::string_view name, const auto& value_of) {
    std::vector<double> values(profiles.count);
    std::ranges::transform(statuses, values.begin(), value_of);
    write_rows(*header_.find(name), {}, values.data());
  };
  write_each("status", [](const rtm::Status& status) { return static_cast<int>(status.fault); });
  for (const FlagInfo& flag : flag_infos) write_each(flag.name, flag.member);
}

}  // namespace geokos::app
