!> Zhang-McFarlane convection with the dilute parcel, as a CCPP scheme.
!> Deprecated: cam/geokos_zm_convr fits CAM-SIMA, and this does not.
module geokos_zm_convection
  use ccpp_kinds, only: kind_phys
  use geokos, only: geokos_context, geokos_settings, geokos_zm_convect, geokos_zm_plume
  use geokos_ccpp, only: close_contexts, conclude, find_context, open_contexts, water_density, wrote_nothing
  implicit none(type, external)
  private

  public :: geokos_zm_convection_init, geokos_zm_convection_run, geokos_zm_convection_finalize

contains

  !> \section arg_table_geokos_zm_convection_init Argument Table
  !! \htmlinclude geokos_zm_convection_init.html
  subroutine geokos_zm_convection_init(threads, errmsg, errflg)
    integer, intent(in) :: threads
    character(len=*), intent(out) :: errmsg
    integer, intent(out) :: errflg

    call open_contexts(threads, errmsg, errflg)
  end subroutine geokos_zm_convection_init

  !> \section arg_table_geokos_zm_convection_run Argument Table
  !! \htmlinclude geokos_zm_convection_run.html
  subroutine geokos_zm_convection_run(time_step, gravity, dry_air_gas_constant, vapour_gas_constant, &
      dry_air_heat_capacity, vapour_heat_capacity, liquid_heat_capacity, vaporisation_heat, fusion_heat, &
      freezing_point, autoconversion_land, autoconversion_ocean, max_buoyant_layers, suppress_inside_boundary_layer, &
      buoyancy_offset, cape_threshold, adjustment_time, dilution, reference_pressure, temperature, specific_humidity, &
      pressure, interface_pressure, height, interface_height, surface_geopotential, boundary_layer_height, &
      temperature_perturbation, land_fraction, status, launch_level, cloud_top_level, downdraft_top_level, &
      updraft_mass_flux, downdraft_mass_flux, updraft_entrainment, updraft_detrainment, downdraft_entrainment, &
      precipitation_production, convective_precipitation, heating, moistening, detrainment, column_detrainment, cape, &
      mass_flux, precipitation, errmsg, errflg)
    real(kind_phys), intent(in) :: time_step
    real(kind_phys), intent(in) :: gravity
    real(kind_phys), intent(in) :: dry_air_gas_constant
    real(kind_phys), intent(in) :: vapour_gas_constant
    real(kind_phys), intent(in) :: dry_air_heat_capacity
    real(kind_phys), intent(in) :: vapour_heat_capacity
    real(kind_phys), intent(in) :: liquid_heat_capacity
    real(kind_phys), intent(in) :: vaporisation_heat
    real(kind_phys), intent(in) :: fusion_heat
    real(kind_phys), intent(in) :: freezing_point
    real(kind_phys), intent(in) :: autoconversion_land
    real(kind_phys), intent(in) :: autoconversion_ocean
    integer, intent(in) :: max_buoyant_layers
    logical, intent(in) :: suppress_inside_boundary_layer
    real(kind_phys), intent(in) :: buoyancy_offset
    real(kind_phys), intent(in) :: cape_threshold
    real(kind_phys), intent(in) :: adjustment_time
    real(kind_phys), intent(in) :: dilution
    real(kind_phys), intent(in) :: reference_pressure(:)
    real(kind_phys), intent(in) :: temperature(:,:)
    real(kind_phys), intent(in) :: specific_humidity(:,:)
    real(kind_phys), intent(in) :: pressure(:,:)
    real(kind_phys), intent(in) :: interface_pressure(:,:)
    real(kind_phys), intent(in) :: height(:,:)
    real(kind_phys), intent(in) :: interface_height(:,:)
    real(kind_phys), intent(in) :: surface_geopotential(:)
    real(kind_phys), intent(in) :: boundary_layer_height(:)
    real(kind_phys), intent(in) :: temperature_perturbation(:)
    real(kind_phys), intent(in) :: land_fraction(:)
    integer, intent(out), target :: status(:)
    integer, intent(out), target :: launch_level(:)
    integer, intent(out), target :: cloud_top_level(:)
    integer, intent(out), target :: downdraft_top_level(:)
    real(kind_phys), intent(out), target :: updraft_mass_flux(:,:)
    real(kind_phys), intent(out), target :: downdraft_mass_flux(:,:)
    real(kind_phys), intent(out), target :: updraft_entrainment(:,:)
    real(kind_phys), intent(out), target :: updraft_detrainment(:,:)
    real(kind_phys), intent(out), target :: downdraft_entrainment(:,:)
    real(kind_phys), intent(out), target :: precipitation_production(:,:)
    real(kind_phys), intent(out), target :: convective_precipitation(:)
    real(kind_phys), intent(out) :: heating(:,:)
    real(kind_phys), intent(out) :: moistening(:,:)
    real(kind_phys), intent(out) :: detrainment(:,:)
    real(kind_phys), intent(out) :: column_detrainment(:)
    real(kind_phys), intent(out) :: cape(:)
    real(kind_phys), intent(out) :: mass_flux(:,:)
    real(kind_phys), intent(out) :: precipitation(:)
    character(len=*), intent(out) :: errmsg
    integer, intent(out) :: errflg
    type(geokos_context), pointer :: context
    type(geokos_settings) :: settings
    type(geokos_zm_plume) :: plume

    call settings%set("time_step", time_step)
    call settings%set("gravity", gravity)
    call settings%set("dry_air_gas_constant", dry_air_gas_constant)
    call settings%set("vapour_gas_constant", vapour_gas_constant)
    call settings%set("dry_air_heat_capacity", dry_air_heat_capacity)
    call settings%set("vapour_heat_capacity", vapour_heat_capacity)
    call settings%set("liquid_heat_capacity", liquid_heat_capacity)
    call settings%set("vaporisation_heat", vaporisation_heat)
    call settings%set("fusion_heat", fusion_heat)
    call settings%set("freezing_point", freezing_point)
    call settings%set("autoconversion_land", autoconversion_land)
    call settings%set("autoconversion_ocean", autoconversion_ocean)
    call settings%set("max_buoyant_layers", max_buoyant_layers)
    call settings%set("suppress_inside_boundary_layer", suppress_inside_boundary_layer)
    call settings%set("buoyancy_offset", buoyancy_offset)
    call settings%set("cape_threshold", cape_threshold)
    call settings%set("adjustment_time", adjustment_time)
    plume = geokos_zm_plume(status=status, launch_level=launch_level, cloud_top_level=cloud_top_level, &
      downdraft_top_level=downdraft_top_level, updraft_mass_flux=updraft_mass_flux, &
      downdraft_mass_flux=downdraft_mass_flux, updraft_entrainment=updraft_entrainment, &
      updraft_detrainment=updraft_detrainment, downdraft_entrainment=downdraft_entrainment, &
      precipitation_production=precipitation_production, convective_precipitation=convective_precipitation)
    call find_context(context, errmsg, errflg)
    if (errflg == 0) then
      call settings%set("parcel_entrainment_rate", -dilution) ! CAM counts it downwards, so its value is negative
      errflg = geokos_zm_convect(context, settings, plume, temperature, specific_humidity, pressure, &
        interface_pressure, height, interface_height, surface_geopotential, boundary_layer_height, &
        temperature_perturbation, land_fraction, heating, moistening, detrainment, &
        column_condensate_detrainment=column_detrainment, cape=cape, reference_interface_pressure=reference_pressure)
      call conclude(context, errmsg, errflg)
    end if
    if (wrote_nothing(errflg)) then
      status = 0
      launch_level = 0
      cloud_top_level = 0
      downdraft_top_level = 0
      updraft_mass_flux = 0
      downdraft_mass_flux = 0
      updraft_entrainment = 0
      updraft_detrainment = 0
      downdraft_entrainment = 0
      precipitation_production = 0
      convective_precipitation = 0
      heating = 0
      moistening = 0
      detrainment = 0
      column_detrainment = 0
      cape = 0
    end if
    column_detrainment = column_detrainment/water_density
    precipitation = convective_precipitation/water_density
    mass_flux = updraft_mass_flux + downdraft_mass_flux
  end subroutine geokos_zm_convection_run

  !> \section arg_table_geokos_zm_convection_finalize Argument Table
  !! \htmlinclude geokos_zm_convection_finalize.html
  subroutine geokos_zm_convection_finalize(errmsg, errflg)
    character(len=*), intent(out) :: errmsg
    integer, intent(out) :: errflg

    call close_contexts(errmsg, errflg)
  end subroutine geokos_zm_convection_finalize
end module geokos_zm_convection
