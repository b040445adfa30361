#pragma once
// The keys of a radiative-transfer run, as they are written. Nothing here opens the input.

#include "config.hpp"
#include "geokos/rtm/fields.hpp"

namespace geokos::app {

/// Named, because nvcc would rewrite the declarator in a way that g++ warns of.
template <class Owner>
using FlagOf = bool Owner::*;

struct SwitchKey {
  std::string_view name;
  FlagOf<rtm::Switches> member;
};
inline constexpr std::array<SwitchKey, 6> switch_keys{{
    {"refraction", &rtm::Switches::refraction},
    {"plane_parallel", &rtm::Switches::plane_parallel},
    {"surface_humidity", &rtm::Switches::surface_humidity},
    {"surface_temperature", &rtm::Switches::surface_temperature},
    {"transmittance_test", &rtm::Switches::transmittance_test},
    {"clip_to_limits", &rtm::Switches::clip_to_limits},
}};

inline constexpr std::string_view synthetic_instrument = "synthetic_hyperspectral";

/// What a run can write: the model's results, then a Jacobian for each variable.
inline constexpr std::size_t output_count = rtm::result_count + rtm::variable_count;
std::string output_name(std::size_t output);

/// Results that are one flag for each profile.
struct FlagInfo {
  std::string_view name, meaning;
  FlagOf<rtm::Status> member;
};
inline constexpr std::array<FlagInfo, 4> flag_infos{{
    {"outside_limits", "outside the limits of the regression", &rtm::Status::outside_limits},
    {"beyond_trained_angle", "seen beyond the trained 63.6 degrees", &rtm::Status::beyond_trained_angle},
    {"low_top", "too low at the top for a channel", &rtm::Status::low_top},
    {"surface_below_levels", "extrapolated to a surface below the last level", &rtm::Status::surface_below_levels},
}};

struct RtmSettings {
  std::filesystem::path file, coefficients;
  bool is_case;
  std::size_t case_profiles;
  std::map<std::string, std::string> variables;  ///< the file's names for ours
  std::map<rtm::Input, double> constants;        ///< in SI, in place of the file's
  std::optional<std::string> instrument;
  std::optional<std::vector<double>> channels;  ///< positions from 1
  std::array<std::optional<bool>, switch_keys.size()> switches;
  std::string method;
  bool single_precision;
  std::optional<Config::Names> fields;

  explicit RtmSettings(Config& config);

  [[nodiscard]] bool is_line_by_line() const { return method == "line_by_line"; }
};

}  // namespace geokos::app
