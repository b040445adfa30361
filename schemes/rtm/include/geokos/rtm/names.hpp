#pragma once
// The switches, outputs and flags by name, as configurations, files and bindings have them.

#include "geokos/rtm/fields.hpp"

namespace geokos::rtm {

/// Named, because nvcc would rewrite the declarator in a way that g++ warns of.
template <class Owner>
using FlagOf = bool Owner::*;

/// The name of one member of Switches.
struct SwitchKey {
  std::string_view name;
  FlagOf<Switches> member;
};
#define GEOKOS_RTM_SWITCH(Type, name, ...) SwitchKey{#name, &Switches::name},
inline constexpr std::array switch_keys{GEOKOS_EACH_ROW(GEOKOS_RTM_SWITCH, GEOKOS_RTM_SWITCHES)};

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
    {"beyond_trained_angle", "seen beyond the trained 63.6 degrees", &Status::beyond_trained_angle},
    {"low_top", "too low at the top for a channel", &Status::low_top},
    {"surface_below_levels", "extrapolated to a surface below the last level", &Status::surface_below_levels},
}};

/// An array as a row of the tables that all schemes share.
FieldInfo row_of(const ArrayInfo& array, Role role, Presence presence = Presence::optional);

/// The rows of the inputs, of this many outputs, and of the status and the flags.
std::vector<FieldInfo> field_table(std::size_t outputs = output_count);

}  // namespace geokos::rtm
