#include "geokos/zm/params.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "geokos/core/error.hpp"

namespace geokos::zm {

Params Params::cam3() {
  return {.dilute_parcel = false,
          .max_buoyant_layers = 5,
          .autoconversion_land = 0.003,
          .autoconversion_ocean = 0.003,
          .rain_evaporation_coefficient = 3e-6,
          .updraft_pressure_coefficient = 0.4,
          .downdraft_pressure_coefficient = 0.4};
}

int top_active_level_for(std::span<const double> interfaces) {
  const auto high = std::ranges::count_if(interfaces, [](double pressure) { return pressure < 4000; });
  return std::max(static_cast<int>(high) - 1, 0);
}

void check(std::string_view caller, const Params& params, std::size_t levels) {
  const DefaultFloatingPoint environment;
  check_keys(caller, params);
  check_levels(caller, levels);
  if (std::cmp_greater_equal(params.top_active_level, levels)) {
    fail(caller, ": top_active_level is ", params.top_active_level, "; expected 0 to levels - 1 = ", levels - 1);
  }
  Constants::for_each(params.constants, [&](std::string_view name, double value) {
    if (!std::isfinite(value) || value <= 0)
      fail(caller, ": constants.", name, " is ", value, "; expected a positive number");
  });
}

}  // namespace geokos::zm
