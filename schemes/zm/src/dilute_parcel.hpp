#pragma once
// The parcel of CAM4 to CAM6, which entrains, rains and freezes (Neale, Richter and Jochum 2008). A first pass mixes
// its entropy S and total water w with the surroundings, and solves S(T, p, w) for T. A second pass rains out
// condensate beyond 1 g/kg, freezes the rest below 0 °C, and solves for T again; it does that twice in each layer.

#include "entropy.hpp"
#include "parcel.hpp"

namespace geokos::zm {

template <class T>
struct DiluteScratch {
  Profile<T> intake, ambient_entropy;  ///< air taken in on the way into the layer, per launched mass; its entropy
  Profile<T> entropy, water;           ///< of the mixture
  Profile<T> temperature, excess;      ///< of the mixture, before rain and ice; its water beyond saturation
  Air<Profile<T>> air;                 ///< the last evaluation in finding that temperature

  GEOKOS_INLINE void keep(int k, const Air<T>& a) const {
    air.temperature[k] = a.temperature;
    air.inverse_temperature[k] = a.inverse_temperature;
    air.log_temperature[k] = a.log_temperature;
    air.saturation[k] = a.saturation;
    air.growth[k] = a.growth;
    air.growth_slope[k] = a.growth_slope;
    air.vapour[k] = a.vapour;
    air.log_humidity[k] = a.log_humidity;
    air.vapour_terms[k] = a.vapour_terms;
  }
  [[nodiscard]] GEOKOS_INLINE Air<T> kept(int k) const {
    return {air.temperature[k], air.inverse_temperature[k], air.log_temperature[k], air.saturation[k],
            air.growth[k],      air.growth_slope[k],        air.vapour[k],          air.log_humidity[k],
            air.vapour_terms[k]};
  }
};

template <class T>
GEOKOS_INLINE T midway(const Profile<T>& profile, int k) {
  return 0.5 * (profile[k] + profile[k + 1]);
}

/// Finds the mass and the entropy of the air that the parcel entrains from layer k + 1 to k. Layers are independent.
template <class T>
GEOKOS_INLINE void describe_intake(const Setup& c, const Column<T>& column, const DiluteScratch<T>& scratch, int k) {
  const T temperature = midway(column.temperature, k);
  const T humidity = midway(column.humidity, k);
  const T pressure = midway(column.pressure, k);
  const T fall = (column.pressure[k + 1] - column.pressure[k]) / pressure;
  scratch.intake[k] = c.parcel_entrainment_rate * c.rd / c.g * temperature * fall;
  scratch.ambient_entropy[k] = entropy(c, air_at(c, temperature, pressure, humidity), humidity);
}

template <class T>
GEOKOS_INLINE void mix_parcel(const Setup& c, const Column<T>& column, const DiluteScratch<T>& scratch,
                              const LaunchedAir<T>& launched, const T& b) {
  T water = launched.humidity;
  T total = entropy(c, air_at(c, launched.temperature, column.pressure.at(b), water), water);
  T mass = 1;
  const int bottom = lowest(b);
  scratch.entropy[bottom] = total;
  scratch.water[bottom] = water;
  for (int k = bottom - 1; k >= c.top_active_level; --k) {
    const auto aloft = k < b;
    mass = select(aloft, mass + scratch.intake[k], mass);
    total = select(aloft, fma(scratch.intake[k], scratch.ambient_entropy[k], total), total);
    water = select(aloft, fma(scratch.intake[k], midway(column.humidity, k), water), water);
    const T share = 1 / mass;
    scratch.entropy[k] = total * share;
    scratch.water[k] = water * share;
  }
}

/// The first pass: the mixture's temperature in every layer, and the highest layer where it becomes saturated.
/// Returns the highest layer where the finished parcel could be buoyant.
template <class T, class Prefetch>
KOKKOS_FUNCTION T find_mixture_temperatures(const Setup& c, const Column<T>& column, const Buoyancy<T>& profiles,
                                            const DiluteScratch<T>& scratch, const LaunchedAir<T>& launched,
                                            Parcel<T>& parcel, const MaskOf<T>& valid, Prefetch& prefetch) {
  const T b = parcel.launch_level;
  T below = column.temperature.at(b);
  T forecast = launched.temperature;
  T forecast_error = 0;
  T excess_below = 0;
  T lcl_level = b;
  T highest_possibly_buoyant = c.levels;
  for (int k = lowest(b); k >= c.top_active_level; --k) {
    prefetch();
    const auto aloft = valid && k <= b;
    const T pressure = column.pressure[k];
    const T water = scratch.water[k];
    const T guess = clamp(forecast + forecast_error, max(below - largest_inversion_step, 0.5 * below),
                          below + largest_inversion_step);
    Air<T> air = air_at(c, guess, pressure, water);
    const Nearby<T> root = invert_entropy(c, scratch.entropy[k], pressure, water, below, air, aloft);
    const T excess = water - root.saturation;
    scratch.keep(k, air);
    scratch.temperature[k] = root.temperature;
    scratch.excess[k] = excess;
    const auto condenses = k < b && excess >= 0 && excess_below < 0;
    lcl_level = select(condenses, k, lcl_level);
    excess_below = excess;

    // Rain and ice move the temperature by two inversions, and so by at most twice their reach.
    const T warmest = (root.temperature + 2 * largest_inversion_step + parcel.perturbation) * fma(water, 0.608, 1);
    highest_possibly_buoyant =
        select(aloft && warmest + c.buoyancy_offset > profiles.virtual_temperature[k], k, highest_possibly_buoyant);
    if (k == c.top_active_level) break;

    // Forecast the next layer's root from the entropy's slopes; the last forecast's error stands in for the curvature.
    const auto slopes = entropy_slopes(c, air, water);
    const T log_pressure_step = (column.pressure[k - 1] - pressure) / midway(column.pressure, k - 1);
    const T miss = scratch.entropy[k - 1] - entropy(c, air, water) -
                   fma(slopes.by_log_pressure, log_pressure_step, slopes.by_water * (scratch.water[k - 1] - water));
    forecast_error = select(aloft && !condenses, root.temperature - forecast, 0);
    forecast = select(aloft, air.temperature + miss / slopes.by_temperature, forecast);
    below = select(aloft, root.temperature, below);
  }
  parcel.lcl_level = lcl_level;
  return highest_possibly_buoyant;
}

template <class T>
KOKKOS_FUNCTION void find_dilute_lcl(const Setup& c, const Column<T>& column, const DiluteScratch<T>& scratch,
                                     const LaunchedAir<T>& launched, Parcel<T>& parcel, const MaskOf<T>& valid) {
  const T& above = parcel.lcl_level;
  const T below = min(above + 1, parcel.launch_level);
  const auto condenses = above < parcel.launch_level;
  const T share =
      select(condenses, scratch.excess.at(below) / (scratch.excess.at(below) - scratch.excess.at(above)), 0);
  const auto interpolate = [&](const Profile<T>& profile) {
    return profile.at(below) + share * (profile.at(above) - profile.at(below));
  };
  const T pressure = interpolate(column.pressure);
  const T water = interpolate(scratch.water);
  Air<T> air = air_at(c, interpolate(scratch.temperature), pressure, water);
  const Nearby<T> root = invert_entropy(c, interpolate(scratch.entropy), pressure, water, scratch.temperature.at(above),
                                        air, valid && condenses);
  parcel.lcl_pressure = pressure;
  parcel.lcl_temperature = select(condenses, root.temperature, launched.temperature);
}

/// What the second pass carries from one layer to the next.
template <class T>
struct RainAndIce {
  T rain = 0;  ///< water lost so far
  T rain_entropy = 0, freezing_entropy = 0;
  T saturation = 0;

  /// Finds the values in a layer from those `below`. A parcel warmer than freezing keeps its `freezing_entropy`.
  GEOKOS_INLINE void update(const Setup& c, const RainAndIce& below, const Nearby<T>& parcel, const T& water) {
    constexpr double most_condensate = 0.001;
    const T condensate = water - parcel.saturation;
    rain = max(condensate - most_condensate, 0);
    rain_entropy = below.rain_entropy - c.cl * parcel.log_temperature * max(rain - below.rain, 0);
    const T frozen = select(below.freezing_entropy == 0, condensate - rain, below.saturation - parcel.saturation);
    freezing_entropy =
        select(parcel.temperature <= c.freezing,
               fma(c.fusion / parcel.temperature, max(frozen, 0), below.freezing_entropy), freezing_entropy);
  }
};

/// Lifts the dilute parcel and records its buoyancy. Returns the highest layer that was recorded.
template <class T, class Prefetch>
KOKKOS_FUNCTION int lift_dilute_parcel(const Setup& c, const Column<T>& column, const Buoyancy<T>& profiles,
                                       const DiluteScratch<T>& scratch, const LaunchedAir<T>& launched,
                                       Parcel<T>& parcel, const MaskOf<T>& valid, bool to_the_top, Prefetch& prefetch) {
  mix_parcel(c, column, scratch, launched, parcel.launch_level);
  const T highest_possibly_buoyant =
      find_mixture_temperatures(c, column, profiles, scratch, launched, parcel, valid, prefetch);
  find_dilute_lcl(c, column, scratch, launched, parcel, valid);

  // The second pass: rain falls out and condensate freezes.
  Ascent<T> ascent(c, column, profiles, parcel, valid, to_the_top);
  RainAndIce<T> below;
  while (ascent.goes_on()) {
    prefetch();
    const int k = ascent.level();
    const auto above_launch = k < parcel.launch_level;
    const T pressure = column.pressure[k];
    Air<T> air = scratch.kept(k);
    Nearby<T> state = nearby(air, scratch.temperature[k]);
    RainAndIce<T> here;
    for (int round = 0; round < 2; ++round) {  // exactly two, by the scheme's definition
      here.update(c, below, state, scratch.water[k]);
      const T water = scratch.water[k] - here.rain;
      const T target = scratch.entropy[k] + here.rain_entropy + here.freezing_entropy;
      change_water(c, air, pressure, water);
      state = invert_entropy(c, target, pressure, water, state.temperature, air, above_launch && ascent.aloft());
    }
    below = {select(above_launch, here.rain, 0), select(above_launch, here.rain_entropy, 0),
             select(above_launch, here.freezing_entropy, 0), state.saturation};
    // At the launch level even a mixed parcel counts with the layer's own water.
    const T water = select(above_launch, scratch.water[k] - below.rain, column.humidity[k]);
    ascent.record(select(above_launch, state.temperature, scratch.temperature[k]),
                  select(above_launch, min(water, state.saturation), water), water, k <= highest_possibly_buoyant);
  }
  return ascent.level() + 1;
}

}  // namespace geokos::zm
