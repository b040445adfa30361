!> replay_ranks SYSTEMS: periodic systems whose rows are cut across the ranks, in a communicator of the reverse order.
program replay_ranks
  use geokos, only: geokos_context, geokos_plan, geokos_tdma_distribute, geokos_tdma_solve
  use mpi_f08, only: mpi_comm, mpi_comm_rank, mpi_comm_size, mpi_comm_split, mpi_comm_world, mpi_finalize, mpi_init
  use raw_arrays, only: check, dp, matrix, number, store
  implicit none(type, external)

  real(dp), allocatable, dimension(:, :) :: lower, diagonal, upper, x
  type(geokos_context) :: context
  type(geokos_plan) :: plan
  type(mpi_comm) :: reversed
  integer :: i, j, n, rank, ranks

  call mpi_init()
  call mpi_comm_rank(mpi_comm_world, rank)
  call mpi_comm_size(mpi_comm_world, ranks)
  call mpi_comm_split(mpi_comm_world, 0, -rank, reversed)
  call mpi_comm_rank(reversed, rank)
  n = number(1)
  lower = matrix("lower", n)
  diagonal = matrix("diagonal", n)
  upper = matrix("upper", n)
  x = matrix("rhs", n)
  i = rank*size(x, 2)/ranks + 1
  j = (rank + 1)*size(x, 2)/ranks

  call check(context, context%create())
  call check(context, geokos_tdma_distribute(context, plan, reversed%mpi_val, shape(x(:, i:j)), periodic=.true.))
  call check(context, geokos_tdma_solve(context, x(:, i:j), lower(:, i:j), diagonal(:, i:j), upper(:, i:j), plan=plan))
  call store("rank"//achar(iachar("0") + rank), [x(:, i:j)])
  call plan%destroy()
  call context%destroy()
  call mpi_finalize()
end program replay_ranks
