#pragma once
// Density from observed gravity, without the sensitivity matrix. docs/science/gravity-inversion.md has the method.

#include <optional>

#include "geokos/core/tables.hpp"
#include "geokos/gravity/request.hpp"

namespace geokos::gravity {

/// For each of the request's components, a number at each station, in the component's units.
struct Observations {
  std::vector<std::vector<double>> values;         ///< NaN where there is none
  std::vector<std::vector<double>> uncertainties;  ///< standard deviations
};

/// The bounds, the regularisation and the stopping rule of an inversion.
struct InversionSettings {
  /// [kg m-3] One value, or one for each cell. The inversion starts from the reference, and keeps as near as it can.
  std::vector<double> reference{0}, lower{-HUGE_VAL}, upper{HUGE_VAL};
  std::vector<std::uint8_t> active{};      ///< 0 for each cell that has no mass; empty if all may have some
  bool below_stations = false;             ///< cells whose centre is above the nearest station are inactive too
  std::optional<double> depth_exponent{};  ///< by default 3 for the tensor alone, 1 with the potential, else 2
  // clang-format off
  GEOKOS_KEY_ROWS(
    (double, smoothness, 2, "", "length of smoothing, in a mesh's smallest cell widths", 0, 1e3),
    (int, focusing, 0, "", "passes that gather the smooth model into compact bodies", 0, 100),
    (double, target_misfit, 1, "1", "the mean square of residual over uncertainty at which to stop", 0, 1e30),
    (int, max_iterations, 1000, "", "over all passes; each is one forward and one adjoint product", 0, 1e9))
  // clang-format on
};

/// The model that an inversion found, and how well it fits.
struct Inversion {
  std::vector<double> density;  ///< [kg m-3] 0 in inactive cells
  std::vector<std::uint8_t> active;
  Method method;
  double misfit;  ///< as in `target_misfit`
  int iterations;
  std::size_t undefined;  ///< observations left out, because their field is undefined at the edge of an active cell
  int focusing = 0;       ///< the passes that reached the target
};

/// Allocates and waits. The products are as
/// accurate as the request's tolerance, unchecked. All processes pass the whole problem, and split its stations.
/// It returns its best model even if that misses the target.
template <class Exec>
Inversion invert(const Exec& exec, const Model& model, std::span<const Point> stations, const Observations& observed,
                 const InversionSettings& settings, const Request& request, const Sharing& sharing = {});

}  // namespace geokos::gravity
