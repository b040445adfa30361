!> Transport of constituents by ZM's plume, as a CCPP scheme.
!> Deprecated: cam/geokos_zm_conv_convtran fits CAM-SIMA, and this does not.
module geokos_zm_constituents
  use ccpp_kinds, only: kind_phys
  use geokos, only: geokos_context, geokos_settings, geokos_zm_tracers, geokos_zm_plume
  use geokos_ccpp, only: close_contexts, conclude, find_context, open_contexts, wrote_nothing
  implicit none(type, external)
  private

  public :: geokos_zm_constituents_init, geokos_zm_constituents_run, geokos_zm_constituents_finalize

contains

  !> \section arg_table_geokos_zm_constituents_init Argument Table
  !! \htmlinclude geokos_zm_constituents_init.html
  subroutine geokos_zm_constituents_init(threads, errmsg, errflg)
    integer, intent(in) :: threads
    character(len=*), intent(out) :: errmsg
    integer, intent(out) :: errflg

    call open_contexts(threads, errmsg, errflg)
  end subroutine geokos_zm_constituents_init

  !> \section arg_table_geokos_zm_constituents_run Argument Table
  !! \htmlinclude geokos_zm_constituents_run.html
  subroutine geokos_zm_constituents_run(time_step, gravity, reference_pressure, interface_pressure, &
      specific_humidity, is_transported, is_dry, constituents, insoluble_fraction, status, launch_level, &
      cloud_top_level, downdraft_top_level, updraft_mass_flux, downdraft_mass_flux, updraft_entrainment, &
      updraft_detrainment, downdraft_entrainment, tendencies, errmsg, errflg)
    real(kind_phys), intent(in) :: time_step
    real(kind_phys), intent(in) :: gravity
    real(kind_phys), intent(in) :: reference_pressure(:)
    real(kind_phys), intent(in) :: interface_pressure(:,:)
    real(kind_phys), intent(in) :: specific_humidity(:,:)
    logical, intent(in) :: is_transported(:)
    logical, intent(in) :: is_dry(:)
    real(kind_phys), intent(in) :: constituents(:,:,:)
    real(kind_phys), intent(in) :: insoluble_fraction(:,:,:)
    integer, intent(in), target :: status(:)
    integer, intent(in), target :: launch_level(:)
    integer, intent(in), target :: cloud_top_level(:)
    integer, intent(in), target :: downdraft_top_level(:)
    real(kind_phys), intent(in), target :: updraft_mass_flux(:,:)
    real(kind_phys), intent(in), target :: downdraft_mass_flux(:,:)
    real(kind_phys), intent(in), target :: updraft_entrainment(:,:)
    real(kind_phys), intent(in), target :: updraft_detrainment(:,:)
    real(kind_phys), intent(in), target :: downdraft_entrainment(:,:)
    real(kind_phys), intent(out) :: tendencies(:,:,:)
    character(len=*), intent(out) :: errmsg
    integer, intent(out) :: errflg
    type(geokos_context), pointer :: context
    type(geokos_settings) :: settings
    type(geokos_zm_plume) :: plume
    logical :: is_vapour
    integer :: n

    call settings%set("time_step", time_step)
    call settings%set("gravity", gravity)
    plume = geokos_zm_plume(status=status, launch_level=launch_level, cloud_top_level=cloud_top_level, &
      downdraft_top_level=downdraft_top_level, updraft_mass_flux=updraft_mass_flux, &
      downdraft_mass_flux=downdraft_mass_flux, updraft_entrainment=updraft_entrainment, &
      updraft_detrainment=updraft_detrainment, downdraft_entrainment=downdraft_entrainment)
    call find_context(context, errmsg, errflg)
    if (errflg == 0) then
      errflg = geokos_zm_tracers(context, settings, plume, interface_pressure, constituents, tendencies, &
        insoluble_fraction, specific_humidity, merge(1, 0, is_dry), reference_interface_pressure=reference_pressure)
      call conclude(context, errmsg, errflg)
    end if
    if (wrote_nothing(errflg)) tendencies = 0
    do n = 1, size(is_transported)
      ! CAM's flag is set for vapour too, but convection has moved that already.
      is_vapour = all(abs(constituents(:, :, n) - specific_humidity) <= 0)
      if (is_vapour .or. .not. is_transported(n)) tendencies(:, :, n) = 0
    end do
  end subroutine geokos_zm_constituents_run

  !> \section arg_table_geokos_zm_constituents_finalize Argument Table
  !! \htmlinclude geokos_zm_constituents_finalize.html
  subroutine geokos_zm_constituents_finalize(errmsg, errflg)
    character(len=*), intent(out) :: errmsg
    integer, intent(out) :: errflg

    call close_contexts(errmsg, errflg)
  end subroutine geokos_zm_constituents_finalize
end module geokos_zm_constituents
