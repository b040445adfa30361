!> Transport of constituents by ZM's plume as a CCPP scheme, in the place of CAM's zm_conv_convtran.
module geokos_zm_conv_convtran
  use ccpp_constituent_prop_mod, only: ccpp_constituent_prop_ptr_t
  use ccpp_kinds, only: kind_phys
  use geokos, only: geokos_context, geokos_settings, geokos_zm_plume, geokos_zm_tracers
  use geokos_ccpp, only: conclude, find_context, wrote_nothing
  implicit none(type, external)
  private

  public :: geokos_zm_conv_convtran_init, geokos_zm_conv_convtran_run

contains

  !> \section arg_table_geokos_zm_conv_convtran_init Argument Table
  !! \htmlinclude geokos_zm_conv_convtran_init.html
  subroutine geokos_zm_conv_convtran_init(constituent_count, properties, is_transported, errmsg, errflg)
    integer, intent(in) :: constituent_count
    type(ccpp_constituent_prop_ptr_t), intent(in) :: properties(:)
    logical, intent(out) :: is_transported(:)
    character(len=*), intent(out) :: errmsg
    integer, intent(out) :: errflg
    integer :: n

    errmsg = ""
    errflg = 0
    is_transported = .false.
    do n = 1, constituent_count
      if (errflg == 0) call properties(n)%is_water_species(is_transported(n), errflg, errmsg)
    end do
  end subroutine geokos_zm_conv_convtran_init

  !> \section arg_table_geokos_zm_conv_convtran_run Argument Table
  !! \htmlinclude geokos_zm_conv_convtran_run.html
  subroutine geokos_zm_conv_convtran_run(ncol, nlev, constituent_count, time_step, gravity, reference_pressure, &
      interface_pressure, thickness, dry_thickness, properties, is_transported, constituents, insoluble_fraction, &
      status, launch_level, cloud_top_level, downdraft_top_level, updraft_mass_flux, downdraft_mass_flux, &
      updraft_entrainment, updraft_detrainment, downdraft_entrainment, tendencies, scheme_name, errmsg, errflg)
    integer, intent(in) :: ncol
    integer, intent(in) :: nlev
    integer, intent(in) :: constituent_count
    real(kind_phys), intent(in) :: time_step
    real(kind_phys), intent(in) :: gravity
    real(kind_phys), intent(in) :: reference_pressure(:)
    real(kind_phys), intent(in) :: interface_pressure(:,:)
    real(kind_phys), intent(in) :: thickness(:,:)
    real(kind_phys), intent(in) :: dry_thickness(:,:)
    type(ccpp_constituent_prop_ptr_t), intent(in) :: properties(:)
    logical, intent(in) :: is_transported(:)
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
    character(len=40), intent(out) :: scheme_name
    character(len=*), intent(out) :: errmsg
    integer, intent(out) :: errflg
    type(geokos_context), pointer :: context
    type(geokos_settings) :: settings
    type(geokos_zm_plume) :: plume
    character(len=*), parameter :: vapour = "water_vapor_mixing_ratio_wrt_moist_air_and_condensed_water"
    character(len=256) :: name
    logical :: is_chosen(constituent_count), is_dry(constituent_count)
    integer, allocatable :: chosen(:)
    real(kind_phys), allocatable :: chosen_tendencies(:, :, :)
    integer :: n

    scheme_name = "geokos_zm_conv_convtran"
    tendencies = 0
    errmsg = ""
    errflg = 0
    do n = 1, constituent_count
      call properties(n)%standard_name(name, errflg, errmsg)
      if (errflg == 0) call properties(n)%is_dry(is_dry(n), errflg, errmsg)
      if (errflg /= 0) return
      ! Vapour is a water species too, but convection has moved it already.
      is_chosen(n) = is_transported(n) .and. name /= vapour
    end do
    if (.not. any(is_chosen)) return
    allocate (chosen(count(is_chosen)), chosen_tendencies(ncol, nlev, count(is_chosen)))
    chosen(:) = pack([(n, n=1, constituent_count)], is_chosen)

    call settings%set("time_step", time_step)
    call settings%set("gravity", gravity)
    plume = geokos_zm_plume(status=status, launch_level=launch_level, cloud_top_level=cloud_top_level, &
      downdraft_top_level=downdraft_top_level, updraft_mass_flux=updraft_mass_flux, &
      downdraft_mass_flux=downdraft_mass_flux, updraft_entrainment=updraft_entrainment, &
      updraft_detrainment=updraft_detrainment, downdraft_entrainment=downdraft_entrainment)
    call find_context(context, errmsg, errflg)
    if (errflg /= 0) return
    errflg = geokos_zm_tracers(context, settings, plume, interface_pressure, constituents(:, :, chosen), &
      chosen_tendencies, insoluble_fraction(:, :, chosen), 1 - dry_thickness/thickness, merge(1, 0, is_dry(chosen)), &
      reference_interface_pressure=reference_pressure)
    call conclude(context, errmsg, errflg)
    if (.not. wrote_nothing(errflg)) tendencies(:, :, chosen) = chosen_tendencies
  end subroutine geokos_zm_conv_convtran_run
end module geokos_zm_conv_convtran
