#include "geokos/zm/params.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "geokos/core/error.hpp"
#include "geokos/zm/info.hpp"

namespace geokos::zm {

Params Params::cam3() {
  return {.dilute_parcel = false,
          .max_buoyant_layers = 5,
          .autoconversion_land = 0.003,
          .autoconversion_ocean = 0.003,
          .rain_evaporation_coefficient = 3e-6,
          .updraft_pressure_coefficient = 0.4,
          .downdraft_pressure_coefficient = 0.4};
}

Params Params::cam7() { return {.launch = LaunchRule::mixed_layer}; }

Params Params::e3sm2() {
  return {.autoconversion_land = 0.002,
          .autoconversion_ocean = 0.002,
          .updraft_pressure_coefficient = 0.4,
          .downdraft_pressure_coefficient = 0.4,
          .buoyancy_offset = 0.8,
          .parcel_entrainment_rate = 0.7e-3,
          .launch = LaunchRule::unrestricted,
          .layers_below_launch = 1,
          .perturbation_factor = 2,
          .perturbation_in_updraft = true,
          .downdraft_strength = 0.14,
          .trigger = Trigger::dcape};
}

Params Params::e3sm3_no_microphysics() {
  Params params = e3sm2();
  params.rain_evaporation_coefficient = 2.5e-6;
  params.perturbation_in_updraft = params.perturbation_above_boundary_layer = false;
  params.mass_flux_adjustment = true;
  params.mesoscale_heating_coefficient = 0.3;
  return params;
}

Params Params::preset(std::string_view name) {
  constexpr std::array<Params (*)(), preset_names.size()> presets{cam3, cam6, cam7, e3sm2, e3sm3_no_microphysics};
  const auto* const found = std::ranges::find(preset_names, name);
  if (found == preset_names.end()) {
    std::string names;
    for (const std::string_view known : preset_names) names += concat(names.empty() ? "" : ", ", known);
    fail("geokos::zm: the preset is '", name, "'; expected one of ", names);
  }
  return presets.at(found - preset_names.begin())();
}

std::array<ConditionalField, 7> conditional_fields(const Params& params) {
  constexpr std::string_view dcape = "trigger = 'dcape'", mesoscale = "a mesoscale coefficient above 0";
  const bool has_dcape = params.trigger == Trigger::dcape;
  return {{{info::previous_temperature.name, dcape, has_dcape},
           {info::previous_specific_humidity.name, dcape, has_dcape},
           {info::cape_tendency.name, dcape, has_dcape, true},
           {info::pressure_velocity.name, "mass_flux_adjustment", params.mass_flux_adjustment},
           {info::eastward_wind.name, mesoscale, params.has_mesoscale()},
           {info::mesoscale_heating.name, mesoscale, params.has_mesoscale()},
           {info::mesoscale_moistening.name, mesoscale, params.has_mesoscale()}}};
}

int top_active_level_for(std::span<const double> interfaces) {
  const auto high = std::ranges::count_if(interfaces, [](double pressure) { return pressure < 4000; });
  return std::max(static_cast<int>(high) - 1, 0);
}

void check(std::string_view caller, const Params& params, std::size_t levels) {
  const DefaultFloatingPoint environment;
  check_keys(caller, params);
  check_levels(caller, levels);
  if (std::cmp_greater_equal(params.top_active_level, levels)) {
    fail(caller, ": top_active_level is ", params.top_active_level, "; expected 0 to levels - 1 = ", levels - 1);
  }
  if (params.launch == LaunchRule::mixed_layer && !params.dilute_parcel)
    fail(caller, ": launch is 'mixed_layer', but dilute_parcel is false; expected true, or another launch");
  Constants::for_each(params.constants, [&](std::string_view name, double value) {
    if (!std::isfinite(value) || value <= 0)
      fail(caller, ": constants.", name, " is ", value, "; expected a positive number");
  });
}

}  // namespace geokos::zm
