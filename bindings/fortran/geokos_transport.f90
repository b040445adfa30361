!> Tracer transport. Arrays are (cell, level) or (cell, level, tracer), all of the plan's precision; a cell's index
!> counts x fastest, then y, then the panel. docs/science/transport.md has the meanings.
module geokos_transport
  use, intrinsic :: iso_c_binding, only: c_double, c_float, c_int32_t
  use geokos_contexts, only: geokos_context, geokos_plan, make_plan, perform, start_list
  use geokos_library, only: host_memory
  use geokos_lists, only: argument_list, geokos_settings
  implicit none(type, external)
  private

  public :: geokos_transport_advance, geokos_transport_cells, geokos_transport_create

  !> Carries the air and its tracers through one window, in place.
  interface geokos_transport_advance
    module procedure advance_double, advance_float
  end interface geokos_transport_advance

contains

  !> The settings are `grid`, `resolution` and `levels`, and perhaps `advection`, `precision` and others.
  recursive integer function geokos_transport_create(context, plan, settings) result(code)
    type(geokos_context), intent(in) :: context
    type(geokos_plan), intent(inout) :: plan
    type(geokos_settings), intent(in), target :: settings
    type(argument_list) :: list

    call list%start(host_memory)
    call list%add_settings(settings)
    code = make_plan(context, "transport", list, plan)
  end function geokos_transport_create

  !> Each cell's area [m2] and centre [degrees], in host memory.
  recursive integer function geokos_transport_cells(context, plan, area, longitude, latitude) result(code)
    type(geokos_context), intent(in) :: context
    type(geokos_plan), intent(in) :: plan
    real(c_double), intent(inout), optional, target :: area(:), longitude(:), latitude(:)
    type(argument_list) :: list

    call list%start(host_memory)
    if (present(area)) call list%add("area", area)
    if (present(longitude)) call list%add("longitude", longitude)
    if (present(latitude)) call list%add("latitude", latitude)
    code = perform(context, "transport_cells", list, plan)
  end function geokos_transport_cells

  recursive integer function advance_double(context, plan, air_mass, mixing_ratio, x_transfer, y_transfer, z_transfer, &
                                            duration, exchange, emissions, decay_rate, decayed, steps, remainder, &
                                            moments) result(code)
    integer, parameter :: wp = c_double
    include "advance_window.inc"
  end function advance_double

  recursive integer function advance_float(context, plan, air_mass, mixing_ratio, x_transfer, y_transfer, z_transfer, &
                                           duration, exchange, emissions, decay_rate, decayed, steps, remainder, &
                                            moments) result(code)
    integer, parameter :: wp = c_float
    include "advance_window.inc"
  end function advance_float
end module geokos_transport
