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
    solve(team, shared, system,
          RowsInMemory{systems, system, scratch + team.index() * scratch_rows(systems.batch.rows),
                       parts_for(systems.batch.rows)});
  }

  /// Where a system's rows are. Row `i` is number `n` of its `part`.
  struct RowsInMemory {
    const Systems<Real>& systems;
    Group system;
    Inner* kept;
    Index parts;

    [[nodiscard]] GEOKOS_INLINE Equation<T> equation(int i) const { return systems.equation(system, i); }
    GEOKOS_INLINE void keep(int /*i*/, int part, int n, const Inner& row) const { kept[n * parts + part] = row; }
    [[nodiscard]] GEOKOS_INLINE Inner recall(int /*i*/, int part, int n) const { return kept[n * parts + part]; }
    GEOKOS_INLINE void set_unknown(int i, const T& x) const { x.store(systems.solution.at(system, i)); }
  };

  /// Returns whether it has set the unknowns.
  template <class Team, class Rows>
  GEOKOS_INLINE bool solve(const Team& team, Shared& shared, const Group& system, const Rows& rows) const {
    const int parts = parts_for(systems.batch.rows);
    Equation<T>* const ends = shared.ends;

    for (int part = team.rank(); part < parts; part += team.size())
      shared.errors[part] = reduce(rows, part, parts, ends + 2 * part);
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
    if (!all(is_finite(ends[0].rhs))) return false;
    for (span /= 2; span >= 1; span /= 2) {
      for (int left = 2 * span * team.rank(); left + span < parts; left += 2 * span * team.size())
        split(ends, pair_at(left, span, parts));
      team.barrier();
    }
    for (int part = team.rank(); part < parts; part += team.size()) fill_in(rows, system, part, parts, ends + 2 * part);
    return true;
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
  template <class Rows>
  KOKKOS_FUNCTION Real reduce(const Rows& rows, int part, int parts, Equation<T>* ends) const {
    const int start = start_of(part, parts);
    const int end = start_of(part + 1, parts);
    Reduction<T> reduction{};
    for (int i = start; i < end; ++i) {
      Equation<T> equation = rows.equation(i);
      if (!systems.periodic) cut_corners(systems.batch.place(i), equation.row);
      rows.keep(i, part, i - start, reduction.add({i == start, i == end - 1}, equation));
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

  template <class Rows>
  KOKKOS_FUNCTION void fill_in(const Rows& rows, const Group& system, int part, int parts,
                               const Equation<T>* ends) const {
    const int start = start_of(part, parts);
    const int end = start_of(part + 1, parts);
    T x = ends[1].rhs;
    rows.set_unknown(end - 1, x);
    for (int i = end - 2; i >= start; --i) {
      x = Reduction<T>::fill_in(rows.recall(i, part, i - start), ends[0].rhs, x);
      rows.set_unknown(i, x);
    }
    if (!all(is_finite(x)))
      Kokkos::atomic_exchange(reinterpret_cast<int*>(systems.status.at(system)), static_cast<int>(overflowed));
  }
};

/// For a system that fits the team's own memory. Neighbouring threads load and store neighbouring rows.
template <class Real>
struct TeamSolveOnChip : TeamSolve<Real> {
  using Base = TeamSolve<Real>;
  using T = ScalarPack<Real>;
  static constexpr int most_rows = 768;

  struct Shared {
    typename Base::Shared parts;
    T numbers[4][most_rows + most_rows / 16];
  };

  struct RowsOnChip {
    Shared& shared;

    /// The gaps keep the threads, whose rows lie 4 apart, in different banks.
    [[nodiscard]] GEOKOS_INLINE T& at(int number, int i) const { return shared.numbers[number][i + i / 16]; }
    [[nodiscard]] GEOKOS_INLINE Equation<T> equation(int i) const { return {{at(0, i), at(1, i), at(2, i)}, at(3, i)}; }
    GEOKOS_INLINE void keep(int i, int /*part*/, int /*n*/, const typename Base::Inner& row) const {
      at(0, i) = row.link.upper, at(1, i) = row.link.spike, at(2, i) = row.y;
    }
    [[nodiscard]] GEOKOS_INLINE typename Base::Inner recall(int i, int /*part*/, int /*n*/) const {
      return {{at(0, i), at(1, i)}, at(2, i)};
    }
    GEOKOS_INLINE void set_unknown(int i, const T& x) const { at(3, i) = x; }
  };

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team, Shared& shared) const {
    const Systems<Real>& all = this->systems;
    const Group system = all.batch[this->first + team.index()];
    const RowsOnChip rows{shared};
    team.each(all.batch.rows, [&](int i) {
      const auto [row, rhs] = all.equation(system, i);
      rows.at(0, i) = row.lower, rows.at(1, i) = row.diagonal, rows.at(2, i) = row.upper, rows.at(3, i) = rhs;
    });
    team.barrier();
    if (!this->solve(team, shared.parts, system, rows)) return;
    team.barrier();
    team.each(all.batch.rows, [&](int i) { rows.at(3, i).store(all.solution.at(system, i)); });
  }
};

}  // namespace geokos::tdma
