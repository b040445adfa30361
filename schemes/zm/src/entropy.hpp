#pragma once
// The entropy of moist air (Raymond and Blyth 1992), and its inversion for temperature. With the total water w, the
// vapour q_v = min(w, q*), its pressure e, the freezing point T0, and the latent heat L(T),
//   S = (cp + w cl) ln(T/T0) - Rd ln((p - e) / 1000 hPa) + L(T) q_v / T - q_v Rv ln(q_v/q*).

#include "saturation.hpp"

namespace geokos::zm {

/// The costly parts of the entropy at one temperature and pressure. They are kept, because the next inversion in a
/// layer starts where the last one ended. `T` is a pack, or a profile of packs.
template <class T>
struct Air {
  T temperature, inverse_temperature;
  T log_temperature;                     ///< ln(T/T0)
  T saturation, growth, growth_slope;    ///< q*, and the first two temperature derivatives of ln q*
  T vapour, log_humidity, vapour_terms;  ///< q_v, ln(q_v/q*), and all of the entropy that depends on q_v
};

/// [J kg-1 K-1] The latent heat at the air's temperature, over that temperature.
template <class T>
GEOKOS_INLINE T latent_entropy(const Setup& c, const Air<T>& air) {
  return fma(air.inverse_temperature, c.latent_at_0k, -c.latent_slope);
}

template <class T>
GEOKOS_INLINE void set_vapour(const Setup& c, Air<T>& air, const T& pressure, const T& vapour) {
  const T log_dry_pressure = log_unchecked(pressure * (c.epsilon / 1e5) / (c.epsilon + vapour));
  air.vapour = vapour;
  air.log_humidity = any(vapour < air.saturation) ? log_unchecked(vapour / air.saturation) : T(0);
  air.vapour_terms = fma(log_dry_pressure, -c.rd, vapour * fma(air.log_humidity, -c.rv, latent_entropy(c, air)));
}

template <class T>
GEOKOS_INLINE Air<T> air_at(const Setup& c, const T& temperature, const T& pressure, const T& water) {
  Air<T> air;
  const T log_temperature = log_unchecked(temperature);
  air.temperature = temperature;
  air.inverse_temperature = 1 / temperature;
  air.log_temperature = log_temperature - c.log_freezing;
  const WithLogDerivatives<T> e = liquid_vapour_pressure(temperature, air.inverse_temperature, log_temperature);
  air.saturation = humidity_of(c, e.value, pressure);
  const T excess = air.saturation * (1 / c.epsilon - 1);  // d ln q* = (1 + excess) d ln e
  air.growth = select(pressure > e.value, fma(excess, e.growth, e.growth), 0);
  air.growth_slope = fma(excess, fma(e.growth, air.growth, e.growth_slope), e.growth_slope);
  set_vapour(c, air, pressure, min(water, air.saturation));
  return air;
}

/// Updates `air` for another total water, to the bits that air_at would give. That is free while it stays saturated.
template <class T>
GEOKOS_INLINE void change_water(const Setup& c, Air<T>& air, const T& pressure, const T& water) {
  const T vapour = min(water, air.saturation);
  if (any(vapour != air.vapour)) set_vapour(c, air, pressure, vapour);
}

template <class T>
GEOKOS_INLINE T entropy(const Setup& c, const Air<T>& air, const T& water) {
  return fma(fma(water, c.cl, c.cp), air.log_temperature, air.vapour_terms);
}

/// The entropy's derivatives. It has a kink at saturation, so they hold on the air's own side of that.
template <class T>
struct EntropySlopes {
  T by_temperature, by_temperature_twice, by_log_pressure, by_water;
};

template <class T>
GEOKOS_INLINE EntropySlopes<T> entropy_slopes(const Setup& c, const Air<T>& air, const T& water) {
  const auto unsaturated = water < air.saturation;
  const T& v = air.vapour;
  const T& inverse_t = air.inverse_temperature;
  const T capacity = fma(water, c.cl, c.cp) * inverse_t;
  const T latent_fall = c.latent_at_0k * square(inverse_t);
  const T dry_share = 1 / (c.epsilon + v);
  // What a unit rise of ln q* adds per unit of vapour: a lower relative humidity, or else more vapour.
  const T gain = select(unsaturated, c.rv, fma(dry_share, c.rd, latent_entropy(c, air)));
  const T gain_slope = air.growth * fma(air.growth, fma(v * -c.rd, square(dry_share), gain), -2 * latent_fall);
  const T bend =
      fma(gain, air.growth_slope, fma(latent_fall + latent_fall, inverse_t, select(unsaturated, 0, gain_slope)));
  return {.by_temperature = fma(v, fma(gain, air.growth, -latent_fall), capacity),
          .by_temperature_twice = fma(v, bend, -capacity * inverse_t),
          .by_log_pressure = -fma(v * gain, fma(air.saturation, 1 / c.epsilon - 1, 1), c.rd),
          .by_water = fma(air.log_temperature, c.cl,
                          select(unsaturated, fma(air.log_humidity, -c.rv, latent_entropy(c, air)), 0))};
}

/// The state at a temperature within a few hundredths of a kelvin of the air's, by Taylor series.
template <class T>
struct Nearby {
  T temperature, log_temperature, saturation;
};

template <class T>
GEOKOS_INLINE Nearby<T> nearby(const Air<T>& air, const T& temperature) {
  const T step = temperature - air.temperature;
  const T ratio = step * air.inverse_temperature;
  const T rise = step * fma(step * 0.5, air.growth_slope, air.growth);
  return {temperature, fma(ratio, fma(ratio, -0.5, 1), air.log_temperature),
          fma(air.saturation * rise, fma(rise, fma(rise, 1.0 / 6, 0.5), 1), air.saturation)};
}

/// [K] No inversion moves the temperature further. This is part of the scheme's definition, and acts on coarse grids.
inline constexpr double largest_inversion_step = 10;

/// The temperature, within largest_inversion_step of `centre`, at which air with this pressure and total water has the
/// target entropy. Newton's method with Halley's correction, from `air`, which is left at the last evaluation.
template <class T>
GEOKOS_INLINE Nearby<T> invert_entropy(const Setup& c, const T& target, const T& pressure, const T& water,
                                       const T& centre, Air<T>& air, const MaskOf<T>& wanted) {
  constexpr double tolerance = is_single<T> ? 2e-4 : 1e-9;  // [K]
  constexpr int most_rounds = 60;                           // bisection alone would need 35

  const T coldest = max(centre - largest_inversion_step, 0.5 * centre);
  const T warmest = centre + largest_inversion_step;
  T too_cold = 0;
  T too_warm = HUGE_VAL;
  for (int round = 1;; ++round) {
    const T miss = target - entropy(c, air, water);
    const auto slopes = entropy_slopes(c, air, water);
    const T steepness = square(slopes.by_temperature);
    const T step =
        miss * slopes.by_temperature / max(fma(0.5 * miss, slopes.by_temperature_twice, steepness), 0.5 * steepness);
    const Nearby<T> next = nearby(air, clamp(air.temperature + step, coldest, warmest));

    // The step leaves an error of its cube, times a bound on the entropy's third derivative, which in cloud is mostly
    // that of q*. A step across saturation leaves an error of its own size.
    const auto unsaturated = water < air.saturation;
    const T size = abs(next.temperature - air.temperature);
    const T cubic = fma(select(unsaturated, 0, 300 * air.saturation) * air.growth, square(air.growth), 5e-6);
    const T error = select(unsaturated ^ (water < next.saturation), size, square(size) * size * cubic);
    const auto unsettled = wanted && error > tolerance;
    if (!any(unsettled) || round == most_rounds) return next;

    too_cold = select(miss > 0, air.temperature, too_cold);
    too_warm = select(miss > 0, too_warm, air.temperature);
    const auto bracketed = next.temperature > too_cold && next.temperature < too_warm;
    // A settled lane is evaluated again where it was, so its bits do not depend on how long its neighbours take.
    const T trial = select(bracketed, next.temperature, 0.5 * (too_cold + too_warm));
    air = air_at(c, select(unsettled, trial, air.temperature), pressure, water);
  }
}

}  // namespace geokos::zm
