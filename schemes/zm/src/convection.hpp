#pragma once
// The steps of `convect` that read and write the caller's fields, from which both launch shapes are built. They store
// the tendencies of Zhang and McFarlane (1995). With the layer's mass m, M and J^s as in closure.hpp, and q likewise,
//   m ds/dt = M [J^s(k + 1) - J^s(k) + (L/cp) (condensation - evaporation)].

#include "checks.hpp"
#include "closure.hpp"
#include "geokos/core/lookahead.hpp"
#include "trigger.hpp"

namespace geokos::zm {

/// The parcel's profiles are dead before the cloud's are born, so they share their scratch.
inline constexpr int working_profiles = std::max(profile_count<ParcelProfiles>, profile_count<CloudProfiles>);

template <class Exec, class Real>
struct Convection {
  Setup c;
  ConvectionInputs<Exec, Real> inputs;
  Plume<Exec, Real> plume;
  ConvectionOutputs<Exec, Real> out;
  Blanks<Real, Plume<Exec, Real>, ConvectionOutputs<Exec, Real>> blanks{plume, out};

  /// Returns the lanes with good input.
  template <class T>
  GEOKOS_INLINE MaskOf<T> load(const ColumnRun<T>& run, const Column<T>& column, Parcel<T>& parcel) const {
    Screen<T> screen(c.level_order, c.levels);
    load_column(c, inputs, run, column, parcel, screen);
    screen.store(run, plume.status);
    return !screen.failed();
  }

  /// Lifts the parcel and stores its results over the blanks. Returns the lanes that convect.
  /// `prefetch` is called for each level of the ascent, and `then` before anything is stored.
  template <class T, class Prefetch, class Then = NoLookahead>
  KOKKOS_FUNCTION MaskOf<T> trigger(const ColumnRun<T>& run, const Column<T>& column, const ParcelProfiles<T>& profiles,
                                    Parcel<T>& parcel, const MaskOf<T>& valid, Prefetch&& prefetch,
                                    const Then& then = {}) const {
    const bool wants_profiles = out.parcel_temperature.data() != nullptr || out.parcel_buoyancy.data() != nullptr ||
                                out.parcel_specific_humidity.data() != nullptr;
    const LaunchedAir<T> launched = launch_parcel(c, inputs, run, column, parcel);
    const int reached = lift_parcel(c, column, profiles, launched, parcel, valid, wants_profiles, prefetch);
    then();
    run.store(c.reorder(parcel.launch_level), plume.launch_level);
    run.store(c.reorder(parcel.boundary_layer_level), out.boundary_layer_top_level);
    run.store(c.reorder(parcel.lcl_level), out.lcl_level);
    run.store(c.reorder(parcel.equilibrium_level), out.equilibrium_level);
    run.store(parcel.lcl_temperature, out.lcl_temperature);
    run.store(parcel.lcl_pressure, out.lcl_pressure);
    run.store(parcel.cape, out.cape);

    T checksum = parcel.cape + parcel.lcl_temperature + parcel.lcl_pressure;
    for (int k = 0, bottom = lowest(parcel.launch_level); wants_profiles && k < c.levels; ++k) {
      const bool lifted = k >= reached && k <= bottom;
      const T buoyancy = lifted ? profiles.buoyancy.buoyancy[k] : T(0);
      run.store(lifted ? column.parcel_temperature[k] : column.temperature[k], out.parcel_temperature, k);
      run.store(lifted ? column.parcel_humidity[k] : column.humidity[k], out.parcel_specific_humidity, k);
      run.store(buoyancy, out.parcel_buoyancy, k);
      checksum += buoyancy;
    }

    auto triggered = parcel.cape > c.cape_threshold;
    const auto compared = valid && (triggered || MaskOf<T>(out.cape_tendency.data() != nullptr));
    if (c.trigger == Trigger::dcape && any(compared)) {
      const T previous = find_previous_cape(c, inputs, run, column, profiles, parcel, compared, prefetch);
      const T tendency = select(compared, (parcel.cape - previous) / c.time_step, 0);
      run.store(tendency, out.cape_tendency);
      triggered = triggered && tendency > 0;
      checksum += tendency;
    }
    run.store(select(triggered, 1, 0), out.triggered);
    blanks.mark_failed(run, !valid);
    reject(run, valid && !is_finite(checksum));
    return triggered && valid && is_finite(checksum);
  }

  /// Stores the results in layer k, which is the cloud's highest or any below.
  template <class Lanes, class T>
  GEOKOS_INLINE void store_layer(const Lanes& lanes, const CloudProfiles<T>& p, const Parcel<T>& parcel,
                                 const Cloud<T>& cloud, int k) const {
    const T& m = cloud.base_mass_flux;
    const auto below_base = cloud.exists && k >= parcel.launch_level;
    T heating = select(below_base, c.cp * m * cloud.subcloud_warming, 0);
    T moistening = select(below_base, m * cloud.subcloud_moistening, 0);
    if (k <= cloud.lowest_level) {
      const auto inside = cloud.exists && k >= cloud.top_level && k <= parcel.launch_level;
      const T per_mass = m * p.air.inverse_mass[k];
      const auto rate = [&](const T& amount) { return select(inside, amount * per_mass, 0); };
      const T condensed = p.up.condensation[k] - p.down.evaporation[k];
      heating = select(below_base, heating, rate(c.latent * condensed + c.cp * (p.flux.heat[k + 1] - p.flux.heat[k])));
      moistening = select(below_base, moistening, rate(p.flux.moisture[k + 1] - p.flux.moisture[k] - condensed));
      const T downdraft_intake = k + 1 < c.levels ? p.down.mass_flux[k] - p.down.mass_flux[k + 1] : T(0);
      lanes.store(select(inside, m * p.up.mass_flux[k], 0), plume.updraft_mass_flux, k);
      lanes.store(select(inside, m * p.down.mass_flux[k], 0), plume.downdraft_mass_flux, k);
      lanes.store(rate(p.up.entrainment[k]), plume.updraft_entrainment, k);
      lanes.store(rate(p.up.detrainment[k]), plume.updraft_detrainment, k);
      lanes.store(rate(downdraft_intake), plume.downdraft_entrainment, k);
      lanes.store(rate(p.up.rain[k] - p.down.evaporation[k]), plume.precipitation_production, k);
      lanes.store(rate(p.up.detrainment[k] * p.up.condensate[k + 1]), out.condensate_detrainment, k);
      lanes.store(rate(p.up.condensation[k]), out.updraft_condensation, k);
      lanes.store(rate(p.down.evaporation[k]), out.downdraft_evaporation, k);
      lanes.store(p.up.condensate[k], out.updraft_condensate, k);
      lanes.store(c.cp * p.up.dry_energy[k], out.updraft_dry_static_energy, k);
      lanes.store(p.up.humidity[k], out.updraft_specific_humidity, k);
      lanes.store(c.cp * p.down.dry_energy[k], out.downdraft_dry_static_energy, k);
      lanes.store(p.down.humidity[k], out.downdraft_specific_humidity, k);
    }
    lanes.store(heating, out.convective_heating, k);
    lanes.store(moistening, out.convective_moistening, k);
  }

  /// Stores the cloud's numbers. This comes last, since it may find that the column has failed.
  template <class Lanes, class T>
  KOKKOS_FUNCTION void store_cloud(const Lanes& lanes, const Cloud<T>& cloud) const {
    const auto level = [&](const T& index) { return c.reorder(select(cloud.exists, index, -1)); };
    const auto value = [&](const T& number) { return select(cloud.exists, number, 0); };
    lanes.store(c.reorder(cloud.top_level), plume.cloud_top_level);
    lanes.store(level(cloud.downdraft_level), plume.downdraft_top_level);
    lanes.store(value(cloud.precipitation), plume.convective_precipitation);
    lanes.store(value(cloud.detrained_condensate), out.column_condensate_detrainment);
    lanes.store(value(cloud.base_mass_flux), out.cloud_base_mass_flux);
    lanes.store(value(cloud.max_entrainment_rate), out.max_entrainment_rate);
    lanes.store(value(cloud.cape_response), out.cape_response);
    lanes.store(level(cloud.detrainment_level), out.detrainment_start_level);
    lanes.store(level(cloud.saturation_level), out.updraft_saturation_level);
    reject(lanes, !is_finite(value(cloud.cape_response + cloud.precipitation)));  // all profiles feed these two
  }

  template <class Lanes, class Mask>
  GEOKOS_INLINE void reject(const Lanes& lanes, const Mask& not_finite) const {
    for (int lane = 0; any(not_finite) && lane < lanes.count; ++lane) {
      if (not_finite[lane]) plume.status(lanes.column(lane)) = {Fault::no_finite_result};
    }
    blanks.mark_failed(lanes, not_finite);
  }
};

}  // namespace geokos::zm
