#pragma once
// A prism's exact field, from a logarithm L for each of its 12 edges and a solid angle A for each of its 6 faces. With
// x0 and x1 the bounds less the station, s = -1 at a low side and +1 at a high one, and the other axes alike:
//   B = Σ s y Lz + Σ s z Ly - x Ax  is the integral of 1/r over a face across x,
//   U = ½ Σ over the axes of (x1 B1 - x0 B0),   U_x = B0 - B1,   U_xx = Ax0 - Ax1,   U_xy = Σ s s Lz.
// Logarithms with one coefficient merge into that of a product, and angles into that of a complex product.

#include "geokos/core/ratio_math.hpp"
#include "terms.hpp"

namespace geokos::gravity {

/// ln(above/below). The logarithm is taken later, so that several can first merge into one.
template <class T>
struct Logarithm {
  T above, below;

  GEOKOS_INLINE friend Logarithm operator-(const Logarithm& a, const Logarithm& b) {
    return {a.above * b.below, a.below * b.above};
  }
  GEOKOS_INLINE friend T value(const Logarithm& a) { return log_ratio(a.above, a.below); }
};

/// whole + arg(real + i imaginary), not yet taken. `real` is not negative, so a difference of two cannot wrap round.
template <class T>
struct Angle {
  T whole, real, imaginary;

  GEOKOS_INLINE friend T operator-(const Angle& a, const Angle& b) {
    return a.whole - b.whole +
           atan2(fma(a.imaginary, b.real, -(a.real * b.imaginary)), fma(a.real, b.real, a.imaginary * b.imaginary));
  }
  GEOKOS_INLINE friend T value(const Angle& a) { return a.whole + atan_ratio(a.imaginary, a.real); }
};

template <int Size, int Bytes>
GEOKOS_INLINE Pack<double, Size, Bytes> value(const Pack<double, Size, Bytes>& taken) {
  return taken;
}

/// A prism as seen from a station. Edges and faces are named by their axis and their sides (0 low, 1 high) on the axes
/// that follow it.
template <class T>
class Corners {
 public:
  /// `offsets` are the bounds less the station's coordinates.
  GEOKOS_INLINE explicit Corners(const Box<T>& offsets) : offsets_(offsets) {
    GEOKOS_UNROLL for (int corner = 0; corner < 8; ++corner) {
      distances_[corner] = sqrt(squared_length<T>({at(0, corner & 1), at(1, (corner >> 1) & 1), at(2, corner >> 2)}));
    }
  }

  [[nodiscard]] GEOKOS_INLINE const T& at(int axis, int side) const { return offsets_[2 * axis + side]; }
  [[nodiscard]] GEOKOS_INLINE const T& distance(int axis, int i, int j, int k) const {
    return distances_[i << axis | j << next_axis(axis) | k << last_axis(axis)];
  }
  [[nodiscard]] GEOKOS_INLINE MaskOf<T> straddles(int axis) const { return at(axis, 0) < 0 && at(axis, 1) > 0; }

  /// The integral of 1/r along an edge, ln((x1 + r1)/(x0 + r0)), in a form that cannot cancel.
  [[nodiscard]] GEOKOS_INLINE Logarithm<T> edge(int axis, int j, int k) const {
    const T low = abs(at(axis, 0)) + distance(axis, 0, j, k);
    const T high = abs(at(axis, 1)) + distance(axis, 1, j, k);
    const T beside = fma(at(next_axis(axis), j), at(next_axis(axis), j), square(at(last_axis(axis), k)));
    const auto spans = straddles(axis);
    return {select(spans, low * high, max(low, high)), max(select(spans, beside, min(low, high)), tiny)};
  }

  /// The solid angle of a face, with the sign of its offset. On the face it is the limit from outside.
  [[nodiscard]] GEOKOS_INLINE Angle<T> face(int axis, int side) const {
    const T height = abs(at(axis, side));
    const auto corner = [&](int j, int k) {
      return Complex{height * distance(axis, side, j, k), at(next_axis(axis), j) * at(last_axis(axis), k)};
    };
    const Complex turn = (corner(0, 0) * corner(1, 1)) * (corner(0, 1) * corner(1, 0)).conjugate();
    const auto level = height == 0;
    const T real = select(level, 1, turn.real);
    const T imaginary = select(level, 0, turn.imaginary);
    const auto over = straddles(next_axis(axis)) && straddles(last_axis(axis));
    constexpr double pi = std::numbers::pi;
    const T whole = select(real < 0, pi, select(over && imaginary <= 0, 2 * pi, 0));
    const T sign = select(side == 0 ? at(axis, 0) < 0 : at(axis, 1) <= 0, -1, 1);
    return {whole * sign, abs(real), select(real < 0, -sign, sign) * imaginary};
  }

 private:
  struct Complex {
    T real, imaginary;
    [[nodiscard]] GEOKOS_INLINE Complex conjugate() const { return {real, -imaginary}; }
    GEOKOS_INLINE Complex operator*(const Complex& b) const {
      return {fma(real, b.real, -(imaginary * b.imaginary)), fma(real, b.imaginary, imaginary * b.real)};
    }
  };

  const Box<T>& offsets_;
  T distances_[8];
};

/// `Edge` and `Face` are numbers if many terms share them, or else are left untaken so that they can merge.
template <class Edge, class Face, class T>
GEOKOS_INLINE void add_up_edges_and_faces(const Corners<T>& prism, Set wanted, Terms<T>& terms) {
  constexpr bool taken = std::is_same_v<Edge, T>;
  const auto keep = [](const auto& part) {
    if constexpr (taken) {
      return value(part);
    } else {
      return part;
    }
  };
  const bool potential = taken && wanted.has(term::potential());
  terms[term::potential()] = 0;
  GEOKOS_UNROLL for (int a = 0; a < 3; ++a) terms[term::gradient(a)] = 0;
  GEOKOS_UNROLL for (int a = 0; a < 3; ++a) {
    const int b = next_axis(a);
    const int c = last_axis(a);
    // Σ ± offset × value, over the two sides of an axis.
    const auto moment = [&](int axis, const auto& low, const auto& high) {
      return fma(prism.at(axis, 1), value(high), -(prism.at(axis, 0) * value(low)));
    };
    if (potential || wanted.has(term::gradient(b)) || wanted.has(term::gradient(c)) || wanted.has(term::across(a))) {
      Edge edge[2][2];
      GEOKOS_UNROLL for (int n = 0; n < 4; ++n) edge[n / 2][n % 2] = keep(prism.edge(a, n / 2, n % 2));
      if (potential)
        terms[term::potential()] += moment(b, moment(c, edge[0][0], edge[0][1]), moment(c, edge[1][0], edge[1][1]));
      if (wanted.has(term::gradient(b)))
        terms[term::gradient(b)] += moment(c, edge[0][0] - edge[1][0], edge[0][1] - edge[1][1]);
      if (wanted.has(term::gradient(c)))
        terms[term::gradient(c)] += moment(b, edge[0][0] - edge[0][1], edge[1][0] - edge[1][1]);
      if (wanted.has(term::across(a)))
        terms[term::across(a)] = value((edge[1][1] - edge[1][0]) - (edge[0][1] - edge[0][0]));
    }
    if (potential || wanted.has(term::gradient(a)) || wanted.has(term::diagonal(a))) {
      const Face low = keep(prism.face(a, 0));
      const Face high = keep(prism.face(a, 1));
      if (potential)
        terms[term::potential()] -= 0.5 * moment(a, prism.at(a, 0) * value(low), prism.at(a, 1) * value(high));
      if (wanted.has(term::gradient(a))) terms[term::gradient(a)] += moment(a, low, high);
      if (wanted.has(term::diagonal(a))) terms[term::diagonal(a)] = low - high;
    }
  }
}

/// The wanted terms. They are finite even where the field is undefined.
template <class T>
GEOKOS_OUTLINE void near_prism(const Box<T>& offsets, Set wanted, Terms<T>& terms) {
  const Corners<T> prism(offsets);
  const bool whole_gradient =
      wanted.has(term::gradient(0)) && wanted.has(term::gradient(1)) && wanted.has(term::gradient(2));
  if (whole_gradient || wanted.has(term::potential())) {
    add_up_edges_and_faces<T, T>(prism, wanted, terms);
  } else {
    add_up_edges_and_faces<Logarithm<T>, Angle<T>>(prism, wanted, terms);
  }
}

}  // namespace geokos::gravity
