#include "results.hpp"

#include <algorithm>
#include <numeric>

#include "geokos/rtm/chain_rule.hpp"

namespace geokos::driver {
namespace {

using io::described;
using rtm::Axis;

io::Variable describe_output(const rtm::ArrayInfo& info, const ProfileInput& input, const Instrument& instrument) {
  std::vector<io::Dimension> dimensions = input.item_dimensions();
  for (const Axis axis : info.axes) {
    if (axis == Axis::level) dimensions.push_back(input.level_dimension());
    if (axis == Axis::interface)
      dimensions.push_back({input.air().files.axes.interface_name, input.level_dimension().size + 1});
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

/// Whether the summary needs an output, even if the file does not.
bool is_summarised(std::size_t output, const ProfileInput& input, bool retrieves) {
  const std::string name = output_name(output);
  return name == "brightness_temperature" ||
         (name == "departure" && input.width(rtm::Input::observed_brightness_temperature) > 0) ||
         (retrieves && (name == "not_converged" || name == "iterations"));
}

constexpr std::size_t jacobian_of(rtm::Input input) { return rtm::result_count + static_cast<std::size_t>(input); }

/// `wanted`, and the Jacobians that the chain rule adds to them.
std::array<bool, output_count> with_derived_jacobians(const io::Atmosphere& air,
                                                      std::array<bool, output_count> wanted) {
  using enum rtm::Input;
  if (!air.is_model_output) return wanted;
  const auto link = [&](rtm::Input one, rtm::Input other) {
    wanted.at(jacobian_of(other)) |= wanted.at(jacobian_of(one));
  };
  link(temperature, surface_air_temperature);
  link(surface_air_temperature, temperature);
  link(surface_air_temperature, skin_temperature);
  if (air.has("humidity_per_kelvin")) link(temperature, specific_humidity);
  link(specific_humidity, surface_specific_humidity);
  link(surface_specific_humidity, specific_humidity);
  return wanted;
}

}  // namespace

void apply_chain_rule(const io::Atmosphere& air, const ProfilesLayout& layout, ItemRange profiles, std::byte* output) {
  std::vector<double> slopes(air.has("humidity_per_kelvin") ? profiles.count * layout.levels : 0);
  if (!slopes.empty()) air.read("humidity_per_kelvin", profiles, slopes.data(), io::Strides::c_order({layout.levels}));
  rtm::Variables<double*> jacobians;
  for (std::size_t n = 0; n < rtm::variable_count; ++n)
    nth(jacobians, n) = layout.values<double>(output, output_name(rtm::result_count + n));
  const auto shares =
      air.has("skin_share_of_air") ? air.read_rows("skin_share_of_air", profiles)[0] : std::span<const double>();
  rtm::apply_chain_rule({layout.levels, air.order, air.read_levels_above_ground(profiles),
                         air.follows("skin_temperature", "surface_air_temperature"),
                         air.follows("surface_air_temperature", "temperature"),
                         air.follows("surface_specific_humidity", "specific_humidity"), slopes, shares},
                        layout.find("brightness_temperature")->each(), jacobians);
}

RtmResults::RtmResults(const ProfileInput& input, const Instrument& instrument,
                       const std::array<bool, output_count>& wanted, bool retrieves)
    : input_(&input), layout_{{}, input.level_dimension().size}, coordinates_(input.air().coordinates()) {
  const std::vector<io::Dimension> items = input.item_dimensions();
  for (std::size_t n = 0; n < rtm::input_count; ++n) {
    const std::size_t width = input.width(static_cast<rtm::Input>(n));
    const rtm::ArrayInfo& info = rtm::input_infos.at(n);
    if (width > 0)
      layout_.arrays.push_back(
          {row_of(info, Role::input), info.axes[0] == Axis::none ? io::Shape{} : io::Shape{width}});
  }
  const std::array<bool, output_count> computed = with_derived_jacobians(input.air(), wanted);
  for (std::size_t output = 0; output < output_count; ++output) {
    if (!computed.at(output) && !is_summarised(output, input, retrieves)) continue;
    const bool is_on_interfaces = instrument.coefficients.crtm && output < rtm::result_count;
    const rtm::ArrayInfo info = is_on_interfaces ? rtm::on_interfaces(output_info(output)) : output_info(output);
    const io::Variable variable = describe_output(info, input, instrument);
    const io::Shape shape = variable.shape();
    layout_.arrays.push_back({row_of(info, Role::output), {shape.begin() + items.size(), shape.end()}});
    layout_.has_jacobians |= is_jacobian(output);
    if (wanted.at(output)) header_.variables.push_back(variable);
    if (std::ranges::count(info.axes, Axis::level) > 0) repeated_.insert(rtm::Input::pressure);
    if (std::ranges::count(info.axes, Axis::interface) > 0) repeated_.insert(rtm::Input::interface_pressure);
    // An analysis means little without its background.
    if (info.name == "analysis_temperature") repeated_.insert(rtm::Input::temperature);
    if (info.name == "analysis_specific_humidity") repeated_.insert(rtm::Input::specific_humidity);
  }
  for (const FieldInfo& row : rtm::field_table(0)) {
    if (row.is_input()) continue;
    header_.variables.push_back(described(row.name, items, row.units, row.long_name, io::Storage::int32));
    if (row.name != "status") continue;
    io::set_flags(header_.variables.back(), rtm::fault_names);
    layout_.arrays.push_back({row, {}, sizeof(rtm::Status)});
  }
  for (io::Variable& variable : header_.variables) coordinates_.label(variable);
  add_channels(instrument);
  const std::vector<io::Variable>& coordinates = coordinates_.header().variables;
  header_.variables.insert(header_.variables.end(), coordinates.begin(), coordinates.end());
  // Results by level mean little without the levels' pressures.
  std::erase_if(repeated_, [&](rtm::Input one) { return header_.find(info(one).name) != nullptr; });
  for (const rtm::Input one : repeated_) header_.variables.push_back(describe_output(info(one), input, instrument));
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
      write_rows(*variable, placed.find(variable->name)->extents, placed.values<const double>(output, variable->name));
  }
  for (const rtm::Input one : repeated_) {
    std::vector<double> values(profiles.count * input_->width(one));
    input_->read(one, profiles, values.data());
    write_rows(*header_.find(info(one).name), {input_->width(one)}, values.data());
  }
  const std::span statuses(placed.values<const rtm::Status>(output, "status"), profiles.count);
  const auto write_each = [&](std::string_view name, const auto& value_of) {
    std::vector<double> values(profiles.count);
    std::ranges::transform(statuses, values.begin(), value_of);
    write_rows(*header_.find(name), {}, values.data());
  };
  write_each("status", [](const rtm::Status& status) { return static_cast<int>(status.fault); });
  for (const FlagInfo& flag : flag_infos) write_each(flag.name, flag.member);
}

}  // namespace geokos::driver
