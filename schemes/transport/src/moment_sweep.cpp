// Runs one sweep of a linear scheme over all its lines, in either launch shape. moments.hpp has the equations.

#include "cpu_lines.hpp"
#include "moments.hpp"

namespace geokos::transport {
namespace {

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
    this->load_mass(lines, mass_);
    for (int i = 0; i < cells_; ++i) values_[i] = mass_[i] + (air_[i - 1] - air_[i]);
    const Ghosts<Real>& ghosts = moment_job_.ghosts;
    if (ghosts.is_last_cycle) this->store(moment_job_.mass, lines, values_);
    const T cycles = ghosts.are_there() ? this->cycles_of_whole(lines) : this->count_cycles(air_, mass_);
    for (int index = ghosts.cycle; index < this->end_of_cycles(cycles) && moment_job_.tracers > 0; ++index) {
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
      if (is_store) continue;
      this->fill_halo(lines, values_ + power * room_, 1, [&](int i) {
        return moment_job_.row_of_tracer(i, group.ghost_plane(power, tracer, moment_job_.tracers));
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

  GEOKOS_INLINE void operator()(std::size_t index, std::size_t row) const {
    const Line line{static_cast<int>(index), static_cast<int>(row % job.levels)};
    const auto plane = static_cast<int>(row / job.levels);
    const MomentGroup group{job.order, plane / job.tracers};
    const bool is_cut = job.ghosts.are_there();
    const T cycles = is_cut ? T(job.ghosts.cycles_of(line.index, line.level)) : job.count_cycles(line);
    const int tracer = plane % job.tracers;
    for (int n = job.ghosts.cycle; n < static_cast<int>(cycles[0]) && (!is_cut || n == job.ghosts.cycle); ++n) {
      const Cycle<T> cycle(n, cycles);
      group.degree() == 0   ? carry<0>(line, group, tracer, cycle)
      : group.degree() == 1 ? carry<1>(line, group, tracer, cycle)
                            : carry<2>(line, group, tracer, cycle);
    }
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
      if (job.is_ghost_cell(i)) {
        GEOKOS_UNROLL for (int k = 0; k <= Degree; ++k) found.a[k] =
            job.ghost(line, job.row_of_tracer(i, group.ghost_plane(k, tracer, job.tracers)));
        return found;
      }
      each_coefficient(job.sweep.source_of(i), [&](int k, Real stored, bool is_negated) {
        found.a[k] = T::broadcast(is_negated ? -stored : stored);
      });
      return found;
    };
    const auto store = [&](int i, const Polynomial<Degree, T>& found) {
      each_coefficient(
          i, [&](int k, Real& stored, bool is_negated) { stored = is_negated ? -found.a[k][0] : found.a[k][0]; });
    };
    remap_line(job.sweep.length(), load, store, [&](int i) {
      const auto air = [&](int offset) { return job.air_after(line, i + offset); };
      const auto mass = [&](int offset) { return job.mass_at(line, i + offset); };
      return pieces_of<T>({air(-2), air(-1), air(0), air(1)}, {mass(-1), mass(0), mass(1)}, cycle);
    });
  }
};

}  // namespace

template <class Exec, class Real>
std::size_t moment_sweep_bytes(const Tasks<Exec>& tasks, const Sweep& sweep) {
  if (tasks.shape() == LaunchShape::gpu) return 0;
  return footprint<RegisterPack<Real>>(CpuMomentSweep<Real>::scratch_size(sweep) * tasks.workers());
}

template <class Exec, class Real>
void run_moment_sweep(const Tasks<Exec>& tasks, const Move<Real>& move, Advection scheme,
                      const State<Exec, Real>& state, const Flow<Exec, Real>& flow, Workspace<Exec>& workspace) {
  constexpr const char* label = "geokos::transport::moment_sweep";
  const MomentJob<Real> job = moment_job(move, scheme, state, flow);
  for (int time = 0; tasks.shape() == LaunchShape::gpu && time < move.times; ++time) {
    tasks.each(label, move.sweep.lines, std::size_t{1} * job.levels * job.tracers * MomentGroup::count(job.order),
               CarryPolynomial<Real>{job});
    run_sweep(tasks, Move<Real>{move.sweep, move.share, 1, move.ghosts}, Advection::upwind,
              State<Exec, Real>{state.air_mass, tracers_of<Exec>(state.mixing_ratio, 0, 0)}, flow, workspace);
  }
  if constexpr (runs_on_host<Exec>) {
    if (tasks.shape() == LaunchShape::gpu) return;
    using Part = CpuMomentSweep<Real>;
    typename Workspace<Exec>::Frame frame(workspace);
    const auto scratch =
        frame.template take<typename Part::T**>("the lines' buffers", Part::scratch_size(move.sweep), tasks.workers());
    tasks.on_workers(label, Part::tasks_in(job), [&](int worker, std::size_t task) {
      for (int time = 0; time < move.times; ++time) Part(job, &scratch(0, worker)).run(task);
    });
  }
}

#define GEOKOS_INSTANTIATE_MOMENTS_FOR(Exec, Real)                                                           \
  template std::size_t moment_sweep_bytes<Exec, Real>(const Tasks<Exec>&, const Sweep&);                     \
  template void run_moment_sweep(const Tasks<Exec>&, const Move<Real>&, Advection, const State<Exec, Real>&, \
                                 const Flow<Exec, Real>&, Workspace<Exec>&);
#define GEOKOS_INSTANTIATE_MOMENTS(Exec) \
  GEOKOS_INSTANTIATE_MOMENTS_FOR(Exec, double) GEOKOS_INSTANTIATE_MOMENTS_FOR(Exec, float)
GEOKOS_FOR_EACH_BACKEND(GEOKOS_INSTANTIATE_MOMENTS)

}  // namespace geokos::transport
