!> Evaporation of ZM's precipitation, as a CCPP scheme. The suite has applied the tendencies of convection by now.
!> Deprecated: cam/geokos_zm_conv_evap fits CAM-SIMA, and this does not.
module geokos_zm_evaporation
  use ccpp_kinds, only: kind_phys
  use geokos, only: geokos_context, geokos_settings, geokos_zm_evaporate, geokos_zm_plume
  use geokos_ccpp, only: close_contexts, conclude, find_context, open_contexts, water_density, wrote_nothing
  implicit none(type, external)
  private

  public :: geokos_zm_evaporation_init, geokos_zm_evaporation_run, geokos_zm_evaporation_finalize

contains

  !> \section arg_table_geokos_zm_evaporation_init Argument Table
  !! \htmlinclude geokos_zm_evaporation_init.html
  subroutine geokos_zm_evaporation_init(threads, errmsg, errflg)
    integer, intent(in) :: threads
    character(len=*), intent(out) :: errmsg
    integer, intent(out) :: errflg

    call open_contexts(threads, errmsg, errflg)
  end subroutine geokos_zm_evaporation_init

  !> \section arg_table_geokos_zm_evaporation_run Argument Table
  !! \htmlinclude geokos_zm_evaporation_run.html
  subroutine geokos_zm_evaporation_run(ncol, nlev, time_step, gravity, dry_air_gas_constant, vapour_gas_constant, &
      dry_air_heat_capacity, vaporisation_heat, fusion_heat, freezing_point, rain_evaporation_coefficient, &
      reference_pressure, temperature, specific_humidity, pressure, interface_pressure, cloud_fraction, status, &
      precipitation_production, convective_precipitation, heating, moistening, precipitation, snow, &
      precipitation_flux, snow_flux, errmsg, errflg)
    integer, intent(in) :: ncol
    integer, intent(in) :: nlev
    real(kind_phys), intent(in) :: time_step
    real(kind_phys), intent(in) :: gravity
    real(kind_phys), intent(in) :: dry_air_gas_constant
    real(kind_phys), intent(in) :: vapour_gas_constant
    real(kind_phys), intent(in) :: dry_air_heat_capacity
    real(kind_phys), intent(in) :: vaporisation_heat
    real(kind_phys), intent(in) :: fusion_heat
    real(kind_phys), intent(in) :: freezing_point
    real(kind_phys), intent(in) :: rain_evaporation_coefficient
    real(kind_phys), intent(in) :: reference_pressure(:)
    real(kind_phys), intent(in) :: temperature(:,:)
    real(kind_phys), intent(in) :: specific_humidity(:,:)
    real(kind_phys), intent(in) :: pressure(:,:)
    real(kind_phys), intent(in) :: interface_pressure(:,:)
    real(kind_phys), intent(in) :: cloud_fraction(:,:)
    integer, intent(in), target :: status(:)
    real(kind_phys), intent(in), target :: precipitation_production(:,:)
    real(kind_phys), intent(in), target :: convective_precipitation(:)
    real(kind_phys), intent(out) :: heating(:,:)
    real(kind_phys), intent(out) :: moistening(:,:)
    real(kind_phys), intent(out) :: precipitation(:)
    real(kind_phys), intent(out) :: snow(:)
    real(kind_phys), intent(out) :: precipitation_flux(:,:)
    real(kind_phys), intent(out) :: snow_flux(:,:)
    character(len=*), intent(out) :: errmsg
    integer, intent(out) :: errflg
    type(geokos_context), pointer :: context
    type(geokos_settings) :: settings
    type(geokos_zm_plume) :: plume
    real(kind_phys) :: pending(ncol, nlev)

    call settings%set("time_step", time_step)
    call settings%set("gravity", gravity)
    call settings%set("dry_air_gas_constant", dry_air_gas_constant)
    call settings%set("vapour_gas_constant", vapour_gas_constant)
    call settings%set("dry_air_heat_capacity", dry_air_heat_capacity)
    call settings%set("vaporisation_heat", vaporisation_heat)
    call settings%set("fusion_heat", fusion_heat)
    call settings%set("freezing_point", freezing_point)
    call settings%set("rain_evaporation_coefficient", rain_evaporation_coefficient)
    plume = geokos_zm_plume(status=status, precipitation_production=precipitation_production, &
      convective_precipitation=convective_precipitation)
    call find_context(context, errmsg, errflg)
    if (errflg == 0) then
      pending = 0
      errflg = geokos_zm_evaporate(context, settings, plume, temperature, specific_humidity, pressure, &
        interface_pressure, cloud_fraction, pending, pending, heating, moistening, precipitation, snow, &
        precipitation_flux, snow_flux, reference_interface_pressure=reference_pressure)
      call conclude(context, errmsg, errflg)
    end if
    if (wrote_nothing(errflg)) then
      heating = 0
      moistening = 0
      precipitation = 0
      snow = 0
      precipitation_flux = 0
      snow_flux = 0
    end if
    precipitation = precipitation/water_density
    snow = snow/water_density
  end subroutine geokos_zm_evaporation_run

  !> \section arg_table_geokos_zm_evaporation_finalize Argument Table
  !! \htmlinclude geokos_zm_evaporation_finalize.html
  subroutine geokos_zm_evaporation_finalize(errmsg, errflg)
    character(len=*), intent(out) :: errmsg
    integer, intent(out) :: errflg

    call close_contexts(errmsg, errflg)
  end subroutine geokos_zm_evaporation_finalize
end module geokos_zm_evaporation
