!> Contexts and plans.
module geokos_contexts
  use, intrinsic :: iso_c_binding, only: c_char, c_double, c_f_pointer, c_null_char, c_null_ptr, c_ptr, c_size_t
  use geokos_library, only: c_call, c_context_create, c_context_destroy, c_copy_seconds, c_message, c_plan_create, &
                            c_plan_destroy, device_memory, host_memory
  use geokos_lists, only: argument_list
  implicit none(type, external)
  private

  public :: make_plan, perform, start_list

  !> A back end, its scratch and the last message. It serves one thread at a time.
  type, public :: geokos_context
    private
    type(c_ptr) :: handle = c_null_ptr
    integer :: memory = host_memory
  contains
    procedure :: create, copy_seconds, message
    procedure :: destroy => destroy_context
  end type geokos_context

  !> What is prepared once for many calls.
  type, public :: geokos_plan
    private
    type(c_ptr) :: handle = c_null_ptr
  contains
    procedure :: destroy => destroy_plan
  end type geokos_plan

contains

  !> Make the first one outside parallel regions. With `on_device`, the arrays of later calls are the GPU's.
  !> `module` is the path of a library from geokos_add_schemes, whose schemes geokos_call then runs.
  recursive integer function create(context, backend, threads, on_device, stream, copy, device, module) result(code)
    class(geokos_context), intent(inout) :: context
    character(len=*), intent(in), optional, target :: backend, copy, module
    integer, intent(in), optional :: threads, device
    logical, intent(in), optional :: on_device
    type(c_ptr), intent(in), optional :: stream
    type(argument_list) :: list

    call context%destroy()
    if (present(on_device)) context%memory = merge(device_memory, host_memory, on_device)
    call list%start(host_memory)
    call list%add_number("index_base", 1.0_c_double)
    call list%add_text("backend", backend)
    call list%add_text("copy", copy)
    call list%add_text("module", module)
    call list%add_address("stream", stream)
    if (present(threads)) call list%add_number("threads", real(threads, c_double))
    if (present(device)) call list%add_number("device", real(device, c_double))
    code = c_context_create(list%items, int(list%count, c_size_t), context%handle)
  end function create

  recursive subroutine destroy_context(context)
    class(geokos_context), intent(inout) :: context

    call c_context_destroy(context%handle)
    context%handle = c_null_ptr
    context%memory = host_memory
  end subroutine destroy_context

  !> Why the last call did not return geokos_ok. Its length is fixed: gfortran's deferred lengths race between threads.
  recursive function message(context) result(text)
    class(geokos_context), intent(in) :: context
    character(len=1024) :: text
    character(kind=c_char), pointer :: letters(:)
    integer :: i

    text = ""
    call c_f_pointer(c_message(context%handle), letters, [len(text)])
    do i = 1, len(text)
      if (letters(i) == c_null_char) exit
      text(i:i) = letters(i)
    end do
  end function message

  !> How long its calls have spent copying arrays that the kernels could not use in place.
  recursive real(c_double) function copy_seconds(context)
    class(geokos_context), intent(in) :: context

    copy_seconds = c_copy_seconds(context%handle)
  end function copy_seconds

  recursive subroutine destroy_plan(plan)
    class(geokos_plan), intent(inout) :: plan

    call c_plan_destroy(plan%handle)
    plan%handle = c_null_ptr
  end subroutine destroy_plan

  recursive subroutine start_list(list, context)
    type(argument_list), intent(inout) :: list
    type(geokos_context), intent(in) :: context

    call list%start(context%memory)
  end subroutine start_list

  recursive integer function perform(context, operation, list, plan) result(code)
    type(geokos_context), intent(in) :: context
    character(len=*), intent(in) :: operation
    type(argument_list), intent(in) :: list
    type(geokos_plan), intent(in), optional :: plan
    type(c_ptr) :: handle

    handle = c_null_ptr
    if (present(plan)) handle = plan%handle
    code = c_call(context%handle, operation//c_null_char, handle, list%items, int(list%count, c_size_t))
  end function perform

  recursive integer function make_plan(context, kind, list, plan) result(code)
    type(geokos_context), intent(in) :: context
    character(len=*), intent(in) :: kind
    type(argument_list), intent(in) :: list
    type(geokos_plan), intent(inout) :: plan

    call plan%destroy()
    code = c_plan_create(context%handle, kind//c_null_char, list%items, int(list%count, c_size_t), plan%handle)
  end function make_plan
end module geokos_contexts
