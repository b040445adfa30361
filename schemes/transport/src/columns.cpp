// The column physics in the middle of a step: implicit vertical diffusion, first-order decay, and emissions.
//
// The implicit step is solved for the tracer mass G that passes down through each interface, not for the mixing ratios:
//   G_k = e_k (q_k + (G_k-1 - G_k) / m_k - q_k+1 - (G_k - G_k+1) / m_k+1),  with e the air exchanged.
// Then mass and a uniform tracer hold to rounding, however stiff the column is.

#include "geokos/core/math.hpp"
#include "geokos/tdma.hpp"
#include "stages.hpp"

namespace geokos::transport {
namespace {

/// A run of columns. Its arrays start at the first of them.
template <class Real>
struct Columns {
  std::size_t count;
  int levels;
  Array3d<Real> mass, ratios;

  template <class T, class Value>
  [[nodiscard]] GEOKOS_INLINE T load(const Array3d<Value>& array, std::size_t first, int level, int tracer = 0) const {
    return load_some<T>(array.at(first, level, tracer), count - first);
  }
  template <class T>
  GEOKOS_INLINE void store(const T& values, const Array3d<Real>& array, std::size_t first, int level,
                           int tracer = 0) const {
    store_some(values, array.at(first, level, tracer), count - first);
  }
};

/// The arrays of the implicit step of diffusion. Its systems have one row for each interface.
template <class Real>
struct Mixing {
  Array3d<Real> lower, diagonal, upper, exchanged, inverse_mass, passed;
};

template <class Real>
struct FormMatrix {
  Columns<Real> c;
  Mixing<Real> mixing;
  Array3d<const Real> exchange;
  Real seconds;

  template <class T>
  GEOKOS_INLINE void run(std::size_t first, std::size_t row) const {
    const auto k = static_cast<int>(row);
    const T inverse = 1 / c.template load<T>(c.mass, first, k);
    c.store(inverse, mixing.inverse_mass, first, k);
    if (k + 1 == c.levels) return;
    const T exchanged = c.template load<T>(exchange, first, k) * T::broadcast(seconds);
    const T lower = -exchanged * inverse, upper = -exchanged / c.template load<T>(c.mass, first, k + 1);
    c.store(exchanged, mixing.exchanged, first, k);
    c.store(lower, mixing.lower, first, k);
    c.store(1 - lower - upper, mixing.diagonal, first, k);
    c.store(upper, mixing.upper, first, k);
  }
};

template <class Real>
struct Sources {
  Array3d<const Real> emissions{};  ///< its levels are the tracers
  Array3d<Real> decayed{};
  const Real* decay_rate = nullptr;
  Real seconds = 0;
  int ground = 0;
  Array3d<Real> remainder{};
  const Real* background = nullptr;  ///< null without a remainder
  Array3d<Real> sensitivity{};       ///< to the emissions, in an adjoint
};

/// A pass down the columns of one tracer. It takes the last solve's result, adds any sources, and sets up the next.
template <class Real>
struct PassDown {
  Columns<Real> c;
  Mixing<Real> mixing;
  Sources<Real> sources;
  bool follows_solve, precedes_solve;

  template <class T>
  GEOKOS_INLINE void run(std::size_t first, std::size_t row) const {
    const auto tracer = static_cast<int>(row);
    const Real rate = sources.decay_rate == nullptr ? 0 : sources.decay_rate[tracer];
    const T kept = T::broadcast(rate == 0 ? 1 : exp(ScalarPack<Real>::broadcast(-rate * sources.seconds))[0]);
    T from_above = 0, above = 0, lost = 0;
    for (int k = 0; k < c.levels; ++k) {
      T ratio = c.template load<T>(c.ratios, first, k, tracer);
      if (follows_solve) {
        const T passed = k + 1 < c.levels ? c.template load<T>(mixing.passed, first, k, tracer) : T(0);
        ratio = fma(from_above - passed, c.template load<T>(mixing.inverse_mass, first, k), ratio);
        from_above = passed;
      }
      if (rate != 0 || k == sources.ground) ratio = with_sources(first, k, tracer, ratio, kept, lost);
      c.store(ratio, c.ratios, first, k, tracer);
      if (precedes_solve && k > 0)
        c.store(c.template load<T>(mixing.exchanged, first, k - 1) * (above - ratio), mixing.passed, first, k - 1,
                tracer);
      above = ratio;
    }
    if (rate != 0 && sources.decayed.data != nullptr)
      c.store(c.template load<T>(sources.decayed, first, tracer) + lost, sources.decayed, first, tracer);
  }

  /// The mixing ratio after emissions and decay. Half of what is emitted comes before the decay, and half after.
  template <class T>
  GEOKOS_INLINE T with_sources(std::size_t first, int k, int tracer, const T& ratio, const T& kept, T& lost) const {
    const T mass = c.template load<T>(c.mass, first, k);
    if (k == sources.ground && sources.sensitivity.data != nullptr)
      c.store(fma(ratio, (1 + kept) * T::broadcast(sources.seconds / 2),
                  c.template load<T>(sources.sensitivity, first, tracer)),
              sources.sensitivity, first, tracer);
    T added = 0;
    if (k == sources.ground && sources.emissions.data != nullptr)
      added = c.template load<T>(sources.emissions, first, tracer) * T::broadcast(sources.seconds / 2) / mass;
    if (sizeof(Real) == 4 && sources.background != nullptr)
      return with_remainder(first, k, tracer, ratio, added, kept, mass, lost);
    const T before = ratio + added, after = before * kept;
    lost = fma(before - after, mass, lost);
    return after + added;
  }

  /// The same for a departure. The change is summed apart, and what the departure cannot take up stays in the
  /// remainder.
  template <class T>
  GEOKOS_INLINE T with_remainder(std::size_t first, int k, int tracer, T departure, const T& added, const T& kept,
                                 const T& mass, T& lost) const {
    const Real decay = sources.decay_rate == nullptr ? 0 : sources.decay_rate[tracer] * sources.seconds;
    const T before = departure + T::broadcast(sources.background[tracer]) + added;
    T change = c.template load<T>(sources.remainder, first, k, tracer) + added;
    if (std::abs(decay) < slow_decay) {
      const T loss =
          before * T::broadcast(decay * (1 - decay / 2 * (1 - decay / 3 * (1 - decay / 4))));  // 1 - exp(-decay)
      lost = fma(loss, mass, lost);
      change += added - loss;
    } else {
      lost = fma(before - before * kept, mass, lost);
      departure *= kept;
      change = fma(change, kept, added);
    }
    const T after = departure + change;
    c.store(change - (after - departure), sources.remainder, first, k, tracer);
    return after;
  }
};

/// The moments with z decay, and diffusion evens them out in each half of the step.
template <class Real>
struct DampVerticalMoments {
  Array3d<Real> mass, moments;
  Array3d<const Real> exchange;
  const Real* decay_rate;
  Real seconds;
  std::size_t cells;
  int levels, tracers, first_moment, end_moment;

  template <class T>
  GEOKOS_INLINE void run(std::size_t first, std::size_t row) const {
    const auto level = static_cast<int>(row);
    const auto load = [&](const Real* values) { return load_some<T>(values, cells - first); };
    T exchanged = 0;
    if (exchange.data != nullptr && level > 0) exchanged += load(exchange.at(first, level - 1));
    if (exchange.data != nullptr && level + 1 < levels) exchanged += load(exchange.at(first, level));
    const T damping = 1 / square(1 + exchanged * T::broadcast(6 * seconds / 2) / load(mass.at(first, level)));
    for (int tracer = 0; tracer < tracers; ++tracer) {
      const T factor =
          damping *
          T::broadcast(decay_rate == nullptr ? 1 : exp(ScalarPack<Real>::broadcast(-decay_rate[tracer] * seconds))[0]);
      for (int moment = first_moment; moment < end_moment; ++moment) {
        Real* const values = moments.at(first, level, moment * tracers + tracer);
        store_some(load(values) * factor, values, cells - first);
      }
    }
  }
};

template <class Exec>
std::size_t columns_at_once(const Tasks<Exec>& tasks, std::size_t cells) {
  return std::min(cells, runs_on_host<Exec> ? std::size_t{248} * tasks.workers() : device_sizes<Exec>().columns());
}

template <class Exec, class Real>
tdma::Plan<Exec, Real> mixing_plan(const Exec& exec, const Launch& launch, const Grid& grid) {
  return {exec, {.extents = {grid.columns, grid.levels - 1, grid.tracers}, .axis = 1}, launch};
}

template <class Value, class Exec>
Array<Value, Exec> as_array(const Array3d<std::remove_const_t<Value>>& cube, const Grid& grid) {
  return {cube.data, 3, {grid.columns, grid.levels - 1, grid.tracers}, {1, cube.level_stride, cube.tracer_stride}};
}

template <class Exec, class Real>
tdma::Matrix<Exec, Real> matrix_of(const Mixing<Real>& mixing, const Grid& grid) {
  const Grid shared{grid.columns, grid.levels, 1};
  return {as_array<const Real, Exec>(mixing.lower, shared), as_array<const Real, Exec>(mixing.diagonal, shared),
          as_array<const Real, Exec>(mixing.upper, shared)};
}

template <class Exec, class Real>
void mix(const Tasks<Exec>& tasks, const Launch& launch, const Columns<Real>& columns, std::size_t tracers,
         const Array3d<const Real>& exchange, const Sources<Real>& sources, Workspace<Exec>& workspace) {
  using Wide = NativePack<Real>;
  const Grid grid{columns.count, static_cast<std::size_t>(columns.levels), tracers};
  typename Workspace<Exec>::Frame frame(workspace);
  const auto take = [&](std::size_t planes) {
    return Array3d<Real>::of(frame.template take<Real***>("the diffusion", grid.columns, grid.levels, planes));
  };
  const Mixing<Real> mixing{take(1), take(1), take(1), take(1), take(1), take(tracers)};
  const auto status = frame.template take<tdma::Status*>("the diffusion's status", grid.columns * tracers);
  tasks.template packs<Wide>("geokos::transport::form_matrix", grid.columns, grid.levels,
                             FormMatrix<Real>{columns, mixing, exchange, sources.seconds / 2});
  const auto plan = mixing_plan<Exec, Real>(tasks.exec(), launch, grid);
  const auto factors = plan.factor(tasks.exec(), matrix_of<Exec>(mixing, grid), frame);
  for (int pass = 0; pass < 3; ++pass) {
    if (pass > 0) plan.solve(tasks.exec(), factors, as_array<Real, Exec>(mixing.passed, grid), status, workspace);
    const Sources<Real> none{.ground = -1};
    tasks.template packs<Wide>("geokos::transport::pass_down", grid.columns, tracers,
                               PassDown<Real>{columns, mixing, pass == 1 ? sources : none, pass > 0, pass < 2});
  }
}

}  // namespace

template <class Exec, class Real>
std::size_t column_bytes(const Exec& exec, const Launch& launch, const Grid& whole) {
  if (whole.levels < 2 || whole.tracers == 0) return 0;
  const std::size_t run = columns_at_once(Tasks(exec, launch), whole.columns);
  std::size_t most = 0;
  for (const std::size_t count : {run, (whole.columns - 1) % run + 1}) {
    const Grid grid{count, whole.levels, whole.tracers};
    const auto plan = mixing_plan<Exec, Real>(exec, launch, grid);
    Real stand_in = 0;
    const Array3d<Real> any{&stand_in, static_cast<std::ptrdiff_t>(count), 0};
    most =
        std::max(most, 5 * footprint<Real>(count * grid.levels) + footprint<Real>(count * grid.levels * grid.tracers) +
                           footprint<tdma::Status>(count * grid.tracers) + plan.workspace_bytes() +
                           plan.factor_bytes(matrix_of<Exec>(Mixing<Real>{any, any, any, any, any, any}, grid)));
  }
  return most;
}

template <class Exec, class Real>
void run_columns(const Exec& exec, const Options& options, const State<Exec, Real>& state,
                 const Physics<Exec, Real>& physics, const Real* background, double seconds,
                 Workspace<Exec>& workspace) {
  const Tasks tasks(exec, options.launch);
  const std::size_t cells = state.air_mass.extent(0), tracers = state.mixing_ratio.extent(2);
  const int levels = state.air_mass.extent_int(1);
  const bool mixes = physics.exchange.size() > 0 && levels > 1;
  if (tracers == 0 || !has_column_physics(physics, levels)) return;
  const std::size_t run = mixes ? columns_at_once(tasks, cells) : cells;
  for (std::size_t first = 0; first < cells; first += run) {
    const Columns<Real> columns{std::min(run, cells - first), levels,
                                Array3d<Real>::of(state.air_mass).from_cell(first),
                                Array3d<Real>::of(state.mixing_ratio).from_cell(first)};
    const Sources<Real> sources{Array3d<const Real>::of(physics.emissions).from_cell(first),
                                Array3d<Real>::of(physics.decayed).from_cell(first),
                                physics.decay_rate.data(),
                                static_cast<Real>(seconds),
                                options.level_order == LevelOrder::top_first ? levels - 1 : 0,
                                Array3d<Real>::of(state.remainder).from_cell(first),
                                background,
                                Array3d<Real>::of(physics.emission_sensitivity).from_cell(first)};
    if (mixes) {
      mix(tasks, options.launch, columns, tracers, Array3d<const Real>::of(physics.exchange).from_cell(first), sources,
          workspace);
    } else {
      tasks.template packs<NativePack<Real>>("geokos::transport::pass_down", cells, tracers,
                                             PassDown<Real>{columns, {}, sources, false, false});
    }
  }
}

template <class Exec, class Real>
void run_moment_columns(const Exec& exec, const Options& options, const State<Exec, Real>& state,
                        const Physics<Exec, Real>& physics, double seconds, Workspace<Exec>& workspace) {
  const std::size_t moments = moment_count(options.advection), horizontal = horizontal_moment_count(moments);
  const std::size_t cells = state.air_mass.extent(0), levels = state.air_mass.extent(1),
                    tracers = state.mixing_ratio.extent(2);
  const Physics<Exec, Real> unforced{physics.duration, physics.exchange, {}, physics.decay_rate};
  if (moments * tracers == 0 || !has_column_physics(unforced, levels)) return;
  for (std::size_t moment = 0; moment < horizontal; ++moment)
    run_columns<Exec, Real>(exec, options, {state.air_mass, tracers_of<Exec>(state.moments, moment * tracers, tracers)},
                            unforced, nullptr, seconds, workspace);
  Tasks(exec, options.launch)
      .template packs<NativePack<Real>>(
          "geokos::transport::damp_vertical_moments", cells, levels,
          DampVerticalMoments<Real>{Array3d<Real>::of(state.air_mass), Array3d<Real>::of(state.moments),
                                    Array3d<const Real>::of(physics.exchange), physics.decay_rate.data(),
                                    static_cast<Real>(seconds), cells, static_cast<int>(levels),
                                    static_cast<int>(tracers), static_cast<int>(horizontal),
                                    static_cast<int>(moments)});
}

#define GEOKOS_INSTANTIATE_COLUMNS_FOR(Exec, Real)                                                                    \
  template std::size_t column_bytes<Exec, Real>(const Exec&, const Launch&, const Grid&);                             \
  template void run_columns(const Exec&, const Options&, const State<Exec, Real>&, const Physics<Exec, Real>&,        \
                            const Real*, double, Workspace<Exec>&);                                                   \
  template void run_moment_columns(const Exec&, const Options&, const State<Exec, Real>&, const Physics<Exec, Real>&, \
                                   double, Workspace<Exec>&);
#define GEOKOS_INSTANTIATE_COLUMNS(Exec) \
  GEOKOS_INSTANTIATE_COLUMNS_FOR(Exec, double) GEOKOS_INSTANTIATE_COLUMNS_FOR(Exec, float)
GEOKOS_FOR_EACH_BACKEND(GEOKOS_INSTANTIATE_COLUMNS)

}  // namespace geokos::transport
