!> Transport of momentum by ZM's plume, as a CCPP scheme.
!> Deprecated: cam/geokos_zm_conv_momtran fits CAM-SIMA, and this does not.
module geokos_zm_winds
  use ccpp_kinds, only: kind_phys
  use geokos, only: geokos_context, geokos_settings, geokos_zm_momentum, geokos_zm_plume
  use geokos_ccpp, only: close_contexts, conclude, find_context, open_contexts, wrote_nothing
  implicit none(type, external)
  private

  public :: geokos_zm_winds_init, geokos_zm_winds_run, geokos_zm_winds_finalize

contains

  !> \section arg_table_geokos_zm_winds_init Argument Table
  !! \htmlinclude geokos_zm_winds_init.html
  subroutine geokos_zm_winds_init(threads, errmsg, errflg)
    integer, intent(in) :: threads
    character(len=*), intent(out) :: errmsg
    integer, intent(out) :: errflg

    call open_contexts(threads, errmsg, errflg)
  end subroutine geokos_zm_winds_init

  !> \section arg_table_geokos_zm_winds_run Argument Table
  !! \htmlinclude geokos_zm_winds_run.html
  subroutine geokos_zm_winds_run(time_step, gravity, updraft_pressure_coefficient, downdraft_pressure_coefficient, &
      reference_pressure, interface_pressure, eastward_wind, northward_wind, status, launch_level, cloud_top_level, &
      downdraft_top_level, updraft_mass_flux, downdraft_mass_flux, updraft_entrainment, updraft_detrainment, &
      downdraft_entrainment, eastward_wind_tendency, northward_wind_tendency, heating, errmsg, errflg)
    real(kind_phys), intent(in) :: time_step
    real(kind_phys), intent(in) :: gravity
    real(kind_phys), intent(in) :: updraft_pressure_coefficient
    real(kind_phys), intent(in) :: downdraft_pressure_coefficient
    real(kind_phys), intent(in) :: reference_pressure(:)
    real(kind_phys), intent(in) :: interface_pressure(:,:)
    real(kind_phys), intent(in) :: eastward_wind(:,:)
    real(kind_phys), intent(in) :: northward_wind(:,:)
    integer, intent(in), target :: status(:)
    integer, intent(in), target :: launch_level(:)
    integer, intent(in), target :: cloud_top_level(:)
    integer, intent(in), target :: downdraft_top_level(:)
    real(kind_phys), intent(in), target :: updraft_mass_flux(:,:)
    real(kind_phys), intent(in), target :: downdraft_mass_flux(:,:)
    real(kind_phys), intent(in), target :: updraft_entrainment(:,:)
    real(kind_phys), intent(in), target :: updraft_detrainment(:,:)
    real(kind_phys), intent(in), target :: downdraft_entrainment(:,:)
    real(kind_phys), intent(out) :: eastward_wind_tendency(:,:)
    real(kind_phys), intent(out) :: northward_wind_tendency(:,:)
    real(kind_phys), intent(out) :: heating(:,:)
    character(len=*), intent(out) :: errmsg
    integer, intent(out) :: errflg
    type(geokos_context), pointer :: context
    type(geokos_settings) :: settings
    type(geokos_zm_plume) :: plume

    call settings%set("time_step", time_step)
    call settings%set("gravity", gravity)
    call settings%set("updraft_pressure_coefficient", updraft_pressure_coefficient)
    call settings%set("downdraft_pressure_coefficient", downdraft_pressure_coefficient)
    plume = geokos_zm_plume(status=status, launch_level=launch_level, cloud_top_level=cloud_top_level, &
      downdraft_top_level=downdraft_top_level, updraft_mass_flux=updraft_mass_flux, &
      downdraft_mass_flux=downdraft_mass_flux, updraft_entrainment=updraft_entrainment, &
      updraft_detrainment=updraft_detrainment, downdraft_entrainment=downdraft_entrainment)
    call find_context(context, errmsg, errflg)
    if (errflg == 0) then
      errflg = geokos_zm_momentum(context, settings, plume, interface_pressure, eastward_wind, northward_wind, &
        eastward_wind_tendency, northward_wind_tendency, heating, reference_interface_pressure=reference_pressure)
      call conclude(context, errmsg, errflg)
    end if
    if (wrote_nothing(errflg)) then
      eastward_wind_tendency = 0
      northward_wind_tendency = 0
      heating = 0
    end if
  end subroutine geokos_zm_winds_run

  !> \section arg_table_geokos_zm_winds_finalize Argument Table
  !! \htmlinclude geokos_zm_winds_finalize.html
  subroutine geokos_zm_winds_finalize(errmsg, errflg)
    character(len=*), intent(out) :: errmsg
    integer, intent(out) :: errflg

    call close_contexts(errmsg, errflg)
  end subroutine geokos_zm_winds_finalize
end module geokos_zm_winds
