!> Transport of momentum by ZM's plume as a CCPP scheme, in the place of CAM's zm_conv_momtran.
module geokos_zm_conv_momtran
  use ccpp_kinds, only: kind_phys
  use geokos, only: geokos_context, geokos_settings, geokos_zm_momentum, geokos_zm_plume
  use geokos_ccpp, only: conclude, find_context, wrote_nothing
  implicit none(type, external)
  private

  public :: geokos_zm_conv_momtran_run

contains

  !> \section arg_table_geokos_zm_conv_momtran_run Argument Table
  !! \htmlinclude geokos_zm_conv_momtran_run.html
  subroutine geokos_zm_conv_momtran_run(ncol, is_enabled, time_step, gravity, updraft_pressure_coefficient, &
      downdraft_pressure_coefficient, reference_pressure, interface_pressure, eastward_wind, northward_wind, status, &
      launch_level, cloud_top_level, downdraft_top_level, updraft_mass_flux, downdraft_mass_flux, updraft_entrainment, &
      updraft_detrainment, downdraft_entrainment, eastward_wind_tendency, northward_wind_tendency, heating, &
      updraft_eastward_wind, updraft_northward_wind, downdraft_eastward_wind, downdraft_northward_wind, &
      updraft_eastward_drag, updraft_northward_drag, downdraft_eastward_drag, downdraft_northward_drag, scheme_name, &
      errmsg, errflg)
    integer, intent(in) :: ncol
    logical, intent(in) :: is_enabled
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
    real(kind_phys), intent(out) :: updraft_eastward_wind(:,:)
    real(kind_phys), intent(out) :: updraft_northward_wind(:,:)
    real(kind_phys), intent(out) :: downdraft_eastward_wind(:,:)
    real(kind_phys), intent(out) :: downdraft_northward_wind(:,:)
    real(kind_phys), intent(out) :: updraft_eastward_drag(:,:)
    real(kind_phys), intent(out) :: updraft_northward_drag(:,:)
    real(kind_phys), intent(out) :: downdraft_eastward_drag(:,:)
    real(kind_phys), intent(out) :: downdraft_northward_drag(:,:)
    character(len=40), intent(out) :: scheme_name
    character(len=*), intent(out) :: errmsg
    integer, intent(out) :: errflg
    type(geokos_context), pointer :: context
    type(geokos_settings) :: settings
    type(geokos_zm_plume) :: plume
    logical :: has_results
    integer :: i

    scheme_name = "geokos_zm_conv_momtran"
    call settings%set("time_step", time_step)
    call settings%set("gravity", gravity)
    call settings%set("updraft_pressure_coefficient", updraft_pressure_coefficient)
    call settings%set("downdraft_pressure_coefficient", downdraft_pressure_coefficient)
    plume = geokos_zm_plume(status=status, launch_level=launch_level, cloud_top_level=cloud_top_level, &
      downdraft_top_level=downdraft_top_level, updraft_mass_flux=updraft_mass_flux, &
      downdraft_mass_flux=downdraft_mass_flux, updraft_entrainment=updraft_entrainment, &
      updraft_detrainment=updraft_detrainment, downdraft_entrainment=downdraft_entrainment)
    errmsg = ""
    errflg = 0
    if (is_enabled) call find_context(context, errmsg, errflg)
    if (is_enabled .and. errflg == 0) then
      errflg = geokos_zm_momentum(context, settings, plume, interface_pressure, eastward_wind, northward_wind, &
        eastward_wind_tendency, northward_wind_tendency, heating, reference_interface_pressure=reference_pressure, &
        updraft_eastward_wind=updraft_eastward_wind, updraft_northward_wind=updraft_northward_wind, &
        downdraft_eastward_wind=downdraft_eastward_wind, downdraft_northward_wind=downdraft_northward_wind, &
        updraft_eastward_drag=updraft_eastward_drag, updraft_northward_drag=updraft_northward_drag, &
        downdraft_eastward_drag=downdraft_eastward_drag, downdraft_northward_drag=downdraft_northward_drag)
      call conclude(context, errmsg, errflg)
    end if
    has_results = is_enabled .and. .not. wrote_nothing(errflg)
    if (.not. has_results) then
      eastward_wind_tendency = 0
      northward_wind_tendency = 0
      heating = 0
      updraft_eastward_drag = 0
      updraft_northward_drag = 0
      downdraft_eastward_drag = 0
      downdraft_northward_drag = 0
    end if
    ! In a column that is not triggered, CAM gives the layers' own winds.
    do i = 1, ncol
      if (has_results .and. cloud_top_level(i) > 0) cycle
      updraft_eastward_wind(i, :) = eastward_wind(i, :)
      updraft_northward_wind(i, :) = northward_wind(i, :)
      downdraft_eastward_wind(i, :) = eastward_wind(i, :)
      downdraft_northward_wind(i, :) = northward_wind(i, :)
    end do
  end subroutine geokos_zm_conv_momtran_run
end module geokos_zm_conv_momtran
