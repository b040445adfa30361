#include "results.hpp"

#include <algorithm>

#include "geokos/core/error.hpp"
#include "geokos/io/items.hpp"

namespace geokos::app {
namespace {

using rtm::Axis;

io::Variable described(std::string_view name, const std::vector<io::Dimension>& dimensions, std::string_view units,
                       std::string_view long_name, io::Storage storage = io::Storage::float64) {
  return {
      std::string(name), dimensions, {{"units", std::string(units)}, {"long_name", std::string(long_name)}}, storage};
}

io::Variable describe_output(std::size_t output, const ProfileInput& input, const Instrument& instrument) {
  const bool is_jacobian = output >= rtm::result_count;
  const rtm::ArrayInfo& info =
      is_jacobian ? rtm::input_infos.at(output - rtm::result_count) : rtm::result_infos.at(output);
  const std::array<io::Dimension, 4> by_axis{
      input.level_dimension(),
      {"channel", instrument.options.channels.size()},
      {"coefficient_layer", instrument.coefficients.layers()},
      {"predictor", rtm::predictor_count(instrument.coefficients, instrument.options.channels)}};
  std::vector<io::Dimension> dimensions = input.item_dimensions();
  for (const Axis axis :
       is_jacobian ? std::array{Axis::channel, info.axes[0] == Axis::level ? Axis::level : Axis::none} : info.axes) {
    if (axis != Axis::none) dimensions.push_back(by_axis.at(static_cast<std::size_t>(axis) - 1));
  }
  if (!is_jacobian) return described(info.name, dimensions, info.units, info.long_name);
  return described(output_name(output), dimensions,
                   info.units == "1"   ? "K"
                   : info.units == "K" ? "K K-1"
                                       : concat("K (", info.units, ")-1"),
                   concat("derivative of the brightness temperature with respect to the ", info.long_name));
}

}  // namespace

RtmResults::RtmResults(const ProfileInput& input, const Instrument& instrument,
                       const std::array<bool, output_count>& wanted)
    : layout_{input.level_dimension().size} {
  const std::vector<io::Dimension>& items = input.item_dimensions();
  item_shape_ = io::Variable{"", items}.shape();
  for (std::size_t n = 0; n < rtm::input_count; ++n) {
    const std::size_t width = input.width(static_cast<rtm::Input>(n));
    if (width > 0)
      layout_.inputs.at(n) = {rtm::input_infos.at(n).axes[0] == Axis::none ? io::Shape{} : io::Shape{width}};
  }
  for (std::size_t output = 0; output < output_count; ++output) {
    if (!wanted.at(output) && output > 0) continue;
    const io::Variable variable = describe_output(output, input, instrument);
    const io::Shape shape = variable.shape();
    layout_.outputs.at(output) = {{shape.begin() + items.size(), shape.end()}};
    if (wanted.at(output)) header_.variables.push_back(variable);
  }
  header_.variables.push_back(described("status", items, "1", "why the profile failed, if it did", io::Storage::int32));
  io::set_flags(header_.variables.back(), rtm::fault_names);
  for (const FlagInfo& flag : flag_infos)
    header_.variables.push_back(
        described(flag.name, items, "1", concat("1 if the profile is ", flag.meaning), io::Storage::int32));
  add_coordinates(input, instrument);
  header_.attributes["coefficients"].emplace<std::string>(instrument.coefficients.name);
  io::check_names_differ(input.source().origin(), header_);
}

void RtmResults::add_coordinates(const ProfileInput& input, const Instrument& instrument) {
  const std::vector<io::Dimension> channel{{"channel", instrument.options.channels.size()}};
  header_.variables.insert(
      header_.variables.end(),
      {described("channel", channel, "1", "position among the coefficients' channels", io::Storage::int32),
       described("channel_number", channel, "1", "the instrument's own number", io::Storage::int32),
       described("wavenumber", channel, "m-1", "central wavenumber")});
  for (const std::size_t position : instrument.options.channels) {
    coordinates_["channel"].push_back(static_cast<double>(position) + 1);
    coordinates_["channel_number"].push_back(instrument.coefficients.channels[position].number);
    coordinates_["wavenumber"].push_back(100 * instrument.coefficients.channels[position].wavenumber);
  }
  std::vector<io::Dimension> dimensions = input.item_dimensions();
  dimensions.push_back(input.level_dimension());
  for (const io::Variable* coordinate : io::coordinates_of(input.source(), dimensions)) {
    header_.variables.push_back(io::as_coordinate(*coordinate));
    coordinates_[coordinate->name] = input.source().read_all(*coordinate);
  }
}

void RtmResults::write_coordinates(io::Sink& sink) const {
  for (const auto& [name, values] : coordinates_) sink.write_all(*header_.find(name), values);
}

void RtmResults::write(io::Sink& sink, const ProfilesLayout& placed, ItemRange profiles,
                       const std::byte* output) const {
  const auto write_rows = [&](const io::Variable& variable, const io::Shape& extents, const double* values) {
    io::for_each_box(item_shape_, profiles, extents,
                     [&](const io::Box& box, std::size_t offset) { sink.write(variable, box, values + offset); });
  };
  for (std::size_t n = 0; n < output_count; ++n) {
    if (const io::Variable* variable = header_.find(output_name(n)))
      write_rows(*variable, placed.outputs.at(n)->extents,
                 reinterpret_cast<const double*>(output + placed.outputs.at(n)->offset));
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
