#pragma once
// A gravity job, from the caller's host arrays.

#include "geokos/c/region.hpp"
#include "geokos/gravity/inversion.hpp"

namespace geokos::c {

struct GravityInputs {
  gravity::Model model;
  Shape cells;  ///< (prism), (x, y) or (x, y, z)
  std::vector<gravity::Point> stations;
  gravity::Request request;  ///< without its components

  GravityInputs(Arguments& arguments, const Launch& launch);

  /// From a number, or an array shaped as `cells` or flat. Empty if it is left out.
  [[nodiscard]] std::vector<double> per_cell(Arguments& arguments, std::string_view name) const;
  [[nodiscard]] std::vector<std::uint8_t> active(Arguments& arguments) const;
  [[nodiscard]] gravity::Properties properties(Arguments& arguments) const;
  /// Adds their components to the request.
  gravity::Observations observations(Arguments& arguments);
  [[nodiscard]] gravity::InversionSettings inversion_settings(Arguments& arguments) const;
};

/// From names separated by commas.
gravity::Components parse_components(std::string_view names);

}  // namespace geokos::c
