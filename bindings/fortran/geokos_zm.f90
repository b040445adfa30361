!> Zhang-McFarlane convection. Arrays are (column, level), and may be sections of larger ones; level indices count
!> from 1, with 0 for none. docs/science/zm.md has the meanings and units.
module geokos_zm
  use, intrinsic :: iso_c_binding, only: c_double, c_int32_t
  use geokos_contexts, only: geokos_context, perform, start_list
  use geokos_library, only: host_memory
  use geokos_lists, only: argument_list, geokos_settings
  implicit none(type, external)
  private

  public :: geokos_zm_convect, geokos_zm_evaporate, geokos_zm_momentum, geokos_zm_tracers

  !> What convection leaves for the other processes. Call `allocate`, or point it at arrays of the host.
  !> It may have more columns than a call.
  type, public :: geokos_zm_plume
    integer(c_int32_t), pointer :: status(:) => null()
    integer(c_int32_t), pointer :: launch_level(:) => null()
    integer(c_int32_t), pointer :: cloud_top_level(:) => null()
    integer(c_int32_t), pointer :: downdraft_top_level(:) => null()
    real(c_double), pointer :: updraft_mass_flux(:, :) => null()
    real(c_double), pointer :: downdraft_mass_flux(:, :) => null()
    real(c_double), pointer :: updraft_entrainment(:, :) => null()
    real(c_double), pointer :: updraft_detrainment(:, :) => null()
    real(c_double), pointer :: downdraft_entrainment(:, :) => null()
    real(c_double), pointer :: precipitation_production(:, :) => null()
    real(c_double), pointer :: convective_precipitation(:) => null()
  contains
    procedure :: allocate => allocate_plume
    procedure :: deallocate => deallocate_plume
  end type geokos_zm_plume

contains

  recursive subroutine allocate_plume(plume, columns, levels)
    class(geokos_zm_plume), intent(inout) :: plume
    integer, intent(in) :: columns, levels

    allocate (plume%status(columns), plume%launch_level(columns), plume%cloud_top_level(columns), &
              plume%downdraft_top_level(columns), plume%updraft_mass_flux(columns, levels + 1), &
              plume%downdraft_mass_flux(columns, levels + 1), plume%updraft_entrainment(columns, levels), &
              plume%updraft_detrainment(columns, levels), plume%downdraft_entrainment(columns, levels), &
              plume%precipitation_production(columns, levels), plume%convective_precipitation(columns))
  end subroutine allocate_plume

  recursive subroutine deallocate_plume(plume)
    class(geokos_zm_plume), intent(inout) :: plume

    deallocate (plume%status, plume%launch_level, plume%cloud_top_level, plume%downdraft_top_level, &
                plume%updraft_mass_flux, plume%downdraft_mass_flux, plume%updraft_entrainment, &
                plume%updraft_detrainment, plume%downdraft_entrainment, plume%precipitation_production, &
                plume%convective_precipitation)
  end subroutine deallocate_plume

  !> Adds what all processes take: the settings, the reference column, and the first `columns` of the plume.
  !> The reference column is on the host. It gives the level order and top_active_level, unless the settings do.
  recursive subroutine start_process(list, context, settings, reference, plume, columns)
    type(argument_list), intent(inout) :: list
    type(geokos_context), intent(in) :: context
    type(geokos_settings), intent(in), target :: settings
    real(c_double), intent(in), optional, target :: reference(:)
    type(geokos_zm_plume), intent(in) :: plume
    integer, intent(in) :: columns

    call start_list(list, context)
    call list%add_settings(settings)
    if (present(reference)) then
      call list%add("reference_interface_pressure", reference)
      list%items(list%count)%memory = host_memory
    end if
    if (associated(plume%status)) call list%add("status", plume%status, columns)
    if (associated(plume%launch_level)) call list%add("launch_level", plume%launch_level, columns)
    if (associated(plume%cloud_top_level)) call list%add("cloud_top_level", plume%cloud_top_level, columns)
    if (associated(plume%downdraft_top_level)) call list%add("downdraft_top_level", plume%downdraft_top_level, columns)
    if (associated(plume%updraft_mass_flux)) call list%add("updraft_mass_flux", plume%updraft_mass_flux, columns)
    if (associated(plume%downdraft_mass_flux)) call list%add("downdraft_mass_flux", plume%downdraft_mass_flux, columns)
    if (associated(plume%updraft_entrainment)) call list%add("updraft_entrainment", plume%updraft_entrainment, columns)
    if (associated(plume%updraft_detrainment)) call list%add("updraft_detrainment", plume%updraft_detrainment, columns)
    if (associated(plume%downdraft_entrainment)) then
      call list%add("downdraft_entrainment", plume%downdraft_entrainment, columns)
    end if
    if (associated(plume%precipitation_production)) then
      call list%add("precipitation_production", plume%precipitation_production, columns)
    end if
    if (associated(plume%convective_precipitation)) then
      call list%add("convective_precipitation", plume%convective_precipitation, columns)
    end if
  end subroutine start_process

  !> The tendencies of heat and moisture, and the plume.
  recursive integer function geokos_zm_convect(context, settings, plume, temperature, specific_humidity, pressure, &
      interface_pressure, height, interface_height, surface_geopotential, boundary_layer_height, &
      temperature_perturbation, land_fraction, convective_heating, convective_moistening, condensate_detrainment, &
      column_condensate_detrainment, cape, triggered, cloud_base_mass_flux, boundary_layer_top_level, lcl_level, &
      lcl_temperature, lcl_pressure, parcel_temperature, parcel_specific_humidity, parcel_buoyancy, &
      equilibrium_level, max_entrainment_rate, detrainment_start_level, updraft_saturation_level, cape_response, &
      updraft_dry_static_energy, updraft_specific_humidity, updraft_condensate, updraft_condensation, &
      downdraft_dry_static_energy, downdraft_specific_humidity, downdraft_evaporation, status_field, status_level, &
      reference_interface_pressure, previous_temperature, previous_specific_humidity, pressure_velocity, &
      eastward_wind, cape_tendency, mesoscale_heating, mesoscale_moistening) result(code)
    type(geokos_context), intent(in) :: context
    type(geokos_settings), intent(in), target :: settings
    type(geokos_zm_plume), intent(in) :: plume
    real(c_double), intent(in), target :: temperature(:, :), specific_humidity(:, :), pressure(:, :), &
      interface_pressure(:, :), height(:, :), interface_height(:, :)
    real(c_double), intent(in), target :: surface_geopotential(:), boundary_layer_height(:), &
      temperature_perturbation(:), land_fraction(:)
    real(c_double), intent(inout), target :: convective_heating(:, :), convective_moistening(:, :), &
      condensate_detrainment(:, :)
    real(c_double), intent(in), optional, target :: reference_interface_pressure(:)
    real(c_double), intent(inout), optional, target :: column_condensate_detrainment(:), cape(:), &
      cloud_base_mass_flux(:), lcl_temperature(:), lcl_pressure(:), max_entrainment_rate(:), cape_response(:)
    integer(c_int32_t), intent(inout), optional, target :: triggered(:), boundary_layer_top_level(:), lcl_level(:), &
      equilibrium_level(:), detrainment_start_level(:), updraft_saturation_level(:), status_field(:), status_level(:)
    real(c_double), intent(inout), optional, target :: parcel_temperature(:, :), parcel_specific_humidity(:, :), &
      parcel_buoyancy(:, :), updraft_dry_static_energy(:, :), updraft_specific_humidity(:, :), &
      updraft_condensate(:, :), updraft_condensation(:, :), downdraft_dry_static_energy(:, :), &
      downdraft_specific_humidity(:, :), downdraft_evaporation(:, :)
    real(c_double), intent(in), optional, target :: previous_temperature(:, :), previous_specific_humidity(:, :), &
      pressure_velocity(:, :), eastward_wind(:, :)
    real(c_double), intent(inout), optional, target :: cape_tendency(:), mesoscale_heating(:, :), &
      mesoscale_moistening(:, :)
    type(argument_list) :: list

    call start_process(list, context, settings, reference_interface_pressure, plume, size(temperature, 1))
    call list%add("temperature", temperature)
    call list%add("specific_humidity", specific_humidity)
    call list%add("pressure", pressure)
    call list%add("interface_pressure", interface_pressure)
    call list%add("height", height)
    call list%add("interface_height", interface_height)
    call list%add("surface_geopotential", surface_geopotential)
    call list%add("boundary_layer_height", boundary_layer_height)
    call list%add("temperature_perturbation", temperature_perturbation)
    call list%add("land_fraction", land_fraction)
    call list%add("convective_heating", convective_heating)
    call list%add("convective_moistening", convective_moistening)
    call list%add("condensate_detrainment", condensate_detrainment)
    if (present(column_condensate_detrainment)) then
      call list%add("column_condensate_detrainment", column_condensate_detrainment)
    end if
    if (present(cape)) call list%add("cape", cape)
    if (present(triggered)) call list%add("triggered", triggered)
    if (present(cloud_base_mass_flux)) call list%add("cloud_base_mass_flux", cloud_base_mass_flux)
    if (present(boundary_layer_top_level)) call list%add("boundary_layer_top_level", boundary_layer_top_level)
    if (present(lcl_level)) call list%add("lcl_level", lcl_level)
    if (present(lcl_temperature)) call list%add("lcl_temperature", lcl_temperature)
    if (present(lcl_pressure)) call list%add("lcl_pressure", lcl_pressure)
    if (present(parcel_temperature)) call list%add("parcel_temperature", parcel_temperature)
    if (present(parcel_specific_humidity)) call list%add("parcel_specific_humidity", parcel_specific_humidity)
    if (present(parcel_buoyancy)) call list%add("parcel_buoyancy", parcel_buoyancy)
    if (present(equilibrium_level)) call list%add("equilibrium_level", equilibrium_level)
    if (present(max_entrainment_rate)) call list%add("max_entrainment_rate", max_entrainment_rate)
    if (present(detrainment_start_level)) call list%add("detrainment_start_level", detrainment_start_level)
    if (present(updraft_saturation_level)) call list%add("updraft_saturation_level", updraft_saturation_level)
    if (present(cape_response)) call list%add("cape_response", cape_response)
    if (present(updraft_dry_static_energy)) call list%add("updraft_dry_static_energy", updraft_dry_static_energy)
    if (present(updraft_specific_humidity)) call list%add("updraft_specific_humidity", updraft_specific_humidity)
    if (present(updraft_condensate)) call list%add("updraft_condensate", updraft_condensate)
    if (present(updraft_condensation)) call list%add("updraft_condensation", updraft_condensation)
    if (present(downdraft_dry_static_energy)) call list%add("downdraft_dry_static_energy", downdraft_dry_static_energy)
    if (present(downdraft_specific_humidity)) call list%add("downdraft_specific_humidity", downdraft_specific_humidity)
    if (present(downdraft_evaporation)) call list%add("downdraft_evaporation", downdraft_evaporation)
    if (present(status_field)) call list%add("status_field", status_field)
    if (present(status_level)) call list%add("status_level", status_level)
    if (present(previous_temperature)) call list%add("previous_temperature", previous_temperature)
    if (present(previous_specific_humidity)) call list%add("previous_specific_humidity", previous_specific_humidity)
    if (present(pressure_velocity)) call list%add("pressure_velocity", pressure_velocity)
    if (present(eastward_wind)) call list%add("eastward_wind", eastward_wind)
    if (present(cape_tendency)) call list%add("cape_tendency", cape_tendency)
    if (present(mesoscale_heating)) call list%add("mesoscale_heating", mesoscale_heating)
    if (present(mesoscale_moistening)) call list%add("mesoscale_moistening", mesoscale_moistening)
    code = perform(context, "zm_convect", list)
  end function geokos_zm_convect

  !> Evaporation, freezing and melting, from the state that convection was given and the tendencies that it returned.
  recursive integer function geokos_zm_evaporate(context, settings, plume, temperature, specific_humidity, pressure, &
      interface_pressure, cloud_fraction, convective_heating, convective_moistening, evaporation_heating, &
      evaporation_moistening, surface_precipitation, surface_snow, precipitation_flux, snow_flux, evaporation_status, &
      reference_interface_pressure, mesoscale_heating, mesoscale_moistening, net_snow_production, freezing_heating, &
      melting_heating) result(code)
    type(geokos_context), intent(in) :: context
    type(geokos_settings), intent(in), target :: settings
    type(geokos_zm_plume), intent(in) :: plume
    real(c_double), intent(in), target :: temperature(:, :), specific_humidity(:, :), pressure(:, :), &
      interface_pressure(:, :), cloud_fraction(:, :), convective_heating(:, :), convective_moistening(:, :)
    real(c_double), intent(inout), target :: evaporation_heating(:, :), evaporation_moistening(:, :)
    real(c_double), intent(inout), target :: surface_precipitation(:), surface_snow(:)
    real(c_double), intent(in), optional, target :: reference_interface_pressure(:)
    real(c_double), intent(inout), optional, target :: precipitation_flux(:, :), snow_flux(:, :)
    integer(c_int32_t), intent(inout), optional, target :: evaporation_status(:)
    real(c_double), intent(in), optional, target :: mesoscale_heating(:, :), mesoscale_moistening(:, :)
    real(c_double), intent(inout), optional, target :: net_snow_production(:, :), freezing_heating(:, :), &
      melting_heating(:, :)
    type(argument_list) :: list

    call start_process(list, context, settings, reference_interface_pressure, plume, size(temperature, 1))
    call list%add("temperature", temperature)
    call list%add("specific_humidity", specific_humidity)
    call list%add("pressure", pressure)
    call list%add("interface_pressure", interface_pressure)
    call list%add("cloud_fraction", cloud_fraction)
    call list%add("convective_heating", convective_heating)
    call list%add("convective_moistening", convective_moistening)
    call list%add("evaporation_heating", evaporation_heating)
    call list%add("evaporation_moistening", evaporation_moistening)
    call list%add("surface_precipitation", surface_precipitation)
    call list%add("surface_snow", surface_snow)
    if (present(precipitation_flux)) call list%add("precipitation_flux", precipitation_flux)
    if (present(snow_flux)) call list%add("snow_flux", snow_flux)
    if (present(evaporation_status)) call list%add("evaporation_status", evaporation_status)
    if (present(mesoscale_heating)) call list%add("mesoscale_heating", mesoscale_heating)
    if (present(mesoscale_moistening)) call list%add("mesoscale_moistening", mesoscale_moistening)
    if (present(net_snow_production)) call list%add("net_snow_production", net_snow_production)
    if (present(freezing_heating)) call list%add("freezing_heating", freezing_heating)
    if (present(melting_heating)) call list%add("melting_heating", melting_heating)
    code = perform(context, "zm_evaporate", list)
  end function geokos_zm_evaporate

  !> Transport of horizontal momentum by the plume.
  recursive integer function geokos_zm_momentum(context, settings, plume, interface_pressure, eastward_wind, &
      northward_wind, eastward_wind_tendency, northward_wind_tendency, dissipation_heating, momentum_status, &
      reference_interface_pressure, updraft_eastward_wind, updraft_northward_wind, downdraft_eastward_wind, &
      downdraft_northward_wind, updraft_eastward_drag, updraft_northward_drag, downdraft_eastward_drag, &
      downdraft_northward_drag) result(code)
    type(geokos_context), intent(in) :: context
    type(geokos_settings), intent(in), target :: settings
    type(geokos_zm_plume), intent(in) :: plume
    real(c_double), intent(in), target :: interface_pressure(:, :), eastward_wind(:, :), northward_wind(:, :)
    real(c_double), intent(inout), target :: eastward_wind_tendency(:, :), northward_wind_tendency(:, :), &
      dissipation_heating(:, :)
    real(c_double), intent(in), optional, target :: reference_interface_pressure(:)
    integer(c_int32_t), intent(inout), optional, target :: momentum_status(:)
    real(c_double), intent(inout), optional, target :: updraft_eastward_wind(:, :), updraft_northward_wind(:, :), &
      downdraft_eastward_wind(:, :), downdraft_northward_wind(:, :), updraft_eastward_drag(:, :), &
      updraft_northward_drag(:, :), downdraft_eastward_drag(:, :), downdraft_northward_drag(:, :)
    type(argument_list) :: list

    call start_process(list, context, settings, reference_interface_pressure, plume, size(interface_pressure, 1))
    call list%add("interface_pressure", interface_pressure)
    call list%add("eastward_wind", eastward_wind)
    call list%add("northward_wind", northward_wind)
    call list%add("eastward_wind_tendency", eastward_wind_tendency)
    call list%add("northward_wind_tendency", northward_wind_tendency)
    call list%add("dissipation_heating", dissipation_heating)
    if (present(momentum_status)) call list%add("momentum_status", momentum_status)
    if (present(updraft_eastward_wind)) call list%add("updraft_eastward_wind", updraft_eastward_wind)
    if (present(updraft_northward_wind)) call list%add("updraft_northward_wind", updraft_northward_wind)
    if (present(downdraft_eastward_wind)) call list%add("downdraft_eastward_wind", downdraft_eastward_wind)
    if (present(downdraft_northward_wind)) call list%add("downdraft_northward_wind", downdraft_northward_wind)
    if (present(updraft_eastward_drag)) call list%add("updraft_eastward_drag", updraft_eastward_drag)
    if (present(updraft_northward_drag)) call list%add("updraft_northward_drag", updraft_northward_drag)
    if (present(downdraft_eastward_drag)) call list%add("downdraft_eastward_drag", downdraft_eastward_drag)
    if (present(downdraft_northward_drag)) call list%add("downdraft_northward_drag", downdraft_northward_drag)
    code = perform(context, "zm_momentum", list)
  end function geokos_zm_momentum

  !> Transport of tracers (column, level, tracer) by the plume. `tracer_is_dry` needs `specific_humidity`.
  recursive integer function geokos_zm_tracers(context, settings, plume, interface_pressure, tracer_mixing_ratio, &
      tracer_tendency, tracer_insoluble_fraction, specific_humidity, tracer_is_dry, tracer_status, &
      reference_interface_pressure) result(code)
    type(geokos_context), intent(in) :: context
    type(geokos_settings), intent(in), target :: settings
    type(geokos_zm_plume), intent(in) :: plume
    real(c_double), intent(in), target :: interface_pressure(:, :)
    real(c_double), intent(in), target :: tracer_mixing_ratio(:, :, :)
    real(c_double), intent(inout), target :: tracer_tendency(:, :, :)
    real(c_double), intent(in), optional, target :: tracer_insoluble_fraction(:, :, :)
    real(c_double), intent(in), optional, target :: specific_humidity(:, :)
    integer(c_int32_t), intent(in), optional, target :: tracer_is_dry(:)
    real(c_double), intent(in), optional, target :: reference_interface_pressure(:)
    integer(c_int32_t), intent(inout), optional, target :: tracer_status(:)
    type(argument_list) :: list

    call start_process(list, context, settings, reference_interface_pressure, plume, size(interface_pressure, 1))
    call list%add("interface_pressure", interface_pressure)
    call list%add("tracer_mixing_ratio", tracer_mixing_ratio)
    call list%add("tracer_tendency", tracer_tendency)
    if (present(tracer_insoluble_fraction)) call list%add("tracer_insoluble_fraction", tracer_insoluble_fraction)
    if (present(specific_humidity)) call list%add("specific_humidity", specific_humidity)
    if (present(tracer_is_dry)) call list%add("tracer_is_dry", tracer_is_dry)
    if (present(tracer_status)) call list%add("tracer_status", tracer_status)
    code = perform(context, "zm_tracers", list)
  end function geokos_zm_tracers
end module geokos_zm
