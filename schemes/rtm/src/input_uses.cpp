// Which inputs an instrument needs, and which results it can give.

#include "crtm/regression.hpp"
#include "geokos/core/error.hpp"
#include "geokos/rtm/names.hpp"

namespace geokos::rtm {
namespace {

class UseTable {
 public:
  void set(Use use, std::initializer_list<Input> inputs) {
    for (const Input input : inputs) uses.at(static_cast<std::size_t>(input)) = use;
  }
  Uses uses{};
};

void add_column(const Coefficients& coefficients, const Options& options, UseTable& table) {
  using enum Input;
  if (!coefficients.crtm) {
    table.set(Use::required,
              {surface_pressure, surface_altitude, surface_air_temperature, surface_specific_humidity, latitude});
    return;
  }
  if (options.method == Method::gemv)
    fail(coefficients.name, ": the method is gemv, but CRTM's regression is no matrix product; expected fast");
  table.set(Use::optional, {interface_pressure, surface_pressure, nitrous_oxide, carbon_monoxide, methane});
  if (coefficients.crtm->is_odps()) {
    table.set(Use::required, {surface_altitude});
  } else if (!options.switches.reference_ozone && coefficients.crtm->needs_ozone(options.channels)) {
    table.set(Use::required, {ozone});
  }
}

void add_sea(const Coefficients& coefficients, UseTable& table) {
  using enum Input;
  table.set(Use::required, {surface_eastward_wind, surface_northward_wind});
  table.set(Use::optional, {emissivity, land_fraction});
  if (coefficients.sensor == Sensor::microwave) table.set(Use::optional, {salinity, azimuth_angle, scan_angle});
}

}  // namespace

Uses input_uses(const Coefficients& coefficients, const Options& options) {
  using enum Input;
  UseTable table;
  table.set(Use::required, {pressure, temperature, specific_humidity, skin_temperature, emissivity, zenith_angle});
  table.set(Use::optional, {ozone, carbon_dioxide, observed_brightness_temperature, observation_error});
  add_column(coefficients, options, table);
  if (options.switches.sea_surface) add_sea(coefficients, table);
  if (coefficients.sensor == Sensor::microwave) {
    table.set(!options.cloud_liquid   ? Use::optional
              : *options.cloud_liquid ? Use::required
                                      : Use::none,
              {cloud_liquid_water});
  } else if (options.cloud_liquid.value_or(false)) {
    fail(coefficients.name, ": cloud_liquid is true, but liquid cloud is modelled only in the microwave; ",
         "for the infrared, give cloud_top_pressure and effective_cloud_fraction");
  } else {
    table.set(Use::optional, {cloud_top_pressure, effective_cloud_fraction});
  }
  return table.uses;
}

bool absorbs(const Coefficients& coefficients, Input gas) {
  if (coefficients.crtm) return coefficients.crtm->absorbs(crtm::quantity_of(gas));
  return (gas == Input::ozone || gas == Input::carbon_dioxide) &&
         coefficients.find(gas == Input::ozone ? Gas::ozone : Gas::carbon_dioxide) != nullptr;
}

std::string_view why_no_result(bool is_crtms, std::size_t result) {
  const bool is_on_their_layers = std::ranges::count(result_infos.at(result).axes, Axis::layer) > 0;
  return is_crtms && is_on_their_layers ? "CRTM's coefficients do not give it" : "";
}

}  // namespace geokos::rtm
