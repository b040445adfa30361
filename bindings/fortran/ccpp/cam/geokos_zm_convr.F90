!> Zhang-McFarlane convection as a CCPP scheme, in the place of CAM's zm_convr.
module geokos_zm_convr
  use ccpp_kinds, only: kind_phys
  use geokos, only: geokos_context, geokos_settings, geokos_zm_convect, geokos_zm_plume
  use geokos_ccpp, only: close_contexts, conclude, find_context, water_density, wrote_nothing
  implicit none(type, external)
  private

  public :: geokos_zm_convr_run, geokos_zm_convr_finalize

contains

  !> \section arg_table_geokos_zm_convr_run Argument Table
  !! \htmlinclude geokos_zm_convr_run.html
  subroutine geokos_zm_convr_run(ncol, nlev, time_step, gravity, dry_air_gas_constant, vapour_gas_constant, &
      dry_air_heat_capacity, vapour_heat_capacity, liquid_heat_capacity, vaporisation_heat, fusion_heat, &
      freezing_point, autoconversion_land, autoconversion_ocean, max_buoyant_layers, suppress_inside_boundary_layer, &
      buoyancy_offset, cape_threshold, adjustment_time, mixed_layer_fraction, has_mixed_parcel, dilution, &
      reference_pressure, temperature, specific_humidity, pressure, interface_pressure, height, interface_height, &
      surface_geopotential, boundary_layer_height, temperature_perturbation, land_fraction, status, launch_level, &
      cloud_top_level, downdraft_top_level, updraft_mass_flux, downdraft_mass_flux, updraft_entrainment, &
      updraft_detrainment, downdraft_entrainment, precipitation_production, convective_precipitation, heating, &
      moistening, detrainment, column_detrainment, cape, mass_flux, precipitation, net_condensation, condensate, &
      detrainment_rate, packed_count, packed_columns, packed_top, packed_base, packed_updraft, packed_downdraft, &
      packed_detrainment, packed_entrainment, packed_downdraft_entrainment, packed_thickness, &
      packed_subcloud_thickness, scheme_name, errmsg, errflg)
    integer, intent(in) :: ncol
    integer, intent(in) :: nlev
    real(kind_phys), intent(in) :: time_step
    real(kind_phys), intent(in) :: gravity
    real(kind_phys), intent(in) :: dry_air_gas_constant
    real(kind_phys), intent(in) :: vapour_gas_constant
    real(kind_phys), intent(in) :: dry_air_heat_capacity
    real(kind_phys), intent(in) :: vapour_heat_capacity
    real(kind_phys), intent(in) :: liquid_heat_capacity
    real(kind_phys), intent(in) :: vaporisation_heat
    real(kind_phys), intent(in) :: fusion_heat
    real(kind_phys), intent(in) :: freezing_point
    real(kind_phys), intent(in) :: autoconversion_land
    real(kind_phys), intent(in) :: autoconversion_ocean
    integer, intent(in) :: max_buoyant_layers
    logical, intent(in) :: suppress_inside_boundary_layer
    real(kind_phys), intent(in) :: buoyancy_offset
    real(kind_phys), intent(in) :: cape_threshold
    real(kind_phys), intent(in) :: adjustment_time
    real(kind_phys), intent(in) :: mixed_layer_fraction
    logical, intent(in) :: has_mixed_parcel
    real(kind_phys), intent(in) :: dilution
    real(kind_phys), intent(in) :: reference_pressure(:)
    real(kind_phys), intent(in) :: temperature(:,:)
    real(kind_phys), intent(in) :: specific_humidity(:,:)
    real(kind_phys), intent(in) :: pressure(:,:)
    real(kind_phys), intent(in) :: interface_pressure(:,:)
    real(kind_phys), intent(in) :: height(:,:)
    real(kind_phys), intent(in) :: interface_height(:,:)
    real(kind_phys), intent(in) :: surface_geopotential(:)
    real(kind_phys), intent(in) :: boundary_layer_height(:)
    real(kind_phys), intent(in) :: temperature_perturbation(:)
    real(kind_phys), intent(in) :: land_fraction(:)
    integer, intent(out), target :: status(:)
    integer, intent(out), target :: launch_level(:)
    integer, intent(out), target :: cloud_top_level(:)
    integer, intent(out), target :: downdraft_top_level(:)
    real(kind_phys), intent(out), target :: updraft_mass_flux(:,:)
    real(kind_phys), intent(out), target :: downdraft_mass_flux(:,:)
    real(kind_phys), intent(out), target :: updraft_entrainment(:,:)
    real(kind_phys), intent(out), target :: updraft_detrainment(:,:)
    real(kind_phys), intent(out), target :: downdraft_entrainment(:,:)
    real(kind_phys), intent(out), target :: precipitation_production(:,:)
    real(kind_phys), intent(out), target :: convective_precipitation(:)
    real(kind_phys), intent(out) :: heating(:,:)
    real(kind_phys), intent(out) :: moistening(:,:)
    real(kind_phys), intent(out) :: detrainment(:,:)
    real(kind_phys), intent(out) :: column_detrainment(:)
    real(kind_phys), intent(out) :: cape(:)
    real(kind_phys), intent(out) :: mass_flux(:,:)
    real(kind_phys), intent(out) :: precipitation(:)
    real(kind_phys), intent(out) :: net_condensation(:,:)
    real(kind_phys), intent(out) :: condensate(:,:)
    real(kind_phys), intent(out) :: detrainment_rate(:,:)
    integer, intent(out) :: packed_count
    integer, intent(out) :: packed_columns(:)
    integer, intent(out) :: packed_top(:)
    integer, intent(out) :: packed_base(:)
    real(kind_phys), intent(out) :: packed_updraft(:,:)
    real(kind_phys), intent(out) :: packed_downdraft(:,:)
    real(kind_phys), intent(out) :: packed_detrainment(:,:)
    real(kind_phys), intent(out) :: packed_entrainment(:,:)
    real(kind_phys), intent(out) :: packed_downdraft_entrainment(:,:)
    real(kind_phys), intent(out) :: packed_thickness(:,:)
    real(kind_phys), intent(out) :: packed_subcloud_thickness(:)
    character(len=40), intent(out) :: scheme_name
    character(len=*), intent(out) :: errmsg
    integer, intent(out) :: errflg
    type(geokos_context), pointer :: context
    type(geokos_settings) :: settings
    type(geokos_zm_plume) :: plume
    real(kind_phys) :: evaporation(ncol, nlev)
    integer :: i, n

    scheme_name = "geokos_zm_convr"
    call settings%set("time_step", time_step)
    call settings%set("gravity", gravity)
    call settings%set("dry_air_gas_constant", dry_air_gas_constant)
    call settings%set("vapour_gas_constant", vapour_gas_constant)
    call settings%set("dry_air_heat_capacity", dry_air_heat_capacity)
    call settings%set("vapour_heat_capacity", vapour_heat_capacity)
    call settings%set("liquid_heat_capacity", liquid_heat_capacity)
    call settings%set("vaporisation_heat", vaporisation_heat)
    call settings%set("fusion_heat", fusion_heat)
    call settings%set("freezing_point", freezing_point)
    call settings%set("autoconversion_land", autoconversion_land)
    call settings%set("autoconversion_ocean", autoconversion_ocean)
    call settings%set("max_buoyant_layers", max_buoyant_layers)
    call settings%set("suppress_inside_boundary_layer", suppress_inside_boundary_layer)
    call settings%set("buoyancy_offset", buoyancy_offset)
    call settings%set("cape_threshold", cape_threshold)
    call settings%set("adjustment_time", adjustment_time)
    call settings%set("mixed_layer_fraction", mixed_layer_fraction)
    call settings%set("parcel_entrainment_rate", -dilution) ! CAM counts it downwards, so its value is negative
    if (has_mixed_parcel) call settings%set("launch", "mixed_layer")
    plume = geokos_zm_plume(status=status, launch_level=launch_level, cloud_top_level=cloud_top_level, &
      downdraft_top_level=downdraft_top_level, updraft_mass_flux=updraft_mass_flux, &
      downdraft_mass_flux=downdraft_mass_flux, updraft_entrainment=updraft_entrainment, &
      updraft_detrainment=updraft_detrainment, downdraft_entrainment=downdraft_entrainment, &
      precipitation_production=precipitation_production, convective_precipitation=convective_precipitation)
    call find_context(context, errmsg, errflg)
    if (errflg == 0) then
      errflg = geokos_zm_convect(context, settings, plume, temperature, specific_humidity, pressure, &
        interface_pressure, height, interface_height, surface_geopotential, boundary_layer_height, &
        temperature_perturbation, land_fraction, heating, moistening, detrainment, &
        column_condensate_detrainment=column_detrainment, cape=cape, updraft_condensate=condensate, &
        updraft_condensation=net_condensation, downdraft_evaporation=evaporation, &
        reference_interface_pressure=reference_pressure)
      call conclude(context, errmsg, errflg)
    end if
    if (wrote_nothing(errflg)) then
      status = 0
      launch_level = 0
      cloud_top_level = 0
      downdraft_top_level = 0
      updraft_mass_flux = 0
      downdraft_mass_flux = 0
      updraft_entrainment = 0
      updraft_detrainment = 0
      downdraft_entrainment = 0
      precipitation_production = 0
      convective_precipitation = 0
      heating = 0
      moistening = 0
      detrainment = 0
      column_detrainment = 0
      cape = 0
      condensate = 0
      net_condensation = 0
      evaporation = 0
    end if
    column_detrainment = column_detrainment/water_density
    precipitation = convective_precipitation/water_density
    mass_flux = updraft_mass_flux + downdraft_mass_flux
    net_condensation = net_condensation - evaporation
    detrainment_rate = updraft_detrainment

    ! CAM's other schemes read these with the triggered columns first, and pressures in hPa.
    packed_columns = pack([(i, i=1, ncol)], cloud_top_level > 0, [(0, i=1, ncol)])
    packed_count = count(packed_columns > 0)
    packed_top = nlev
    packed_base = 1
    packed_subcloud_thickness = 0
    do n = 1, packed_count
      i = packed_columns(n)
      packed_top(n) = cloud_top_level(i)
      packed_base(n) = launch_level(i)
      packed_subcloud_thickness(n) = (interface_pressure(i, nlev + 1) - interface_pressure(i, launch_level(i)))/100
    end do
    call pack_layers(updraft_mass_flux, gravity/100, packed_updraft)
    call pack_layers(downdraft_mass_flux, gravity/100, packed_downdraft)
    call pack_layers(updraft_detrainment, 1.0_kind_phys, packed_detrainment)
    call pack_layers(updraft_entrainment, 1.0_kind_phys, packed_entrainment)
    call pack_layers(downdraft_entrainment, 1.0_kind_phys, packed_downdraft_entrainment)
    call pack_layers(interface_pressure(:, 2:) - interface_pressure(:, :nlev), 0.01_kind_phys, packed_thickness)

  contains

    subroutine pack_layers(values, factor, packed)
      real(kind_phys), intent(in) :: values(:, :), factor
      real(kind_phys), intent(out) :: packed(:, :)

      packed(:packed_count, :) = factor*values(packed_columns(:packed_count), :nlev)
      packed(packed_count + 1:, :) = 0
    end subroutine pack_layers
  end subroutine geokos_zm_convr_run

  !> \section arg_table_geokos_zm_convr_finalize Argument Table
  !! \htmlinclude geokos_zm_convr_finalize.html
  subroutine geokos_zm_convr_finalize(errmsg, errflg)
    character(len=*), intent(out) :: errmsg
    integer, intent(out) :: errflg

    call close_contexts(errmsg, errflg)
  end subroutine geokos_zm_convr_finalize
end module geokos_zm_convr
