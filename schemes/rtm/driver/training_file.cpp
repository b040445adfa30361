#include "training_file.hpp"

#include <algorithm>

namespace geokos::driver {
namespace {

class TrainingFile {
 public:
  explicit TrainingFile(const std::filesystem::path& path) : source_(io::open_netcdf(path)) {}

  [[nodiscard]] bool has(const std::string& name) const { return source_->header().find(name) != nullptr; }
  [[nodiscard]] const io::Variable& variable(const std::string& name) const {
    return io::require_input(*source_, name, name);
  }

  [[nodiscard]] std::vector<double> read(const std::string& name, const io::Shape& shape,
                                         std::string_view units) const {
    const io::Variable& stored = variable(name);
    if (stored.shape() != shape)
      fail(source_->origin(), ": ", name, " has the shape ", io::format_dimensions(stored.dimensions), "; expected ",
           io::format_shape(shape));
    // Wavenumbers are so often in cm-1 that SI cannot be assumed.
    const io::Conversion to_si = source_->conversion_to(units, stored, units == "m-1" ? "" : units);
    io::require_memory(4.0 * sizeof(double) * static_cast<double>(io::element_count(shape)),
                       concat(source_->origin(), ": ", name));
    std::vector<double> values = source_->read_all(stored);
    std::ranges::transform(values, values.begin(), to_si);
    return values;
  }

 private:
  std::unique_ptr<io::Source> source_;
};

std::vector<rtm::Channel> read_channels(const TrainingFile& file, std::size_t count) {
  std::vector<rtm::Channel> channels;
  for (const double wavenumber : file.read("wavenumber", {count}, "m-1"))
    channels.push_back({static_cast<int>(channels.size()) + 1, wavenumber / 100});
  const auto read_if_there = [&](const std::string& name, std::string_view units, double rtm::Channel::* member) {
    for (std::size_t c = 0;
         const double value : file.has(name) ? file.read(name, {count}, units) : std::vector<double>{})
      channels[c++].*member = value;
  };
  read_if_there("band_offset", "K", &rtm::Channel::band_offset);
  read_if_there("band_slope", "1", &rtm::Channel::band_slope);
  return channels;
}

}  // namespace

rtm::TrainingSet read_training_set(const std::filesystem::path& path) {
  const TrainingFile file(path);
  const io::Shape shape = file.variable("transmittance_mixed").shape();
  if (shape.size() != 4 || io::element_count(shape) == 0)
    fail(path.string(), ": transmittance_mixed has the shape ", io::format_shape(shape),
         "; expected (profile, secant, channel, level)");
  rtm::TrainingSet set{{}, {shape[3]}, file.read("secant", {shape[1]}, "1"), {}};
  for (const std::string name : {"transmittance_mixed", "transmittance_with_water", "transmittance_with_ozone"}) {
    if (set.transmittances.size() < 2 || file.has(name)) set.transmittances.push_back(file.read(name, shape, "1"));
  }
  rtm::Atmospheres& air = set.atmospheres;
  const io::Shape on_levels{shape[0], shape[3]};
  const bool shares_levels = file.variable("pressure").dimensions.size() == 1;
  const std::vector<double> pressure = file.read("pressure", shares_levels ? io::Shape{shape[3]} : on_levels, "Pa");
  while (air.pressure.size() < shape[0] * shape[3])
    air.pressure.insert(air.pressure.end(), pressure.begin(), pressure.end());
  air.temperature = file.read("temperature", on_levels, "K");
  air.specific_humidity = file.read("specific_humidity", on_levels, "kg kg-1");
  if (set.transmittances.size() == 3) air.ozone = file.read("ozone", on_levels, "kg kg-1");
  set.instrument.channels = read_channels(file, shape[2]);
  // Only the cosmic background depends on this.
  constexpr double terahertz = 33.36;
  const bool is_microwave =
      std::ranges::max(set.instrument.channels, {}, &rtm::Channel::wavenumber).wavenumber < terahertz;
  set.instrument.sensor = is_microwave ? rtm::Sensor::microwave : rtm::Sensor::infrared;
  return set;
}

}  // namespace geokos::driver
