// The compiler may fuse this file's multiplications and additions, as it would in a user's program.

#include <algorithm>
#include <memory>

#include "peers.hpp"

namespace geokos::driver {
namespace {

constexpr std::ptrdiff_t block = 4096;

void eliminate_row(std::ptrdiff_t count, const double* __restrict__ a, const double* __restrict__ b,
                   const double* __restrict__ c, const double* __restrict__ c_above, const double* __restrict__ d_above,
                   double* __restrict__ c_new, double* __restrict__ d) {
  for (std::ptrdiff_t j = 0; j < count; ++j) {
    const double inverse = 1 / (b[j] - a[j] * c_above[j]);
    c_new[j] = c[j] * inverse;
    d[j] = (d[j] - a[j] * d_above[j]) * inverse;
  }
}

void substitute_row(std::ptrdiff_t count, const double* __restrict__ c, const double* __restrict__ below,
                    double* __restrict__ x) {
  for (std::ptrdiff_t j = 0; j < count; ++j) x[j] -= c[j] * below[j];
}

/// `scratch` has a row of zeros, and then one for each row of the systems.
void solve_block(const PeerArrays& s, std::ptrdiff_t first, std::ptrdiff_t width, double* scratch) {
  const std::ptrdiff_t count = std::min(width, s.systems - first);
  for (std::ptrdiff_t i = 0, at = first; i < s.rows; ++i, at += s.systems) {
    eliminate_row(count, s.lower + at, s.diagonal + at, s.upper + at, scratch + i * width,
                  i == 0 ? scratch : s.x + at - s.systems, scratch + (i + 1) * width, s.x + at);
  }
  for (std::ptrdiff_t i = s.rows - 2; i >= 0; --i)
    substitute_row(count, scratch + (i + 1) * width, s.x + first + (i + 1) * s.systems, s.x + first + i * s.systems);
}

}  // namespace

std::function<void()> plain_thomas(const PeerArrays& arrays, int threads) {
  const std::ptrdiff_t width = std::min<std::ptrdiff_t>(block, arrays.systems), each = width * (arrays.rows + 1);
  return [=, scratch = std::make_shared<std::vector<double>>(each * threads)] {
#pragma omp parallel for num_threads(threads)
    for (std::ptrdiff_t thread = 0; thread < threads; ++thread) {
      for (std::ptrdiff_t first = thread * width; first < arrays.systems; first += threads * width)
        solve_block(arrays, first, width, scratch->data() + thread * each);
    }
  };
}

}  // namespace geokos::driver
