!> replay_zm COLUMNS TIME_STEP TOP_ACTIVE_LEVEL ORDER: the four processes, on sections of 16 columns and two threads.
!> Each section is padded by its neighbours, which another thread writes, and no context may copy.
program replay_zm
  use geokos, only: geokos_context, geokos_settings, geokos_zm_convect, geokos_zm_evaporate, geokos_zm_momentum, &
                    geokos_zm_plume, geokos_zm_tracers
  use omp_lib, only: omp_get_max_threads, omp_get_thread_num, omp_set_num_threads
  use raw_arrays, only: check, dp, matrix, number, store, text, vector
  implicit none(type, external)

  real(dp), allocatable, dimension(:, :) :: t, q, p, p_edge, z, z_edge, cloud, u, v
  real(dp), allocatable, dimension(:, :) :: heating, moistening, detrained, cooling, evaporation, du, dv, friction
  real(dp), allocatable, dimension(:, :, :) :: tracers, insoluble, tendency
  real(dp), allocatable, dimension(:) :: ground, depth, warmth, land, cape, rain, snow
  integer, allocatable :: is_dry(:), top(:)
  type(geokos_context) :: contexts(0:1)
  type(geokos_zm_plume) :: plumes(0:1)
  type(geokos_settings) :: settings
  integer :: first, n, thread

  n = number(1)
  t = matrix("temperature", n)
  q = matrix("specific_humidity", n)
  p = matrix("pressure", n)
  p_edge = matrix("interface_pressure", n)
  z = matrix("height", n)
  z_edge = matrix("interface_height", n)
  cloud = matrix("cloud_fraction", n)
  u = matrix("eastward_wind", n)
  v = matrix("northward_wind", n)
  ground = vector("surface_geopotential")
  depth = vector("boundary_layer_height")
  warmth = vector("temperature_perturbation")
  land = vector("land_fraction")
  is_dry = nint(vector("tracer_is_dry"))
  tracers = reshape(vector("tracer_mixing_ratio"), [shape(t), size(is_dry)])
  insoluble = reshape(vector("tracer_insoluble_fraction"), shape(tracers))
  allocate (heating, moistening, detrained, cooling, evaporation, du, dv, friction, mold=t)
  allocate (tendency, mold=tracers)
  allocate (cape(n), rain(n), snow(n), top(n))

  call settings%set("time_step", number(2))
  call settings%set("top_active_level", number(3))
  call settings%set("level_order", text(4))
  call omp_set_num_threads(2)
  do thread = 0, 1
    call check(contexts(thread), contexts(thread)%create(threads=3))
    call plumes(thread)%allocate(16, size(t, 2))
  end do
  if (omp_get_max_threads() /= 2) error stop "starting Kokkos changed the host's number of threads"

  !$omp parallel do schedule(static, 1)
  do first = 1, n, 16
    call step(first, min(first + 15, n), contexts(omp_get_thread_num()), plumes(omp_get_thread_num()))
  end do
  call step(1, 0, contexts(0), plumes(0))

  call store("convective_heating", [heating])
  call store("convective_moistening", [moistening])
  call store("condensate_detrainment", [detrained])
  call store("cape", cape)
  call store("cloud_top_level", real(top - 1, dp))
  call store("evaporation_heating", [cooling])
  call store("evaporation_moistening", [evaporation])
  call store("surface_precipitation", rain)
  call store("surface_snow", snow)
  call store("eastward_wind_tendency", [du])
  call store("northward_wind_tendency", [dv])
  call store("dissipation_heating", [friction])
  call store("tracer_tendency", [tendency])

contains

  recursive subroutine step(i, j, context, plume)
    integer, intent(in) :: i, j
    type(geokos_context), intent(in) :: context
    type(geokos_zm_plume), intent(in) :: plume

    call check(context, geokos_zm_convect(context, settings, plume, t(i:j, :), q(i:j, :), p(i:j, :), p_edge(i:j, :), &
                                          z(i:j, :), z_edge(i:j, :), ground(i:j), depth(i:j), warmth(i:j), land(i:j), &
                                          heating(i:j, :), moistening(i:j, :), detrained(i:j, :), cape=cape(i:j)))
    top(i:j) = plume%cloud_top_level(:j - i + 1)
    call check(context, geokos_zm_evaporate(context, settings, plume, t(i:j, :), q(i:j, :), p(i:j, :), p_edge(i:j, :), &
                                            cloud(i:j, :), heating(i:j, :), moistening(i:j, :), cooling(i:j, :), &
                                            evaporation(i:j, :), rain(i:j), snow(i:j)))
    call check(context, geokos_zm_momentum(context, settings, plume, p_edge(i:j, :), u(i:j, :), v(i:j, :), du(i:j, :), &
                                           dv(i:j, :), friction(i:j, :)))
    call check(context, geokos_zm_tracers(context, settings, plume, p_edge(i:j, :), tracers(i:j, :, :), &
                                          tendency(i:j, :, :), insoluble(i:j, :, :), q(i:j, :), is_dry))
  end subroutine step
end program replay_zm
