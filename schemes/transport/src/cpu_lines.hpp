#pragma once
// In the `cpu` shape a task is a pack of neighbouring lines, which is copied to buffers and back.

#include "strips.hpp"

namespace geokos::transport {

template <class Real>
class CpuLines {
 public:
  using T = RegisterPack<Real>;

  static std::size_t tasks_in(const SweepJob<Real>& job) {
    return std::size_t{1} * ((job.sweep.lines + T::size - 1) / T::size) * job.levels;
  }

 protected:
  explicit CpuLines(const SweepJob<Real>& job) : job_(job), sweep_(job.sweep), cells_(sweep_.length()) {}

  [[nodiscard]] LineRange lines_of(std::size_t task) const {
    return LineRange::numbered(static_cast<int>(task), T::size, sweep_.lines);
  }

  /// visit(segment, its first position)
  template <class Visit>
  GEOKOS_HOST_INLINE void for_each_segment(const Visit& visit) const {
    for (int s = 0; s < sweep_.segment_count; ++s) visit(sweep_.segments[s], s * sweep_.segment_length);
  }

  [[nodiscard]] T ghost(const LineRange& lines, int row) const {
    return load_some<T>(job_.ghosts.values.at(lines.first, lines.level, row), lines.count);
  }
  [[nodiscard]] T cycles_of_whole(const LineRange& lines) const {
    T cycles = 1;
    for (int lane = 0; job_.ghosts.cycles.data != nullptr && lane < T::size; ++lane)
      cycles.set(lane, job_.ghosts.cycles(lines.first + std::min(lane, lines.count - 1), lines.level));
    return cycles;
  }
  /// Of the cycles, those that this call makes.
  [[nodiscard]] int end_of_cycles(const T& cycles) const {
    return std::min(static_cast<int>(largest(cycles)), job_.ghosts.are_there() ? job_.ghosts.cycle + 1 : most_cycles);
  }

  /// `row_of(position)` is where the ghosts have it, if there are any.
  GEOKOS_HOST_INLINE void fill_halo(const LineRange& lines, T* to, int depth, const auto& row_of) const {
    for (int n = 0; n < depth; ++n) {
      for (const int i : {-1 - n, cells_ + n})
        to[i] = job_.ghosts.are_there() ? ghost(lines, row_of(i)) : to[sweep_.source_of(i)];
    }
  }

  void load(const Array3d<Real>& array, const LineRange& lines, T* to) const {
    for_each_segment([&](const Segment& segment, int first) {
      Strip<T, Real>(array, segment, lines).load(sweep_.segment_length, to + first);
    });
  }

  void load_mass(const LineRange& lines, T* mass) const {
    load(job_.mass, lines, mass);
    fill_halo(lines, mass, 1, [&](int i) { return job_.row_of_mass(i); });
  }

  /// What this part of the lines needs.
  [[nodiscard]] T count_cycles(const T* air, const T* mass) const {
    T turnover = 0;
    for (int i = 0; i < cells_; ++i)
      turnover = max(turnover_of(air[i - 1], air[i], mass[i], job_.is_adjoint()), turnover);
    return cycles_for(turnover);
  }

  void store(const Array3d<Real>& array, const LineRange& lines, const T* from) const {
    for_each_segment([&](const Segment& segment, int first) {
      Strip<T, Real>(array, segment, lines).store(sweep_.segment_length, from + first);
    });
  }

  /// What crosses the face after each cell; see Sweep::face_after.
  void load_air(const LineRange& lines, T* air) const {
    for_each_segment([&](const Segment& segment, int first) {
      const int open = sweep_.segment_length - (segment.ends_closed ? 1 : 0);
      const bool is_backward = segment.step < 0;
      Strip<T, const Real>(job_.transfer(segment.axis), segment, lines, is_backward ? 1 : 0).load(open, air + first);
      const T share = T::broadcast(is_backward ? -job_.share : job_.share);
      for (int i = first; i < first + open; ++i) air[i] *= share;
      if (segment.ends_closed) air[first + open] = 0;
    });
    for (const int i : {-2, -1, cells_ - 1, cells_})
      air[i] = job_.ghosts.are_there() ? ghost(lines, job_.row_of_face(i)) * T::broadcast(job_.share)
                                       : air[sweep_.wrapped(i)];
  }

  const SweepJob<Real>& job_;
  const Sweep& sweep_;
  int cells_;
};

}  // namespace geokos::transport
