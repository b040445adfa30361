#pragma once
// From the optical depths of the caller's layers to a channel's radiance, as in CRTM, and back for the derivatives.
// Each layer has one temperature, so it emits (1 - exp(-x)) B both ways.

#include "../surface.hpp"
#include "../transfer.hpp"
#include "linear.hpp"

namespace geokos::rtm::crtm {

template <class T, bool Derivatives>
class Radiance {
 public:
  /// The channel's own lines begin at `first_line`, and `thickness` must be there.
  GEOKOS_INLINE Radiance(const Call& call, const Lanes<T>& lanes, int channel, int first_line)
      : call_(call),
        lanes_(lanes),
        packed_(call.model.packed_channels[channel]),
        channel_(channel),
        first_line_(first_line),
        levels_(call.column_layers()),
        has_liquid_(call[Input::cloud_liquid_water]),
        has_grey_cloud_(call[Input::cloud_top_pressure]) {}

  GEOKOS_INLINE void run() {
    T top = kept(own::thickness)[0];
    for (int i = 1; i <= call_.added_layers; ++i) top += select(lanes_.is_added(i), kept(own::thickness)[i], 0);
    flag(top * lanes_.single(scene::share_above_top) > low_top_depth, [](Status& status) { status.low_top = true; });
    find_sources();
    // The radiance without liquid takes a pass of its own.
    GEOKOS_NO_UNROLL for (int pass = has_liquid_ && call_[Result::clear_brightness_temperature] ? 0 : 1; pass < 2;
                          ++pass) {
      if (has_liquid_ && pass == 1) add_liquid();
      descend();
      if (call_[Result::clear_brightness_temperature] && (pass == 0 || !has_liquid_))
        lanes_.write(call_[Result::clear_brightness_temperature], temperature_of(planck_exponent(clear_)), channel_);
    }
    radiance_ = clear_;
    if (has_grey_cloud_ || call_[Result::overcast_radiance] || call_[Result::transmittance]) pass_interfaces();
    exponent_ = planck_exponent(radiance_);
    report();
  }

  /// Replaces `thickness` by its bars, and fills `temperature_bar`, and the liquid and the singles of `bars`.
  GEOKOS_INLINE void ascend(const T& weight, const Linear<T>& bars) const {
    const T radiance_bar = weight / planck_slope(radiance_, exponent_);
    const T fraction = has_grey_cloud_ ? lanes_.single(scene::cloud_fraction) : T(0);
    T upward_bar = radiance_bar * (1 - fraction);
    const T surface_bar = upward_bar * transmittance_;
    bars.singles().fill(static_cast<int>(variable_count), 0);
    bars.single(Input::emissivity) = surface_bar * lanes_.single(ground::land) * (leaving_.skin - leaving_.sky);
    bars.single(Input::skin_temperature) =
        surface_bar * fma(leaving_.optics.emissivity.value, skin_slope_, leaving_.slope(by::skin_temperature));
    bars.single(Input::surface_eastward_wind) = surface_bar * leaving_.slope(by::eastward_wind);
    bars.single(Input::surface_northward_wind) = surface_bar * leaving_.slope(by::northward_wind);
    if (has_grey_cloud_) {
      bars.single(Input::effective_cloud_fraction) = radiance_bar * (overcast_ - clear_);
      bars.single(Input::cloud_top_pressure) = radiance_bar * fraction * overcast_by_top_;
    }
    // `below` is radiance_bar times all that reaches space from under a layer. A reflection that is below rounding
    // would go on to be subnormal.
    T below = surface_bar * (leaving_.radiance() - leaving_.slope(by::depth));
    T downward_bar = select(transmittance_ > 1e-16, surface_bar * leaving_.reflectivity(), 0);
    const Line<T> thickness_bars = kept(own::thickness), temperature_bars = kept(own::temperature_bar);
    GEOKOS_NO_UNROLL for (int i = levels_ - 1; i >= 0; --i) {
      const T source = kept(own::source)[i], passed = kept(own::passed)[i], transmittance = kept(own::transmittance)[i];
      const T seen = upward_bar * transmittance, emitted_bar = seen + downward_bar;
      thickness_bars[i] = fma(fma(emitted_bar, source, -downward_bar * kept(own::downward)[i]), passed, -below);
      T source_bar = emitted_bar * kept(own::absorbed)[i];
      below = fma(seen * kept(own::absorbed)[i], source, below);
      downward_bar *= passed;
      if (has_grey_cloud_) {
        const T cloud_bar = radiance_bar * fraction * lanes_[line::cloud_share][i];
        source_bar = fma(cloud_bar, transmittance, source_bar);
        below = fma(cloud_bar * transmittance, source, below);
        upward_bar += cloud_bar;
      }
      temperature_bars[i] = source_bar * kept(own::source_slope)[i];
    }
    if (has_liquid_) through_liquid(bars);
  }

 private:
  [[nodiscard]] GEOKOS_INLINE Line<T> kept(int line) const { return lanes_[first_line_ + line]; }

  /// Threads that write to one status write the same values.
  template <class Set>
  GEOKOS_INLINE void flag(const MaskOf<T>& mask, const Set& set) const {
    const MaskOf<T> sound = mask && lanes_.single(scene::failed) == 0;
    for (int lane = 0; any(sound) && lane < lanes_.count; ++lane) {
      if (sound[lane]) set(call_.status(lanes_.first + lane));
    }
  }

  [[nodiscard]] GEOKOS_INLINE T temperature_of(const T& exponent) const {
    return (packed_.photon_temperature / exponent - packed_.band_offset) / packed_.band_slope;
  }
  [[nodiscard]] GEOKOS_INLINE T planck_slope(const T& radiance, const T& exponent) const {
    return planck_by_inverse_exponent(radiance, exponent) * (packed_.band_slope / packed_.photon_temperature);
  }

  GEOKOS_INLINE void find_sources() {
    const double offset = packed_.band_offset / packed_.photon_temperature,
                 slope = packed_.band_slope / packed_.photon_temperature;
    const auto find = [&](const auto& planck_of) {
      const auto at = [&](const T& temperature, T& source, T& source_slope) {
        const T inverse = fma(temperature, slope, offset), exponent = 1 / inverse,
                radiance = planck_of(exponent, inverse);
        source = radiance;
        if constexpr (Derivatives) source_slope = planck_by_inverse_exponent(radiance, exponent) * slope;
      };
      const Line<T> temperatures = lanes_[line::given + quantity::temperature], sources = kept(own::source);
      const Line<T> slopes = kept(Derivatives ? own::source_slope : own::source);
      GEOKOS_NO_UNROLL for (int i = 0; i < levels_; ++i) at(temperatures[i], sources[i], slopes[i]);
      at(lanes_.single(ground::skin_temperature), leaving_.skin, skin_slope_);
    };
    if (call_.model.is_in_microwave) {
      find([](const T& exponent, const T& inverse) { return planck_in_microwave(exponent, inverse); });
    } else {
      find([](const T& exponent, const T& /*inverse*/) { return planck(exponent); });
    }
  }

  GEOKOS_INLINE void add_liquid() const {
    using X = Dual<T, Derivatives ? 1 : 0>;
    const T frequency = call_.surface.channels(channel_, fastem::frequency);
    const bool needs_all = Derivatives && call_.wants(Input::cloud_liquid_water);
    GEOKOS_NO_UNROLL for (int i = 0; i < levels_; ++i) {
      const T liquid = lanes_[line::liquid][i];
      X absorption = 0;
      if (needs_all || any(liquid > 0)) absorption = liquid_absorption(X::along(0, lanes_[line::given][i]), frequency);
      kept(own::thickness)[i] += absorption.value * liquid * lanes_[line::air_path][i];
      if constexpr (Derivatives)
        kept(own::liquid_absorption)[i] = absorption.value, kept(own::liquid_slope)[i] = absorption.by[0];
    }
  }

  GEOKOS_INLINE void through_liquid(const Linear<T>& bars) const {
    T lowest_bar = 0;
    GEOKOS_NO_UNROLL for (int i = 0; i < levels_; ++i) {
      const T bar = kept(own::thickness)[i], liquid = lanes_[line::liquid][i],
              path_bar = bar * lanes_[line::air_path][i];
      bars.liquid()[i] = path_bar * kept(own::liquid_absorption)[i];
      kept(own::temperature_bar)[i] += path_bar * liquid * kept(own::liquid_slope)[i];
      lowest_bar = fma(lanes_[line::is_lowest][i] * bar, liquid * kept(own::liquid_absorption)[i], lowest_bar);
    }
    bars.single(Input::surface_pressure) =
        lowest_bar * lanes_.single(scene::secant) * lanes_.single(scene::stretch) / standard_gravity;
  }

  /// Finds the radiance without a grey cloud.
  GEOKOS_INLINE void descend() {
    const Line<T> thicknesses = kept(own::thickness), passed = kept(own::passed), absorbed = kept(own::absorbed),
                  sources = kept(own::source);
    T transmittance = 1, upward = 0, downward = packed_.background, depth = 0;
    const Line<T> transmittances = kept(Derivatives ? own::transmittance : 0),
                  downwards = kept(Derivatives ? own::downward : 0);
    GEOKOS_NO_UNROLL for (int i = 0, levels = levels_; i < levels; ++i) {
      const T thickness = thicknesses[i];
      const Exponential<T> attenuation(Slab<T>::exponent_of(max(-opaque_depth, thickness)));
      const T emitted = -attenuation.minus_one * sources[i];
      passed[i] = attenuation.value, absorbed[i] = -attenuation.minus_one;
      if constexpr (Derivatives) transmittances[i] = transmittance, downwards[i] = downward;
      upward = fma(transmittance, emitted, upward);
      downward = fma(downward, attenuation.value, emitted);
      transmittance = max(least_transmittance, transmittance * attenuation.value);
      depth += thickness;
    }
    leaving_.sky = downward;
    leaving_.optics = {lanes_.read(call_[Input::emissivity], channel_), 0};
    if (call_.surface.has_sea) {
      T scene[ground::count];
      GEOKOS_UNROLL for (int n = 0; n < ground::count; ++n) scene[n] = lanes_.single(n);
      add_sea(call_.surface, scene, SeaRows<T, 0>{call_.surface.channels, channel_}, depth, leaving_.optics);
    }
    transmittance_ = transmittance;
    clear_ = fma(transmittance, leaving_.radiance(), upward);
  }

  /// The results on the interfaces, and the grey cloud.
  GEOKOS_INLINE void pass_interfaces() {
    T transmittance = 1, upward = 0;
    overcast_ = overcast_by_top_ = 0;
    GEOKOS_NO_UNROLL for (int i = 0; i <= levels_; ++i) {
      const T source = kept(own::source)[i < levels_ ? i : i - 1], overcast = fma(transmittance, source, upward);
      const auto write = [&](Result result, const T& value, const T& at_top) {
        lanes_.write_unsplit(call_[result], select(lanes_.is_added(i), at_top, value), channel_, i, call_.levels + 1);
      };
      write(Result::transmittance, transmittance, 1);
      write(Result::overcast_radiance, overcast * packed_.radiance_scale,
            kept(own::source)[0] * packed_.radiance_scale);
      if (i == levels_) break;
      if (has_grey_cloud_) {
        overcast_ = fma(lanes_[line::cloud_share][i], overcast, overcast_);
        overcast_by_top_ = fma(lanes_[line::share_by_top][i], overcast, overcast_by_top_);
      }
      upward = fma(transmittance, kept(own::absorbed)[i] * source, upward);
      transmittance = max(least_transmittance, transmittance * kept(own::passed)[i]);
    }
    if (has_grey_cloud_) radiance_ = fma(lanes_.single(scene::cloud_fraction), overcast_ - clear_, clear_);
  }

  GEOKOS_INLINE void report() const {
    const T temperature = temperature_of(exponent_);
    flag(!is_finite(temperature), [](Status& status) { status.fault = Fault::no_finite_result; });
    const auto write = [&](Result result, const T& values) { lanes_.write(call_[result], values, channel_); };
    write(Result::brightness_temperature, temperature);
    write(Result::radiance, radiance_ * packed_.radiance_scale);
    write(Result::surface_transmittance, transmittance_);
    write(Result::surface_emissivity, leaving_.optics.emissivity.value);
    write(Result::surface_reflectivity, leaving_.reflectivity());
    if (call_[Result::departure])
      write(Result::departure, lanes_.read(call_[Input::observed_brightness_temperature], channel_) - temperature);
  }

  const Call& call_;
  const Lanes<T> lanes_;
  const PackedChannel packed_;
  int channel_, first_line_, levels_;
  bool has_liquid_, has_grey_cloud_;
  Leaving<T, Derivatives> leaving_;
  T skin_slope_ = 0, transmittance_ = 0, clear_ = 0, overcast_ = 0, overcast_by_top_ = 0, radiance_ = 0, exponent_ = 0;
};

}  // namespace geokos::rtm::crtm
