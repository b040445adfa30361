#pragma once
// The variables of CRTM's regressions. For derivatives, each also leaves the factors of its Derivation, in the order of
// its sources. The tangent linear, the adjoint and the Jacobians all work from those.

#include "../constants.hpp"
#include "lines.hpp"

namespace geokos::rtm::crtm {

template <class T>
class Variable {
 public:
  GEOKOS_INLINE Variable(const Call& call, const Lanes<T>& lanes, int v)
      : call_(call),
        lanes_(lanes),
        v_(v),
        layers_(call.layers()),
        first_factor_(call.plan.factors + call.model.derivations[v].first_factor),
        is_live_(call.live[v]),
        values_(lanes.value(v)) {}

  GEOKOS_INLINE void find() const {
    using namespace variable;  // NOLINT(google-build-using-namespace)
    if (v_ == secant) return find_secants();
    if (v_ < end_of_sums) return find_sums();
    if (v_ < amount) return find_layer_amounts(v_ - layer_amount);
    if (v_ < z) return find_amounts(v_ - amount);
    if (v_ < first_product) return find_z(v_ - z);
    if (v_ < first_mean) return find_products(v_ == water_over_t2 ? 11 : v_ - first_product + 2);
    find_means((v_ - first_mean) / 6, (v_ - first_mean) % 6 / 2 + 1, (v_ - first_mean) % 2 == 0);
  }

 private:
  GEOKOS_INLINE void keep(int factor, int l, const T& value) const {
    if (is_live_) lanes_[first_factor_ + factor][l] = value;
  }
  [[nodiscard]] GEOKOS_INLINE T pressure(int l) const {
    return call_.model.is_odps() ? T(call_.model.row(climate::pressure)[l]) : lanes_[line::pressure][l];
  }
  /// The amount of an absorber above the first layer. Only that of dry air, which is a pressure, has one.
  [[nodiscard]] GEOKOS_INLINE T amount_at_top(int absorber) const {
    return absorber == 1 ? lanes_.single(scene::secant) * lanes_[line::interface][0] : T(0);
  }

  /// Over a round Earth, with the reference profile's heights, shifted to meet the surface.
  GEOKOS_INLINE void find_secants() const {
    constexpr double radius = 6370;
    const double *const nodes = call_.model.row(climate::log_interface), *const heights =
                                                                             call_.model.row(climate::height);
    const T surface = lanes_[line::log_interface][call_.levels];
    T slope = 0, height = 0;
    for (int l = 0; l < layers_; ++l) {
      const double own = (heights[l + 1] - heights[l]) / (nodes[l + 1] - nodes[l]);
      const auto is_reached = surface > nodes[l] || MaskOf<T>(l == 0);
      slope = select(is_reached, own, slope);
      height = select(is_reached, fma(surface - nodes[l], own, heights[l]), height);
    }
    const T ground = radius + lanes_.single(scene::altitude), impact = ground * lanes_.single(scene::sine);
    const T height_by_surface = slope / (100 * lanes_.single(scene::surface_pressure));
    for (int l = 0; l < layers_; ++l) {
      const T inverse_radius = 1 / (ground - height + heights[l + 1]), sine = impact * inverse_radius;
      const T secant = 1 / sqrt(fma(-sine, sine, 1));
      values_[l] = secant;
      keep(0, l, square(secant * sine) * secant * inverse_radius * height_by_surface);
    }
  }

  GEOKOS_INLINE void find_sums() const {
    const Line<T> source = lanes_.value(source_of_sum(v_)), temperature = lanes_.value(quantity::temperature);
    T total = 0;
    for (int l = 0; l < layers_; ++l) {
      const double weight = v_ == variable::tu ? 1 : call_.model.row(climate::weight)[l];
      const T factor = v_ < variable::wt ? T(weight) : weight * temperature[l];
      values_[l] = total = fma(factor, source[l], total);
      keep(0, l, factor);
      if (v_ >= variable::wt) keep(1, l, weight * source[l]);
    }
  }

  GEOKOS_INLINE void find_layer_amounts(int absorber) const {
    const bool is_odps = call_.model.is_odps();
    const double* const interfaces = is_odps ? call_.model.row(climate::interface) : nullptr;
    const double scale = absorber == 1 ? 1 : 1 / (100 * standard_gravity);
    for (int l = 0; l < layers_; ++l) {
      const T secant = is_odps ? lanes_.value(variable::secant)[l] : lanes_.single(scene::secant);
      const T thickness =
          is_odps ? T(interfaces[l + 1] - interfaces[l]) : lanes_[line::interface][l + 1] - lanes_[line::interface][l];
      const T density =
          absorber == 1 ? T(1) : scale * lanes_.value(absorber == 0 ? quantity::water : quantity::ozone)[l];
      values_[l] = secant * density * thickness;
      keep(0, l, density * (is_odps ? thickness : secant * lanes_[line::is_lowest][l] * 0.01));
      if (absorber != 1) keep(1, l, secant * scale * thickness);
    }
  }

  GEOKOS_INLINE void find_amounts(int absorber) const {
    T total = amount_at_top(absorber);
    for (int l = 0; l < layers_; ++l) {
      values_[l] = total += lanes_.value(variable::layer_amount + absorber)[l];
      keep(0, l, 1);
    }
  }

  GEOKOS_INLINE void find_z(int absorber) const {
    const double scale = call_.model.alphas[absorber][0], unit = call_.model.alphas[absorber][1];
    T above = amount_at_top(absorber);
    for (int l = 0; l < layers_; ++l) {
      const T below = lanes_.value(variable::amount + absorber)[l];
      const T shifted = 0.5 * (above + below) - call_.model.alphas[absorber][2];
      values_[l] = log(shifted * (1 / unit)) * (1 / scale);
      above = below;
      if (!is_live_) continue;
      const T slope = 1 / (scale * shifted);
      keep(0, l, slope);
      keep(1, l, -0.5 * slope);
    }
  }

  /// `number` is CRTM's.
  GEOKOS_INLINE void find_products(int number) const {
    const int of_temperature = number == 5 || number == 7 ? 1 : number == 3 || number == 6 || number == 8 ? 2 : 0;
    for (int l = 0; l < layers_; ++l) {
      const T t = lanes_.value(quantity::temperature)[l], p = pressure(l);
      if (number == 11) {
        const T inverse = 1 / t;
        values_[l] = lanes_.value(quantity::water)[l] * square(inverse);
        keep(0, l, -2 * values_[l] * inverse);
        keep(1, l, square(inverse));
        continue;
      }
      const T factor = number == 9                                 ? sqrt(sqrt(p))
                       : number == 3                               ? T(1)
                       : number == 2 || number == 5 || number == 6 ? p
                                                                   : p * p;
      values_[l] = of_temperature == 0 ? factor : of_temperature == 1 ? t * factor : t * t * factor;
      if (of_temperature > 0) keep(0, l, of_temperature == 1 ? factor : 2 * t * factor);
    }
  }

  /// The mean of T or p over the amount a above each interface, weighted by a^(power - 1). A layer takes the mean of
  /// its two interfaces. Its sources are the layer's amount, the amount down to its bottom, and the temperature.
  GEOKOS_INLINE void find_means(int absorber, int power, bool is_of_temperature) const {
    const int sources = is_of_temperature ? 3 : 2;
    const double scale = power == 3 ? 0.75 : 0.5;
    T above = amount_at_top(absorber), total = 0;
    T upper_mean = 0, upper_norm = 0, upper_by_amount = 0;
    for (int l = 0; l < layers_; ++l) {
      const T own = lanes_.value(variable::layer_amount + absorber)[l],
              below = lanes_.value(variable::amount + absorber)[l];
      const T value = is_of_temperature ? lanes_.value(quantity::temperature)[l] : pressure(l);
      const T weight = power == 1 ? T(1) : power == 2 ? above + below : fma(above, above, below * below);
      const T inverse = 1 / below, norm = scale * (power == 1   ? inverse
                                                   : power == 2 ? square(inverse)
                                                                : square(inverse) * inverse);
      total = fma(value * weight, own, total);
      const T mean = total * norm, by_amount = -power * mean * inverse;
      values_[l] = upper_mean + mean;
      if (is_live_) {
        const T by_above = power == 3 ? 2 * above : T(power - 1), by_below = power == 3 ? 2 * below : T(power - 1);
        const auto keep_source = [&](int n, const T& passed, const T& direct) {
          keep(n, l, fma(passed, norm, direct));
          keep(sources + n, l, passed);
        };
        keep_source(0, value * (weight - own * by_above), -upper_by_amount);
        keep_source(1, value * own * (by_above + by_below), upper_by_amount + by_amount);
        if (is_of_temperature) keep_source(2, weight * own, 0);
        keep(2 * sources, l, upper_norm + norm);
      }
      above = below, upper_mean = mean, upper_norm = norm, upper_by_amount = by_amount;
    }
  }

  const Call& call_;
  const Lanes<T>& lanes_;
  int v_, layers_, first_factor_;
  bool is_live_;
  Line<T> values_;
};

}  // namespace geokos::rtm::crtm
