#include "training_file.hpp"

#include <algorithm>

namespace geokos::driver {
namespace {

/// The variable's values in these units. Throws unless it has this shape.
std::vector<double> read_shaped(const io::Source& file, const std::string& name, const io::Shape& shape,
                                std::string_view units) {
  const io::Variable& stored = io::require_input(file, name, name);
  if (stored.shape() != shape)
    fail(file.origin(), ": ", name, " has the shape ", io::format_dimensions(stored.dimensions), "; expected ",
         io::format_shape(shape));
  // Wavenumbers are so often in cm-1 that SI cannot be assumed.
  const io::Conversion to_si = file.conversion_to(units, stored, units == "m-1" ? "" : units);
  io::require_memory(4.0 * sizeof(double) * static_cast<double>(io::element_count(shape)),
                     concat(file.origin(), ": ", name));
  std::vector<double> values = file.read_all(stored);
  std::ranges::transform(values, values.begin(), to_si);
  return values;
}

std::vector<rtm::Channel> read_channels(const io::Source& file, std::size_t count) {
  std::vector<rtm::Channel> channels;
  for (const double wavenumber : read_shaped(file, "wavenumber", {count}, "m-1"))
    channels.push_back({static_cast<int>(channels.size()) + 1, wavenumber / 100});
  const auto read_if_there = [&](const std::string& name, std::string_view units, double rtm::Channel::* member) {
    if (file.header().find(name) == nullptr) return;
    for (std::size_t c = 0; const double value : read_shaped(file, name, {count}, units)) channels[c++].*member = value;
  };
  read_if_there("band_offset", "K", &rtm::Channel::band_offset);
  read_if_there("band_slope", "1", &rtm::Channel::band_slope);
  return channels;
}

}  // namespace

rtm::TrainingSet read_training_set(const std::filesystem::path& path) {
  const std::unique_ptr<io::Source> opened = io::open_netcdf(path);
  const io::Source& file = *opened;
  const io::Shape shape = io::require_input(file, "transmittance_mixed", "transmittance_mixed").shape();
  if (shape.size() != 4 || io::element_count(shape) == 0)
    fail(path.string(), ": transmittance_mixed has the shape ", io::format_shape(shape),
         "; expected (profile, secant, channel, level)");
  rtm::TrainingSet set{{}, {shape[3]}, read_shaped(file, "secant", {shape[1]}, "1"), {}};
  for (const std::string name : {"transmittance_mixed", "transmittance_with_water", "transmittance_with_ozone"}) {
    if (set.transmittances.size() < 2 || file.header().find(name) != nullptr)
      set.transmittances.push_back(read_shaped(file, name, shape, "1"));
  }
  rtm::Atmospheres& air = set.atmospheres;
  const io::Shape on_levels{shape[0], shape[3]};
  const bool shares_levels = io::require_input(file, "pressure", "pressure").dimensions.size() == 1;
  const std::vector<double> pressure =
      read_shaped(file, "pressure", shares_levels ? io::Shape{shape[3]} : on_levels, "Pa");
  while (air.pressure.size() < shape[0] * shape[3])
    air.pressure.insert(air.pressure.end(), pressure.begin(), pressure.end());
  air.temperature = read_shaped(file, "temperature", on_levels, "K");
  air.specific_humidity = read_shaped(file, "specific_humidity", on_levels, "kg kg-1");
  if (set.transmittances.size() == 3) air.ozone = read_shaped(file, "ozone", on_levels, "kg kg-1");
  set.instrument.channels = read_channels(file, shape[2]);
  // Only the cosmic background depends on this.
  constexpr double terahertz = 33.36;
  const bool is_microwave =
      std::ranges::max(set.instrument.channels, {}, &rtm::Channel::wavenumber).wavenumber < terahertz;
  set.instrument.sensor = is_microwave ? rtm::Sensor::microwave : rtm::Sensor::infrared;
  return set;
}

}  // namespace geokos::driver
