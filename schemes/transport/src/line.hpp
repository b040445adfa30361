#pragma once
// Advection along a line of cells, for every grid, launch shape and direction. Nothing here knows a length or an area.
// With m a cell's air, q its mixing ratio, F the air that crosses a face, and Q the mean mixing ratio of that air,
//   m' = m + F_in - F_out,   q' = q + [F_in (Q_in - q) - F_out (Q_out - q)] / m'.
// Q comes from a profile in the cell that the air leaves. The profile is constant (`upwind`), van Leer's limited line
// (`slopes`), or the monotone parabola of Colella and Woodward (1984) (`ppm`).

#include "geokos/core/math.hpp"
#include "geokos/transport/options.hpp"

namespace geokos::transport {

/// The air that crosses each face of a line during one sweep, before it is cut into cycles.
template <class T>
struct AirAround {
  T before, after, beyond;  ///< through the cell's two faces, and the next cell's far one
  T mass, next_mass;
};

/// One of the equal parts into which a line's sweep is cut. A lane that needs fewer stands still.
template <class T>
struct Cycle {
  T share, start, end;

  GEOKOS_INLINE Cycle(int index, const T& count)
      : share(select(index < count, 1 / count, 0)),
        start(min(T(index), count) / count),
        end(min(T(index + 1), count) / count) {}
};

/// What all tracers share at a cell and the face after it.
template <class T>
struct Crossing {
  T air;           ///< that crosses the face; positive along the line
  T courant;       ///< that air, over what its donor holds
  T reach;         ///< half of 1 less that, with the sign of the air
  T inverse_mass;  ///< of the cell, afterwards
};

template <class T>
GEOKOS_INLINE Crossing<T> crossing(const AirAround<T>& around, const Cycle<T>& cycle) {
  const T gain = around.before - around.after;
  const T air = around.after * cycle.share;
  const T donor = select(around.after > 0, fma(cycle.start, gain, around.mass),
                         fma(cycle.start, around.after - around.beyond, around.next_mass));
  const T courant = abs(air) / donor;
  return {air, courant, flip_sign(fma(T(-0.5), courant, 0.5), air), 1 / fma(cycle.end, gain, around.mass)};
}

/// The air that leaves a cell in a sweep, and the least air that the cell holds. If more leaves, the sweep needs
/// cycles.
template <class T>
struct Turnover {
  T leaving, held;

  GEOKOS_INLINE Turnover(const T& before, const T& after, const T& mass)
      : leaving(max(after, 0) - min(before, 0)), held(min(mass, mass + (before - after))) {}
  [[nodiscard]] GEOKOS_INLINE MaskOf<T> fits_one_cycle() const { return leaving <= held; }
  [[nodiscard]] GEOKOS_INLINE T ratio() const { return leaving / held; }
};

/// An adjoint sweep has the negated air, and must take the cycles of the forward one.
template <class T>
GEOKOS_INLINE T turnover_of(const T& before, const T& after, const T& mass, bool is_adjoint) {
  return is_adjoint ? Turnover<T>(-before, -after, mass + (before - after)).ratio()
                    : Turnover<T>(before, after, mass).ratio();
}

inline constexpr int most_cycles = 65'536;

template <class T>
GEOKOS_INLINE T cycles_for(const T& largest_turnover) {
  return -floor(-clamp(select(is_finite(largest_turnover), largest_turnover, 1), 1, most_cycles));
}

/// A cell's mean, and how much its values would rise from the first face to that, and from that to the second.
/// A parabola's rises are doubled, and not yet limited.
template <class T>
struct Shape {
  T mean, left, right;
};

/// Half a cell's centred slope, but no more than the step to either neighbour, and 0 at an extremum.
/// The limiters work on magnitudes: a processor has twice as many units for signs as for minima and maxima.
template <class T>
GEOKOS_INLINE T half_slope(const T& step, const T& next_step) {
  const T behind = abs(step), ahead = max(0, flip_sign(next_step, step));
  return flip_sign(min(min(behind, ahead), 0.25 * (behind + ahead)), step);
}

/// The `step` from one cell's mean to the next one's, cut at the value that their parabolas give the face.
/// Both parts are doubled, which saves a product.
template <class T>
struct Rises {
  T to_face, from_face;

  GEOKOS_INLINE Rises(const T& step, const T& half_slope, const T& next_half_slope)
      : to_face(fma(T(2.0 / 3), half_slope - next_half_slope, step)), from_face(fma(T(2), step, -to_face)) {}
};

/// The mean mixing ratio of the air that crosses between two cells.
template <Advection Scheme, class T>
GEOKOS_INLINE T carried(const Shape<T>& a, const Shape<T>& b, const Crossing<T>& face) {
  const auto leaves_b = has_sign(face.air);
  const T mean = select(leaves_b, b.mean, a.mean);
  if constexpr (Scheme == Advection::upwind) return mean;
  const T rise = select(leaves_b, b.left, a.right);
  if constexpr (Scheme == Advection::slopes) return fma(face.reach, rise + rise, mean);
  // A monotone parabola's two rises have one sign, and neither is more than twice the other.
  const T near = abs(rise), far = max(0, flip_sign(select(leaves_b, b.right, a.left), rise));
  const T limited = min(far + far, near);
  return fma(flip_sign(face.reach, rise), fma(face.courant, min(near + near, far) - limited, limited), mean);
}

/// Sets tiny mixing ratios to 0. Those beside a front shrink without end, and subnormals are slow. It leaves no -0.
template <class T>
GEOKOS_INLINE T flushed_to_zero(const T& ratio) {
  return select(abs(ratio) < (sizeof(typename T::Real) == 8 ? 1e-280 : 1e-33), 0, ratio);
}

/// What the `air` that crosses a face with the mixing ratio `value` brings to the next cell, beyond that cell's `mean`.
template <class T>
GEOKOS_INLINE T brought_by(const T& air, const T& value, const T& mean) {
  return air * (value - mean);
}

/// A cell's new mixing ratio. It is written as a change, so that a uniform tracer does not change by a bit.
template <class T>
GEOKOS_INLINE T updated(const T& mean, const T& brought, const Crossing<T>& face, const T& value) {
  return flushed_to_zero(fma(fma(face.air, mean - value, brought), face.inverse_mass, mean));
}

}  // namespace geokos::transport
