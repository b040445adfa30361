!> Gravity and magnetics of prisms. Stations are (station, 3): easting, northing, upward. Values of cells are flat, or
!> shaped (x, y, z) for a mesh and (x, y) for terrain. docs/science/gravity.md has the fields' names, signs and units.
module geokos_gravity
  use, intrinsic :: iso_c_binding, only: c_double, c_int32_t
  use geokos_contexts, only: geokos_context, geokos_plan, make_plan, perform, start_list
  use geokos_library, only: host_memory
  use geokos_lists, only: argument_list, geokos_settings
  implicit none(type, external)
  private

  public :: geokos_gravity_adjoint, geokos_gravity_compute, geokos_gravity_forward, geokos_gravity_invert, &
            geokos_gravity_operator

  !> In host memory: `prisms` (prism, 6); or a mesh's three edges; or terrain's two, its `surface` and its `reference`.
  type, public :: geokos_gravity_model
    real(c_double), pointer :: prisms(:, :) => null()
    real(c_double), pointer :: x_edges(:) => null(), y_edges(:) => null(), z_edges(:) => null()
    real(c_double), pointer :: surface(:, :) => null(), reference(:, :) => null()
  end type geokos_gravity_model

contains

  !> `values` is (station, field). All arrays are the host's, on every back end.
  recursive integer function geokos_gravity_compute(context, model, stations, fields, values, density, magnetization, &
                                                    settings) result(code)
    type(geokos_context), intent(in) :: context
    type(geokos_gravity_model), intent(in) :: model
    real(c_double), intent(in), target :: stations(:, :)
    character(len=*), intent(in) :: fields(:)
    real(c_double), intent(inout), target :: values(:, :)
    real(c_double), intent(in), optional, target :: density(..), magnetization(:, :)
    type(geokos_settings), intent(in), optional, target :: settings
    type(argument_list) :: list

    call start_scene(list, model, stations, settings)
    call add_fields(list, fields, "", values)
    if (present(density)) call list%add("density", density)
    if (present(magnetization)) call list%add("magnetization", magnetization)
    code = perform(context, "gravity_compute", list)
  end function geokos_gravity_compute

  !> `observed` and `uncertainties` are (station, field). A missed target misfit is geokos_items_failed.
  recursive integer function geokos_gravity_invert(context, model, stations, fields, observed, uncertainties, density, &
                                                   settings, active, reference_density, lower, upper, misfit, &
                                                   iterations) result(code)
    type(geokos_context), intent(in) :: context
    type(geokos_gravity_model), intent(in) :: model
    real(c_double), intent(in), target :: stations(:, :), observed(:, :), uncertainties(:, :)
    character(len=*), intent(in) :: fields(:)
    real(c_double), intent(inout), target :: density(..)
    type(geokos_settings), intent(in), optional, target :: settings
    integer(c_int32_t), intent(in), optional, target :: active(..)
    real(c_double), intent(in), optional, target :: reference_density(..), lower(..), upper(..)
    real(c_double), intent(inout), optional, target :: misfit
    integer(c_int32_t), intent(inout), optional, target :: iterations
    type(argument_list) :: list

    call start_scene(list, model, stations, settings)
    call add_fields(list, fields, "", observed)
    call add_fields(list, fields, "_uncertainty", uncertainties)
    call list%add("density", density)
    if (present(active)) call list%add("active", active)
    if (present(reference_density)) call list%add("reference_density", reference_density)
    if (present(lower)) call list%add("lower", lower)
    if (present(upper)) call list%add("upper", upper)
    if (present(misfit)) call list%add("misfit", misfit)
    if (present(iterations)) call list%add("iterations", iterations)
    code = perform(context, "gravity_invert", list)
  end function geokos_gravity_invert

  !> The linear map from the cells to the `fields`.
  recursive integer function geokos_gravity_operator(context, plan, model, stations, fields, active, settings) &
    result(code)
    type(geokos_context), intent(in) :: context
    type(geokos_plan), intent(inout) :: plan
    type(geokos_gravity_model), intent(in) :: model
    real(c_double), intent(in), target :: stations(:, :)
    character(len=*), intent(in) :: fields(:)
    integer(c_int32_t), intent(in), optional, target :: active(..)
    type(geokos_settings), intent(in), optional, target :: settings
    type(argument_list) :: list
    character(len=size(fields)*(len(fields) + 1)), target :: names
    integer :: n

    names = ""
    do n = 1, size(fields)
      names = trim(names)//" "//fields(n)
    end do
    call start_scene(list, model, stations, settings)
    call list%add_text("fields", names)
    if (present(active)) call list%add("active", active)
    code = make_plan(context, "gravity_operator", list, plan)
  end function geokos_gravity_operator

  !> `values` (station, field) from `density` (cell) and `magnetization` (cell, 3), in the context's memory.
  recursive integer function geokos_gravity_forward(context, plan, values, density, magnetization) result(code)
    type(geokos_context), intent(in) :: context
    type(geokos_plan), intent(in) :: plan
    real(c_double), intent(inout), target :: values(:, :)
    real(c_double), intent(in), optional, target :: density(:), magnetization(:, :)
    type(argument_list) :: list

    call start_list(list, context)
    call list%add("values", values)
    if (present(density)) call list%add("density", density)
    if (present(magnetization)) call list%add("magnetization", magnetization)
    code = perform(context, "gravity_forward", list, plan)
  end function geokos_gravity_forward

  !> The transpose of the map from density.
  recursive integer function geokos_gravity_adjoint(context, plan, residuals, gradient) result(code)
    type(geokos_context), intent(in) :: context
    type(geokos_plan), intent(in) :: plan
    real(c_double), intent(in), target :: residuals(:, :)
    real(c_double), intent(inout), target :: gradient(:)
    type(argument_list) :: list

    call start_list(list, context)
    call list%add("residuals", residuals)
    call list%add("gradient", gradient)
    code = perform(context, "gravity_adjoint", list, plan)
  end function geokos_gravity_adjoint

  recursive subroutine start_scene(list, model, stations, settings)
    type(argument_list), intent(inout) :: list
    type(geokos_gravity_model), intent(in) :: model
    real(c_double), intent(in), target :: stations(:, :)
    type(geokos_settings), intent(in), optional, target :: settings

    call list%start(host_memory)
    call list%add_settings(settings)
    call list%add("stations", stations)
    if (associated(model%prisms)) call list%add("prisms", model%prisms)
    if (associated(model%x_edges)) call list%add("x_edges", model%x_edges)
    if (associated(model%y_edges)) call list%add("y_edges", model%y_edges)
    if (associated(model%z_edges)) call list%add("z_edges", model%z_edges)
    if (associated(model%surface)) call list%add("surface", model%surface)
    if (associated(model%reference)) call list%add("reference", model%reference)
  end subroutine start_scene

  !> If the columns are not one for each field, the library gets the whole array, and reports its extents.
  recursive subroutine add_fields(list, fields, suffix, values)
    type(argument_list), intent(inout) :: list
    character(len=*), intent(in) :: fields(:), suffix
    real(c_double), intent(in), target :: values(:, :)
    integer :: n

    do n = 1, size(fields)
      if (size(values, 2) == size(fields)) then
        call list%add(trim(fields(n))//suffix, values(:, n))
      else
        call list%add(trim(fields(n))//suffix, values)
      end if
    end do
  end subroutine add_fields
end module geokos_gravity
