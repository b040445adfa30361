!> Tridiagonal systems along one axis of an array of rank 1 to 4, in double or single precision, with any strides.
!> A coefficient has the array's extents, with 1 along any axis that shares it, or lies along the rows alone.
module geokos_tdma
  use, intrinsic :: iso_c_binding, only: c_double, c_float, c_int32_t
  use geokos_contexts, only: geokos_context, geokos_plan, make_plan, perform, start_list
  use geokos_library, only: host_memory
  use geokos_lists, only: argument_list
  implicit none(type, external)
  private

  public :: geokos_tdma_distribute, geokos_tdma_factor, geokos_tdma_solve

  !> Without `rhs`, `x` holds the right-hand sides on entry. `axis` counts from 1, and is by default the last.
  !> A `plan` brings its own axis, periodicity and method; one of factors, the coefficients too.
  !> `x` may be complex, and then the coefficients too. Second bands or a `block_axis` make the band wider.
  interface geokos_tdma_solve
    module procedure solve_double, solve_float, parts_double, parts_float, complex_double, complex_float
  end interface geokos_tdma_solve

  !> Factors the matrices once, for right-hand sides of these `extents`. With a `communicator` it is collective,
  !> as geokos_tdma_distribute is.
  interface geokos_tdma_factor
    module procedure factor_double, factor_float
  end interface geokos_tdma_factor

  character(len=6), target :: precision_names(2) = ["double", "single"]

contains

  recursive integer function solve_double(context, x, lower, diagonal, upper, axis, periodic, status, rhs, &
                                          method, plan, condition, shift, singular, residual, second_lower, &
                                          second_upper, block_axis) result(code)
    type(geokos_context), intent(in) :: context
    real(c_double), intent(inout), target :: x(..)
    real(c_double), intent(in), optional, target :: lower(..), diagonal(..), upper(..)
    real(c_double), intent(in), optional, target :: second_lower(..), second_upper(..), shift(..)
    real(c_double), intent(in), optional, target :: rhs(..)
    real(c_double), intent(inout), optional, target :: residual(..)
    real(c_double), intent(inout), optional, target :: condition(..)
    include "solve_systems.inc"
    if (present(lower)) call list%add("lower", lower)
    if (present(diagonal)) call list%add("diagonal", diagonal)
    if (present(upper)) call list%add("upper", upper)
    code = perform(context, "tdma_solve", list, plan)
  end function solve_double

  recursive integer function solve_float(context, x, lower, diagonal, upper, axis, periodic, status, rhs, &
                                         method, plan, condition, shift, singular, residual, second_lower, &
                                         second_upper, block_axis) result(code)
    type(geokos_context), intent(in) :: context
    real(c_float), intent(inout), target :: x(..)
    real(c_float), intent(in), optional, target :: lower(..), diagonal(..), upper(..)
    real(c_float), intent(in), optional, target :: second_lower(..), second_upper(..), shift(..)
    real(c_float), intent(in), optional, target :: rhs(..)
    real(c_float), intent(inout), optional, target :: residual(..)
    real(c_float), intent(inout), optional, target :: condition(..)
    include "solve_systems.inc"
    if (present(lower)) call list%add("lower", lower)
    if (present(diagonal)) call list%add("diagonal", diagonal)
    if (present(upper)) call list%add("upper", upper)
    code = perform(context, "tdma_solve", list, plan)
  end function solve_float

  recursive integer function parts_double(context, x, lower, diagonal, upper, axis, periodic, status, rhs, &
                                          method, plan, condition, shift, singular, residual, second_lower, &
                                          second_upper, block_axis) result(code)
    type(geokos_context), intent(in) :: context
    complex(c_double), intent(inout), target :: x(..)
    real(c_double), intent(in), optional, target :: lower(..), diagonal(..), upper(..)
    real(c_double), intent(in), optional, target :: second_lower(..), second_upper(..), shift(..)
    complex(c_double), intent(in), optional, target :: rhs(..)
    complex(c_double), intent(inout), optional, target :: residual(..)
    real(c_double), intent(inout), optional, target :: condition(..)
    include "solve_systems.inc"
    if (present(lower)) call list%add("lower", lower)
    if (present(diagonal)) call list%add("diagonal", diagonal)
    if (present(upper)) call list%add("upper", upper)
    code = perform(context, "tdma_solve", list, plan)
  end function parts_double

  recursive integer function parts_float(context, x, lower, diagonal, upper, axis, periodic, status, rhs, &
                                         method, plan, condition, shift, singular, residual, second_lower, &
                                         second_upper, block_axis) result(code)
    type(geokos_context), intent(in) :: context
    complex(c_float), intent(inout), target :: x(..)
    real(c_float), intent(in), optional, target :: lower(..), diagonal(..), upper(..)
    real(c_float), intent(in), optional, target :: second_lower(..), second_upper(..), shift(..)
    complex(c_float), intent(in), optional, target :: rhs(..)
    complex(c_float), intent(inout), optional, target :: residual(..)
    real(c_float), intent(inout), optional, target :: condition(..)
    include "solve_systems.inc"
    if (present(lower)) call list%add("lower", lower)
    if (present(diagonal)) call list%add("diagonal", diagonal)
    if (present(upper)) call list%add("upper", upper)
    code = perform(context, "tdma_solve", list, plan)
  end function parts_float

  recursive integer function complex_double(context, x, lower, diagonal, upper, axis, periodic, status, rhs, &
                                            method, plan, condition, shift, singular, residual, second_lower, &
                                            second_upper, block_axis) result(code)
    type(geokos_context), intent(in) :: context
    complex(c_double), intent(inout), target :: x(..)
    complex(c_double), intent(in), target :: lower(..), diagonal(..), upper(..)
    complex(c_double), intent(in), optional, target :: second_lower(..), second_upper(..), shift(..)
    complex(c_double), intent(in), optional, target :: rhs(..)
    complex(c_double), intent(inout), optional, target :: residual(..)
    real(c_double), intent(inout), optional, target :: condition(..)
    include "solve_systems.inc"
    call list%add("lower", lower)
    call list%add("diagonal", diagonal)
    call list%add("upper", upper)
    code = perform(context, "tdma_solve", list, plan)
  end function complex_double

  recursive integer function complex_float(context, x, lower, diagonal, upper, axis, periodic, status, rhs, &
                                           method, plan, condition, shift, singular, residual, second_lower, &
                                           second_upper, block_axis) result(code)
    type(geokos_context), intent(in) :: context
    complex(c_float), intent(inout), target :: x(..)
    complex(c_float), intent(in), target :: lower(..), diagonal(..), upper(..)
    complex(c_float), intent(in), optional, target :: second_lower(..), second_upper(..), shift(..)
    complex(c_float), intent(in), optional, target :: rhs(..)
    complex(c_float), intent(inout), optional, target :: residual(..)
    real(c_float), intent(inout), optional, target :: condition(..)
    include "solve_systems.inc"
    call list%add("lower", lower)
    call list%add("diagonal", diagonal)
    call list%add("upper", upper)
    code = perform(context, "tdma_solve", list, plan)
  end function complex_float

  recursive integer function factor_double(context, plan, extents, lower, diagonal, upper, axis, periodic, shift, &
                                           singular, communicator) result(code)
    real(c_double), intent(in), target :: lower(..), diagonal(..), upper(..)
    real(c_double), intent(in), optional, target :: shift(..)
    include "factor_systems.inc"
  end function factor_double

  recursive integer function factor_float(context, plan, extents, lower, diagonal, upper, axis, periodic, shift, &
                                          singular, communicator) result(code)
    real(c_float), intent(in), target :: lower(..), diagonal(..), upper(..)
    real(c_float), intent(in), optional, target :: shift(..)
    include "factor_systems.inc"
  end function factor_float

  !> For systems whose rows are cut across the ranks of the host's `communicator` (with mpi_f08, its `mpi_val`).
  !> `extents` are this rank's. Making the plan, solving with it and destroying it are collective.
  recursive integer function geokos_tdma_distribute(context, plan, communicator, extents, axis, periodic, precision, &
                                                    singular) result(code)
    type(geokos_context), intent(in) :: context
    type(geokos_plan), intent(inout) :: plan
    integer, intent(in) :: communicator
    integer(c_int32_t), intent(in), target :: extents(:)
    integer, intent(in), optional :: axis
    logical, intent(in), optional :: periodic
    character(len=*), intent(in), optional, target :: precision, singular
    type(argument_list) :: list

    call start_problem(list, context, axis, periodic, singular)
    call list%add_number("communicator", real(communicator, c_double))
    call list%add_text("precision", precision)
    list%memory = host_memory
    call list%add("extents", extents)
    code = make_plan(context, "tdma_distributed", list, plan)
  end function geokos_tdma_distribute

  recursive subroutine start_problem(list, context, axis, periodic, singular)
    type(argument_list), intent(inout) :: list
    type(geokos_context), intent(in) :: context
    integer, intent(in), optional :: axis
    logical, intent(in), optional :: periodic
    character(len=*), intent(in), optional, target :: singular

    call start_list(list, context)
    if (present(axis)) call list%add_number("axis", real(axis, c_double))
    call list%add_switch("periodic", periodic)
    call list%add_text("singular", singular)
  end subroutine start_problem
end module geokos_tdma
