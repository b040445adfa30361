#pragma once
// The ensemble of entraining updrafts, per unit cloud-base mass flux (Zhang and McFarlane 1995, section 3a). With y the
// height above the cloud's base, and lambda the entrainment rate of the plume that ends there, the mass flux is
//   U = (exp(lambda y) - 1) / (lambda_max y).
// The level indices are b (launch), e (equilibrium), j (start of detrainment) and t (cloud top).

#include "environment.hpp"
#include "geokos/core/expm1.hpp"

namespace geokos::zm {

/// Fluxes and in-plume values are at a layer's top interface; the others are amounts per layer.
template <class T>
struct Updraft {
  Profile<T> rate;                                 ///< [m-1] lambda: the entrainment rate of the plume that ends here
  Profile<T> mass_flux, entrainment, detrainment;  ///< U, E, D
  Profile<T> energy, dry_energy, humidity;
  Profile<T> condensate, condensation, rain;
};

/// The moist static energy with which the updraft starts.
template <class T>
GEOKOS_INLINE T base_energy_of(const Setup& c, const Environment<T>& air, const Parcel<T>& parcel) {
  const T warmer = air.energy.at(parcel.launch_level) + c.cp * c.buoyancy_offset;
  return c.perturbation_in_updraft ? fma(parcel.perturbation, c.cp, warmer) : warmer;
}

/// The layer where updrafts start to detrain (j): that of least saturation moist static energy. It is kept two layers
/// below the equilibrium level and, if there is room, two above the launch level.
template <class T>
GEOKOS_INLINE T first_detrainment_level(const Setup& c, const Environment<T>& air, const Parcel<T>& parcel,
                                        const Cloud<T>& cloud) {
  const T& b = parcel.launch_level;
  const T& e = parcel.equilibrium_level;
  T level = b;
  T least = HUGE_VAL;
  for (int k = cloud.lowest_level; k >= cloud.highest_level; --k) {
    const auto lower = k <= b && k >= e && air.saturation_energy[k] < least;
    level = select(lower, k, level);
    least = select(lower, air.saturation_energy[k], least);
  }
  return min(max(min(level, b - 2), e + 2), c.levels - 1);
}

/// The entrainment rate of the plume that loses its buoyancy at each interface. It comes from a series in four repeated
/// integrals, over height, of the launch level's moist static energy less the air's.
template <class T>
GEOKOS_INLINE void estimate_entrainment_rates(const Column<T>& column, const Environment<T>& air,
                                              const Parcel<T>& parcel, const Cloud<T>& cloud, const Profile<T>& rate) {
  const T& b = parcel.launch_level;
  const T base_energy = air.energy.at(b);
  T least_energy = base_energy;
  for (int k = cloud.lowest_level; k >= cloud.highest_level; --k) {
    least_energy = select(k <= b && k >= cloud.detrainment_level, min(least_energy, air.energy[k]), least_energy);
  }
  const auto unstable = base_energy - least_energy > 100;

  T i1 = 0, i2 = 0, i3 = 0, i4 = 0;
  rate[cloud.lowest_level] = 0;
  for (int k = cloud.lowest_level - 1; k >= cloud.highest_level; --k) {
    const T dz = column.thickness(k);
    const T next1 = select(k < b, i1 + (base_energy - air.energy[k]) * dz, 0);
    const T next2 = i2 + 0.5 * dz * (i1 + next1);
    const T next3 = i3 + 0.5 * dz * (i2 + next2);
    i4 += 0.5 * dz * (i3 + next3);
    i3 = next3;
    i2 = next2;
    i1 = next1;
    const T lower_gap = column.interface_height[k] - column.height[k];
    const T upper_gap = column.height[k - 1] - column.interface_height[k];
    const T surplus = base_energy - (air.saturation_energy[k - 1] * lower_gap + air.saturation_energy[k] * upper_gap) /
                                        (column.height[k - 1] - column.height[k]);
    const T inverse = 1 / i1;
    const T y = surplus * inverse;
    const T a2 = i2 * inverse;
    const T a3 = i3 * inverse;
    const T cubic = 2 * square(a2) - a3;
    const T quartic = 5 * a2 * (square(a2) - a3) + i4 * inverse;
    const T series = y * fma(y, fma(y, fma(y, quartic, cubic), a2), 1);
    const auto applies = unstable && k < b && k >= parcel.equilibrium_level && surplus > 0 && i1 > surplus * dz;
    rate[k] = select(applies, clamp(series, 0, 2e-4), 0);
  }
}

/// Makes the rates rise downwards as far as the start of detrainment, and stay constant below.
template <class T>
KOKKOS_FUNCTION void find_entrainment_rates(const Setup& c, const Column<T>& column, const Environment<T>& air,
                                            const Parcel<T>& parcel, const Updraft<T>& up, Cloud<T>& cloud) {
  T& j = cloud.detrainment_level;
  j = first_detrainment_level(c, air, parcel, cloud);
  estimate_entrainment_rates(column, air, parcel, cloud, up.rate);
  const T at_start = up.rate.at(min(j, parcel.launch_level));
  const T further_down = up.rate.at(min(j + 1, parcel.launch_level));
  j = select(j < parcel.launch_level && at_start < 1e-6 && further_down > at_start, j + 1, j);

  T rate = 0;
  for (int k = cloud.highest_level; k <= cloud.lowest_level; ++k) {
    rate = select(k <= j, max(rate, up.rate[k]), rate);
    up.rate[k] = rate;
  }
  cloud.max_entrainment_rate = rate;
  cloud.exists = rate > 0;
}

/// Finds the updraft's mass flux, upward until the updraft is too thin or too cold, which is the cloud's top. The
/// cloud's `highest_level` is then lowered to that top.
template <class T>
KOKKOS_FUNCTION void find_updraft_mass_flux(const Setup& c, const Column<T>& column, const Environment<T>& air,
                                            const Parcel<T>& parcel, const Updraft<T>& up, Cloud<T>& cloud) {
  constexpr double thinnest = 0.02;
  constexpr double overshoot = 2000;  // [J kg-1] a plume this far below saturation stops a layer lower
  const T& b = parcel.launch_level;
  const T base_height = column.interface_height.at(b);
  const T base_energy = base_energy_of(c, air, parcel);

  T top = select(cloud.exists, parcel.equilibrium_level, b - 1);
  auto rising = cloud.exists;
  T flux_below = 1;
  T energy_below = base_energy;
  T surplus_below = 0;
  for (int k = cloud.lowest_level - 1; any(rising); --k) {
    const T rise = column.interface_height[k] - base_height;
    const T scale = 1 / (cloud.max_entrainment_rate * rise);
    const T flux = Exponential(up.rate[k] * rise).minus_one * scale;
    const T undetrained = Exponential(up.rate[k + 1] * rise).minus_one * scale;
    const T entrained = undetrained - flux_below;
    const T detrained = undetrained - flux;
    const T energy =
        (flux_below * energy_below + entrained * air.energy[k] - detrained * air.saturation_energy[k]) / flux;
    const T surplus = energy - air.interface_saturation_energy(c, k);
    up.mass_flux[k] = flux;
    up.entrainment[k] = entrained;
    up.detrainment[k] = detrained;
    up.energy[k] = energy;

    const auto sinks = flux >= thinnest && surplus <= 0 && surplus_below > 0;
    const auto stops = rising && k <= b - 2 && (sinks || flux < thinnest || energy > base_energy);
    top = select(stops, select(sinks && surplus >= -overshoot, k, k + 1), top);
    rising = rising && !stops && k > parcel.equilibrium_level;
    flux_below = select(k < b, flux, flux_below);
    energy_below = select(k < b, energy, energy_below);
    surplus_below = surplus;
  }
  cloud.top_level = top;
  cloud.highest_level = highest(select(cloud.exists, top, cloud.lowest_level));
  up.energy[cloud.lowest_level] = base_energy;

  T flux = 0;
  up.mass_flux[cloud.lowest_level + 1] = flux;
  up.mass_flux[cloud.lowest_level] = up.entrainment[cloud.lowest_level] = up.detrainment[cloud.lowest_level] = flux;
  for (int k = cloud.lowest_level; k >= cloud.highest_level; --k) {
    const auto inside = cloud.exists && k > top && k < b;
    const T at_base = select(cloud.exists && k == b, 1, 0);
    up.detrainment[k] = select(inside, up.detrainment[k], select(k == top, flux, 0));
    flux = select(inside, up.mass_flux[k], at_base);
    up.mass_flux[k] = flux;
    up.entrainment[k] = select(inside, up.entrainment[k], at_base);
  }
}

/// Temperature, vapour, cloud water and rain in the updraft.
template <class T>
KOKKOS_FUNCTION void find_updraft_water(const Setup& c, const Column<T>& column, const Environment<T>& air,
                                        const Parcel<T>& parcel, const Updraft<T>& up, Cloud<T>& cloud) {
  const T& b = parcel.launch_level;
  const T base_humidity = column.humidity.at(b);
  const T base_dry_energy = (base_energy_of(c, air, parcel) - c.latent * base_humidity) * (1 / c.cp);
  const T autoconversion =
      c.autoconversion_ocean * (1 - parcel.land_fraction) + c.autoconversion_land * parcel.land_fraction;

  MaskOf<T> saturated(false);
  cloud.saturation_level = parcel.equilibrium_level;
  T rain = 0;
  up.dry_energy[cloud.lowest_level + 1] = up.humidity[cloud.lowest_level + 1] = up.condensate[cloud.lowest_level + 1] =
      0;
  for (int k = cloud.lowest_level; k >= cloud.highest_level; --k) {
    const auto inside = cloud.exists && k > cloud.top_level && k < b;
    const auto at_base = cloud.exists && k == b;
    const T flux = up.mass_flux[k];
    const T flux_below = up.mass_flux[k + 1];
    const T inverse_flux = 1 / flux;
    const T dry_supply =
        flux_below * up.dry_energy[k + 1] + (up.entrainment[k] - up.detrainment[k]) * air.dry_energy[k];
    auto plume = air.saturated_air(c, k, up.energy[k]);
    if (any(inside && !saturated)) {
      const T dry_energy = dry_supply * inverse_flux;
      const T humidity = (flux_below * up.humidity[k + 1] + up.entrainment[k] * column.humidity[k] -
                          up.detrainment[k] * air.saturation[k]) *
                         inverse_flux;
      const T temperature = dry_energy - c.g / c.cp * column.interface_height[k];
      const T pressure = 0.5 * (column.pressure[k - 1] + column.pressure[k]);
      const auto saturates = inside && !saturated && humidity >= saturation_humidity(c, temperature, pressure);
      cloud.saturation_level = select(saturates, k, cloud.saturation_level);
      saturated = saturated || saturates;
      plume = {select(saturated, plume.dry_energy, dry_energy), select(saturated, plume.humidity, humidity)};
    }
    const T condensation = select(inside, max(c.cp / c.latent * (flux * plume.dry_energy - dry_supply), 0), 0);
    const T conversion = autoconversion * column.thickness(k);
    const T carried = (flux_below - up.detrainment[k]) * up.condensate[k + 1] + condensation;
    const T condensate = select(inside, carried * (inverse_flux / (1 + conversion)), 0);
    up.dry_energy[k] = select(inside, plume.dry_energy, select(at_base, base_dry_energy, 0));
    up.humidity[k] = select(inside, plume.humidity, select(at_base, base_humidity, 0));
    up.condensation[k] = condensation;
    up.condensate[k] = condensate;
    up.rain[k] = select(inside, conversion * flux * condensate, 0);
    rain += condensation - up.detrainment[k] * up.condensate[k + 1];
  }
  cloud.updraft_rain = max(rain, 0);
}

}  // namespace geokos::zm
