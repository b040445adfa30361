#pragma once
// The coefficients of CRTM, the Community Radiative Transfer Model. An instrument has two files: NAME.TauCoeff for its
// transmittances, by the algorithm ODPS or ODAS, and NAME.SpcCoeff for its channels.

#include <filesystem>
#include <map>

#include "geokos/rtm/coefficients.hpp"

namespace geokos::rtm {

/// What one of CRTM's files holds, under the names that its netCDF form has.
struct CrtmFile {
  std::string origin;    ///< for messages
  std::string sensor{};  ///< its `Sensor_Id`
  /// With the attributes `Release` and `Algorithm`, which have no axes. No value stands for a missing one.
  std::map<std::string, StoredArray, std::less<>> arrays{};
  std::vector<float> odps_coefficients{};  ///< in place of the array `ODPS_Coefficients`, in half the memory
};

/// Every name that `CrtmFile::arrays` may need.
std::vector<std::string> crtm_array_names();

/// Whether a file that starts so has CRTM's binary form, in either byte order.
bool is_crtm_binary(std::string_view start);
/// The binary form of a TauCoeff file. Errors name `origin` and the record.
CrtmFile parse_crtm_transmittances(std::string_view bytes, const std::string& origin);
/// The binary form of a SpcCoeff file.
CrtmFile parse_crtm_spectrum(std::string_view bytes, const std::string& origin);

/// NAME.SpcCoeff.bin for NAME.TauCoeff.bin, and likewise for other endings. Throws for a file of another name.
std::filesystem::path spectrum_beside(const std::filesystem::path& transmittances);

/// Throws if either file is damaged or unsupported, or if they do not belong together.
Coefficients crtm_coefficients(CrtmFile transmittances, const CrtmFile& spectrum);

/// "ODPS", "ODAS", or for RTTOV's coefficients "predictors 7".
std::string describe_regression(const Coefficients& coefficients);
/// The positions from 0, among `channels`, whose Zeeman splitting CRTM's file marks. It is not modelled.
std::vector<std::size_t> zeeman_channels(const Coefficients& coefficients, const std::vector<std::size_t>& channels);

/// The bytes of a file in schemes/rtm/data/crtm.
std::string_view built_in_file(std::string_view name);

}  // namespace geokos::rtm
