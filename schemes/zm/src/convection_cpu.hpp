#pragma once
// The `cpu` shape of convection. A thread lifts the parcels of one pack of neighbouring columns after another, and
// moves the lanes that convect into a second pack. Whenever that is full, it builds their clouds. All of it stays in
// cache.

#include <bit>

#include "convection.hpp"
#include "geokos/core/launch.hpp"

namespace geokos::zm {

inline constexpr int cpu_convection_profiles = 2 * profile_count<Column> + working_profiles;

template <class Exec, class Real>
class CpuConvection {
 public:
  using T = NativePack<Real>;

  CpuConvection(const Convection<Exec, Real>& job, Tile<T> tile)
      : job_(job),
        c_(job.c),
        column_(tile.template take<Column>()),
        waiting_column_(tile.template take<Column>()),
        parcel_profiles_(Tile<T>(tile).template take<ParcelProfiles>()),
        cloud_profiles_(tile.template take<CloudProfiles>()),
        waiting_{{}, 0, {c_.level_order}} {}

  void process(const ColumnRun<T>& run) {
    Parcel<T> parcel;
    const auto valid = job_.load(run, column_, parcel);
    for (int k = 0; k <= c_.levels; ++k) job_.blanks.clear_row(run, k);
    for (int k = c_.top_active_level; k < c_.levels; ++k) prepare_layer(c_, column_, parcel_profiles_, k);
    const auto triggered = job_.trigger(run, column_, parcel_profiles_, parcel, valid).bitset();
    for (int lane = 0; lane < run.count; ++lane) {
      if (((triggered >> lane) & 1U) == 0) continue;
      copy_lane(column_, parcel, lane, waiting_.count);
      waiting_.columns[waiting_.count++] = run.column(lane);
      if (waiting_.count == T::size) finish_waiting();
    }
  }

  void finish_waiting() {
    if (waiting_.count == 0) return;
    for (int spare = waiting_.count; spare < T::size; ++spare) copy_lane(waiting_column_, waiting_parcel_, 0, spare);
    const int top = highest(waiting_parcel_.equilibrium_level);
    const int bottom = lowest(waiting_parcel_.launch_level);
    for (int k = top - 1; k <= bottom; ++k) cloud_profiles_.air.describe_layer(c_, waiting_column_, k);
    for (int k = top; k <= bottom; ++k) cloud_profiles_.air.describe_interface(waiting_column_, k);
    const Cloud<T> cloud = build_cloud(c_, waiting_column_, cloud_profiles_, waiting_parcel_);
    for (int k = cloud.highest_level; k < c_.levels; ++k)
      job_.store_layer(waiting_, cloud_profiles_, waiting_parcel_, cloud, k);
    job_.store_cloud(waiting_, cloud);
    waiting_.count = 0;
  }

 private:
  /// Copies the levels that a cloud can use. Above them a lane keeps stale values, which are never selected.
  void copy_lane(const Column<T>& from, const Parcel<T>& parcel, int lane, int slot) {
    const auto copy = [&](const T& source, T& target) { target.set(slot, source[lane]); };
    const Column<T>& to = waiting_column_;
    for (int k = static_cast<int>(parcel.equilibrium_level[lane]) - 1; k < c_.levels; ++k) {
      copy(from.temperature[k], to.temperature[k]);
      copy(from.humidity[k], to.humidity[k]);
      copy(from.pressure[k], to.pressure[k]);
      copy(from.height[k], to.height[k]);
      copy(from.interface_pressure[k + 1], to.interface_pressure[k + 1]);
      copy(from.interface_height[k + 1], to.interface_height[k + 1]);
      copy(from.parcel_temperature[k], to.parcel_temperature[k]);
      copy(from.parcel_humidity[k], to.parcel_humidity[k]);
    }
    for (const auto member :
         {&Parcel<T>::boundary_layer_top, &Parcel<T>::land_fraction, &Parcel<T>::launch_level, &Parcel<T>::lcl_level,
          &Parcel<T>::lcl_temperature, &Parcel<T>::cape, &Parcel<T>::equilibrium_level}) {
      copy(parcel.*member, waiting_parcel_.*member);
    }
  }

  const Convection<Exec, Real>& job_;
  const Setup& c_;
  Column<T> column_, waiting_column_;
  ParcelProfiles<T> parcel_profiles_;
  CloudProfiles<T> cloud_profiles_;
  Parcel<T> waiting_parcel_{};
  ColumnList<T> waiting_;
};

template <class Exec, class Real>
void convect_on_cpu(const CpuShape<Real, Exec>& shape, const Convection<Exec, Real>& job, Workspace<Exec>& workspace) {
  shape.run("geokos::zm::convect", workspace, [&](const auto& share, const auto& tile) {
    CpuConvection<Exec, Real> thread(job, tile);
    share.for_each_run(job.c.level_order, [&](const auto& run) { thread.process(run); });
    thread.finish_waiting();
  });
}

}  // namespace geokos::zm
