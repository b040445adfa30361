!> Any operation by its name, such as a scheme of one's own, over a list of named arrays.
module geokos_calls
  use, intrinsic :: iso_c_binding, only: c_double, c_float, c_int32_t
  use geokos_contexts, only: geokos_context, geokos_plan, perform, start_list
  use geokos_library, only: host_memory
  use geokos_lists, only: argument_list, geokos_settings
  implicit none(type, external)
  private
  public :: geokos_call

  !> Inputs and outputs under their names. The list borrows the arrays, so each needs the attribute target.
  type, public :: geokos_arrays
    private
    type(argument_list), allocatable :: list
  contains
    procedure, private :: add_double, add_float, add_integer
    generic :: add => add_double, add_float, add_integer
  end type geokos_arrays

contains

  !> Runs the operation on the arrays, which are in the GPU's memory if the context's are.
  recursive integer function geokos_call(context, operation, arrays, settings, plan) result(code)
    type(geokos_context), intent(in) :: context
    character(len=*), intent(in) :: operation
    type(geokos_arrays), intent(in) :: arrays
    type(geokos_settings), intent(in), optional, target :: settings
    type(geokos_plan), intent(in), optional :: plan
    type(argument_list) :: list
    call start_list(list, context)
    if (allocated(arrays%list)) list%count = arrays%list%count
    if (list%count > 0) list%items(:list%count) = arrays%list%items(:list%count)
    list%items(:list%count)%memory = list%memory
    call list%add_settings(settings)
    code = perform(context, trim(operation), list, plan)
  end function geokos_call

  recursive subroutine start_once(arrays)
    class(geokos_arrays), intent(inout) :: arrays
    if (allocated(arrays%list)) return
    allocate (arrays%list)
    call arrays%list%start(host_memory)
  end subroutine start_once

  !> With `columns`, only that many of the first axis are used.
  recursive subroutine add_double(arrays, name, array, columns)
    class(geokos_arrays), intent(inout) :: arrays
    character(len=*), intent(in) :: name
    real(c_double), intent(in), target :: array(..)
    integer, intent(in), optional :: columns
    call start_once(arrays)
    call arrays%list%add(name, array, columns)
  end subroutine add_double

  recursive subroutine add_float(arrays, name, array, columns)
    class(geokos_arrays), intent(inout) :: arrays
    character(len=*), intent(in) :: name
    real(c_float), intent(in), target :: array(..)
    integer, intent(in), optional :: columns
    call start_once(arrays)
    call arrays%list%add(name, array, columns)
  end subroutine add_float

  recursive subroutine add_integer(arrays, name, array, columns)
    class(geokos_arrays), intent(inout) :: arrays
    character(len=*), intent(in) :: name
    integer(c_int32_t), intent(in), target :: array(..)
    integer, intent(in), optional :: columns
    call start_once(arrays)
    call arrays%list%add(name, array, columns)
  end subroutine add_integer

end module geokos_calls
