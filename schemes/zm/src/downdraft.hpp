#pragma once
// The saturated downdraft that the updraft's rain drives (Zhang and McFarlane 1995). It starts at interface d. At the
// depth y below d, per unit cloud-base mass flux, and before it is scaled to the rain that there is, its mass flux is
//   W = -alpha (exp(2 lambda_max y) - 1) / (2 lambda_max y).

#include "environment.hpp"
#include "geokos/core/expm1.hpp"

namespace geokos::zm {

template <class T>
struct Downdraft {
  Profile<T> mass_flux;  ///< W, negative
  Profile<T> dry_energy, humidity;
  Profile<T> evaporation;  ///< Y
};

template <class T>
KOKKOS_FUNCTION void find_downdraft(const Setup& c, const Column<T>& column, const Environment<T>& air,
                                    const Parcel<T>& parcel, const Downdraft<T>& down, Cloud<T>& cloud) {
  const double starting_flux = -c.downdraft_strength;
  const T& b = parcel.launch_level;
  const T d = min(max(cloud.detrainment_level, cloud.top_level + 1), b);
  cloud.downdraft_level = d;
  const auto exists = cloud.exists && d < b;
  const int start = highest(select(exists, d, cloud.lowest_level + 1));

  const T top_height = column.interface_height.at(d);
  const auto unlimited_flux = [&](const T& height) {
    const T growth = 2 * cloud.max_entrainment_rate * (top_height - height);
    return starting_flux * Exponential(growth).minus_one / growth;
  };
  const T limit = min(1 / abs(unlimited_flux(column.interface_height.at(b))), 1);

  for (int k = cloud.highest_level; k <= cloud.lowest_level + 1; ++k) {
    down.mass_flux[k] = down.dry_energy[k] = down.humidity[k] = down.evaporation[k] = 0;
  }
  T energy = 0;
  T demand = 0;
  for (int k = start; k <= cloud.lowest_level; ++k) {
    // Through layer k - 1 to interface k.
    const auto starts = exists && k == d;
    const auto continues = exists && k > d && k <= b;
    const T flux_above = down.mass_flux[k - 1];
    const T flux = limit * select(starts, starting_flux, unlimited_flux(column.interface_height[k]));
    const T entrained = flux_above - flux;
    const T inverse_flux = 1 / flux;
    energy = select(starts, air.energy[k - 1], (flux_above * energy - entrained * air.energy[k - 1]) * inverse_flux);
    const T humidity = air.saturated_air(c, k, energy).humidity;
    const T shortfall =
        select(continues, flux_above * down.humidity[k - 1] - flux * humidity - entrained * column.humidity[k - 1], 0);
    const T evaporation = max(shortfall, 0);
    const T cooled =
        c.latent / c.cp * evaporation - entrained * air.dry_energy[k - 1] + flux_above * down.dry_energy[k - 1];
    demand += shortfall;
    down.evaporation[k - 1] = evaporation;
    down.mass_flux[k] = select(starts || continues, flux, 0);
    down.humidity[k] = select(starts || continues, humidity, 0);
    down.dry_energy[k] =
        select(continues, cooled * inverse_flux, select(starts, (energy - c.latent * humidity) * (1 / c.cp), 0));
  }

  // The downdraft cannot evaporate more rain than there is.
  const T supplied =
      select(cloud.updraft_rain > 0 && demand > 0, cloud.updraft_rain / (cloud.updraft_rain + demand), 0);
  for (int k = start; k <= cloud.lowest_level; ++k) {
    down.mass_flux[k] *= supplied;
    down.evaporation[k] *= supplied;
  }
}

}  // namespace geokos::zm
