#pragma once
// The second stage in the `gpu` shape. A thread has one channel of one group of profiles. A team has a tile of channels
// for as many groups as fill it, and holds their predictors for a few layers in its own memory.

#include "products.hpp"
#include "schedule.hpp"

namespace geokos::rtm {

template <class Real, int Group, bool Derivatives>
struct ChannelsByTeam {
  using T = ScalarPack<Real>;
  static constexpr int run_length = 16;  ///< of the levels that are transposed at once

  /// A column's predictors for a group, which a thread loads 16 bytes at a time.
  struct alignas(16) Column {
    Real of_profile[Group];
    GEOKOS_INLINE Real operator[](int profile) const { return of_profile[profile]; }
  };
  struct Transposed {
    Real values[most_team_size][run_length + 1];
    double* targets[most_team_size];
  };
  struct Shared {
    alignas(8) std::byte bytes[16 + std::max(staged_bytes, sizeof(Transposed))];

    template <class Value>
    GEOKOS_INLINE Value* as() {
      return reinterpret_cast<Value*>(bytes + reinterpret_cast<std::uintptr_t>(bytes) % 16);
    }
  };

  Call call;
  Chunk chunk;
  Pieces pieces;
  int teams, tile_width, groups_in_team, row_width;
  Table<std::byte> scratch;
  ScratchRows rows;

  template <class Team>
  GEOKOS_INLINE void operator()(const Team& team, Shared& shared) const {
    auto* const own = reinterpret_cast<Real*>(&scratch(0, team.index())) + team.rank();
    const int group = team.rank() / tile_width, rank = team.rank() - group * tile_width;
    for (int piece = team.index(); piece < pieces.count(); piece += teams) {
      pieces.for_each_tile(piece, [&](int groups, int tile_index) {
        const int channel = tile_index * tile_width + rank, first = (groups * groups_in_team + group) * Group;
        const int members = chunk.count - first < Group ? chunk.count - first : Group;
        const Tile<T> tile{channel, channel < call.model.channels ? 1 : 0, own, row_width, rows};
        run(team, shared, {groups * groups_in_team, group, rank, first, members}, tile);
      });
    }
  }

 private:
  /// A thread's place.
  struct Seat {
    int first_group;     ///< of the team, in the chunk
    int group, rank;     ///< in the team, and in that group's threads
    int first, members;  ///< the group's profiles in the chunk; it has none beyond the chunk's end
  };

  template <class Team>
  GEOKOS_INLINE void run(const Team& team, Shared& shared, const Seat& seat, const Tile<T>& tile) const {
    if (chunk.sums == nullptr) find_depths(team, shared.template as<Column>(), seat, tile);
    GEOKOS_NO_UNROLL for (int m = 0; m < seat.members; ++m) {
      if (chunk.sums != nullptr) add_up_sums(call.model, chunk, seat.first + m, tile.of_member(m));
      radiate<Derivatives>(call, chunk, seat.first + m, tile.of_member(m));
    }
    if constexpr (Derivatives) {
      if (call.product == Product::tangent_linear)
        return apply_tangent_linear<Group>(call, chunk, seat.first, seat.members, tile);
      T bars[Group][variable::count];
      if (call.product == Product::adjoint) {
        const AdjointSums<Group, T> sums(call, chunk, seat.members > 0 ? seat.first : 0, seat.members, tile, seat.rank,
                                         tile_width);
        sums.add_tile(team);
        if (sums.is_last_tile()) sums.give_gradients(bars);
        return;
      }
      through_predictors<Group>(call.model, chunk, seat.first, seat.members, tile, bars);
      GEOKOS_NO_UNROLL for (int m = 0; m < Group; ++m) {
        const bool is_present = m < seat.members;
        if (is_present) complete_jacobian(call, chunk, seat.first + m, tile.of_member(m));
        write_jacobian(team, shared, is_present, chunk.first + seat.first + m, tile.of_member(m));
      }
    }
  }

  /// `staged` is (group, layer, column).
  template <class Team>
  GEOKOS_INLINE void find_depths(const Team& team, Column* staged, const Seat& seat, const Tile<T>& tile) const {
    const Model& model = call.model;
    const Real* const coefficients = model.coefficients_of<Real>(tile.channel, 0);
    constexpr int layers = staged_layers<Real>;
    for (int first = 0; first < model.layers(); first += layers) {
      team.barrier();
      for (int group = 0; group < groups_in_team; ++group) {
        const int i = (seat.first_group + group) * Group;
        const auto predictors = chunk.predictors_of<Real, Group>(model, i < chunk.count ? i : 0, first);
        team.each(model.columns * Group * layers, [&](unsigned n) {
          const int layer = n % layers, profile = n / layers % Group, column = n / layers / Group;
          const bool exists = i + profile < chunk.count && first + layer < model.layers();
          staged[(group * layers + layer) * model.columns + column].of_profile[profile] =
              exists ? Predictors<Real, Group>{predictors.first + layer}[column][profile] : 0;
        });
      }
      team.barrier();
      const int count = model.layers() - first < layers ? model.layers() - first : layers;
      GEOKOS_NO_UNROLL for (int layer = 0; layer < count; ++layer) multiply_layer<Group>(
          model, tile, coefficients, staged + (seat.group * layers + layer) * model.columns, first + layer);
    }
  }

  /// All of the team's threads call it, even those whose profile is not present.
  template <class Team>
  GEOKOS_INLINE void write_jacobian(const Team& team, Shared& shared, bool is_present, std::size_t profile,
                                    const Tile<T>& tile) const {
    for (int input = 0; input < static_cast<int>(variable_count); ++input) {
      const Strided<double>& array = call.derivatives[input];
      const JacobianRows own(call, tile.rows, input);
      if (array && own.count > 1 && std::abs(array.strides[2]) == 1) {
        write_transposed(team, *shared.template as<Transposed>(),
                         is_present && tile.count > 0 ? &array(profile, tile.channel) : nullptr, array.strides[2], own,
                         tile);
      } else if (is_present) {
        tile.write_rows(array, profile, own.first, own.count);
      }
    }
  }

  /// For an array whose levels are contiguous: neighbouring threads store neighbouring levels.
  template <class Team>
  // NOLINTNEXTLINE(readability-non-const-parameter): other threads write through it
  GEOKOS_INLINE static void write_transposed(const Team& team, Transposed& shared, double* target, std::ptrdiff_t step,
                                             const JacobianRows& own, const Tile<T>& tile) {
    for (int first = 0; first < own.count; first += run_length) {
      const int count = own.count - first < run_length ? own.count - first : run_length;
      team.barrier();
      shared.targets[team.rank()] = target;
      for (int i = 0; target != nullptr && i < count; ++i)
        shared.values[team.rank()][i] = tile[own.first + first + i][0];
      team.barrier();
      team.each(team.size() * run_length, [&](unsigned n) {
        const int thread = n / run_length, i = n % run_length;
        if (i < count && shared.targets[thread] != nullptr)
          shared.targets[thread][(first + i) * step] = shared.values[thread][i];
      });
    }
  }
};

}  // namespace geokos::rtm
