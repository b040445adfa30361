#include "keys.hpp"

#include "geokos/rtm/coefficients.hpp"

namespace geokos::driver {

std::vector<FieldInfo> rtm_fields() {
  std::vector<FieldInfo> rows = rtm::field_table();
  for (const FieldInfo& row : rtm::retrieval_table()) rows.emplace_back(row).is_main = !row.is_input();
  return rows;
}

RtmSettings::RtmSettings(Config& config) {
  config.let_replace("rtm.instrument", "rtm.coefficients");
  config.let_replace("rtm.coefficients", "rtm.instrument");
  Config::Names instruments = rtm::built_in_names();
  instruments.emplace_back(synthetic_instrument);
  instrument = config.choice({"rtm.instrument", "built-in coefficients", "", "the input's attribute"}, instruments);
  coefficients =
      config.input_path({"rtm.coefficients", "a file of RTTOV's or CRTM's coefficients, in place of rtm.instrument"});
  spectral_coefficients =
      config.input_path({"rtm.spectral_coefficients", "CRTM's SpcCoeff file", "", "the one beside rtm.coefficients"});
  for (const Key& key :
       {Key{"rtm.channel_numbers", "the instrument's own numbers", "", "the input's, else all not solar"},
        Key{"rtm.channels", "the same as rtm.channel_numbers"},
        Key{"rtm.channel_positions", "positions among the coefficients' channels, from 1"}}) {
    const auto listed = config.numbers(key, 1, 1e6);
    if (!listed) continue;
    if (!channels.empty()) config.reject(key.name, concat("is given beside ", channels_key, "; expected one of them"));
    channels_key = key.name;
    channels = *listed;
  }
  method = config.choice({"rtm.method", "the fast model, its cross-check, or the model behind it"},
                         {"fast", "gemv", "line_by_line"}, "fast");
  config.read_table("rtm", switches);
  for (const auto& [name, meaning, otherwise, member] : rtm::optional_switch_keys)
    optional_switches.*member = config.flag({concat("rtm.", name), std::string(meaning), "", std::string(otherwise)});
  retrieves = config.flag({"rtm.retrieve", "fit each profile to the observations, by 1D-Var"}, false);
  config.read_table("rtm", background_errors);
  if (const auto degrees = config.number({"rtm.zenith_angle", "for an input that has none", "degrees"}, -90, 90))
    input_keys.defaults.emplace("zenith_angle", *degrees * units::degree);
  const auto values =
      config.numbers({"rtm.emissivity", "for an input that has none: one, or one a channel", "1"}, 0, 1);
  if (values && values->size() > 1) emissivities = *values;
  if (values && values->size() == 1) input_keys.defaults.emplace("emissivity", values->front());
  single_precision = read_single_precision(config);

  files = config.input_paths({"input.file", "files of profiles on the same coordinates, or of soundings"});
  is_case = config.choice({"input.case", "generated profiles, in place of files"}, {"atmospheres"}).has_value();
  case_profiles = config.integer(Key{"input.profiles", "how many the case has"}.unrecorded(), 0, 2'000'000'000, 10'000);
  if (is_case) config.resolve("input.profiles", static_cast<std::int64_t>(case_profiles));
  sounding_levels = config.integer(Key{"input.levels", "how many soundings get"}.unrecorded(), 2, 10'000, 101);
  for (std::size_t n = 0; n < rtm::input_count; ++n) {
    const rtm::ArrayInfo& info = rtm::input_infos.at(n);
    const bool is_vertical = info.axes[0] == rtm::Axis::level || info.axes[0] == rtm::Axis::interface;
    read_input_keys(config, info.name,
                    !is_vertical || (info.units == "kg kg-1" && is_optional(static_cast<rtm::Input>(n))), input_keys);
  }
  for (const char* name : {"surface_geopotential", "geopotential", "pressure_thickness", "eastward_wind",
                           "northward_wind", "sea_surface_temperature", "sea_ice_fraction", "background_covariance"})
    read_input_keys(config, name, false, input_keys);

  Config::Names names{"all", "jacobians"};
  for (const FieldInfo& row : rtm_fields()) {
    if (!row.is_input()) names.emplace_back(row.name);
  }
  fields = config.choices(fields_key("the main results"), names);
}

}  // namespace geokos::driver
