// Runs one sweep of advection over all its lines of cells, in either launch shape. line.hpp has the equations.

#include "geokos/core/strided_pack.hpp"
#include "line.hpp"
#include "stages.hpp"

namespace geokos::transport {
namespace {

template <class Real>
struct SweepJob {
  Sweep sweep;
  Array3d<Real> mass, ratios;
  Array3d<const Real> x, y, z;
  Real share;
  int levels;  ///< that have lines of their own: 1 for the vertical sweep
  int tracers;
};

template <class Body>
void with_scheme(Advection scheme, const Body& body) {
  if (scheme == Advection::upwind) return body(std::integral_constant<Advection, Advection::upwind>());
  if (scheme == Advection::slopes) return body(std::integral_constant<Advection, Advection::slopes>());
  body(std::integral_constant<Advection, Advection::ppm>());
}

template <class Real>
GEOKOS_INLINE void prefetch(const Real* memory, std::ptrdiff_t offset) {
  simd::prefetch(reinterpret_cast<std::uintptr_t>(memory) + offset * sizeof(Real));
}

/// Which lane to prefetch at this place. If the lanes lie apart in memory, each has its turn within a few cells.
template <class T>
GEOKOS_INLINE std::ptrdiff_t lane_to_prefetch(const Place& place) {
  return place.axis == 0 ? place.cell & (T::size - 1) : T::size - 1;
}

/// Neighbouring lines of one level, one in each lane.
template <class T>
struct Lines {
  using Real = typename T::Real;
  const SweepJob<Real>& job;
  int first, count, level;

  [[nodiscard]] GEOKOS_INLINE int after(int i) const { return i + 1 == job.sweep.length() ? 0 : i + 1; }
  [[nodiscard]] GEOKOS_INLINE int before(int i) const { return (i == 0 ? job.sweep.length() : i) - 1; }

  [[nodiscard]] GEOKOS_INLINE T mass(int i) const { return load(job.mass, job.sweep.place(first, i)); }

  GEOKOS_INLINE void set_mass(int i, const T& value) const {
    const Place place = job.sweep.place(first, i);
    store_strided(value, job.mass.at(place.cell, level + place.level), place.line_stride, count);
  }

  [[nodiscard]] GEOKOS_INLINE T air_after(int i) const {
    const FaceAfter face = job.sweep.face_after(first, i);
    if (face.sign == 0) return 0;
    const int axis = face.owner.axis;
    return load(axis == 0   ? job.x
                : axis == 1 ? job.y
                            : job.z,
                face.owner) *
           T::broadcast(face.sign > 0 ? job.share : -job.share);
  }

  template <class Value>
  [[nodiscard]] GEOKOS_INLINE T load(const Array3d<Value>& array, const Place& place) const {
    const Real* const memory = array.at(place.cell, level + place.level);
    if constexpr (T::size > 1) prefetch(memory, (T::size + lane_to_prefetch<T>(place)) * place.line_stride);
    return load_strided<T>(memory, place.line_stride, count);
  }
};

// ---- The `cpu` shape: a pack of lines works out its crossings once, and then carries one tracer after another ----

struct Offsets {
  std::ptrdiff_t first_lane, stride;
  std::ptrdiff_t to_prefetch;
};

template <class T>
struct LineScratch {
  T* air;
  T* mass;
  Crossing<T>* crossings;
  Offsets* offsets;
};

template <class T, bool IsWhole>
struct PackedRatios {
  typename T::Real* start;
  std::ptrdiff_t ahead;  ///< to the next tracer; 0 for the last, after which come the next lines
  const Offsets* offsets;
  int lanes;

  [[nodiscard]] GEOKOS_INLINE T load(int i) const {
    return load_strided<T>(start + offsets[i].first_lane, offsets[i].stride, IsWhole ? T::size : lanes);
  }
  GEOKOS_INLINE void store(int i, const T& values) const {
    store_strided(values, start + offsets[i].first_lane, offsets[i].stride, IsWhole ? T::size : lanes);
    prefetch(start, offsets[i].to_prefetch + (ahead != 0 ? ahead : T::size * offsets[i].stride));
  }
};

template <Advection Scheme, class T, bool IsWhole>
__attribute__((noinline)) void carry_tracers(const Lines<T>& lines, const LineScratch<T>& scratch) {
  const auto& job = lines.job;
  const Crossing<T>* const crossings = scratch.crossings;
  for (int tracer = 0; tracer < job.tracers; ++tracer) {
    const std::ptrdiff_t ahead = tracer + 1 < job.tracers ? job.ratios.tracer_stride : 0;
    const PackedRatios<T, IsWhole> ratios{job.ratios.at(0, lines.level, tracer), ahead, scratch.offsets, lines.count};
    advect_line<Scheme, T>(job.sweep.length(), !job.sweep.is_vertical(), ratios,
                           [crossings](int i) -> const Crossing<T>& { return crossings[i]; });
  }
}

template <class T>
void sweep_lines(const Lines<T>& lines, Advection scheme, const LineScratch<T>& scratch) {
  const auto& [air, mass, crossings, offsets] = scratch;
  const int cells = lines.job.sweep.length();
  T largest_turnover = 0;
  T before = lines.air_after(cells - 1);
  for (int i = 0; i < cells; ++i) {
    const Place place = lines.job.sweep.place(lines.first, i);
    const std::ptrdiff_t offset = place.cell + place.level * lines.job.ratios.level_stride;
    offsets[i] = {offset, place.line_stride, offset + lane_to_prefetch<T>(place) * place.line_stride};
    air[i] = lines.air_after(i);
    mass[i] = lines.mass(i);
    largest_turnover = max(turnover(before, air[i], mass[i]), largest_turnover);
    lines.set_mass(i, mass[i] + (before - air[i]));
    before = air[i];
  }
  const T cycles = cycles_for(largest_turnover);
  for (int index = 0; index < static_cast<int>(largest(cycles)) && lines.job.tracers > 0; ++index) {
    const Cycle<T> cycle(index, cycles);
    for (int i = 0; i < cells; ++i)
      crossings[i] =
          crossing<T>({air[lines.before(i)], air[i], air[lines.after(i)], mass[i], mass[lines.after(i)]}, cycle);
    with_scheme(scheme, [&]<Advection Scheme>(std::integral_constant<Advection, Scheme> /*scheme*/) {
      lines.count == T::size ? carry_tracers<Scheme, T, true>(lines, scratch)
                             : carry_tracers<Scheme, T, false>(lines, scratch);
    });
  }
}

template <class Exec, class Real>
void sweep_on_cpu(const Tasks<Exec>& tasks, const SweepJob<Real>& job, Advection scheme, Workspace<Exec>& workspace) {
  using T = RegisterPack<Real>;
  const std::size_t cells = job.sweep.length() + 4;  // keeps the threads' scratch in different cache lines
  const std::size_t packs = (job.sweep.lines + T::size - 1) / T::size;
  typename Workspace<Exec>::Frame frame(workspace);
  T* const values = frame.template take<T*>("the lines' air", 2 * cells * tasks.workers()).data();
  auto* const crossings = frame.template take<Crossing<T>*>("the lines' crossings", cells * tasks.workers()).data();
  auto* const offsets = frame.template take<Offsets*>("the lines' places", cells * tasks.workers()).data();
  tasks.on_workers("geokos::transport::sweep", packs * job.levels, [&](int worker, std::size_t task) {
    const auto first = static_cast<int>(task % packs * T::size);
    const std::size_t own = worker * cells;
    sweep_lines<T>({job, first, std::min<int>(T::size, job.sweep.lines - first), static_cast<int>(task / packs)},
                   scheme, {values + 2 * own, values + 2 * own + cells, crossings + own, offsets + own});
  });
}

// ---- The `gpu` shape: a thread for each line and tracer, between two small launches for the air ----

template <class Real>
struct ThreadOnLine {
  using T = ScalarPack<Real>;
  SweepJob<Real> job;
  Real* cycles;  ///< of each line

  [[nodiscard]] GEOKOS_INLINE Lines<T> line(std::size_t index) const {
    return {job, static_cast<int>(index % job.sweep.lines), 1, static_cast<int>(index / job.sweep.lines)};
  }
};

template <class Real>
struct CountCycles : ThreadOnLine<Real> {
  GEOKOS_INLINE void operator()(std::size_t index, std::size_t /*row*/) const {
    const auto line = this->line(index);
    ScalarPack<Real> largest_turnover = 0;
    for (int i = 0; i < this->job.sweep.length(); ++i)
      largest_turnover =
          max(turnover(line.air_after(line.before(i)), line.air_after(i), line.mass(i)), largest_turnover);
    this->cycles[index] = cycles_for(largest_turnover)[0];
  }
};

template <class T>
struct ScalarRatios {
  const Lines<T>& line;
  int tracer;

  [[nodiscard]] GEOKOS_INLINE auto* at(int i) const {
    const Place place = line.job.sweep.place(line.first, i);
    return line.job.ratios.at(place.cell, line.level + place.level, tracer);
  }
  [[nodiscard]] GEOKOS_INLINE T load(int i) const { return T::load(at(i)); }
  GEOKOS_INLINE void store(int i, const T& value) const { value.store(at(i)); }
};

template <Advection Scheme, class Real>
struct CarryTracer : ThreadOnLine<Real> {
  using T = ScalarPack<Real>;

  GEOKOS_INLINE void operator()(std::size_t index, std::size_t tracer) const {
    const Lines<T> line = this->line(index);
    for (int n = 0; n < static_cast<int>(this->cycles[index]); ++n) {
      const Cycle<T> cycle(n, T::load(this->cycles + index));
      advect_line<Scheme, T>(line.job.sweep.length(), !line.job.sweep.is_vertical(),
                             ScalarRatios<T>{line, static_cast<int>(tracer)}, [&](int i) {
                               return crossing<T>(
                                   {line.air_after(line.before(i)), line.air_after(i), line.air_after(line.after(i)),
                                    line.mass(i), line.mass(line.after(i))},
                                   cycle);
                             });
    }
  }
};

template <class Real>
struct CarryAir : ThreadOnLine<Real> {
  GEOKOS_INLINE void operator()(std::size_t index, std::size_t position) const {
    const auto line = this->line(index);
    const auto i = static_cast<int>(position);
    line.set_mass(i, line.mass(i) + (line.air_after(line.before(i)) - line.air_after(i)));
  }
};

template <class Exec, class Real>
void sweep_on_gpu(const Tasks<Exec>& tasks, const SweepJob<Real>& job, Advection scheme, Workspace<Exec>& workspace) {
  const std::size_t lines = std::size_t{1} * job.sweep.lines * job.levels;
  typename Workspace<Exec>::Frame frame(workspace);
  const ThreadOnLine<Real> base{job, frame.template take<Real*>("the lines' cycles", lines).data()};
  tasks.each("geokos::transport::count_cycles", lines, 1, CountCycles<Real>{base});
  with_scheme(scheme, [&]<Advection Scheme>(std::integral_constant<Advection, Scheme> /*scheme*/) {
    tasks.each("geokos::transport::sweep", lines, job.tracers, CarryTracer<Scheme, Real>{base});
  });
  tasks.each("geokos::transport::carry_air", lines, job.sweep.length(), CarryAir<Real>{base});
}

}  // namespace

template <class Exec, class Real>
std::size_t sweep_bytes(const Tasks<Exec>& tasks, const Sweep& sweep, std::size_t levels) {
  if (tasks.shape() == LaunchShape::gpu) return footprint<Real>(sweep.lines * (sweep.is_vertical() ? 1 : levels));
  const std::size_t cells = (sweep.length() + std::size_t{4}) * tasks.workers();
  return footprint<RegisterPack<Real>>(2 * cells) + footprint<Crossing<RegisterPack<Real>>>(cells) +
         footprint<Offsets>(cells);
}

template <class Exec, class Real>
void run_sweep(const Tasks<Exec>& tasks, const Sweep& sweep, Advection scheme, const State<Exec, Real>& state,
               const Flow<Exec, Real>& flow, Real share, Workspace<Exec>& workspace) {
  using Given = Array3d<const Real>;
  const SweepJob<Real> job{sweep,
                           Array3d<Real>::of(state.air_mass),
                           Array3d<Real>::of(state.mixing_ratio),
                           Given::of(flow.x_transfer),
                           Given::of(flow.y_transfer),
                           Given::of(flow.z_transfer),
                           share,
                           sweep.is_vertical() ? 1 : state.air_mass.extent_int(1),
                           state.mixing_ratio.extent_int(2)};
  if (tasks.shape() == LaunchShape::gpu) return sweep_on_gpu(tasks, job, scheme, workspace);
  if constexpr (runs_on_host<Exec>) sweep_on_cpu(tasks, job, scheme, workspace);
}

#define GEOKOS_INSTANTIATE_SWEEP_FOR(Exec, Real)                                                 \
  template std::size_t sweep_bytes<Exec, Real>(const Tasks<Exec>&, const Sweep&, std::size_t);   \
  template void run_sweep(const Tasks<Exec>&, const Sweep&, Advection, const State<Exec, Real>&, \
                          const Flow<Exec, Real>&, Real, Workspace<Exec>&);
#define GEOKOS_INSTANTIATE_SWEEP(Exec) \
  GEOKOS_INSTANTIATE_SWEEP_FOR(Exec, double) GEOKOS_INSTANTIATE_SWEEP_FOR(Exec, float)
GEOKOS_FOR_EACH_BACKEND(GEOKOS_INSTANTIATE_SWEEP)

}  // namespace geokos::transport
