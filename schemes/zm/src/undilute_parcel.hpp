#pragma once
// The parcel of CAM3, which takes in no air (Zhang and McFarlane 1995). It rises along the dry adiabat, T ~ p^(R/cp),
// to Bolton's (1980) condensation level. Above that, each layer's dry lift ends with one second-order step towards
// saturation.

#include "parcel.hpp"
#include "saturation.hpp"

namespace geokos::zm {

template <class T>
struct UndiluteScratch {
  Profile<T> coldest_above;  ///< the lowest virtual temperature of any higher layer
};

/// R/cp of moist air.
template <class T>
GEOKOS_INLINE T adiabatic_exponent(const T& humidity) {
  return 0.2854 * (1 - 0.28 * humidity);
}

/// The temperature after one second-order step towards saturation.
template <class T>
GEOKOS_INLINE T adjust_to_saturation(const Setup& c, const T& t, const T& humidity, const T& pressure) {
  const T inverse_t = 1 / t;
  const T saturation = saturation_humidity(c, t, pressure);
  const T slope = saturation_slope(c, inverse_t, saturation);
  const T response = 1 / (c.cp / c.latent + slope);
  const T bend = fma(fma(saturation, 2, c.epsilon), c.latent / c.rd * inverse_t, -2) * inverse_t * slope;
  const T warming = response * (humidity - saturation);
  return fma(square(warming), -0.5 * bend * response, t + warming);
}

template <class T>
GEOKOS_INLINE void find_undilute_lcl(const Setup& c, const Column<T>& column, const LaunchedAir<T>& launched,
                                     Parcel<T>& parcel) {
  const T& b = parcel.launch_level;
  const auto& [temperature, humidity] = launched;
  const T pressure = column.pressure.at(b);
  parcel.lcl_temperature = min(2840 / bolton_denominator(c, temperature, humidity, pressure) + 55, temperature);
  parcel.lcl_pressure = pressure * pow(parcel.lcl_temperature / temperature, 1 / adiabatic_exponent(humidity));
  parcel.lcl_level = b;
  for (int k = lowest(b) - 1; k >= c.top_active_level; --k) {
    const auto not_passed = column.pressure[k + 1] > parcel.lcl_pressure;
    if (!any(not_passed)) break;
    parcel.lcl_level = select(k < b && not_passed && parcel.lcl_pressure >= column.pressure[k], k, parcel.lcl_level);
  }
}

/// Lifts the undilute parcel and records its buoyancy. Returns the highest layer that was recorded.
template <class T, class Prefetch>
KOKKOS_FUNCTION int lift_undilute_parcel(const Setup& c, const Column<T>& column, const Buoyancy<T>& profiles,
                                         const UndiluteScratch<T>& scratch, const LaunchedAir<T>& launched,
                                         Parcel<T>& parcel, const MaskOf<T>& valid, bool to_the_top,
                                         Prefetch& prefetch) {
  find_undilute_lcl(c, column, launched, parcel);
  Ascent<T> ascent(c, column, profiles, parcel, valid, to_the_top);
  T coldest = HUGE_VAL;
  for (int k = c.top_active_level; k <= ascent.level(); ++k) {
    scratch.coldest_above[k] = coldest;
    coldest = min(coldest, profiles.virtual_temperature[k]);
  }

  // Where the dry lift into the next layer starts: the launch level, the condensation level, then the layer below.
  const T water = launched.humidity;
  T from_temperature = launched.temperature;
  T from_pressure = column.pressure.at(parcel.launch_level);
  T vapour = water;
  while (ascent.goes_on()) {
    prefetch();
    const int k = ascent.level();
    const T pressure = column.pressure[k];
    const auto cloudy = k <= parcel.lcl_level;
    from_temperature = select(k == parcel.lcl_level, parcel.lcl_temperature, from_temperature);
    from_pressure = select(k == parcel.lcl_level, parcel.lcl_pressure, from_pressure);
    T temperature =
        from_temperature * exp_unchecked(adiabatic_exponent(vapour) * log_unchecked(pressure / from_pressure));
    if (any(cloudy)) {
      temperature = select(cloudy, adjust_to_saturation(c, temperature, vapour, pressure), temperature);
      // The step diverges in air that is absurdly supersaturated. That must fail the column, however soon the parcel
      // stops.
      const auto diverged = ascent.aloft() && temperature <= 0;
      if (any(diverged)) parcel.lcl_temperature = select(diverged, NAN, parcel.lcl_temperature);
      prefetch();
      vapour = select(cloudy, saturation_humidity(c, temperature, pressure), vapour);
      from_temperature = select(cloudy, temperature, from_temperature);
      from_pressure = select(cloudy, pressure, from_pressure);
    }
    // From here on the parcel can gain no more than the latent heat of all its vapour.
    const T warmest = (fma(vapour, c.latent / c.cp, temperature) + parcel.perturbation) * fma(vapour, 1.608, 1);
    ascent.record(temperature, vapour, water, cloudy && warmest + c.buoyancy_offset < scratch.coldest_above[k]);
  }
  return ascent.level() + 1;
}

}  // namespace geokos::zm
