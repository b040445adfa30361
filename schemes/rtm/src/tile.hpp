#pragma once
// The second stage has channels in its lanes. A tile is as many as a pack or a team holds.

#include "call.hpp"

namespace geokos::rtm {

/// Three registers, times a group of profiles, make as many sums as the registers can hold.
template <class Real>
using ChannelLanes = Pack<Real, 3 * simd::native_bytes / sizeof(Real)>;
inline constexpr int cpu_group = simd::native_bytes == 64 ? 8 : 4, gpu_group = 4;

/// Where a worker's rows of scratch begin.
struct ScratchRows {
  static constexpr int kept = 4;  ///< for each of the caller's layers, on the way down
  int depths = 0, descent, depths_bar, layers_bar, levels_bar, surface_bar, count;

  ScratchRows(const Model& model, int levels, int group_size, bool derivatives)
      : descent(group_size * model.layers()),
        depths_bar(descent + kept * levels),
        layers_bar(depths_bar + model.layers()),
        levels_bar(layers_bar + (quantity::count + 1) * model.layers()),
        surface_bar(levels_bar + quantity::count * levels),
        count(derivatives ? surface_bar + 4 : descent) {}
};

/// One thread's channels, and their scratch.
template <class T>
struct Tile {
  using Real = typename T::Real;
  int channel;  ///< the first
  int count;    ///< of lanes that are not padding; it may be 0 or less
  Real* scratch;
  int team_size;
  ScratchRows rows;

  [[nodiscard]] GEOKOS_INLINE int width() const { return T::size > 1 ? T::size : team_size; }
  [[nodiscard]] GEOKOS_INLINE Real* at(int row) const { return scratch + static_cast<std::ptrdiff_t>(row) * width(); }
  GEOKOS_INLINE T operator[](int row) const { return T::load(at(row)); }
  GEOKOS_INLINE void set(int row, const T& value) const { value.store(at(row)); }
  GEOKOS_INLINE void add(int row, double weight, const T& value) const { set(row, fma(weight, value, (*this)[row])); }

  /// From a (profile, channel) array.
  [[nodiscard]] GEOKOS_INLINE T read(const Strided<const double>& array, std::size_t profile) const {
    T values = 0;
    for (int lane = 0; lane < T::size && lane < count; ++lane)
      values.set(lane, static_cast<Real>(array(profile, channel + lane)));
    return values;
  }
  /// To a (profile, channel) or (profile, channel, index) array, if it is wanted.
  GEOKOS_INLINE void write(const Strided<double>& array, std::size_t profile, const T& values, int index = 0) const {
    for (int lane = 0; array && lane < T::size && lane < count; ++lane)
      array(profile, channel + lane, index) = values[lane];
  }
  GEOKOS_INLINE void write_rows(const Strided<double>& array, std::size_t profile, int first_row, int length) const {
    for (int lane = 0; array && lane < T::size && lane < count; ++lane) {
      double* const out = &array(profile, channel + lane);
      for (int i = 0; i < length; ++i) out[i * array.strides[2]] = at(first_row + i)[lane];
    }
  }
};

}  // namespace geokos::rtm
