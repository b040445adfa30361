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

/// total(frequency, row) += Σ_n kernel(frequency, n) factor(frequency, n), over `count` planes `stride` apart.
/// The kernel is conjugated if `sign` is -1.
struct MultiplySpectra {
  struct Planes {
    const double* first;
    std::size_t row_stride, stride;
  };
  Planes kernel, factor;
  std::size_t count;
  double sign;
  Table<double> total;

  GEOKOS_INLINE void operator()(std::size_t frequency, std::size_t row) const {
    double real = total(2 * frequency, row);
    double imaginary = total(2 * frequency + 1, row);
    for (std::size_t n = 0; n < count; ++n) {
      const double* const a = kernel.first + row * kernel.row_stride + n * kernel.stride + 2 * frequency;
      const double* const b = factor.first + row * factor.row_stride + n * factor.stride + 2 * frequency;
      real += std::fma(a[0], b[0], -sign * a[1] * b[1]);
      imaginary += std::fma(a[0], b[1], sign * a[1] * b[0]);
    }
    total(2 * frequency, row) = real;
    total(2 * frequency + 1, row) = imaginary;
  }
};

/// A station's place in the planes of its phase.
struct Site {
  std::size_t phase, point, station;
};

struct ReadSites {
  const Site* sites;
  double scale;
  Table<const double> planes;
  Table<double> sums;

  GEOKOS_INLINE void operator()(std::size_t n, std::size_t column) const {
    sums(sites[n].station, column) = scale * planes(sites[n].point, column);
  }
};

/// The transpose of ReadSites. Where several stations are in one place, the first does the work of all.
struct WriteSites {
  const Site* sites;
  std::size_t count;
  double scale;
  Table<const double> residuals;
  Table<double> planes;

  GEOKOS_INLINE void operator()(std::size_t first, std::size_t column) const {
    const std::size_t point = sites[first].point;
    if (first > 0 && sites[first - 1].point == point) return;
    for (std::size_t n = first; n < count && sites[n].point == point; ++n)
      planes(point, column) += scale * residuals(sites[n].station, column);
  }
};

}  // namespace geokos::gravity
