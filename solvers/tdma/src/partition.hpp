#pragma once
// The kernels on either side of an exchange between ranks.

#include "sweep.hpp"

namespace geokos::tdma {

/// One rank's rows of many systems, sorted by the rank that is to solve them: (slot, number, row, rank). Put end to
/// end, the pieces that a rank receives are interleaved systems.
template <class Real>
struct SendBuffers {
  Real* data;
  Index slots;  ///< systems per rank
  int rows, numbers;

  /// The first number of a row. The others follow, `slots` apart.
  [[nodiscard]] GEOKOS_INLINE Real* of(Index system, Index row) const {
    return data + (system / slots * rows + row) * numbers * slots + system % slots;
  }

  /// The row's coefficients are left out if there is room only for the right-hand side.
  template <class T, class Number>
  GEOKOS_INLINE void put(Real* first, const Equation<T, Number>& equation, int lane) const {
    if (numbers > 3) {
      first[0] = equation.row.lower[lane];
      first[slots] = equation.row.diagonal[lane];
      first[2 * slots] = equation.row.upper[lane];
      first += 3 * slots;
    }
    for_each_part(equation.rhs, [&](int part, const T& side) { first[part * slots] = side[lane]; });
  }
};

/// Sums up this rank's rows in one or two, for the ranks that solve the reduced systems.
template <class RealType, int Parts>
struct Reduce {
  using Real = RealType;
  static constexpr bool goes_back = false;
  static constexpr int parts = Parts;
  Batch batch;
  Lines<const Real> inputs[3 + Parts], shift;
  LineStrides number;
  SendBuffers<Real> reduced;
  Place corners;  ///< whether this rank's first and last row are at the ends of systems that are not periodic

  Reduce(const Systems<Real>& s, const SendBuffers<Real>& buffers, const Place& ends)
      : batch(s.batch),
        inputs{s.matrix.lower, s.matrix.diagonal, s.matrix.upper},
        shift(s.matrix.shift),
        number(s.number),
        reduced(buffers),
        corners(ends) {
    read_sides<Parts>(inputs, s);
  }

  template <class T>
  using Kept = T;

  template <class T>
  struct State {
    Reduction<T, NumberOf<T, Parts>> reduction;
    Shift<T> shift;
  };

  template <class T>
  GEOKOS_INLINE void forward(State<T>& state, const Group& group, const Place& place, const T (&in)[3 + Parts]) const {
    Row<T> row = state.shift.row(shift, group, place, in);
    cut_corners({place.first && corners.first, place.last && corners.last}, row);
    state.reduction.add(place, {row, side_of<Parts>(in)});
  }

  template <class T>
  GEOKOS_INLINE void finish(const State<T>& state, const Group& group) const {
    auto top = state.reduction.top({});
    top.row.diagonal = nan_unless(state.reduction.error({}) <= Limits<Real>::most_reduced_error, top.row.diagonal);
    const auto bottom = state.reduction.bottom;
    for (int lane = 0; lane < group.count; ++lane) {
      Real* const first = reduced.of(number.offset(group) + lane * number.system, 0);
      reduced.put(first, top, lane);
      if (batch.rows > 1) reduced.put(first + reduced.numbers * reduced.slots, bottom, lane);
    }
  }
};

/// Solves this rank's rows, given its first and last unknown. It eliminates them again rather than have Reduce store
/// them: that is less traffic, and keeps the scratch small.
template <class RealType, int Parts>
struct FillIn : Solve<RealType, Thomas, Parts> {
  using Real = RealType;
  using Whole = Solve<Real, Thomas, Parts>;
  LineStrides number;
  SendBuffers<Real> ends;  ///< NaN for a system that failed a guard on any rank

  FillIn(const Systems<Real>& systems, const SendBuffers<Real>& known)
      : Whole(systems), number(systems.number), ends(known) {}

  template <class T>
  [[nodiscard]] GEOKOS_INLINE T known(const Group& group, int row, int part) const {
    T values;
    for (int lane = 0; lane < T::size; ++lane)
      values.set(
          lane, ends.of(number.offset(group) + smaller(lane, group.count - 1) * number.system, row)[part * ends.slots]);
    return values;
  }

  template <class State, class T>
  GEOKOS_INLINE auto forward(State& state, const Group& group, const Place& place, const T (&in)[3 + Parts]) const {
    auto equation = Whole::template equation<T>(state, group, place, in);
    if (place.first || place.last)
      equation = {{0, 1, 0}, from_parts<Parts>([&](int part) { return known<T>(group, place.first ? 0 : 1, part); })};
    return state.elimination.forward(place, equation);
  }

  /// Accepts a solution even if it overflows, because the other ranks store their parts of it regardless.
  template <class T>
  GEOKOS_INLINE void turn(typename Whole::template State<T>& state, const Group& group) const {
    state.accepted = is_finite(known<T>(group, 0, 0)).bitset() & lanes_of(group);
  }
};

/// Marks the reduced systems that the fast path left, for all ranks to see.
template <class Real>
struct MarkUnsolved {
  Systems<Real> systems;
  KOKKOS_FUNCTION void operator()(const Group& system) const {
    if (*systems.status.at(system) != Status::solved) systems.spoil(system);
  }
};

/// In a list of statuses, a flagged system whose shift keeps it from being pinned.
inline constexpr Status flagged_with_shift = Status::singular;

/// Copies the statuses in the order of the systems' numbers; the entry after them tells whether any is not solved.
template <class Real>
struct ListStatuses {
  Systems<Real> systems;
  int* list;
  KOKKOS_FUNCTION void operator()(const Group& system) const {
    const Status status = *systems.status.at(system);
    const bool is_apart = status == flagged && systems.pins && systems.matrix.is_shifted(system);
    list[systems.number.offset(system)] = static_cast<int>(is_apart ? flagged_with_shift : status);
    if (status != Status::solved) Kokkos::atomic_exchange(list + systems.batch.size(), 1);
  }
};

/// The reverse of ListStatuses. It also fills the systems that have no solution with NaN.
template <class Real>
struct AdoptStatuses {
  Systems<Real> systems;
  const int* list;
  const double* residuals;  ///< (part, system), if they are wanted
  KOKKOS_FUNCTION void operator()(const Group& system) const {
    const Status status = *systems.status.at(system) = static_cast<Status>(list[systems.number.offset(system)]);
    if (!has_solution(status)) systems.spoil(system);
    for (int part = 0; part < systems.parts() && systems.residual.data != nullptr; ++part)
      systems.residual.at(system)[part] = static_cast<Real>(residuals[2 * systems.number.offset(system) + part]);
  }
};

/// Moves rows of the systems with the given numbers: equations into the buffers, or unknowns out of them.
template <class Real>
struct MoveRows {
  Systems<Real> systems;
  const Index* numbers;
  SendBuffers<Real> send_buffers;

  /// For a batch of (system, row).
  KOKKOS_FUNCTION void operator()(const Group& item) const {
    const Index number = numbers[item.system];
    const Index planes = systems.batch.planes;
    const Group system = systems.number.system > 1 ? Group{number / planes, number % planes} : systems.batch[number];
    const auto row = static_cast<int>(item.plane);
    Real* const numbers_of_row = send_buffers.of(item.system, row);
    const bool sends = send_buffers.numbers > 3;
    if (sends) send_buffers.put(numbers_of_row, systems.equation(system, row), 0);
    if (sends && systems.parts() == 2) numbers_of_row[4 * send_buffers.slots] = systems.rhs.at(system, row)[1];
    for (int part = 0; part < systems.parts() && !sends; ++part)
      systems.solution.at(system, row)[part] = numbers_of_row[part * send_buffers.slots];
  }
};

}  // namespace geokos::tdma
