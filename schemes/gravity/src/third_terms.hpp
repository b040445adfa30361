#pragma once
// The third derivatives of a prism's U (terms.hpp), which make the gradients of its magnetic field. With J the integral
// of 1/r³ along an edge in z, and the signs s of near_prism.hpp,
//   U_xxy = Σ s s x J,   U_xyz = -Σ s s s / r,   U_xxx = -U_xyy - U_xzz.

#include "geokos/gravity/components.hpp"
#include "prism_field.hpp"

namespace geokos::gravity {

/// The place among a prism's Terms of the derivative along these three axes.
GEOKOS_INLINE constexpr int third_term(int i, int j, int k) {
  if (i == j && j == k) return i;
  if (i != j && j != k && i != k) return 9;
  const int twice = i == j ? i : k, once = i + j + k - 2 * twice;
  return 3 + 2 * twice + (once == next_axis(twice) ? 0 : 1);
}

inline constexpr int magnetic_gradients = 6;
/// The term by which magnetisation along `axis` makes a gradient. Gradients count from b_ee.
GEOKOS_INLINE constexpr int gradient_term(int gradient, int axis) {
  return gradient < 3 ? third_term(gradient, gradient, axis)
                      : third_term(gradient == 5 ? 1 : 0, gradient == 3 ? 1 : 2, axis);
}
inline int gradient_of(Component component) { return static_cast<int>(component) - static_cast<int>(Component::b_ee); }

template <class T>
GEOKOS_INLINE Terms<T> near_third_terms(const Box<T>& offsets) {
  const Corners<T> prism(offsets);
  Terms<T> terms;
  GEOKOS_UNROLL for (int t = 0; t < term::count; ++t) terms[t] = 0;
  GEOKOS_UNROLL for (int a = 0; a < 3; ++a) {
    const int b = next_axis(a), c = last_axis(a);
    const T low = prism.at(a, 0), high = prism.at(a, 1);
    const auto spans = prism.straddles(a);
    GEOKOS_UNROLL for (int n = 0; n < 4; ++n) {
      const T x = prism.at(b, n / 2), y = prism.at(c, n % 2);
      const T r0 = prism.distance(a, 0, n / 2, n % 2), r1 = prism.distance(a, 1, n / 2, n % 2);
      const T spread = abs(high) * r0 + abs(low) * r1;  // neither form of J cancels
      const T above = select(spans, spread, abs((high - low) * (high + low)));
      const T below = r0 * r1 * select(spans, fma(x, x, y * y), spread);
      const double sign = n / 2 == n % 2 ? 1 : -1;
      const T integral = sign * above / max(below, tiny);
      terms[third_term(b, b, c)] += x * integral;
      terms[third_term(c, c, b)] += y * integral;
      if (a == 0) terms[third_term(0, 1, 2)] += sign * (r1 - r0) / max(r0 * r1, tiny);
    }
  }
  return terms;
}

/// By Gauss's rule with 2 x 2 x 2 points.
template <class T>
GEOKOS_INLINE Terms<T> far_third_terms(const Vector<T>& from_centre, const Vector<T>& widths) {
  Terms<T> terms;
  GEOKOS_UNROLL for (int t = 0; t < term::count; ++t) terms[t] = 0;
  const T volume = widths[0] * widths[1] * widths[2] / 8;
  GEOKOS_NO_UNROLL for (int point = 0; point < 8; ++point) {
    Vector<T> d;
    GEOKOS_UNROLL for (int a = 0; a < 3; ++a) d[a] =
        fma(widths[a], (((point >> a) & 1) - 0.5) * std::numbers::inv_sqrt3, from_centre[a]);
    const T u = 1 / max(squared_length(d), tiny), fifth = 3 * volume * square(u) * sqrt(u);
    GEOKOS_UNROLL for (int a = 0; a < 3; ++a) {
      const T factor = fifth * fma(-5 * u, square(d[a]), 1);
      terms[third_term(a, a, next_axis(a))] += factor * d[next_axis(a)];
      terms[third_term(a, a, last_axis(a))] += factor * d[last_axis(a)];
    }
    terms[third_term(0, 1, 2)] -= 5 * u * fifth * d[0] * d[1] * d[2];
  }
  return terms;
}

/// Returns whether any station is on or in its prism. The terms are finite even where the field is undefined.
template <class T>
GEOKOS_OUTLINE bool third_terms(const Box<T>& box, const Vector<T>& station, Terms<T>& terms) {
  Box<T> offsets;
  Vector<T> from_centre, widths;
  MaskOf<T> touches(true);
  GEOKOS_UNROLL for (int a = 0; a < 3; ++a) {
    offsets[2 * a] = box[2 * a] - station[a];
    offsets[2 * a + 1] = box[2 * a + 1] - station[a];
    from_centre[a] = -0.5 * (offsets[2 * a] + offsets[2 * a + 1]);
    widths[a] = box[2 * a + 1] - box[2 * a];
    touches = touches && offsets[2 * a] <= 0 && offsets[2 * a + 1] >= 0;
  }
  // For a longest side w, Gauss's error is 0.2 (w/r)^4 and the exact formula's 1e-15 r³/volume. They meet at 110 w for
  // a cube.
  const T longest = max(max(max(widths[0], widths[1]), widths[2]), 1e-30);
  const T q = squared_length(from_centre) / square(longest),
          fullness = widths[0] * widths[1] * widths[2] / (square(longest) * longest);
  const auto is_far = square(square(q) * q) * q > max(square(2e14 * fullness), 1e14);
  terms = all(is_far) ? far_third_terms(from_centre, widths) : near_third_terms(offsets);
  if (any(is_far) && !all(is_far)) {
    const Terms<T> distant = far_third_terms(from_centre, widths);
    GEOKOS_UNROLL for (int t = 0; t < term::count; ++t) terms[t] = select(is_far, distant[t], terms[t]);
  }
  GEOKOS_UNROLL for (int a = 0; a < 3; ++a) {
    const int b = next_axis(a), c = last_axis(a);
    terms[third_term(a, a, a)] = -(terms[third_term(b, b, a)] + terms[third_term(c, c, a)]);
  }
  return any(touches);
}

}  // namespace geokos::gravity
