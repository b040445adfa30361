#pragma once

#include <cfenv>
#include <limits>

namespace geokos::test {

inline constexpr double signalling_nan = std::numeric_limits<double>::signaling_NaN();

/// Calls work() with the traps of a model's debug build, and returns whether they are still set after it.
bool with_traps(const auto& work) {
  std::feclearexcept(FE_ALL_EXCEPT);
  feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
  const int traps = fegetexcept();  // some processors have none
  work();
  return fedisableexcept(FE_ALL_EXCEPT) == traps;
}

}  // namespace geokos::test
