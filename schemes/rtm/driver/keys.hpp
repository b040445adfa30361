#pragma once
// The keys of a radiative-transfer run, as they are written. Nothing here opens the input.

#include "geokos/driver.hpp"
#include "geokos/rtm/names.hpp"

namespace geokos::driver {

inline constexpr std::string_view synthetic_instrument = "synthetic_hyperspectral";

using rtm::flag_infos;
using rtm::FlagInfo;
using rtm::output_count;
using rtm::switch_keys;
inline std::string output_name(std::size_t output) { return std::string(rtm::output_info(output).name); }

struct RtmSettings {
  std::vector<std::filesystem::path> files;
  std::filesystem::path coefficients;
  bool is_case;
  std::size_t case_profiles;
  io::InputKeys input_keys;
  std::optional<std::string> instrument;
  std::string channels_key;  ///< the one that chooses the channels, if one does
  std::vector<double> channels;
  std::vector<double> emissivities;  ///< if there is one for each channel
  std::size_t sounding_levels;
  rtm::Switches switches;
  std::string method;
  bool single_precision;
  std::optional<Config::Names> fields;

  explicit RtmSettings(Config& config);

  [[nodiscard]] bool is_line_by_line() const { return method == "line_by_line"; }
};

/// `geokos train`.
Tool train_tool();

}  // namespace geokos::driver
