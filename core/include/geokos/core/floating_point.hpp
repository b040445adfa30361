#pragma once

#include <cfenv>

namespace geokos {

/// During its life this thread has default rounding, subnormals and no traps, whatever the host model has set.
/// Equal bits need the first two; the last lets unused lanes compute 0/0.
class DefaultFloatingPoint {
 public:
  DefaultFloatingPoint() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatingPoint() { std::fesetenv(&saved_); }
  DefaultFloatingPoint(const DefaultFloatingPoint&) = delete;
  DefaultFloatingPoint& operator=(const DefaultFloatingPoint&) = delete;

 private:
  std::fenv_t saved_{};
};

}  // namespace geokos
