#pragma once
// A mixing ratio in single precision cannot take up a change of less than 3e-8 of itself. So a State may hold each
// ratio as two numbers: the rounded value, and the remainder.

#include "geokos/core/pack.hpp"

namespace geokos::transport {

/// Their sum is exact in double precision, and splits into the same sum again.
struct RoundedRatio {
  float value, remainder;

  /// A remainder that would be subnormal, and so slow, is dropped.
  GEOKOS_INLINE static RoundedRatio of(double ratio) {
    const auto value = static_cast<float>(ratio);
    const double rest = ratio - value;
    return {value, static_cast<float>(rest < 1e-36 && rest > -1e-36 ? 0 : rest)};
  }
};

}  // namespace geokos::transport
