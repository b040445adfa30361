!> A single-column model over warm seas: convection, the evaporation of its rain and implicit diffusion, for ten days.
!> Like a large model, it keeps its columns in padded chunks and steps those on its own threads.
program single_column
  use, intrinsic :: iso_fortran_env, only: error_unit, dp => real64
  use geokos, only: geokos_context, geokos_ok, geokos_settings, geokos_tdma_solve, geokos_zm_convect, &
                    geokos_zm_evaporate, geokos_zm_plume
  implicit none(type, external)

  integer, parameter :: room = 4, levels = 30, days = 10
  real(dp), parameter :: step = 900, day = 86400
  real(dp), parameter :: gravity = 9.80616_dp, gas_constant = 287.04_dp, heat_capacity = 1004.64_dp

  !> Levels count up from the ground. Only the first `n` columns are in use.
  type :: chunk
    integer :: n
    real(dp) :: t(room, levels), q(room, levels), p(room, levels), p_edge(room, levels + 1)
    real(dp) :: z(room, levels), z_edge(room, levels + 1), mass(room, levels)
    real(dp), dimension(room) :: sea, first_water, evaporated, rained
    type(geokos_context) :: context
    type(geokos_zm_plume) :: plume
  end type chunk

  type(chunk) :: chunks(2)
  type(geokos_settings) :: settings
  integer :: c, s

  call settings%set("time_step", step)
  call settings%set("level_order", "ground_first")
  call settings%set("gravity", gravity)
  call settings%set("dry_air_gas_constant", gas_constant)
  call start(chunks(1), [299.0_dp, 300.0_dp, 301.0_dp])
  call start(chunks(2), [302.0_dp, 303.0_dp])

  do s = 1, nint(days*day/step)
    !$omp parallel do
    do c = 1, size(chunks)
      call find_heights(chunks(c))
      call convect(chunks(c))
      call diffuse(chunks(c))
    end do
  end do

  print "(a)", "sea (K)  evaporation  rain (mm/day)  water unaccounted for"
  do c = 1, size(chunks)
    call report(chunks(c))
    call chunks(c)%plume%deallocate()
    call chunks(c)%context%destroy()
  end do

contains

  recursive subroutine check(context, code)
    type(geokos_context), intent(in) :: context
    integer, intent(in) :: code

    if (code == geokos_ok) return
    write (error_unit, "(a)") trim(context%message())
    error stop 1
  end subroutine check

  subroutine start(a, sea)
    type(chunk), intent(inout) :: a
    real(dp), intent(in) :: sea(:)
    integer :: code, k

    a%n = size(sea)
    code = a%context%create(backend="serial")
    call check(a%context, code)
    call a%plume%allocate(room, levels)

    a%sea = 300
    a%sea(:a%n) = sea
    do k = 0, levels
      a%p_edge(:, k + 1) = 101000 - 97000*(real(k, dp)/levels)**1.15_dp
    end do
    a%p = (a%p_edge(:, :levels) + a%p_edge(:, 2:))/2
    a%mass = (a%p_edge(:, :levels) - a%p_edge(:, 2:))/gravity
    a%t = max((spread(a%sea, 2, levels) - 1)*(a%p/101000)**0.19_dp, 198.0_dp)
    a%q = min(0.8_dp*saturation(a%t, a%p), 0.02_dp*(a%p/101000)**3)
    a%first_water = sum(a%mass*a%q, dim=2)
    a%evaporated = 0
    a%rained = 0
  end subroutine start

  elemental real(dp) function saturation(t, p)
    real(dp), intent(in) :: t, p

    saturation = 0.622_dp*611.2_dp*exp(17.67_dp*(t - 273.15_dp)/(t - 29.65_dp))/p
  end function saturation

  recursive subroutine find_heights(a)
    type(chunk), intent(inout) :: a
    real(dp) :: scale(room)
    integer :: k

    a%z_edge(:, 1) = 0
    do k = 1, levels
      scale = gas_constant*a%t(:, k)*(1 + 0.608_dp*a%q(:, k))/gravity
      a%z(:, k) = a%z_edge(:, k) + scale*log(a%p_edge(:, k)/a%p(:, k))
      a%z_edge(:, k + 1) = a%z_edge(:, k) + scale*log(a%p_edge(:, k)/a%p_edge(:, k + 1))
    end do
  end subroutine find_heights

  !> Detrained condensate falls out at once, and radiation cools the troposphere by 1.5 K a day.
  recursive subroutine convect(a)
    type(chunk), intent(inout) :: a
    real(dp), dimension(room, levels) :: heating, moistening, detrained, cooling, evaporation, cloud
    real(dp), dimension(room) :: zero, depth, rain, snow
    integer :: code, n

    n = a%n
    zero = 0
    depth = 700
    cloud = 0.2_dp
    code = geokos_zm_convect(a%context, settings, a%plume, temperature=a%t(:n, :), specific_humidity=a%q(:n, :), &
                             pressure=a%p(:n, :), interface_pressure=a%p_edge(:n, :), &
                             height=a%z(:n, :), interface_height=a%z_edge(:n, :), &
                             surface_geopotential=zero(:n), boundary_layer_height=depth(:n), &
                             temperature_perturbation=zero(:n), land_fraction=zero(:n), &
                             convective_heating=heating(:n, :), convective_moistening=moistening(:n, :), &
                             condensate_detrainment=detrained(:n, :))
    call check(a%context, code)
    code = geokos_zm_evaporate(a%context, settings, a%plume, a%t(:n, :), a%q(:n, :), a%p(:n, :), a%p_edge(:n, :), &
                               cloud(:n, :), heating(:n, :), moistening(:n, :), evaporation_heating=cooling(:n, :), &
                               evaporation_moistening=evaporation(:n, :), surface_precipitation=rain(:n), &
                               surface_snow=snow(:n))
    call check(a%context, code)

    a%t(:n, :) = a%t(:n, :) + step*(heating(:n, :) + cooling(:n, :))/heat_capacity
    a%q(:n, :) = a%q(:n, :) + step*(moistening(:n, :) + evaporation(:n, :))
    a%rained(:n) = a%rained(:n) + step*(rain(:n) + sum(a%mass(:n, :)*detrained(:n, :), dim=2))
    where (a%t > 200) a%t = a%t - step*1.5_dp/day
  end subroutine convect

  !> Mixes water and dry static energy with one matrix for each column. The sea feeds the lowest layer.
  recursive subroutine diffuse(a)
    type(chunk), intent(inout) :: a
    real(dp), parameter :: surface_exchange = 0.012_dp !< [kg m-2 s-1]
    real(dp) :: exchange(room, 0:levels), x(room, levels, 2), from_sea(room, 2)
    real(dp), dimension(room, levels, 1) :: lower, diagonal, upper
    integer :: code, n

    n = a%n
    exchange = 0
    exchange(:, 1:levels - 1) = step*(0.1_dp + 60*exp(-(a%z_edge(:, 2:levels)/700)**2)) &
                                /(a%z(:, 2:) - a%z(:, :levels - 1))
    lower(:, :, 1) = -exchange(:, :levels - 1)/a%mass
    upper(:, :, 1) = -exchange(:, 1:)/a%mass
    diagonal = 1 - lower - upper
    x(:, :, 1) = a%q
    x(:, :, 2) = a%t + gravity*a%z/heat_capacity
    from_sea(:, 1) = step*surface_exchange*(saturation(a%sea, a%p_edge(:, 1)) - x(:, 1, 1))
    from_sea(:, 2) = step*surface_exchange*(a%sea - x(:, 1, 2))
    x(:, 1, :) = x(:, 1, :) + from_sea/spread(a%mass(:, 1), 2, 2)

    code = geokos_tdma_solve(a%context, x(:n, :, :), lower(:n, :, :), diagonal(:n, :, :), upper(:n, :, :), axis=2)
    call check(a%context, code)

    a%q(:n, :) = x(:n, :, 1)
    a%t(:n, :) = x(:n, :, 2) - gravity*a%z(:n, :)/heat_capacity
    a%evaporated(:n) = a%evaporated(:n) + from_sea(:n, 1)
  end subroutine diffuse

  subroutine report(a)
    type(chunk), intent(in) :: a
    real(dp) :: unaccounted
    integer :: i

    do i = 1, a%n
      unaccounted = (sum(a%mass(i, :)*a%q(i, :)) + a%rained(i) - a%evaporated(i))/a%first_water(i) - 1
      print "(f7.0, f13.2, f15.2, es23.1)", a%sea(i), a%evaporated(i)/days, a%rained(i)/days, unaccounted
      if (.not. (abs(unaccounted) < 1e-12_dp .and. a%rained(i) > days)) error stop "no rain, or the budget is open"
    end do
  end subroutine report
end program single_column
