#pragma once
// Each field's name, units, meaning and extents.

#include "geokos/core/field_info.hpp"

namespace geokos::zm::info {

#define GEOKOS_FIELD(name, extent, units, long_name) \
  inline constexpr FieldInfo name { #name, units, long_name, Extent::extent }

// Inputs
GEOKOS_FIELD(temperature, layers, "K", "air temperature");
GEOKOS_FIELD(specific_humidity, layers, "kg kg-1", "water vapour per mass of moist air");
GEOKOS_FIELD(pressure, layers, "Pa", "pressure in the layer");
GEOKOS_FIELD(interface_pressure, interfaces, "Pa", "pressure at the interface");
GEOKOS_FIELD(height, layers, "m", "height of the layer above the ground");
GEOKOS_FIELD(interface_height, interfaces, "m", "height of the interface above the ground");
GEOKOS_FIELD(surface_geopotential, column, "m2 s-2", "geopotential of the ground");
GEOKOS_FIELD(boundary_layer_height, column, "m", "depth of the boundary layer");
GEOKOS_FIELD(temperature_perturbation, column, "K", "warmth of boundary-layer thermals");
GEOKOS_FIELD(land_fraction, column, "1", "land area fraction");
GEOKOS_FIELD(cloud_fraction, layers, "1", "cloud area fraction");
GEOKOS_FIELD(eastward_wind, layers, "m s-1", "eastward wind");
GEOKOS_FIELD(northward_wind, layers, "m s-1", "northward wind");
GEOKOS_FIELD(tracer_mixing_ratio, tracer_layers, "kg kg-1", "tracer mixing ratio");
GEOKOS_FIELD(tracer_insoluble_fraction, tracer_layers, "1", "fraction that the plumes can carry");

// The plume
GEOKOS_FIELD(status, column, "1", "what became of the column");
GEOKOS_FIELD(launch_level, column, "1", "layer that the parcel starts from");
GEOKOS_FIELD(cloud_top_level, column, "1", "highest layer of the cloud");
GEOKOS_FIELD(downdraft_top_level, column, "1", "interface where the downdraft starts");
GEOKOS_FIELD(updraft_mass_flux, interfaces, "kg m-2 s-1", "updraft mass flux");
GEOKOS_FIELD(downdraft_mass_flux, interfaces, "kg m-2 s-1", "downdraft mass flux (negative)");
GEOKOS_FIELD(updraft_entrainment, layers, "s-1", "entrainment into the updraft");
GEOKOS_FIELD(updraft_detrainment, layers, "s-1", "detrainment from the updraft");
GEOKOS_FIELD(downdraft_entrainment, layers, "s-1", "entrainment into the downdraft");
GEOKOS_FIELD(precipitation_production, layers, "kg kg-1 s-1", "net production of precipitation");
GEOKOS_FIELD(convective_precipitation, column, "kg m-2 s-1", "precipitation before evaporation");

// Convection
GEOKOS_FIELD(convective_heating, layers, "W kg-1", "heating by convection");
GEOKOS_FIELD(convective_moistening, layers, "kg kg-1 s-1", "moistening by convection");
GEOKOS_FIELD(condensate_detrainment, layers, "kg kg-1 s-1", "detrained cloud water");
GEOKOS_FIELD(column_condensate_detrainment, column, "kg m-2 s-1", "column total of detrained cloud water");
GEOKOS_FIELD(cape, column, "J kg-1", "convective available potential energy");
GEOKOS_FIELD(triggered, column, "1", "1 if CAPE exceeds the threshold");
GEOKOS_FIELD(cloud_base_mass_flux, column, "kg m-2 s-1", "cloud-base mass flux");

// Diagnostics of convection
GEOKOS_FIELD(boundary_layer_top_level, column, "1", "layer at the top of the boundary layer");
GEOKOS_FIELD(lcl_level, column, "1", "layer of the condensation level");
GEOKOS_FIELD(lcl_temperature, column, "K", "temperature at the condensation level");
GEOKOS_FIELD(lcl_pressure, column, "Pa", "pressure at the condensation level");
GEOKOS_FIELD(parcel_temperature, layers, "K", "parcel temperature");
GEOKOS_FIELD(parcel_specific_humidity, layers, "kg kg-1", "parcel water vapour");
GEOKOS_FIELD(parcel_buoyancy, layers, "K", "parcel buoyancy");
GEOKOS_FIELD(equilibrium_level, column, "1", "layer where the parcel stops being buoyant");
GEOKOS_FIELD(max_entrainment_rate, column, "m-1", "largest fractional entrainment rate");
GEOKOS_FIELD(detrainment_start_level, column, "1", "layer where detrainment starts");
GEOKOS_FIELD(updraft_saturation_level, column, "1", "interface where the updraft saturates");
GEOKOS_FIELD(cape_response, column, "J m2 kg-2", "CAPE tendency per cloud-base mass flux");
GEOKOS_FIELD(updraft_dry_static_energy, layers, "J kg-1", "updraft dry static energy, layer top");
GEOKOS_FIELD(updraft_specific_humidity, layers, "kg kg-1", "updraft water vapour, layer top");
GEOKOS_FIELD(updraft_condensate, layers, "kg kg-1", "updraft cloud water, layer top");
GEOKOS_FIELD(updraft_condensation, layers, "kg kg-1 s-1", "condensation in the updraft");
GEOKOS_FIELD(downdraft_dry_static_energy, layers, "J kg-1", "downdraft dry static energy, layer top");
GEOKOS_FIELD(downdraft_specific_humidity, layers, "kg kg-1", "downdraft water vapour, layer top");
GEOKOS_FIELD(downdraft_evaporation, layers, "kg kg-1 s-1", "evaporation into the downdraft");

// Evaporation
GEOKOS_FIELD(evaporation_heating, layers, "W kg-1", "heating by evaporation, freezing and melting");
GEOKOS_FIELD(evaporation_moistening, layers, "kg kg-1 s-1", "evaporation of precipitation");
GEOKOS_FIELD(precipitation_flux, interfaces, "kg m-2 s-1", "precipitation flux, snow included");
GEOKOS_FIELD(snow_flux, interfaces, "kg m-2 s-1", "snow flux");
GEOKOS_FIELD(surface_precipitation, column, "kg m-2 s-1", "surface precipitation, snow included");
GEOKOS_FIELD(surface_snow, column, "kg m-2 s-1", "surface snowfall");

// Momentum and tracers
GEOKOS_FIELD(eastward_wind_tendency, layers, "m s-2", "eastward wind tendency");
GEOKOS_FIELD(northward_wind_tendency, layers, "m s-2", "northward wind tendency");
GEOKOS_FIELD(dissipation_heating, layers, "W kg-1", "heating by lost kinetic energy");
GEOKOS_FIELD(tracer_tendency, tracer_layers, "kg kg-1 s-1", "tracer tendency");

#undef GEOKOS_FIELD

}  // namespace geokos::zm::info
