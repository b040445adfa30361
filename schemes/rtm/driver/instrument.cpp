#include "instrument.hpp"

#include <algorithm>

#include "coefficient_files.hpp"
#include "geokos/rtm/scenes.hpp"

namespace geokos::driver {
namespace {

std::string built_in_name(const RtmSettings& settings, const io::Source& source, const Config& config) {
  if (!settings.coefficients.empty()) {
    if (settings.instrument) config.reject("rtm.coefficients", "is given beside rtm.instrument; expected one of them");
    return "";
  }
  const auto name = settings.instrument ? settings.instrument : source.header().attributes.text("instrument");
  if (!name)
    config.reject(
        "rtm",
        R"(names no coefficients; expected a built-in one such as instrument = "atms", or coefficients = "...")");
  return *name;
}

std::optional<bool> stored_switch(const io::Source& source, const std::string& name) {
  const io::Variable* variable = source.header().find(name);
  if (variable == nullptr) return std::nullopt;
  const double value = io::element_count(variable->shape()) == 1 ? source.read_all(*variable)[0] : NAN;
  if (value != 0 && value != 1) fail(source.origin(), ": ", name, " is not a single 0 or 1");
  return value == 1;
}

/// Results have `channel_number`, and JEDI's files have the next two. Each holds numbers; `channel` holds positions.
const io::Variable* find_channel_list(const io::Source& source) {
  for (const std::string_view name : {"channel_number", "Channel", "sensorChannelNumber", "channel"}) {
    for (const io::Variable& variable : source.header().variables) {
      if (io::leaf_name(variable.name) != name) continue;
      if (variable.dimensions.size() > 1 || io::element_count(variable.shape()) - 1 >= 1'000'000) {
        fail(source.origin(), ": ", variable.name, " has the shape ", io::format_dimensions(variable.dimensions),
             "; expected a list of channels");
      }
      return &variable;
    }
  }
  return nullptr;
}

}  // namespace

Instrument::Instrument(const RtmSettings& settings, const io::Sources& sources, Config& config)
    : built_in(built_in_name(settings, *sources.front(), config)) {
  const io::Source& source = *sources.front();
  if (built_in.empty()) {
    StoredCoefficients stored = read_coefficients(settings.coefficients, settings.spectral_coefficients);
    coefficients = std::move(stored.coefficients);
    spectrum_file = stored.spectrum;
  } else {
    coefficients =
        built_in == synthetic_instrument ? rtm::synthetic_hyperspectral() : rtm::built_in_coefficients(built_in);
    config.resolve("rtm.instrument", built_in);
    config.warn_if_given("rtm.spectral_coefficients", "a built-in instrument has its own");
  }
  if (settings.is_line_by_line() &&
      (std::ranges::count(rtm::instrument_names, built_in) == 0 || settings.single_precision))
    config.reject("rtm.method",
                  "is 'line_by_line', which needs double precision and the passbands of amsua, mhs or atms");
  options.method = settings.method == "gemv" ? rtm::Method::gemv : rtm::Method::fast;
  options.single_precision = settings.single_precision && !coefficients.crtm;
  if (settings.single_precision && coefficients.crtm)
    config.warn_if_given("architecture.precision", "CRTM's fits need double precision");
  for (const char* name :
       {"refraction", "plane_parallel", "surface_humidity", "surface_temperature", "transmittance_test"}) {
    if (coefficients.crtm) config.warn_if_given(concat("rtm.", name), "it is a switch of RTTOV's kind of coefficients");
  }
  options.switches = settings.switches;
  for (const auto& [name, member] : switch_keys) {
    bool& value = options.switches.*member;
    if (!config.has(concat("rtm.", name))) value = stored_switch(source, concat("option_", name)).value_or(value);
    config.resolve(concat("rtm.", name), value);
  }
  for (const rtm::OptionalSwitchKey& key : rtm::optional_switch_keys) {
    std::optional<bool>& value = options.*key.member;
    value = settings.optional_switches.*key.member;
    if (!value) value = stored_switch(source, concat("option_", key.name));
    if (value) config.resolve(concat("rtm.", key.name), *value);
  }
  if (settings.is_line_by_line()) {
    if (options.switches.sea_surface || options.cloud_liquid.value_or(false) || settings.retrieves)
      config.reject("rtm.method", "is 'line_by_line', which has no sea, cloud or retrieval; expected 'fast'");
    options.cloud_liquid = false;
  }
  choose_channels(settings, sources, config);
  uses = rtm::input_uses(coefficients, options);
  if (const auto split = rtm::zeeman_channels(coefficients, options.channels); !split.empty()) {
    warnings.push_back(concat(coefficients.name,
                              ": Zeeman splitting is not modelled, and matters for the channels numbered ",
                              rtm::list_numbers(coefficients, split)));
  }
  if (!settings.emissivities.empty() && settings.emissivities.size() != options.channels.size()) {
    config.reject("rtm.emissivity",
                  concat("has ", settings.emissivities.size(), " values; expected one, or one for each of ",
                         options.channels.size(), " channels"));
  }
}

std::vector<std::size_t> Instrument::read_list(const RtmSettings& settings, const io::Source& source) {
  const io::Variable* list = find_channel_list(source);
  if (list == nullptr) return {};
  const std::vector<double> values = source.read_all(*list);
  const std::string what = concat(source.origin(), ": ", list->name);
  std::vector<std::size_t> positions;
  if (io::leaf_name(list->name) == "channel") {
    positions = rtm::channels_by_position(coefficients, values, what);
    if (rtm::could_be_numbers(coefficients, positions)) {
      warnings.push_back(concat(what, " holds positions, and so means the channels numbered ",
                                rtm::list_numbers(coefficients, positions),
                                "; name it channel_number if it holds the instrument's numbers"));
    }
  } else if (settings.channels.empty()) {
    positions = rtm::channels_by_number(coefficients, values, what);
  } else {
    for (const double number : values) positions.push_back(rtm::find_channel(coefficients, number).value_or(absent));
  }
  return positions;
}

void Instrument::choose_channels(const RtmSettings& settings, const io::Sources& sources, const Config& config) {
  for (const auto& source : sources) {
    const std::vector<std::size_t> own = read_list(settings, *source);
    if (listed.empty()) listed = own;
    if (!own.empty() && own != listed)
      fail(source->origin(), ": it lists other channels than an earlier file; expected the same, in the same order");
  }
  try {
    const auto read =
        settings.channels_key.ends_with("positions") ? rtm::channels_by_position : rtm::channels_by_number;
    options.channels = settings.channels.empty() ? listed : read(coefficients, settings.channels, "");
  } catch (const Error& error) {
    config.reject(settings.channels_key, std::string(io::trim(error.what())));
  }
  options.channels = rtm::choose_channels(coefficients, options.channels);
}

}  // namespace geokos::driver
