#pragma once
// One call with CRTM's coefficients, and its scratch. The scratch is in lines: a line has a pack for each layer. A name
// that ends in `bar` is the derivative of the brightness temperature, or of the adjoint's sum, with respect to a value.

#include "../arrays.hpp"
#include "../sea.hpp"
#include "model.hpp"

namespace geokos::rtm::crtm {

/// The lines that every call has. Those that come in sets are numbered by their first.
namespace line {
inline constexpr int scene = 0;  ///< holds single values: those of `ground`, and those of `scene`
// On the caller's layers. Those under the ground are empty, and repeat the lowest one's air.
inline constexpr int pressure = 1, log_pressure = 2, interface = 3, log_interface = 4;  ///< in hPa
inline constexpr int is_lowest = 5, moist_per_dry = 6;
inline constexpr int liquid = 7, air_path = 8;            ///< [kg kg-1], [kg m-2]
inline constexpr int cloud_share = 9, share_by_top = 10;  ///< of the view that a grey cloud fills at the layer's top
inline constexpr int given = 11;                          ///< for each quantity
// On the file's layers.
inline constexpr int is_beyond = given + quantity::count, share_by_surface = is_beyond + 1;
inline constexpr int unclipped = share_by_surface + 1;  ///< for each quantity
inline constexpr int spare = unclipped + quantity::count;
inline constexpr int to_file = spare + 1, to_caller = to_file + 1;  ///< where the rows of two Bands lie
inline constexpr int value = to_caller + 1, count = value + variable::count;
}  // namespace line

namespace scene {
inline constexpr int failed = ground::count;                                ///< NaN if the profile has failed, else 0
inline constexpr int surface_pressure = failed + 1, altitude = failed + 2;  ///< [hPa], [km]
/// Of the zenith angle, but at most of the one that the regression was trained for.
inline constexpr int sine = failed + 3, secant = failed + 4;
inline constexpr int stretch = failed + 5;          ///< from that angle's optical depths to the true one's
inline constexpr int share_above_top = failed + 6;  ///< of the first layer, where it has been extended
inline constexpr int is_split = failed + 7;         ///< 1 if the top layer has been cut into `split_layers` more
inline constexpr int cloud_fraction = failed + 8, count = failed + 9;
}  // namespace scene

/// Lines of changes, or of bars, for all that a channel depends on.
namespace linear {
inline constexpr int singles = 0;  ///< at the number of their Input
inline constexpr int liquid = 1, given = 2, variables = given + quantity::count, count = variables + variable::count;
}  // namespace linear

/// The lines of a channel that is in progress.
namespace own {
inline constexpr int depth = 0, thickness = 1;  ///< of the regression's layers and of the caller's; later their bars
inline constexpr int passed = 2, absorbed = 3, source = 4;
/// For each absorber. The derivatives keep the rest of `fit_lines`, and the lines after those.
inline constexpr int fits = 5, forward_count = fits + 1;
inline constexpr int fit_lines = 3 + most_fit_variables;
inline constexpr int source_slope = fits + most_absorbers * fit_lines, transmittance = source_slope + 1;
inline constexpr int downward = transmittance + 1, liquid_absorption = downward + 1,
                     liquid_slope = liquid_absorption + 1;
inline constexpr int temperature_bar = liquid_slope + 1, bars = temperature_bar + 1;
}  // namespace own

/// ODAS's fits are tens of K off in a top layer that is much thicker than those they were trained on, so it is split.
/// The columns beside it then get as many empty layers under the ground, which change no bit.
inline constexpr int split_layers = 16;

/// Where the lines begin that depend on the call. Entries count single packs, and all else counts lines.
struct ScratchPlan {
  static constexpr int most_layers = 10'000;
  int length;  ///< of a line; it is odd, so that lines spread over a cache's sets
  int factors, linear;
  int tile, for_channel;  ///< ODPS's optical depths for each channel of a tile, each with its changes or slopes
  int own, for_own;
  std::size_t to_file_entries, to_caller_entries, operands, for_layer, entries;

  /// `at_once` is whether the channels of a tile, and the layers, each have scratch of their own. `lanes` differ in
  /// where the rows of their matrices lie, so more of them need more room.
  ScratchPlan(const Model& model, Product product, int levels, bool at_once, int lanes) {
    const bool derivatives = product != Product::forward;
    const int width = std::min((model.channels + block_width - 1) / block_width * block_width, tile_width);
    if (model.is_odps() && levels > most_layers)
      fail("geokos::rtm: the pressure has ", levels, " levels; expected at most ", most_layers, " with ODPS");
    length = std::max({levels + 2 + (model.is_odps() ? 0 : split_layers), model.layers + 2, scene::count,
                       static_cast<int>(variable_count)}) |
             1;
    factors = line::count;
    linear = factors + (derivatives ? model.factor_lines : 0);
    tile = linear + (derivatives ? linear::count : 0);
    for_channel = !model.is_odps()                     ? 0
                  : product == Product::jacobian       ? 1 + model.of_predictors.place_of(variable::end_of_sums)
                  : product == Product::tangent_linear ? 2
                                                       : 1;
    own = tile + width * for_channel;
    for_own = !derivatives
                  ? own::forward_count
                  : own::bars + (product == Product::jacobian ? linear::variables + variable::z : linear::given);
    const std::size_t whole = static_cast<std::size_t>(levels) * model.layers;
    const std::size_t band = lanes > 1 ? whole : std::min<std::size_t>(whole, 3 * (levels + model.layers));
    to_file_entries = static_cast<std::size_t>(own + (at_once ? width : 1) * for_own) * length;
    to_caller_entries = to_file_entries + band;
    operands = to_caller_entries + band;
    for_layer = slot::first_free + model.operation_count + model.columns +
                (derivatives ? model.columns + model.slope_count : 0);
    entries = operands + (at_once ? model.layers : 1) * for_layer;
    if (!at_once) for_own = 0, for_layer = 0;
  }
};

struct Call : Arrays {
  Model model;
  ScratchPlan plan;
  VariableSet live;  ///< the variables that depend on an input whose derivative is wanted

  int added_layers = 0;  ///< `split_layers`, if a top layer may need them

  /// Of the radiance.
  [[nodiscard]] GEOKOS_INLINE int column_layers() const { return levels + added_layers; }
  /// Of the regression.
  [[nodiscard]] GEOKOS_INLINE int layers() const { return model.is_odps() ? model.layers : column_layers(); }
  [[nodiscard]] GEOKOS_INLINE static Input input_of(int q) {
    return static_cast<Input>(q < quantity::nitrous_oxide ? q : q + later_gases);
  }
  /// Whether the profile gives a quantity, and the regression uses it.
  [[nodiscard]] GEOKOS_INLINE bool varies(int q) const { return model.variables[q] && (*this)[input_of(q)]; }
};

/// Packs in scratch. A GPU's threads interleave theirs.
template <class T>
struct Line {
  T* first;
  std::ptrdiff_t stride;

  GEOKOS_INLINE T& operator[](std::ptrdiff_t i) const { return first[T::size > 1 ? i : i * stride]; }
  [[nodiscard]] GEOKOS_INLINE Line from(std::ptrdiff_t i) const { return {&(*this)[i], stride}; }
  GEOKOS_INLINE void fill(int count, const T& value) const {
    GEOKOS_NO_UNROLL for (int i = 0; i < count; ++i)(*this)[i] = value;
  }
};

/// A matrix whose rows each have one run of entries. It is the same run in all lanes, so a lane may have zeros in it.
template <class T>
struct Band {
  Line<T> runs, entries;  ///< each pack of `runs` holds a Run

  struct Run {
    int start;
    std::uint16_t first, count;
  };
  static_assert(sizeof(Run) <= sizeof(double));
  struct Row {
    int first, count;
    Line<T> weights;
  };
  GEOKOS_INLINE Row operator[](int i) const {
    Run run;
    memcpy(&run, static_cast<const void*>(&runs[i]), sizeof run);
    return {run.first, run.count, entries.from(run.start)};
  }
  /// Rows are laid out in turn. `used` counts the entries.
  [[nodiscard]] GEOKOS_INLINE Line<T> lay_out(int i, int first, int count, int& used) const {
    const Run run{used, static_cast<std::uint16_t>(first), static_cast<std::uint16_t>(count)};
    memcpy(static_cast<void*>(&runs[i]), &run, sizeof run);
    used += count;
    return entries.from(run.start);
  }

  [[nodiscard]] GEOKOS_INLINE T row_times(int i, const Line<T>& values) const {
    const auto [first, count, weights] = (*this)[i];
    T total = 0;
    GEOKOS_NO_UNROLL for (int k = 0; k < count; ++k) total = fma(weights[k], values[first + k], total);
    return total;
  }
  GEOKOS_INLINE void add_row(int i, const T& factor, const Line<T>& sums) const {
    const auto [first, count, weights] = (*this)[i];
    GEOKOS_NO_UNROLL for (int k = 0; k < count; ++k) sums[first + k] = fma(weights[k], factor, sums[first + k]);
  }
};

/// The profiles in one thread's lanes, and their scratch. Spare lanes repeat the last profile.
template <class T>
struct Lanes {
  std::size_t first;
  int count;
  Line<T> scratch;
  int length;

  GEOKOS_INLINE Line<T> operator[](int line) const { return scratch.from(static_cast<std::ptrdiff_t>(line) * length); }
  [[nodiscard]] GEOKOS_INLINE T& single(int which) const { return (*this)[line::scene][which]; }
  [[nodiscard]] GEOKOS_INLINE Line<T> value(int v) const { return (*this)[line::value + v]; }
  [[nodiscard]] GEOKOS_INLINE std::size_t profile(int lane) const { return first + (lane < count ? lane : count - 1); }

  [[nodiscard]] GEOKOS_INLINE Band<T> to_file(const Call& call) const {
    return {(*this)[line::to_file], scratch.from(call.plan.to_file_entries)};
  }
  [[nodiscard]] GEOKOS_INLINE Band<T> to_caller(const Call& call) const {
    return {(*this)[line::to_caller], scratch.from(call.plan.to_caller_entries)};
  }

  /// 0 if the array is left out.
  [[nodiscard]] GEOKOS_INLINE T read(const Strided<const double>& array, int index = 0) const {
    T values = 0;
    for (int lane = 0; array && lane < T::size; ++lane) values.set(lane, array(profile(lane), index));
    return values;
  }
  GEOKOS_INLINE void read(const Strided<const double>& array, int size, const Line<T>& to) const {
    if (!array) return to.fill(size, 0);
    int done = 0;
    if constexpr (T::size > 1) {
      for (; array.strides[1] == 1 && count == T::size && done + T::size <= size; done += T::size) {
        GEOKOS_UNROLL for (int r = 0; r < T::registers; ++r)
            T::load_transposed(&array(first, done), array.strides[0], r, &to[done]);
      }
    }
    for (int lane = 0; lane < T::size; ++lane) {
      const double* const from = &array(profile(lane));
      for (int i = done; i < size; ++i) to[i].set(lane, from[i * array.strides[1]]);
    }
  }

  /// If the array is wanted. A profile that has failed gets NaN.
  GEOKOS_INLINE void write(const Strided<double>& array, const T& values, int index = 0, int inner = 0) const {
    if (!array) return;
    const T marked = values + single(scene::failed);
    for (int lane = 0; lane < count; ++lane) array(first + lane, index, inner) = marked[lane];
  }
  /// The lanes in which the column's layer or interface `i` comes from splitting the top layer.
  [[nodiscard]] GEOKOS_INLINE MaskOf<T> is_added(int i) const {
    return single(scene::is_split) > 0 && MaskOf<T>(i > 0 && i <= split_layers);
  }
  /// As `write`, to the one of the caller's `size` layers or interfaces that the column's `i` belongs to.
  GEOKOS_INLINE void write_unsplit(const Strided<double>& array, const T& values, int index, int i, int size) const {
    if (!array) return;
    const T marked = values + single(scene::failed);
    for (int lane = 0; lane < count; ++lane) {
      const int place = single(scene::is_split)[lane] == 0 ? i : i > split_layers ? i - split_layers : 0;
      if (place < size) array(first + lane, index, place) = marked[lane];
    }
  }
  /// value_at(i) for each i below `size`, to the last axis of a (profile, 1, i) array.
  template <class ValueAt>
  GEOKOS_INLINE void write_all(const Strided<double>& array, int size, const ValueAt& value_at) const {
    if (!array) return;
    int done = 0;
    if constexpr (T::size > 1) {
      constexpr int side = T::Register::lanes;
      const T failed = single(scene::failed);
      const std::ptrdiff_t step = array.strides[2];
      for (; (step == 1 || step == -1) && count == T::size && size >= side && done < size; done += side) {
        const int start = done + side < size ? done : size - side;
        T square[side];
        GEOKOS_UNROLL for (int i = 0; i < side; ++i) square[i] =
            value_at(start + (step > 0 ? i : side - 1 - i)) + failed;
        T::store_transposed(square, &array(first, 0, step > 0 ? start : start + side - 1), array.strides[0]);
      }
    }
    GEOKOS_NO_UNROLL for (; done < size; ++done) write(array, value_at(done), 0, done);
  }
};

/// The channels that one round of steps takes.
struct Tile {
  int first, count;
};

}  // namespace geokos::rtm::crtm
