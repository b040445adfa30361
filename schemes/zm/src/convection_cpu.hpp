#pragma once
// The `cpu` shape of convection. A thread lifts the parcels of one pack of neighbouring columns after another, and
// moves the lanes that convect into a waiting pack. Whenever that is full, it builds their clouds. All stays in cache.

#include "convection.hpp"
#include "geokos/core/launch.hpp"
#include "geokos/core/strided_pack.hpp"

namespace geokos::zm {

inline constexpr int cpu_convection_profiles = 3 * profile_count<Column> + working_profiles;

/// Triggered columns, compacted.
template <class T>
struct WaitingPack {
  Column<T> column;
  ColumnList<T> lanes;
  Parcel<T> parcel{};

  template <class From>
  void copy_lane(int levels, const Column<From>& from, const Parcel<From>& from_parcel, int lane, int slot) {
    take(levels, from, from_parcel, lane, [&](const From& source, T& target) { target.set(slot, source[lane]); });
  }

  void fill_spare_lanes(int levels) {
    T index;
    for (int lane = 0; lane < T::size; ++lane) index.set(lane, lane);
    const auto is_spare = index >= lanes.count;
    take(levels, column, parcel, 0,
         [&](const T& source, T& target) { target = select(is_spare, T::broadcast(source[0]), source); });
  }

  /// Copies the levels that the lane's cloud can use. Above them a lane keeps stale values, which are never selected.
  template <class From, class Copy>
  void take(int levels, const Column<From>& from, const Parcel<From>& from_parcel, int lane, const Copy& copy) {
    for (int k = static_cast<int>(from_parcel.equilibrium_level[lane]) - 1; k < levels; ++k)
      copy_layer(from, column, k, true, copy);
    copy(from_parcel.boundary_layer_top, parcel.boundary_layer_top);
    copy(from_parcel.land_fraction, parcel.land_fraction);
    copy(from_parcel.perturbation, parcel.perturbation);
    copy(from_parcel.ascent, parcel.ascent);
    copy(from_parcel.launch_level, parcel.launch_level);
    copy(from_parcel.lcl_level, parcel.lcl_level);
    copy(from_parcel.lcl_temperature, parcel.lcl_temperature);
    copy(from_parcel.cape, parcel.cape);
    copy(from_parcel.equilibrium_level, parcel.equilibrium_level);
  }
};

/// `Work` is the type of the arithmetic, and `Real` that of the fields. Clouds are built in packs `W`.
template <class Work, class W, class Exec, class Real>
class CpuConvection {
 public:
  using T = NativePack<Work>;

  CpuConvection(const Convection<Exec, Real>& job, Tile<T> tile)
      : job_(job),
        c_(job.c),
        column_(tile.template take<Column>()),
        deep_{tile.template take_as<W, Column>(), {{}, 0, {c_.level_order}}},
        shallow_{tile.template take_as<W, Column>(), {{}, 0, {c_.level_order}}},
        parcel_profiles_(Tile<T>(tile).template take<ParcelProfiles>()),
        cloud_profiles_(tile.template take_as<W, CloudProfiles>()),
        lookahead_(is_lone_run() ? Lookahead<T, Real>(job.plume, job.out)
                                 : Lookahead<T, Real>(job.inputs, job.plume, job.out)) {}

  void process(const ColumnRun<T>& run) {
    is_lone_run() ? lookahead_.aim_at(run.first) : lookahead_.aim_after(run);
    Parcel<T> parcel;
    const auto valid = job_.load(run, column_, parcel);
    for (int k = c_.top_active_level; k < c_.levels; ++k) prepare_layer(c_, column_, parcel_profiles_, k);
    const auto clear = [&] {
      lookahead_.finish();
      for (int k = 0; k <= c_.levels; ++k) job_.blanks.clear_row(run, k);
    };
    const auto triggered = job_.trigger(run, column_, parcel_profiles_, parcel, valid, lookahead_, clear).bitset();

    // A pack costs as much as its tallest cloud, so tall ones wait apart, if there are enough columns to fill two
    // packs.
    constexpr double tall = 30'000;  // [Pa]
    const bool many = job_.plume.status.size() >= 16 * T::size;
    const auto shallow = many ? (column_.pressure.at(parcel.equilibrium_level) > tall).bitset() : 0;
    for (int lane = 0; lane < run.count; ++lane) {
      if (((triggered >> lane) & 1U) == 0) continue;
      WaitingPack<W>& waiting = ((shallow >> lane) & 1U) != 0 ? shallow_ : deep_;
      waiting.copy_lane(c_.levels, column_, parcel, lane, waiting.lanes.count);
      waiting.lanes.columns[waiting.lanes.count++] = run.column(lane);
      if (waiting.lanes.count == W::size) build_clouds(waiting);
    }
  }

  void finish() {
    build_clouds(deep_);
    build_clouds(shallow_);
  }

 private:
  /// A host's small chunk has no next run, and nothing has fetched its own outputs yet.
  [[nodiscard]] bool is_lone_run() const { return job_.plume.status.size() <= T::size; }

  void build_clouds(WaitingPack<W>& waiting) {
    auto& [column, lanes, parcel] = waiting;
    if (lanes.count == 0) return;
    if (lanes.count < W::size) waiting.fill_spare_lanes(c_.levels);
    const int top = highest(parcel.equilibrium_level);
    const int bottom = lowest(parcel.launch_level);
    for (int k = top - 1; k <= bottom; ++k) cloud_profiles_.air.describe_layer(c_, column, k);
    for (int k = top; k <= bottom; ++k) cloud_profiles_.air.describe_interface(column, k);
    const Cloud<W> cloud = build_cloud(c_, column, cloud_profiles_, parcel);
    for (int k = cloud.highest_level; k < c_.levels; ++k) job_.store_layer(lanes, cloud_profiles_, parcel, cloud, k);
    job_.store_cloud(lanes, cloud);
    lanes.count = 0;
  }

  const Convection<Exec, Real>& job_;
  const Setup& c_;
  Column<T> column_;
  WaitingPack<W> deep_, shallow_;
  ParcelProfiles<T> parcel_profiles_;
  CloudProfiles<W> cloud_profiles_;
  Lookahead<T, Real> lookahead_;
};

template <class Work, class Exec, class Real>
struct ConvectShare {
  const Convection<Exec, Real>& job;

  void operator()(const typename CpuShape<Work, Exec>::Share& share, const Tile<NativePack<Work>>& tile) const {
    const auto run_with = [&]<class W>(std::type_identity<W> /*clouds*/) {
      CpuConvection<Work, W, Exec, Real> thread(job, tile);
      share.for_each_run(job.c.level_order, [&](const auto& run) { thread.process(run); });
      thread.finish();
    };
    // The few columns that convect in a host's small chunk would leave most of a wide pack empty.
    job.plume.status.size() <= 2 * NativePack<Work>::size ? run_with(std::type_identity<RegisterPack<Work>>())
                                                          : run_with(std::type_identity<NativePack<Work>>());
  }
};

}  // namespace geokos::zm
