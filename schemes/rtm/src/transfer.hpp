#pragma once
// Planck's function B, and radiation through one layer of optical depth x. As in RTTOV, B is linear in optical depth,
// from B1 at the layer's top to B2 at its bottom. With h = 1 - exp(-x), the layer emits
//   upward: h B1 + (B2 - B1) (h/x - exp(-x)),   downward: h B1 + (B2 - B1) (1 - h/x).
// These forms keep their digits in thin layers and in the microwave, even in single precision.

#include "geokos/core/expm1.hpp"

namespace geokos::rtm {

/// The radiance over c1 nu³, from the exponent c2 nu / T.
template <class T>
GEOKOS_INLINE T planck(const T& exponent) {
  return 1 / Exponential(exponent).minus_one;
}

/// `planck` by its series, without a division. It is good to rounding for exponents up to 0.16.
template <class T>
GEOKOS_INLINE T planck_in_microwave(const T& exponent, const T& inverse_exponent) {
  const T z = square(exponent);
  return fma(fma(fma(fma(z, -1.0 / 1209600, 1.0 / 30240), z, -1.0 / 720), z, 1.0 / 12), exponent,
             inverse_exponent - 0.5);
}

template <class T>
GEOKOS_INLINE T planck_exponent(const T& radiance) {
  return log1p(1 / radiance);
}

/// The derivative of `planck` with respect to 1/exponent.
template <class T>
GEOKOS_INLINE T planck_by_inverse_exponent(const T& radiance, const T& exponent) {
  return (radiance * exponent) * fma(radiance, exponent, exponent);
}

/// A channel sees the air above the top level if that has more optical depth than this.
inline constexpr double low_top_depth = 1e-3;

inline constexpr double opaque_depth = 50, least_transmittance = 1.9287498479639178e-22;

/// A layer whose source is linear in optical depth, from `top` to `bottom`.
template <class T>
struct Slab {
  T depth, passed, absorbed, mean_passed;  ///< the last is NaN at a depth of 0

  GEOKOS_INLINE static ReducedExponent<T> exponent_of(const T& depth) {
    return ReducedExponent(-min(opaque_depth, depth));
  }

  GEOKOS_INLINE static Slab of(const T& depth, const Exponential<T>& attenuation) {
    return {depth, attenuation.value, -attenuation.minus_one, -attenuation.minus_one / depth};
  }
  GEOKOS_INLINE static Slab of(const T& depth) { return of(depth, Exponential(exponent_of(depth))); }

  [[nodiscard]] GEOKOS_INLINE T upward(const T& top, const T& bottom) const {
    return fma(bottom - top, mean_passed - passed, absorbed * top);
  }
  [[nodiscard]] GEOKOS_INLINE T downward(const T& top, const T& bottom) const {
    return fma(bottom - top, 1 - mean_passed, absorbed * top);
  }
};

/// The transmittance, and the upward and downward radiances, as they stand on the way down from space.
template <class T>
struct RadianceSums {
  T transmittance = 1, upward = 0, downward;

  GEOKOS_INLINE explicit RadianceSums(const T& background) : downward(background) {}

  [[nodiscard]] GEOKOS_INLINE T transmittance_after(const Slab<T>& slab) const {
    return max(least_transmittance, transmittance * slab.passed);
  }

  GEOKOS_INLINE void cross(const Slab<T>& slab, const T& top, const T& bottom, const MaskOf<T>& emits_up,
                           const MaskOf<T>& emits_down) {
    upward = select(emits_up, fma(transmittance, slab.upward(top, bottom), upward), upward);
    // The floor keeps it from becoming subnormal, which is slow.
    downward = max(1e-30, fma(downward, slab.passed, select(emits_down, slab.downward(top, bottom), 0)));
    transmittance = transmittance_after(slab);
  }

  /// The radiance that a mirror-like surface, by emission and reflection, adds at the top of the atmosphere.
  [[nodiscard]] GEOKOS_INLINE T from_surface(const T& emissivity, const T& source) const {
    return transmittance * fma(emissivity, source - downward, downward);
  }
};

}  // namespace geokos::rtm
