#include "coefficient_files.hpp"

#include "geokos/core/error.hpp"
#include "geokos/io/files.hpp"
#include "geokos/io/memory.hpp"
#include "geokos/io/netcdf.hpp"

namespace geokos::driver {
namespace {

bool is_crtms(const std::filesystem::path& path) {
  if (!io::is_hdf5_or_netcdf(path)) return rtm::is_crtm_binary(io::read_start(path, 16));
  try {
    const auto source = io::open_undecoded(path);
    return source->header().attributes.contains("Sensor_Id") || source->header().attributes.contains("WMO_Sensor_Id");
  } catch (const Error&) {
    return false;  // reading it as RTTOV's says what is wrong
  }
}

/// CRTM's netCDF files give 0 as the fill value of arrays in which 0 is data.
rtm::CrtmFile read_crtm_file(const std::filesystem::path& path, decltype(&rtm::parse_crtm_spectrum) parse) {
  if (!io::is_hdf5_or_netcdf(path)) return parse(io::read_start(path, SIZE_MAX), path.string());
  const auto source = io::open_undecoded(path);
  const io::Header& header = source->header();
  rtm::CrtmFile file{path.string(), header.attributes.text("Sensor_Id").value_or("")};
  for (const std::string& name : rtm::crtm_array_names()) {
    if (const io::Variable* variable = header.find(name)) {
      file.arrays[name] = {variable->shape(), source->read_all(*variable)};
    } else if (header.attributes.contains(name)) {
      file.arrays[name] = {{}, header.attributes.numbers(name)};
    }
  }
  return file;
}

rtm::Coefficients read_rttovs(const std::filesystem::path& path) {
  if (!io::is_hdf5_or_netcdf(path)) return rtm::parse_coefficients(io::read_text(path, SIZE_MAX), path.string());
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

}  // namespace

StoredCoefficients read_coefficients(const std::filesystem::path& path, const std::filesystem::path& spectrum) {
  if (spectrum.empty() && !is_crtms(path)) return {read_rttovs(path)};
  const std::filesystem::path second = spectrum.empty() ? rtm::spectrum_beside(path) : spectrum;
  const rtm::CrtmFile channels = naming(concat("the SpcCoeff file for ", path.filename().string()),
                                        [&] { return read_crtm_file(second, rtm::parse_crtm_spectrum); });
  return {rtm::crtm_coefficients(read_crtm_file(path, rtm::parse_crtm_transmittances), channels), second};
}

}  // namespace geokos::driver
