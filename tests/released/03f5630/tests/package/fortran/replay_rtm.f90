!> replay_rtm PROFILES: MHS, with its Jacobian, a tangent linear for 1 K at the skin, and an adjoint for channel 2.
program replay_rtm
  use geokos, only: geokos_context, geokos_plan, geokos_rtm_adjoint, geokos_rtm_channels, geokos_rtm_create, &
                    geokos_rtm_forward, geokos_rtm_jacobian, geokos_rtm_jacobians, geokos_rtm_profiles, &
                    geokos_rtm_results, geokos_rtm_tangent_linear, geokos_rtm_variables, geokos_settings
  use raw_arrays, only: check, dp, matrix, number, store, vector
  implicit none(type, external)

  real(dp), allocatable, target :: brightness(:, :), jacobian(:, :, :), by_channel(:, :), gradient(:, :), ones(:)
  type(geokos_context) :: context
  type(geokos_plan) :: mhs
  type(geokos_settings) :: settings
  type(geokos_rtm_profiles) :: air
  type(geokos_rtm_results) :: results
  integer :: channels, levels, n

  n = number(1)
  allocate (air%pressure, source=matrix("pressure", n))
  allocate (air%temperature, source=matrix("temperature", n))
  allocate (air%specific_humidity, source=matrix("specific_humidity", n))
  allocate (air%emissivity, source=matrix("emissivity", n))
  allocate (air%surface_pressure, source=vector("surface_pressure"))
  allocate (air%surface_air_temperature, source=vector("surface_air_temperature"))
  allocate (air%surface_specific_humidity, source=vector("surface_specific_humidity"))
  allocate (air%skin_temperature, source=vector("skin_temperature"))
  allocate (air%surface_altitude, source=vector("surface_altitude"))
  allocate (air%zenith_angle, source=vector("zenith_angle"))
  allocate (air%latitude, source=vector("latitude"))
  levels = size(air%pressure, 2)

  call check(context, context%create())
  call settings%set("instrument", "mhs")
  call check(context, geokos_rtm_create(context, mhs, settings))
  call check(context, geokos_rtm_channels(context, mhs, count=channels))
  allocate (brightness(n, channels), jacobian(n, channels, levels), by_channel(n, channels), gradient(n, levels))
  allocate (ones(n), source=1.0_dp)
  results%brightness_temperature => brightness

  call check(context, geokos_rtm_forward(context, mhs, air, results))
  call store("brightness_temperature", [brightness])
  call check(context, geokos_rtm_jacobian(context, mhs, air, results, geokos_rtm_jacobians(temperature=jacobian)))
  call store("jacobian_temperature", [jacobian])
  call check(context, geokos_rtm_tangent_linear(context, mhs, air, results, &
                                                geokos_rtm_variables(skin_temperature=ones), by_channel))
  call store("jacobian_skin_temperature", [by_channel])
  by_channel = 0
  by_channel(:, 2) = 1
  call check(context, geokos_rtm_adjoint(context, mhs, air, results, by_channel, &
                                         geokos_rtm_variables(specific_humidity=gradient)))
  call store("gradient", [gradient])
end program replay_rtm
