#pragma once
// Two-dimensional real transforms, by FFTW on the host and cuFFT on CUDA. The two differ by rounding.
// HIP and SYCL have none.

#include <memory>
#include <string>

#include "geokos/core/tasks.hpp"

namespace geokos {

/// A plane is transformed in place. Its rows hold `nx` real numbers, or nx/2 + 1 complex ones.
struct FftPlane {
  std::size_t nx = 0, ny = 0;

  [[nodiscard]] GEOKOS_INLINE std::size_t row_stride() const { return 2 * (nx / 2 + 1); }
  [[nodiscard]] GEOKOS_INLINE std::size_t frequencies() const { return row_stride() / 2 * ny; }
  /// Doubles from one plane to the next. All planes are aligned alike, and so are transformed alike.
  [[nodiscard]] GEOKOS_INLINE std::size_t stride() const { return (row_stride() * ny + 7) / 8 * 8; }
};

/// The least even length from `at_least` on that has no prime factor above 5.
std::size_t fast_fft_length(std::size_t at_least);

/// The plans of the Fourier transforms of one size of plane.
template <class Exec>
class Fft {
 public:
  /// Empty if there is a library for this back end.
  static std::string why_unavailable();

  explicit Fft(const FftPlane& plane);
  ~Fft();
  Fft(const Fft&) = delete;
  Fft& operator=(const Fft&) = delete;

  /// `planes` must be aligned to 64 bytes. Neither direction is normalised. cuFFT plans at the first use of a count.
  void forward(const Tasks<Exec>& tasks, double* planes, std::size_t count) const;
  void inverse(const Tasks<Exec>& tasks, double* planes, std::size_t count) const;

 private:
  struct Plans;
  std::unique_ptr<Plans> plans_;
};

}  // namespace geokos
