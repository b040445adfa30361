#pragma once
// The `gpu` shape: a thread per system, in teams of one warp. A team moves a tile of rows at a time through its own
// memory, and loads the next tile meanwhile. What the way back needs of the last rows stays on the chip. That of
// earlier rows passes through scratch in which neighbouring threads have neighbouring addresses.

#include "geokos/core/by_member.hpp"
#include "geokos/core/team.hpp"
#include "sweep.hpp"

namespace geokos::tdma {

template <class Sweep>
struct ThroughTiles {
  using Real = typename Sweep::Real;
  using T = ScalarPack<Real>;
  using Kept = typename Sweep::template Kept<T>;
  using Word = typename ByMember<Kept>::Word;
  using State = typename Sweep::template State<T>;
  static constexpr int inputs = input_count<Sweep>, tile_rows = 8;
  static constexpr int rows_on_chip =
      Sweep::goes_back
          ? std::min<int>(64, (most_team_bytes - 512 - inputs * warp_size * (tile_rows + 1) * sizeof(Real)) /
                                  warp_size / sizeof(Kept))
          : 0;

  struct Shared {
    Real tile[inputs][warp_size][tile_rows + 1];  // the extra one keeps threads in different banks
    Word kept[rows_on_chip > 0 ? rows_on_chip : 1][ByMember<Kept>::words * warp_size];
    bool accepted[warp_size];
  };

  Sweep sweep;
  bool is_interleaved;
  Index first_team;
  void* scratch;
  Index width;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team, Shared& shared) const {
    const Index per_plane = divide_up(sweep.batch.systems, team.size());
    const Index first_system = (first_team + team.index()) % per_plane * team.size();
    const Group all{first_system, (first_team + team.index()) / per_plane,
                    static_cast<int>(smaller(team.size(), sweep.batch.systems - first_system))};
    const Group mine{all.system + team.rank(), all.plane};
    State state{};
    forward(team, shared, all, state);
    if constexpr (Sweep::goes_back) {
      if (team.rank() < all.count) sweep.turn(state, mine);
      shared.accepted[team.rank()] = state.accepted != 0;
      backward(team, shared, all, state);
    }
    if (team.rank() < all.count) sweep.finish(state, mine);
  }

 private:
  /// Calls move(n, system, row) for this thread's share of the tile that begins at the row `first`. Neighbouring
  /// threads get neighbouring addresses.
  template <class Team, class Move>
  GEOKOS_INLINE void cover(const Team& team, const Group& all, int first, const Move& move) const {
    GEOKOS_UNROLL_ONLY_ON_GPU for (int n = 0; n < tile_rows; ++n) {
      const unsigned element = team.rank() + n * team.size();
      const int system = is_interleaved ? team.rank() : static_cast<int>(element / tile_rows);
      const int i = is_interleaved ? n : static_cast<int>(element % tile_rows);
      if (system < all.count && first + i < sweep.batch.rows) move(n, system, i);
    }
  }

  template <class Team>
  GEOKOS_INLINE ByMember<Kept> kept_at(const Team& team, Shared& shared, int row) const {
    const int from_end = sweep.batch.rows - 1 - row;
    if (from_end < rows_on_chip) return {shared.kept[from_end], warp_size};
    return {static_cast<Word*>(scratch) + row * width * ByMember<Kept>::words + Index{team.index()} * team.size(),
            static_cast<std::size_t>(width)};
  }

  template <class Team>
  GEOKOS_INLINE void forward(const Team& team, Shared& shared, const Group& all, State& state) const {
    const int me = team.rank(), rows = sweep.batch.rows;
    Real coming[tile_rows][inputs]{};
    for (int first = -tile_rows; first < rows; first += tile_rows) {
      if (first >= 0) {
        cover(team, all, first, [&](int n, int system, int i) {
          GEOKOS_UNROLL for (int k = 0; k < inputs; ++k) shared.tile[k][system][i] = coming[n][k];
        });
      }
      team.barrier();
      cover(team, all, first + tile_rows, [&](int n, int system, int i) {
        GEOKOS_UNROLL for (int k = 0; k < inputs; ++k) coming[n][k] =
            *sweep.inputs[k].at({all.system + system, all.plane}, first + tile_rows + i);
      });
      const int count = first < 0 || me >= all.count ? 0 : static_cast<int>(smaller(tile_rows, rows - first));
      GEOKOS_NO_UNROLL for (int i = 0; i < count; ++i) {
        T in[inputs];
        GEOKOS_UNROLL for (int k = 0; k < inputs; ++k) in[k] = T::load(&shared.tile[k][me][i]);
        Kept kept{};
        advance(sweep, state, {all.system + me, all.plane}, sweep.batch.place(first + i), in, &kept, 0);
        if (Sweep::goes_back) kept_at(team, shared, first + i).set(me, kept);
      }
      team.barrier();
    }
  }

  template <class Team>
  GEOKOS_INLINE void backward(const Team& team, Shared& shared, const Group& all, State& state) const {
    const int me = team.rank(), rows = sweep.batch.rows;
    for (int first = (rows - 1) / tile_rows * tile_rows; first >= 0; first -= tile_rows) {
      Kept kept[tile_rows]{};  // all are loaded before the first is needed
      GEOKOS_UNROLL_ONLY_ON_GPU for (int i = 0; i < tile_rows; ++i) {
        if (me < all.count && first + i < rows) kept[i] = kept_at(team, shared, first + i)[me];
      }
      GEOKOS_UNROLL_ONLY_ON_GPU for (int i = tile_rows - 1; i >= 0; --i) {
        if (me < all.count && first + i < rows) {
          for_each_part(sweep.backward(state, first + i, kept[i]),
                        [&](int part, const T& x) { x.store(&shared.tile[part][me][i]); });
        }
      }
      team.barrier();
      cover(team, all, first, [&](int /*n*/, int system, int i) {
        if (!shared.accepted[system]) return;
        Real* const unknown = sweep.solution.at({all.system + system, all.plane}, first + i);
        GEOKOS_UNROLL for (int part = 0; part < Sweep::parts; ++part) unknown[part * sweep.to_imaginary] =
            shared.tile[part][system][i];
      });
      team.barrier();
    }
  }
};

}  // namespace geokos::tdma
