<?xml version="1.0" encoding="UTF-8"?>
<!-- Deep convection alone, for CAM-SIMA. The schemes that do not begin with geokos are those of atmospheric_physics. -->
<suite name="geokos_zm" version="1.0">
  <group name="physics_before_coupler">
    <scheme>initialize_constituents</scheme>
    <scheme>to_be_ccppized_temporary</scheme>
    <scheme>zm_conv_options</scheme>

    <scheme>geokos_zm_convr</scheme>
    <scheme>zm_convr_tendency_diagnostics</scheme>
    <scheme>apply_heating_rate</scheme>
    <scheme>apply_constituent_tendencies</scheme>
    <scheme>qneg</scheme>
    <scheme>geopotential_temp</scheme>

    <scheme>geokos_zm_conv_evap</scheme>
    <scheme>zm_evap_tendency_diagnostics</scheme>
    <scheme>apply_heating_rate</scheme>
    <scheme>apply_constituent_tendencies</scheme>
    <scheme>qneg</scheme>
    <scheme>geopotential_temp</scheme>

    <scheme>geokos_zm_conv_momtran</scheme>
    <scheme>zm_momtran_tendency_diagnostics</scheme>
    <scheme>apply_heating_rate</scheme>
    <scheme>apply_tendency_of_eastward_wind</scheme>
    <scheme>apply_tendency_of_northward_wind</scheme>
    <scheme>geopotential_temp</scheme>

    <scheme>geokos_zm_conv_convtran</scheme>
    <scheme>zm_tendency_diagnostics</scheme>
    <scheme>apply_constituent_tendencies</scheme>
    <scheme>qneg</scheme>
    <scheme>geopotential_temp</scheme>

    <scheme>zm_diagnostics</scheme>
  </group>
</suite>
