#include "channels_gpu.hpp"
#include "prepare.hpp"
#include "schedule.hpp"

namespace geokos::rtm {
namespace {

struct PrepareByTeam {
  Call call;
  Chunk chunk;

  template <class Team>
  GEOKOS_INLINE void operator()(const Team& team, char& /*shared*/) const {
    Operators none{};
    prepare(ProfileTeam<ScalarPack<double>, Team>{team}, call, chunk, team.index(), none);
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
  enqueue_gemv(schedule.tasks, call.model, schedule.segments, chunk);
  const Pieces pieces(call, chunk.groups(), schedule.tiles);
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
  if (schedule.by_gemv) enqueue_gemv(schedule.tasks, call.model, schedule.segments, chunk);
  const Pieces pieces(call, (chunk.groups() + schedule.groups_in_team - 1) / schedule.groups_in_team, schedule.tiles);
  const int teams = std::min(schedule.workers, pieces.count());
  const auto launch = [&]<class Kernel>(std::type_identity<Kernel> /*kernel*/) {
    for_each_team<typename Kernel::Shared, most_team_size, 4>(
        "geokos::rtm::channels", exec, teams, schedule.team_threads(),
        Kernel{call, chunk, pieces, teams, schedule.tile_width, schedule.groups_in_team, schedule.row_width(), scratch,
               schedule.rows});
  };
  if (call.product != Product::forward) return launch(std::type_identity<ChannelsByTeam<Real, gpu_group, true>>());
  if (chunk.group_size == gpu_group) return launch(std::type_identity<ChannelsByTeam<Real, gpu_group, false>>());
  launch(std::type_identity<ChannelsByTeam<Real, large_gpu_group, false>>());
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
