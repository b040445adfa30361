#pragma once
// Heating by organised convection (Moncrieff, Liu and Bogenschutz 2017; Chen and others 2021). In a deep cloud in
// sheared flow it moves heat upward, and adds none. With P the depth from the cloud's top to the ground, and brackets
// for a mean over that mass,
//   heating = coefficient [convective heating] (f - [f]),   f = -sin(2 pi (surface pressure - p) / P).
// Moisture follows likewise.

#include "convection.hpp"
#include "geokos/core/trig.hpp"

namespace geokos::zm {

/// It reads what convection has stored. Where it does not act, that has left zeros, or NaN in a failed column.
template <class Exec, class Real>
struct Mesoscale {
  static constexpr int profiles = 1;
  Setup c;
  Field<const Real**, Exec> pressure, interface_pressure, wind, heating, moistening;
  Field<const int*, Exec> cloud_top_level;
  Field<Real**, Exec> mesoscale_heating, mesoscale_moistening;

  explicit Mesoscale(const Convection<Exec, Real>& job)
      : c(job.c),
        pressure(job.inputs.pressure),
        interface_pressure(job.inputs.interface_pressure),
        wind(job.inputs.eastward_wind),
        heating(job.out.convective_heating),
        moistening(job.out.convective_moistening),
        cloud_top_level(job.plume.cloud_top_level),
        mesoscale_heating(job.out.mesoscale_heating),
        mesoscale_moistening(job.out.mesoscale_moistening) {}

  template <class T>
  struct Scratch {
    Profile<T> shape;  ///< f
  };

  template <class T>
  KOKKOS_FUNCTION void operator()(const ColumnRun<T>& run, Tile<T> tile) const {
    constexpr double least_depth = 70'000, least_shear = 3, most_shear = 200;
    const T given_top = c.reorder(run.load(cloud_top_level));
    const T top = select(given_top >= 0, given_top, c.levels);
    const int first = highest(top);
    const T ground = run.load(interface_pressure, c.levels);
    T depth = 0;
    for (int k = first; k < c.levels; ++k) depth = select(k == top, ground - run.load(pressure, k), depth);
    if (!any(depth >= least_depth)) return;

    const Profile<T> shape = tile.template take<Scratch>().shape;
    T total = 0, all_heating = 0, all_moistening = 0, all_shape = 0;
    for (int k = first; k < c.levels; ++k) {
      const T thickness = run.load(interface_pressure, k + 1) - run.load(interface_pressure, k);
      const auto add = [&](T& sum, const T& value) { sum = select(k >= top, fma(thickness, value, sum), sum); };
      shape[k] = -sin(2 * std::numbers::pi * (ground - run.load(pressure, k)) / depth);
      add(total, 1), add(all_shape, shape[k]);
      add(all_heating, run.load(heating, k)), add(all_moistening, run.load(moistening, k));
    }
    const T shear = abs(wind_at_steering_level(run) - run.load(wind, c.levels - 1));
    const auto acts = depth >= least_depth && all_heating > 0 && run.load(pressure, c.levels - 1) > steering_pressure &&
                      shear >= least_shear && shear < most_shear;
    const auto store = [&](const auto& field, const T& amplitude, int k) {
      // Adding 0 turns -0 into 0.
      run.store(select(acts && k >= top, amplitude * (shape[k] - all_shape / total) + 0, run.load(field, k)), field, k);
    };
    for (int k = first; any(acts) && k < c.levels; ++k) {
      store(mesoscale_heating, c.mesoscale_heating_coefficient * all_heating / total, k);
      store(mesoscale_moistening, c.mesoscale_moistening_coefficient * all_moistening / total, k);
    }
  }

 private:
  static constexpr double steering_pressure = 60'000;

  /// Linear in pressure between the layers.
  template <class T>
  [[nodiscard]] GEOKOS_INLINE T wind_at_steering_level(const ColumnRun<T>& run) const {
    T steering = run.load(wind, 0);
    for (int k = 1; k < c.levels; ++k) {
      const T above = run.load(pressure, k - 1), below = run.load(pressure, k);
      const auto holds_it = above < steering_pressure && below >= steering_pressure;
      if (!any(holds_it)) continue;
      const T upper = run.load(wind, k - 1), share = (steering_pressure - above) / (below - above);
      steering = select(holds_it, fma(share, run.load(wind, k) - upper, upper), steering);
    }
    return steering;
  }
};

}  // namespace geokos::zm
