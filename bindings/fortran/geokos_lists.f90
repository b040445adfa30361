!> Settings by name, and the lists of arguments that calls hand to the C library.
module geokos_lists
  use, intrinsic :: iso_c_binding, only: c_double, c_float, c_int32_t, c_int64_t, c_intptr_t, c_loc, c_null_char, &
                                         c_null_ptr, c_ptr
  use geokos_library, only: c_argument, host_memory, name_size, type_address, type_complex128, type_complex64, &
                            type_float32, type_float64, type_int32, type_number, type_text
  implicit none(type, external)
  private

  type :: setting
    character(len=name_size) :: name = ""
    real(c_double) :: number = 0
    character(len=:), allocatable :: text
  end type setting

  !> Values under the names that a configuration has for them. A wrong name is an error of the call that gets it.
  type, public :: geokos_settings
    private
    type(setting), allocatable :: entries(:)
    integer :: count = 0
  contains
    procedure, private :: set_double, set_float, set_integer, set_logical, set_text
    generic :: set => set_double, set_float, set_integer, set_logical, set_text
  end type geokos_settings

  !> It borrows all that is added, which must therefore be a target.
  type, public :: argument_list
    type(c_argument) :: items(256)
    integer :: count
    integer :: memory !< of the arrays that are added next
  contains
    procedure :: start, add_address, add_number, add_settings, add_switch, add_text
    procedure, private :: add_double, add_float, add_integer, add_double_complex, add_float_complex
    generic :: add => add_double, add_float, add_integer, add_double_complex, add_float_complex
  end type argument_list

contains

  !> The entry of that name, emptied.
  recursive integer function entry_for(settings, name) result(n)
    class(geokos_settings), intent(inout) :: settings
    character(len=*), intent(in) :: name
    type(setting), allocatable :: grown(:)

    if (.not. allocated(settings%entries)) allocate (settings%entries(32))
    if (settings%count == size(settings%entries)) then
      allocate (grown(2*settings%count))
      grown(:settings%count) = settings%entries
      call move_alloc(grown, settings%entries)
    end if
    do n = 1, settings%count
      if (settings%entries(n)%name == name) exit
    end do
    settings%count = max(settings%count, n)
    settings%entries(n)%name = name
    if (allocated(settings%entries(n)%text)) deallocate (settings%entries(n)%text)
  end function entry_for

  recursive subroutine set_double(settings, name, value)
    class(geokos_settings), intent(inout) :: settings
    character(len=*), intent(in) :: name
    real(c_double), intent(in) :: value
    integer :: n

    n = entry_for(settings, name)
    settings%entries(n)%number = value
  end subroutine set_double

  recursive subroutine set_float(settings, name, value)
    class(geokos_settings), intent(inout) :: settings
    character(len=*), intent(in) :: name
    real(c_float), intent(in) :: value

    call settings%set(name, real(value, c_double))
  end subroutine set_float

  recursive subroutine set_integer(settings, name, value)
    class(geokos_settings), intent(inout) :: settings
    character(len=*), intent(in) :: name
    integer, intent(in) :: value

    call settings%set(name, real(value, c_double))
  end subroutine set_integer

  recursive subroutine set_logical(settings, name, value)
    class(geokos_settings), intent(inout) :: settings
    character(len=*), intent(in) :: name
    logical, intent(in) :: value

    call settings%set(name, merge(1, 0, value))
  end subroutine set_logical

  recursive subroutine set_text(settings, name, value)
    class(geokos_settings), intent(inout) :: settings
    character(len=*), intent(in) :: name, value
    integer :: n

    n = entry_for(settings, name)
    settings%entries(n)%text = value
  end subroutine set_text

  recursive subroutine start(list, memory)
    class(argument_list), intent(inout) :: list
    integer, intent(in) :: memory

    list%count = 0
    list%memory = memory
  end subroutine start

  !> A list that is full is too long for the library, which says so.
  recursive subroutine append(list, name, type, data)
    class(argument_list), intent(inout) :: list
    character(len=*), intent(in) :: name
    integer, intent(in) :: type
    type(c_ptr), intent(in) :: data
    integer :: i

    list%count = min(list%count + 1, size(list%items))
    list%items(list%count) = c_argument(c_null_char, type, host_memory, 0, 0, data, 0, 0, 0)
    do i = 1, min(len_trim(name), name_size - 1)
      list%items(list%count)%name(i) = name(i:i)
    end do
  end subroutine append

  recursive subroutine add_number(list, name, number)
    class(argument_list), intent(inout) :: list
    character(len=*), intent(in) :: name
    real(c_double), intent(in) :: number

    call append(list, name, type_number, c_null_ptr)
    list%items(list%count)%number = number
  end subroutine add_number

  recursive subroutine add_switch(list, name, switch)
    class(argument_list), intent(inout) :: list
    character(len=*), intent(in) :: name
    logical, intent(in), optional :: switch

    if (present(switch)) call list%add_number(name, merge(1.0_c_double, 0.0_c_double, switch))
  end subroutine add_switch

  recursive subroutine add_text(list, name, text)
    class(argument_list), intent(inout) :: list
    character(len=*), intent(in) :: name
    character(len=*), intent(in), optional, target :: text

    if (.not. present(text)) return
    call append(list, name, type_text, c_null_ptr)
    if (len(text) > 0) list%items(list%count)%data = c_loc(text(1:1))
    list%items(list%count)%extents(1) = len_trim(text)
  end subroutine add_text

  recursive subroutine add_address(list, name, address)
    class(argument_list), intent(inout) :: list
    character(len=*), intent(in) :: name
    type(c_ptr), intent(in), optional :: address

    if (present(address)) call append(list, name, type_address, address)
  end subroutine add_address

  recursive subroutine add_settings(list, settings)
    class(argument_list), intent(inout) :: list
    type(geokos_settings), intent(in), optional, target :: settings
    integer :: n

    if (.not. present(settings)) return
    do n = 1, settings%count
      if (allocated(settings%entries(n)%text)) then
        call list%add_text(settings%entries(n)%name, settings%entries(n)%text)
      else
        call list%add_number(settings%entries(n)%name, settings%entries(n)%number)
      end if
    end do
  end subroutine add_settings

  !> `places` are the first element, and its neighbour along each axis. With `items`, the first axis ends there.
  recursive subroutine append_array(list, name, element, bytes, extents, places, items)
    class(argument_list), intent(inout) :: list
    character(len=*), intent(in) :: name
    integer, intent(in) :: element, bytes
    integer(c_int64_t), intent(in) :: extents(:)
    type(c_ptr), intent(in) :: places(0:)
    integer, intent(in), optional :: items
    integer :: axis

    call append(list, name, element, places(0))
    associate (array => list%items(list%count))
      array%memory = list%memory
      array%rank = size(extents)
      do axis = 1, min(size(extents), 4)
        array%extents(axis) = max(extents(axis), 0_c_int64_t)
        array%strides(axis) = (transfer(places(axis), 0_c_intptr_t) - transfer(places(0), 0_c_intptr_t))/bytes
      end do
      if (present(items)) array%extents(1) = min(array%extents(1), int(items, c_int64_t))
    end associate
  end subroutine append_array

  recursive subroutine add_double(list, name, array, items)
    class(argument_list), intent(inout) :: list
    character(len=*), intent(in) :: name
    real(c_double), intent(in), target :: array(..)
    integer, intent(in), optional :: items
    integer, parameter :: element = type_float64
    include "add_array.inc"
  end subroutine add_double

  recursive subroutine add_float(list, name, array, items)
    class(argument_list), intent(inout) :: list
    character(len=*), intent(in) :: name
    real(c_float), intent(in), target :: array(..)
    integer, intent(in), optional :: items
    integer, parameter :: element = type_float32
    include "add_array.inc"
  end subroutine add_float

  recursive subroutine add_integer(list, name, array, items)
    class(argument_list), intent(inout) :: list
    character(len=*), intent(in) :: name
    integer(c_int32_t), intent(in), target :: array(..)
    integer, intent(in), optional :: items
    integer, parameter :: element = type_int32
    include "add_array.inc"
  end subroutine add_integer

  recursive subroutine add_double_complex(list, name, array, items)
    class(argument_list), intent(inout) :: list
    character(len=*), intent(in) :: name
    complex(c_double), intent(in), target :: array(..)
    integer, intent(in), optional :: items
    integer, parameter :: element = type_complex128
    include "add_array.inc"
  end subroutine add_double_complex

  recursive subroutine add_float_complex(list, name, array, items)
    class(argument_list), intent(inout) :: list
    character(len=*), intent(in) :: name
    complex(c_float), intent(in), target :: array(..)
    integer, intent(in), optional :: items
    integer, parameter :: element = type_complex64
    include "add_array.inc"
  end subroutine add_float_complex
end module geokos_lists
