#pragma once
// From the optical depths of one profile to its radiances, as in RTTOV, in one pass down the column; and back up for
// the derivatives. The radiance is the sum of the layers' emission and the surface's (transfer.hpp has the equations).
// A name that ends in `bar` is the derivative of the brightness temperature with respect to that value.

#include "tile.hpp"
#include "transfer.hpp"

namespace geokos::rtm {

template <class T>
class Radiance {
 public:
  /// `depths` is the first row of the profile's optical depths.
  GEOKOS_INLINE Radiance(const Call& call, const Record& record, const Tile<T>& tile, std::size_t profile, int depths)
      : call_(call),
        record_(record),
        tile_(tile),
        profile_(profile),
        depths_(depths),
        layers_(record->operators.to_layers),
        keeps_(call.product != Product::forward),
        tests_(call.model.switches.transmittance_test),
        corrected_(call.model.band_corrected),
        planck_(spectral(spectrum::planck_temperature)),
        offset_(spectral(spectrum::band_offset)),
        slope_(spectral(spectrum::band_slope)),
        gamma_(spectral(spectrum::gamma)),
        beam_(spectral(spectrum::background)) {}

  GEOKOS_INLINE void descend() {
    const int full = record_->full_layers;
    T top = source_at(0);
    // The exponential takes long, so each is begun a layer ahead, and its argument two.
    Slab<T> slab(thickness(0));
    T next_depth = thickness(1);
    for (int i = 0; i < full; ++i) {
      const Slab<T> next(next_depth);
      next_depth = thickness(i + 2 < full ? i + 2 : i);
      cross(i, slab, top, source_at(i + 1));
      slab = next;
    }
    // The depth to space counts only up to `opaque_depth`, and the surface takes its share of what is left.
    const T whole = thickness(record_->surface_layer);
    const T left = max(0, opaque_depth + log(beam_.transmittance));
    is_capped_ = whole > left;
    cross(full, Slab(record_->partial_share * select(is_capped_, left, whole)), top,
          planck(exponent(record_->air_temperature)));
    air_ = top;
    skin_ = planck(exponent(record_->skin_temperature));
    emissivity_ = tile_.read(call_[Input::emissivity], profile_);
    radiance_ = beam_.upward + beam_.from_surface(emissivity_, skin_);
    exponent_ = planck_exponent(radiance_);
  }

  GEOKOS_INLINE void report() const {
    const T temperature = (planck_ / exponent_ - offset_) / slope_;
    tile_.write(call_.results[result::brightness_temperature], profile_, temperature);
    tile_.write(call_.results[result::radiance], profile_, radiance_ * spectral(spectrum::radiance_scale));
    tile_.write(call_.results[result::surface_transmittance], profile_, beam_.transmittance);
    tile_.write_rows(call_.results[result::layer_optical_depth], profile_, depths_, call_.model.layers());
    // Threads that write to one status write the same values. The padding repeats a channel, so it may take part.
    if (any(thickness(call_.levels - 1) > 1e-3)) call_.status(profile_).low_top = true;
    if (!all(is_finite(temperature))) call_.status(profile_).fault = Fault::no_finite_result;
    const Strided<double>& transmittances = call_.results[result::transmittance];
    RadianceSums<T> beam(0);
    for (int i = 0; transmittances && i < call_.levels; ++i) {
      if (i > 0) beam.transmittance = beam.transmittance_after(Slab(thickness(i - 1)));
      tile_.write(transmittances, profile_, beam.transmittance, i);
    }
  }

  /// Fills the rows `depths_bar` and `surface_bar`, and the temperature's part of `levels_bar`.
  GEOKOS_INLINE void ascend() const {
    const ScratchRows& rows = tile_.rows;
    const auto surface_row = [&](Input input) { return rows.surface_bar + static_cast<int>(input) - quantity::count; };
    const int full = record_->full_layers;
    for (int l = 0; l < call_.model.layers(); ++l) tile_.set(rows.depths_bar + l, 0);
    for (int i = full + 1; i < call_.levels; ++i) tile_.set(rows.levels_bar + i, 0);
    const T radiance_bar = 1 / planck_slope(radiance_, exponent_);
    const T surface_bar = radiance_bar * beam_.transmittance;
    tile_.set(surface_row(Input::emissivity), surface_bar * (skin_ - beam_.downward));
    tile_.set(surface_row(Input::skin_temperature),
              surface_bar * emissivity_ * planck_slope(skin_, exponent(record_->skin_temperature)));
    // A reflection that is below rounding would go on to be subnormal.
    Ascent up{radiance_bar, radiance_bar * beam_.from_surface(emissivity_, skin_),
              select(beam_.transmittance > 1e-16, surface_bar * (1 - emissivity_), 0), air_, 0};

    T source_bar;
    const T partial_bar = record_->partial_share * cross_back(full, up, source_bar);
    tile_.set(surface_row(Input::surface_air_temperature),
              source_bar * planck_slope(air_, exponent(record_->air_temperature)));
    spread(record_->surface_layer, select(is_capped_, 0, partial_bar));
    up.below += select(is_capped_, partial_bar, 0);
    for (int i = full; i > 0; --i) {
      const T slope = planck_slope(up.source, exponent_at(i));
      spread(i - 1, cross_back(i - 1, up, source_bar));
      tile_.set(rows.levels_bar + i, source_bar * slope);
    }
    tile_.set(rows.levels_bar, up.source_bar * planck_slope(up.source, exponent_at(0)));
  }

 private:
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
  [[nodiscard]] GEOKOS_INLINE T exponent_at(int level) const {
    return corrected_ ? exponent(record_[row::given][level]) : planck_ * record_[row::inverse_temperature][level];
  }
  [[nodiscard]] GEOKOS_INLINE T source_at(int level) const {
    if (!call_.model.is_microwave) return planck(exponent_at(level));
    return planck_in_microwave(exponent_at(level), fma(slope_, record_[row::given][level], offset_) * inverse_planck_);
  }
  /// The derivative of Planck's function with respect to temperature.
  [[nodiscard]] GEOKOS_INLINE T planck_slope(const T& radiance, const T& exponent) const {
    return (radiance * exponent) * fma(radiance, exponent, exponent) * (slope_ * inverse_planck_);
  }

  /// The optical depth of one of the caller's layers.
  [[nodiscard]] GEOKOS_INLINE T thickness(int layer) const {
    const auto [first, count, start] = layers_.rows[layer];
    T total = 0;
    GEOKOS_NO_UNROLL for (int k = 0; k < count; ++k) total =
        fma(layers_.weights[start + k], tile_[depths_ + first + k], total);
    return total * gamma_;
  }
  /// The transpose of `thickness`: spreads a derivative from a caller's layer over the coefficients' layers.
  GEOKOS_INLINE void spread(int layer, const T& thickness_bar) const {
    const auto [first, count, start] = layers_.rows[layer];
    const T scaled = thickness_bar * gamma_;
    GEOKOS_NO_UNROLL for (int k = 0; k < count; ++k)
        tile_.add(tile_.rows.depths_bar + first + k, layers_.weights[start + k], scaled);
  }

  GEOKOS_INLINE void cross(int layer, const Slab<T>& slab, T& top, const T& bottom) {
    if (keeps_) {
      const int row = tile_.rows.descent + ScratchRows::kept * layer;
      tile_.set(row, slab.depth);
      tile_.set(row + 1, top);
      tile_.set(row + 2, beam_.transmittance);
      tile_.set(row + 3, beam_.downward);
    }
    const Emission emits = emission(slab, beam_.transmittance);
    beam_.cross(slab, top, bottom, emits.up, emits.down);
    top = bottom;
  }

  /// Returns the layer's depth_bar, and completes `bottom_bar`, that of the source at its bottom.
  GEOKOS_INLINE T cross_back(int layer, Ascent& up, T& bottom_bar) const {
    const int row = tile_.rows.descent + ScratchRows::kept * layer;
    const T depth = tile_[row], top = tile_[row + 1], transmittance = tile_[row + 2], downward = tile_[row + 3];
    Slab slab(depth);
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
  int depths_;
  Band layers_;
  bool keeps_, tests_, corrected_;
  T planck_, inverse_planck_ = 1 / planck_, offset_, slope_, gamma_;
  RadianceSums<T> beam_;
  MaskOf<T> is_capped_{false};
  T air_, skin_, emissivity_, radiance_, exponent_;
};

}  // namespace geokos::rtm
