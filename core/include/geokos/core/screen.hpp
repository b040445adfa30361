#pragma once
// Finds each column's first bad value.

#include "geokos/core/columns.hpp"
#include "geokos/core/status.hpp"

namespace geokos {

/// A check has the `value` of each lane, the number of its `input`, and the masks `in_range()` and `passes()`.
/// `Status` has the members of SchemeStatus, in their order.
template <class T, class Status = SchemeStatus>
class Screen {
 public:
  GEOKOS_INLINE Screen(LevelOrder order, int levels) : flipped_(order == LevelOrder::ground_first), levels_(levels) {}

  /// Starts from what an earlier process found.
  template <class Lanes, class View>
  GEOKOS_INLINE void inherit(const Lanes& lanes, const View& status) {
    T faults;
    for (int lane = 0; lane < T::size; ++lane) {
      status_[lane] = status(lanes.column(lane));
      faults.set(lane, static_cast<int>(status_[lane].fault));
    }
    failed_ = faults != 0;
  }

  template <class... Checks>
  GEOKOS_INLINE void surface(const Checks&... checks) {
    require(-1, -1, checks...);
  }
  template <class... Checks>
  GEOKOS_INLINE void layer(int k, const Checks&... checks) {
    require(flipped_ ? levels_ - 1 - k : k, -1, checks...);
  }
  template <class... Checks>
  GEOKOS_INLINE void interface(int k, const Checks&... checks) {
    require(flipped_ ? levels_ - k : k, -1, checks...);
  }
  template <class... Checks>
  GEOKOS_INLINE void tracer_layer(int k, int tracer, const Checks&... checks) {
    require(flipped_ ? levels_ - 1 - k : k, tracer, checks...);
  }

  [[nodiscard]] GEOKOS_INLINE Status& status(int lane) { return status_[lane]; }

  [[nodiscard]] GEOKOS_INLINE const MaskOf<T>& failed() const { return failed_; }

  template <class Lanes, class View>
  GEOKOS_INLINE void store(const Lanes& lanes, const View& status) const {
    for (int lane = 0; lane < lanes.count; ++lane) status(lanes.column(lane)) = status_[lane];
  }

  /// `level` is in the caller's order.
  template <class... Checks>
  GEOKOS_INLINE void require(int level, int tracer, const Checks&... checks) {
    if (__builtin_expect(!all((checks.passes() && ...)), 0)) (record(level, tracer, checks), ...);
  }

 private:
  template <class Check>
  // NOLINTNEXTLINE(performance-unnecessary-value-param): a reference would keep the hot path's values in memory
  KOKKOS_FUNCTION void record(int level, int tracer, Check check) {
    const auto newly_failed = !check.passes() && !failed_;
    failed_ = failed_ || newly_failed;
    for (int lane = 0; lane < T::size; ++lane) {
      if (!newly_failed[lane]) continue;
      const ColumnFault fault = !is_finite(check.value)[lane] ? ColumnFault::not_finite
                                : !check.in_range()[lane]     ? ColumnFault::out_of_range
                                                              : ColumnFault::out_of_order;
      status_[lane] = {fault, check.input, level, tracer, 0, check.value[lane]};
    }
  }

  Status status_[T::size];
  MaskOf<T> failed_{false};
  bool flipped_;
  int levels_;
};

}  // namespace geokos
