#pragma once
// The switches, outputs and flags by name, as configurations, files and bindings have them.

#include "geokos/rtm/coefficients.hpp"
#include "geokos/rtm/fields.hpp"

namespace geokos::rtm {

/// Named, because nvcc would rewrite the declarator in a way that g++ warns of.
template <class Owner, class Flag = bool>
using FlagOf = Flag Owner::*;

/// The name of one member of Switches.
struct SwitchKey {
  std::string_view name;
  FlagOf<Switches> member;
};
#define GEOKOS_RTM_SWITCH(Type, name, ...) SwitchKey{#name, &Switches::name},
inline constexpr std::array switch_keys{GEOKOS_EACH_ROW(GEOKOS_RTM_SWITCH, GEOKOS_RTM_SWITCHES)};

/// A switch of Options whose default depends on the coefficients or the inputs.
struct OptionalSwitchKey {
  std::string_view name, meaning, otherwise;
  FlagOf<Options, std::optional<bool>> member;
};
inline constexpr std::array<OptionalSwitchKey, 2> optional_switch_keys{{
    {"sea_slant_transmittance", "the sea's reflection takes the transmittance along the path, not the vertical one",
     "false with CRTM's files, else true", &Options::sea_slant_transmittance},
    {"cloud_liquid", "liquid cloud absorbs in the microwave", "true if the input is there under its own name",
     &Options::cloud_liquid},
}};

/// What an instrument makes of an input.
enum class Use : std::uint8_t { none, optional, required };
using Uses = std::array<Use, input_count>;
/// In the order of Input. `options.channels` must be chosen. Throws if the options do not suit the coefficients.
Uses input_uses(const Coefficients& coefficients, const Options& options);
inline constexpr std::array trace_gases{Input::ozone, Input::carbon_dioxide, Input::nitrous_oxide,
                                        Input::carbon_monoxide, Input::methane};
/// Whether the coefficients vary one of those.
bool absorbs(const Coefficients& coefficients, Input gas);
/// Why the instrument cannot give the result of this number; empty if it can.
std::string_view why_no_result(bool is_crtms, std::size_t result);

/// With CRTM's coefficients, levels are layers. The results by level then lie on the interfaces.
inline ArrayInfo on_interfaces(ArrayInfo result) {
  if (result.axes[1] == Axis::level) result.axes[1] = Axis::interface;
  return result;
}

/// What a call can give: the model's results, then a Jacobian for each variable.
inline constexpr std::size_t output_count = result_count + variable_count;
const ArrayInfo& output_info(std::size_t output);

/// Results that are one flag for each profile.
struct FlagInfo {
  std::string_view name, meaning;
  FlagOf<Status> member;
};
inline constexpr std::array<FlagInfo, 4> flag_infos{{
    {"outside_limits", "outside the limits of the regression", &Status::outside_limits},
    {"beyond_trained_angle", "seen beyond the trained 63.6 degrees, or 60 over a microwave sea",
     &Status::beyond_trained_angle},
    {"low_top", "too low at the top for a channel", &Status::low_top},
    {"surface_below_levels", "extrapolated to a surface below the last level", &Status::surface_below_levels},
}};

/// An array as a row of the tables that all schemes share.
FieldInfo row_of(const ArrayInfo& array, Role role, Presence presence = Presence::optional);

/// The rows of the inputs, of this many outputs, and of the status and the flags.
std::vector<FieldInfo> field_table(std::size_t outputs = output_count);
/// The rows that a retrieval adds.
std::vector<FieldInfo> retrieval_table();

}  // namespace geokos::rtm
