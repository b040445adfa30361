#pragma once
// Other people's solvers, called as their users would.

#include <functional>
#include <string>
#include <vector>

namespace geokos::driver {

/// Arrays in the back end's memory. `x` holds the right-hand sides, and then the solutions.
struct PeerArrays {
  double *lower, *diagonal, *upper, *x;
  int systems, rows;
};

enum class Arranged : std::uint8_t { contiguous, interleaved, one_matrix };

struct Peer {
  std::string name;
  Arranged arranged;
  std::function<void()> solve;  ///< may overwrite the coefficients; on a GPU it only enqueues, on the default stream
};

/// These give none if their library is not installed.
std::vector<Peer> lapack_peers(const PeerArrays& arrays, int threads, std::string& library);
std::vector<Peer> mkl_peers(const PeerArrays& arrays, int threads, std::string& library);

/// Thomas's algorithm for interleaved systems, as a C programmer would write it: without any guard.
std::function<void()> plain_thomas(const PeerArrays& arrays, int threads);

}  // namespace geokos::driver
