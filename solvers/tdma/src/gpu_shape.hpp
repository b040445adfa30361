#pragma once
// The `gpu` shape: a thread per system. What the way back needs passes through scratch in which neighbouring threads
// have neighbouring addresses.

#include "geokos/core/team.hpp"
#include "sweep.hpp"

namespace geokos::tdma {

template <class Sweep>
using ScalarKept = typename Sweep::template Kept<ScalarPack<typename Sweep::Real>>;

/// For interleaved systems, which neighbouring threads read together.
template <class Sweep>
struct ThreadPerSystem {
  Sweep sweep;
  Index first;  ///< the system of thread 0
  ScalarKept<Sweep>* scratch;
  Index width;

  KOKKOS_FUNCTION void operator()(int thread) const {
    sweep_one(sweep, sweep.batch[first + thread], scratch + thread, width);
  }
};

/// For contiguous systems: a team moves a tile of them at a time through its own memory, along the rows.
template <class Sweep>
struct ThroughTiles {
  using Real = typename Sweep::Real;
  using T = ScalarPack<Real>;
  static constexpr int most_threads = 32;
  static constexpr int tile_rows = 16;

  struct Shared {
    Real tile[input_count<Sweep>][most_threads][tile_rows + 1];  // the extra one keeps threads in different banks
    bool accepted[most_threads];
  };

  Sweep sweep;
  Index first_team;
  ScalarKept<Sweep>* scratch;
  Index width;

  /// Calls move(system, row) for this thread's share of a tile.
  template <class Team, class Move>
  GEOKOS_INLINE static void cover(const Team& team, int systems, int rows, const Move& move) {
    for (int element = team.rank(); element < systems * tile_rows; element += team.size()) {
      if (element % tile_rows < rows) move(element / tile_rows, element % tile_rows);
    }
  }

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team, Shared& shared) const {
    const Index per_plane = divide_up(sweep.batch.systems, team.size());
    const Index first_system = (first_team + team.index()) % per_plane * team.size();
    const Index plane = (first_team + team.index()) / per_plane;
    const auto systems = static_cast<int>(smaller(team.size(), sweep.batch.systems - first_system));
    const int me = team.rank();
    const Group mine{first_system + me, plane};
    const int rows = sweep.batch.rows;
    ScalarKept<Sweep>* const kept = scratch + Index{team.index()} * team.size() + me;
    typename Sweep::template State<T> state{};

    for (int first = 0; first < rows; first += tile_rows) {
      const auto count = static_cast<int>(smaller(tile_rows, rows - first));
      cover(team, systems, count, [&](int system, int i) {
        for (int k = 0; k < input_count<Sweep>; ++k)
          shared.tile[k][system][i] = *sweep.inputs[k].at({first_system + system, plane}, first + i);
      });
      team.barrier();
      for (int i = 0; i < count && me < systems; ++i) {
        T in[input_count<Sweep>];
        for (int k = 0; k < input_count<Sweep>; ++k) in[k] = T::load(&shared.tile[k][me][i]);
        advance(sweep, state, mine, sweep.batch.place(first + i), in, kept, (first + i) * width);
      }
      team.barrier();
    }
    if constexpr (Sweep::goes_back) {
      if (me < systems) sweep.turn(state, mine);
      shared.accepted[me] = state.accepted != 0;
      for (int first = (rows - 1) / tile_rows * tile_rows; first >= 0; first -= tile_rows) {
        const auto count = static_cast<int>(smaller(tile_rows, rows - first));
        for (int i = count - 1; i >= 0 && me < systems; --i)
          sweep.backward(state, first + i, kept[(first + i) * width]).store(&shared.tile[0][me][i]);
        team.barrier();
        cover(team, systems, count, [&](int system, int i) {
          if (shared.accepted[system])
            *sweep.solution.at({first_system + system, plane}, first + i) = shared.tile[0][system][i];
        });
        team.barrier();
      }
    }
    if (me < systems) sweep.finish(state, mine);
  }
};

}  // namespace geokos::tdma
