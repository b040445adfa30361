#pragma once

#include <span>
#include <string_view>

#include "geokos/core/backend.hpp"
#include "geokos/core/constants.hpp"
#include "geokos/core/tables.hpp"

namespace geokos::zm {

using ParameterInfo = KeyInfo;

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
    (bool, suppress_inside_boundary_layer, false, "", "no mass flux if the cloud's top is in the boundary layer"))
  // clang-format on

  LevelOrder level_order = LevelOrder::top_first;
  Constants constants{};
  bool single_precision = false;  ///< of the arithmetic in `convect`; fields are double either way

  static Params cam3();
  static Params cam6() { return {}; }
  /// By one of `preset_names`.
  static Params preset(std::string_view name) { return name == "cam3" ? cam3() : cam6(); }
};

inline constexpr std::array<std::string_view, 2> preset_names{"cam3", "cam6"};

/// CAM's `top_active_level`, from a reference column's interface pressures [Pa] in either order: convection stays
/// below 40 hPa.
int top_active_level_for(std::span<const double> interfaces);

/// Throws unless the parameters are in range and suit a grid of this many levels.
void check(std::string_view caller, const Params& params, std::size_t levels);

}  // namespace geokos::zm
