#pragma once
// The second stage has channels in its lanes. A tile is as many as a pack or a team holds.

#include "call.hpp"

namespace geokos::rtm {

/// Three registers, times a group of profiles, make as many sums as the registers can hold.
template <class Real>
using ChannelLanes = Pack<Real, 3 * simd::native_bytes / sizeof(Real)>;
/// The profiles that share each load of a coefficient. Coefficients that exceed a GPU's cache need the large group.
inline constexpr int cpu_group = simd::native_bytes == 64 ? 8 : 4, gpu_group = 4, large_gpu_group = 16;

/// Where a worker's rows of scratch begin. A name that ends in `bar` is the derivative of the brightness temperature
/// with respect to that value.
struct ScratchRows {
  /// For each of the caller's layers, on the way down. The host keeps twice as many, but for one register at a time.
  static constexpr int kept = 3;
  static constexpr int singles = variable_count - quantity::count;

  // Each profile of the group has its own of these, `for_member` rows after those of the profile before.
  int depths = 0;  ///< of the coefficients' layers; then their bars
  int layers_bar;  ///< (variable, layer), for the variables before the sums
  int temperature_bar, liquid_bar;
  int surface_bar;  ///< a row for each Input after the quantities, of which those with one value use theirs
  int for_member;
  // The profiles use these in turn.
  int thicknesses;  ///< the optical depths of the caller's layers; then their bars
  int descent, gases_bar, count;

  ScratchRows(const Model& model, int levels, int group_size, bool derivatives)
      : layers_bar(model.layers()),
        temperature_bar(layers_bar + variable::first_sum * model.layers()),
        liquid_bar(temperature_bar + levels),
        surface_bar(liquid_bar + levels),
        for_member(derivatives ? surface_bar + singles : model.layers()),
        thicknesses(group_size * for_member),
        descent(thicknesses + levels),
        gases_bar(descent + kept * (levels + 1)),
        count(derivatives ? gases_bar + (quantity::count - 1) * levels : descent) {}

  [[nodiscard]] GEOKOS_INLINE ScratchRows of_member(int member) const {
    ScratchRows rows = *this;
    const int skipped = member * for_member;
    rows.depths += skipped, rows.layers_bar += skipped, rows.temperature_bar += skipped;
    rows.liquid_bar += skipped, rows.surface_bar += skipped;
    return rows;
  }

  [[nodiscard]] GEOKOS_INLINE int single_bar(Input input) const {
    return surface_bar + static_cast<int>(input) - quantity::count;
  }
  /// The first row of a quantity's bars on the caller's levels.
  [[nodiscard]] GEOKOS_INLINE int levels_bar(int q, int levels) const {
    return q == quantity::temperature ? temperature_bar : gases_bar + (q - 1) * levels;
  }
};

/// One thread's channels, and their scratch.
template <class T>
struct Tile {
  using Real = typename T::Real;
  using Part = Pack<Real, T::size / T::registers, sizeof(T) / T::registers>;  ///< one register
  int channel;                                                                ///< the first
  int count;  ///< of lanes that are not padding; it may be 0 or less
  Real* scratch;
  int row_width;  ///< in the `gpu` shape
  ScratchRows rows;

  /// From one row to the next.
  [[nodiscard]] GEOKOS_INLINE int width() const { return T::size > 1 ? ChannelLanes<Real>::size : row_width; }
  [[nodiscard]] GEOKOS_INLINE Real* at(int row) const { return scratch + static_cast<std::ptrdiff_t>(row) * width(); }
  GEOKOS_INLINE T operator[](int row) const { return T::load(at(row)); }
  GEOKOS_INLINE void set(int row, const T& value) const { value.store(at(row)); }
  GEOKOS_INLINE void add(int row, double weight, const T& value) const { set(row, fma(weight, value, (*this)[row])); }

  [[nodiscard]] GEOKOS_INLINE Tile of_member(int member) const {
    return {channel, count, scratch, row_width, rows.of_member(member)};
  }
  [[nodiscard]] GEOKOS_INLINE Tile<Part> part(int r) const {
    const int skipped = r * Part::size;
    return {channel + skipped, count - skipped < Part::size ? count - skipped : Part::size, scratch + skipped,
            row_width, rows};
  }

  /// From a (profile, channel) array; 0 if it is left out.
  [[nodiscard]] GEOKOS_INLINE T read(const Strided<const double>& array, std::size_t profile) const {
    T values = 0;
    for (int lane = 0; array && lane < T::size && lane < count; ++lane)
      values.set(lane, static_cast<Real>(array(profile, channel + lane)));
    return values;
  }
  /// To a (profile, channel) or (profile, channel, index) array, if it is wanted.
  GEOKOS_INLINE void write(const Strided<double>& array, std::size_t profile, const T& values, int index = 0) const {
    for (int lane = 0; array && lane < T::size && lane < count; ++lane)
      array(profile, channel + lane, index) = values[lane];
  }
  GEOKOS_INLINE void write_rows(const Strided<double>& array, std::size_t profile, int first_row, int length) const {
    int lane = 0;
    if constexpr (std::is_same_v<Real, double> && T::size > 1) {
      constexpr int side = Part::size;
      for (; array && array.strides[2] == 1 && length >= side && lane + side <= count; lane += side) {
        double* const out = &array(profile, channel + lane);
        const std::ptrdiff_t stride = array.strides[1];
        const Real* const in = at(first_row) + lane;
        for (int next = 0; next < length; next += side) {
          const int first = next + side < length ? next : length - side;
          Part square[side];
          GEOKOS_UNROLL for (int i = 0; i < side; ++i) square[i] = Part::load(in + (first + i) * width());
          Part::store_transposed(square, out + first, stride);
        }
      }
    }
    for (; array && lane < T::size && lane < count; ++lane) {
      double* const out = &array(profile, channel + lane);
      for (int i = 0; i < length; ++i) out[i * array.strides[2]] = at(first_row + i)[lane];
    }
  }
};

}  // namespace geokos::rtm
