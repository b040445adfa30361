// Convective momentum transport (Richter and Rasch 2008). The plumes carry the winds, and feel the pressure force of
// Gregory, Kershaw and Inness (1997): -C x mass flux x shear. The kinetic energy that is lost returns as heat.

#include "call.hpp"
#include "checks.hpp"
#include "drafts.hpp"
#include "geokos/core/launch.hpp"

namespace geokos::zm {
namespace {

template <class T>
struct WindProfiles {
  Profile<T> wind, shear, in_updraft, in_downdraft;
  Profile<T> flux;  ///< upward through the layer's top

  [[nodiscard]] GEOKOS_INLINE T at_interface(int k) const { return 0.5 * (wind[k - 1] + wind[k]); }
};

/// The force on a plume of this mass flux, in the layer k.
template <class T>
GEOKOS_INLINE T pressure_force(const Setup& c, const Drafts<T>& drafts, const WindProfiles<T>& w,
                               const Profile<T>& flux, double coefficient, int k) {
  const double weight = k == c.levels - 1 ? 1 : 0.5;
  return -weight * coefficient * drafts.mass[k] * (flux[k] * w.shear[k] + flux[k + 1] * w.shear[k + 1]);
}

template <class T>
GEOKOS_INLINE T added_to_updraft(const Setup& c, const Drafts<T>& drafts, const WindProfiles<T>& w, int k) {
  return drafts.up_entrainment[k] * w.wind[k] +
         pressure_force(c, drafts, w, drafts.up_flux, c.updraft_pressure_coefficient, k);
}

/// Fills in the flux of one wind component.
template <class T>
KOKKOS_FUNCTION void find_momentum_flux(const Setup& c, const Drafts<T>& drafts, const WindProfiles<T>& w) {
  for (int k = drafts.first; k <= drafts.last; ++k) w.shear[k] = (w.wind[k] - w.wind[k - 1]) / drafts.mass[k - 1];
  w.shear[drafts.last + 1] = 0;  // no plume passes there

  T up = 0;
  for (int k = drafts.last; k > drafts.first; --k) {
    up = drafts.in_updraft(k, up, added_to_updraft(c, drafts, w, k), w.at_interface(k));
    w.in_updraft[k] = up;
  }
  T down = 0;
  w.flux[drafts.first] = w.flux[drafts.last + 1] = 0;
  for (int k = drafts.first + 1; k <= drafts.last; ++k) {
    const T around = w.at_interface(k);
    const T added = drafts.down_entrainment[k - 1] * w.wind[k - 1] +
                    pressure_force(c, drafts, w, drafts.down_flux, c.downdraft_pressure_coefficient, k - 1);
    down = w.in_downdraft[k] = drafts.in_downdraft(k, down, added, around);
    const T flux = drafts.up_flux[k] * (w.in_updraft[k] - around) + drafts.down_flux[k] * (down - around);
    w.flux[k] = select(drafts.crosses(k), flux, 0);
  }
}

template <class Exec, class Real>
struct Momentum {
  static constexpr int profiles = profile_count<DraftProfiles> + 2 * profile_count<WindProfiles>;
  Setup c;
  MomentumInputs<Exec, Real> in;
  Plume<Exec, Real> plume;
  MomentumOutputs<Exec, Real> out;
  Blanks<Real, MomentumOutputs<Exec, Real>> blanks{out};

  template <class T>
  KOKKOS_FUNCTION void operator()(const ColumnRun<T>& run, Tile<T> tile) const {
    const auto u = tile.template take<WindProfiles>();
    const auto v = tile.template take<WindProfiles>();
    Screen<T> screen(c.level_order, c.levels);
    screen.inherit(run, plume.status);
    for (int k = 0; k < c.levels; ++k) {
      u.wind[k] = run.stream(in.eastward_wind, k);
      v.wind[k] = run.stream(in.northward_wind, k);
      screen.layer(k, valid<Input::eastward_wind>(u.wind[k]), valid<Input::northward_wind>(v.wind[k]));
      blanks.clear_row(run, k);
    }

    const Drafts<T> drafts(c, run, plume, in.interface_pressure, tile);
    if (drafts.first <= drafts.last) {
      find_momentum_flux(c, drafts, u);
      find_momentum_flux(c, drafts, v);
    }
    T energy_flux = 0;
    for (int k = drafts.first; k <= drafts.last; ++k) {
      const T inverse_mass = 1 / drafts.mass[k];
      const T du = (u.flux[k + 1] - u.flux[k]) * inverse_mass;
      const T dv = (v.flux[k + 1] - v.flux[k]) * inverse_mass;
      // The kinetic energy that is lost returns as heat.
      const T energy_flux_below =
          k < drafts.last ? u.at_interface(k + 1) * u.flux[k + 1] + v.at_interface(k + 1) * v.flux[k + 1] : T(0);
      const T kinetic_gain = du * (u.wind[k] + 0.5 * c.time_step * du) + dv * (v.wind[k] + 0.5 * c.time_step * dv);
      const T heating = (energy_flux_below - energy_flux) * inverse_mass - kinetic_gain;
      energy_flux = energy_flux_below;
      // Adding 0 turns -0 into 0, since the sign of a zero flux depends on the other lanes.
      run.store(select(drafts.touches(k), du + 0, 0), out.eastward_wind_tendency, k);
      run.store(select(drafts.touches(k), dv + 0, 0), out.northward_wind_tendency, k);
      run.store(select(drafts.touches(k), heating + 0, 0), out.dissipation_heating, k);
    }
    store_diagnostics(run, drafts, u,
                      {out.updraft_eastward_wind, out.downdraft_eastward_wind, out.updraft_eastward_drag,
                       out.downdraft_eastward_drag});
    store_diagnostics(run, drafts, v,
                      {out.updraft_northward_wind, out.downdraft_northward_wind, out.updraft_northward_drag,
                       out.downdraft_northward_drag});
    screen.store(run, out.status);
    blanks.mark_failed(run, screen.failed());
  }

  /// The optional results for one component.
  struct Diagnostics {
    const Field<Real**, Exec>&up_wind, &down_wind, &up_drag, &down_drag;
  };

  /// Nothing passes the cloud's top. As in CAM, the updraft's wind there is that of the air which it detrains.
  template <class T>
  [[nodiscard]] GEOKOS_INLINE T or_detrained(const ColumnRun<T>& run, const Drafts<T>& drafts, const WindProfiles<T>& w,
                                             int k, const T& elsewhere) const {
    const T outflow = drafts.up_flux[k] + run.load(plume.updraft_detrainment, k) * drafts.mass[k];
    const T inflow = drafts.up_flux[k + 1] * w.in_updraft[k + 1] + added_to_updraft(c, drafts, w, k);
    return select(k == drafts.top && outflow > drafts.smallest_flux, inflow / outflow, elsewhere);
  }

  /// Outside a draft, its wind is that of the air around it.
  template <class T>
  GEOKOS_INLINE void store_diagnostics(const ColumnRun<T>& run, const Drafts<T>& drafts, const WindProfiles<T>& w,
                                       const Diagnostics& to) const {
    for (int k = 0; (to.up_wind.data() != nullptr || to.down_wind.data() != nullptr) && k < c.levels; ++k) {
      const bool is_in_plumes = k > drafts.first && k <= drafts.last;
      const T around = k > 0 ? w.at_interface(k) : w.wind[0];
      const T rising = is_in_plumes ? w.in_updraft[k] : around;
      run.store(k >= drafts.first && k < drafts.last ? or_detrained(run, drafts, w, k, rising) : rising, to.up_wind, k);
      run.store(is_in_plumes ? w.in_downdraft[k] : around, to.down_wind, k);
    }
    for (int k = drafts.first; (to.up_drag.data() != nullptr || to.down_drag.data() != nullptr) && k <= drafts.last;
         ++k) {
      const auto drag = [&](const Profile<T>& flux, double coefficient) {
        return select(drafts.touches(k), 0 - pressure_force(c, drafts, w, flux, coefficient, k) / drafts.mass[k], 0);
      };
      run.store(drag(drafts.up_flux, c.updraft_pressure_coefficient), to.up_drag, k);
      run.store(drag(drafts.down_flux, c.downdraft_pressure_coefficient), to.down_drag, k);
    }
  }
};

}  // namespace

template <class Exec, class Real>
void transport_momentum(const Exec& exec, const Params& params, const MomentumInputs<Exec, Real>& inputs,
                        const Plume<Exec, Real>& plume, const MomentumOutputs<Exec, Real>& outputs,
                        Workspace<Exec>& workspace, const Launch& launch) {
  constexpr const char* label = "geokos::zm::transport_momentum";
  const DefaultFloatingPoint environment;
  const Grid grid = grid_of(inputs.eastward_wind);
  if (!check_call(label, params, grid, inputs, PartOf{plume, PlumePart::drafts}, outputs)) return;
  for_each_column<Real>(label, exec, launch, grid, params.level_order, workspace,
                        Momentum<FieldSpace<Exec>, Real>{Setup(params, grid.levels), in_field_space(inputs),
                                                         in_field_space(plume), in_field_space(outputs)});
}

#define GEOKOS_INSTANTIATE(Exec)                                                                                \
  template void transport_momentum(const Exec&, const Params&, const MomentumInputs<Exec>&, const Plume<Exec>&, \
                                   const MomentumOutputs<Exec>&, Workspace<Exec>&, const Launch&);
GEOKOS_FOR_EACH_BACKEND(GEOKOS_INSTANTIATE)
#undef GEOKOS_INSTANTIATE

}  // namespace geokos::zm
