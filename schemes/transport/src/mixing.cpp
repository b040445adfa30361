#include "geokos/transport/mixing.hpp"

#include <cmath>

namespace geokos::transport {
namespace {

constexpr double least_bells = 0.1, most_bells = 1;
constexpr double least_correlated = correlated_with(most_bells), most_correlated = correlated_with(least_bells);

/// To the nearest point of the curve, with each tracer in units of its range.
double distance_from_curve(double bells, double correlated) {
  constexpr double width = most_bells - least_bells, height = most_correlated - least_correlated;
  constexpr double stretch = width * width / (height * height);
  // The squared distance's slope is a cubic, whose largest root Newton's method finds from above.
  const double cubic = 1.28 * stretch, linear = 1 + 1.6 * stretch * (correlated - 0.9);
  double x = 2;
  for (int n = 0; n < 40 && x > least_bells; ++n)
    x -= ((cubic * x * x + linear) * x - bells) / (3 * cubic * x * x + linear);
  x = std::clamp(x, least_bells, most_bells);
  return std::hypot((bells - x) / width, (correlated - correlated_with(x)) / height);
}

}  // namespace

MixingDiagnostics mixing_diagnostics(Values areas, Values bells, Values correlated) {
  constexpr double rounding = 1e-12;
  const double whole = total_of(areas);
  MixingDiagnostics found;
  for (std::size_t cell = 0; cell < areas.size(); ++cell) {
    const double x = bells[cell], y = correlated[cell];
    const double chord =
        most_correlated + (least_correlated - most_correlated) * (x - least_bells) / (most_bells - least_bells);
    const bool is_in_range = x > least_bells - rounding && x < most_bells + rounding &&
                             y > least_correlated - rounding && y < most_correlated + rounding;
    const bool is_in_hull = y > chord - rounding && y < correlated_with(x) + rounding;
    (!is_in_range ? found.overshooting
     : is_in_hull ? found.real
                  : found.unmixing) += distance_from_curve(x, y) * areas[cell] / whole;
  }
  return found;
}

double filament_kept(Values areas, Values first, Values ratios, double threshold) {
  double before = 0, after = 0;
  for (std::size_t cell = 0; cell < areas.size(); ++cell) {
    before += first[cell] >= threshold ? areas[cell] : 0;
    after += ratios[cell] >= threshold ? areas[cell] : 0;
  }
  return before == 0 ? 0 : after / before;
}

}  // namespace geokos::transport
