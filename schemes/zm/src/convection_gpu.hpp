#pragma once
// The `gpu` shape of convection: a thread per column for the vertical recurrences, and a thread per column and level
// for the stages between them. The columns that convect are then listed, and their clouds built in dense scratch.

#include "convection.hpp"
#include "geokos/core/by_member.hpp"
#include "geokos/core/launch.hpp"

namespace geokos::zm {

inline constexpr int gpu_convection_profiles = 2 * profile_count<Column> + working_profiles;

/// What one kernel hands to the next.
template <class Work>
struct Handover {
  using T = ScalarPack<Work>;
  ByMember<Parcel<T>> parcels;  ///< of each column
  int* is_valid;                ///< likewise
  int *count, *listed;          ///< the columns that convect, in no particular order
  ByMember<Parcel<T>> listed_parcels;
  ByMember<Cloud<T>> clouds;
};

enum class Stage : std::uint8_t { clear, load, prepare, trigger, layers, interfaces, cloud, store_layers, store_cloud };

template <Stage stage>
inline constexpr std::integral_constant<Stage, stage> at{};

/// From `layers` on, a thread's number is a place in the list. They are launched for all columns, so that the host need
/// not wait for the count.
template <Stage stage, class Work, class Exec, class Real>
struct GpuConvection {
  using T = ScalarPack<Work>;
  /// A GPU needs a copy. On the host, copies of its many fields would only lengthen the build.
  std::conditional_t<runs_on_host<Exec>, const Convection<Exec, Real>&, Convection<Exec, Real>> job;
  Chunk<Work, Exec> chunk;
  Handover<Work> states;
  bool is_fused;  ///< whether `trigger` does the work of `load` and `prepare` too

  struct Scratch {
    Column<T> column, listed_column;
    Tile<T> rest;
  };
  [[nodiscard]] GEOKOS_INLINE Scratch scratch(int i) const {
    auto tile = chunk.tile(i);
    return {tile.template take<Column>(), tile.template take<Column>(), tile};
  }

  KOKKOS_FUNCTION void operator()(int i) const {
    auto [column, listed_column, rest] = scratch(i);
    if constexpr (stage == Stage::load) {
      Parcel<T> parcel{};
      states.is_valid[i] = all(job.load(chunk.run(i), column, parcel)) ? 1 : 0;
      states.parcels.set(i, parcel);
    } else if constexpr (stage == Stage::trigger) {
      const auto profiles = rest.template take<ParcelProfiles>();
      Parcel<T> parcel = is_fused ? Parcel<T>{} : states.parcels[i];
      const MaskOf<T> valid = is_fused ? job.load(chunk.run(i), column, parcel) : MaskOf<T>(states.is_valid[i] != 0);
      for (int k = job.c.top_active_level; is_fused && k < job.c.levels; ++k) prepare_layer(job.c, column, profiles, k);
      if (!any(job.trigger(chunk.run(i), column, profiles, parcel, valid, NoLookahead()))) return;
      const int place = Kokkos::atomic_fetch_add(states.count, 1);
      states.listed[place] = i;
      states.listed_parcels.set(place, parcel);
    } else if constexpr (stage == Stage::cloud) {
      if (i < *states.count)
        states.clouds.set(
            i, build_cloud(job.c, listed_column, rest.template take<CloudProfiles>(), states.listed_parcels[i]));
    } else {
      static_assert(stage == Stage::store_cloud);
      if (i < *states.count) job.store_cloud(chunk.run(states.listed[i]), states.clouds[i]);
    }
  }

  KOKKOS_FUNCTION void operator()(int i, int k) const {
    auto [column, listed_column, rest] = scratch(i);
    if constexpr (stage == Stage::clear) {
      job.blanks.clear_row(chunk.run(i), k);
      if (i == 0 && k == 0) *states.count = 0;
    } else if constexpr (stage == Stage::prepare) {
      prepare_layer(job.c, column, rest.template take<ParcelProfiles>(), k);
    } else {
      if (i >= *states.count) return;
      const auto profiles = rest.template take<CloudProfiles>();
      const Parcel<T> parcel = states.listed_parcels[i];
      const int top = highest(parcel.equilibrium_level), bottom = lowest(parcel.launch_level);
      if constexpr (stage == Stage::layers) {
        if (k < top - 1) return;
        const Column<T> from = scratch(states.listed[i]).column;
        copy_layer(from, listed_column, k, k >= top && k <= bottom,
                   [](const T& source, T& target) { target = source; });
        // A layer's mass needs the interface above too, which another thread copies.
        if (k <= bottom) profiles.air.describe_layer(job.c, from, k);
      } else if constexpr (stage == Stage::interfaces) {
        if (k >= top && k <= bottom) profiles.air.describe_interface(listed_column, k);
      } else {
        static_assert(stage == Stage::store_layers);
        const Cloud<T> cloud = states.clouds[i];
        if (k >= cloud.highest_level) job.store_layer(chunk.run(states.listed[i]), profiles, parcel, cloud, k);
      }
    }
  }
};

template <class Exec, class Real>
std::size_t gpu_convection_bytes(const GpuShape<Real, Exec>& shape) {
  using T = ScalarPack<Real>;
  const std::size_t columns = shape.chunk_columns();
  return shape.workspace_bytes() + 2 * footprint<Parcel<T>>(columns) + footprint<Cloud<T>>(columns) +
         2 * footprint<int>(columns) + footprint<int>(1);
}

template <class Work, class Exec, class Real>
void convect_on_gpu(const Exec& exec, const GpuShape<Work, Exec>& shape, const Convection<FieldSpace<Exec>, Real>& job,
                    Workspace<Exec>& workspace) {
  constexpr const char* label = "geokos::zm::convect";
  typename Workspace<Exec>::Frame frame(workspace);
  const std::size_t most = shape.chunk_columns();
  const auto take = [&]<class Value>(ByMember<Value>& values) {
    values = {frame.template take<typename ByMember<Value>::Word*>(label, most * values.words).data(), most};
  };
  const auto integers = [&](std::size_t count) { return frame.template take<int*>(label, count).data(); };
  Handover<Work> states{{}, integers(most), integers(1), integers(most), {}, {}};
  take(states.parcels), take(states.listed_parcels), take(states.clouds);
  const int top = job.c.top_active_level;
  const int levels = job.c.levels;
  shape.for_each_chunk(label, workspace, job.c.level_order, [&](const Chunk<Work, Exec>& chunk) {
    const int n = chunk.count;
    // Many columns fill a device by themselves, and then one kernel need not load again what it has just stored.
    const bool is_fused = 4 * static_cast<std::size_t>(n) >= device_sizes<Exec>().columns();
    const auto kernel = [&]<Stage stage>(std::integral_constant<Stage, stage>) {
      return GpuConvection<stage, Work, FieldSpace<Exec>, Real>{job, chunk.in_field_space(), states, is_fused};
    };
    for_each_item_and_level("geokos::zm::clear", exec, n, 0, levels + 1, kernel(at<Stage::clear>));
    if (!is_fused) {
      for_each_item("geokos::zm::load", exec, n, kernel(at<Stage::load>));
      for_each_item_and_level("geokos::zm::prepare", exec, n, top, levels, kernel(at<Stage::prepare>));
    }
    for_each_item("geokos::zm::trigger", exec, n, kernel(at<Stage::trigger>));
    for_each_item_and_level("geokos::zm::layers", exec, n, top, levels, kernel(at<Stage::layers>));
    for_each_item_and_level("geokos::zm::interfaces", exec, n, top, levels, kernel(at<Stage::interfaces>));
    for_each_item("geokos::zm::cloud", exec, n, kernel(at<Stage::cloud>));
    for_each_item_and_level("geokos::zm::store_layers", exec, n, top, levels, kernel(at<Stage::store_layers>));
    for_each_item("geokos::zm::store_cloud", exec, n, kernel(at<Stage::store_cloud>));
  });
}

}  // namespace geokos::zm
