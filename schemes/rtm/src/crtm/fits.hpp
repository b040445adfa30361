#pragma once
// CRTM's exponential fits. A layer's optical depth is its amount of the absorber times exp(y), where y is a sum of
// polynomials in z, each but the first times a variable. Their coefficients reach 1e12 and cancel, so this needs
// doubles.

#include "lines.hpp"

namespace geokos::rtm::crtm {

/// A fit's lines, which the derivatives keep.
namespace fit_line {
inline constexpr int y = 0;  ///< later the depth's derivative with respect to y, and last y's bar
inline constexpr int coefficient = 1;
inline constexpr int y_by_z = 2;  ///< y's derivative with respect to each of the fit's variables follows
}  // namespace fit_line

/// `order` is a number, or a type that fixes one.
template <bool Derivatives, class T, class Order>
GEOKOS_INLINE void add_fit_of_order(const Call& call, const Lanes<T>& lanes, const PackedFit& fit, int first_line,
                                    const Line<T>& depths, Order order) {
  constexpr int terms = PackedFit::terms;
  constexpr double limit = 20, greatest = 4.8e8;
  const double* const __restrict coefficients = call.model.fit_values + fit.first;
  const Line<T> zs = lanes.value(variable::z + fit.absorber),
                amounts = lanes.value(variable::layer_amount + fit.absorber);
  const Line<T> ys = lanes[first_line + fit_line::y];
  Line<T> variables[terms];
  GEOKOS_UNROLL for (int n = 0; n < terms; ++n) variables[n] = lanes.value(fit.variables[n]);
  const int layers = call.layers();
  GEOKOS_NO_UNROLL for (int l = 0; l < layers; ++l) {
    const T z = zs[l];
    T values[terms], slopes[terms];
    GEOKOS_UNROLL for (int n = 0; n < terms; ++n) {
      slopes[n] = coefficients[n];
      values[n] = fma(slopes[n], z, coefficients[terms + n]);
    }
    for (int power = 2; power <= order; ++power) {
      GEOKOS_UNROLL for (int n = 0; n < terms; ++n) {
        if constexpr (Derivatives) slopes[n] = fma(slopes[n], z, values[n]);
        values[n] = fma(values[n], z, coefficients[power * terms + n]);
      }
    }
    const auto add_up = [&](const T(&polynomials)[terms]) {
      T even = polynomials[0], odd = polynomials[1] * variables[1][l];
      GEOKOS_UNROLL for (int n = 2; n < terms; ++n) {
        T& sum = n % 2 == 0 ? even : odd;
        sum = fma(polynomials[n], variables[n][l], sum);
      }
      return even + odd;
    };
    const T y = add_up(values);
    if constexpr (Derivatives) {
      lanes[first_line + fit_line::y_by_z][l] = add_up(slopes);
      GEOKOS_UNROLL for (int n = 1; n < terms; ++n) lanes[first_line + fit_line::y_by_z + n][l] = values[n];
    }
    const T coefficient = select(y < -limit, 0, select(y > limit, greatest, exp_unchecked(y)));
    depths[l] = fma(amounts[l], coefficient, depths[l]);
    if constexpr (Derivatives) {
      lanes[first_line + fit_line::coefficient][l] = coefficient;
      ys[l] = select(y > limit, 0, amounts[l] * coefficient);
    }
  }
}

/// Adds a fit's optical depths to `depths`. Most fits have one of two orders.
template <bool Derivatives, class T>
GEOKOS_OUTLINE void add_fit(const Call& call, const Lanes<T> lanes, const PackedFit fit, int first_line,
                            const Line<T> depths) {
  const auto add = [&](auto order) { add_fit_of_order<Derivatives>(call, lanes, fit, first_line, depths, order); };
  if constexpr (T::size > 1) {
    if (fit.order == 2) return add(std::integral_constant<int, 2>());
    if (fit.order == 10) return add(std::integral_constant<int, 10>());
  }
  add(fit.order);
}

}  // namespace geokos::rtm::crtm
