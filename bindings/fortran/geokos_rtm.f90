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
            geokos_rtm_tangent_linear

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
  end type geokos_rtm_variables

  !> Only ozone and carbon dioxide may be left out.
  type, public, extends(geokos_rtm_variables) :: geokos_rtm_profiles
    real(c_double), pointer :: pressure(:, :) => null()
    real(c_double), pointer :: surface_pressure(:) => null()
    real(c_double), pointer :: surface_altitude(:) => null()
    real(c_double), pointer :: zenith_angle(:) => null()
    real(c_double), pointer :: latitude(:) => null()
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
  end type geokos_rtm_results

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

  recursive subroutine start_batch(list, context, profiles, results)
    type(argument_list), intent(inout) :: list
    type(geokos_context), intent(in) :: context
    type(geokos_rtm_profiles), intent(in) :: profiles
    type(geokos_rtm_results), intent(in) :: results

    call start_list(list, context)
    call add_variables(list, "", profiles%geokos_rtm_variables)
    if (associated(profiles%pressure)) call list%add("pressure", profiles%pressure)
    if (associated(profiles%surface_pressure)) call list%add("surface_pressure", profiles%surface_pressure)
    if (associated(profiles%surface_altitude)) call list%add("surface_altitude", profiles%surface_altitude)
    if (associated(profiles%zenith_angle)) call list%add("zenith_angle", profiles%zenith_angle)
    if (associated(profiles%latitude)) call list%add("latitude", profiles%latitude)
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
  end subroutine add_variables
end module geokos_rtm
