#include "instrument.hpp"

#include <algorithm>

#include "geokos/rtm/scenes.hpp"

namespace geokos::driver {
namespace {

bool is_crtms(const std::filesystem::path& path) {
  try {
    return io::open_source(path)->header().attributes.contains("WMO_Sensor_Id");
  } catch (const Error&) {
    return false;  // reading it as RTTOV's says what is wrong
  }
}

rtm::Coefficients read_coefficients(const std::filesystem::path& path) {
  if (!io::is_hdf5_or_netcdf(path)) return rtm::parse_coefficients(io::read_text(path, SIZE_MAX), path.string());
  if (is_crtms(path))
    fail(path.string(), ": these are CRTM's coefficients; expected RTTOV's, or those of `geokos train`");
  const auto read = [&](const std::string& name) -> std::optional<rtm::StoredArray> {
    const auto shape = io::hdf5_shape(path, name);
    if (!shape) return std::nullopt;
    double bytes = 2 * sizeof(double);
    for (const std::size_t size : *shape) bytes *= static_cast<double>(size);
    io::require_memory(bytes, name);
    return rtm::StoredArray{*shape, io::read_hdf5_array(path, name)};
  };
  return rtm::coefficients_from_arrays(read, path.string());
}

std::string built_in_name(const RtmSettings& settings, const io::Source& source, const Config& config) {
  if (!settings.coefficients.empty()) {
    if (settings.instrument) config.reject("rtm.coefficients", "is given beside rtm.instrument; expected one of them");
    return "";
  }
  const auto name = settings.instrument ? settings.instrument : source.header().attributes.text("instrument");
  if (!name)
    config.reject("rtm",
                  R"(names no coefficients; expected instrument = "atms", "amsua" or "mhs", or coefficients = "...")");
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

Instrument::Instrument(const RtmSettings& settings, const io::Source& source, Config& config)
    : built_in(built_in_name(settings, source, config)),
      coefficients(built_in.empty()                   ? read_coefficients(settings.coefficients)
                   : built_in == synthetic_instrument ? rtm::synthetic_hyperspectral()
                                                      : rtm::built_in_coefficients(built_in)) {
  if (!built_in.empty()) config.resolve("rtm.instrument", built_in);
  if (settings.is_line_by_line() &&
      (std::ranges::count(rtm::instrument_names, built_in) == 0 || settings.single_precision))
    config.reject("rtm.method",
                  "is 'line_by_line', which needs double precision and the passbands of amsua, mhs or atms");
  options.method = settings.method == "gemv" ? rtm::Method::gemv : rtm::Method::fast;
  options.single_precision = settings.single_precision;
  options.switches = settings.switches;
  for (const auto& [name, member] : switch_keys) {
    bool& value = options.switches.*member;
    if (!config.has(concat("rtm.", name))) value = stored_switch(source, concat("option_", name)).value_or(value);
    config.resolve(concat("rtm.", name), value);
  }
  choose_channels(settings, source, config);
  if (!settings.emissivities.empty() && settings.emissivities.size() != options.channels.size()) {
    config.reject("rtm.emissivity",
                  concat("has ", settings.emissivities.size(), " values; expected one, or one for each of ",
                         options.channels.size(), " channels"));
  }
}

void Instrument::choose_channels(const RtmSettings& settings, const io::Source& source, const Config& config) {
  if (const io::Variable* list = find_channel_list(source)) {
    const std::vector<double> values = source.read_all(*list);
    const std::string what = concat(source.origin(), ": ", list->name);
    if (io::leaf_name(list->name) == "channel") {
      listed = rtm::channels_by_position(coefficients, values, what);
      if (rtm::could_be_numbers(coefficients, listed)) {
        warnings.push_back(concat(what, " holds positions, and so means the channels numbered ",
                                  rtm::list_numbers(coefficients, listed),
                                  "; name it channel_number if it holds the instrument's numbers"));
      }
    } else if (settings.channels.empty()) {
      listed = rtm::channels_by_number(coefficients, values, what);
    } else {
      for (const double number : values) listed.push_back(rtm::find_channel(coefficients, number).value_or(absent));
    }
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
