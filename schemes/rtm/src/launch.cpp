// The two launch shapes for RTTOV's kind of coefficients.

#include "channels_gpu.hpp"
#include "engine.hpp"
#include "geokos/core/buffer.hpp"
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

template <class Exec>
void run_schedule(const Schedule<Exec>& schedule, const Call& call, std::byte* memory) {
  const Table<std::byte> scratch{memory, schedule.scratch_bytes()};
  std::byte* const chunks = memory + schedule.workers * schedule.scratch_bytes();
  if (schedule.is_fused()) return run_fused(schedule, call, scratch, {chunks, schedule.chunk_bytes()});
  const auto run = schedule.tasks.shape() == LaunchShape::cpu ? run_by_threads<Exec>
                   : call.model.single_precision              ? run_by_teams<float, Exec>
                                                              : run_by_teams<double, Exec>;
  for (std::size_t first = 0; first < call.profiles; first += schedule.chunk_size)
    run(schedule, call, schedule.chunk(chunks, first, call.profiles), scratch);
}

template <class Exec>
class RttovEngine final : public Engine<Exec> {
 public:
  RttovEngine(const Exec& exec, const Coefficients& coefficients, const Options& options)
      : launch_(options.launch),
        method_(options.method),
        tiling_(Tiling::choose(Tasks(exec, launch_), static_cast<int>(options.channels.size()), options)) {
    const int width = tiling_.tile_width, count = static_cast<int>(options.channels.size());
    const int tiles_in_a_panel = method_ == Method::gemv ? (count + width - 1) / width : 1;
    const Tables tables(coefficients, options.channels, options, tiles_in_a_panel * width);
    model_ = tables.model;
    segments_ = tables.program.segments;
    model_.operations = uploads_.add(exec, tables.program.operations);
    model_.predictors = uploads_.add(exec, tables.program.columns);
    model_.slopes = uploads_.add(exec, tables.program.slopes);
    model_.segments = uploads_.add(exec, tables.program.segments);
    model_.climates = {uploads_.add(exec, tables.climates), tables.climates.size() / climate::rows};
    model_.spectra = uploads_.add(exec, tables.spectra);
    model_.coefficients = uploads_.add(exec, tables.coefficients);
  }

  [[nodiscard]] std::size_t padded_channels() const override { return model_.padded_channels; }
  [[nodiscard]] std::size_t predictor_count() const override { return model_.columns; }
  [[nodiscard]] std::size_t bytes(const Exec& exec, std::size_t profiles, std::size_t levels,
                                  Product product) const override {
    return schedule(exec, profiles, levels, product).bytes();
  }
  void enqueue(const Exec& exec, const Arrays& arrays, std::byte* scratch) const override {
    run_schedule(schedule(exec, arrays.profiles, arrays.levels, arrays.product), {arrays, model_}, scratch);
  }

 private:
  [[nodiscard]] Schedule<Exec> schedule(const Exec& exec, std::size_t profiles, std::size_t levels,
                                        Product product) const {
    return {Tasks(exec, launch_), model_, segments_, method_, tiling_, profiles, levels, product};
  }

  Launch launch_;
  Method method_;
  Tiling tiling_;
  Uploads<Exec> uploads_;
  Model model_{};
  std::vector<Segment> segments_;
};

}  // namespace

template <class Exec>
std::unique_ptr<Engine<Exec>> make_rttov_engine(const Exec& exec, const Coefficients& coefficients,
                                                const Options& options) {
  return std::make_unique<RttovEngine<Exec>>(exec, coefficients, options);
}

// NOLINTBEGIN(bugprone-macro-parentheses): a type cannot take them
#define GEOKOS_INSTANTIATE_RTTOV(Exec) \
  template std::unique_ptr<Engine<Exec>> make_rttov_engine(const Exec&, const Coefficients&, const Options&);
// NOLINTEND(bugprone-macro-parentheses)
GEOKOS_FOR_EACH_BACKEND(GEOKOS_INSTANTIATE_RTTOV)

}  // namespace geokos::rtm
