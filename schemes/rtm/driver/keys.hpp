#pragma once
// The keys of a radiative-transfer run, as they are written. Nothing here opens the input.

#include "geokos/driver.hpp"
#include "geokos/rtm/names.hpp"

namespace geokos::driver {

inline constexpr std::string_view synthetic_instrument = "synthetic_hyperspectral";

using rtm::flag_infos;
using rtm::FlagInfo;
using rtm::switch_keys;

/// What a run can write: the results, the Jacobians, and what a retrieval gives.
inline constexpr std::size_t output_count = rtm::output_count + rtm::analysis_count;
inline bool is_jacobian(std::size_t output) { return output >= rtm::result_count && output < rtm::output_count; }
inline const rtm::ArrayInfo& output_info(std::size_t output) {
  return output < rtm::output_count ? rtm::output_info(output) : rtm::analysis_infos.at(output - rtm::output_count);
}
inline std::string output_name(std::size_t output) { return std::string(output_info(output).name); }
/// The rows of all inputs and outputs.
std::vector<FieldInfo> rtm_fields();

struct RtmSettings {
  std::vector<std::filesystem::path> files;
  std::filesystem::path coefficients, spectral_coefficients;
  bool is_case;
  std::size_t case_profiles;
  io::InputKeys input_keys;
  std::optional<std::string> instrument;
  std::string channels_key;  ///< the one that chooses the channels, if one does
  std::vector<double> channels;
  std::vector<double> emissivities;  ///< if there is one for each channel
  std::size_t sounding_levels;
  rtm::Switches switches;
  rtm::Options optional_switches;  ///< only those of `optional_switch_keys` are set
  bool retrieves;
  rtm::BackgroundErrors background_errors;
  std::string method;
  bool single_precision;
  std::optional<Config::Names> fields;

  explicit RtmSettings(Config& config);

  [[nodiscard]] bool is_line_by_line() const { return method == "line_by_line"; }
};

/// `geokos train`.
Tool train_tool();

}  // namespace geokos::driver
