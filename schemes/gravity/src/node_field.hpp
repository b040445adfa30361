#pragma once
// The terms of one corner. A prism's terms are the sum over its eight corners, with alternating signs. With (x, y, z)
// the corner less the station, lx = ln(x + r), ax = atan(y z / (x r)), and the other axes alike:
//   K = x y lz + y z lx + z x ly - (x² ax + y² ay + z² az) / 2,   K_x = x ax - y lz - z ly,   K_xx = -ax,   K_xy = lz.

#include "geokos/core/ratio_math.hpp"
#include "terms.hpp"

namespace geokos::gravity {

/// `d` is the corner less the station. In a corner's plane the terms are the limit from the high side.
template <class T>
GEOKOS_INLINE void node_terms(const Vector<T>& d, Set wanted, Terms<T>& terms) {
  const T r = sqrt(squared_length(d));
  const bool potential = wanted.has(term::potential());
  Vector<T> log, angle;  // NOLINT(readability-isolate-declaration)
  GEOKOS_UNROLL for (int a = 0; a < 3; ++a) {
    const int b = next_axis(a);
    const int c = last_axis(a);
    log[a] = angle[a] = 0;
    // asinh(x/beside) is ln(x + r) but for a part without x, which cancels between corners.
    if (potential || wanted.has(term::gradient(b)) || wanted.has(term::gradient(c)) || wanted.has(term::across(a))) {
      const T twice = log_ratio(max(square(abs(d[a]) + r), tiny), max(fma(d[b], d[b], square(d[c])), tiny));
      log[a] = flip_sign(0.5 * twice, d[a]);
    }
    if (potential || wanted.has(term::gradient(a)) || wanted.has(term::diagonal(a)))
      angle[a] = atan_ratio(select(d[a] > 0, d[b], -d[b]) * d[c], abs(d[a]) * r);
  }
  terms[term::potential()] = 0;
  GEOKOS_UNROLL for (int a = 0; a < 3; ++a) {
    const int b = next_axis(a);
    const int c = last_axis(a);
    if (potential) terms[term::potential()] += fma(d[b] * d[c], log[a], -0.5 * square(d[a]) * angle[a]);
    if (wanted.has(term::gradient(a)))
      terms[term::gradient(a)] = fma(d[a], angle[a], -fma(d[b], log[c], d[c] * log[b]));
    if (wanted.has(term::diagonal(a))) terms[term::diagonal(a)] = -angle[a];
    if (wanted.has(term::across(a))) terms[term::across(a)] = log[a];
  }
}

template <class T>
struct NodeField {
  Vector<T> node;

  [[nodiscard]] GEOKOS_INLINE static MaskOf<T> exists() { return MaskOf<T>(true); }

  GEOKOS_INLINE static void prepare() {}

  /// Returns false: a node does not know which cells a station touches.
  GEOKOS_INLINE bool operator()(const Vector<T>& station, Set wanted, Terms<T>& terms) const {
    node_terms<T>({node[0] - station[0], node[1] - station[1], node[2] - station[2]}, wanted, terms);
    return false;
  }
};

}  // namespace geokos::gravity
