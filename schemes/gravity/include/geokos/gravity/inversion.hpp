#pragma once
// Density from observed gravity, and susceptibility or magnetisation from a magnetic survey.
// docs/science/gravity-inversion.md has the method.

#include <optional>

#include "geokos/core/tables.hpp"
#include "geokos/gravity/request.hpp"

namespace geokos::gravity {

/// For each of the request's components, a number at each station, in the component's units.
struct Observations {
  std::vector<std::vector<double>> values;         ///< NaN where there is none
  std::vector<std::vector<double>> uncertainties;  ///< standard deviations
};

/// What an inversion finds.
enum class Property : std::uint8_t {
  density,         ///< [kg m-3]
  susceptibility,  ///< [SI]
  magnetization,   ///< [A m-1] east, north and up
};
inline constexpr std::array<std::string_view, 3> property_names{"density", "susceptibility", "magnetization"};
inline constexpr std::array<std::string_view, 3> property_units{"kg m-3", "1", "A m-1"};
inline std::string_view name(Property property) { return property_names.at(static_cast<std::size_t>(property)); }
inline std::string_view units_of(Property property) { return property_units.at(static_cast<std::size_t>(property)); }
inline std::size_t values_per_cell(Property property) { return property == Property::magnetization ? 3 : 1; }
/// What the command and the bindings take for `InversionSettings::lower` if it is not given.
inline double usual_lower_bound(Property property) { return property == Property::susceptibility ? 0 : -HUGE_VAL; }

/// A trend in each observed field, which is fitted without a penalty.
enum class Regional : std::uint8_t { none, constant, plane };
inline constexpr std::array<std::string_view, 3> regional_names{"none", "constant", "plane"};

/// What makes the penalty smaller for the cells that the survey sees least.
enum class Weighting : std::uint8_t { depth, sensitivity };
inline constexpr std::array<std::string_view, 2> weighting_names{"depth", "sensitivity"};

/// The bounds, the regularisation and the stopping rule of an inversion.
struct InversionSettings {
  /// In the property's units: one value, or one for each cell. A magnetization may also have all cells' east parts,
  /// then north, then up. The inversion starts from the reference, and keeps as near as it can.
  std::vector<double> reference{0}, lower{-HUGE_VAL}, upper{HUGE_VAL};
  std::vector<std::uint8_t> active{};      ///< 0 for each cell that has no mass; empty if all may have some
  bool below_stations = false;             ///< cells whose centre is above the nearest station are inactive too
  std::optional<double> depth_exponent{};  ///< by default the power of distance with which the slowest field falls
  double smoothness = 2;                   ///< the length of smoothing, in a mesh's smallest cell widths
  // clang-format off
  GEOKOS_KEY_ROWS(
    (int, focusing, 0, "", "passes that gather the smooth model into compact bodies", 0, 100),
    (double, target_misfit, 1, "1", "the mean square of residual over uncertainty at which to stop", 0, 1e30),
    (int, max_iterations, 1000, "", "over all passes; each is one forward and one adjoint product", 0, 1e9),
    (double, matrix_limit, 4, "GB", "the largest matrix that the method auto may store", 0, 1e6))
  // clang-format on
  std::optional<Property> property{};  ///< by default density, or susceptibility for magnetic observations
  Point inducing_field{};              ///< [nT] the main field, for a susceptibility
  Regional regional = Regional::none;
  Weighting weighting = Weighting::depth;
  std::optional<Point> smoothness_by_axis{};  ///< in place of `smoothness`
  std::array<double, 4> norms{2, 2, 2, 2};    ///< from 0 to 2: of the size, and of the gradients east, north and up
  std::optional<double> beta{};               ///< a fixed weight of the penalty, in place of `target_misfit`
  std::vector<Point> topography{};            ///< cells whose centre is above the nearest of these are inactive
  std::vector<std::uint8_t> fixed{};          ///< not 0 for each cell that keeps the reference; or empty
  bool couples_prisms = false;                ///< smooths across the faces that prisms share, as for an octree

  [[nodiscard]] Property property_for(const Components& observed) const {
    return property.value_or(!observed.empty() && is_magnetic(observed[0]) ? Property::susceptibility
                                                                           : Property::density);
  }
  /// After the first, smooth one. Norms under 2 take seven.
  [[nodiscard]] int passes() const { return std::ranges::min(norms) < 2 ? 7 : focusing; }
  /// Each takes a list as a user gives it, and throws if its length is wrong.
  void set_smoothness(std::span<const double> one_or_three);
  void set_norms(std::span<const double> one_or_four);
};

/// The search at one weight of the penalty.
struct Stage {
  double beta, misfit, norm;  ///< the norm is the penalty without beta
};

/// A regional trend, in a field's units.
struct Trend {
  double easting, northing;                ///< [m] the stations' centre
  double value = 0;                        ///< there
  double east_slope = 0, north_slope = 0;  ///< for each metre

  [[nodiscard]] double at(const Point& station) const {
    return value + east_slope * (station[0] - easting) + north_slope * (station[1] - northing);
  }
};

/// The model that an inversion found, and how well it fits.
struct Inversion {
  std::vector<double> density;  ///< [kg m-3] 0 in inactive cells; empty for another property
  std::vector<std::uint8_t> active;
  Method method;
  double misfit;  ///< as in `target_misfit`
  int iterations;
  std::size_t undefined;      ///< observations left out, because their field is undefined at the edge of an active cell
  int focusing = 0;           ///< the passes that reached the target, also of norms under 2
  bool is_converged = false;  ///< whether it reached the target, or the minimum for a fixed beta
  std::vector<double> susceptibility{};
  std::vector<Point> magnetization{};  ///< [A m-1] also that which the susceptibility gives
  std::vector<Stage> stages{};
  std::vector<Trend> trends{};  ///< for each component, if there is a regional trend

  /// The property that was found. A magnetization has all cells' east parts, then north, then up.
  [[nodiscard]] std::vector<double> values() const;
};

/// A mesh round a survey.
struct MeshPlan {
  Point cell;                   ///< [m] the widths of the cells under the stations
  double depth;                 ///< [m] of those cells, below the lowest ground there
  double padding = 0;           ///< [m] how far growing cells reach beyond them, to the sides and downward
  std::optional<double> top{};  ///< [m] by default the highest ground
};
/// The ground is the topography, else `top`, else the stations themselves.
Mesh mesh_round(std::span<const Point> stations, const MeshPlan& plan, std::span<const Point> topography = {});

/// Allocates and waits. The products are as accurate as the request's tolerance, unchecked; a matrix holds single
/// precision. All processes pass the whole problem. They split its stations, but with a matrix each does all the work.
/// It returns its best model even if that misses the target.
template <class Exec>
Inversion invert(const Exec& exec, const Model& model, std::span<const Point> stations, const Observations& observed,
                 const InversionSettings& settings, const Request& request, const Sharing& sharing = {});

}  // namespace geokos::gravity
