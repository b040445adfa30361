// Runs one sweep of a linear scheme over all its lines, in either launch shape. moments.hpp has the equations.

#include "cpu_lines.hpp"
#include "moments.hpp"

namespace geokos::transport {
namespace {

template <class Real>
struct MomentJob : SweepJob<Real> {
  Array3d<Real> moments;
  int order;

  [[nodiscard]] GEOKOS_INLINE bool is_adjoint() const { return this->share < 0; }
  [[nodiscard]] GEOKOS_INLINE Array3d<Real> plane(int moment, int tracer) const {
    const Array3d<Real>& array = moment < 0 ? this->ratios : moments;
    return {array.at(0, 0, moment < 0 ? tracer : moment * this->tracers + tracer), array.level_stride, 0};
  }
};

/// A pack of lines works out its pieces once, and then carries one polynomial after another.
template <class Real>
class CpuMomentSweep : public CpuLines<Real> {
  using Lines = CpuLines<Real>;
  using Lines::cells_;

 public:
  using T = RegisterPack<Real>;

  /// In packs.
  static std::size_t scratch_size(const Sweep& sweep) {
    return (5 + sizeof(Pieces<T>) / sizeof(T)) * (sweep.length() + 2 * halo);
  }

  CpuMomentSweep(const MomentJob<Real>& job, T* scratch)
      : Lines(job),
        moment_job_(job),
        room_(cells_ + 2 * halo),
        air_(scratch + halo),
        mass_(air_ + room_),
        values_(mass_ + room_),
        pieces_(reinterpret_cast<Pieces<T>*>(values_ + 3 * room_)) {}

  GEOKOS_HOST_OUTLINE void run(std::size_t task) const {
    const LineRange lines = this->lines_of(task);
    this->load_air(lines, air_);
    air_[-2] = air_[cells_ - 2];
    this->load(moment_job_.mass, lines, mass_);
    T turnover = 0;
    for (int i = 0; i < cells_; ++i) {
      turnover = max(turnover_of(air_[i - 1], air_[i], mass_[i], moment_job_.is_adjoint()), turnover);
      values_[i] = mass_[i] + (air_[i - 1] - air_[i]);
    }
    this->store(moment_job_.mass, lines, values_);
    const T cycles = cycles_for(turnover);
    for (int index = 0; index < static_cast<int>(largest(cycles)); ++index) {
      const Cycle<T> cycle(index, cycles);
      for (int i = 0; i < cells_; ++i)
        pieces_[i] = pieces_of<T>({air_[i - 2], air_[i - 1], air_[i], air_[i + 1]},
                                  {mass_[i - 1], mass_[i], mass_[i + 1]}, cycle);
      for (MomentGroup group{moment_job_.order, 0}; group.index < MomentGroup::count(group.order); ++group.index) {
        for (int tracer = 0; tracer < moment_job_.tracers; ++tracer)
          group.degree() == 0   ? carry<0>(lines, group, tracer)
          : group.degree() == 1 ? carry<1>(lines, group, tracer)
                                : carry<2>(lines, group, tracer);
      }
    }
  }

 private:
  [[nodiscard]] Strip<T, Real> strip_of(const LineRange& lines, const MomentGroup& group, int power, int tracer,
                                        const Segment& segment) const {
    return {moment_job_.plane(group.moment(power, segment), tracer), segment, lines};
  }

  /// Between the state and `values_`, with the line's own signs.
  [[gnu::noinline]] void copy(const LineRange& lines, const MomentGroup& group, int tracer, bool is_store) const {
    const int length = this->sweep_.segment_length;
    for (int power = 0; power <= group.degree(); ++power) {
      this->for_each_segment([&](const Segment& segment, int first) {
        const Strip<T, Real> strip = strip_of(lines, group, power, tracer, segment);
        T* const values = values_ + power * room_ + first;
        if (!is_store) strip.load(length, values);
        for (int i = 0; group.is_negated(power, segment) && i < length; ++i) values[i] = -values[i];
        if (is_store) strip.store(length, values);
      });
    }
  }

  template <int Degree>
  GEOKOS_HOST_OUTLINE void carry(const LineRange& lines, const MomentGroup& group, int tracer) const {
    copy(lines, group, tracer, false);
    const auto load = [values = values_, room = room_](int i) {
      Polynomial<Degree, T> found;
      GEOKOS_UNROLL for (int k = 0; k <= Degree; ++k) found.a[k] = values[k * room + i];
      return found;
    };
    // The polynomial that comes next is fetched meanwhile. Its degree is no higher.
    const int next_tracer = (tracer + 1) % moment_job_.tracers;
    const MomentGroup next{group.order,
                           std::min(group.index + (next_tracer == 0 ? 1 : 0), MomentGroup::count(group.order) - 1)};
    std::array<StripPrefetcher, Degree + 1> fetch;
    int segment = 0, end = 0;
    const auto store = [&, values = values_, room = room_](int i, const Polynomial<Degree, T>& found) {
      if (i == end) {
        for (int k = 0; k <= Degree; ++k)
          fetch[k] = StripPrefetcher(
              strip_of(lines, next, std::min(k, next.degree()), next_tracer, this->sweep_.segments[segment]));
        ++segment, end += this->sweep_.segment_length;
      }
      GEOKOS_UNROLL for (int k = 0; k <= Degree; ++k) values[k * room + i] = found.a[k], fetch[k]();
    };
    remap_line(cells_, load, store, [pieces = pieces_](int i) -> const Pieces<T>& { return pieces[i]; });
    copy(lines, group, tracer, true);
  }

  const MomentJob<Real>& moment_job_;
  std::ptrdiff_t room_;
  T *air_, *mass_, *values_;
  Pieces<T>* pieces_;
};

/// The `gpu` shape: a thread has one polynomial of one tracer along one line. The air is left as it was.
template <class Real>
struct CarryPolynomial {
  using T = ScalarPack<Real>;
  MomentJob<Real> job;

  struct Line {
    int index, level;
  };

  GEOKOS_INLINE void operator()(std::size_t index, std::size_t row) const {
    const Line line{static_cast<int>(index), static_cast<int>(row % job.levels)};
    const auto plane = static_cast<int>(row / job.levels);
    const MomentGroup group{job.order, plane / job.tracers};
    T turnover = 0;
    for (int i = 0; i < job.sweep.length(); ++i)
      turnover = max(turnover_of(air(line, i - 1), air(line, i), mass(line, i), job.is_adjoint()), turnover);
    const T cycles = cycles_for(turnover);
    for (int n = 0, tracer = plane % job.tracers; n < static_cast<int>(cycles[0]); ++n) {
      const Cycle<T> cycle(n, cycles);
      group.degree() == 0   ? carry<0>(line, group, tracer, cycle)
      : group.degree() == 1 ? carry<1>(line, group, tracer, cycle)
                            : carry<2>(line, group, tracer, cycle);
    }
  }

  /// What crosses the face after a position.
  [[nodiscard]] GEOKOS_INLINE T air(const Line& line, int position) const {
    const FaceAfter face = job.sweep.face_after(line.index, job.sweep.wrapped(position));
    if (face.sign == 0) return 0;
    return T::load(job.transfer(face.owner.axis).at(face.owner.cell, line.level + face.owner.level)) *
           T::broadcast(face.sign < 0 ? -job.share : job.share);
  }
  [[nodiscard]] GEOKOS_INLINE T mass(const Line& line, int position) const {
    const Place place = job.sweep.place(line.index, job.sweep.source_of(position));
    return T::load(job.mass.at(place.cell, line.level + place.level));
  }

  template <int Degree>
  GEOKOS_INLINE void carry(const Line& line, const MomentGroup& group, int tracer, const Cycle<T>& cycle) const {
    const auto each_coefficient = [&](int i, const auto& visit) {
      const Segment& segment = job.sweep.segments[job.sweep.segment_of(i)];
      const Place place = job.sweep.place(line.index, i);
      GEOKOS_UNROLL for (int k = 0; k <= Degree; ++k)
          visit(k, *job.plane(group.moment(k, segment), tracer).at(place.cell, line.level + place.level),
                group.is_negated(k, segment));
    };
    const auto load = [&](int i) {
      Polynomial<Degree, T> found;
      each_coefficient(
          i, [&](int k, Real stored, bool is_negated) { found.a[k] = T::broadcast(is_negated ? -stored : stored); });
      return found;
    };
    const auto store = [&](int i, const Polynomial<Degree, T>& found) {
      each_coefficient(
          i, [&](int k, Real& stored, bool is_negated) { stored = is_negated ? -found.a[k][0] : found.a[k][0]; });
    };
    remap_line(job.sweep.length(), load, store, [&](int i) {
      return pieces_of<T>({air(line, i - 2), air(line, i - 1), air(line, i), air(line, i + 1)},
                          {mass(line, i - 1), mass(line, i), mass(line, i + 1)}, cycle);
    });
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

}  // namespace

template <class Exec, class Real>
std::size_t moment_sweep_bytes(const Tasks<Exec>& tasks, const Sweep& sweep) {
  if (tasks.shape() == LaunchShape::gpu) return 0;
  return footprint<RegisterPack<Real>>(CpuMomentSweep<Real>::scratch_size(sweep) * tasks.workers());
}

template <class Exec, class Real>
void run_moment_sweep(const Tasks<Exec>& tasks, const Sweep& sweep, Advection scheme, const State<Exec, Real>& state,
                      const Flow<Exec, Real>& flow, Real share, int times, Workspace<Exec>& workspace) {
  constexpr const char* label = "geokos::transport::moment_sweep";
  const int order = scheme == Advection::second_moments ? 2 : scheme == Advection::first_moments ? 1 : 0;
  const MomentJob<Real> job{sweep_job(sweep, state, flow, share, times), Array3d<Real>::of(state.moments), order};
  for (int time = 0; tasks.shape() == LaunchShape::gpu && time < times; ++time) {
    tasks.each(label, sweep.lines, std::size_t{1} * job.levels * job.tracers * MomentGroup::count(order),
               CarryPolynomial<Real>{job});
    run_sweep(tasks, sweep, Advection::upwind,
              State<Exec, Real>{state.air_mass, tracers_of<Exec>(state.mixing_ratio, 0, 0)}, flow, share, 1, workspace);
  }
  if constexpr (runs_on_host<Exec>) {
    if (tasks.shape() == LaunchShape::gpu) return;
    using Part = CpuMomentSweep<Real>;
    typename Workspace<Exec>::Frame frame(workspace);
    const auto scratch =
        frame.template take<typename Part::T**>("the lines' buffers", Part::scratch_size(sweep), tasks.workers());
    tasks.on_workers(label, Part::tasks_in(job), [&](int worker, std::size_t task) {
      for (int time = 0; time < times; ++time) Part(job, &scratch(0, worker)).run(task);
    });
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

#define GEOKOS_INSTANTIATE_MOMENTS_FOR(Exec, Real)                                                                    \
  template std::size_t moment_sweep_bytes<Exec, Real>(const Tasks<Exec>&, const Sweep&);                              \
  template void run_moment_sweep(const Tasks<Exec>&, const Sweep&, Advection, const State<Exec, Real>&,               \
                                 const Flow<Exec, Real>&, Real, int, Workspace<Exec>&);                               \
  template void run_moment_columns(const Exec&, const Options&, const State<Exec, Real>&, const Physics<Exec, Real>&, \
                                   double, Workspace<Exec>&);
#define GEOKOS_INSTANTIATE_MOMENTS(Exec) \
  GEOKOS_INSTANTIATE_MOMENTS_FOR(Exec, double) GEOKOS_INSTANTIATE_MOMENTS_FOR(Exec, float)
GEOKOS_FOR_EACH_BACKEND(GEOKOS_INSTANTIATE_MOMENTS)

}  // namespace geokos::transport
