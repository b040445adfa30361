#include "keys.hpp"

#include "common_keys.hpp"
#include "geokos/core/error.hpp"
#include "geokos/rtm/coefficients.hpp"

namespace geokos::app {

RtmSettings::RtmSettings(Config& config)
    : files(read_input_files(config)),
      coefficients(read_input_path(config, "rtm.coefficients")),
      is_case(config.choice("input.case", {"atmospheres"}).has_value()),
      case_profiles(config.integer("input.profiles", 0, 2'000'000'000).value_or(10'000)),
      sounding_levels(config.integer("input.levels", 2, 10'000)),
      method(config.choice("rtm.method", {"fast", "gemv", "line_by_line"}).value_or("fast")),
      single_precision(read_single_precision(config)) {
  for (const char* key : {"rtm.channels", "rtm.channel_numbers", "rtm.channel_positions"}) {
    const auto listed = config.numbers(key, 1, 1e6);
    if (!listed) continue;
    if (!channels.empty()) config.reject(key, concat("is given beside ", channels_key, "; expected one of them"));
    channels_key = key;
    channels = *listed;
    config.resolve(key, channels);
  }
  Config::Names instruments(rtm::instrument_names.begin(), rtm::instrument_names.end());
  instruments.emplace_back(synthetic_instrument);
  instrument = config.choice("rtm.instrument", instruments);
  for (std::size_t n = 0; n < switch_keys.size(); ++n)
    switches.at(n) = config.flag(concat("rtm.", switch_keys.at(n).name));
  for (std::size_t n = 0; n < rtm::input_count; ++n) {
    const rtm::ArrayInfo& info = rtm::input_infos.at(n);
    read_input_keys(config, info.name, info.axes[0] != rtm::Axis::level || is_optional(static_cast<rtm::Input>(n)),
                    input_keys);
  }
  for (const char* name : {"surface_geopotential", "geopotential", "interface_pressure", "pressure_thickness"})
    read_input_keys(config, name, false, input_keys);
  if (const auto degrees = config.number("rtm.zenith_angle", -90, 90)) {
    config.resolve("rtm.zenith_angle", *degrees);
    input_keys.defaults.emplace("zenith_angle", *degrees * (std::numbers::pi / 180));
  }
  if (const auto values = config.numbers("rtm.emissivity", 0, 1); values && values->size() > 1) {
    config.resolve("rtm.emissivity", emissivities = *values);
  } else if (values) {
    config.resolve("rtm.emissivity", values->front());
    input_keys.defaults.emplace("emissivity", values->front());
  }
  Config::Names names{"all", "jacobians", "status"};
  for (std::size_t output = 0; output < output_count; ++output) names.push_back(output_name(output));
  for (const FlagInfo& flag : flag_infos) names.emplace_back(flag.name);
  fields = config.choices("output.fields", names);

  config.resolve("rtm.method", method);
  if (!coefficients.empty()) config.resolve("rtm.coefficients", resolved_path(coefficients));
  if (!is_case) return;
  config.resolve("input.case", std::string("atmospheres"));
  config.resolve("input.profiles", static_cast<std::int64_t>(case_profiles));
}

}  // namespace geokos::app
