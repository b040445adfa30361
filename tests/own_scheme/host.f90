!> from_fortran MODULE COLUMNS LEVELS: Held and Suarez's forcing, from and to raw arrays in the working folder.
program host
  use, intrinsic :: iso_c_binding, only: c_double
  use geokos, only: geokos_arrays, geokos_call, geokos_context, geokos_settings
  implicit none(type, external)
  character(len=*), parameter :: profile_names(4) = [character(len=14) :: &
                                                     "temperature", "eastward_wind", "northward_wind", "pressure"]
  character(len=*), parameter :: number_names(2) = [character(len=16) :: "surface_pressure", "latitude"]
  character(len=*), parameter :: result_names(4) = [character(len=23) :: "temperature_tendency", &
                                       "eastward_wind_tendency", "northward_wind_tendency", "equilibrium_temperature"]
  real(c_double), allocatable, target :: profiles(:, :, :), numbers(:, :), results(:, :, :)
  character(len=1000) :: word
  type(geokos_context) :: context
  type(geokos_arrays) :: arrays
  type(geokos_settings) :: settings
  integer :: columns, levels, n, unit

  call get_command_argument(2, word)
  read (word, *) columns
  call get_command_argument(3, word)
  read (word, *) levels
  allocate (profiles(columns, levels, 4), numbers(columns, 2), results(columns, levels, 4))
  do n = 1, 4
    open (newunit=unit, file=trim(profile_names(n))//".in", access="stream", action="read")
    read (unit) profiles(:, :, n)
    close (unit)
    call arrays%add(trim(profile_names(n)), profiles(:, :, n))
    call arrays%add(trim(result_names(n)), results(:, :, n))
  end do
  do n = 1, 2
    open (newunit=unit, file=trim(number_names(n))//".in", access="stream", action="read")
    read (unit) numbers(:, n)
    close (unit)
    call arrays%add(trim(number_names(n)), numbers(:, n))
  end do

  call get_command_argument(1, word)
  if (context%create(backend="serial", module=trim(word)) /= 0) error stop context%message()
  call settings%set("friction_time", 43200.0_c_double)
  if (geokos_call(context, "held_suarez", arrays, settings) /= 0) error stop context%message()

  do n = 1, 4
    open (newunit=unit, file=trim(result_names(n))//".out", access="stream", action="write")
    write (unit) results(:, :, n)
    close (unit)
  end do
end program host
