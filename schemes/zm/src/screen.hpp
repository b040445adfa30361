#pragma once
// Finds each column's first bad value.

#include "geokos/zm/status.hpp"
#include "setup.hpp"

namespace geokos::zm {

template <Input input>
inline constexpr double lowest_valid = valid_ranges[static_cast<int>(input)].lowest;
template <Input input>
inline constexpr double highest_valid = valid_ranges[static_cast<int>(input)].highest;

template <Input input, class T>
struct Check {
  T value;
  MaskOf<T> in_order;

  [[nodiscard]] GEOKOS_INLINE MaskOf<T> in_range() const {
    return value >= lowest_valid<input> && value <= highest_valid<input>;
  }
  [[nodiscard]] GEOKOS_INLINE MaskOf<T> passes() const { return in_range() && in_order; }
};

template <Input input, class T>
GEOKOS_INLINE Check<input, T> valid(const T& value, const MaskOf<T>& in_order = MaskOf<T>(true)) {
  return {value, in_order};
}

template <class T>
class Screen {
 public:
  GEOKOS_INLINE explicit Screen(const Setup& c)
      : flipped_(c.level_order == LevelOrder::ground_first), levels_(c.levels) {}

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

  GEOKOS_INLINE void count_raised_humidities(const T& count) {
    for (int lane = 0; lane < T::size; ++lane) status_[lane].raised_humidities = static_cast<int>(count[lane]);
  }

  [[nodiscard]] GEOKOS_INLINE const MaskOf<T>& failed() const { return failed_; }

  template <class Lanes, class View>
  GEOKOS_INLINE void store(const Lanes& lanes, const View& status) const {
    for (int lane = 0; lane < lanes.count; ++lane) status(lanes.column(lane)) = status_[lane];
  }

 private:
  template <class... Checks>
  GEOKOS_INLINE void require(int level, int tracer, const Checks&... checks) {
    if (__builtin_expect(!all((checks.passes() && ...)), 0)) (record(level, tracer, checks), ...);
  }

  template <Input input>
  KOKKOS_FUNCTION void record(int level, int tracer, Check<input, T> check) {
    const auto newly_failed = !check.passes() && !failed_;
    failed_ = failed_ || newly_failed;
    for (int lane = 0; lane < T::size; ++lane) {
      if (!newly_failed[lane]) continue;
      const Fault fault = !is_finite(check.value)[lane] ? Fault::not_finite
                          : !check.in_range()[lane]     ? Fault::out_of_range
                                                        : Fault::out_of_order;
      status_[lane] = {fault, input, level, tracer, 0, check.value[lane]};
    }
  }

  ColumnStatus status_[T::size];
  MaskOf<T> failed_{false};
  bool flipped_;
  int levels_;
};

}  // namespace geokos::zm
