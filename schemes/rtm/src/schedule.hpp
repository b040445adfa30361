#pragma once
// How a call's profiles and channels meet the threads, and the scratch that this takes.

#include <span>

#include "geokos/core/team.hpp"
#include "tile.hpp"

namespace geokos::rtm {

inline constexpr int most_team_size = 128;
/// A team holds predictors for so many layers that they fill a sector of memory, in at most `staged_bytes`.
template <class Real>
inline constexpr int staged_layers = 32 / sizeof(Real);
inline constexpr std::size_t staged_bytes = 20'480;

/// The second stage of a chunk, in pieces that can run at once. Neighbours share their coefficients. The adjoint sums
/// over channels, so its pieces have all the tiles.
struct Pieces {
  int groups;  ///< of profiles; in the `gpu` shape, each is all of a team's
  int tiles, tiles_each;

  Pieces(const Call& call, int all_groups, int all_tiles)
      : groups(all_groups), tiles(all_tiles), tiles_each(call.product == Product::adjoint ? tiles : 1) {}
  [[nodiscard]] GEOKOS_INLINE int count() const { return groups * (tiles / tiles_each); }
  template <class Body>
  GEOKOS_INLINE void for_each_tile(int piece, const Body& body) const {
    for (int tile = 0; tile < tiles_each; ++tile) body(piece % groups, piece / groups + tile);
  }
};

/// What a plan fixes when it is made.
struct Tiling {
  int tile_width;
  std::size_t memory_bytes;  ///< that a chunk may take, and the scratch too

  template <class Exec>
  static Tiling choose(const Tasks<Exec>& tasks, int channels, const Options& options) {
    const std::size_t on_host = options.method == Method::gemv ? 250'000'000 : 4'000'000;
    const std::size_t memory = runs_on_host<Exec> ? on_host : free_device_bytes() / 32;
    if (tasks.shape() == LaunchShape::cpu)
      return {options.single_precision ? ChannelLanes<float>::size : ChannelLanes<double>::size, memory};
    const int most = team_size(tasks.exec(), most_team_size);
    return {std::min(channels, most), memory};
  }
};

template <class Exec>
struct Schedule {
  Tasks<Exec> tasks;
  bool by_gemv;
  std::span<const Segment> segments;  ///< on the host
  int tile_width, tiles;
  int columns;             ///< with any slopes
  int group_size;          ///< in profiles
  int groups_in_team = 1;  ///< of the `gpu` shape
  Record::Size record_size;
  ScratchRows rows;
  int chunk_size;  ///< profiles in flight, in whole groups
  int workers;     ///< threads in the `cpu` shape, teams in the other

  /// Whether each thread takes its own chunks of profiles through both stages, in one launch.
  [[nodiscard]] bool is_fused() const { return tasks.shape() == LaunchShape::cpu && !by_gemv; }
  [[nodiscard]] int team_threads() const { return groups_in_team * tile_width; }

  Schedule(const Tasks<Exec>& given, const Model& model, std::span<const Segment> host_segments, Method method,
           const Tiling& tiling, std::size_t profiles, std::size_t levels, Product product)
      : tasks(given),
        by_gemv(method == Method::gemv),
        segments(host_segments),
        tile_width(tiling.tile_width),
        tiles((model.channels + tile_width - 1) / tile_width),
        columns(model.columns + (product != Product::forward ? model.slope_count : 0)),
        group_size(choose_group_size(model, product != Product::forward)),
        record_size(model, levels, product),
        rows(model, static_cast<int>(levels), group_size, product != Product::forward),
        real_bytes_(model.single_precision ? sizeof(float) : sizeof(double)),
        predictor_bytes_(real_bytes_ * columns * whole_blocks(model.layers())),
        linear_size_(product == Product::tangent_linear || product == Product::adjoint
                         ? model.columns * whole_blocks(model.layers()) +
                               whole_blocks(2 * static_cast<int>(levels) + ScratchRows::singles)
                         : 0),
        sum_bytes_(by_gemv
                       ? real_bytes_ * (model.padded_channels * model.segment_count + model.columns) * model.layers()
                       : 0) {
    const std::size_t groups = (profiles + group_size - 1) / group_size;
    std::size_t most = tiling.memory_bytes / (profile_bytes() * group_size);
    if (is_fused()) {
      // Coefficients that do not fit the cache are fetched once for each chunk.
      const bool stay_cached = real_bytes_ * model.columns * model.layers() * model.padded_channels < 4'000'000;
      most = std::min<std::size_t>(stay_cached ? 1 : 128 / cpu_group, (groups + tasks.workers() - 1) / tasks.workers());
    } else if (groups > most && most > 0) {
      const std::size_t chunks = (groups + most - 1) / most;
      most = (groups + chunks - 1) / chunks;  // a small last chunk would not fill a device
    }
    chunk_size = static_cast<int>(std::max<std::size_t>(std::min(most, groups), 1)) * group_size;
    most = tasks.workers();
    if (tasks.shape() == LaunchShape::gpu) {
      groups_in_team =
          std::min(team_size(tasks.exec(), most_team_size) / tile_width, groups_that_fit(model, group_size));
      const std::size_t resident =
          runs_on_host<Exec> ? 3 : device_sizes<Exec>().threads / 4 / device_sizes<Exec>().whole_warps(team_threads());
      most = std::clamp<std::size_t>(tiling.memory_bytes / scratch_bytes(), 1, resident);
    }
    workers =
        static_cast<int>(std::min(most, (groups + groups_in_team - 1) / groups_in_team * (is_fused() ? 1 : tiles)));
  }

  [[nodiscard]] std::size_t chunk_bytes() const { return whole_lines(chunk_size * profile_bytes()); }
  [[nodiscard]] std::size_t scratch_bytes() const { return whole_lines(real_bytes_ * rows.count * row_width()); }
  /// A GPU's rows begin at whole sectors.
  [[nodiscard]] int row_width() const {
    return tasks.shape() == LaunchShape::gpu ? (team_threads() + 7) / 8 * 8 : tile_width;
  }
  [[nodiscard]] std::size_t bytes() const {
    return workers * scratch_bytes() + (is_fused() ? workers : 1) * chunk_bytes();
  }

  /// The chunk that begins at this profile, in `chunk_bytes` of memory.
  [[nodiscard]] Chunk chunk(std::byte* memory, std::size_t first, std::size_t profiles) const {
    std::byte* const predictors = memory + chunk_size * record_size.doubles() * sizeof(double);
    std::byte* const linear = predictors + chunk_size * predictor_bytes_;
    return {.first = first,
            .count = static_cast<int>(std::min<std::size_t>(chunk_size, profiles - first)),
            .group_size = group_size,
            .columns = columns,
            .record_size = record_size,
            .records = reinterpret_cast<double*>(memory),
            .predictors = predictors,
            .sums = by_gemv ? linear + chunk_size * real_bytes_ * linear_size_ : nullptr,
            .linear = linear,
            .linear_size = linear_size_};
  }

 private:
  static int groups_that_fit(const Model& model, int size) {
    return static_cast<int>(staged_bytes / 32 / size / model.columns);
  }
  [[nodiscard]] int choose_group_size(const Model& model, bool derivatives) const {
    if (tasks.shape() == LaunchShape::cpu) return cpu_group;
    const bool is_large =
        !derivatives && !by_gemv && model.channels >= most_team_size && groups_that_fit(model, large_gpu_group) > 0;
    return is_large ? large_gpu_group : gpu_group;
  }
  static int whole_blocks(int count) { return (count + layer_block - 1) / layer_block * layer_block; }
  static std::size_t whole_lines(std::size_t bytes) { return (bytes + 255) / 256 * 256; }
  [[nodiscard]] std::size_t profile_bytes() const {
    return record_size.doubles() * sizeof(double) + predictor_bytes_ + real_bytes_ * linear_size_ + sum_bytes_;
  }

  std::size_t real_bytes_, predictor_bytes_;
  int linear_size_;
  std::size_t sum_bytes_;
};

/// Fills the chunk's `sums`. The `segments` are the model's, on the host.
template <class Exec>
void enqueue_gemv(const Tasks<Exec>& tasks, const Model& model, std::span<const Segment> segments, const Chunk& chunk);

// The `cpu` shape's stages, compiled once for all of the host's back ends.
void prepare_on_cpu(const Call& call, const Chunk& chunk, int i, Operators& earlier);
void run_channels_on_cpu(const Call& call, const Chunk& chunk, int group, int tile, std::byte* scratch,
                         const ScratchRows& rows);

}  // namespace geokos::rtm
