#pragma once
// Advection by moments along a line of cells (Russell and Lerner, 1981; Prather, 1986). A cell holds Legendre
// coefficients in its own mass coordinates, from -1 to 1. Along the line they form polynomials, which move apart.
//
// A new cell is three pieces in a row: what enters by its first face, what stays, and what enters by its second. A
// piece has the centre c and the half-width w in its donor, and C and W in the new cell. It adds, to the new a',
//   b0 = a0 + a1 c + a2 (3c² + w² - 1)/2,   b1 = w (a1 + 3 a2 c),   b2 = a2 w²,
//   a0' += W b0,   a1' += W (3 b0 C + b1 W),   a2' += W (5 b0 (3C² + W² - 1)/2 + 5 b1 C W + b2 W²).

#include "line.hpp"
#include "sweep_job.hpp"

namespace geokos::transport {

/// What all tracers share in a cell. Widths are shares of the air.
template <class T>
struct Pieces {
  T first_arrived, second_arrived;  ///< W, of what enters by each face
  T first_taken, second_taken;      ///< and w
  T staying_width, staying_centre;  ///< w and c
};

/// `air` crosses the four faces round a cell, which has the middle of the three `masses` before the sweep.
template <class T>
GEOKOS_INLINE Pieces<T> pieces_of(const T (&air)[4], const T (&masses)[3], const Cycle<T>& cycle) {
  const auto held = [&](int n, const T& when) { return fma(when, air[n] - air[n + 1], masses[n]); };
  const T before = air[1] * cycle.share, after = air[2] * cycle.share;
  const T first = max(before, 0), second = max(-after, 0), backward = max(-before, 0), forward = max(after, 0);
  const T inverse = 1 / held(1, cycle.start), new_inverse = 1 / held(1, cycle.end);
  return {first * new_inverse,
          second * new_inverse,
          first / held(0, cycle.start),
          second / held(2, cycle.start),
          fma(-(backward + forward), inverse, 1),
          (backward - forward) * inverse};
}

template <int Degree, class T>
struct Polynomial {
  T a[Degree + 1];
};

/// It is summed as a change from the cell's old mean, so that a uniform tracer does not change by a bit.
template <int Degree, class T>
GEOKOS_INLINE Polynomial<Degree, T> remapped(const Polynomial<Degree, T>& before, const Polynomial<Degree, T>& own,
                                             const Polynomial<Degree, T>& after, const Pieces<T>& p) {
  Polynomial<Degree, T> sum;
  GEOKOS_UNROLL for (int k = 0; k <= Degree; ++k) sum.a[k] = 0;
  const auto add = [&](const Polynomial<Degree, T>& donor, const T& c, const T& w, const T& centre, const T& width) {
    T b0 = donor.a[0] - own.a[0];
    if constexpr (Degree > 0) {
      const auto mean_of_second = [](const T& at, const T& half) {
        return fma(1.5 * at, at, fma(0.5 * half, half, -0.5));
      };
      T slope = donor.a[1];
      b0 = fma(slope, c, b0);
      if constexpr (Degree > 1) b0 = fma(donor.a[2], mean_of_second(c, w), b0), slope = fma(donor.a[2], 3 * c, slope);
      const T b1_width = slope * (w * width);
      sum.a[1] = fma(width, fma(b0, 3 * centre, b1_width), sum.a[1]);
      if constexpr (Degree > 1)
        sum.a[2] = fma(
            width, fma(fma(b0, mean_of_second(centre, width), b1_width * centre), 5, donor.a[2] * square(w * width)),
            sum.a[2]);
    }
    sum.a[0] = fma(width, b0, sum.a[0]);
  };
  add(before, 1 - p.first_taken, p.first_taken, p.first_arrived - 1, p.first_arrived);
  add(after, p.second_taken - 1, p.second_taken, 1 - p.second_arrived, p.second_arrived);
  if constexpr (Degree > 0)
    add(own, p.staying_centre, p.staying_width, p.first_arrived - p.second_arrived,
        1 - (p.first_arrived + p.second_arrived));
  sum.a[0] += own.a[0];
  GEOKOS_UNROLL for (int k = 0; k <= Degree; ++k) sum.a[k] = flushed_to_zero(sum.a[k]);
  return sum;
}

/// One cycle along a line, in place. `load` also gives the cell beyond each end.
template <class Load, class Store, class PiecesAt>
GEOKOS_INLINE void remap_line(int cells, const Load& load, const Store& store, const PiecesAt& pieces_at) {
  const auto beyond = load(cells);
  auto before = load(-1), own = load(0);
  for (int i = 0; i < cells; ++i) {
    const auto after = i + 1 < cells ? load(i + 1) : beyond;
    store(i, remapped(before, own, after, pieces_at(i)));
    before = own, own = after;
  }
}

/// The moments that form one polynomial along a sweep. Those of the first include the mean.
struct MomentGroup {
  int order;  ///< of the scheme: 0 for upwind
  int index;

  GEOKOS_INLINE static int count(int order) { return (order + 1) * (order + 2) / 2; }
  /// Its powers of the two axes across the line. The first of those is horizontal.
  [[nodiscard]] GEOKOS_INLINE int across() const { return index == 3 ? 2 : index == 1 || index == 5 ? 1 : 0; }
  [[nodiscard]] GEOKOS_INLINE int other() const { return index == 4 ? 2 : index == 2 || index == 5 ? 1 : 0; }
  [[nodiscard]] GEOKOS_INLINE int degree() const { return order - across() - other(); }

  /// Which of the state's moments is its coefficient of this power in a segment; -1 for the mean.
  [[nodiscard]] GEOKOS_INLINE int moment(int power, const Segment& segment) const {
    const int x = segment.axis == 0 ? power : across(), z = segment.axis == 2 ? power : other();
    const int y = power + across() + other() - x - z;
    if (z > 0) return order == 1 ? 2 : 4 + z + 2 * x + 3 * y;
    return x + y < 2 ? x + 2 * y - 1 : x == y ? 4 : x == 2 ? 2 : 3;
  }
  /// The plane of the ghosts that holds its coefficient of this power.
  [[nodiscard]] GEOKOS_INLINE int ghost_plane(int power, int tracer, int tracers) const {
    return (moment(power, Segment{0, 1, 1, 0}) + 1) * tracers + tracer;
  }
  /// A segment may run against its axis, and its lines may come in reverse.
  [[nodiscard]] GEOKOS_INLINE bool is_negated(int power, const Segment& segment) const {
    return (segment.step < 0 && power == 1) != (segment.line_stride < 0 && across() == 1);
  }
};

template <class Real>
struct MomentJob : SweepJob<Real> {
  Array3d<Real> moments;
  int order;

  [[nodiscard]] GEOKOS_INLINE Array3d<Real> plane(int moment, int tracer) const {
    const Array3d<Real>& array = moment < 0 ? this->ratios : moments;
    return {array.at(0, 0, moment < 0 ? tracer : moment * this->tracers + tracer), array.level_stride, 0};
  }
};

template <class Exec, class Real>
MomentJob<Real> moment_job(const Move<Real>& move, Advection scheme, const State<Exec, Real>& state,
                           const Flow<Exec, Real>& flow) {
  const int order = scheme == Advection::second_moments ? 2 : scheme == Advection::first_moments ? 1 : 0;
  return {sweep_job(move, state, flow), Array3d<Real>::of(state.moments), order};
}

}  // namespace geokos::transport
