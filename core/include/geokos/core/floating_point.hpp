#pragma once

#include <cfenv>
#include <cstdint>

namespace geokos {

/// During its life this thread has default rounding, subnormals and no traps, whatever the host model has set.
/// Equal bits need the first two; the last lets unused lanes compute 0/0.
class DefaultFloatingPoint {
 public:
  DefaultFloatingPoint();
  ~DefaultFloatingPoint();
  DefaultFloatingPoint(const DefaultFloatingPoint&) = delete;
  DefaultFloatingPoint& operator=(const DefaultFloatingPoint&) = delete;

 private:
  std::fenv_t saved_{};
  [[maybe_unused]] bool is_saved_ = false;
  [[maybe_unused]] std::uint32_t vector_state_ = 0;
};

#if defined(__x86_64__) && !defined(__CUDA_ARCH__) && !defined(__HIP_DEVICE_COMPILE__) && !defined(__SYCL_DEVICE_ONLY__)
// Saving the whole environment takes hundreds of cycles, which a small call would feel. Mostly it is the default, and
// has no flag of the x87 unit set. Then only the flags need to be put back.
inline DefaultFloatingPoint::DefaultFloatingPoint() {
  std::uint16_t control = 0, status = 0;
  asm volatile("stmxcsr %0; fnstcw %1; fnstsw %2" : "=m"(vector_state_), "=m"(control), "=m"(status) : : "memory");
  constexpr unsigned flags = 0x3f;
  is_saved_ = (vector_state_ & ~flags) != 0x1f80 || control != 0x37f || (status & flags) != 0;
  if (!is_saved_) return;
  std::fegetenv(&saved_);
  std::fesetenv(FE_DFL_ENV);
}
inline DefaultFloatingPoint::~DefaultFloatingPoint() {
  if (is_saved_) {
    std::fesetenv(&saved_);
  } else {
    asm volatile("ldmxcsr %0; fnclex" : : "m"(vector_state_) : "memory");
  }
}
#else
inline DefaultFloatingPoint::DefaultFloatingPoint() : is_saved_(true) {
  std::fegetenv(&saved_);
  std::fesetenv(FE_DFL_ENV);
}
inline DefaultFloatingPoint::~DefaultFloatingPoint() { std::fesetenv(&saved_); }
#endif

}  // namespace geokos
