#pragma once
// The penalty on a model's departure d from the reference, d'Qd = ∫ w² (d² + Σ L² (∂d)²) dV, assembled on the host. L
// is the smoothing length along an axis, and w² is the weighting by depth or by sensitivity.

#include "geokos/gravity/inversion.hpp"

namespace geokos::gravity {

/// How far each cell's centre is below the point that is nearest on the map.
std::vector<double> depths_below(const Model& model, std::span<const Point> stations);

/// 1 for each cell that makes the magnetic field undefined at a station.
std::vector<std::uint8_t> cells_with_stations(const Model& model, std::span<const Point> stations);

/// w² dV with w² = depth^-exponent, and 0 for a cell that is inactive or has no volume.
std::vector<double> masses_by_depth(const Model& model, std::span<const double> depths,
                                    std::span<const std::uint8_t> active, double exponent);
/// Likewise from each unknown's sum of squared sensitivities (Li and Oldenburg, 2000).
std::vector<double> masses_by_sensitivity(const Model& model, std::span<const double> squares,
                                          std::span<const std::uint8_t> active);

/// The unknowns are all cells' first values, then their second and third if they have those.
struct Regulariser {
  /// The couplings between neighbouring cells along one axis, in compressed rows.
  struct Neighbours {
    std::vector<int> starts{0}, columns;
    std::vector<double> values;
  };

  std::vector<double> masses;       ///< w² dV
  std::array<Neighbours, 3> sides;  ///< the rest of Q; one without smoothness has no values
  std::vector<double> diagonal;     ///< positive, also for inactive cells
  /// The eigenvalues of Q over its diagonal lie within this of 1 (Gershgorin).
  double spread = 0;

  Regulariser(const Model& model, std::span<const double> cell_masses, const Point& smoothness, bool couples_prisms,
              std::size_t per_cell);

  /// Makes d'Qd, without smoothness, measure the volume of the cells that depart from the reference: minimum support.
  void focus(std::span<const double> departure);
  /// Makes each term measure Σ |x|^p near this departure (Fournier and Oldenburg, 2019). `softness` is their epsilon,
  /// over the term's largest x.
  void apply_norms(std::span<const double> departure, const std::array<double, 4>& norms, double softness);

 private:
  void sum_diagonal();
  /// The length of one cell's departure less another's, or less nothing.
  [[nodiscard]] double length(std::span<const double> departure, std::size_t unknown,
                              std::optional<std::size_t> other = {}) const;

  std::size_t cells_;
};

}  // namespace geokos::gravity
