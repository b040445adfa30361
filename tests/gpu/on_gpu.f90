!> Solves one system on the first GPU, and ends without geokos_finalize.
program on_gpu
  use, intrinsic :: iso_fortran_env, only: real64
  use geokos, only: geokos_context, geokos_ok, geokos_tdma_solve
  implicit none(type, external)

  type(geokos_context) :: context
  real(real64) :: x(1, 3), beside(1, 3), diagonal(1, 3)

  x(1, :) = [1, 0, 1]
  beside = -1
  diagonal = 2
  if (context%create(backend="cuda", copy="all", device=0) /= geokos_ok) error stop trim(context%message())
  if (geokos_tdma_solve(context, x, beside, diagonal, beside) /= geokos_ok) error stop trim(context%message())
  print "(3f4.1)", x
end program on_gpu
