#pragma once
// What both launch shapes of a sweep are given.

#include "line.hpp"
#include "stages.hpp"

namespace geokos::transport {

/// One line of one level.
struct Line {
  int index, level;
};

template <class Real>
struct SweepJob : Move<Real> {
  using T = ScalarPack<Real>;
  using Move<Real>::sweep, Move<Real>::share, Move<Real>::ghosts;

  Array3d<Real> mass, ratios;
  Array3d<const Real> x, y, z;
  int levels;  ///< that have lines of their own: 1 for the vertical sweep
  int tracers;

  [[nodiscard]] GEOKOS_INLINE const Array3d<const Real>& transfer(int axis) const {
    return axis == 0 ? x : axis == 1 ? y : z;
  }
  [[nodiscard]] GEOKOS_INLINE bool is_adjoint() const { return share < 0; }

  /// Whether the ghosts hold the cell at a position, or the face after it; and in which row.
  [[nodiscard]] GEOKOS_INLINE bool is_ghost_cell(int i) const {
    return ghosts.are_there() && (i < 0 || i >= sweep.length());
  }
  [[nodiscard]] GEOKOS_INLINE bool is_ghost_face(int i) const { return is_ghost_cell(i < 0 ? i : i + 1); }
  [[nodiscard]] GEOKOS_INLINE int row_of_face(int i) const {
    return i < 0 ? ghosts.transfer_row(0, -1 - i) : ghosts.transfer_row(1, i < sweep.length() ? 0 : 1);
  }
  [[nodiscard]] GEOKOS_INLINE int row_of_mass(int i) const { return ghosts.mass_row(i < 0 ? 0 : 1); }
  [[nodiscard]] GEOKOS_INLINE int row_of_tracer(int i, int plane) const {
    return i < 0 ? ghosts.tracer_row(plane, 0, -1 - i) : ghosts.tracer_row(plane, 1, i - sweep.length());
  }
  [[nodiscard]] GEOKOS_INLINE T ghost(const Line& line, int row) const {
    return T::load(ghosts.values.at(line.index, line.level, row));
  }

  /// What crosses the face after a position.
  [[nodiscard]] GEOKOS_INLINE T air_after(const Line& line, int i) const {
    if (is_ghost_face(i)) return ghost(line, row_of_face(i)) * T::broadcast(share);
    const FaceAfter face = sweep.face_after(line.index, sweep.wrapped(i));
    if (face.sign == 0) return 0;
    return T::load(transfer(face.owner.axis).at(face.owner.cell, line.level + face.owner.level)) *
           T::broadcast(face.sign < 0 ? -share : share);
  }
  [[nodiscard]] GEOKOS_INLINE T mass_at(const Line& line, int i) const {
    if (is_ghost_cell(i)) return ghost(line, row_of_mass(i));
    const Place place = sweep.place(line.index, sweep.source_of(i));
    return T::load(mass.at(place.cell, line.level + place.level));
  }
  /// What this part of a line needs.
  [[nodiscard]] GEOKOS_INLINE T count_cycles(const Line& line) const {
    T turnover = 0;
    for (int i = 0; i < sweep.length(); ++i)
      turnover = max(turnover_of(air_after(line, i - 1), air_after(line, i), mass_at(line, i), is_adjoint()), turnover);
    return cycles_for(turnover);
  }
};

template <class Exec, class Real>
SweepJob<Real> sweep_job(const Move<Real>& move, const State<Exec, Real>& state, const Flow<Exec, Real>& flow) {
  using Given = Array3d<const Real>;
  return {move,
          Array3d<Real>::of(state.air_mass),
          Array3d<Real>::of(state.mixing_ratio),
          Given::of(flow.x_transfer),
          Given::of(flow.y_transfer),
          Given::of(flow.z_transfer),
          move.sweep.is_vertical() ? 1 : state.air_mass.extent_int(1),
          state.mixing_ratio.extent_int(2)};
}

/// Neighbouring lines of one level.
struct LineRange {
  int first, count, level;

  /// Number `index` of the ranges of at most `width` lines into which all levels are cut.
  GEOKOS_INLINE static LineRange numbered(int index, int width, int lines) {
    const int in_level = (lines + width - 1) / width, first = index % in_level * width;
    return {first, lines - first < width ? lines - first : width, index / in_level};
  }
};

}  // namespace geokos::transport
