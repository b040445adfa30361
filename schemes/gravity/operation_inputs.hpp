#pragma once
// A gravity job, from the caller's host arrays.

#include <exception>

#include "geokos/c/region.hpp"
#include "geokos/gravity/inversion.hpp"

namespace geokos::c {

/// Each throws unless the array has rows of that length.
std::vector<gravity::Point> read_points(const Argument& argument);
gravity::Prisms read_prisms(const Argument& argument);
/// From a number, or an array of one axis. Empty if it is left out.
std::vector<double> read_list(Arguments& arguments, std::string_view name);
gravity::Terrain read_terrain(Arguments& arguments);

/// Shows a percentage on the standard error, if the switch `progressbar` is on.
class ProgressBar {
 public:
  ProgressBar(Arguments& arguments, gravity::Request& request);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

 private:
  void show(double share);

  int exceptions_ = std::uncaught_exceptions(), percent_ = -1;
};

struct GravityInputs {
  gravity::Model model;
  Shape cells;  ///< (prism), (x, y) or (x, y, z)
  std::vector<gravity::Point> stations;
  std::vector<gravity::Point> directions;
  gravity::Request request;  ///< without its components; it refers to `directions`

  GravityInputs(Arguments& arguments, const Launch& launch);

  /// From a number, or an array shaped as `cells` or flat. Empty if it is left out.
  [[nodiscard]] std::vector<double> per_cell(Arguments& arguments, std::string_view name) const;
  [[nodiscard]] std::vector<std::uint8_t> flags(Arguments& arguments, std::string_view name) const;
  [[nodiscard]] gravity::Properties properties(Arguments& arguments) const;
  /// Adds their components to the request. It comes before `inversion_settings`.
  gravity::Observations observations(Arguments& arguments);
  [[nodiscard]] gravity::InversionSettings inversion_settings(Arguments& arguments) const;
};

/// From names separated by commas.
gravity::Components parse_components(std::string_view names);

}  // namespace geokos::c
