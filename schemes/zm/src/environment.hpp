#pragma once
// The air around the plumes, in layers and at interfaces. Each level is independent of the others. The static energies
// are s = T + g z / cp and h = cp s + L q, and a star marks saturation. As in CAM, the value at an interface is the
// logarithmic mean of the two layers' values: a b ln(a/b) / (a - b).

#include "column.hpp"
#include "saturation.hpp"

namespace geokos::zm {

template <class T>
struct Environment {
  Profile<T> dry_energy;         ///< [K] s, dry static energy over cp
  Profile<T> energy;             ///< [J kg-1] h, moist static energy
  Profile<T> saturation;         ///< q*
  Profile<T> saturation_energy;  ///< h*
  Profile<T> gamma;              ///< (L/cp) dq*/dT
  Profile<T> inverse_mass;
  Profile<T> interface_dry_energy, interface_humidity, interface_saturation, interface_gamma;

  GEOKOS_INLINE void describe_layer(const Setup& c, const Column<T>& column, int k) const {
    const T t = column.temperature[k];
    const T saturated = saturation_humidity(c, t, column.pressure[k]);
    dry_energy[k] = t + c.g / c.cp * column.height[k];
    energy[k] = column.static_energy(c, k, column.humidity[k]);
    saturation[k] = saturated;
    saturation_energy[k] = column.static_energy(c, k, saturated);
    gamma[k] = c.latent / c.cp * saturation_slope(c, 1 / t, saturated);
    inverse_mass[k] = 1 / column.mass(c, k);
  }

  /// Finds the values at the top of layer k. describe_layer must have run for the layers k - 1 and k.
  GEOKOS_INLINE void describe_interface(const Column<T>& column, int k) const {
    const auto relative_mean = [k](const Profile<T>& profile) {
      const T a = profile[k - 1];
      const T b = profile[k];
      return select(abs(a - b) > 1e-6 * max(a, b), logarithmic_mean(a, b), 0.5 * (a + b));
    };
    const auto absolute_mean = [k](const Profile<T>& profile) {
      const T a = profile[k - 1];
      const T b = profile[k];
      return select(abs(a - b) > 1e-6, logarithmic_mean(a, b), b);
    };
    interface_dry_energy[k] = relative_mean(dry_energy);
    interface_humidity[k] = relative_mean(column.humidity);
    interface_saturation[k] = absolute_mean(saturation);
    interface_gamma[k] = absolute_mean(gamma);
  }

  [[nodiscard]] GEOKOS_INLINE T interface_saturation_energy(const Setup& c, int k) const {
    return c.cp * interface_dry_energy[k] + c.latent * interface_saturation[k];
  }

  struct Saturated {
    T dry_energy, humidity;
  };

  /// Saturated air of this moist static energy at interface k.
  [[nodiscard]] GEOKOS_INLINE Saturated saturated_air(const Setup& c, int k, const T& moist_energy) const {
    const T sensible = (moist_energy - interface_saturation_energy(c, k)) / (1 + interface_gamma[k]);
    return {interface_dry_energy[k] + sensible * (1 / c.cp),
            interface_saturation[k] + interface_gamma[k] * sensible * (1 / c.latent)};
  }
};

/// The numbers that describe a pack of clouds.
template <class T>
struct Cloud {
  MaskOf<T> exists;  ///< a triggered column has no plume if no entrainment rate fits it
  T max_entrainment_rate;
  T detrainment_level, top_level, saturation_level, downdraft_level;  ///< j, t, where the updraft saturates, d
  T updraft_rain;                                                     ///< per unit cloud-base mass flux
  T cape_response, base_mass_flux;
  T subcloud_warming, subcloud_moistening;  ///< per unit cloud-base mass flux
  T precipitation, detrained_condensate;
  int highest_level, lowest_level;  ///< the plumes' profiles are set from the one to the interface under the other
};

}  // namespace geokos::zm
