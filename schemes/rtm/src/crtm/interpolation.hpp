#pragma once
// ODPS's two interpolations, both in y = ln p: the profile to the file's layers, and the optical depths back.

#include "lines.hpp"

namespace geokos::rtm::crtm {

/// The weights of a layer of the file: the mean of the profile under a triangle, by the trapezoidal rule, over the
/// range of the caller's levels alone.
template <class T>
class Triangle {
 public:
  /// `middles` has the file's layer at 0, and its neighbours. `last` is the caller's lowest level.
  GEOKOS_INLINE Triangle(const double* middles, const T& last)
      : top_(middles[-1]),
        peak_(min(middles[0], last)),
        bottom_(min(middles[1], last)),
        rise_(select(peak_ > top_, 1 / (peak_ - top_), 0)),
        fall_(select(bottom_ > peak_, 1 / (bottom_ - peak_), 0)) {}

  [[nodiscard]] GEOKOS_INLINE MaskOf<T> is_beyond() const { return top_ >= bottom_; }
  [[nodiscard]] GEOKOS_INLINE bool lies_below(const T& y) const { return all(y <= top_ || is_beyond()); }
  [[nodiscard]] GEOKOS_INLINE bool reaches_below(const T& y) const { return any(y < bottom_ && !is_beyond()); }

  /// Twice its area between two levels. `to_lower` is the part of that which goes to the lower one.
  GEOKOS_INLINE T area_between(const T& upper, const T& lower, const T& inverse_spacing, T& to_lower) const {
    T area = 0, moment = 0;
    const auto add_side = [&](const T& from, const T& to, const T& foot, const T& slope) {
      const T a = max(upper, from), b = min(lower, to), scale = max(b - a, 0) * slope;
      const T at_a = (a - foot) * scale, at_b = (b - foot) * scale;
      area += at_a + at_b;
      moment += fma(at_a, a - upper, at_b * (b - upper));
    };
    add_side(top_, peak_, top_, rise_);
    add_side(peak_, bottom_, bottom_, -fall_);
    to_lower = moment * inverse_spacing;
    return area;
  }

 private:
  T top_, peak_, bottom_, rise_, fall_;
};

/// A layer of the file that lies below all of the caller's levels has no weights, and is marked in `is_beyond`.
template <class T>
GEOKOS_INLINE void weigh_to_file(const Call& call, const Lanes<T>& lanes) {
  const int last = call.levels - 1;
  const Line<T> y = lanes[line::log_pressure], inverse_spacings = lanes[line::spare];
  for (int k = 0; k < last; ++k) inverse_spacings[k] = select(y[k + 1] > y[k], 1 / (y[k + 1] - y[k]), 0);
  const Band<T> band = lanes.to_file(call);
  for (int l = 0, first = 0, used = 0; l < call.model.layers; ++l) {
    const Triangle<T> triangle(call.model.row(climate::log_pressure) + l, y[last]);
    while (first < last && triangle.lies_below(y[first + 1])) ++first;
    int end = first;
    while (end < last && triangle.reaches_below(y[end])) ++end;
    const Line<T> weights = band.lay_out(l, first, end - first + 1, used);
    T total = 0, from_above = 0;
    GEOKOS_NO_UNROLL for (int k = first; k < end; ++k) {
      T to_lower;
      const T area = triangle.area_between(y[k], y[k + 1], inverse_spacings[k], to_lower);
      weights[k - first] = from_above + (area - to_lower);
      total += area;
      from_above = to_lower;
    }
    weights[end - first] = from_above;
    const T scale = select(total > 0, 1 / total, 0);
    GEOKOS_NO_UNROLL for (int k = 0; k <= end - first; ++k) weights[k] *= scale;
    weights[0] = select(total > 0 || triangle.is_beyond(), weights[0], 1);  // it is above them all
    lanes[line::is_beyond][l] = select(triangle.is_beyond(), 1, 0);
  }
}

/// The optical depth from the top is linear in y. So a layer of the caller takes a share of each of the file's.
template <class T>
GEOKOS_INLINE void weigh_to_caller(const Call& call, const Lanes<T>& lanes) {
  const int layers = call.model.layers;
  const double* const nodes = call.model.row(climate::log_interface);
  const Line<T> y = lanes[line::log_interface], scales = lanes[line::spare];
  for (int i = 0; i <= call.levels; ++i) y[i] = log_unchecked(max(lanes[line::interface][i], 1e-30));
  const T surface = y[call.levels];
  for (int l = 0; l < layers; ++l) scales[l] = lanes.single(scene::stretch) * (1 / (nodes[l + 1] - nodes[l]));
  for (int l = 0; call.wants(Input::surface_pressure) && l < layers; ++l) {
    lanes[line::share_by_surface][l] = select(surface > nodes[l] && surface <= nodes[l + 1],
                                              scales[l] / (100 * lanes.single(scene::surface_pressure)), 0);
  }
  const Band<T> band = lanes.to_caller(call);
  for (int i = 0, first = 0, used = 0; i < call.levels; ++i) {
    const auto is_empty = y[i] >= surface;
    while (first < layers && all(y[i] >= nodes[first + 1] || is_empty)) ++first;
    int end = first;
    while (end < layers && any(y[i + 1] > nodes[end] && !is_empty)) ++end;
    const Line<T> weights = band.lay_out(i, first, end - first, used);
    GEOKOS_NO_UNROLL for (int l = first; l < end; ++l) weights[l - first] =
        max(min(y[i + 1], nodes[l + 1]) - max(y[i], nodes[l]), 0) * scales[l];
  }
}

/// The caller's empty layers must repeat the lowest one's value.
template <class T>
GEOKOS_INLINE void interpolate(const Call& call, const Lanes<T>& lanes, const Line<T>& given, const Line<T>& found) {
  const Band<T> band = lanes.to_file(call);
  const Line<T> is_beyond = lanes[line::is_beyond];
  const T lowest = given[call.levels - 1];
  GEOKOS_NO_UNROLL for (int l = 0; l < call.model.layers; ++l) found[l] =
      fma(is_beyond[l], lowest, band.row_times(l, given));
}

/// Puts a quantity on the regression's layers, and holds a gas against the regression's limits.
template <class T>
GEOKOS_INLINE void to_regression(const Call& call, const Lanes<T>& lanes, int q) {
  const Model& model = call.model;
  const Line<T> values = lanes.value(q), given = lanes[line::given + q];
  if (!model.is_odps() || !call.varies(q)) {
    for (int l = 0; l < call.layers(); ++l)
      values[l] = model.is_odps() ? T(model.row(climate::reference + q)[l]) : given[l];
    return;
  }
  interpolate(call, lanes, given, values);
  if (q == quantity::temperature) return;
  MaskOf<T> is_outside(false);
  for (int l = 0; l < model.layers; ++l) {
    const T within = clamp(values[l], model.row(climate::least + q)[l], model.row(climate::greatest + q)[l]);
    is_outside =
        is_outside || (within != values[l] && lanes.single(scene::surface_pressure) > model.row(climate::interface)[l]);
    if (!model.clips) continue;
    lanes[line::unclipped + q][l] = select(within == values[l], 1, 0);
    values[l] = within;
  }
  is_outside = is_outside && lanes.single(scene::failed) == 0;
  for (int lane = 0; lane < lanes.count; ++lane) {
    if (is_outside[lane]) call.status(lanes.first + lane).outside_limits = true;
  }
}

}  // namespace geokos::rtm::crtm
