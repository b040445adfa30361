// Convective transport of tracers, as in CAM's convtran. The plumes carry each tracer's insoluble part, and the air
// around them moves to compensate, limited by its upstream layer. The plume is loaded once and serves all tracers.

#include "call.hpp"
#include "checks.hpp"
#include "drafts.hpp"
#include "geokos/core/launch.hpp"

namespace geokos::zm {
namespace {

template <class T>
struct TracerProfiles {
  Profile<T> ratio, available;  ///< the mixing ratio, and the part of it that the plumes take in
  Profile<T> at_interface, in_updraft;
  Profile<T> inverse_moist_mass, inverse_dry_mass;
};

template <class T>
GEOKOS_INLINE T tracer_at_interface(const T& above, const T& below) {
  const T low = min(above, below);
  const T high = max(above, below);
  const auto differ = low >= 0 && high - low > 1e-6 * max(high, 1e-36);
  return select(differ, logarithmic_mean(max(above, 1e-12 * high), max(below, 1e-12 * high)), 0.5 * (above + below));
}

template <class Exec, class Real>
struct Tracers {
  static constexpr int profiles = profile_count<DraftProfiles> + profile_count<TracerProfiles>;
  Setup c;
  TracerInputs<Exec, Real> in;
  Plume<Exec, Real> plume;
  TracerOutputs<Exec, Real> out;
  Blanks<Real, TracerOutputs<Exec, Real>> blanks{out};

  template <class T>
  KOKKOS_FUNCTION void operator()(const ColumnRun<T>& run, Tile<T> tile) const {
    const auto p = tile.template take<TracerProfiles>();
    const Drafts<T> drafts(c, run, plume, in.interface_pressure, tile);
    Screen<T> screen(c.level_order, c.levels);
    screen.inherit(run, plume.status);
    const bool some_are_dry = in.tracer_is_dry.data() != nullptr;
    for (int k = drafts.first; k <= drafts.last; ++k) {
      p.inverse_moist_mass[k] = 1 / drafts.mass[k];
      if (!some_are_dry) continue;
      const T humidity = select(drafts.touches(k), run.stream(in.specific_humidity, k), 0);
      screen.layer(k, valid<Input::specific_humidity>(humidity));
      p.inverse_dry_mass[k] = p.inverse_moist_mass[k] / (1 - max(humidity, smallest_humidity));
    }

    for (int tracer = 0; tracer < in.tracer_mixing_ratio.extent_int(2); ++tracer) {
      for (int k = 0; k < c.levels; ++k) {
        const T ratio = run.stream(in.tracer_mixing_ratio, k, tracer);
        const T fraction =
            in.tracer_insoluble_fraction.data() == nullptr ? T(1) : run.stream(in.tracer_insoluble_fraction, k, tracer);
        screen.tracer_layer(k, tracer, valid<Input::tracer_mixing_ratio>(ratio),
                            valid<Input::tracer_insoluble_fraction>(fraction));
        p.ratio[k] = ratio;
        p.available[k] = fraction * ratio;
        run.prefetch(out.tracer_tendency, k, tracer);
        if (k < drafts.first || k > drafts.last) run.store(T(0), out.tracer_tendency, k, tracer);
      }
      const bool dry = some_are_dry && in.tracer_is_dry(tracer) != 0;
      transport(run, drafts, p, dry, tracer);
    }
    screen.store(run, out.status);
    blanks.mark_failed(run, screen.failed());
  }

  template <class T>
  GEOKOS_INLINE void transport(const ColumnRun<T>& run, const Drafts<T>& drafts, const TracerProfiles<T>& p, bool dry,
                               int tracer) const {
    T up = 0;
    for (int k = drafts.last; k > drafts.first; --k) {
      p.at_interface[k] = tracer_at_interface(p.ratio[k - 1], p.ratio[k]);
      up = drafts.in_updraft(k, up, drafts.up_entrainment[k] * p.available[k], p.at_interface[k]);
      p.in_updraft[k] = up;
    }

    T down = 0;
    T rising_above = 0;
    T sinking_above = 0;
    for (int k = drafts.first; k <= drafts.last; ++k) {
      T rising = 0;
      T sinking = 0;
      if (const int i = k + 1; i <= drafts.last) {
        const T around = p.at_interface[i];
        down = drafts.in_downdraft(i, down, drafts.down_entrainment[k] * p.available[k], around);
        // The environment's compensating motion carries no more than its upstream layer has.
        rising = drafts.up_flux[i] * p.in_updraft[i] - drafts.down_flux[i] * min(around, p.ratio[i]);
        sinking = drafts.up_flux[i] * min(around, p.ratio[k]) - drafts.down_flux[i] * down;
        rising = select(drafts.crosses(i), rising, 0);
        sinking = select(drafts.crosses(i), sinking, 0);
      }
      const T gain = rising + sinking_above;
      const T loss = rising_above + sinking;
      const auto counts = drafts.touches(k) && gain != loss && abs(gain - loss) >= 1e-12 * max(gain, loss);
      const T inverse_mass = dry ? p.inverse_dry_mass[k] : p.inverse_moist_mass[k];
      run.store(select(counts, (gain - loss) * inverse_mass, 0), out.tracer_tendency, k, tracer);
      rising_above = rising;
      sinking_above = sinking;
    }
  }
};

}  // namespace

template <class Exec, class Real>
void transport_tracers(const Exec& exec, const Params& params, const TracerInputs<Exec, Real>& inputs,
                       const Plume<Exec, Real>& plume, const TracerOutputs<Exec, Real>& outputs,
                       Workspace<Exec>& workspace, const Launch& launch) {
  constexpr const char* label = "geokos::zm::transport_tracers";
  const DefaultFloatingPoint environment;
  const Grid grid = grid_of(inputs.tracer_mixing_ratio);
  if (!check_call(label, params, grid, inputs, PartOf{plume, PlumePart::drafts}, outputs)) return;
  if (inputs.tracer_is_dry.data() != nullptr) {
    if (inputs.tracer_is_dry.size() != grid.tracers) {
      fail(label, ": tracer_is_dry has extents (", inputs.tracer_is_dry.size(), "); expected (tracers) = (",
           grid.tracers, ")");
    }
    if (inputs.specific_humidity.data() == nullptr) fail(label, ": specific_humidity is empty; tracer_is_dry needs it");
  }
  auto in = in_field_space(inputs);
  in.tracer_is_dry = inputs.tracer_is_dry;
  for_each_column<Real>(
      label, exec, launch, grid, params.level_order, workspace,
      Tracers<FieldSpace<Exec>, Real>{Setup(params, grid.levels), in, in_field_space(plume), in_field_space(outputs)});
}

#define GEOKOS_INSTANTIATE(Exec)                                                                             \
  template void transport_tracers(const Exec&, const Params&, const TracerInputs<Exec>&, const Plume<Exec>&, \
                                  const TracerOutputs<Exec>&, Workspace<Exec>&, const Launch&);
GEOKOS_FOR_EACH_BACKEND(GEOKOS_INSTANTIATE)
#undef GEOKOS_INSTANTIATE

}  // namespace geokos::zm
