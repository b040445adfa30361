#pragma once

#include <span>
#include <string_view>

#include "geokos/core/backend.hpp"
#include "geokos/core/constants.hpp"
#include "geokos/core/tables.hpp"

namespace geokos::zm {

using ParameterInfo = KeyInfo;

namespace choices {
/// Where the parcel starts: from the layer of most moist static energy in the boundary layer, or below 600 hPa if
/// `unrestricted`; or as the mean of the air near the ground.
enum LaunchRule : std::uint8_t { boundary_layer, mixed_layer, unrestricted };
/// What must be positive for convection to start: CAPE less its threshold, or both CAPE and its gain from the dynamics.
enum Trigger : std::uint8_t { cape, dcape };

inline constexpr std::array<std::string_view, 3> launch_names{"boundary_layer", "mixed_layer", "unrestricted"};
inline constexpr std::array<std::string_view, 2> trigger_names{"cape", "dcape"};
constexpr const auto& choice_names(LaunchRule /*any*/) { return launch_names; }
constexpr const auto& choice_names(Trigger /*any*/) { return trigger_names; }
}  // namespace choices
using choices::LaunchRule;
using choices::Trigger;

/// The defaults are CAM6's. A new key is a row here, and its use in a kernel.
struct Params {
  // clang-format off
  GEOKOS_KEY_ROWS(
    (double, time_step, 1800, "s", "the full step over which the host applies the tendencies", 1e-3, 1e7),
    (int, top_active_level, 0, "", "how many layers at the top take no part, in either level order", 0, 1e6),
    (bool, dilute_parcel, true, "", "whether the parcel entrains and freezes"),
    (int, max_buoyant_layers, 1, "", "how many tops of buoyant layers compete for the largest CAPE", 1, 5),
    (double, autoconversion_land, 0.0075, "m-1", "conversion of cloud water to rain over land (c0)", 0, 1),
    (double, autoconversion_ocean, 0.03, "m-1", "conversion of cloud water to rain over the ocean (c0)", 0, 1),
    (double, rain_evaporation_coefficient, 5e-6, "(kg m-2 s-1)^(-1/2) s-1", "evaporation of falling rain", 0, 1),
    (double, updraft_pressure_coefficient, 0.7, "1", "how strongly shear pulls on the updraft's wind", 0, 1),
    (double, downdraft_pressure_coefficient, 0.7, "1", "how strongly shear pulls on the downdraft's wind", 0, 1),
    (double, cape_threshold, 70, "J kg-1", "columns at or below this CAPE do not convect", 0, 1e6),
    (double, adjustment_time, 3600, "s", "the time over which convection consumes CAPE (tau)", 1, 1e7),
    (double, buoyancy_offset, 0.5, "K", "added to the parcel's and the updraft's temperature", -20, 20),
    (double, parcel_entrainment_rate, 1e-3, "m-1", "entrainment into the dilute parcel", 0, 1),
    (bool, suppress_inside_boundary_layer, false, "", "no mass flux if the cloud's top is in the boundary layer"),
    (LaunchRule, launch, LaunchRule::boundary_layer, "", "where the parcel starts"),
    (double, mixed_layer_fraction, 0.5, "1", "the share of the boundary layer that a mixed parcel averages", 0, 1),
    (int, layers_below_launch, 0, "", "how many layers at the ground a parcel cannot start from", 0, 1e6),
    (double, perturbation_factor, 1, "1", "a factor on temperature_perturbation", 0, 100),
    (bool, perturbation_in_updraft, false, "", "whether the perturbation warms the updraft too"),
    (bool, perturbation_above_boundary_layer, true, "", "whether a parcel that starts up there is perturbed"),
    (double, downdraft_strength, 0.1, "1", "the downdraft's first mass flux over the cloud base's (alpha)", 1e-6, 10),
    (Trigger, trigger, Trigger::cape, "", "what starts convection"),
    (bool, mass_flux_adjustment, false, "", "whether ascent at the boundary layer's top adds to the mass flux"),
    (double, mesoscale_heating_coefficient, 0, "1", "how much heat organised convection moves upward", 0, 100),
    (double, mesoscale_moistening_coefficient, 0, "1", "likewise for moisture", 0, 100))
  // clang-format on

  LevelOrder level_order = LevelOrder::top_first;
  Constants constants{};
  bool single_precision = false;  ///< of the arithmetic in `convect`; fields are double either way

  static Params cam3();
  static Params cam6() { return {}; }
  static Params cam7();
  static Params e3sm2();
  static Params e3sm3_no_microphysics();
  /// Throws unless the name is one of `preset_names`.
  static Params preset(std::string_view name);

  [[nodiscard]] constexpr bool has_mesoscale() const {
    return mesoscale_heating_coefficient > 0 || mesoscale_moistening_coefficient > 0;
  }
};

inline constexpr std::array<std::string_view, 5> preset_names{"cam3", "cam6", "cam7", "e3sm2", "e3sm3_no_microphysics"};

/// A field of convection that belongs to a setting. With the setting it is needed, unless it is `optional`. Without
/// it, an input is not read and a result is 0.
struct ConditionalField {
  std::string_view name, setting;
  bool is_used;
  bool optional = false;
};
std::array<ConditionalField, 7> conditional_fields(const Params& params);

/// CAM's `top_active_level`, from a reference column's interface pressures [Pa] in either order: convection stays
/// below 40 hPa.
int top_active_level_for(std::span<const double> interfaces);

/// Throws unless the parameters are in range and suit a grid of this many levels.
void check(std::string_view caller, const Params& params, std::size_t levels);

}  // namespace geokos::zm
