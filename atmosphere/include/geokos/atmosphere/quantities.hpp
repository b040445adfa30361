#pragma once
// What files of the atmosphere hold: by our names, by CF's, and by those of CAM, ERA5, MERRA-2, FV3, CMIP and DEPHY.

#include <cmath>
#include <span>
#include <vector>

#include "geokos/core/field_info.hpp"

namespace geokos::atmosphere {

/// A quantity of the atmosphere, with the names by which files hold it.
struct Quantity {
  std::string_view name, units;
  Extent extent;
  std::string_view standard_names{};  ///< CF's, separated by blanks
  std::string_view others{};          ///< its other names, likewise

  /// Where the largest value of a typical column must lie if a variable without `units` is in SI.
  struct Plausible {
    double lowest = -HUGE_VAL, highest = HUGE_VAL;
    std::string_view suspect{};
  } plausible{};

  std::string_view stands_for{};  ///< the quantity of which it is another measure, if there is one
  double molar_mass = 0;          ///< [g mol-1] of a gas that may be given in moles for each mole of dry air
};

std::span<const Quantity> quantities();
/// Null if there is none of that name.
const Quantity* find_quantity(std::string_view name);
/// Throws if there is none of that name.
const Quantity& quantity(std::string_view name);
/// Those that stand for it, the most direct first.
std::vector<const Quantity*> other_measures(std::string_view name);

}  // namespace geokos::atmosphere
