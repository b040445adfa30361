#pragma once
// A team per system. Each thread sums up a part of the rows in two reduced rows. Neighbouring parts are then joined in
// a tree, by the same reduction, and the unknowns are filled in on the way down. The parts depend on the number of
// rows alone, so any team gives the same bits.

#include "lines.hpp"

namespace geokos::tdma {

template <class Real>
struct TeamSolve {
  using T = ScalarPack<Real>;
  using Inner = typename Reduction<T>::Inner;
  static constexpr int most_parts = 256;

  /// The first and last row of each part. On the way down, `rhs` becomes the unknown.
  struct Shared {
    Equation<T> ends[2 * most_parts];
    Real errors[most_parts];  ///< of the ends of the run of parts that starts at each part
  };

  static constexpr int parts_for(Index rows) { return static_cast<int>(rows < 8 ? 1 : smaller(rows / 4, most_parts)); }
  static constexpr Index scratch_rows(Index rows) { return parts_for(rows) * divide_up(rows, parts_for(rows)); }

  Systems<Real> systems;
  Index first;     ///< the system of team 0
  Inner* scratch;  ///< scratch_rows for each team

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team, Shared& shared) const {
    const Group system = systems.batch[first + team.index()];
    const int parts = parts_for(systems.batch.rows);
    Inner* const kept = scratch + team.index() * scratch_rows(systems.batch.rows);
    Equation<T>* const ends = shared.ends;

    for (int part = team.rank(); part < parts; part += team.size())
      shared.errors[part] = reduce(system, part, parts, kept + part, ends + 2 * part);
    team.barrier();
    int span = 1;
    for (; span < parts; span *= 2) {
      for (int left = 2 * span * team.rank(); left + span < parts; left += 2 * span * team.size())
        shared.errors[left] = join(ends, pair_at(left, span, parts), shared.errors[left], shared.errors[left + span]);
      team.barrier();
    }
    if (team.rank() == 0) {
      Equation<T>& last = ends[2 * parts - 1];
      const bool accepted = systems.periodic ? close<Bordered<T>>(ends[0], last, shared.errors[0])
                                             : close<Thomas<T>>(ends[0], last, shared.errors[0]);
      *systems.status.at(system) = accepted ? Status::solved : flagged;
    }
    team.barrier();
    if (!all(is_finite(ends[0].rhs))) return;
    for (span /= 2; span >= 1; span /= 2) {
      for (int left = 2 * span * team.rank(); left + span < parts; left += 2 * span * team.size())
        split(ends, pair_at(left, span, parts));
      team.barrier();
    }
    for (int part = team.rank(); part < parts; part += team.size())
      fill_in(system, part, parts, kept + part, ends + 2 * part);
  }

  /// The reduced rows of two neighbouring runs of parts.
  struct Pair {
    int rows[4];
  };

  GEOKOS_INLINE static Pair pair_at(int left, int span, int parts) {
    return {{2 * left, 2 * (left + span) - 1, 2 * (left + span),
             2 * static_cast<int>(smaller(left + 2 * span, parts)) - 1}};
  }

  [[nodiscard]] GEOKOS_INLINE int start_of(int part, int parts) const {
    return static_cast<int>(Index{systems.batch.rows} * part / parts);
  }

  /// This and `join` return the error of the two rows that they leave.
  KOKKOS_FUNCTION Real reduce(const Group& system, int part, int parts, Inner* kept, Equation<T>* ends) const {
    const int start = start_of(part, parts);
    const int end = start_of(part + 1, parts);
    Reduction<T> reduction{};
    for (int i = start; i < end; ++i) {
      Equation<T> equation = systems.template equation<T>(system, i);
      if (!systems.periodic) cut_corners(systems.batch.place(i), equation.row);
      kept[Index{i - start} * parts] = reduction.add({i == start, i == end - 1}, equation);
    }
    ends[0] = reduction.top({});
    ends[1] = reduction.bottom;
    return reduction.error({})[0];
  }

  KOKKOS_FUNCTION static Real join(Equation<T>* ends, const Pair& pair, Real left_error, Real right_error) {
    Reduction<T> reduction{};
    for (int i = 0; i < 4; ++i) {
      const Inner inner =
          reduction.add({i == 0, i == 3, true, i, i < 2 ? left_error : right_error}, ends[pair.rows[i]]);
      ends[pair.rows[i]] = {{inner.link.spike, 1, inner.link.upper}, inner.y};
    }
    ends[pair.rows[0]] = reduction.top({.reduced = true});
    ends[pair.rows[3]] = reduction.bottom;
    return reduction.error({.reduced = true})[0];
  }

  /// Solves the last two rows, or leaves NaN in the first.
  template <class Method>
  KOKKOS_FUNCTION static bool close(Equation<T>& top, Equation<T>& bottom, Real error) {
    Elimination<Method, T> elimination{};
    const auto first_row = elimination.forward({true, false, true, 0, error}, top);
    const auto last_row = elimination.forward({false, true, true, 1, error}, bottom);
    const auto accepted = elimination.turn({.reduced = true});
    bottom.rhs = elimination.backward(last_row);
    top.rhs = nan_unless(accepted, elimination.backward(first_row));
    return all(is_finite(top.rhs));
  }

  KOKKOS_FUNCTION static void split(Equation<T>* ends, const Pair& pair) {
    for (int i = 2; i >= 1; --i) {
      Equation<T>& inner = ends[pair.rows[i]];
      inner.rhs = Reduction<T>::fill_in({{inner.row.upper, inner.row.lower}, inner.rhs}, ends[pair.rows[0]].rhs,
                                        ends[pair.rows[i + 1]].rhs);
    }
  }

  KOKKOS_FUNCTION void fill_in(const Group& system, int part, int parts, const Inner* kept,
                               const Equation<T>* ends) const {
    const int start = start_of(part, parts);
    const int end = start_of(part + 1, parts);
    T x = ends[1].rhs;
    x.store(systems.solution.at(system, end - 1));
    for (int i = end - 2; i >= start; --i) {
      x = Reduction<T>::fill_in(kept[Index{i - start} * parts], ends[0].rhs, x);
      x.store(systems.solution.at(system, i));
    }
    if (!all(is_finite(x)))
      Kokkos::atomic_exchange(reinterpret_cast<int*>(systems.status.at(system)), static_cast<int>(overflowed));
  }
};

}  // namespace geokos::tdma
