#pragma once
// The closure: the cloud-base mass flux M that consumes the excess CAPE in the adjustment time tau (Zhang and McFarlane
// 1995, section 3c). With A the CAPE, A0 its threshold, and dA its rate of change per unit mass flux,
//   M = -(A - A0) / (tau dA),  but never enough to empty a layer in one time step.
// E3SM 3 then adds the large-scale ascent at the top of the boundary layer (Song and others 2023).

#include "downdraft.hpp"
#include "parcel.hpp"
#include "updraft.hpp"

namespace geokos::zm {

template <class T>
struct Fluxes {
  Profile<T> heat, moisture;  ///< J^s and J^q: upward through a layer's top, per unit cloud-base mass flux
};

/// The profiles of the air, both drafts and their fluxes, for a pack of convecting columns.
template <class T>
struct CloudProfiles {
  Environment<T> air;
  Updraft<T> up;
  Downdraft<T> down;
  Fluxes<T> flux;
};

/// Rates of change per unit cloud-base mass flux.
template <class T>
struct Change {
  T warming, moistening;
};

template <class T>
GEOKOS_INLINE void find_fluxes(const CloudProfiles<T>& p, const Parcel<T>& parcel, const Cloud<T>& cloud) {
  p.flux.heat[cloud.lowest_level + 1] = p.flux.moisture[cloud.lowest_level + 1] = 0;
  for (int k = cloud.highest_level; k <= cloud.lowest_level; ++k) {
    const auto inside = cloud.exists && k > cloud.top_level && k <= parcel.launch_level;
    const auto carried = [&](const T& up, const T& down, const T& around) {
      return select(inside, p.up.mass_flux[k] * (up - around) + p.down.mass_flux[k] * (down - around), 0);
    };
    p.flux.heat[k] = carried(p.up.dry_energy[k], p.down.dry_energy[k], p.air.interface_dry_energy[k]);
    p.flux.moisture[k] = carried(p.up.humidity[k], p.down.humidity[k], p.air.interface_humidity[k]);
  }
}

/// What the plumes do to the environment in a layer of the cloud, as the closure estimates it.
template <class T>
GEOKOS_INLINE Change<T> environment_change(const Setup& c, const CloudProfiles<T>& p, const Cloud<T>& cloud, int k) {
  const T s = p.air.dry_energy[k];
  const auto net_flux = [&](int i) { return p.up.mass_flux[i] + p.down.mass_flux[i]; };
  const auto water_flux = [&](int i) {
    return p.flux.moisture[i] +
           c.cp / c.latent *
               (p.up.mass_flux[i] * (p.up.dry_energy[i] - s) + p.down.mass_flux[i] * (p.down.dry_energy[i] - s));
  };
  const auto at_top = k == cloud.top_level;
  const T detrained = p.up.detrainment[k] * p.up.condensate[k + 1];
  const T subsidence =
      net_flux(k) * (p.air.interface_dry_energy[k] - s) + net_flux(k + 1) * (s - p.air.interface_dry_energy[k + 1]);
  const T warming = select(at_top, p.flux.heat[k + 1], subsidence) - c.latent / c.cp * detrained;
  const T moistening = select(at_top, p.flux.moisture[k + 1], water_flux(k + 1) - water_flux(k)) + detrained;
  const auto inside = k >= cloud.top_level;
  return {select(inside, warming * p.air.inverse_mass[k], 0), select(inside, moistening * p.air.inverse_mass[k], 0)};
}

/// The rate of change of CAPE per unit cloud-base mass flux.
template <class T>
KOKKOS_FUNCTION T find_cape_response(const Setup& c, const Column<T>& column, const CloudProfiles<T>& p,
                                     const Parcel<T>& parcel, const Cloud<T>& cloud) {
  const T& b = parcel.launch_level;
  const T base_temperature = column.temperature.at(b);
  const T base_humidity = column.humidity.at(b);
  const T moistening = cloud.subcloud_moistening;
  const T base_warming = cloud.subcloud_warming / base_temperature;  // relative, like all "warming" below
  const T bolton = bolton_denominator(c, base_temperature, base_humidity, column.pressure.at(b));
  const T lcl_change = -2840 / square(bolton) *
                       (3.5 * base_warming - c.epsilon * moistening / (base_humidity * (c.epsilon + base_humidity)));
  const T cloudy_forcing = base_warming + c.latent / c.cp *
                                              (moistening - base_humidity * lcl_change / parcel.lcl_temperature) /
                                              parcel.lcl_temperature;
  const T clear_factor = 1 + 0.608 * base_humidity;
  const T clear_warming = base_warming + 0.608 * moistening / clear_factor;

  T response = 0;
  for (int k = highest(select(cloud.exists, parcel.equilibrium_level, c.levels)); k < cloud.lowest_level; ++k) {
    const T t = column.parcel_temperature[k];
    const T q = column.parcel_humidity[k];
    const T inverse_t = 1 / t;
    const T slope = saturation_slope(c, inverse_t, q);
    const T warming = cloudy_forcing / (1 + c.latent / c.cp * (slope - q * inverse_t));
    const auto cloudy = k <= parcel.lcl_level;
    const T factor = select(cloudy, 1 + 1.608 * q - base_humidity, clear_factor);
    const T parcel_change = select(cloudy, warming * (factor + 1.608 * slope * t) - moistening, clear_warming * factor);

    const Change<T> change = k >= cloud.highest_level ? environment_change(c, p, cloud, k) : Change<T>{0, 0};
    const T moist_factor = 1 + 0.608 * column.humidity[k];
    const T inverse_virtual = 1 / (column.temperature[k] * moist_factor);
    const T air_warming =
        (change.warming * moist_factor + 0.608 * change.moistening * column.temperature[k]) * inverse_virtual;
    const T term = c.g * column.thickness(k) * (parcel_change - air_warming * factor) * t * inverse_virtual;
    response += select(k >= parcel.equilibrium_level && k < b, term, 0);
  }
  return response;
}

template <class T>
KOKKOS_FUNCTION void close_cloud(const Setup& c, const Column<T>& column, const CloudProfiles<T>& p,
                                 const Parcel<T>& parcel, Cloud<T>& cloud) {
  const T& b = parcel.launch_level;
  find_fluxes(p, parcel, cloud);
  const T subcloud_mass = (column.interface_pressure[c.levels] - column.interface_pressure.at(b)) * (1 / c.g);
  cloud.subcloud_warming = -p.flux.heat.at(max(b, cloud.highest_level)) / subcloud_mass;
  cloud.subcloud_moistening = -p.flux.moisture.at(max(b, cloud.highest_level)) / subcloud_mass;
  cloud.cape_response = find_cape_response(c, column, p, parcel, cloud);

  T fastest_turnover = 0;
  T detrained = 0;
  T rain = 0;
  for (int k = cloud.highest_level; k <= cloud.lowest_level; ++k) {
    fastest_turnover = max(select(k > cloud.top_level, p.up.mass_flux[k] * p.air.inverse_mass[k], 0), fastest_turnover);
    detrained += p.up.detrainment[k] * p.up.condensate[k + 1];
    rain += p.up.condensation[k] - p.down.evaporation[k];
  }
  const T wanted = (c.cape_threshold - parcel.cape) / (c.adjustment_time * cloud.cape_response);
  // No layer may be emptied in one step, unless the ascent asks for that.
  T& flux = cloud.base_mass_flux;
  flux = select(cloud.exists && cloud.cape_response < 0, min(wanted, 1 / (c.time_step * fastest_turnover)), 0);
  if (c.mass_flux_adjustment) flux = select(cloud.exists, max(flux + parcel.ascent, 0), 0);
  if (c.suppress_inside_boundary_layer)
    flux = select(column.height.at(cloud.top_level) >= parcel.boundary_layer_top, flux, 0);
  cloud.detrained_condensate = cloud.base_mass_flux * detrained;
  cloud.precipitation = max(0, cloud.base_mass_flux * (rain - detrained));
}

/// Updraft, downdraft and closure of triggered columns whose environment has been described.
template <class T>
KOKKOS_FUNCTION Cloud<T> build_cloud(const Setup& c, const Column<T>& column, const CloudProfiles<T>& p,
                                     const Parcel<T>& parcel) {
  Cloud<T> cloud{};
  cloud.highest_level = highest(parcel.equilibrium_level);
  cloud.lowest_level = lowest(parcel.launch_level);
  find_entrainment_rates(c, column, p.air, parcel, p.up, cloud);
  find_updraft_mass_flux(c, column, p.air, parcel, p.up, cloud);
  find_updraft_water(c, column, p.air, parcel, p.up, cloud);
  find_downdraft(c, column, p.air, parcel, p.down, cloud);
  close_cloud(c, column, p, parcel, cloud);
  return cloud;
}

}  // namespace geokos::zm
