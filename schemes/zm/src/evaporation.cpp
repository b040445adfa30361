// Precipitation on its way down: evaporation after Sundqvist (1988), freezing and melting. From the precipitation flux
// F, water evaporates at the rate ke (1 - cloud fraction) (1 - q/q*) sqrt(F), with q* between liquid and ice.

#include "call.hpp"
#include "checks.hpp"
#include "geokos/core/launch.hpp"
#include "saturation.hpp"

namespace geokos::zm {
namespace {

// CAM interpolates the mixed-phase vapour pressure linearly between whole kelvins, and that is part of the scheme.
constexpr double table_start = 127.16;
constexpr double table_end = 375.16;
constexpr int table_size = 256;

template <class Exec, class Real>
struct VapourPressureTable {
  using T = std::conditional_t<runs_on_host<Exec>, NativePack<Real>, ScalarPack<Real>>;
  static constexpr int packs = table_size / T::size;
  double freezing;
  Field<Real*, Exec> nodes;

  KOKKOS_FUNCTION void operator()(int pack) const {
    T index;
    for (int lane = 0; lane < T::size; ++lane) index.set(lane, pack * T::size + lane);
    const T t = table_start + index;
    const T ice = clamp((freezing - t) / 20, 0, 1);
    (ice * ice_vapour_pressure(t) + (1 - ice) * liquid_vapour_pressure(t)).store(&nodes(pack * T::size));
  }

  template <class Values>
  [[nodiscard]] GEOKOS_INLINE Values at(const Values& temperature) const {
    const Values position = max(min(temperature, table_end) - table_start, 0);  // also for NaN, within the table
    const Values node = floor(position);
    Values colder;
    Values warmer;
    for (int lane = 0; lane < Values::size; ++lane) {
      colder.set(lane, nodes(static_cast<int>(node[lane])));
      warmer.set(lane, nodes(static_cast<int>(node[lane]) + 1));
    }
    return colder + (position - node) * (warmer - colder);
  }
};

template <class Exec, class Real>
struct Evaporation {
  static constexpr int profiles = 1;  // none is used, but a tile cannot be empty
  Setup c;
  EvaporationInputs<Exec, Real> in;
  Plume<Exec, Real> plume;
  EvaporationOutputs<Exec, Real> out;
  VapourPressureTable<Exec, Real> table;
  Blanks<Real, EvaporationOutputs<Exec, Real>> blanks{out};

  /// [kg m-2 s-1] What falls through an interface, and how much rain is left to evaporate.
  template <class T>
  struct Precipitation {
    T total, snow, left_to_evaporate;
  };

  /// [kg kg-1 s-1] What happens to it in a layer.
  template <class T>
  struct Conversions {
    T evaporation, snow_formed, snow_lost, net_snow;
  };

  template <class T>
  KOKKOS_FUNCTION void operator()(const ColumnRun<T>& run, const Tile<T>& /*tile*/) const {
    Screen<T> screen(c.level_order, c.levels);
    screen.inherit(run, plume.status);
    Precipitation<T> fall{0, 0, run.load(plume.convective_precipitation)};
    store_fluxes(run, fall, 0);
    for (int k = 0; k < c.levels; ++k) {
      const T cloud = run.stream(in.cloud_fraction, k);
      const T production = run.stream(plume.precipitation_production, k);
      screen.layer(k, valid<Input::cloud_fraction>(cloud));
      run.prefetch(out.evaporation_heating, k);
      run.prefetch(out.evaporation_moistening, k);
      if (any(fall.total > 0 || fall.snow > 0 || production != 0)) {
        fall = fall_through_layer(run, fall, cloud, production, k);
      } else {
        store_layer<T>(run, {0, 0, 0, 0}, k);
      }
      store_fluxes(run, fall, k + 1);
    }
    run.store(fall.total, out.surface_precipitation);
    run.store(fall.snow, out.surface_snow);
    screen.store(run, out.status);
    blanks.mark_failed(run, screen.failed());
  }

  template <class T>
  GEOKOS_INLINE Precipitation<T> fall_through_layer(const ColumnRun<T>& run, const Precipitation<T>& above,
                                                    const T& cloud, const T& production, int k) const {
    const auto tendency = [&](const auto& convective, const auto& mesoscale) {
      return mesoscale.data() == nullptr ? run.stream(convective, k)
                                         : run.stream(convective, k) + run.stream(mesoscale, k);
    };
    const T temperature =
        run.stream(in.temperature, k) + c.time_step / c.cp * tendency(in.convective_heating, in.mesoscale_heating);
    const T humidity = max(max(run.stream(in.specific_humidity, k), smallest_humidity) +
                               c.time_step * tendency(in.convective_moistening, in.mesoscale_moistening),
                           smallest_humidity);
    const T mass = (run.stream(in.interface_pressure, k + 1) - run.load(in.interface_pressure, k)) * (1 / c.g);
    const T inverse_mass = 1 / mass;
    const T saturation = humidity_of(c, table.at(temperature), run.stream(in.pressure, k));
    const T deficit = max(saturation - humidity, 0);

    const T unlimited = c.rain_evaporation_coefficient * (1 - cloud) * (deficit / saturation) * sqrt(above.total);
    const T limit = min(deficit * (1 / c.time_step), min(above.total, above.left_to_evaporate) * inverse_mass);
    const T evaporation = select(above.total > 0, min(unlimited, limit), 0);

    const auto warm = temperature > c.freezing;
    const T melting = select(warm, above.snow * inverse_mass, 0);
    const T snow_share = select(above.total > 0, min(above.snow / above.total, 1), 0);
    const T frozen_share = select(melting > 0, 0, max(snow_share, clamp((c.freezing - temperature) * 0.2, 0, 1)));
    const T formed = frozen_share * production, sublimation = select(warm, 0, snow_share * evaporation);
    const T net_snow = formed - sublimation - melting;
    store_layer<T>(run, {evaporation, formed, sublimation + melting, net_snow}, k);
    return {max(above.total + mass * (production - evaporation), 0), max(above.snow + mass * net_snow, 0),
            above.left_to_evaporate - mass * evaporation};
  }

  /// Adding 0 turns -0 into the 0 that a layer without precipitation gets.
  template <class T>
  GEOKOS_INLINE void store_layer(const ColumnRun<T>& run, const Conversions<T>& rates, int k) const {
    run.store(c.fusion * rates.net_snow - c.latent * rates.evaporation + 0, out.evaporation_heating, k);
    run.store(rates.evaporation, out.evaporation_moistening, k);
    run.store(rates.net_snow + 0, out.net_snow_production, k);
    run.store(c.fusion * rates.snow_formed + 0, out.freezing_heating, k);
    run.store(0 - c.fusion * rates.snow_lost, out.melting_heating, k);
  }

  template <class T>
  GEOKOS_INLINE void store_fluxes(const ColumnRun<T>& run, const Precipitation<T>& fall, int interface) const {
    run.store(fall.total, out.precipitation_flux, interface);
    run.store(fall.snow, out.snow_flux, interface);
  }
};

}  // namespace

template <class Exec, class Real>
void evaporate(const Exec& exec, const Params& params, const EvaporationInputs<Exec, Real>& inputs,
               const Plume<Exec, Real>& plume, const EvaporationOutputs<Exec, Real>& outputs,
               Workspace<Exec>& workspace, const Launch& launch) {
  constexpr const char* label = "geokos::zm::evaporate";
  const DefaultFloatingPoint environment;
  const Grid grid = grid_of(inputs.temperature);
  if (!check_call(label, params, grid, inputs, PartOf{plume, PlumePart::rain}, outputs)) return;
  const auto settled = settle_conditional_fields(label, params, in_field_space(inputs));
  const Setup setup(params, grid.levels);
  typename Workspace<Exec>::Frame frame(workspace);
  using Table = VapourPressureTable<FieldSpace<Exec>, Real>;
  const Table table{setup.freezing, frame.template take<Real*>(label, table_size)};
  for_each_item("geokos::zm::vapour_pressure_table", exec, Table::packs, table);
  for_each_column<Real>(
      label, exec, launch, grid, params.level_order, workspace,
      Evaporation<FieldSpace<Exec>, Real>{setup, settled, in_field_space(plume), in_field_space(outputs), table});
}

#define GEOKOS_INSTANTIATE(Exec)                                                                          \
  template void evaporate(const Exec&, const Params&, const EvaporationInputs<Exec>&, const Plume<Exec>&, \
                          const EvaporationOutputs<Exec>&, Workspace<Exec>&, const Launch&);
GEOKOS_FOR_EACH_BACKEND(GEOKOS_INSTANTIATE)
#undef GEOKOS_INSTANTIATE

}  // namespace geokos::zm
