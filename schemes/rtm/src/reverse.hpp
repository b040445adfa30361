#pragma once
// The reverse sweep through the first stage: from the derivatives with respect to the optical depths, for a tile of
// channels, to those with respect to the caller's inputs.

#include "depths.hpp"
#include "path.hpp"
#include "predictors.hpp"

namespace geokos::rtm {

/// The bars of a segment's sums in layer `l`, for `Profiles` neighbours from the chunk's profile `i` on. The tile is
/// that of the first, and `coefficients` are the layer's.
template <int Group, int Profiles, class T>
GEOKOS_INLINE void find_segment_bars(const Model& model, const Chunk& chunk, int i, const Tile<T>& tile,
                                     const Segment& segment, int l, const typename T::Real* coefficients,
                                     T (&bars)[Profiles]) {
  GEOKOS_UNROLL for (int p = 0; p < Profiles; ++p) bars[p] = tile[tile.rows.depths + p * tile.rows.for_member + l];
  if (!segment.clipped) return;
  T sums[Profiles];
  multiply<Profiles>(segment, coefficients, model.width, chunk.predictors_of<typename T::Real, Group>(model, i, l),
                     sums);
  GEOKOS_UNROLL for (int p = 0; p < Profiles; ++p) bars[p] = select(sums[p] > 0, bars[p], 0);
}

/// From the bars of a group's optical depths to those of its layers' variables. Each coefficient is loaded once for
/// `Profiles` neighbours of the group.
template <class T, int Profiles, int Group>
class ThroughPredictors {
 public:
  /// For the chunk's profiles from `i` on. The tile is that of the first. The bars lie apart: on a GPU they must be in
  /// memory, and would take all other members along.
  GEOKOS_INLINE ThroughPredictors(const Model& model, const Chunk& chunk, int i, const Tile<T>& tile,
                                  T (*bars)[variable::count])
      : model_(model), chunk_(chunk), tile_(tile), i_(i), bars_(bars) {}

  /// From the bottom up, so that the bar of a sum gathers all the layers that it reaches.
  /// The adjoint's coefficients are sums over channels, which `are_clipped` already.
  GEOKOS_INLINE void run(bool are_clipped = false) {
    for_each_bar(variable::first_sum, variable::count, [&](int v, int p) { bars_[p][v] = 0; });
    const Real* const coefficients = model_.coefficients_of<Real>(tile_.channel, 0);
    for (int l = model_.layers() - 1; l >= 0; --l) {
      for_each_bar(0, variable::first_sum, [&](int v, int p) { bars_[p][v] = 0; });
      pass_on_sums(l, false);
      for (int s = 0; s < model_.segment_count; ++s) {
        Segment segment = model_.segments[s];
        segment.clipped = segment.clipped && !are_clipped;
        add_segment(segment, l, coefficients + static_cast<std::ptrdiff_t>(l) * model_.columns * model_.width);
      }
      pass_on_sums(l, true);
      for_each_bar(0, variable::first_sum, [&](int v, int p) {
        tile_.set(row_of(p, tile_.rows.layers_bar + v * model_.layers() + l), bars_[p][v]);
      });
    }
  }

 private:
  using Real = typename T::Real;

  [[nodiscard]] GEOKOS_INLINE int row_of(int p, int row) const { return row + p * tile_.rows.for_member; }

  /// visit(variable, profile), for the variables that are used.
  template <class Visit>
  GEOKOS_INLINE void for_each_bar(int first, int end, const Visit& visit) const {
    GEOKOS_UNROLL for (int v = first; v < end; ++v) {
      if (!model_.uses(v)) continue;
      GEOKOS_UNROLL for (int p = 0; p < Profiles; ++p) visit(v, p);
    }
  }

  GEOKOS_INLINE void pass_on_sums(int l, bool of_own_layer) {
    for_each_bar(variable::first_sum, variable::count, [&](int sum, int p) {
      if (variable::includes_own_layer(sum) != of_own_layer) return;
      const auto mean = [&](int q) { return chunk_.record(i_ + p)[row::variables + q][l]; };
      const double weight = model_.row(climate::weight + sum - variable::first_sum)[l];
      T& source = bars_[p][variable::source(sum)];
      source = fma(sum == variable::wt ? weight * mean(quantity::temperature) : weight, bars_[p][sum], source);
      T& temperature = bars_[p][quantity::temperature];
      if (sum == variable::wt) temperature = fma(weight * mean(quantity::water), bars_[p][sum], temperature);
    });
  }

  GEOKOS_INLINE void add_segment(const Segment segment, int l, const Real* coefficients) {
    const int width = model_.width;
    T sum_bars[Profiles];
    find_segment_bars<Group>(model_, chunk_, i_, tile_, segment, l, coefficients, sum_bars);
    const Predictors<Real, Group> slopes = chunk_.slopes_of<Real, Group>(model_, i_, l);
    const std::uintptr_t next_layer = reinterpret_cast<std::uintptr_t>(coefficients) - model_.columns * sizeof(T);
    for (int n = segment.first_slope; n < segment.end_slope;) {
      const int variable = model_.slopes[n].variable;
      T totals[Profiles];
      GEOKOS_UNROLL for (T& total : totals) total = 0;
      GEOKOS_NO_UNROLL for (const int end = model_.slopes[n].end_of_run; n < end; ++n) {
        add_product(coefficients + model_.slopes[n].column * width, slopes[n], totals);
        // The hardware does not foresee a walk that goes backwards and jumps about.
        if constexpr (T::size > 1) simd::prefetch<simd::Cache::first>(next_layer + n * sizeof(T) / 2);
      }
      GEOKOS_UNROLL for (int p = 0; p < Profiles; ++p) bars_[p][variable] =
          fma(totals[p], sum_bars[p], bars_[p][variable]);
    }
  }

  const Model model_;
  const Chunk chunk_;
  const Tile<T> tile_;
  int i_;
  T (*bars_)[variable::count];
};

/// From the bars of one profile's layers to those of its inputs.
template <class T>
class ToInputs {
 public:
  GEOKOS_INLINE ToInputs(const Call& call, const Record& record, const Tile<T>& tile)
      : call_(call), model_(call.model), record_(record), tile_(tile), layers_(model_.layers()), levels_(call.levels) {}

  GEOKOS_INLINE void run() const {
    to_surface_air();
    if (!model_.switches.plane_parallel) through_path();
    for (int q = 0; q < quantity::count; ++q) to_levels(q);
    to_mass_fractions();
  }

 private:
  [[nodiscard]] GEOKOS_INLINE int layer_row(int v, int layer) const {
    return tile_.rows.layers_bar + v * layers_ + layer;
  }
  [[nodiscard]] GEOKOS_INLINE int level_row(int q, int level) const {
    return tile_.rows.levels_bar(q, levels_) + level;
  }

  GEOKOS_INLINE void to_surface_air() const {
    const int layer = record_->surface_level - 1, air_row = tile_.rows.surface_bar;
    if (surface_enters(model_, quantity::temperature))
      tile_.add(air_row, 0.5, tile_[layer_row(quantity::temperature, layer)]);
    const double water_by_humidity =
        ppmv_per_mass(quantity::water) * record_->air_moist_per_dry * record_->air_moist_per_dry;
    tile_.set(air_row + 1, surface_enters(model_, quantity::water)
                               ? 0.5 * water_by_humidity * tile_[layer_row(quantity::water, layer)]
                               : T(0));
  }

  /// Puts the bars of the layers' thicknesses in the rows `depths`. The secants' bars become those of the refractive
  /// index at each layer's lower level.
  GEOKOS_INLINE void through_path() const {
    const double *const by_geopotential = record_[row::secant_by_geopotential], *const by_index =
                                                                                    record_[row::secant_by_index];
    T all_geopotentials_bar = 0, all_indices_bar = 0;
    for (int l = layers_ - 1; l >= 0; --l) {
      const T secant_bar = tile_[layer_row(variable::secant, l)];
      all_geopotentials_bar = fma(by_geopotential[l], secant_bar, all_geopotentials_bar);
      all_indices_bar = fma(by_index[l], secant_bar, all_indices_bar);
    }
    T geopotentials_bar = 0;
    for (int l = 0, surface = record_->surface_level; l < layers_; ++l) {
      // A layer lifts the levels above it, or lowers those below it if it is under the surface.
      tile_.set(
          tile_.rows.depths + l,
          half_thickness(model_, l) * (l < surface ? geopotentials_bar : geopotentials_bar - all_geopotentials_bar));
      const T secant_bar = tile_[layer_row(variable::secant, l)], index_bar = by_index[l] * secant_bar;
      geopotentials_bar = fma(by_geopotential[l], secant_bar, geopotentials_bar);
      tile_.set(layer_row(variable::secant, l), l == 0 ? index_bar - all_indices_bar : index_bar);
    }
  }

  GEOKOS_INLINE void to_levels(int q) const {
    const bool is_read = call_.varies(q) || call_.derivatives[q];
    const int given = level_row(q, 0), own = layer_row(q, 0), indices = layer_row(variable::secant, 0),
              volumes = tile_.rows.depths;
    for (int i = 0; q != quantity::temperature && is_read && i < levels_; ++i) tile_.set(given + i, 0);
    if (!call_.varies(q)) return;
    const Band band = record_->operators.to_levels;
    const double *const unclipped = record_[row::unclipped + q], *const volume_by = record_[row::volume_by + q],
                        *const index_by = record_[row::index_by + q];
    const int surface = surface_enters(model_, q) ? record_->surface_level : 0;
    const bool is_curved = !model_.switches.plane_parallel;
    for (int j = 0; j <= layers_; ++j) {
      if (unclipped[j] == 0) continue;
      const auto below = [&](int rows) { return j < layers_ ? tile_[rows + j] : T(0); };
      const auto above = [&](int rows) { return j > 0 ? tile_[rows + j - 1] : T(0); };
      T bar = 0.5 * (j == surface ? below(own) : below(own) + above(own));
      if (is_curved && q <= quantity::water) bar = fma(volume_by[j], above(volumes) + below(volumes), bar);
      if (is_curved) bar = fma(index_by[j], above(indices), bar);
      const auto [first, count, start] = band.rows[j];
      GEOKOS_NO_UNROLL for (int k = 0; k < count; ++k) tile_.add(given + first + k, band.weights[start + k], bar);
    }
  }

  /// More water leaves less dry air, and so raises every gas's share of that.
  GEOKOS_INLINE void to_mass_fractions() const {
    for (int i = 0; i < levels_; ++i) {
      const double moist_per_dry = record_[row::moist_per_dry][i];
      T humidity_bar =
          ppmv_per_mass(quantity::water) * moist_per_dry * moist_per_dry * tile_[level_row(quantity::water, i)];
      GEOKOS_UNROLL for (int q = quantity::ozone; q < quantity::count; ++q) {
        if (!call_.varies(q)) continue;
        const T bar = tile_[level_row(q, i)];
        humidity_bar = fma(record_[row::given + q][i] * moist_per_dry, bar, humidity_bar);
        tile_.set(level_row(q, i), ppmv_per_mass(q) * moist_per_dry * bar);
      }
      tile_.set(level_row(quantity::water, i), humidity_bar);
    }
  }

  const Call& call_;
  const Model& model_;
  Record record_;
  Tile<T> tile_;
  int layers_, levels_;
};

}  // namespace geokos::rtm
