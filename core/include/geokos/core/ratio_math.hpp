#pragma once
// Logarithms and arctangents of a quotient, in double precision. Each costs one division, the quotient's included.

#include <numbers>

#include "geokos/core/math.hpp"

namespace geokos {

/// ln(a/b), for positive normal numbers whose ratio lies between 1e-300 and 1e300.
template <int Size, int Bytes>
GEOKOS_INLINE Pack<double, Size, Bytes> log_ratio(const Pack<double, Size, Bytes>& a,
                                                  const Pack<double, Size, Bytes>& b) {
  using T = Pack<double, Size, Bytes>;
  using F = detail::Format<double>;
  constexpr std::uint64_t all_bits = ~std::uint64_t{0};
  // A number's bits are a rough logarithm, so their difference gives the k that brings 2^k b near a.
  const T biased = subtract_bits(a, b).template rework_bits<0, 0>(all_bits, F::one + (std::uint64_t{1} << 51));
  const T k = biased.template rework_bits<0, 52>(all_bits, F::integer_one) - (F::integer_scale + F::bias);
  const T near = add_bits(b, biased.template rework_bits<0, 0>(all_bits << 52, 0 - F::one));
  const T s = (a - near) / (a + near);  // |s| < 0.201, and the rest of the logarithm is 2 atanh(s)
  const T z = s * s;
  const T z2 = z * z;
  const T low = fma(fma(z, 0.2222222308075949, 0.2857142856708055), z2, fma(z, 0.4000000000000838, 0.6666666666666666));
  const T high =
      fma(fma(z, 0.1362413749288844, 0.13207733413702563), z2, fma(z, 0.153889686105186, 0.18181735092866372));
  return fma(k, std::numbers::ln2, fma(s * z, fma(high, z2 * z2, low), s + s));
}

/// atan(y/x) for finite y and x >= 0. It is 0 if both are.
template <int Size, int Bytes>
GEOKOS_INLINE Pack<double, Size, Bytes> atan_ratio(const Pack<double, Size, Bytes>& y,
                                                   const Pack<double, Size, Bytes>& x) {
  using T = Pack<double, Size, Bytes>;
  constexpr double tan_eighth = std::numbers::sqrt2 - 1;
  // Turning (x, |y|) back by 0, 45 or 90 degrees leaves |t| <= tan(pi/8).
  const T up = abs(y);
  const T out = max(x, detail::Format<double>::smallest_normal);
  const T sine = select(up > out * tan_eighth, 1, 0);
  const T cosine = select(out > up * tan_eighth, 1, 0);
  const T t = fma(cosine, up, -sine * out) / fma(cosine, out, sine * up);
  const T z = t * t;
  const T z2 = z * z;
  const T z4 = z2 * z2;
  const T low =
      fma(fma(z, 0.11111111015256361, -0.14285714284666542), z2, fma(z, 0.1999999999999552, -0.3333333333333333));
  const T middle =
      fma(fma(z, 0.0585814891280221, -0.06664511447381948), z2, fma(z, 0.07692183190826087, -0.09090904578123903));
  const T high = fma(z2, -0.01917688711906226, fma(z, 0.03923165829558719, -0.0508544973794026));
  const T rest = fma(t * z, fma(fma(high, z4, middle), z4, low), t);
  return flip_sign(fma(sine - cosine + 1, std::numbers::pi / 4, rest), y);
}

/// The angle of the finite point (x, y), from -pi to pi. It has the sign of y, even of a zero.
template <int Size, int Bytes>
GEOKOS_INLINE Pack<double, Size, Bytes> atan2(const Pack<double, Size, Bytes>& y, const Pack<double, Size, Bytes>& x) {
  const auto angle = atan_ratio(y, abs(x));
  return select(x < 0, flip_sign(Pack<double, Size, Bytes>(std::numbers::pi), y) - angle, angle);
}

}  // namespace geokos
