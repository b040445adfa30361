// What each process of ZM reads and writes. status.hpp declares the inputs.
// A new result is a row here, and a `store` in its kernel. It goes last in its struct.
#pragma once

#include "geokos/zm/status.hpp"

namespace geokos::zm {

/// Declares the struct, and puts each row that is new into `info`.
#define GEOKOS_ZM_RESULTS(Name, ...)               \
  namespace info {                                 \
  GEOKOS_EACH_ROW(GEOKOS_ZM_NEW_INFO, __VA_ARGS__) \
  }                                                \
  template <class Exec, class Real = double>       \
  struct Name {                                    \
    GEOKOS_FIELD_ROWS(__VA_ARGS__)                 \
  }
#define GEOKOS_ZM_NEW_INFO(role, name, what, ...) __VA_OPT__(GEOKOS_ZM_INFO(role, name, what, __VA_ARGS__))

// clang-format off
/// What `convect` leaves for the other processes. The caller owns it, and keeps it for as long as they need it.
GEOKOS_ZM_RESULTS(Plume,
  (output, status, info::status),
  (output, launch_level, column, "1", "layer that the parcel starts from", .level_index = true),
  (output, cloud_top_level, column, "1", "highest layer of the cloud", .level_index = true),
  (output, downdraft_top_level, column, "1", "interface where the downdraft starts",
   .main = false, .level_index = true),
  (output, updraft_mass_flux, interfaces, "kg m-2 s-1", "updraft mass flux"),
  (output, downdraft_mass_flux, interfaces, "kg m-2 s-1", "downdraft mass flux (negative)"),
  (output, updraft_entrainment, layers, "s-1", "entrainment into the updraft", .main = false),
  (output, updraft_detrainment, layers, "s-1", "detrainment from the updraft", .main = false),
  (output, downdraft_entrainment, layers, "s-1", "entrainment into the downdraft", .main = false),
  (output, precipitation_production, layers, "kg kg-1 s-1", "net production of precipitation", .main = false),
  (output, convective_precipitation, column, "kg m-2 s-1", "precipitation before evaporation"));

/// `conditional_fields` says which settings need the optional ones.
GEOKOS_FIELDS(ConvectionInputs,
  (input, temperature, info::temperature),
  (input, specific_humidity, info::specific_humidity),
  (input, pressure, info::pressure),
  (input, interface_pressure, info::interface_pressure),
  (input, height, info::height),
  (input, interface_height, info::interface_height),
  (input, surface_geopotential, info::surface_geopotential),
  (input, boundary_layer_height, info::boundary_layer_height),
  (input, temperature_perturbation, info::temperature_perturbation),
  (input, land_fraction, info::land_fraction),
  (input, previous_temperature, optional(info::previous_temperature)),
  (input, previous_specific_humidity, optional(info::previous_specific_humidity)),
  (input, pressure_velocity, optional(info::pressure_velocity)),
  (input, eastward_wind, optional(info::eastward_wind)));

/// The parcel's profiles cost the most, because they make it climb to the top.
GEOKOS_ZM_RESULTS(ConvectionOutputs,
  (output, convective_heating, layers, "W kg-1", "heating by convection"),
  (output, convective_moistening, layers, "kg kg-1 s-1", "moistening by convection"),
  (output, condensate_detrainment, layers, "kg kg-1 s-1", "detrained cloud water"),
  (output, column_condensate_detrainment, column, "kg m-2 s-1", "column total of detrained cloud water",
   .optional = true, .main = true),
  (output, cape, column, "J kg-1", "convective available potential energy", .optional = true, .main = true),
  (output, triggered, column, "1", "1 if convection is triggered", .optional = true, .main = true, .trigger = true),
  (output, cloud_base_mass_flux, column, "kg m-2 s-1", "cloud-base mass flux", .optional = true, .main = true),
  (output, boundary_layer_top_level, column, "1", "layer at the top of the boundary layer",
   .optional = true, .level_index = true),
  (output, lcl_level, column, "1", "layer of the condensation level", .optional = true, .level_index = true),
  (output, lcl_temperature, column, "K", "temperature at the condensation level", .optional = true),
  (output, lcl_pressure, column, "Pa", "pressure at the condensation level", .optional = true),
  (output, parcel_temperature, layers, "K", "parcel temperature", .optional = true, .below_ground = NAN),
  (output, parcel_specific_humidity, layers, "kg kg-1", "parcel water vapour", .optional = true, .below_ground = NAN),
  (output, parcel_buoyancy, layers, "K", "parcel buoyancy", .optional = true, .below_ground = NAN),
  (output, equilibrium_level, column, "1", "layer where the parcel stops being buoyant",
   .optional = true, .level_index = true),
  (output, max_entrainment_rate, column, "m-1", "largest fractional entrainment rate", .optional = true),
  (output, detrainment_start_level, column, "1", "layer where detrainment starts",
   .optional = true, .level_index = true),
  (output, updraft_saturation_level, column, "1", "interface where the updraft saturates",
   .optional = true, .level_index = true),
  (output, cape_response, column, "J m2 kg-2", "CAPE tendency per cloud-base mass flux", .optional = true),
  (output, updraft_dry_static_energy, layers, "J kg-1", "updraft dry static energy, layer top", .optional = true),
  (output, updraft_specific_humidity, layers, "kg kg-1", "updraft water vapour, layer top", .optional = true),
  (output, updraft_condensate, layers, "kg kg-1", "updraft cloud water, layer top", .optional = true),
  (output, updraft_condensation, layers, "kg kg-1 s-1", "condensation in the updraft", .optional = true),
  (output, downdraft_dry_static_energy, layers, "J kg-1", "downdraft dry static energy, layer top", .optional = true),
  (output, downdraft_specific_humidity, layers, "kg kg-1", "downdraft water vapour, layer top", .optional = true),
  (output, downdraft_evaporation, layers, "kg kg-1 s-1", "evaporation into the downdraft", .optional = true),
  (output, cape_tendency, column, "J kg-1 s-1", "gain of CAPE since the previous state, for the dcape trigger",
   .optional = true, .main = true),
  (output, mesoscale_heating, layers, "W kg-1", "heating by organised convection", .optional = true, .main = true),
  (output, mesoscale_moistening, layers, "kg kg-1 s-1", "moistening by organised convection",
   .optional = true, .main = true));

/// The state that `convect` was given, and the tendencies that it returned.
GEOKOS_FIELDS(EvaporationInputs,
  (input, temperature, info::temperature),
  (input, specific_humidity, info::specific_humidity),
  (input, pressure, info::pressure),
  (input, interface_pressure, info::interface_pressure),
  (input, cloud_fraction, info::cloud_fraction),
  (input, convective_heating, info::convective_heating),
  (input, convective_moistening, info::convective_moistening),
  (input, mesoscale_heating, info::mesoscale_heating),
  (input, mesoscale_moistening, info::mesoscale_moistening));

GEOKOS_ZM_RESULTS(EvaporationOutputs,
  (output, status, info::status),
  (output, evaporation_heating, layers, "W kg-1", "heating by evaporation, freezing and melting"),
  (output, evaporation_moistening, layers, "kg kg-1 s-1", "evaporation of precipitation"),
  (output, surface_precipitation, column, "kg m-2 s-1", "surface precipitation, snow included"),
  (output, surface_snow, column, "kg m-2 s-1", "surface snowfall"),
  (output, precipitation_flux, interfaces, "kg m-2 s-1", "precipitation flux, snow included", .optional = true),
  (output, snow_flux, interfaces, "kg m-2 s-1", "snow flux", .optional = true),
  (output, net_snow_production, layers, "kg kg-1 s-1", "snow formed, less snow melted or sublimated", .optional = true),
  (output, freezing_heating, layers, "W kg-1", "heating by the formation of snow", .optional = true),
  (output, melting_heating, layers, "W kg-1", "heat of fusion of the snow that is lost (negative)", .optional = true));

/// `interface_pressure` is the one that `convect` was given.
GEOKOS_FIELDS(MomentumInputs,
  (input, interface_pressure, info::interface_pressure),
  (input, eastward_wind, info::eastward_wind),
  (input, northward_wind, info::northward_wind));

GEOKOS_ZM_RESULTS(MomentumOutputs,
  (output, status, info::status),
  (output, eastward_wind_tendency, layers, "m s-2", "eastward wind tendency"),
  (output, northward_wind_tendency, layers, "m s-2", "northward wind tendency"),
  (output, dissipation_heating, layers, "W kg-1", "heating by lost kinetic energy"),
  (output, updraft_eastward_wind, layers, "m s-1", "eastward wind in the updraft, layer top", .optional = true),
  (output, updraft_northward_wind, layers, "m s-1", "northward wind in the updraft, layer top", .optional = true),
  (output, downdraft_eastward_wind, layers, "m s-1", "eastward wind in the downdraft, layer top", .optional = true),
  (output, downdraft_northward_wind, layers, "m s-1", "northward wind in the downdraft, layer top", .optional = true),
  (output, updraft_eastward_drag, layers, "m s-2", "the updraft's pressure force on the air", .optional = true),
  (output, updraft_northward_drag, layers, "m s-2", "the updraft's pressure force on the air", .optional = true),
  (output, downdraft_eastward_drag, layers, "m s-2", "the downdraft's pressure force on the air", .optional = true),
  (output, downdraft_northward_drag, layers, "m s-2", "the downdraft's pressure force on the air", .optional = true));

/// `interface_pressure` is the one that `convect` was given. Without `tracer_insoluble_fraction`, all of each tracer is
/// carried. `specific_humidity` is needed with `tracer_is_dry`.
template <class Exec, class Real = double>
struct TracerInputs {
  GEOKOS_FIELD_ROWS(
    (input, interface_pressure, info::interface_pressure),
    (input, tracer_mixing_ratio, info::tracer_mixing_ratio),
    (input, tracer_insoluble_fraction, optional(info::tracer_insoluble_fraction)),
    (input, specific_humidity, optional(info::specific_humidity)))
  /// For each tracer, nonzero if it is a ratio to dry air; empty if none is.
  typename FieldType<const int, 1, Exec>::type tracer_is_dry{};
};

GEOKOS_ZM_RESULTS(TracerOutputs,
  (output, status, info::status),
  (output, tracer_tendency, tracer_layers, "kg kg-1 s-1", "tracer tendency"));
// clang-format on

namespace info {
inline constexpr FieldInfo tracer_is_dry =
    field_on("tracer", Role::input, "tracer_is_dry", "1", "1 for a ratio to dry air", Presence::optional);
}  // namespace info

}  // namespace geokos::zm
