!> replay_gravity PRISMS STATIONS: fields at once, by the operator and its transpose, and an inversion.
program replay_gravity
  use geokos, only: geokos_context, geokos_gravity_adjoint, geokos_gravity_compute, geokos_gravity_forward, &
                    geokos_gravity_invert, geokos_gravity_model, geokos_gravity_operator, geokos_plan
  use raw_arrays, only: check, dp, matrix, number, store, vector
  implicit none(type, external)

  character(len=4), parameter :: fields(2) = ["g_z ", "g_zz"]
  real(dp), allocatable :: stations(:, :), density(:), values(:, :), gradient(:)
  type(geokos_context) :: context
  type(geokos_gravity_model) :: model
  type(geokos_plan) :: plan
  real(dp) :: misfit

  allocate (model%prisms, source=matrix("prisms", number(1)))
  stations = matrix("stations", number(2))
  density = vector("density")
  allocate (values(size(stations, 1), 2), gradient(size(density)))
  call check(context, context%create())

  call check(context, geokos_gravity_compute(context, model, stations, fields, values, density))
  call store("g_z", values(:, 1))
  call store("g_zz", values(:, 2))

  call check(context, geokos_gravity_operator(context, plan, model, stations, fields(:1)))
  call check(context, geokos_gravity_forward(context, plan, values(:, :1), density))
  call check(context, geokos_gravity_adjoint(context, plan, values(:, :1), gradient))
  call store("dot_test", [sum(values(:, 1)**2), sum(density*gradient)])

  values(:, 2) = 0.05_dp*maxval(abs(values(:, 1)))
  call check(context, geokos_gravity_invert(context, model, stations, fields(:1), values(:, :1), values(:, 2:), &
                                            density, misfit=misfit))
  call store("density", density)
  call store("misfit", [misfit])
end program replay_gravity
