!> The declarations of geokos.h.
module geokos_library
  use, intrinsic :: iso_c_binding, only: c_char, c_double, c_int, c_int32_t, c_int64_t, c_ptr, c_size_t
  implicit none(type, external)
  private

  public :: c_argument, c_call, c_context_create, c_context_destroy, c_copy_seconds, c_message, c_plan_create, &
            c_plan_destroy, geokos_finalize

  integer, parameter, public :: geokos_ok = 0, geokos_bad_input = 2, geokos_items_failed = 3, &
                                geokos_machine_failed = 4, geokos_busy = 5
  integer, parameter, public :: type_float64 = 1, type_float32 = 2, type_int32 = 3, type_number = 4, type_text = 5, &
                                type_address = 6, type_complex128 = 8, type_complex64 = 9
  integer, parameter, public :: host_memory = 0, device_memory = 1, name_size = 64

  type, bind(c) :: c_argument
    character(kind=c_char) :: name(name_size)
    integer(c_int32_t) :: type, memory, rank, read_only
    type(c_ptr) :: data
    real(c_double) :: number
    integer(c_int64_t) :: extents(4), strides(4)
  end type c_argument

  interface
    integer(c_int) function c_context_create(settings, count, context) bind(c, name="geokos_context_create")
      import :: c_argument, c_int, c_ptr, c_size_t
      implicit none(type, external)
      type(c_argument), intent(in) :: settings(*)
      integer(c_size_t), value :: count
      type(c_ptr), intent(out) :: context
    end function c_context_create

    subroutine c_context_destroy(context) bind(c, name="geokos_context_destroy")
      import :: c_ptr
      implicit none(type, external)
      type(c_ptr), value :: context
    end subroutine c_context_destroy

    type(c_ptr) function c_message(context) bind(c, name="geokos_message")
      import :: c_ptr
      implicit none(type, external)
      type(c_ptr), value :: context
    end function c_message

    real(c_double) function c_copy_seconds(context) bind(c, name="geokos_copy_seconds")
      import :: c_double, c_ptr
      implicit none(type, external)
      type(c_ptr), value :: context
    end function c_copy_seconds

    !> Optional. Ends Kokkos for good, if geokos started it. It fails while any context or plan exists.
    integer(c_int) function geokos_finalize() bind(c, name="geokos_finalize")
      import :: c_int
      implicit none(type, external)
    end function geokos_finalize

    integer(c_int) function c_plan_create(context, kind, arguments, count, plan) bind(c, name="geokos_plan_create")
      import :: c_argument, c_char, c_int, c_ptr, c_size_t
      implicit none(type, external)
      type(c_ptr), value :: context
      character(kind=c_char), intent(in) :: kind(*)
      type(c_argument), intent(in) :: arguments(*)
      integer(c_size_t), value :: count
      type(c_ptr), intent(out) :: plan
    end function c_plan_create

    subroutine c_plan_destroy(plan) bind(c, name="geokos_plan_destroy")
      import :: c_ptr
      implicit none(type, external)
      type(c_ptr), value :: plan
    end subroutine c_plan_destroy

    integer(c_int) function c_call(context, operation, plan, arguments, count) bind(c, name="geokos_call")
      import :: c_argument, c_char, c_int, c_ptr, c_size_t
      implicit none(type, external)
      type(c_ptr), value :: context, plan
      character(kind=c_char), intent(in) :: operation(*)
      type(c_argument), intent(in) :: arguments(*)
      integer(c_size_t), value :: count
    end function c_call
  end interface
end module geokos_library
