#include "geokos/atmosphere/quantities.hpp"

#include <algorithm>
#include <array>

#include "geokos/atmosphere/humidity.hpp"
#include "geokos/core/error.hpp"

namespace geokos::atmosphere {
namespace {

using enum Extent;
using Plausible = Quantity::Plausible;
constexpr Plausible warm{100, HUGE_VAL, "degC"}, moist{-HUGE_VAL, 0.2, "g kg-1"}, in_pascals{2000, HUGE_VAL, "hPa"},
    high{150, HUGE_VAL, "km"}, fraction{-HUGE_VAL, 1.5, "%"}, unchecked{};

// clang-format off
constexpr auto all_quantities = std::to_array<Quantity>({
    {"temperature", "K", layers, "air_temperature", "t T ta air temp tmp", warm},
    {"specific_humidity", "kg kg-1", layers, "specific_humidity", "q QV Q hus shum spfh sphum", moist},
    {"humidity_mixing_ratio", "kg kg-1", layers, "humidity_mixing_ratio", "mixing_ratio rv QVAPOR", moist,
     "specific_humidity", water_molar_mass},
    {"vapour_mole_fraction", "mol mol-1", layers, "mole_fraction_of_water_vapor_in_air", "", moist, "specific_humidity"},
    {"dew_point", "K", layers, "dew_point_temperature", "dewpoint td dpt", warm, "specific_humidity"},
    {"relative_humidity", "1", layers, "relative_humidity", "r RH hur RELHUM rhum", fraction, "specific_humidity"},
    {"pressure", "Pa", layers, "air_pressure", "PMID PL pfull pa pres", in_pascals},
    {"interface_pressure", "Pa", interfaces, "air_pressure", "PINT PLE phalf", in_pascals},
    {"pressure_thickness", "Pa", layers, "", "DELP delp dpres PDEL"},
    {"height", "m", layers, "height", "", high},
    {"interface_height", "m", interfaces, "height", "", high},
    {"geopotential", "m2 s-2", layers, "geopotential", "z"},
    {"geopotential_height", "m", layers, "geopotential_height", "zg Z3 gh hgt", high, "geopotential"},
    {"eastward_wind", "m s-1", layers, "eastward_wind", "u U uwnd ua ugrd ucomp u_component_of_wind"},
    {"northward_wind", "m s-1", layers, "northward_wind", "v V vwnd va vgrd vcomp v_component_of_wind"},
    {"pressure_velocity", "Pa s-1", layers, "lagrangian_tendency_of_air_pressure", "w OMEGA omega wap vvel"},
    {"previous_temperature", "K", layers, "", "", warm},
    {"previous_specific_humidity", "kg kg-1", layers, "", "", moist},
    {"previous_mixing_ratio", "kg kg-1", layers, "humidity_mixing_ratio", "", moist, "previous_specific_humidity",
     water_molar_mass},
    {"cloud_fraction", "1", layers, "cloud_area_fraction_in_atmosphere_layer", "cc CLOUD cl cld_amt", fraction},
    {"ozone", "kg kg-1", layers, "mass_fraction_of_ozone_in_air mole_fraction_of_ozone_in_air", "o3 O3 o3mr",
     unchecked, "", 47.9982},
    {"carbon_dioxide", "kg kg-1", layers,
     "mass_fraction_of_carbon_dioxide_in_air mole_fraction_of_carbon_dioxide_in_air", "co2", unchecked, "", 44.0095},
    {"nitrous_oxide", "kg kg-1", layers,
     "mass_fraction_of_nitrous_oxide_in_air mole_fraction_of_nitrous_oxide_in_air", "n2o N2O", unchecked, "", 44.0128},
    {"carbon_monoxide", "kg kg-1", layers,
     "mass_fraction_of_carbon_monoxide_in_air mole_fraction_of_carbon_monoxide_in_air", "co CO", unchecked, "", 28.0101},
    {"methane", "kg kg-1", layers, "mass_fraction_of_methane_in_air mole_fraction_of_methane_in_air", "ch4 CH4",
     unchecked, "", 16.04246},
    {"cloud_liquid_water", "kg kg-1", layers, "mass_fraction_of_cloud_liquid_water_in_air",
     "clwc CLDLIQ QL clw clwmr specific_cloud_liquid_water_content"},
    {"tracer_mixing_ratio", "kg kg-1", tracer_layers},
    {"tracer_insoluble_fraction", "1", tracer_layers},
    {"diffusivity", "m2 s-1", interfaces, "atmosphere_heat_diffusivity", "avg_tdch KH KVH"},
    {"updraft_mass_flux", "kg m-2 s-1", interfaces, "atmosphere_updraft_convective_mass_flux", "avg_umf mumf CMFMC"},
    {"downdraft_mass_flux", "kg m-2 s-1", interfaces, "", "avg_dmf mdmf"},
    {"updraft_detrainment", "kg m-2 s-1", layers, "", "DTRAIN avg_udr mudr"},
    {"surface_pressure", "Pa", column, "surface_air_pressure", "sp PS ps aps psfc pressfc", in_pascals},
    {"log_surface_pressure", "", column, "", "lnsp", unchecked, "surface_pressure"},
    {"surface_geopotential", "m2 s-2", column, "surface_geopotential geopotential", "PHIS z"},
    {"surface_altitude", "m", column, "surface_altitude", "orog hgtsfc zsurf", unchecked, "surface_geopotential"},
    {"surface_air_temperature", "K", column, "air_temperature", "t2m TREFHT T2M tas tmp2m", warm},
    {"surface_specific_humidity", "kg kg-1", column, "specific_humidity", "QREFHT QV2M huss spfh2m sh2", moist},
    {"surface_mixing_ratio", "kg kg-1", column, "humidity_mixing_ratio", "", moist, "surface_specific_humidity",
     water_molar_mass},
    {"surface_dew_point", "K", column, "dew_point_temperature", "d2m", warm, "surface_specific_humidity"},
    {"skin_temperature", "K", column, "surface_temperature", "skt TS ts tmpsfc", warm},
    {"sea_surface_temperature", "K", column, "sea_surface_temperature", "sst SST tos", warm},
    {"sea_ice_fraction", "1", column, "sea_ice_area_fraction", "siconc ci sea_ice_cover ICEFRAC FRSEAICE icec", fraction},
    {"salinity", "kg kg-1", column, "sea_surface_salinity", "sos", moist},
    {"surface_eastward_wind", "m s-1", column, "eastward_wind", "u10 U10M uas ugrd10m 10u"},
    {"surface_northward_wind", "m s-1", column, "northward_wind", "v10 V10M vas vgrd10m 10v"},
    {"cloud_top_pressure", "Pa", column, "air_pressure_at_cloud_top", "", in_pascals},
    {"effective_cloud_fraction", "1", column, "", "", fraction},
    {"boundary_layer_height", "m", column, "atmosphere_boundary_layer_thickness", "blh PBLH hpbl"},
    {"friction_velocity", "m s-1", column, "magnitude_of_surface_friction_velocity_in_air", "USTAR zust fricv"},
    {"sensible_heat_flux", "W m-2", column, "surface_upward_sensible_heat_flux surface_downward_sensible_heat_flux",
     "HFLUX SHFLX hfss ishf avg_ishf"},
    {"temperature_perturbation", "K", column, "", "TPERT"},
    {"land_fraction", "1", column, "land_area_fraction land_binary_mask", "lsm FRLAND LANDFRAC sftlf", fraction},
    {"emissivity", "1", column, "surface_microwave_emissivity"},
    {"zenith_angle", "rad", column, "sensor_zenith_angle platform_zenith_angle", "sensorZenithAngle"},
    {"azimuth_angle", "rad", column, "sensor_azimuth_angle platform_azimuth_angle", "sensorAzimuthAngle"},
    {"scan_angle", "rad", column, "sensor_view_angle", "sensorViewAngle"},
    {"observed_brightness_temperature", "K", column},
    {"observation_error", "K", column},
    {"latitude", "rad", column, "latitude", "lat"},
});
// clang-format on

}  // namespace

std::span<const Quantity> quantities() { return all_quantities; }

const Quantity* find_quantity(std::string_view name) {
  const auto* const found = std::ranges::find(all_quantities, name, &Quantity::name);
  return found == all_quantities.end() ? nullptr : found;
}

const Quantity& quantity(std::string_view name) {
  if (const Quantity* found = find_quantity(name)) return *found;
  fail("'", name, "' is no quantity of the atmosphere");
}

std::vector<const Quantity*> other_measures(std::string_view name) {
  std::vector<const Quantity*> found;
  for (const Quantity& other : all_quantities) {
    if (other.stands_for == name) found.push_back(&other);
  }
  return found;
}

}  // namespace geokos::atmosphere
