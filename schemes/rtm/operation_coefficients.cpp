#include "operation_coefficients.hpp"

#include <deque>

#include "geokos/c/region.hpp"
#include "geokos/io/files.hpp"

namespace geokos::c {
namespace {

/// Looks arrays up in a copy of the arguments, which then need not keep their names.
class StoredArrays {
 public:
  explicit StoredArrays(const Arguments& arguments) : arguments_(arguments) {}

  std::optional<rtm::StoredArray> operator()(const std::string& name) {
    const Argument* found = arguments_.find(names_.emplace_back(name));
    if (found == nullptr) return std::nullopt;
    if (!is_array(*found)) return rtm::StoredArray{{}, {arguments_.number(names_.back()).value_or(NAN)}};
    const Region array = Region::of(*found);
    const auto* extents = array.shape.extents.data();
    return rtm::StoredArray{{extents, extents + array.shape.rank}, gather<double>(array, Order::last_axis)};
  }

 private:
  Arguments arguments_;
  std::deque<std::string> names_;
};

rtm::CrtmFile read_crtm_file(Arguments& arguments, const std::string& prefix, const std::string& path,
                             decltype(&rtm::parse_crtm_spectrum) parse) {
  if (!arguments.accept_prefix(prefix)) {
    if (io::is_hdf5_or_netcdf(path))
      fail(path, " is a netCDF file; expected CRTM's binary form, or its variables as arguments named ", prefix, "...");
    return parse(io::read_start(path, SIZE_MAX), path);
  }
  rtm::CrtmFile file{path};
  StoredArrays read(arguments);
  for (const std::string& name : rtm::crtm_array_names()) {
    if (auto array = read(prefix + name)) file.arrays[name] = std::move(*array);
  }
  return file;
}

}  // namespace

rtm::Coefficients read_coefficients(Arguments& arguments) {
  const std::vector<std::string> names = rtm::built_in_names();
  const auto instrument = arguments.choice("instrument", std::vector<std::string_view>(names.begin(), names.end()));
  const auto path = arguments.text("coefficients"), spectrum = arguments.text("spectral_coefficients");
  if (instrument.has_value() == path.has_value())
    fail(path ? "both instrument and coefficients are given" : "no instrument is given",
         "; expected instrument (a built-in one, such as atms) or coefficients (a file)");
  if (instrument && spectrum) fail("spectral_coefficients is given beside instrument; expected it beside coefficients");
  if (instrument) return rtm::built_in_coefficients(names.at(*instrument));
  const std::string origin(*path);
  if (arguments.accept_prefix("/COEF/")) {
    StoredArrays read(arguments);
    return rtm::coefficients_from_arrays(std::ref(read), origin);
  }
  if (spectrum || arguments.accept_prefix("TauCoeff/") || rtm::is_crtm_binary(io::read_start(origin, 16))) {
    const std::string second = spectrum ? std::string(*spectrum) : rtm::spectrum_beside(origin).string();
    const rtm::CrtmFile channels = read_crtm_file(arguments, "SpcCoeff/", second, rtm::parse_crtm_spectrum);
    return rtm::crtm_coefficients(read_crtm_file(arguments, "TauCoeff/", origin, rtm::parse_crtm_transmittances),
                                  channels);
  }
  if (io::is_hdf5_or_netcdf(origin)) {
    fail(origin,
         " is an HDF5 file or a netCDF file; expected RTTOV's ASCII form or CRTM's binary form, or its arrays as ",
         "arguments named /COEF/... or TauCoeff/...");
  }
  return rtm::parse_coefficients(io::read_text(origin, SIZE_MAX), origin);
}

}  // namespace geokos::c
