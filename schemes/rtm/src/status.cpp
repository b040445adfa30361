#include <numbers>

#include "geokos/core/error.hpp"
#include "geokos/rtm/fields.hpp"

namespace geokos::rtm {

std::string describe(const Status& status, std::size_t profile) {
  const ArrayInfo& input = info(status.input);
  const std::string where = concat(
      "profile ", profile,
      status.index < 0 ? "" : concat(input.axes[0] == Axis::level ? ", level " : ", channel ", status.index), ": ");
  const std::string_view units = input.units == "kg kg-1" ? "ppmv" : input.units == "rad" ? "degrees" : input.units;
  const double scale = input.units == "rad" ? 180 / std::numbers::pi : 1;
  const std::string value = concat(input.name, " is ", scale * status.found, units == "1" ? "" : concat(" ", units));
  switch (status.fault) {
    case Fault::none: return where + "ok";
    case Fault::not_finite: return concat(where, input.name, " is ", status.found, "; expected a finite number");
    case Fault::out_of_range:
      return concat(where, value, "; expected ", scale * status.least, " to ", scale * status.greatest);
    case Fault::out_of_order:
      return concat(where, value, "; expected more than the ", status.least, " of the level above");
    case Fault::surface_above_top:
      return concat(where, value, "; expected more than the ", status.least, " of the top level");
    case Fault::no_path: return where + "no path reaches the satellite; check zenith_angle and surface_altitude";
    default: return where + "a brightness temperature is not finite; the coefficients do not suit this profile";
  }
}

}  // namespace geokos::rtm
