!> replay_transport RESOLUTION CELLS: one window of an hour on the cube, for one tracer with a lifetime of a day.
program replay_transport
  use geokos, only: geokos_context, geokos_plan, geokos_settings, geokos_transport_advance, geokos_transport_cells, &
                    geokos_transport_create
  use raw_arrays, only: check, dp, matrix, number, store, vector
  implicit none(type, external)

  real(dp), allocatable :: air(:, :), ratios(:, :, :), area(:)
  type(geokos_context) :: context
  type(geokos_plan) :: plan
  type(geokos_settings) :: settings
  integer :: n

  n = number(2)
  air = matrix("air_mass", n)
  ratios = reshape(vector("mixing_ratio"), [shape(air), 1])
  allocate (area(n))
  call settings%set("grid", "cubed_sphere")
  call settings%set("resolution", number(1))
  call settings%set("levels", size(air, 2))
  call check(context, context%create())
  call check(context, geokos_transport_create(context, plan, settings))
  call check(context, geokos_transport_cells(context, plan, area=area))
  call check(context, geokos_transport_advance(context, plan, air, ratios, matrix("x_transfer", n), &
                                               matrix("y_transfer", n), matrix("z_transfer", n), duration=3600.0_dp, &
                                               decay_rate=[1/86400.0_dp]))
  call store("cell_area", area)
  call store("air_mass", [air])
  call store("mixing_ratio", [ratios])
end program replay_transport
