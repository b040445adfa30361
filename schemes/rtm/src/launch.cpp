#include "channels.hpp"
#include "prepare.hpp"
#include "schedule.hpp"

namespace geokos::rtm {
namespace {

/// The second stage of a chunk, in pieces that can run at once. Neighbours share their coefficients. The adjoint sums
/// over channels, so its pieces have all the tiles.
struct Pieces {
  int groups, tiles, tiles_each;

  Pieces(const Call& call, const Chunk& chunk, int all_tiles)
      : groups(chunk.groups()), tiles(all_tiles), tiles_each(call.product == Product::adjoint ? tiles : 1) {}
  [[nodiscard]] GEOKOS_INLINE int count() const { return groups * (tiles / tiles_each); }
  template <class Body>
  GEOKOS_INLINE void for_each_tile(int piece, const Body& body) const {
    for (int tile = 0; tile < tiles_each; ++tile) body(piece % groups, piece / groups + tile);
  }
};

struct PrepareByTeam {
  Call call;
  Chunk chunk;

  template <class Team>
  GEOKOS_INLINE void operator()(const Team& team, char& /*shared*/) const {
    Operators none{};
    prepare(ProfileTeam<ScalarPack<double>, Team>{team}, call, chunk, team.index(), none);
  }
};

template <class Real>
struct ChannelsByTeam {
  Call call;
  Chunk chunk;
  Pieces pieces;
  int teams;
  Table<std::byte> scratch;
  ScratchRows rows;

  template <class Team>
  GEOKOS_INLINE void operator()(const Team& team, Staged<Real>& stage) const {
    auto* const own = reinterpret_cast<Real*>(&scratch(0, team.index()));
    for (int piece = team.index(); piece < pieces.count(); piece += teams) {
      pieces.for_each_tile(piece, [&](int group, int tile) {
        run_channels<ScalarPack<Real>, gpu_group>(team, stage, call, chunk, group, tile, own, rows);
      });
    }
  }
};

template <class Exec>
void run_fused(const Schedule<Exec>& schedule, const Call& call, const Table<std::byte>& scratch,
               const Table<std::byte>& chunks) {
  const auto first_operators = [&](int worker) {
    return schedule.chunk(&chunks(0, worker), 0, 1).record(0).own_operators();
  };
  for (int worker = 0; worker < schedule.workers; ++worker) first_operators(worker).pressure[call.levels - 1] = NAN;
  const std::size_t count = (call.profiles + schedule.chunk_size - 1) / schedule.chunk_size;
  schedule.tasks.on_workers("geokos::rtm::both_stages", count, [&](int worker, std::size_t index) {
    const Chunk chunk = schedule.chunk(&chunks(0, worker), index * schedule.chunk_size, call.profiles);
    Operators earlier = first_operators(worker);  // those of another record could be overwritten while in use
    for (int i = 0; i < chunk.count; ++i) prepare_on_cpu(call, chunk, i, earlier);
    for (int tile = 0; tile < schedule.tiles; ++tile) {
      for (int group = 0; group < chunk.groups(); ++group)
        run_channels_on_cpu(call, chunk, group, tile, &scratch(0, worker), schedule.rows);
    }
  });
}

template <class Exec>
void run_by_threads(const Schedule<Exec>& schedule, const Call& call, const Chunk& chunk,
                    const Table<std::byte>& scratch) {
  schedule.tasks.on_workers("geokos::rtm::prepare", chunk.count, [&](int /*worker*/, std::size_t i) {
    Operators none{};
    prepare_on_cpu(call, chunk, static_cast<int>(i), none);
  });
  enqueue_gemv(schedule.tasks.exec(), call.model, chunk);
  const Pieces pieces(call, chunk, schedule.tiles);
  schedule.tasks.on_workers("geokos::rtm::channels", pieces.count(), [&](int worker, std::size_t piece) {
    pieces.for_each_tile(static_cast<int>(piece), [&](int group, int tile) {
      run_channels_on_cpu(call, chunk, group, tile, &scratch(0, worker), schedule.rows);
    });
  });
}

template <class Real, class Exec>
void run_by_teams(const Schedule<Exec>& schedule, const Call& call, const Chunk& chunk,
                  const Table<std::byte>& scratch) {
  const Exec& exec = schedule.tasks.exec();
  for_each_team<char>("geokos::rtm::prepare", exec, chunk.count, team_size(exec, 32), PrepareByTeam{call, chunk});
  if (schedule.by_gemv) enqueue_gemv(exec, call.model, chunk);
  const Pieces pieces(call, chunk, schedule.tiles);
  const int teams = std::min(schedule.workers, pieces.count());
  for_each_team<Staged<Real>>("geokos::rtm::channels", exec, teams, schedule.tile_width,
                              ChannelsByTeam<Real>{call, chunk, pieces, teams, scratch, schedule.rows});
}

}  // namespace

template <class Exec>
void enqueue(const Schedule<Exec>& schedule, const Call& call, std::byte* memory) {
  const Table<std::byte> scratch{memory, schedule.scratch_bytes()};
  std::byte* const chunks = memory + schedule.workers * schedule.scratch_bytes();
  if (schedule.is_fused()) return run_fused(schedule, call, scratch, {chunks, schedule.chunk_bytes()});
  const auto run = schedule.tasks.shape() == LaunchShape::cpu ? run_by_threads<Exec>
                   : call.model.single_precision              ? run_by_teams<float, Exec>
                                                              : run_by_teams<double, Exec>;
  for (std::size_t first = 0; first < call.profiles; first += schedule.chunk_size)
    run(schedule, call, schedule.chunk(chunks, first, call.profiles), scratch);
}

#define GEOKOS_INSTANTIATE_ENQUEUE(Exec) template void enqueue(const Schedule<Exec>&, const Call&, std::byte*);
GEOKOS_FOR_EACH_BACKEND(GEOKOS_INSTANTIATE_ENQUEUE)

}  // namespace geokos::rtm
