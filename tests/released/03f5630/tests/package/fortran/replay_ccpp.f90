!> replay_ccpp COLUMNS TIME_STEP: a suite of the four schemes, called as a framework's cap would, and started twice.
program replay_ccpp
  use geokos_zm_constituents, only: geokos_zm_constituents_init, geokos_zm_constituents_run
  use geokos_zm_convection, only: geokos_zm_convection_finalize, geokos_zm_convection_init, geokos_zm_convection_run
  use geokos_zm_evaporation, only: geokos_zm_evaporation_finalize, geokos_zm_evaporation_init, geokos_zm_evaporation_run
  use geokos_zm_winds, only: geokos_zm_winds_init, geokos_zm_winds_run
  use raw_arrays, only: dp, matrix, number, store, vector
  implicit none(type, external)

  real(dp), parameter :: g = 9.80616_dp, cp = 1004.64_dp, latent = 2.501e6_dp, fusion = 3.337e5_dp, freezing = 273.15_dp
  real(dp), parameter :: dry = 6.02214e26_dp*1.38065e-23_dp/28.966_dp, vapour = 6.02214e26_dp*1.38065e-23_dp/18.016_dp
  real(dp), allocatable, dimension(:, :) :: t, q, p, p_edge, up, down, flux, snow_flux
  real(dp), allocatable, dimension(:, :) :: up_in, up_out, down_in, made, heating, moistening, detrained, du, dv
  real(dp), allocatable, dimension(:, :, :) :: tracers, tendency
  real(dp), allocatable, dimension(:) :: plume_rain, shed, cape, rain, snow
  integer, allocatable, dimension(:) :: status, base, top, downdraft_top
  character(len=512) :: errmsg
  real(dp) :: step
  integer :: errflg, n

  n = number(1)
  step = number(2)
  t = matrix("temperature", n)
  q = matrix("specific_humidity", n)
  p = matrix("pressure", n)
  p_edge = matrix("interface_pressure", n)
  tracers = reshape(vector("tracer_mixing_ratio"), [shape(t), 3])
  allocate (up, down, flux, snow_flux, mold=p_edge)
  allocate (up_in, up_out, down_in, made, heating, moistening, detrained, du, dv, mold=t)
  allocate (tendency, mold=tracers)
  allocate (plume_rain(n), shed(n), cape(n), rain(n), snow(n), status(n), base(n), top(n), downdraft_top(n))

  call geokos_zm_convection_init(1, errmsg, errflg)
  call geokos_zm_convection_finalize(errmsg, errflg)
  call geokos_zm_evaporation_finalize(errmsg, errflg)
  call check()
  call geokos_zm_convection_init(1, errmsg, errflg)
  call geokos_zm_evaporation_init(2, errmsg, errflg)
  call geokos_zm_winds_init(2, errmsg, errflg)
  call geokos_zm_constituents_init(2, errmsg, errflg)
  call check()

  call geokos_zm_convection_run(step, g, dry, vapour, cp, 1810.0_dp, 4188.0_dp, latent, fusion, freezing, 0.0075_dp, &
                                0.03_dp, 1, .false., 0.5_dp, 70.0_dp, 3600.0_dp, -1e-3_dp, p_edge(1, :), t, q, p, &
                                p_edge, matrix("height", n), matrix("interface_height", n), &
                                vector("surface_geopotential"), vector("boundary_layer_height"), &
                                vector("temperature_perturbation"), vector("land_fraction"), status, base, top, &
                                downdraft_top, up, down, up_in, up_out, down_in, made, plume_rain, heating, &
                                moistening, detrained, shed, cape, flux, rain, errmsg, errflg)
  call check()
  call store("convective_heating", [heating])
  call store("cape", cape)

  call geokos_zm_constituents_run(step, g, p_edge(1, :), p_edge, q, [.true., .true., .true.], &
                                  vector("tracer_is_dry") > 0, tracers, &
                                  reshape(vector("tracer_insoluble_fraction"), shape(tracers)), status, base, top, &
                                  downdraft_top, up, down, up_in, up_out, down_in, tendency, errmsg, errflg)
  call check()
  call store("tracer_tendency", [tendency])

  t = t + step*heating/cp
  q = q + step*moistening
  call geokos_zm_evaporation_run(n, size(t, 2), step, g, dry, vapour, cp, latent, fusion, freezing, 5e-6_dp, &
                                 p_edge(1, :), t, q, p, p_edge, matrix("cloud_fraction", n), status, made, plume_rain, &
                                 heating, moistening, rain, snow, flux, snow_flux, errmsg, errflg)
  call check()
  call store("surface_precipitation", 1000*rain)

  call geokos_zm_winds_run(step, g, 0.7_dp, 0.7_dp, p_edge(1, :), p_edge, matrix("eastward_wind", n), &
                           matrix("northward_wind", n), status, base, top, downdraft_top, up, down, up_in, up_out, &
                           down_in, du, dv, heating, errmsg, errflg)
  call check()
  call store("eastward_wind_tendency", [du])

contains

  subroutine check()
    if (errflg == 0) return
    print "(a)", trim(errmsg)
    stop errflg
  end subroutine check
end program replay_ccpp
