!> Satellite radiances and their derivatives. Arrays have the profile first, and any strides; an input may have extent
!> 1 along an axis over which it is shared. docs/science/rtm.md has the meanings. Units are SI, with radians.
module geokos_rtm
  use, intrinsic :: iso_c_binding, only: c_double, c_int32_t
  use geokos_contexts, only: geokos_context, geokos_plan, make_plan, perform, start_list
  use geokos_library, only: host_memory
  use geokos_lists, only: argument_list, geokos_settings
  implicit none(type, external)
  private

  public :: geokos_rtm_adjoint, geokos_rtm_channels, geokos_rtm_create, geokos_rtm_forward, geokos_rtm_jacobian, &
            geokos_rtm_retrieve, geokos_rtm_tangent_linear

  !> Increments or gradients: (profile), (profile, level) or (profile, channel). Any may be left out.
  type, public :: geokos_rtm_variables
    real(c_double), pointer :: temperature(:, :) => null()
    real(c_double), pointer :: specific_humidity(:, :) => null()
    real(c_double), pointer :: ozone(:, :) => null()
    real(c_double), pointer :: carbon_dioxide(:, :) => null()
    real(c_double), pointer :: surface_air_temperature(:) => null()
    real(c_double), pointer :: surface_specific_humidity(:) => null()
    real(c_double), pointer :: skin_temperature(:) => null()
    real(c_double), pointer :: emissivity(:, :) => null()
    real(c_double), pointer :: nitrous_oxide(:, :) => null()
    real(c_double), pointer :: carbon_monoxide(:, :) => null()
    real(c_double), pointer :: methane(:, :) => null()
    real(c_double), pointer :: cloud_liquid_water(:, :) => null()
    real(c_double), pointer :: surface_eastward_wind(:) => null()
    real(c_double), pointer :: surface_northward_wind(:) => null()
    real(c_double), pointer :: cloud_top_pressure(:) => null()
    real(c_double), pointer :: effective_cloud_fraction(:) => null()
    real(c_double), pointer :: surface_pressure(:) => null()
  end type geokos_rtm_variables

  !> docs/reference/rtm-files.md says which an instrument needs.
  type, public, extends(geokos_rtm_variables) :: geokos_rtm_profiles
    real(c_double), pointer :: pressure(:, :) => null()
    real(c_double), pointer :: surface_altitude(:) => null()
    real(c_double), pointer :: zenith_angle(:) => null()
    real(c_double), pointer :: latitude(:) => null()
    real(c_double), pointer :: interface_pressure(:, :) => null()
    real(c_double), pointer :: salinity(:) => null()
    real(c_double), pointer :: land_fraction(:) => null()
    real(c_double), pointer :: azimuth_angle(:) => null()
    real(c_double), pointer :: scan_angle(:) => null()
    real(c_double), pointer :: observed_brightness_temperature(:, :) => null()
    real(c_double), pointer :: observation_error(:, :) => null()
  end type geokos_rtm_profiles

  !> (profile, channel) or (profile, channel, level). Any may be left out.
  type, public :: geokos_rtm_jacobians
    real(c_double), pointer :: temperature(:, :, :) => null()
    real(c_double), pointer :: specific_humidity(:, :, :) => null()
    real(c_double), pointer :: ozone(:, :, :) => null()
    real(c_double), pointer :: carbon_dioxide(:, :, :) => null()
    real(c_double), pointer :: surface_air_temperature(:, :) => null()
    real(c_double), pointer :: surface_specific_humidity(:, :) => null()
    real(c_double), pointer :: skin_temperature(:, :) => null()
    real(c_double), pointer :: emissivity(:, :) => null()
    real(c_double), pointer :: nitrous_oxide(:, :, :) => null()
    real(c_double), pointer :: carbon_monoxide(:, :, :) => null()
    real(c_double), pointer :: methane(:, :, :) => null()
    real(c_double), pointer :: cloud_liquid_water(:, :, :) => null()
    real(c_double), pointer :: surface_eastward_wind(:, :) => null()
    real(c_double), pointer :: surface_northward_wind(:, :) => null()
    real(c_double), pointer :: cloud_top_pressure(:, :) => null()
    real(c_double), pointer :: effective_cloud_fraction(:, :) => null()
    real(c_double), pointer :: surface_pressure(:, :) => null()
  end type geokos_rtm_jacobians

  !> Any may be left out.
  type, public :: geokos_rtm_results
    real(c_double), pointer :: brightness_temperature(:, :) => null()
    real(c_double), pointer :: radiance(:, :) => null()
    real(c_double), pointer :: surface_transmittance(:, :) => null()
    real(c_double), pointer :: transmittance(:, :, :) => null()
    real(c_double), pointer :: layer_optical_depth(:, :, :) => null()
    real(c_double), pointer :: path_secant(:, :) => null()
    integer(c_int32_t), pointer :: status(:) => null()
    integer(c_int32_t), pointer :: outside_limits(:) => null()
    integer(c_int32_t), pointer :: beyond_trained_angle(:) => null()
    integer(c_int32_t), pointer :: low_top(:) => null()
    integer(c_int32_t), pointer :: surface_below_levels(:) => null()
    real(c_double), pointer :: surface_emissivity(:, :) => null()
    real(c_double), pointer :: surface_reflectivity(:, :) => null()
    real(c_double), pointer :: clear_brightness_temperature(:, :) => null()
    real(c_double), pointer :: overcast_radiance(:, :, :) => null()
    real(c_double), pointer :: departure(:, :) => null()
  end type geokos_rtm_results

  !> What a retrieval gives. Any may be left out.
  type, public :: geokos_rtm_analysis
    real(c_double), pointer :: analysis_temperature(:, :) => null()
    real(c_double), pointer :: analysis_specific_humidity(:, :) => null()
    real(c_double), pointer :: analysis_skin_temperature(:) => null()
    real(c_double), pointer :: analysis_temperature_error(:, :) => null()
    real(c_double), pointer :: degrees_of_freedom(:) => null()
    real(c_double), pointer :: cost(:) => null()
    real(c_double), pointer :: iterations(:) => null()
    real(c_double), pointer :: not_converged(:) => null()
  end type geokos_rtm_analysis

contains

  !> The settings name an `instrument` or a file of `coefficients`. `channels` are positions among them, from 1;
  !> `channel_numbers` are the instrument's own numbers.
  recursive integer function geokos_rtm_create(context, instrument, settings, channels, channel_numbers) result(code)
    type(geokos_context), intent(in) :: context
    type(geokos_plan), intent(inout) :: instrument
    type(geokos_settings), intent(in), target :: settings
    integer(c_int32_t), intent(in), optional, target :: channels(:), channel_numbers(:)
    type(argument_list) :: list

    call list%start(host_memory)
    call list%add_settings(settings)
    if (present(channels)) call list%add("channels", channels)
    if (present(channel_numbers)) call list%add("channel_numbers", channel_numbers)
    code = make_plan(context, "rtm", list, instrument)
  end function geokos_rtm_create

  !> How many channels there are, the instrument's own numbers for them, and their wavenumbers [m-1].
  recursive integer function geokos_rtm_channels(context, instrument, count, channel_number, wavenumber) result(code)
    type(geokos_context), intent(in) :: context
    type(geokos_plan), intent(in) :: instrument
    integer(c_int32_t), intent(inout), optional, target :: count, channel_number(:)
    real(c_double), intent(inout), optional, target :: wavenumber(:)
    type(argument_list) :: list

    call list%start(host_memory)
    if (present(count)) call list%add("count", count)
    if (present(channel_number)) call list%add("channel_number", channel_number)
    if (present(wavenumber)) call list%add("wavenumber", wavenumber)
    code = perform(context, "rtm_channels", list, instrument)
  end function geokos_rtm_channels

  !> Fills the arrays that `results` points at.
  recursive integer function geokos_rtm_forward(context, instrument, profiles, results) result(code)
    type(geokos_context), intent(in) :: context
    type(geokos_plan), intent(in) :: instrument
    type(geokos_rtm_profiles), intent(in) :: profiles
    type(geokos_rtm_results), intent(in) :: results
    type(argument_list) :: list

    call start_batch(list, context, profiles, results)
    code = perform(context, "rtm_forward", list, instrument)
  end function geokos_rtm_forward

  !> Also the derivatives of the brightness temperatures.
  recursive integer function geokos_rtm_jacobian(context, instrument, profiles, results, jacobians) result(code)
    type(geokos_context), intent(in) :: context
    type(geokos_plan), intent(in) :: instrument
    type(geokos_rtm_profiles), intent(in) :: profiles
    type(geokos_rtm_results), intent(in) :: results
    type(geokos_rtm_jacobians), intent(in) :: jacobians
    type(argument_list) :: list

    call start_batch(list, context, profiles, results)
    if (associated(jacobians%temperature)) call list%add("jacobian_temperature", jacobians%temperature)
    if (associated(jacobians%specific_humidity)) then
      call list%add("jacobian_specific_humidity", jacobians%specific_humidity)
    end if
    if (associated(jacobians%ozone)) call list%add("jacobian_ozone", jacobians%ozone)
    if (associated(jacobians%carbon_dioxide)) call list%add("jacobian_carbon_dioxide", jacobians%carbon_dioxide)
    if (associated(jacobians%surface_air_temperature)) then
      call list%add("jacobian_surface_air_temperature", jacobians%surface_air_temperature)
    end if
    if (associated(jacobians%surface_specific_humidity)) then
      call list%add("jacobian_surface_specific_humidity", jacobians%surface_specific_humidity)
    end if
    if (associated(jacobians%skin_temperature)) call list%add("jacobian_skin_temperature", jacobians%skin_temperature)
    if (associated(jacobians%emissivity)) call list%add("jacobian_emissivity", jacobians%emissivity)
    if (associated(jacobians%nitrous_oxide)) call list%add("jacobian_nitrous_oxide", jacobians%nitrous_oxide)
    if (associated(jacobians%carbon_monoxide)) call list%add("jacobian_carbon_monoxide", jacobians%carbon_monoxide)
    if (associated(jacobians%methane)) call list%add("jacobian_methane", jacobians%methane)
    if (associated(jacobians%cloud_liquid_water)) then
      call list%add("jacobian_cloud_liquid_water", jacobians%cloud_liquid_water)
    end if
    if (associated(jacobians%surface_eastward_wind)) then
      call list%add("jacobian_surface_eastward_wind", jacobians%surface_eastward_wind)
    end if
    if (associated(jacobians%surface_northward_wind)) then
      call list%add("jacobian_surface_northward_wind", jacobians%surface_northward_wind)
    end if
    if (associated(jacobians%cloud_top_pressure)) then
      call list%add("jacobian_cloud_top_pressure", jacobians%cloud_top_pressure)
    end if
    if (associated(jacobians%effective_cloud_fraction)) then
      call list%add("jacobian_effective_cloud_fraction", jacobians%effective_cloud_fraction)
    end if
    if (associated(jacobians%surface_pressure)) call list%add("jacobian_surface_pressure", jacobians%surface_pressure)
    code = perform(context, "rtm_jacobian", list, instrument)
  end function geokos_rtm_jacobian

  !> Also `change` (profile, channel) = K `increments`.
  recursive integer function geokos_rtm_tangent_linear(context, instrument, profiles, results, increments, &
      change) result(code)
    type(geokos_context), intent(in) :: context
    type(geokos_plan), intent(in) :: instrument
    type(geokos_rtm_profiles), intent(in) :: profiles
    type(geokos_rtm_results), intent(in) :: results
    type(geokos_rtm_variables), intent(in) :: increments
    real(c_double), intent(inout), target :: change(:, :)
    type(argument_list) :: list

    call start_batch(list, context, profiles, results)
    call add_variables(list, "increment_", increments)
    call list%add("change", change)
    code = perform(context, "rtm_tangent_linear", list, instrument)
  end function geokos_rtm_tangent_linear

  !> Also `gradients` = K' `weights` (profile, channel). They are overwritten, not added to.
  recursive integer function geokos_rtm_adjoint(context, instrument, profiles, results, weights, &
      gradients) result(code)
    type(geokos_context), intent(in) :: context
    type(geokos_plan), intent(in) :: instrument
    type(geokos_rtm_profiles), intent(in) :: profiles
    type(geokos_rtm_results), intent(in) :: results
    real(c_double), intent(in), target :: weights(:, :)
    type(geokos_rtm_variables), intent(in) :: gradients
    type(argument_list) :: list

    call start_batch(list, context, profiles, results)
    call list%add("weights", weights)
    call add_variables(list, "gradient_", gradients)
    code = perform(context, "rtm_adjoint", list, instrument)
  end function geokos_rtm_adjoint

  !> Also a 1D-Var of each profile. The `settings` are the background's errors. A `background_covariance` replaces them,
  !> and is in the host's memory.
  recursive integer function geokos_rtm_retrieve(context, instrument, profiles, results, analysis, settings, &
      background_covariance) result(code)
    type(geokos_context), intent(in) :: context
    type(geokos_plan), intent(in) :: instrument
    type(geokos_rtm_profiles), intent(in) :: profiles
    type(geokos_rtm_results), intent(in) :: results
    type(geokos_rtm_analysis), intent(in) :: analysis
    type(geokos_settings), intent(in), optional, target :: settings
    real(c_double), intent(in), optional, target :: background_covariance(:, :)
    type(argument_list) :: list

    call start_batch(list, context, profiles, results)
    if (associated(analysis%analysis_temperature)) call list%add("analysis_temperature", analysis%analysis_temperature)
    if (associated(analysis%analysis_specific_humidity)) then
      call list%add("analysis_specific_humidity", analysis%analysis_specific_humidity)
    end if
    if (associated(analysis%analysis_skin_temperature)) then
      call list%add("analysis_skin_temperature", analysis%analysis_skin_temperature)
    end if
    if (associated(analysis%analysis_temperature_error)) then
      call list%add("analysis_temperature_error", analysis%analysis_temperature_error)
    end if
    if (associated(analysis%degrees_of_freedom)) call list%add("degrees_of_freedom", analysis%degrees_of_freedom)
    if (associated(analysis%cost)) call list%add("cost", analysis%cost)
    if (associated(analysis%iterations)) call list%add("iterations", analysis%iterations)
    if (associated(analysis%not_converged)) call list%add("not_converged", analysis%not_converged)
    list%memory = host_memory
    if (present(settings)) call list%add_settings(settings)
    if (present(background_covariance)) call list%add("background_covariance", background_covariance)
    code = perform(context, "rtm_retrieve", list, instrument)
  end function geokos_rtm_retrieve

  recursive subroutine start_batch(list, context, profiles, results)
    type(argument_list), intent(inout) :: list
    type(geokos_context), intent(in) :: context
    type(geokos_rtm_profiles), intent(in) :: profiles
    type(geokos_rtm_results), intent(in) :: results

    call start_list(list, context)
    call add_variables(list, "", profiles%geokos_rtm_variables)
    if (associated(profiles%pressure)) call list%add("pressure", profiles%pressure)
    if (associated(profiles%surface_altitude)) call list%add("surface_altitude", profiles%surface_altitude)
    if (associated(profiles%zenith_angle)) call list%add("zenith_angle", profiles%zenith_angle)
    if (associated(profiles%latitude)) call list%add("latitude", profiles%latitude)
    if (associated(profiles%interface_pressure)) call list%add("interface_pressure", profiles%interface_pressure)
    if (associated(profiles%salinity)) call list%add("salinity", profiles%salinity)
    if (associated(profiles%land_fraction)) call list%add("land_fraction", profiles%land_fraction)
    if (associated(profiles%azimuth_angle)) call list%add("azimuth_angle", profiles%azimuth_angle)
    if (associated(profiles%scan_angle)) call list%add("scan_angle", profiles%scan_angle)
    if (associated(profiles%observed_brightness_temperature)) then
      call list%add("observed_brightness_temperature", profiles%observed_brightness_temperature)
    end if
    if (associated(profiles%observation_error)) call list%add("observation_error", profiles%observation_error)
    if (associated(results%brightness_temperature)) then
      call list%add("brightness_temperature", results%brightness_temperature)
    end if
    if (associated(results%radiance)) call list%add("radiance", results%radiance)
    if (associated(results%surface_transmittance)) then
      call list%add("surface_transmittance", results%surface_transmittance)
    end if
    if (associated(results%transmittance)) call list%add("transmittance", results%transmittance)
    if (associated(results%layer_optical_depth)) call list%add("layer_optical_depth", results%layer_optical_depth)
    if (associated(results%path_secant)) call list%add("path_secant", results%path_secant)
    if (associated(results%status)) call list%add("status", results%status)
    if (associated(results%outside_limits)) call list%add("outside_limits", results%outside_limits)
    if (associated(results%beyond_trained_angle)) call list%add("beyond_trained_angle", results%beyond_trained_angle)
    if (associated(results%low_top)) call list%add("low_top", results%low_top)
    if (associated(results%surface_below_levels)) call list%add("surface_below_levels", results%surface_below_levels)
    if (associated(results%surface_emissivity)) call list%add("surface_emissivity", results%surface_emissivity)
    if (associated(results%surface_reflectivity)) call list%add("surface_reflectivity", results%surface_reflectivity)
    if (associated(results%clear_brightness_temperature)) then
      call list%add("clear_brightness_temperature", results%clear_brightness_temperature)
    end if
    if (associated(results%overcast_radiance)) call list%add("overcast_radiance", results%overcast_radiance)
    if (associated(results%departure)) call list%add("departure", results%departure)
  end subroutine start_batch

  recursive subroutine add_variables(list, prefix, variables)
    type(argument_list), intent(inout) :: list
    character(len=*), intent(in) :: prefix
    type(geokos_rtm_variables), intent(in) :: variables

    if (associated(variables%temperature)) call list%add(prefix//"temperature", variables%temperature)
    if (associated(variables%specific_humidity)) then
      call list%add(prefix//"specific_humidity", variables%specific_humidity)
    end if
    if (associated(variables%ozone)) call list%add(prefix//"ozone", variables%ozone)
    if (associated(variables%carbon_dioxide)) call list%add(prefix//"carbon_dioxide", variables%carbon_dioxide)
    if (associated(variables%surface_air_temperature)) then
      call list%add(prefix//"surface_air_temperature", variables%surface_air_temperature)
    end if
    if (associated(variables%surface_specific_humidity)) then
      call list%add(prefix//"surface_specific_humidity", variables%surface_specific_humidity)
    end if
    if (associated(variables%skin_temperature)) call list%add(prefix//"skin_temperature", variables%skin_temperature)
    if (associated(variables%emissivity)) call list%add(prefix//"emissivity", variables%emissivity)
    if (associated(variables%nitrous_oxide)) call list%add(prefix//"nitrous_oxide", variables%nitrous_oxide)
    if (associated(variables%carbon_monoxide)) call list%add(prefix//"carbon_monoxide", variables%carbon_monoxide)
    if (associated(variables%methane)) call list%add(prefix//"methane", variables%methane)
    if (associated(variables%cloud_liquid_water)) then
      call list%add(prefix//"cloud_liquid_water", variables%cloud_liquid_water)
    end if
    if (associated(variables%surface_eastward_wind)) then
      call list%add(prefix//"surface_eastward_wind", variables%surface_eastward_wind)
    end if
    if (associated(variables%surface_northward_wind)) then
      call list%add(prefix//"surface_northward_wind", variables%surface_northward_wind)
    end if
    if (associated(variables%cloud_top_pressure)) then
      call list%add(prefix//"cloud_top_pressure", variables%cloud_top_pressure)
    end if
    if (associated(variables%effective_cloud_fraction)) then
      call list%add(prefix//"effective_cloud_fraction", variables%effective_cloud_fraction)
    end if
    if (associated(variables%surface_pressure)) call list%add(prefix//"surface_pressure", variables%surface_pressure)
  end subroutine add_variables
end module geokos_rtm
