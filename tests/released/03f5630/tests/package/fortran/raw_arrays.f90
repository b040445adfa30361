!> Arrays in files of the working folder, and numbers on the command line.
module raw_arrays
  use, intrinsic :: iso_fortran_env, only: error_unit, dp => real64
  use geokos, only: geokos_context, geokos_ok
  implicit none(type, external)
  private

  public :: check, dp, matrix, number, store, text, vector

contains

  function text(position)
    integer, intent(in) :: position
    character(len=64) :: text

    call get_command_argument(position, text)
  end function text

  integer function number(position)
    integer, intent(in) :: position
    character(len=64) :: word

    word = text(position)
    read (word, *) number
  end function number

  function vector(name)
    character(len=*), intent(in) :: name
    real(dp), allocatable :: vector(:)
    integer :: bytes, file

    open (newunit=file, file=name//".in", access="stream", status="old", action="read")
    inquire (file, size=bytes)
    allocate (vector(bytes/8))
    read (file) vector
    close (file)
  end function vector

  function matrix(name, items)
    character(len=*), intent(in) :: name
    integer, intent(in) :: items
    real(dp), allocatable :: matrix(:, :)

    associate (values => vector(name))
      matrix = reshape(values, [items, size(values)/items])
    end associate
  end function matrix

  subroutine store(name, values)
    character(len=*), intent(in) :: name
    real(dp), intent(in) :: values(:)
    integer :: file

    open (newunit=file, file=name//".out", access="stream", status="replace", action="write")
    write (file) values
    close (file)
  end subroutine store

  recursive subroutine check(context, code)
    type(geokos_context), intent(in) :: context
    integer, intent(in) :: code

    if (code == geokos_ok) return
    write (error_unit, "(a)") trim(context%message())
    stop code
  end subroutine check
end module raw_arrays
