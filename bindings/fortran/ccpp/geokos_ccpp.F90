!> What the CCPP schemes share: a pool of contexts, which grows to as many as the host has calls at once. They hold
!> scratch alone, so several instances of a suite may share them. Compile this with the host's OpenMP flag.
module geokos_ccpp
  use ccpp_kinds, only: kind_phys
  use geokos, only: geokos_context, geokos_items_failed, geokos_ok
  implicit none(type, external)
  private

  public :: close_contexts, conclude, find_context, open_contexts, wrote_nothing

  real(kind_phys), parameter, public :: water_density = 1000 !< [kg m-3] for rates in m s-1

  type :: idle_context
    type(geokos_context), pointer :: context => null()
  end type idle_context

  type(idle_context), allocatable :: idle(:)
  integer :: idle_count = 0

contains

  !> Lends a context until `conclude`.
  recursive subroutine find_context(context, errmsg, errflg)
    type(geokos_context), pointer, intent(out) :: context
    character(len=*), intent(out) :: errmsg
    integer, intent(out) :: errflg

    errmsg = ""
    errflg = geokos_ok
    !$omp critical (geokos_contexts_lock)
    if (idle_count > 0) then
      context => idle(idle_count)%context
      idle_count = idle_count - 1
    else
      allocate (context)
      errflg = context%create(backend="serial", copy="all") ! a host's section may be reversed or thinned out
    end if
    !$omp end critical (geokos_contexts_lock)
    if (errflg == geokos_ok) return
    errmsg = context%message()
    call context%destroy()
    deallocate (context)
  end subroutine find_context

  !> Gives the message for a call's code, and takes the context back.
  recursive subroutine conclude(context, errmsg, code)
    type(geokos_context), pointer, intent(inout) :: context
    character(len=*), intent(out) :: errmsg
    integer, intent(in) :: code

    errmsg = ""
    if (code /= geokos_ok) errmsg = context%message()
    !$omp critical (geokos_contexts_lock)
    if (.not. allocated(idle)) allocate (idle(0))
    if (idle_count == size(idle)) idle = [idle, idle_context(context)]
    idle_count = idle_count + 1
    idle(idle_count)%context => context
    !$omp end critical (geokos_contexts_lock)
    context => null()
  end subroutine conclude

  !> Makes contexts for this many threads ahead of their first call.
  recursive subroutine open_contexts(threads, errmsg, errflg)
    integer, intent(in) :: threads
    character(len=*), intent(out) :: errmsg
    integer, intent(out) :: errflg
    type(geokos_context), pointer :: context
    character(len=1) :: no_message

    call find_context(context, errmsg, errflg)
    if (errflg /= geokos_ok) return
    if (threads > 1) call open_contexts(threads - 1, errmsg, errflg)
    call conclude(context, no_message, geokos_ok)
  end subroutine open_contexts

  !> It may be called again. Kokkos stays as it is, so that the suite can start once more.
  subroutine close_contexts(errmsg, errflg)
    character(len=*), intent(out) :: errmsg
    integer, intent(out) :: errflg

    errmsg = ""
    errflg = 0
    !$omp critical (geokos_contexts_lock)
    do while (idle_count > 0)
      call idle(idle_count)%context%destroy()
      deallocate (idle(idle_count)%context)
      idle_count = idle_count - 1
    end do
    !$omp end critical (geokos_contexts_lock)
  end subroutine close_contexts

  !> CCPP wants every output set even then.
  pure logical function wrote_nothing(code)
    integer, intent(in) :: code

    wrote_nothing = code /= geokos_ok .and. code /= geokos_items_failed
  end function wrote_nothing
end module geokos_ccpp
