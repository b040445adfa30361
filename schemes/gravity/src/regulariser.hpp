#pragma once
// The penalty on a model's departure d from the reference, d'Qd = ∫ w² (d² + Σ L² (∂d)²) dV, assembled on the host. L
// is the smoothing length along an axis, and w² = depth^-n is the depth weighting.

#include "geokos/gravity/inversion.hpp"

namespace geokos::gravity {

/// How far each cell's centre is below the station that is nearest on the map.
std::vector<double> depths_below(const Model& model, std::span<const Point> stations);

struct Regulariser {
  /// The couplings between neighbouring cells along one axis, in compressed rows. A row has at most two entries.
  struct Neighbours {
    std::vector<int> starts{0}, columns;
    std::vector<double> values;
  };

  std::vector<double> diagonal;   ///< positive, also for inactive cells
  std::vector<Neighbours> sides;  ///< the rest of Q, an axis at a time
  /// The eigenvalues of Q over its diagonal lie within this of 1 (Gershgorin).
  double spread = 0;

  /// `active` has a flag for each cell.
  Regulariser(const Model& model, std::span<const double> depths, std::span<const std::uint8_t> active,
              double depth_exponent, double smoothness);

  /// Makes d'Qd, without smoothness, measure the volume of the cells that depart from the reference: minimum support.
  void focus(std::span<const double> density, std::span<const double> reference);
};

}  // namespace geokos::gravity
