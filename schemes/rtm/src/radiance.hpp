#pragma once
// From the optical depths of one profile to its radiances, as in RTTOV, in one pass down the column; and back up for
// the derivatives. The radiance is the sum of the layers' emission and the surface's (transfer.hpp has the equations).

#include "surface.hpp"
#include "tile.hpp"
#include "transfer.hpp"

namespace geokos::rtm {

/// Fills the rows `thicknesses`. The last is of what lies above the caller's levels.
template <class T>
GEOKOS_OUTLINE void find_thicknesses(const Call& call, const Record& record, const Tile<T> tile) {
  const Band layers = record->operators.to_layers;
  const T gamma = call.model.spectral<T>(spectrum::gamma, tile.channel);
  for (int layer = 0, end = call.levels; layer < end; ++layer) {
    const auto [first, count, start] = layers.rows[layer];
    T total = 0;
    const auto* depth = tile.at(tile.rows.depths + first);
    GEOKOS_NO_UNROLL for (const double* weight = layers.weights + start, * const last = weight + count; weight != last;
                          ++weight) {
      total = fma(*weight, T::load(depth), total);
      depth += tile.width();
    }
    tile.set(tile.rows.thicknesses + layer, total * gamma);
  }
}

/// The transpose, with that of the depths' floor at 0. It replaces the rows `depths` by their bars.
template <class T>
GEOKOS_OUTLINE void spread_thicknesses(const Call& call, const Record& record, const Tile<T> tile) {
  const Band layers = record->operators.to_layers;
  const T gamma = call.model.spectral<T>(spectrum::gamma, tile.channel);
  const int sums = tile.rows.layers_bar, depths = call.model.layers();  // those rows are still free
  for (int l = 0; l < depths; ++l) tile.set(sums + l, 0);
  for (int layer = record->surface_layer; layer >= 0; --layer) {
    const auto [first, count, start] = layers.rows[layer];
    const T scaled = tile[tile.rows.thicknesses + layer] * gamma;
    GEOKOS_NO_UNROLL for (int k = 0; k < count; ++k) tile.add(sums + first + k, layers.weights[start + k], scaled);
  }
  for (int l = 0; l < depths; ++l)
    tile.set(tile.rows.depths + l, select(tile[tile.rows.depths + l] > 0, tile[sums + l], 0));
}

/// For one register of channels. It `Keeps` what the way back up needs.
template <class T, bool Keeps>
class Radiance {
 public:
  /// `descent` is where the tile's rows of that name begin.
  GEOKOS_INLINE Radiance(const Call& call, const Record& record, const Tile<T>& tile, std::size_t profile,
                         typename T::Real* descent)
      : call_(call),
        record_(record),
        tile_(tile),
        profile_(profile),
        descent_(descent),
        temperatures_(record[row::given]),
        inverse_temperatures_(record[row::inverse_temperature]),
        is_microwave_(call.model.is_microwave),
        tests_(call.model.switches.transmittance_test),
        corrected_(call.model.band_corrected),
        has_grey_cloud_(call[Input::cloud_top_pressure]),
        planck_(spectral(spectrum::planck_temperature)),
        offset_(spectral(spectrum::band_offset)),
        slope_(spectral(spectrum::band_slope)),
        beam_(spectral(spectrum::background)) {}

  GEOKOS_INLINE void descend() {
    const int full = record_->full_layers;
    T top = source_at(0);
    for (int first = 0; first < full; first += block)
      cross_block(first, full - first < block ? full - first : block, top);
    // The depth to space counts only up to `opaque_depth`, and the surface takes its share of what is left.
    const T whole = thickness(record_->surface_layer);
    const T left = max(0, opaque_depth + log(beam_.transmittance));
    is_capped_ = whole > left;
    whole_depth_ = select(is_capped_, left, whole);
    partial_depth_ = record_->partial_share * whole_depth_;
    air_ = planck(exponent(record_->air_temperature));
    cross(full, Slab<T>::of(partial_depth_), top, air_, beam_);
    leaving_ = {{tile_.read(call_[Input::emissivity], profile_), 0}, planck(skin_exponent()), beam_.downward};
    if (call_.surface.has_sea) {
      T scene[ground::count];
      GEOKOS_UNROLL for (int n = 0; n < ground::count; ++n) scene[n] = record_->ground[n];
      add_sea(call_.surface, scene, SeaRows<T, 1>{call_.surface.channels, tile_.channel}, -log(beam_.transmittance),
              leaving_.optics);
    }
    radiance_ = clear_ = beam_.upward + beam_.transmittance * leaving_.radiance();
    exponent_ = planck_exponent(radiance_);
  }

  /// Of the radiance so far.
  [[nodiscard]] GEOKOS_INLINE T temperature() const { return (planck_ / exponent_ - offset_) / slope_; }

  /// A second pass down the column, for the radiances of a black cloud at each node.
  GEOKOS_INLINE void add_grey_cloud() {
    const int full = record_->full_layers, upper = has_grey_cloud_ ? record_->cloud.upper_node : -2;
    const Strided<double>& overcast = call_[Result::overcast_radiance];
    RadianceSums<T> beam(0);
    T top = source_at(0);
    GEOKOS_NO_UNROLL for (int node = 0; node <= full + 1; ++node) {
      const T radiance = fma(beam.transmittance, top, beam.upward);
      if (node <= full) tile_.write(overcast, profile_, radiance * spectral(spectrum::radiance_scale), node);
      if (node == upper) overcast_ = radiance;
      if (node == upper + 1) overcast_rise_ = radiance - overcast_;
      if (node > full) break;
      const Slab<T> slab = Slab<T>::of(node < full ? thickness(node) : partial_depth_);
      const T bottom = node < full ? source_at(node + 1) : air_;
      const Emission emits = emission(slab, beam.transmittance);
      beam.cross(slab, top, bottom, emits.up, emits.down);
      top = bottom;
    }
    for (int i = full + 1; overcast && i < call_.levels; ++i) tile_.write(overcast, profile_, NAN, i);
    if (!has_grey_cloud_) return;
    overcast_ = fma(record_->cloud.lower_share, overcast_rise_, overcast_);
    radiance_ = fma(record_->cloud.fraction, overcast_ - clear_, clear_);
    exponent_ = planck_exponent(radiance_);
  }

  GEOKOS_INLINE void report() const {
    const T temperature = this->temperature();
    tile_.write(call_[Result::surface_emissivity], profile_, leaving_.optics.emissivity.value);
    tile_.write(call_[Result::surface_reflectivity], profile_, leaving_.reflectivity());
    // In double, so that single precision does not round the observations.
    for (int lane = 0; call_[Result::departure] && lane < T::size && lane < tile_.count; ++lane) {
      call_[Result::departure](profile_, tile_.channel + lane) =
          call_[Input::observed_brightness_temperature](profile_, tile_.channel + lane) - temperature[lane];
    }
    tile_.write(call_[Result::brightness_temperature], profile_, temperature);
    tile_.write(call_[Result::radiance], profile_, radiance_ * spectral(spectrum::radiance_scale));
    tile_.write(call_[Result::surface_transmittance], profile_, beam_.transmittance);
    tile_.write_rows(call_[Result::layer_optical_depth], profile_, tile_.rows.depths, call_.model.layers());
    // Threads that write to one status write the same values. The padding repeats a channel, so it may take part.
    if (any(thickness(call_.levels - 1) > low_top_depth)) call_.status(profile_).low_top = true;
    if (!all(is_finite(temperature))) call_.status(profile_).fault = Fault::no_finite_result;
    const Strided<double>& transmittances = call_[Result::transmittance];
    RadianceSums<T> beam(0);
    for (int i = 0; transmittances && i < call_.levels; ++i) {
      if (i > 0) beam.transmittance = beam.transmittance_after(Slab<T>::of(thickness(i - 1)));
      tile_.write(transmittances, profile_, beam.transmittance, i);
    }
  }

  /// Fills the rows `surface_bar` and `temperature_bar`, and replaces the `thicknesses` down to the surface by their
  /// bars. The adjoint's are times the channels' weights.
  GEOKOS_INLINE void ascend() const {
    const ScratchRows& rows = tile_.rows;
    const auto set = [&](Input input, const T& bar) { tile_.set(rows.single_bar(input), bar); };
    for (int n = 0; n < ScratchRows::singles; ++n) tile_.set(rows.surface_bar + n, 0);
    const int full = record_->full_layers;
    for (int i = full + 1; i < call_.levels; ++i) tile_.set(rows.temperature_bar + i, 0);
    const T weight = call_.product == Product::adjoint ? tile_.read(call_.weights, profile_) : T(1);
    const T radiance_bar = weight / planck_slope(radiance_, exponent_);
    const GreyCloud cloud = has_grey_cloud_ ? record_->cloud : GreyCloud{-2, 0, 0, 0, 0};
    const T cloud_bar = radiance_bar * cloud.fraction, clear_bar = radiance_bar - cloud_bar;
    const T surface_bar = clear_bar * beam_.transmittance;
    set(Input::emissivity, surface_bar * (leaving_.skin - leaving_.sky) * record_->ground[ground::land]);
    set(Input::skin_temperature,
        fma(surface_bar, leaving_.slope(by::skin_temperature),
            surface_bar * leaving_.optics.emissivity.value * planck_slope(leaving_.skin, skin_exponent())));
    set(Input::surface_eastward_wind, surface_bar * leaving_.slope(by::eastward_wind));
    set(Input::surface_northward_wind, surface_bar * leaving_.slope(by::northward_wind));
    set(Input::effective_cloud_fraction, radiance_bar * (overcast_ - clear_));
    set(Input::cloud_top_pressure, cloud_bar * overcast_rise_ * cloud.share_by_top);
    // A reflection that is below rounding would go on to be subnormal.
    Ascent up{clear_bar, clear_bar * (beam_.transmittance * (leaving_.radiance() - leaving_.slope(by::depth))),
              select(beam_.transmittance > 1e-16, surface_bar * leaving_.reflectivity(), 0), air_, 0};
    const auto pass_node = [&](int node) {
      if (node != cloud.upper_node && node != cloud.upper_node + 1) return;
      const T bar = cloud_bar * (node == cloud.upper_node ? 1 - cloud.lower_share : cloud.lower_share);
      const T seen = bar * (node > full ? beam_.transmittance : kept(node, kept_transmittance));
      up.radiance_bar += bar;
      up.below = fma(seen, up.source, up.below);
      up.source_bar += seen;
    };

    T source_bar;
    pass_node(full + 1);
    const T depth_bar = cross_back(full, partial_depth_, up, source_bar),
            partial_bar = record_->partial_share * depth_bar;
    set(Input::surface_air_temperature, source_bar * planck_slope(air_, exponent(record_->air_temperature)));
    set(Input::surface_pressure, fma(depth_bar * record_->partial_share_by_surface, whole_depth_,
                                     cloud_bar * overcast_rise_ * cloud.share_by_surface));
    up.below += select(is_capped_, partial_bar, 0);
    const auto finish_level = [&](int i, const T& bar) {
      tile_.set(rows.temperature_bar + i, bar * planck_slope(kept(i, kept_top), exponent_at(i)));
    };
    // A CPU meanwhile fetches the memory to which the Jacobians will go.
    std::uintptr_t jacobians[quantity::count]{};
    int targets = 0;
    for (int q = 0; is_simd && q < quantity::count && call_.product == Product::jacobian && tile_.count > 0; ++q) {
      const Strided<double>& array = call_.derivatives[q];
      if (array && array.strides[1] == call_.levels)
        jacobians[targets++] = reinterpret_cast<std::uintptr_t>(
            &array(profile_, tile_.channel, array.strides[2] < 0 ? call_.levels - 1 : 0));
    }
    for (int end = full; end > 0; end -= block) {
      const int first = end > block ? end - block : 0;
      T source_bars[block];
      GEOKOS_NO_UNROLL for (int i = end - 1; i >= first; --i) {
        pass_node(i + 1);
        tile_.set(rows.thicknesses + i, cross_back(i, thickness(i), up, source_bars[i - first]));
        for (int n = 0; is_simd && n < targets; ++n)
          simd::prefetch(jacobians[n] + (full - i) * T::size * sizeof(double));
      }
      GEOKOS_NO_UNROLL for (int i = first; i < end; ++i) finish_level(i + 1, source_bars[i - first]);
    }
    pass_node(0);
    finish_level(0, up.source_bar);
    // Below the lowest level, the surface extends a layer that is also crossed in full.
    const int last = rows.thicknesses + record_->surface_layer;
    tile_.set(last, select(is_capped_, 0, partial_bar) + (record_->surface_layer < full ? tile_[last] : T(0)));
  }

 private:
  /// A processor overlaps the iterations of short loops, but not those of one long one. So it takes a block of layers
  /// through one step after another, and keeps each layer's Slab. A GPU would rather work that out again than load it.
  static constexpr bool is_simd = T::size > 1;
  static constexpr int block = is_simd ? 52 : 1;
  enum Kept : std::uint8_t {
    kept_top,
    kept_transmittance,
    kept_downward,
    kept_passed,
    kept_absorbed,
    kept_mean,
    kept_count
  };

  [[nodiscard]] GEOKOS_INLINE T& kept(int layer, Kept which) const {
    return reinterpret_cast<T*>(descent_)[is_simd ? layer * kept_count + which
                                                  : std::ptrdiff_t{layer * ScratchRows::kept + which} * tile_.width()];
  }

  /// What the reverse sweep carries upward: its values at the bottom of the next layer up.
  struct Ascent {
    T radiance_bar;
    T below;  ///< times radiance_bar: all that reaches space from there down
    T downward_bar, source, source_bar;
  };

  /// RTTOV's thresholds, which make the model jump slightly.
  struct Emission {
    MaskOf<T> up, down;
  };
  [[nodiscard]] GEOKOS_INLINE Emission emission(const Slab<T>& slab, const T& transmittance) const {
    auto up = slab.depth >= 1e-5;
    if (tests_) up = up && transmittance * slab.absorbed >= 1e-5;
    return {up, up && transmittance * slab.passed >= 1e-8};
  }

  [[nodiscard]] GEOKOS_INLINE T spectral(int which) const { return call_.model.spectral<T>(which, tile_.channel); }
  [[nodiscard]] GEOKOS_INLINE T exponent(double temperature) const {
    return planck_ / fma(slope_, temperature, offset_);
  }
  [[nodiscard]] GEOKOS_INLINE T skin_exponent() const { return exponent(record_->ground[ground::skin_temperature]); }
  [[nodiscard]] GEOKOS_INLINE T exponent_at(int level) const {
    return corrected_ ? exponent(temperatures_[level]) : planck_ * inverse_temperatures_[level];
  }
  [[nodiscard]] GEOKOS_INLINE T source_at(int level) const {
    return is_microwave_ ? microwave_source_at(level, exponent_at(level)) : planck(exponent_at(level));
  }
  [[nodiscard]] GEOKOS_INLINE T microwave_source_at(int level, const T& exponent) const {
    return planck_in_microwave(exponent, fma(slope_, temperatures_[level], offset_) * inverse_planck_);
  }
  /// The derivative of Planck's function with respect to temperature.
  [[nodiscard]] GEOKOS_INLINE T planck_slope(const T& radiance, const T& exponent) const {
    return planck_by_inverse_exponent(radiance, exponent) * (slope_ * inverse_planck_);
  }

  [[nodiscard]] GEOKOS_INLINE T thickness(int layer) const { return tile_[tile_.rows.thicknesses + layer]; }

  GEOKOS_INLINE void cross_block(int first, int count, T& top) {
    ReducedExponent<T> exponents[block];
    Exponential<T> attenuations[block];
    Slab<T> slabs[block];
    T sources[block];
    GEOKOS_NO_UNROLL for (int i = 0; i < count; ++i) exponents[i] = Slab<T>::exponent_of(thickness(first + i));
    GEOKOS_NO_UNROLL for (int i = 0; i < count; ++i) attenuations[i] = Exponential(exponents[i]);
    const auto find_slabs = [&](const auto& source_at) {
      GEOKOS_NO_UNROLL for (int i = 0; i < count; ++i) {
        slabs[i] = Slab<T>::of(thickness(first + i), attenuations[i]);
        sources[i] = source_at(first + i + 1);
      }
    };
    if (is_microwave_ && !corrected_) {
      find_slabs([&](int level) { return microwave_source_at(level, planck_ * inverse_temperatures_[level]); });
    } else {
      find_slabs([&](int level) { return source_at(level); });
    }
    RadianceSums<T> beam = beam_;
    GEOKOS_NO_UNROLL for (int i = 0; i < count; ++i) {
      cross(first + i, slabs[i], top, sources[i], beam);
      top = sources[i];
    }
    beam_ = beam;
  }

  // NOLINTNEXTLINE(performance-unnecessary-value-param): the stores to `kept` cannot change a copy
  GEOKOS_INLINE void cross(int layer, const Slab<T> slab, const T& top, const T& bottom, RadianceSums<T>& beam) const {
    if constexpr (Keeps) {
      kept(layer, kept_top) = top, kept(layer, kept_transmittance) = beam.transmittance;
      kept(layer, kept_downward) = beam.downward;
    }
    if constexpr (Keeps && is_simd) {
      kept(layer, kept_passed) = slab.passed, kept(layer, kept_absorbed) = slab.absorbed;
      kept(layer, kept_mean) = slab.mean_passed;
    }
    const Emission emits = emission(slab, beam.transmittance);
    beam.cross(slab, top, bottom, emits.up, emits.down);
  }

  /// Returns the layer's depth_bar, and completes `bottom_bar`, that of the source at its bottom.
  GEOKOS_INLINE T cross_back(int layer, const T& depth, Ascent& up, T& bottom_bar) const {
    const T top = kept(layer, kept_top), transmittance = kept(layer, kept_transmittance),
            downward = kept(layer, kept_downward);
    Slab<T> slab = is_simd
                       ? Slab<T>{depth, kept(layer, kept_passed), kept(layer, kept_absorbed), kept(layer, kept_mean)}
                       : Slab<T>::of(depth);
    const Emission emits = emission(slab, transmittance);
    slab.mean_passed = select(emits.up, slab.mean_passed, 0);
    const T mean_slope = select(emits.up, (slab.passed - slab.mean_passed) / depth, 0);
    const T upward_bar = select(emits.up, up.radiance_bar * transmittance, 0);
    const T emitted_bar = select(emits.down, up.downward_bar, 0);
    const T contrast = up.source - top;
    const T own_bottom_bar = fma(upward_bar, slab.mean_passed - slab.passed, emitted_bar * (1 - slab.mean_passed));
    const T depth_bar = fma(fma(upward_bar, up.source, fma(emitted_bar, top, -(up.downward_bar * downward))),
                            slab.passed, fma((upward_bar - emitted_bar) * contrast, mean_slope, -up.below));
    bottom_bar = up.source_bar + own_bottom_bar;
    up.below = fma(upward_bar, slab.upward(top, up.source), up.below);
    up.downward_bar *= slab.passed;
    up.source = top;
    up.source_bar = fma(upward_bar + emitted_bar, slab.absorbed, -own_bottom_bar);
    return depth_bar;
  }

  const Call& call_;
  Record record_;
  Tile<T> tile_;
  std::size_t profile_;
  typename T::Real* descent_;
  const double *temperatures_, *inverse_temperatures_;
  bool is_microwave_, tests_, corrected_, has_grey_cloud_;
  T planck_, inverse_planck_ = 1 / planck_, offset_, slope_;
  RadianceSums<T> beam_;
  MaskOf<T> is_capped_{false};
  Leaving<T, Keeps> leaving_;
  T whole_depth_, partial_depth_, air_, clear_, radiance_, exponent_;
  T overcast_ = 0, overcast_rise_ = 0;  ///< at the cloud's top, and from its upper node to its lower
};

}  // namespace geokos::rtm
