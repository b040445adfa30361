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

  /// With the halo.
  void load(const Array3d<Real>& array, const LineRange& lines, T* to) const {
    for_each_segment([&](const Segment& segment, int first) {
      Strip<T, Real>(array, segment, lines).load(sweep_.segment_length, to + first);
    });
    for (int i = 0; i < halo; ++i)
      to[-1 - i] = to[sweep_.source_of(-1 - i)], to[cells_ + i] = to[sweep_.source_of(cells_ + i)];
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
    air[-1] = air[cells_ - 1], air[cells_] = air[0];
  }

  const SweepJob<Real>& job_;
  const Sweep& sweep_;
  int cells_;
};

}  // namespace geokos::transport
