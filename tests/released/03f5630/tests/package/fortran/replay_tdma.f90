!> replay_tdma SYSTEMS: periodic systems, at once, by factors and in single precision.
program replay_tdma
  use, intrinsic :: iso_fortran_env, only: real32
  use geokos, only: geokos_context, geokos_plan, geokos_tdma_factor, geokos_tdma_solve
  use raw_arrays, only: check, dp, matrix, number, store
  implicit none(type, external)

  real(dp), allocatable, dimension(:, :) :: lower, diagonal, upper, rhs, x
  real(real32), allocatable :: single(:, :)
  type(geokos_context) :: context
  type(geokos_plan) :: factors
  integer :: n

  n = number(1)
  lower = matrix("lower", n)
  diagonal = matrix("diagonal", n)
  upper = matrix("upper", n)
  rhs = matrix("rhs", n)
  call check(context, context%create(backend="openmp"))

  allocate (x(2*size(rhs, 2), n))
  call check(context, geokos_tdma_solve(context, x(size(x, 1):1:-2, :), transpose(lower), transpose(diagonal), &
                                        transpose(upper), axis=1, periodic=.true., rhs=transpose(rhs)))
  call store("solution", [transpose(x(size(x, 1):1:-2, :))])

  single = real(rhs, real32)
  call check(context, geokos_tdma_solve(context, single, real(lower, real32), real(diagonal, real32), &
                                        real(upper, real32), periodic=.true.))
  call store("single", [real(single, dp)])

  call check(context, geokos_tdma_factor(context, factors, shape(rhs), lower, diagonal, upper, periodic=.true.))
  call check(context, geokos_tdma_solve(context, rhs, plan=factors))
  call store("by_factors", [rhs])
  call factors%destroy()
  call context%destroy()
end program replay_tdma
