#pragma once
// The steps of the convolution, between transforms. Tables of planes are (value, plane).

#include "geokos/core/fft.hpp"
#include "node_field.hpp"

namespace geokos::gravity {

/// target(point, m) = Σ_n mixture(n, m) source(point, n), between planes of nodes and planes to transform.
/// Items run along x, and rows along y.
struct MixPlanes {
  struct Side {
    std::size_t planes, row_stride;
    std::size_t mixture_stride;
  };
  Side from, to;
  std::size_t width;
  const double* mixture;
  Table<const double> source;
  Table<double> target;

  template <class T>
  GEOKOS_OUTLINE void run(std::size_t first, std::size_t row) const {
    const std::size_t m = row % to.planes;
    const std::size_t j = row / to.planes;
    const std::size_t start = first + T::size > width && width >= T::size ? width - T::size : first;  // a whole pack
    T total = 0;
    for (std::size_t n = 0; n < from.planes; ++n) {
      const double share = mixture[n * from.mixture_stride + m * to.mixture_stride];
      if (share != 0) total = fma(share, load_some<T>(&source(start + j * from.row_stride, n), width - start), total);
    }
    for (std::size_t i = first; i < first + T::size && i < width; ++i)
      target(i + j * to.row_stride, m) = total[static_cast<int>(i - start)];
  }
};

/// The node's terms at every lag, for some planes: tables(point, term and plane). Rows run along y, then the planes.
struct TabulateTerms {
  FftPlane plane;
  const double *x, *y, *heights;
  Set wanted;
  Table<double> tables;

  template <class T>
  GEOKOS_OUTLINE void run(std::size_t first, std::size_t row) const {
    const std::size_t j = row % plane.ny;
    Terms<T> terms{};
    node_terms<T>({load_some<T>(x + first, plane.nx - first), y[j], heights[row / plane.ny]}, wanted, terms);
    std::size_t column = row / plane.ny * wanted.size();
    GEOKOS_UNROLL for (int t = 0; t < term::count; ++t) {
      if (wanted.has(t)) store_some(terms[t], &tables(first + j * plane.row_stride(), column++), plane.nx - first);
    }
  }
};

/// Whether a phase's kernel is another's, mirrored along x and along y.
struct Mirrors {
  bool x, y;

  /// A corner's U is odd along each axis, and each derivative along an axis changes that.
  [[nodiscard]] GEOKOS_INLINE double sign_of(int t) const {
    return (x && term::order(t, 0) % 2 == 0) != (y && term::order(t, 1) % 2 == 0) ? -1 : 1;
  }
};

/// A station's place in the planes of its phase.
struct Site {
  std::size_t kernel, phase, point, station;
};

struct Phase {
  std::size_t kernel;  ///< counted among those that are used
  Mirrors mirrors;
  const Site* sites;
  std::size_t count;
};

/// Adds products of kernels' spectra and others to each output of some phases. Items run along x. Rows run over the
/// outputs, the phases, and then along y, so that neighbours share their data.
struct MultiplySpectra {
  static constexpr int run_length = 256;

  /// Where the planes begin that meet for the output number o: at `first` + o `for_output` + offsets[o], if there is
  /// one.
  struct Planes {
    const double* first;
    std::size_t for_product, for_output = 0;
    Kokkos::Array<std::size_t, sum::count> offsets{};

    [[nodiscard]] GEOKOS_INLINE const double* of(std::size_t output) const {
      return first + output * for_output + (output < sum::count ? offsets[output] : 0);
    }
  };
  FftPlane plane;
  Planes kernel, factor;
  std::size_t for_kernel;  ///< from the spectra of the first phase's kernel to those of the next kernel
  const Phase* phases;
  std::size_t phase_count, products, outputs;
  bool is_transposed;
  Table<double> totals;  ///< (value, output and phase)

  template <class T>
  GEOKOS_OUTLINE void run(std::size_t first, std::size_t row) const {
    const auto columns = static_cast<unsigned>(outputs * phase_count);
    const unsigned column = static_cast<unsigned>(row) % columns, j = static_cast<unsigned>(row) / columns;
    const unsigned output = column % static_cast<unsigned>(outputs);
    const Phase& phase = phases[column / static_cast<unsigned>(outputs)];
    const bool reverses_rows = phase.mirrors.x != phase.mirrors.y;
    const double sign = phase.mirrors.x != is_transposed ? -1 : 1;
    const std::size_t width = plane.row_stride(), left = width / 2 - first;
    const std::size_t count = T::size == 1 ? 1 : left < run_length ? left : run_length;
    const double* a = kernel.of(output) + (phase.kernel - phases->kernel) * for_kernel +
                      (reverses_rows && j > 0 ? plane.ny - j : j) * width + 2 * first;
    const double* b = factor.of(output) + j * width + 2 * first;
    auto* const total = reinterpret_cast<ComplexNumber*>(&totals(j * width + 2 * first, column));
    ComplexNumber single = *total;
    for (std::size_t n = 0; n < products; ++n, a += kernel.for_product, b += factor.for_product)
      add(reinterpret_cast<const ComplexNumber*>(a), reinterpret_cast<const ComplexNumber*>(b), sign, count,
          T::size == 1 ? &single : total);
    if (T::size == 1) *total = single;
  }

 private:
  /// A negative `sign` conjugates the kernel.
  GEOKOS_INLINE static void add(const ComplexNumber* __restrict__ kernel, const ComplexNumber* __restrict__ factor,
                                double sign, std::size_t count, ComplexNumber* __restrict__ total) {
    for (std::size_t f = 0; f < count; ++f) {
      const ComplexNumber a = kernel[f], b = factor[f];
      total[f].real += std::fma(a.real, b.real, -sign * a.imaginary * b.imaginary);
      total[f].imaginary += std::fma(a.real, b.imaginary, sign * a.imaginary * b.real);
    }
  }
};

/// For each column of sums.
using Scales = Kokkos::Array<double, sum::count>;

struct ReadSites {
  const Site* sites;
  Scales scales;
  Table<const double> planes;
  Table<double> sums;

  GEOKOS_INLINE void operator()(std::size_t n, std::size_t column) const {
    sums(sites[n].station, column) = scales[column] * planes(sites[n].point, column);
  }
};

/// The transpose of ReadSites. Where several stations are in one place, the first does the work of all.
struct WriteSites {
  const Site* sites;
  std::size_t count;
  Scales scales;
  Table<const double> residuals;
  Table<double> planes;

  GEOKOS_INLINE void operator()(std::size_t first, std::size_t column) const {
    const std::size_t point = sites[first].point;
    if (first > 0 && sites[first - 1].point == point) return;
    for (std::size_t n = first; n < count && sites[n].point == point; ++n)
      planes(point, column) += scales[column] * residuals(sites[n].station, column);
  }
};

}  // namespace geokos::gravity
