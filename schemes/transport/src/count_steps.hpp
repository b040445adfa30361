#pragma once
// How many steps a window needs: so that no sweep takes a cell below half its mass, and only rows of latitude need
// cycles.

#include <climits>

#include "geokos/core/math.hpp"
#include "geokos/core/strided_pack.hpp"
#include "stages.hpp"

namespace geokos::transport {

inline constexpr int most_steps = 100'000;

struct StepCount {
  int steps = 1;
  int steps_without_cycles = 1;  ///< enough for rings and meridians; found only on a globe that is cut
  int bad_cell = INT_MAX, bad_level = INT_MAX;
};

template <class Real>
struct CountSteps {
  static constexpr int run_length = 2048;  ///< the cells of one task on the host

  Array3d<const Real> mass, x, y, z;
  const std::array<Globe::Face, 2>* inflow_faces;
  std::size_t cells, first_at_pole;  ///< the latter is the first cell whose y face is closed
  int levels;
  double x_weight;
  StepCount* step_count;
  const Real* foreign;  ///< (level, face) the transfers of other ranks, whose faces have the axis 2
  bool is_cut;
  bool seeks_level = false;  ///< of the bad cell that has been found

  template <class T>
  GEOKOS_OUTLINE void run(std::size_t first, std::size_t level) const {
    const auto k = static_cast<int>(level);
    const std::size_t end = T::size == 1 ? first + 1 : first + run_length < cells ? first + run_length : cells;
    T enough = 1, cautious = 1;
    ScalarPack<double> last_cautious = 1;
    for (; first + T::size <= end; first += T::size) {
      const T steps = needed<T>(first, k, cautious);
      if (all(steps <= enough)) continue;
      for (int lane = 0; lane < T::size; ++lane) record(steps[lane], first + lane, k);
      if (all(steps <= most_steps)) enough = -floor(T(-largest(steps)));
    }
    for (; T::size > 1 && first < end; ++first) record(needed(first, k, last_cautious)[0], first, k);
    if (is_cut) raise(step_count->steps_without_cycles, min(max(last_cautious, largest(cautious)), most_steps + 1)[0]);
  }

 private:
  template <class T, class Value>
  GEOKOS_INLINE static T lanes_of(const Value& value) {
    return pack_of<T>(value, std::make_integer_sequence<int, T::size>());
  }
  template <class T, class Value, int... Lane>
  GEOKOS_INLINE static T pack_of(const Value& value, std::integer_sequence<int, Lane...> /*lanes*/) {
    T pack;
    pack.values[0] = T::Register::of(static_cast<double>(value(Lane))...);
    return pack;
  }

  template <class T>
  [[nodiscard]] GEOKOS_INLINE T needed(std::size_t first, int k, T& cautious) const {
    const auto own = [&](const Array3d<const Real>& array, int level) {
      return lanes_of<T>([values = array.at(first, level)](int lane) { return values[lane]; });
    };
    const Real *const along_x = x.at(0, k), *const along_y = y.at(0, k);
    const auto inflow = [&](int axis) {
      return lanes_of<T>([&](int lane) {
        const Globe::Face face = reinterpret_cast<const Globe::Face*>(inflow_faces + first + lane)[axis];
        if (face.axis == 2) return foreign[face.cell * levels + k];
        return face.cell < 0 ? 0 : (face.axis == 0 ? along_x : along_y)[face.cell];
      });
    };
    const auto is_open =
        lanes_of<T>([](int lane) { return lane; }) < static_cast<double>(first_at_pole) - static_cast<double>(first);
    const T in[3]{inflow(0), inflow(1), k > 0 ? own(z, k - 1) : 0};
    const T out[3]{own(x, k), select(is_open, own(y, k), 0), k + 1 < levels ? own(z, k) : 0};
    T given_away = 0, swing = 0, gain = 0;
    GEOKOS_UNROLL for (int axis = 0; axis < 3; ++axis) {
      given_away = max(given_away, (max(out[axis], 0) + max(-in[axis], 0)) * (axis == 0 ? x_weight : 1));
      gain += in[axis] - out[axis];
      swing = max(swing, max(abs(in[axis] - out[axis]), abs(gain)));
    }
    const T start = own(mass, k), least = min(start, start + gain);
    if (is_cut) {  // a sweep then takes less than a cell can ever hold, with a margin for rounding
      const T swings = abs(in[0] - out[0]) + abs(in[1] - out[1]) + abs(in[2] - out[2]);
      cautious = max(cautious, 0.505 * (given_away + swings) / least);
    }
    return select(least > 0 && start + gain < HUGE_VAL, max(given_away * 0.5, swing) / least, HUGE_VAL);
  }

  GEOKOS_INLINE static void raise(int& count, double steps) {
    if (steps > static_cast<volatile int&>(count)) Kokkos::atomic_fetch_max(&count, static_cast<int>(std::ceil(steps)));
  }

  GEOKOS_INLINE void record(double steps, std::size_t cell, int level) const {
    if (steps <= 1) return;
    if (steps <= most_steps) {
      raise(step_count->steps, steps);
    } else if (!seeks_level) {
      Kokkos::atomic_fetch_min(&step_count->bad_cell, static_cast<int>(cell));
    } else if (static_cast<int>(cell) == step_count->bad_cell) {
      Kokkos::atomic_fetch_min(&step_count->bad_level, level);
    }
  }
};

}  // namespace geokos::transport
