#pragma once
// The `cpu` shape of a sweep. A task is a pack of neighbouring lines. It works out their crossings once, and then
// carries one tracer after another.

#include "cpu_lines.hpp"

namespace geokos::transport {

/// Takes the means of a line's cells in turn. From the fifth on, it gives the shape of the cell two before the last.
template <Advection Scheme, class T>
class Reconstruction {
 public:
  GEOKOS_HOST_INLINE Shape<T> push(const T& newest) {
    const T step = newest - next_, slope = half_slope(step_, step);
    Shape<T> shape{mean_, slope_, slope_};
    if constexpr (Scheme == Advection::ppm) {
      const Rises rises(step_, slope_, slope);
      shape = {mean_, std::exchange(left_, rises.from_face), rises.to_face};
    }
    mean_ = next_, next_ = newest, step_ = step, slope_ = slope;
    return shape;
  }

 private:
  T mean_ = 0, next_ = 0, step_ = 0, slope_ = 0, left_ = 0;
};

/// One thread's part in a sweep.
template <Advection Scheme, class Real>
class CpuSweep : CpuLines<Real> {
  using Lines = CpuLines<Real>;
  using Lines::job_, Lines::sweep_, Lines::cells_, Lines::lines_of, Lines::for_each_segment, Lines::load, Lines::store,
      Lines::load_air, Lines::load_mass;

 public:
  using Lines::tasks_in;
  using T = RegisterPack<Real>;

  /// In packs.
  static std::size_t scratch_size(const Sweep& sweep) {
    return (3 + sizeof(Crossing<T>) / sizeof(T)) * (sweep.length() + 2 * halo);
  }

  CpuSweep(const SweepJob<Real>& job, T* scratch)
      : Lines(job),
        room_(cells_ + 2 * halo),
        buffer_(scratch + halo),
        air_(buffer_ + room_),
        mass_(air_ + room_),
        crossings_(reinterpret_cast<Crossing<T>*>(mass_ + room_) + 1) {}

  void run(std::size_t task) const {
    const LineRange own = lines_of(task), next = lines_of(std::min(task + 1, tasks_in(job_) - 1));
    const T cycles = move_air(own);
    for (int index = job_.ghosts.cycle; index < this->end_of_cycles(cycles) && job_.tracers > 0; ++index) {
      find_crossings(Cycle<T>(index, cycles), next);
      for (int tracer = 0; tracer + 1 < job_.tracers; ++tracer) carry(own, tracer, own, tracer + 1);
      carry(own, job_.tracers - 1, next, 0);
    }
  }

 private:
  /// Keeps the old air for the crossings, and returns the number of cycles that each line needs.
  [[nodiscard, gnu::noinline]] T move_air(const LineRange& lines) const {
    T *const air = air_, *const mass = mass_, *const new_mass = buffer_;
    load_air(lines, air);
    load_mass(lines, mass);
    MaskOf<T> fits(true);
    for (int i = 0, cells = cells_; i < cells; ++i) {
      fits = fits && Turnover(air[i - 1], air[i], mass[i]).fits_one_cycle();
      new_mass[i] = mass[i] + (air[i - 1] - air[i]);
    }
    if (job_.ghosts.is_last_cycle) store(job_.mass, lines, new_mass);
    if (job_.ghosts.are_there()) return this->cycles_of_whole(lines);
    return all(fits) ? 1 : this->count_cycles(air, mass);
  }

  /// It fetches the air of the `coming` lines meanwhile.
  GEOKOS_HOST_OUTLINE void find_crossings(const Cycle<T> cycle, const LineRange& coming) const {
    const T *const air = air_, *const mass = mass_;
    Crossing<T>* const crossings = crossings_;
    for_each_segment([&](const Segment& segment, int first) {
      StripPrefetcher fetch_mass(Strip<T, Real>(job_.mass, segment, coming));
      StripPrefetcher fetch_air(Strip<T, const Real>(job_.transfer(segment.axis), segment, coming));
      for (int i = first, end = first + sweep_.segment_length; i < end; ++i) {
        crossings[i] = crossing<T>({air[i - 1], air[i], air[i + 1], mass[i], mass[i + 1]}, cycle);
        fetch_mass(), fetch_air();
      }
    });
    crossings[-1] = job_.ghosts.are_there() ? crossing<T>({air[-2], air[-1], air[0], mass[-1], mass[0]}, cycle)
                                            : crossings[cells_ - 1];
  }

  /// One cycle of one tracer. It fetches a tracer of the `coming` lines meanwhile.
  GEOKOS_HOST_OUTLINE void carry(const LineRange& lines, int tracer, const LineRange& coming, int coming_tracer) const {
    T* const ratios = buffer_;
    const Crossing<T>* const faces = crossings_;
    load(job_.ratios.of_tracer(tracer), lines, ratios);
    this->fill_halo(lines, ratios, halo, [&](int i) { return job_.row_of_tracer(i, tracer); });
    Reconstruction<Scheme, T> reconstruction;
    Shape<T> before{0, 0, 0}, shape{0, 0, 0};
    for (int i = -halo; i < halo; ++i) before = std::exchange(shape, reconstruction.push(ratios[i]));
    T brought = brought_by(faces[-1].air, carried<Scheme>(before, shape, faces[-1]), shape.mean);

    // A processor overlaps the iterations of short loops, but not those of one long one.
    constexpr int block = 48;
    T left[block + 1], right[block + 1], values[block];
    left[0] = shape.left, right[0] = shape.right;
    for_each_segment([&](const Segment& segment, int start) {
      StripPrefetcher fetch(Strip<T, Real>(job_.ratios.of_tracer(coming_tracer), segment, coming));
      for (int along = 0; along < sweep_.segment_length; along += block) {
        const int count = std::min(block, sweep_.segment_length - along);
        T* const means = ratios + start + along;
        const Crossing<T>* const face = faces + start + along;
        GEOKOS_UNROLL_TWICE for (int j = 0; j < count; ++j) {
          const Shape<T> next = reconstruction.push(means[j + halo]);
          left[j + 1] = next.left, right[j + 1] = next.right;
          simd::prefetch_object<simd::Cache::first>(face + j);  // a long line's crossings exceed the first cache
        }
        GEOKOS_UNROLL_TWICE for (int j = 0; j < count; ++j) {
          values[j] =
              carried<Scheme, T>({means[j], left[j], right[j]}, {means[j + 1], left[j + 1], right[j + 1]}, face[j]);
          fetch();
        }
        left[0] = left[count], right[0] = right[count];
        const auto update = [&](int j) {
          const T ratio = updated(means[j], brought, face[j], values[j]);
          brought = brought_by(face[j].air, values[j], means[j + 1]);
          return ratio;
        };
        Strip<T, Real>(job_.ratios.of_tracer(tracer), segment, lines, along).store_from(count, update, values);
      }
    });
  }

  std::ptrdiff_t room_;
  T *buffer_, *air_, *mass_;  ///< each has a halo
  Crossing<T>* crossings_;
};

}  // namespace geokos::transport
