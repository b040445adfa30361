#pragma once
// How a call's profiles and channels meet the threads, and the scratch that this takes.

#include "geokos/core/team.hpp"
#include "tile.hpp"

namespace geokos::rtm {

template <class Exec>
struct Schedule {
  Tasks<Exec> tasks;
  bool by_gemv;
  int tile_width, tiles;
  Record::Size record_size;
  ScratchRows rows;
  int chunk_size;  ///< profiles in flight, in whole groups
  int workers;     ///< threads in the `cpu` shape, teams in the other

  /// Whether each thread takes its own chunks of profiles through both stages, in one launch.
  [[nodiscard]] bool is_fused() const { return tasks.shape() == LaunchShape::cpu && !by_gemv; }
  [[nodiscard]] int group_size() const { return tasks.shape() == LaunchShape::cpu ? cpu_group : gpu_group; }

  static int choose_tile_width(const Tasks<Exec>& tasks, std::size_t channels, bool single_precision) {
    if (tasks.shape() == LaunchShape::gpu) return team_size(tasks.exec(), channels <= 64 ? 32 : 128);
    return single_precision ? ChannelLanes<float>::size : ChannelLanes<double>::size;
  }

  Schedule(const Tasks<Exec>& given, const Model& model, Method method, int width, std::size_t profiles,
           std::size_t levels, bool derivatives)
      : tasks(given),
        by_gemv(method == Method::gemv),
        tile_width(width),
        tiles((model.channels + width - 1) / width),
        record_size(model, levels, derivatives),
        rows(model, static_cast<int>(levels), group_size(), derivatives),
        real_bytes_(model.single_precision ? sizeof(float) : sizeof(double)),
        predictor_bytes_(real_bytes_ * model.columns *
                         ((model.layers() + layer_block - 1) / layer_block * layer_block)),
        sum_bytes_(by_gemv ? real_bytes_ * model.padded_channels * model.segment_count * model.layers() : 0) {
    const std::size_t groups = (profiles + group_size() - 1) / group_size();
    std::size_t most = (runs_on_host<Exec> && !by_gemv ? 4'000'000 : 250'000'000) / (profile_bytes() * group_size());
    if (is_fused()) {
      // Coefficients that do not fit the cache are fetched once for each chunk.
      const bool stay_cached = predictor_bytes_ * model.padded_channels < 4'000'000;
      most = std::min<std::size_t>(stay_cached ? 1 : 128 / cpu_group, (groups + tasks.workers() - 1) / tasks.workers());
    }
    chunk_size = static_cast<int>(std::max<std::size_t>(std::min(most, groups), 1)) * group_size();
    const int teams = runs_on_host<Exec> ? 3 : (derivatives ? 32'768 : 131'072) / width;
    workers = static_cast<int>(std::min<std::size_t>(tasks.shape() == LaunchShape::cpu ? tasks.workers() : teams,
                                                     groups * (is_fused() ? 1 : tiles)));
  }

  [[nodiscard]] std::size_t chunk_bytes() const { return whole_lines(chunk_size * profile_bytes()); }
  [[nodiscard]] std::size_t scratch_bytes() const { return whole_lines(real_bytes_ * rows.count * tile_width); }
  [[nodiscard]] std::size_t bytes() const {
    return workers * scratch_bytes() + (is_fused() ? workers : 1) * chunk_bytes();
  }

  /// The chunk that begins at this profile, in `chunk_bytes` of memory.
  [[nodiscard]] Chunk chunk(std::byte* memory, std::size_t first, std::size_t profiles) const {
    std::byte* const predictors = memory + chunk_size * record_size.doubles() * sizeof(double);
    return {first,
            static_cast<int>(std::min<std::size_t>(chunk_size, profiles - first)),
            group_size(),
            record_size,
            reinterpret_cast<double*>(memory),
            predictors,
            by_gemv ? predictors + chunk_size * predictor_bytes_ : nullptr};
  }

 private:
  static std::size_t whole_lines(std::size_t bytes) { return (bytes + 255) / 256 * 256; }
  [[nodiscard]] std::size_t profile_bytes() const {
    return record_size.doubles() * sizeof(double) + predictor_bytes_ + sum_bytes_;
  }

  std::size_t real_bytes_, predictor_bytes_, sum_bytes_;
};

/// Enqueues a call, with the schedule's `bytes` of memory.
template <class Exec>
void enqueue(const Schedule<Exec>& schedule, const Call& call, std::byte* memory);

/// Fills the chunk's `sums`.
template <class Exec>
void enqueue_gemv(const Exec& exec, const Model& model, const Chunk& chunk);

// The `cpu` shape's stages, compiled once for all of the host's back ends.
void prepare_on_cpu(const Call& call, const Chunk& chunk, int i, Operators& earlier);
void run_channels_on_cpu(const Call& call, const Chunk& chunk, int group, int tile, std::byte* scratch,
                         const ScratchRows& rows);

}  // namespace geokos::rtm
