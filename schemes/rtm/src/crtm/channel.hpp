#pragma once
// One channel, from the variables to its results, and back to the bars of its optical depths. The three products then
// use the same terms: the tangent linear times changes, the adjoint summed over channels, and the Jacobian one by one.

#include "fits.hpp"
#include "radiance.hpp"

namespace geokos::rtm::crtm {

template <class T>
class ChannelPass {
 public:
  /// For the tile's channel `c`.
  GEOKOS_INLINE ChannelPass(const Call& call, const Lanes<T>& lanes, const Tile& tile, int c)
      : call_(call),
        lanes_(lanes),
        channel_(tile.first + c),
        packed_(call.model.packed_channels[channel_]),
        layers_(call.layers()),
        first_line_(call.plan.own + c * call.plan.for_own),
        in_tile_(call.plan.tile + c * call.plan.for_channel),
        depths_(lanes[call.model.is_odps() ? in_tile_ : first_line_ + own::depth]),
        bars_(call, lanes, first_line_ + own::bars) {}

  template <bool Derivatives>
  GEOKOS_INLINE void run() const {
    find_thicknesses<Derivatives>();
    Radiance<T, Derivatives> radiance(call_, lanes_, channel_, first_line_);
    radiance.run();
    if constexpr (Derivatives) {
      radiance.ascend(call_.product == Product::adjoint ? lanes_.read(call_.weights, channel_) : T(1), bars_);
      find_depth_bars();
      lanes_.write(call_.derivatives[static_cast<int>(Input::emissivity)], bars_.single(Input::emissivity), channel_);
      if (call_.product == Product::tangent_linear) give_change();
      if (call_.product == Product::jacobian) give_jacobian();
    }
  }

  /// Adds the channel's bars to the adjoint's sums, on the lines' places from `first` to before `end`.
  GEOKOS_INLINE void add_to_sums(int first, int end) const {
    const Linear<T> sums(call_, lanes_, call_.plan.linear);
    const auto add = [&](int size, const Line<T>& from, const Line<T>& to) {
      for (int i = first; i < (end < size ? end : size); ++i) to[i] += from[i];
    };
    add(static_cast<int>(variable_count), bars_.singles(), sums.singles());
    add(call_.column_layers(), kept(own::temperature_bar), lanes_[line::spare]);
    if (call_.wants(Input::cloud_liquid_water)) add(call_.column_layers(), bars_.liquid(), sums.liquid());
    for_each_term([&](int v, const Line<T>& bars, const Line<T>& factors) {
      add_products(first, end < layers_ ? end : layers_, bars, factors, sums[v]);
    });
  }

 private:
  /// ODPS clips a layer's optical depth to this.
  static constexpr double greatest_depth = 20;

  [[nodiscard]] GEOKOS_INLINE Line<T> kept(int line) const { return lanes_[first_line_ + line]; }
  [[nodiscard]] GEOKOS_INLINE int fit_lines(int fit) const {
    return first_line_ + own::fits + (fit - packed_.first_fit) * own::fit_lines;
  }

  GEOKOS_INLINE static void add_products(int first, int end, const Line<T> a, const Line<T> b, const Line<T> sums) {
    GEOKOS_UNROLL_TWICE for (int l = first; l < end; ++l) sums[l] = fma(a[l], b[l], sums[l]);
  }

  template <bool Derivatives>
  GEOKOS_INLINE void find_thicknesses() const {
    const bool is_odps = call_.model.is_odps();
    if (!is_odps) depths_.fill(layers_, 0);
    for (int fit = packed_.first_fit; fit < packed_.end_fit; ++fit)
      add_fit<Derivatives>(call_, lanes_, call_.model.fits[fit], fit_lines(Derivatives ? fit : packed_.first_fit),
                           depths_);
    const Line<T> thicknesses = kept(own::thickness), clipped = kept(own::depth);
    if (is_odps) {
      const Band<T> band = lanes_.to_caller(call_);
      GEOKOS_NO_UNROLL for (int l = 0; l < layers_; ++l) clipped[l] = clamp(depths_[l], 0, greatest_depth);
      GEOKOS_NO_UNROLL for (int i = 0; i < call_.levels; ++i) thicknesses[i] = band.row_times(i, clipped);
    } else {
      const T stretch = lanes_.single(scene::stretch);
      GEOKOS_NO_UNROLL for (int i = 0; i < layers_; ++i) thicknesses[i] = stretch * depths_[i];
    }
  }

  /// Replaces the depths by their bars, and each fit's y by its bar.
  GEOKOS_INLINE void find_depth_bars() const {
    const Line<T> thickness_bars = kept(own::thickness), clipped = kept(own::depth), sums = kept(own::passed);
    if (call_.model.is_odps()) {
      if (call_.wants(Input::surface_pressure)) {
        bars_.single(Input::surface_pressure) += dot(call_.levels, lanes_[line::is_lowest], thickness_bars) *
                                                 dot(layers_, lanes_[line::share_by_surface], clipped);
      }
      const Band<T> band = lanes_.to_caller(call_);
      sums.fill(layers_, 0);
      GEOKOS_NO_UNROLL for (int i = 0; i < call_.levels; ++i) band.add_row(i, thickness_bars[i], sums);
      GEOKOS_NO_UNROLL for (int l = 0; l < layers_; ++l) depths_[l] = select(clipped[l] == depths_[l], sums[l], 0);
    } else {
      const T stretch = lanes_.single(scene::stretch);
      GEOKOS_NO_UNROLL for (int l = 0; l < layers_; ++l) depths_[l] = stretch * thickness_bars[l];
    }
    for (int fit = packed_.first_fit; fit < packed_.end_fit; ++fit) {
      const Line<T> ys = lanes_[fit_lines(fit) + fit_line::y];
      GEOKOS_NO_UNROLL for (int l = 0; l < layers_; ++l) ys[l] *= depths_[l];
    }
  }

  /// visit(variable, bars, factors) for each live variable of each fit. The variable's bar gains their product.
  template <class Visit>
  GEOKOS_INLINE void for_each_term(const Visit& visit) const {
    for (int n = packed_.first_fit; n < packed_.end_fit; ++n) {
      const PackedFit& fit = call_.model.fits[n];
      const int first = fit_lines(n);
      GEOKOS_NO_UNROLL for (int term = -1; term < fit.used_terms; ++term) {
        const int v = term < 0    ? variable::layer_amount + fit.absorber
                      : term == 0 ? variable::z + fit.absorber
                                  : fit.variables[term];
        if (call_.live[v])
          visit(v, term < 0 ? depths_ : lanes_[first + fit_line::y], lanes_[first + fit_line::y_by_z + term]);
      }
    }
  }

  /// In two chains, which a processor overlaps. Zeros at the end change no bit.
  [[nodiscard]] GEOKOS_INLINE static T dot(int count, const Line<T> a, const Line<T> b) {
    T even = 0, odd = 0;
    GEOKOS_NO_UNROLL for (int i = 0; i + 1 < count; i += 2) {
      even = fma(a[i], b[i], even);
      odd = fma(a[i + 1], b[i + 1], odd);
    }
    return (count % 2 == 1 ? fma(a[count - 1], b[count - 1], even) : even) + odd;
  }

  GEOKOS_INLINE void give_change() const {
    const Linear<T> changes(call_, lanes_, call_.plan.linear);
    const Line<T> sums = kept(own::passed);
    sums.fill(layers_, 0);
    for_each_term([&](int v, const Line<T>& bars, const Line<T>& factors) {
      const Line<T> own = changes[v];
      GEOKOS_UNROLL_TWICE for (int l = 0; l < layers_; ++l) sums[l] = fma(bars[l] * factors[l], own[l], sums[l]);
    });
    T change = call_.model.is_odps() ? dot(layers_, depths_, lanes_[in_tile_ + 1]) : T(0);
    GEOKOS_NO_UNROLL for (int l = 0; l < layers_; ++l) change += sums[l];
    change += dot(static_cast<int>(variable_count), bars_.singles(), changes.singles());
    change +=
        bars_.single(Input::emissivity) * lanes_.read(call_.increments[static_cast<int>(Input::emissivity)], channel_);
    if (call_.live[quantity::temperature])
      change += dot(call_.column_layers(), kept(own::temperature_bar), changes.given(quantity::temperature));
    if (call_.wants(Input::cloud_liquid_water)) change += dot(call_.column_layers(), bars_.liquid(), changes.liquid());
    lanes_.write(call_.change, change, channel_);
  }

  /// No variable follows from z, a product or a mean. So their bars go straight to their sources, and need no lines.
  GEOKOS_INLINE void give_jacobian() const {
    bars_.clear(packed_.variables, variable::z);
    for_each_term([&](int v, const Line<T> bars, const Line<T> factors) {
      if (v < variable::z) return add_products(0, layers_, bars, factors, bars_[v]);
      bars_.pull_back(v, [=](int l) { return bars[l] * factors[l]; });
    });
    for (int v = 0; call_.model.is_odps() && v < variable::end_of_sums; ++v) {
      if (call_.live[v] && call_.model.blocks[channel_ / block_width].variables[v])
        add_products(0, layers_, depths_, lanes_[in_tile_ + 1 + call_.model.of_predictors.place_of(v)], bars_[v]);
    }
    bars_.give_derivatives(packed_.variables, variable::z, kept(own::temperature_bar), channel_);
  }

  const Call& call_;
  const Lanes<T>& lanes_;
  int channel_;
  const PackedChannel& packed_;
  int layers_, first_line_, in_tile_;
  Line<T> depths_;
  Linear<T> bars_;
};

}  // namespace geokos::rtm::crtm
