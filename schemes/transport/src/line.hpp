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
  T reach;         ///< 1 less that, with the sign of the air
  T inverse_mass;  ///< of the cell, afterwards
};

template <class T>
GEOKOS_INLINE Crossing<T> crossing(const AirAround<T>& around, const Cycle<T>& cycle) {
  const T gain = around.before - around.after;
  const T air = around.after * cycle.share;
  const T donor = select(around.after > 0, fma(cycle.start, gain, around.mass),
                         fma(cycle.start, around.after - around.beyond, around.next_mass));
  const T courant = abs(air) / donor;
  return {air, courant, select(air > 0, 1 - courant, courant - 1), 1 / fma(cycle.end, gain, around.mass)};
}

/// The air that leaves a cell in a sweep, over the least air that the cell holds. Above 1, the sweep needs cycles.
template <class T>
GEOKOS_INLINE T turnover(const T& before, const T& after, const T& mass) {
  return (max(after, 0) - min(before, 0)) / min(mass, mass + (before - after));
}

inline constexpr int most_cycles = 65'536;

template <class T>
GEOKOS_INLINE T cycles_for(const T& largest_turnover) {
  return -floor(-clamp(select(is_finite(largest_turnover), largest_turnover, 1), 1, most_cycles));
}

/// A cell's mean, and how much its values rise from the first face to that, and from that to the second.
template <class T>
struct Shape {
  T mean, left, right;
};

/// Takes the means of a line's cells in turn, and gives the shape of the cell two before the last.
template <Advection Scheme, class T>
class Reconstruction {
 public:
  /// g++ spends two instructions on a minimum with a zero that it knows of.
  GEOKOS_INLINE Reconstruction() { simd::keep_in_register(zero_.values[0]); }

  GEOKOS_INLINE Shape<T> push(const T& newest) {
    const T step = newest - next_;
    // Of the cell before the last: half the centred slope, but no more than either step, and 0 at an extremum.
    const T half_slope = clamp(0.25 * (step_ + step), min(max(step_, step), zero_), max(min(step_, step), zero_));
    Shape<T> shape{mean_, half_slope_, half_slope_};
    if constexpr (Scheme == Advection::ppm) {
      const T right = fma(T(1.0 / 3), half_slope_ - half_slope, 0.5 * step_);
      shape = {mean_, up_to(left_, right + right), up_to(right, left_ + left_)};
      left_ = step_ - right;
    }
    mean_ = next_;
    next_ = newest;
    step_ = step;
    half_slope_ = half_slope;
    return shape;
  }

 private:
  /// `value`, kept between 0 and `limit`.
  [[nodiscard]] GEOKOS_INLINE T up_to(const T& value, const T& limit) const {
    return clamp(value, min(limit, zero_), max(limit, zero_));
  }

  T zero_ = 0, mean_ = 0, next_ = 0, step_ = 0, half_slope_ = 0, left_ = 0;
};

/// The mean mixing ratio of the air that crosses between two cells.
template <Advection Scheme, class T>
GEOKOS_INLINE T carried(const Shape<T>& a, const Shape<T>& b, const Crossing<T>& face) {
  const auto leaves_a = face.air > 0;
  const T mean = select(leaves_a, a.mean, b.mean);
  if constexpr (Scheme == Advection::upwind) return mean;
  T near = select(leaves_a, a.right, b.left);
  if constexpr (Scheme == Advection::ppm) near = fma(face.courant, select(leaves_a, a.left, b.right) - near, near);
  return fma(face.reach, near, mean);
}

/// Sets tiny mixing ratios to 0. Those beside a front shrink without end, and subnormals are slow. It leaves no -0.
template <class T>
GEOKOS_INLINE T flushed_to_zero(const T& ratio) {
  return select(abs(ratio) < (sizeof(typename T::Real) == 8 ? 1e-280 : 1e-33), 0, ratio);
}

/// One cycle of one tracer, in place and in one pass. `ratios` has load(i) and store(i, value); crossings(i) is that
/// after cell i. A line that is not periodic must have a closed last face.
template <Advection Scheme, class T, class Ratios, class Crossings>
GEOKOS_INLINE void advect_line(int cells, bool is_periodic, const Ratios& ratios, const Crossings& crossings) {
  constexpr int halo = 3;
  const auto at = [&](int i) {
    return ratios.load(i < 0 ? (is_periodic ? i + cells : 0) : i < cells ? i : is_periodic ? i - cells : cells - 1);
  };
  const T first_beyond = at(cells), second_beyond = at(cells + 1), third_beyond = at(cells + 2);  // before they change
  Reconstruction<Scheme, T> reconstruction;
  Shape<T> before{0, 0, 0}, shape{0, 0, 0};
  GEOKOS_NO_UNROLL for (int i = -halo; i < halo; ++i) {
    before = shape;
    shape = reconstruction.push(at(i));
  }
  const Crossing<T>& first = crossings(cells - 1);
  T brought = first.air * (carried<Scheme>(before, shape, first) - shape.mean);

  // A processor overlaps the iterations of short loops, but not those of one long one.
  constexpr int block = T::size == 1 ? 1 : 32;
  for (int start = 0; start < cells; start += block) {
    const int count = cells - start < block ? cells - start : block;
    T values[block];
    Shape<T> shapes[block + 1];
    shapes[0] = shape;
    for (int j = 0; j < count; ++j) {
      const int past_end = start + j + halo - cells;
      values[j] = past_end < 0    ? ratios.load(start + j + halo)
                  : past_end == 0 ? first_beyond
                  : past_end == 1 ? second_beyond
                                  : third_beyond;
    }
    GEOKOS_NO_UNROLL for (int j = 0; j < count; ++j) shapes[j + 1] = reconstruction.push(values[j]);
    GEOKOS_NO_UNROLL for (int j = 0; j < count; ++j) values[j] =
        carried<Scheme>(shapes[j], shapes[j + 1], crossings(start + j));
    GEOKOS_NO_UNROLL for (int j = 0; j < count; ++j) {
      const Crossing<T>& face = crossings(start + j);
      // The update is written as a change of the mixing ratio, so that a uniform tracer does not change by a bit.
      const T mean = shapes[j].mean;
      ratios.store(start + j, flushed_to_zero(fma(fma(face.air, mean - values[j], brought), face.inverse_mass, mean)));
      brought = face.air * (values[j] - shapes[j + 1].mean);
    }
    shape = shapes[count];
  }
}

}  // namespace geokos::transport
