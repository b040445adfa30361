!> Complex, pinned and wider systems whose solutions are known. It stops with an error if one is wrong.
program solver_forms
  use geokos, only: geokos_context, geokos_plan, geokos_tdma_factor, geokos_tdma_solve
  use raw_arrays, only: check, dp
  implicit none(type, external)

  integer, parameter :: n = 6
  complex(dp), parameter :: unit = (0.0_dp, 1.0_dp)
  real(dp) :: shift(2, 3, 2), x(2, n, 3), blocks(2, 2, n, 3), pairs(2, n, 3)
  complex(dp) :: truth(2, n, 3, 2), z(2, n, 3, 2), residual(2, 3, 2)
  integer :: i, status(2, 3, 2)
  type(geokos_context) :: context
  type(geokos_plan) :: factors

  call check(context, context%create(backend="serial"))
  truth = reshape([(cmplx(mod(i, 5), mod(i, 7), dp), i=1, size(truth))], shape(truth))
  truth(:, n, :, :) = 0
  shift = reshape([(i - 1, i=1, size(shift))], shape(shift))

  z = (2 + spread(shift, 2, n))*truth - cshift(truth, 1, 2) - cshift(truth, -1, 2)
  call check(context, geokos_tdma_factor(context, factors, shape(z), -1.0_dp, 2.0_dp, -1.0_dp, axis=2, &
                                         periodic=.true., shift=shift, singular="pin"))
  call check(context, geokos_tdma_solve(context, z, plan=factors, status=status, residual=residual))
  if (.not. all(abs(z - truth) < 1e-13_dp) .or. .not. all(abs(residual) < 1e-13_dp)) error stop "complex sides"
  if (status(1, 1, 1) /= 4 .or. count(status /= 0) /= 1) error stop "the pin"

  z = 3*unit*truth + eoshift(truth, 1, dim=2)
  call check(context, geokos_tdma_solve(context, z, 0*unit, 3*unit, 1 + 0*unit, axis=2))
  if (.not. all(abs(z - truth) < 1e-13_dp)) error stop "complex coefficients"

  pairs = real(truth(:, :, :, 1))
  x = 4*pairs + eoshift(pairs, -2, dim=2) + 2*eoshift(pairs, 2, dim=2)
  call check(context, geokos_tdma_solve(context, x, 0.0_dp, 4.0_dp, 0.0_dp, axis=2, second_lower=1.0_dp, &
                                        second_upper=2.0_dp))
  if (.not. all(abs(x - pairs) < 1e-13_dp)) error stop "five diagonals"

  blocks = reshape([real(dp) ::], shape(blocks), pad=[2.0_dp, 0.0_dp, 1.0_dp, 3.0_dp])
  x = pairs + 0.25_dp*eoshift(pairs, 1, dim=2)
  x(1, :, :) = 2*x(1, :, :) + x(2, :, :)
  x(2, :, :) = 3*x(2, :, :)
  call check(context, geokos_tdma_solve(context, x, 0*blocks, blocks, blocks/4, axis=2, block_axis=1))
  if (.not. all(abs(x - pairs) < 1e-13_dp)) error stop "blocks"
  call factors%destroy()
  call context%destroy()
end program solver_forms
