#pragma once
// A distant prism's field, where the exact formula would lose three digits for each tenfold distance.
// To fourth order in its size, and with s_i the squared offsets and S their sum,
//   U = volume (S^(-1/2) + Σ p_i s_i S^(-5/2) + Σ q_ij s_i s_j S^(-9/2)).

#include "terms.hpp"

namespace geokos::gravity {

template <class T>
class FarPrism {
 public:
  FarPrism() = default;

  GEOKOS_INLINE explicit FarPrism(const Vector<T>& widths) : volume_(widths[0] * widths[1] * widths[2]) {
    const Vector<T> a{square(0.5 * widths[0]), square(0.5 * widths[1]), square(0.5 * widths[2])};
    const T total = a[0] + a[1] + a[2];
    // The fourth order is Σ c_ij d²/dx_i² d²/dx_j² (1/r), with c_ii = a_i²/120 and c_ij = a_i a_j/72.
    Vector<T> linear;
    T constant = 0;
    GEOKOS_UNROLL for (int i = 0; i < 3; ++i) {
      p_[i] = fma(a[i], 0.5, total * (-1.0 / 6));
      linear[i] = a[i] * fma(a[i], 90.0 / 240, (total - a[i]) * (30.0 / 144));
      constant = fma(linear[i], 0.2, constant);
    }
    GEOKOS_UNROLL for (int i = 0; i < 3; ++i) {
      const int j = next_axis(i);
      const int k = last_axis(i);
      q_same_[i] = fma(square(a[i]), 105.0 / 120, constant - (linear[i] + linear[i]));
      q_across_[i] = fma(a[j] * a[k], 105.0 / 72, constant - (linear[j] + linear[k]));
    }
  }

  /// The 18th power of the distance from the centre beyond which this is the more accurate formula. Its error is about
  /// (h/r)^6, for a half-diagonal h, and the exact one's 1e-15 r³/volume: they meet at 47 h for a cube.
  GEOKOS_INLINE static T reach(const Vector<T>& widths) {
    const T h2 = 0.25 * squared_length(widths);
    const T h6 = h2 * h2 * h2;
    return square(h6) * max(square(widths[0] * widths[1] * widths[2]) * 5e29, h6 * 1e18);
  }
  GEOKOS_INLINE static MaskOf<T> is_beyond(const T& reach, const T& r2) {
    return square(square(square(r2))) * r2 > reach;
  }

  /// `offset` is from the centre to the station, and r2 its squared length.
  GEOKOS_INLINE void operator()(const Vector<T>& offset, const T& r2, Set wanted, Terms<T>& terms) const {
    const T u = 1 / r2;
    const Vector<T> s{square(offset[0]) * u, square(offset[1]) * u, square(offset[2]) * u};
    Vector<T> qs;
    GEOKOS_UNROLL for (int i = 0; i < 3; ++i) {
      const int j = next_axis(i);
      const int k = last_axis(i);
      qs[i] = fma(q_same_[i], s[i], fma(q_across_[k], s[j], q_across_[j] * s[k])) * u;
    }
    const T second = fma(p_[0], s[0], fma(p_[1], s[1], p_[2] * s[2]));
    const T fourth = fma(qs[0], s[0], fma(qs[1], s[1], qs[2] * s[2]));
    const T point = volume_ * sqrt(u);
    const T point_u = point * u;
    // Twice the derivative with respect to s_i, and four times the second, less their powers of 1/S.
    const T slope_all = fma(fma(second, -5, fourth * -9), u, -1);
    const auto slope = [&](int i) { return fma(fma(qs[i], 2, p_[i]), u + u, slope_all); };
    const T bend_all = fma(second, 35, fourth * 99);
    const auto bend = [&](int i, int j, const T& q) {
      return fma(fma(p_[i] + p_[j], -10, fma(qs[i] + qs[j], -36, fma(q, 8 * u, bend_all))), u, 3);
    };
    if (wanted.has(term::potential())) terms[term::potential()] = point * fma(second + fourth, u, 1);
    GEOKOS_UNROLL for (int i = 0; i < 3; ++i) {
      const int j = next_axis(i);
      const int k = last_axis(i);
      if (wanted.has(term::gradient(i))) terms[term::gradient(i)] = point_u * offset[i] * slope(i);
      if (wanted.has(term::diagonal(i)))
        terms[term::diagonal(i)] = point_u * fma(s[i], bend(i, i, q_same_[i]), slope(i));
      if (wanted.has(term::across(i)))
        terms[term::across(i)] = point_u * (offset[j] * offset[k] * u) * bend(j, k, q_across_[i]);
    }
  }

 private:
  T volume_ = 0;  // g++ 12 would warn that it may be read before it is set
  Vector<T> p_, q_same_, q_across_;
};

}  // namespace geokos::gravity
