#pragma once

#include <algorithm>
#include <array>
#include <cmath>

namespace geokos::transport {

/// How far a point of the unit sphere is from the polar axis. The C library's hypot has other bits on Arm than on x86,
/// so this takes a plain root and corrects it by one step of Newton's method, with a residual that does not cancel.
inline double distance_from_axis(const std::array<double, 3>& point) {
  const double a = std::max(std::abs(point[0]), std::abs(point[1]));
  const double b = std::min(std::abs(point[0]), std::abs(point[1]));
  if (b <= a * 0x1p-54) return a + b;
  const double root = std::sqrt(a * a + b * b);
  const bool are_alike = root <= 2 * b;
  const double gap = root - (are_alike ? b : a);
  const double excess = are_alike ? a * (2 * gap - a) + (gap - 2 * (a - b)) * gap
                                  : 2 * gap * (a - 2 * b) + ((4 * gap - b) * b + gap * gap);
  return root - excess / (2 * root);
}

}  // namespace geokos::transport
