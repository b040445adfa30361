#pragma once
// The kernels at the cuts. Each end of a cut line sends a record for each level: its cell's air, the transfers through
// that cell's outer and inner faces, and the tracers of the nearest cells.

#include "cpu_lines.hpp"
#include "moments.hpp"
#include "post.hpp"

namespace geokos::transport {

struct LineEnd {
  Segment segment;  ///< in which it lies
  int cell, inward;
  int side, ghost_line;
  LevelledPlace sent{}, received{};  ///< the places of its own record, and of the one from the end that it meets
};

template <class Real>
struct EndRecords {
  static constexpr int air_values = 3;
  const LineEnd* ends;
  Real* records;
  int planes, depth;

  [[nodiscard]] GEOKOS_INLINE int width() const { return air_values + planes * depth; }
  [[nodiscard]] GEOKOS_INLINE Real* at(const LevelledPlace& place, std::size_t level) const {
    return records + (place.first + level * place.level_stride) * width();
  }
};

template <class Real>
struct PackEnds : EndRecords<Real> {
  MomentJob<Real> job;

  /// The `cpu` shape. The ends of rows lie in different cache lines, which are fetched some ends ahead.
  void pack_level(std::size_t count, std::size_t level) const {
    constexpr std::size_t ahead = 12;
    for (std::size_t number = 0; number < count; ++number) {
      const LineEnd& next = this->ends[std::min(number + ahead, count - 1)];
      const auto fetch = [&](const auto& array, int planes) {
        for (int plane = 0; plane < planes; ++plane)
          simd::prefetch(reinterpret_cast<std::uintptr_t>(array.at(next.cell + next.inward, level, plane)));
      };
      fetch(job.mass, 1), fetch(job.transfer(next.segment.axis), 1), fetch(job.ratios, job.tracers);
      fetch(job.moments, this->planes - job.tracers);
      (*this)(number, level);
    }
  }

  GEOKOS_INLINE void operator()(std::size_t number, std::size_t level) const {
    const LineEnd& end = this->ends[number];
    Real* const record = this->at(end.sent, level);
    const Real* const transfers = job.transfer(end.segment.axis).at(end.cell, level);
    const Real sign = end.segment.step < 0 ? -1 : 1;
    const bool owns_outer_face = end.inward < 0;
    record[0] = *job.mass.at(end.cell, level);
    record[1] = owns_outer_face ? sign * transfers[0] : 0;
    record[2] = sign * transfers[owns_outer_face ? end.inward : 0];
    Real* const planes = record + this->air_values;
    job.order == 0 ? pack_means(end, level, planes) : pack_moments(end, level, planes);
  }

  GEOKOS_INLINE void pack_means(const LineEnd& end, std::size_t level, Real* to) const {
    for (int tracer = 0; tracer < job.tracers; ++tracer) {
      const Real* const from = job.ratios.at(end.cell, level, tracer);
      GEOKOS_UNROLL for (int n = 0; n < halo; ++n) to[tracer * halo + n] = from[n * end.inward];
    }
  }

  GEOKOS_INLINE void pack_moments(const LineEnd& end, std::size_t level, Real* to) const {
    for (int index = 0; index < MomentGroup::count(job.order); ++index) {
      const MomentGroup group{job.order, index};
      for (int power = 0; power <= group.degree(); ++power) {
        const Real factor = group.is_negated(power, end.segment) ? -1 : 1;
        for (int tracer = 0; tracer < job.tracers; ++tracer)
          to[group.ghost_plane(power, tracer, job.tracers)] =
              factor * *job.plane(group.moment(power, end.segment), tracer).at(end.cell, level);
      }
    }
  }
};

template <class Real>
struct UnpackEnds : EndRecords<Real> {
  Ghosts<Real> ghosts;

  GEOKOS_INLINE void operator()(std::size_t number, std::size_t level) const {
    const LineEnd& end = this->ends[number];
    const Real* const record = this->at(end.received, level);
    const int side = end.side;
    const auto row = [&, first = ghosts.values.at(end.ghost_line, level)](int n) -> Real& {
      return first[n * ghosts.values.tracer_stride];
    };
    row(ghosts.mass_row(side)) = record[0];
    row(ghosts.transfer_row(side, 0)) = record[1] + this->at(end.sent, level)[1];  // one of the two owns the face
    row(ghosts.transfer_row(side, 1)) = record[2];
    for (int plane = 0; plane < this->planes; ++plane) {
      for (int n = 0; n < this->depth; ++n)
        row(ghosts.tracer_row(plane, side, n)) = record[this->air_values + plane * this->depth + n];
    }
  }
};

/// Copies the transfers through some faces, for the ranks into whose cells they lead.
template <class Real>
struct PackFaces {
  const Globe::Face* faces;
  Array3d<const Real> x, y;
  Real* records;
  std::size_t levels;

  GEOKOS_INLINE void operator()(std::size_t number, std::size_t level) const {
    const Globe::Face face = faces[number];
    records[number * levels + level] = face.axis == 0 ? *x.at(face.cell, level) : *y.at(face.cell, level);
  }
};

/// Raises the count of each (line, level) to the cycles that this part of it needs.
template <class Real>
struct RaiseCycles {
  SweepJob<Real> job;
  Table<int> cycles;

  GEOKOS_INLINE void operator()(std::size_t line, std::size_t level) const {
    const auto needed = static_cast<int>(job.count_cycles({static_cast<int>(line), static_cast<int>(level)})[0]);
    cycles(line, level) = std::max(cycles(line, level), needed);
  }
};

/// The same in the `cpu` shape.
template <class Real>
class RaiseCyclesInPacks : public CpuLines<Real> {
 public:
  using T = RegisterPack<Real>;

  explicit RaiseCyclesInPacks(const SweepJob<Real>& job) : CpuLines<Real>(job) {}
  /// In packs.
  static std::size_t scratch_size(const Sweep& sweep) { return 2 * (sweep.length() + 2 * halo); }

  void run(std::size_t task, T* scratch, const Table<int>& cycles) const {
    const LineRange lines = this->lines_of(task);
    T *const air = scratch + halo, *const mass = air + this->cells_ + 2 * halo;
    this->load_air(lines, air);
    this->load_mass(lines, mass);
    const T needed = this->count_cycles(air, mass);
    for (int lane = 0; lane < lines.count; ++lane) {
      int& count = cycles(lines.first + lane, lines.level);
      count = std::max(count, static_cast<int>(needed[lane]));
    }
  }
};

}  // namespace geokos::transport
