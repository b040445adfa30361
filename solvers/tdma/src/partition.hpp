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

  /// Number k of row i is `slots` * (i * `numbers` + k) further on.
  [[nodiscard]] GEOKOS_INLINE Real* of(Index system) const {
    return data + system / slots * slots * rows * numbers + system % slots;
  }

  template <class T>
  GEOKOS_INLINE void put(Real* system, Index row, const Equation<T>& equation, int lane) const {
    Real* const first = system + row * 4 * slots;
    first[0] = equation.row.lower[lane];
    first[slots] = equation.row.diagonal[lane];
    first[2 * slots] = equation.row.upper[lane];
    first[3 * slots] = equation.rhs[lane];
  }
};

/// Sums up this rank's rows in one or two, for the ranks that solve the reduced systems.
template <class RealType>
struct Reduce {
  using Real = RealType;
  static constexpr bool goes_back = false;
  Batch batch;
  Lines<const Real> inputs[4];
  LineStrides number;
  SendBuffers<Real> reduced;
  Place corners;  ///< whether this rank's first and last row are at the ends of systems that are not periodic

  template <class T>
  using Kept = T;
  template <class T>
  using State = Reduction<T>;

  template <class T>
  GEOKOS_INLINE void forward(Reduction<T>& state, const Group& /*group*/, const Place& place, const T (&in)[4]) const {
    Equation<T> equation = equation_of(in);
    cut_corners({place.first && corners.first, place.last && corners.last}, equation.row);
    state.add(place, equation);
  }

  template <class T>
  GEOKOS_INLINE void finish(const Reduction<T>& state, const Group& group) const {
    Equation<T> top = state.top({});
    top.row.diagonal = nan_unless(state.error({}) <= Limits<Real>::most_reduced_error, top.row.diagonal);
    const Equation<T> bottom = state.bottom;
    for (int lane = 0; lane < group.count; ++lane) {
      Real* const system = reduced.of(number.offset(group) + lane * number.system);
      reduced.put(system, 0, top, lane);
      if (batch.rows > 1) reduced.put(system, 1, bottom, lane);
    }
  }
};

/// Solves this rank's rows, given its first and last unknown. It eliminates them again rather than have Reduce store
/// them: that is less traffic, and keeps the scratch small.
template <class RealType>
struct FillIn : Solve<RealType, Thomas> {
  using Real = RealType;
  using Whole = Solve<Real, Thomas>;
  LineStrides number;
  SendBuffers<Real> ends;  ///< NaN for a system that failed a guard on any rank

  FillIn(const Systems<Real>& systems, const SendBuffers<Real>& known)
      : Whole(systems), number(systems.number), ends(known) {}

  template <class T>
  [[nodiscard]] GEOKOS_INLINE T known(const Group& group, int row) const {
    T values;
    for (int lane = 0; lane < T::size; ++lane)
      values.set(lane,
                 ends.of(number.offset(group) + smaller(lane, group.count - 1) * number.system)[row * ends.slots]);
    return values;
  }

  template <class State, class T>
  GEOKOS_INLINE auto forward(State& state, const Group& group, const Place& place, const T (&in)[4]) const {
    Equation<T> equation = equation_of(in);
    if (place.first || place.last) equation = {{0, 1, 0}, known<T>(group, place.first ? 0 : 1)};
    return state.elimination.forward(place, equation);
  }

  /// Accepts a solution even if it overflows, because the other ranks store their parts of it regardless.
  template <class T>
  GEOKOS_INLINE void turn(typename Whole::template State<T>& state, const Group& group) const {
    state.accepted = is_finite(known<T>(group, 0)).bitset() & lanes_of(group);
  }
};

/// Marks the reduced systems that the fast path left, for all ranks to see.
template <class Real>
struct MarkUnsolved {
  Systems<Real> systems;
  KOKKOS_FUNCTION void operator()(const Group& system) const {
    for (int i = 0; i < systems.batch.rows && *systems.status.at(system) != Status::solved; ++i)
      *systems.solution.at(system, i) = NAN;
  }
};

/// Copies the statuses in the order of the systems' numbers; the entry after them tells whether any is not solved.
template <class Real>
struct ListStatuses {
  Systems<Real> systems;
  int* list;
  KOKKOS_FUNCTION void operator()(const Group& system) const {
    const Status status = *systems.status.at(system);
    list[systems.number.offset(system)] = static_cast<int>(status);
    if (status != Status::solved) Kokkos::atomic_exchange(list + systems.batch.size(), 1);
  }
};

/// The reverse of ListStatuses. It also fills the systems that have no solution with NaN.
template <class Real>
struct AdoptStatuses {
  Systems<Real> systems;
  const int* list;
  KOKKOS_FUNCTION void operator()(const Group& system) const {
    const Status status = *systems.status.at(system) = static_cast<Status>(list[systems.number.offset(system)]);
    for (int i = 0; i < systems.batch.rows && !has_solution(status); ++i) *systems.solution.at(system, i) = NAN;
  }
};

/// Moves rows of the systems with the given numbers: equations into parcels of four numbers, or unknowns out of
/// parcels of one.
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
    if (send_buffers.numbers == 1) {
      *systems.solution.at(system, row) = send_buffers.of(item.system)[row * send_buffers.slots];
    } else {
      send_buffers.put(send_buffers.of(item.system), row, systems.template equation<ScalarPack<Real>>(system, row), 0);
    }
  }
};

}  // namespace geokos::tdma
