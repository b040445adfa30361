#pragma once
// exp, log and pow of packs, from IEEE operations alone, because no library gives equal bits on CPU and GPU.
// scripts/fit_polynomials.py makes the coefficients; tests/core/math_test.cpp measures the errors.

#include "geokos/core/pack.hpp"

namespace geokos {

namespace detail {

template <class Real>
struct Format;

template <>
struct Format<double> {
  static constexpr int mantissa_bits = 52;
  static constexpr std::uint64_t one = 0x3ff0000000000000, root_half = 0x3fe6a09e667f3bcd;
  static constexpr std::uint64_t integer_one = 0x4330000000000000;  // 2^52: adding n to these bits adds n to the value
  static constexpr double integer_scale = 0x1p52, bias = 1023, smallest_normal = 0x1p-1022;
  static constexpr double ln2_high = 0x1.62e42feep-1, ln2_low = 0x1.a39ef35793c76p-33;
  static constexpr double exp_limit = 750;  // beyond it exp is 0 or infinite
};

template <>
struct Format<float> {
  static constexpr int mantissa_bits = 23;
  static constexpr std::uint32_t one = 0x3f800000, root_half = 0x3f3504f3;
  static constexpr std::uint32_t integer_one = 0x4b000000;
  static constexpr double integer_scale = 0x1p23, bias = 127, smallest_normal = 0x1p-126;
  static constexpr double ln2_high = 0x1.62e4p-1, ln2_low = 0x1.7f7d1cf79abcap-20;
  static constexpr double exp_limit = 105;
};

template <class T>
using FormatOf = Format<typename T::Real>;

template <class T>
inline constexpr bool is_double = std::is_same_v<typename T::Real, double>;

/// Adding this rounds to an integer, which then stands in the lowest bits.
template <class T>
inline constexpr double rounder = 1.5 * FormatOf<T>::integer_scale;

/// 2^n, from n + rounder.
template <class T>
GEOKOS_INLINE T power_of_two(const T& rounded) {
  using F = FormatOf<T>;
  return rounded.template rework_bits<F::mantissa_bits, 0>(~decltype(F::one){0}, F::one);
}

/// exp(r) - 1 for |r| <= ln(2)/2. Estrin's scheme, because the callers wait on its latency.
template <class T>
GEOKOS_INLINE T exp_minus_one_reduced(const T& r) {
  const T r2 = r * r;
  if constexpr (is_double<T>) {
    const T r4 = r2 * r2;
    const T low =
        fma(fma(r, 0.008333333333330065, 0.041666666666624164), r2, fma(r, 0.16666666666666669, 0.5000000000000001));
    const T middle = fma(fma(r, 2.7557268480310024e-06, 2.4801521322368692e-05), r2,
                         fma(r, 0.00019841269863040545, 0.0013888888917196719));
    const T high = fma(r, 2.5100375832561234e-08, 2.7620075879983367e-07);
    return fma(fma(fma(high, r4, middle), r4, low), r2, r);
  } else {
    const T high = fma(r2, 0.001392617611993558, fma(r, 0.008363173074513711, 0.041666554662050534));
    return fma(fma(high, r2, fma(r, 0.1666657702559799, 0.5)), r2, r);
  }
}

/// x = n ln 2 + remainder.
template <class T>
struct ExpReduction {
  T rounded, n, remainder;

  GEOKOS_INLINE explicit ExpReduction(const T& x)
      : rounded(fma(x, 1.4426950408889634, rounder<T>)),
        n(rounded - rounder<T>),
        remainder(fma(n, -FormatOf<T>::ln2_low, fma(n, -FormatOf<T>::ln2_high, x))) {}
};

/// exp(x + correction) for any x. Scaling in two steps reaches subnormal and infinite results.
template <class T>
GEOKOS_INLINE T exp_corrected(const T& x, const T& correction) {
  constexpr double limit = FormatOf<T>::exp_limit;
  const ExpReduction<T> parts(clamp(x, -limit, limit));
  const T half = fma(parts.n, 0.5, rounder<T>);
  const T rest = parts.n - (half - rounder<T>)+rounder<T>;
  const T remainder = parts.remainder + select(abs(x) < limit, correction, 0);
  return (exp_minus_one_reduced(remainder) + 1) * power_of_two(half) * power_of_two(rest);
}

/// x = 2^exponent (1 + fraction), with 1 + fraction between sqrt(1/2) and sqrt(2); x must be a positive normal number.
template <class T>
struct LogReduction {
  T exponent, fraction;

  GEOKOS_INLINE explicit LogReduction(const T& x) {
    using F = FormatOf<T>;
    constexpr auto all_bits = ~decltype(F::one){0};
    const T shifted = x.template rework_bits<0, 0>(all_bits, F::one - F::root_half);
    exponent =
        shifted.template rework_bits<0, F::mantissa_bits>(all_bits, F::integer_one) - (F::integer_scale + F::bias);
    fraction = shifted.template rework_bits<0, 0>(~(all_bits << F::mantissa_bits), F::root_half) - 1;
  }
};

template <class T>
GEOKOS_INLINE LogReduction<T> reduce_any_positive(const T& x) {
  using F = FormatOf<T>;
  const auto subnormal = x < F::smallest_normal;
  LogReduction<T> parts(select(subnormal, x * F::integer_scale, x));
  parts.exponent -= select(subnormal, F::mantissa_bits, 0);
  return parts;
}

/// 2 atanh(s)/s - 2 for |s| <= 3 - sqrt(8).
template <class T>
GEOKOS_INLINE T atanh_excess(const T& s) {
  const T z = s * s;
  const T z2 = z * z;
  if constexpr (is_double<T>) {
    const T low =
        fma(fma(z, 0.22222222391713917, 0.28571428570803614), z2, fma(z, 0.4000000000000088, 0.6666666666666666));
    const T high =
        fma(fma(z, 0.13086626147840102, 0.13268773138656886), z2, fma(z, 0.15386239702814658, 0.18181795640132906));
    return z * fma(high, z2 * z2, low);
  } else {
    return z *
           fma(fma(z, 0.23330467216303835, 0.28550820815960665), z2, fma(z, 0.40000121839806124, 0.6666666655449709));
  }
}

/// With s = f/(2 + f), log(1 + f) = 2 atanh(s) = f - s (f - excess).
template <class T>
GEOKOS_INLINE T log_of_parts(const LogReduction<T>& parts) {
  const T f = parts.fraction;
  const T s = f / (f + 2);
  const T small = fma(s, atanh_excess(s) - f, parts.exponent * FormatOf<T>::ln2_low);
  return fma(parts.exponent, FormatOf<T>::ln2_high, f + small);
}

/// Replaces `logarithm` where x is zero, negative, infinite or NaN.
template <class T>
GEOKOS_INLINE T with_log_limits(const T& x, const T& logarithm) {
  const T at_limits = select(x == 0, -HUGE_VAL, select(x > 0, x, NAN));
  return select(x > 0 && x < HUGE_VAL, logarithm, at_limits);
}

}  // namespace detail

/// exp for hot loops: the result must be a normal number (|x| < 708, or 87 in single precision).
template <class Real, int Size, int Bytes>
GEOKOS_INLINE Pack<Real, Size, Bytes> exp_unchecked(const Pack<Real, Size, Bytes>& x) {
  const detail::ExpReduction parts(x);
  const auto scale = detail::power_of_two(parts.rounded);
  return fma(detail::exp_minus_one_reduced(parts.remainder), scale, scale);
}

/// log for hot loops: x must be a positive normal number.
template <class Real, int Size, int Bytes>
GEOKOS_INLINE Pack<Real, Size, Bytes> log_unchecked(const Pack<Real, Size, Bytes>& x) {
  return detail::log_of_parts(detail::LogReduction(x));
}

template <class Real, int Size, int Bytes>
GEOKOS_INLINE Pack<Real, Size, Bytes> exp(const Pack<Real, Size, Bytes>& x) {
  return detail::exp_corrected(x, Pack<Real, Size, Bytes>(0));
}

template <class Real, int Size, int Bytes>
GEOKOS_INLINE Pack<Real, Size, Bytes> log(const Pack<Real, Size, Bytes>& x) {
  return detail::with_log_limits(x, detail::log_of_parts(detail::reduce_any_positive(x)));
}

/// x^y for x >= 0; a negative x gives NaN. The logarithm is carried in two words, since y magnifies its error.
template <class Real, int Size, int Bytes>
GEOKOS_INLINE Pack<Real, Size, Bytes> pow(const Pack<Real, Size, Bytes>& x,
                                          const std::type_identity_t<Pack<Real, Size, Bytes>>& y) {
  using T = Pack<Real, Size, Bytes>;
  using F = detail::Format<Real>;
  const auto parts = detail::reduce_any_positive(x);
  const T f = parts.fraction;
  const T s = f / (f + 2);
  const T s_error = fma(-s, f, fma(s, -2, f)) / (f + 2);
  const T whole = parts.exponent * F::ln2_high;
  const T sum = whole + 2 * s;
  const T tail = (whole - sum + 2 * s) +
                 fma(s, detail::atanh_excess(s), fma(2 * s_error, fma(s, s, 1), parts.exponent * F::ln2_low));
  const T high = detail::with_log_limits(x, sum + tail);
  const T low = sum - high + tail;
  const T product = y * high;
  return select(y == 0 || x == 1, 1, detail::exp_corrected(product, fma(y, low, fma(y, high, -product))));
}

/// The largest integer not above x, for |x| < 2^51 (2^22 in single precision).
template <class Real, int Size, int Bytes>
GEOKOS_INLINE Pack<Real, Size, Bytes> floor(const Pack<Real, Size, Bytes>& x) {
  constexpr double rounder = detail::rounder<Pack<Real, Size, Bytes>>;
  const auto nearest = x + rounder - rounder;
  return select(nearest > x, nearest - 1, nearest);
}

}  // namespace geokos
