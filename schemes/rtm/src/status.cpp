#include <numbers>

#include "geokos/core/error.hpp"
#include "geokos/rtm/fields.hpp"

namespace geokos::rtm {

std::string describe(const Status& status, std::size_t profile) {
  const ArrayInfo& input = info(status.input);
  const char* const axis = input.axes[0] == Axis::level       ? ", level "
                           : input.axes[0] == Axis::interface ? ", interface "
                                                              : ", channel ";
  const std::string where = concat("profile ", profile, status.index < 0 ? "" : concat(axis, status.index), ": ");
  const bool is_gas =
      input.units == "kg kg-1" && status.input != Input::cloud_liquid_water && status.input != Input::salinity;
  const std::string_view units = is_gas ? "ppmv" : input.units == "rad" ? "degrees" : input.units;
  const double scale = input.units == "rad" ? 180 / std::numbers::pi : 1;
  const std::string value = concat(input.name, " is ", scale * status.found, units == "1" ? "" : concat(" ", units));
  switch (status.fault) {
    case Fault::none: return where + "ok";
    case Fault::not_finite: return concat(where, input.name, " is ", status.found, "; expected a finite number");
    case Fault::out_of_range:
      if (status.input == Input::land_fraction && status.greatest == 0)
        return concat(where, value, ", but no emissivity is given; expected one for the land");
      return concat(
          where, value, "; expected ", scale * status.least, " to ", scale * status.greatest,
          status.input == Input::surface_northward_wind ? ", which keeps the speed within the sea's model" : "");
    case Fault::out_of_order:
      return concat(where, value, "; expected more than the ", status.least, " of the level above");
    case Fault::surface_above_top:
      return concat(where, value, "; expected more than the ", status.least, " of the top level");
    case Fault::no_path: return where + "no path reaches the satellite; check zenith_angle and surface_altitude";
    default: return where + "a brightness temperature is not finite; the coefficients do not suit this profile";
  }
}

}  // namespace geokos::rtm
