!> A twin experiment over the sea, with CRTM's coefficients. It stops with an error if the retrieval does not help.
program retrieval
  use geokos, only: geokos_context, geokos_plan, geokos_rtm_analysis, geokos_rtm_create, geokos_rtm_forward, &
                    geokos_rtm_profiles, geokos_rtm_results, geokos_rtm_retrieve, geokos_settings
  use raw_arrays, only: check, dp
  implicit none(type, external)

  integer, parameter :: levels = 40, channels = 22
  real(dp), target :: pressure(1, levels), temperature(1, levels), humidity(1, levels), analysed(1, levels)
  real(dp), target :: observed(1, channels), noise(1, channels) = 0.2_dp, departure(1, channels)
  real(dp), target :: surface(1) = 101300, skin(1) = 290, wind(1) = 5, zero(1) = 0
  integer :: i
  type(geokos_context) :: context
  type(geokos_plan) :: atms
  type(geokos_settings) :: settings, errors
  type(geokos_rtm_profiles) :: air

  call check(context, context%create(backend="serial"))
  call settings%set("instrument", "atms_npp")
  call settings%set("sea_surface", .true.)
  call check(context, geokos_rtm_create(context, atms, settings))
  pressure(1, :) = [(1e5_dp*(real(i, dp)/levels)**3, i=1, levels)]
  temperature = max(288*(pressure/1e5_dp)**0.19_dp, 220.0_dp)
  humidity = 3e-6_dp + 8e-3_dp*(pressure/1e5_dp)**4
  air = geokos_rtm_profiles(pressure=pressure, temperature=temperature, specific_humidity=humidity, &
                            surface_pressure=surface, skin_temperature=skin, surface_altitude=zero, zenith_angle=zero, &
                            surface_eastward_wind=wind, surface_northward_wind=wind)
  call check(context, geokos_rtm_forward(context, atms, air, geokos_rtm_results(brightness_temperature=observed)))
  if (observed(1, 1) > 200) error stop "the sea is not cold"

  temperature = temperature + 2
  air%observed_brightness_temperature => observed
  air%observation_error => noise
  call errors%set("temperature_error", 2.0_dp)
  call check(context, geokos_rtm_retrieve(context, atms, air, geokos_rtm_results(departure=departure), &
                                          geokos_rtm_analysis(analysis_temperature=analysed), errors))
  if (.not. abs(departure(1, 9) + 2) < 0.2_dp) error stop "the departure"
  if (.not. all(abs(analysed(1, 8:30) - (temperature(1, 8:30) - 2)) < 0.4_dp)) error stop "the analysis"
end program retrieval
