#include "geokos/core/shared_library.hpp"
#include "peers.hpp"

namespace geokos::driver {
namespace {

using Gtsv = void(const int* n, const int* nrhs, double* dl, double* d, double* du, double* b, const int* ldb,
                  int* info);
using Gttrf = void(const int* n, double* dl, double* d, double* du, double* du2, int* pivots, int* info);
using Gttrs = void(const char* trans, const int* n, const int* nrhs, const double* dl, const double* d,
                   const double* du, const double* du2, const int* pivots, double* b, const int* ldb, int* info,
                   std::size_t trans_length);

void solve_each(Gtsv* gtsv, const PeerArrays& a, int threads) {
#pragma omp parallel for num_threads(threads)
  for (std::ptrdiff_t system = 0; system < a.systems; ++system) {
    const std::ptrdiff_t first = system * a.rows;
    const int one = 1;
    int info = 0;
    gtsv(&a.rows, &one, a.lower + first + 1, a.diagonal + first, a.upper + first, a.x + first, &a.rows, &info);
  }
}

void solve_with_first(Gttrf* gttrf, Gttrs* gttrs, const PeerArrays& a, int threads) {
  std::vector<double> fill(a.rows);
  std::vector<int> pivots(a.rows);
  int info = 0;
  gttrf(&a.rows, a.lower + 1, a.diagonal, a.upper, fill.data(), pivots.data(), &info);
#pragma omp parallel for num_threads(threads) private(info)
  for (std::ptrdiff_t thread = 0; thread < threads; ++thread) {
    const std::ptrdiff_t first = a.systems * thread / threads;
    const auto count = static_cast<int>(a.systems * (thread + 1) / threads - first);
    gttrs("N", &a.rows, &count, a.lower + 1, a.diagonal, a.upper, fill.data(), pivots.data(), a.x + first * a.rows,
          &a.rows, &info, 1);
  }
}

}  // namespace

std::vector<Peer> lapack_peers(const PeerArrays& arrays, int threads, std::string& library) {
  const SharedLibrary lapack{"libopenblas.so.0", "liblapack.so.3"};
  library = lapack.name();
  if (!lapack) return {};
  auto* const gtsv = lapack.function<Gtsv>("dgtsv_");
  auto* const gttrf = lapack.function<Gttrf>("dgttrf_");
  auto* const gttrs = lapack.function<Gttrs>("dgttrs_");
  return {{"dgtsv", Arranged::contiguous, [=] { solve_each(gtsv, arrays, threads); }},
          {"dgttrs", Arranged::one_matrix, [=] { solve_with_first(gttrf, gttrs, arrays, threads); }}};
}

/// Its `ddtsvb` is `dgtsv` for dominant systems, without pivoting.
std::vector<Peer> mkl_peers(const PeerArrays& arrays, int threads, std::string& library) {
  const SharedLibrary mkl{"libmkl_rt.so.2", "libmkl_rt.so.3"};
  library = mkl.name();
  if (!mkl) return {};
  constexpr int sequential = 1;
  mkl.function<int(int)>("MKL_Set_Threading_Layer")(sequential);
  return {{"ddtsvb", Arranged::contiguous,
           [=, dtsvb = mkl.function<Gtsv>("ddtsvb_")] { solve_each(dtsvb, arrays, threads); }}};
}

}  // namespace geokos::driver
