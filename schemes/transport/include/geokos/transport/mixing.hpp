// The diagnostics of Lauritzen and others (2012), for the deformational flow at half its period.
#pragma once

#include "geokos/transport/air.hpp"

namespace geokos::transport {

/// How far the pairs of `bells` and `correlated` have left their curve, by area, in each of three ways.
struct MixingDiagnostics {
  double real = 0;          ///< into the curve's convex hull, as true mixing would
  double unmixing = 0;      ///< out of it, but within the first ranges
  double overshooting = 0;  ///< out of those
};
MixingDiagnostics mixing_diagnostics(Values areas, Values bells, Values correlated);

/// The area in which a tracer is at least the `threshold`, as a share of that area at first.
double filament_kept(Values areas, Values first, Values ratios, double threshold);

}  // namespace geokos::transport
