#pragma once
// The profile's stage, linearised: changes forward from the inputs to the variables, and bars back.

#include "intake.hpp"
#include "interpolation.hpp"

namespace geokos::rtm::crtm {

/// Whether an input is one number for a profile, and has a derivative.
GEOKOS_INLINE constexpr bool is_single(int input) {
  return input == static_cast<int>(Input::skin_temperature) || input >= static_cast<int>(Input::surface_eastward_wind);
}

/// A set of the lines `linear`.
template <class T>
class Linear {
 public:
  GEOKOS_INLINE Linear(const Call& call, const Lanes<T>& lanes, int first_line)
      : call_(call), lanes_(lanes), first_(first_line), layers_(call.layers()) {}

  GEOKOS_INLINE Line<T> operator[](int v) const { return lanes_[first_ + linear::variables + v]; }
  [[nodiscard]] GEOKOS_INLINE Line<T> given(int q) const { return lanes_[first_ + linear::given + q]; }
  [[nodiscard]] GEOKOS_INLINE Line<T> liquid() const { return lanes_[first_ + linear::liquid]; }
  [[nodiscard]] GEOKOS_INLINE Line<T> singles() const { return lanes_[first_ + linear::singles]; }
  [[nodiscard]] GEOKOS_INLINE T& single(Input input) const { return singles()[static_cast<int>(input)]; }

  /// From the caller's increments to the changes of all live variables.
  GEOKOS_INLINE void take_increments() const {
    for (int n = 0; n < static_cast<int>(variable_count); ++n)
      singles()[n] = is_single(n) ? lanes_.read(call_.increments[n]) : T(0);
    if (call_.wants(Input::cloud_liquid_water)) read_layers(Input::cloud_liquid_water, liquid());
    for (int q = 0; q < quantity::count; ++q) {
      if (call_.live[q]) read_layers(Call::input_of(q), given(q));
    }
    // Water comes last, because the other gases need its increment as it was given.
    for (int q = quantity::count - 1; q >= 0; --q) {
      if (call_.live[q]) change_quantity(q);
    }
    (*this)[variable::surface_pressure].fill(layers_, single(Input::surface_pressure));
    for (int v = variable::secant; v < variable::count; ++v) {
      if (call_.live[v]) push_forward(v);
    }
  }

  /// Clears the bars of the live variables among the first `end`.
  GEOKOS_INLINE void clear(VariableSet variables, int end) const {
    for (int v = 0; v < end; ++v) {
      if (call_.live[v] && (variables[v] || v <= variable::surface_pressure)) (*this)[v].fill(layers_, 0);
    }
  }

  /// Adds to the bars of a variable's sources, from its own bars, bar_at(l).
  template <class BarAt>
  GEOKOS_INLINE void pull_back(int v, const BarAt& bar_at) const {
    const Derivation& derivation = call_.model.derivations[v];
    const int count = derivation.count, first = call_.plan.factors + derivation.first_factor;
    const int layers = layers_;
    if (derivation.kind == Derivation::mean) {
      // Its two amounts are live together.
      const bool by_amounts = call_.live[derivation.sources[0]],
                 by_temperature = count == 3 && call_.live[quantity::temperature];
      return !by_amounts      ? pull_back_mean<2, 3>(derivation, bar_at)
             : by_temperature ? pull_back_mean<0, 3>(derivation, bar_at)
                              : pull_back_mean<0, 2>(derivation, bar_at);
    }
    for (int n = 0; n < count; ++n) {
      if (!call_.live[derivation.sources[n]]) continue;
      const Line<T> source = (*this)[derivation.sources[n]], factors = lanes_[first + n];
      T below = 0;
      if (derivation.kind == Derivation::local) {
        GEOKOS_UNROLL_TWICE for (int l = 0; l < layers; ++l) source[l] = fma(factors[l], bar_at(l), source[l]);
      } else {
        GEOKOS_UNROLL_TWICE for (int l = layers - 1; l >= 0; --l) source[l] =
            fma(factors[l], below += bar_at(l), source[l]);
      }
    }
  }

  /// From the bars of the first `end` variables to the caller's derivatives. `temperature_bar` is the part that comes
  /// straight from the radiance. `channel` is the row of a Jacobian, or -1 for gradients.
  GEOKOS_INLINE void give_derivatives(VariableSet variables, int end, const Line<T>& temperature_bar,
                                      int channel) const {
    for (int v = end - 1; v >= variable::secant; --v) {
      if (call_.live[v] && variables[v]) pull_back(v, [bars = (*this)[v]](int l) { return bars[l]; });
    }
    for (int l = 0; call_.live[variable::surface_pressure] && l < layers_; ++l)
      single(Input::surface_pressure) += (*this)[variable::surface_pressure][l];
    for (int n = 0; n < static_cast<int>(variable_count); ++n) {
      if (is_single(n)) lanes_.write(call_.derivatives[n], singles()[n], channel < 0 ? 0 : channel);
    }
    for (int q = 0; q < quantity::count; ++q) {
      if (call_.live[q] && call_.model.is_odps()) spread_to_caller(q);
    }
    const auto write = [&](Input input, const auto& value_at) { write_levels(input, channel, value_at); };
    write(Input::cloud_liquid_water, [bars = liquid()](int i) { return bars[i]; });
    write(Input::temperature,
          [&, bars = on_caller(quantity::temperature)](int i) { return bars[i] + temperature_bar[i]; });
    const Line<T> moist_per_dry = lanes_[line::moist_per_dry], water_bar = on_caller(quantity::water),
                  diluted = temperature_bar;
    // More water leaves less dry air, and so raises every gas's share of that.
    if (call_.wants(Input::specific_humidity)) diluted.fill(call_.column_layers(), 0);
    for (int q = quantity::ozone; q < quantity::count; ++q) {
      const Line<T> bars = on_caller(q), amounts = lanes_[line::given + q];
      write(Call::input_of(q), [&, scale = units_per_mass(q)](int i) {
        return call_.live[q] ? scale * moist_per_dry[i] * bars[i] : T(0);
      });
      for (int i = 0; call_.live[q] && call_.wants(Input::specific_humidity) && i < call_.column_layers(); ++i)
        diluted[i] = fma(amounts[i], bars[i], diluted[i]);
    }
    write(Input::specific_humidity, [&](int i) {
      return fma(units_per_mass(quantity::water) * moist_per_dry[i], water_bar[i], diluted[i]) * moist_per_dry[i];
    });
  }

 private:
  template <class ValueAt>
  GEOKOS_INLINE void write_levels(Input input, int channel, const ValueAt& value_at) const {
    Strided<double> array = call_.derivatives[static_cast<int>(input)];
    if (!array) return;
    if (channel < 0) array.strides[2] = array.strides[1];
    if (channel > 0) array.data += channel * array.strides[1];
    if (call_.added_layers == 0) return lanes_.write_all(array, call_.levels, value_at);
    T total = 0;
    GEOKOS_NO_UNROLL for (int i = 0; i < layers_; ++i) {
      total = select(lanes_.is_added(i), total, 0) + value_at(i);
      lanes_.write_unsplit(array, total, 0, i, call_.levels);
    }
  }

  [[nodiscard]] GEOKOS_INLINE Line<T> on_caller(int q) const { return call_.model.is_odps() ? given(q) : (*this)[q]; }

  /// To the sources from `First` to before `End`, in one pass.
  template <int First, int End, class BarAt>
  GEOKOS_INLINE void pull_back_mean(const Derivation& derivation, const BarAt bar_at) const {
    const int first = call_.plan.factors + derivation.first_factor;
    const Line<T> carry = lanes_[first + 2 * derivation.count];
    Line<T> sources[End], factors[End], passed[End];
    GEOKOS_UNROLL for (int n = First; n < End; ++n) {
      sources[n] = (*this)[derivation.sources[n]];
      factors[n] = lanes_[first + n], passed[n] = lanes_[first + derivation.count + n];
    }
    T below = 0;
    GEOKOS_NO_UNROLL for (int l = layers_ - 1; l >= 0; --l) {
      const T bar = bar_at(l);
      GEOKOS_UNROLL for (int n = First; n < End; ++n) sources[n][l] =
          fma(passed[n][l], below, fma(factors[n][l], bar, sources[n][l]));
      below = fma(carry[l], bar, below);
    }
  }

  /// The empty layers repeat the lowest one's increment, as they repeat its air.
  GEOKOS_INLINE void read_layers(Input input, const Line<T>& to) const {
    lanes_.read(call_.increments[static_cast<int>(input)], call_.levels, to);
    for (int i = call_.column_layers() - 1; call_.added_layers > 0 && i > 0; --i) {
      to[i] = select(lanes_.single(scene::is_split) > 0, to[i > split_layers ? i - split_layers : 0],
                     to[i < call_.levels ? i : call_.levels - 1]);
    }
    MaskOf<T> is_empty(false);
    for (int i = 1; i < call_.column_layers(); ++i) {
      is_empty = is_empty || lanes_[line::is_lowest][i - 1] > 0;
      to[i] = select(is_empty, to[i - 1], to[i]);
    }
  }

  GEOKOS_INLINE void change_quantity(int q) const {
    const Line<T> changes = given(q), moist_per_dry = lanes_[line::moist_per_dry];
    for (int i = 0; q != quantity::temperature && i < call_.column_layers(); ++i) {
      const T by_water = call_.live[quantity::water] ? lanes_[line::given + q][i] * given(quantity::water)[i] : T(0);
      changes[i] = fma(units_per_mass(q), changes[i], by_water) * moist_per_dry[i];
    }
    for (int i = 0; !call_.model.is_odps() && i < layers_; ++i) (*this)[q][i] = changes[i];
    if (call_.model.is_odps()) interpolate(call_, lanes_, changes, (*this)[q]);
    for (int l = 0; is_clipped(q) && l < layers_; ++l) (*this)[q][l] *= lanes_[line::unclipped + q][l];
  }

  [[nodiscard]] GEOKOS_INLINE bool is_clipped(int q) const {
    return call_.model.clips && call_.model.is_odps() && q != quantity::temperature;
  }

  /// The transpose of that interpolation.
  GEOKOS_INLINE void spread_to_caller(int q) const {
    const Line<T> bars = (*this)[q], found = given(q), is_beyond = lanes_[line::is_beyond],
                  is_lowest = lanes_[line::is_lowest];
    const Band<T> band = lanes_.to_file(call_);
    for (int l = 0; is_clipped(q) && l < layers_; ++l) bars[l] *= lanes_[line::unclipped + q][l];
    T beyond = 0;
    GEOKOS_NO_UNROLL for (int l = 0; l < layers_; ++l) beyond = fma(is_beyond[l], bars[l], beyond);
    GEOKOS_NO_UNROLL for (int i = 0; i < call_.levels; ++i) found[i] = is_lowest[i] * beyond;
    GEOKOS_NO_UNROLL for (int l = 0; l < layers_; ++l) band.add_row(l, bars[l], found);
  }

  GEOKOS_INLINE void push_forward(int v) const {
    const Derivation& derivation = call_.model.derivations[v];
    const int count = derivation.count, first = call_.plan.factors + derivation.first_factor;
    const Line<T> changes = (*this)[v];
    changes.fill(layers_, 0);
    for (int n = 0; n < count; ++n) {
      if (!call_.live[derivation.sources[n]]) continue;
      const Line<T> source = (*this)[derivation.sources[n]], factors = lanes_[first + n];
      T above = 0;
      for (int l = 0; l < layers_; ++l) {
        const T own = factors[l] * source[l];
        if (derivation.kind == Derivation::mean) {
          changes[l] += fma(lanes_[first + 2 * count][l], above, own);
          above = fma(lanes_[first + count + n][l], source[l], above);
        } else {
          changes[l] += derivation.kind == Derivation::sum ? above += own : own;
        }
      }
    }
  }

  const Call& call_;
  const Lanes<T>& lanes_;
  int first_, layers_;
};

}  // namespace geokos::rtm::crtm
