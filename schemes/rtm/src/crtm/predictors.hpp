#pragma once
// ODPS's hot loop: one layer's optical depths for a tile of channels, each a sum of coefficient x predictor.

#include "linear.hpp"

namespace geokos::rtm::crtm {

/// One layer's predictors. They are worked out again for each tile, so that they stay in the nearest cache.
template <class T>
class LayerRegression {
 public:
  GEOKOS_INLINE LayerRegression(const Call& call, const Lanes<T>& lanes, const Tile& tile, int layer)
      : call_(call),
        model_(call.model),
        lanes_(lanes),
        tile_(tile),
        layer_(layer),
        slots_(lanes.scratch.from(call.plan.operands + layer * call.plan.for_layer)),
        predictors_(slots_.from(slot::first_free + model_.operation_count)),
        changes_(predictors_.from(model_.columns)),
        slopes_(changes_.from(model_.columns)) {
    run_operations();
  }

  /// With each depth, the tangent linear gets its change, and the Jacobian its slope for each live variable.
  GEOKOS_INLINE void find_depths() const {
    const bool is_jacobian = call_.product == Product::jacobian, is_tangent = call_.product == Product::tangent_linear;
    if (is_jacobian || is_tangent) find_slopes();
    if (is_tangent) find_changes();
    for_each_block([&](const Block& block, int c, const auto* coefficients) {
      const std::uint8_t* const columns = model_.block_columns + block.first_column;
      const auto over_columns = [&](const Line<T>& factors, int line) {
        multiply(
            c, line, block.columns, coefficients, [](int n) { return n; },
            [&](int n) -> const T& { return factors[columns[n]]; });
      };
      over_columns(predictors_, 0);
      if (is_tangent) over_columns(changes_, 1);
      const BlockSlope* run = model_.block_slopes + block.first_slope;
      for (const BlockSlope* const end = run + block.slopes; is_jacobian && run < end; run += run->left_in_run + 1) {
        if (!call_.live[run->variable]) continue;
        multiply(
            c, 1 + model_.of_predictors.place_of(run->variable), run->left_in_run + 1, coefficients,
            [&](int n) { return run[n].own_column; }, [&](int n) -> const T& { return slopes_[run[n].slope]; });
      }
    });
  }

  /// The transposed product, from the bars of the tile's depths to those of the variables.
  GEOKOS_INLINE void add_bars() const {
    find_slopes();
    changes_.fill(model_.columns, 0);
    for_each_block([&](const Block& block, int c, const auto* coefficients) {
      T bars[block_width];
      GEOKOS_UNROLL for (int n = 0; n < block_width; ++n) bars[n] = in_tile(c + n, 0);
      const std::uint8_t* const columns = model_.block_columns + block.first_column;
      GEOKOS_UNROLL_TWICE for (int own = 0, end = block.columns; own < end; ++own) {
        T& sum = changes_[columns[own]];
        const auto* const row = coefficients + own * block_width;
        T even = sum, odd = 0;
        GEOKOS_UNROLL for (int n = 0; n < block_width; n += 2) even = fma(T(row[n]), bars[n], even),
                                                               odd = fma(T(row[n + 1]), bars[n + 1], odd);
        sum = even + odd;
      }
    });
    const Linear<T> bars(call_, lanes_, call_.plan.linear);
    for_each_run([&](int v, int first, int end) {
      T total = bars[v][layer_];
      for (int n = first; n < end; ++n) total = fma(slopes_[n], changes_[model_.slopes[n].column], total);
      bars[v][layer_] = total;
    });
  }

 private:
  [[nodiscard]] GEOKOS_INLINE T& in_tile(int c, int line) const {
    return lanes_[call_.plan.tile + c * call_.plan.for_channel + line][layer_];
  }

  GEOKOS_INLINE void run_operations() const {
    for (int v = 0; v < variable::end_of_sums; ++v) {
      if (model_.of_predictors[v]) slots_[v] = lanes_.value(v)[layer_] * model_.row(climate::scale + v)[layer_];
    }
    const T departure = lanes_.value(quantity::temperature)[layer_] - model_.row(climate::reference)[layer_];
    slots_[slot::one] = 1;
    slots_[slot::d] = departure;
    slots_[slot::d_squared] = departure * abs(departure);
    const Operation* const operations = model_.operations;
    const Line<T> slots = slots_, columns = predictors_;  // copies stay in registers
    for (int n = 0, end = model_.operation_count; n < end; ++n)
      slots[slot::first_free + n] = apply(operations[n], slots);
    const Predictor* const predictors = model_.predictors;
    for (int n = 0, end = model_.columns; n < end; ++n)
      columns[n] = slots[predictors[n].product] * slots[predictors[n].departure];
  }

  /// visit(variable, first, end) for the slopes of each live variable.
  template <class Visit>
  GEOKOS_INLINE void for_each_run(const Visit& visit) const {
    for (int first = 0; first < model_.slope_count; first = model_.slopes[first].end_of_run) {
      const Slope& slope = model_.slopes[first];
      if (call_.live[slope.variable]) visit(slope.variable, first, slope.end_of_run);
    }
  }

  GEOKOS_INLINE void find_slopes() const {
    for_each_run([&](int v, int first, int end) {
      const T inverse = 1 / lanes_.value(v)[layer_];
      for (int n = first; n < end; ++n) {
        const Slope& slope = model_.slopes[n];
        const auto [product, departure] = model_.predictors[slope.column];
        T value = slope.exponent * inverse * predictors_[slope.column];
        if (v == quantity::temperature && departure != slot::one)
          value = fma(slots_[product], departure == slot::d ? T(1) : 2 * abs(slots_[slot::d]), value);
        slopes_[n] = value;
      }
    });
  }

  GEOKOS_INLINE void find_changes() const {
    changes_.fill(model_.columns, 0);
    const Linear<T> changes(call_, lanes_, call_.plan.linear);
    for_each_run([&](int v, int first, int end) {
      const T change = changes[v][layer_];
      for (int n = first; n < end; ++n) {
        T& sum = changes_[model_.slopes[n].column];
        sum = fma(slopes_[n], change, sum);
      }
    });
  }

  GEOKOS_INLINE static void widen(const float* __restrict from, double* __restrict to) {
    GEOKOS_UNROLL for (int n = 0; n < block_width; ++n) to[n] = from[n];
  }

  /// visit(block, its first channel in the tile, its coefficients). A processor widens those a register at a time.
  template <class Visit>
  GEOKOS_INLINE void for_each_block(const Visit& visit) const {
    for (int c = 0; c < tile_.count; c += block_width) {
      const Block block = model_.blocks[(tile_.first + c) / block_width];
      const float* const stored = model_.values + block.first + static_cast<std::size_t>(layer_) * block.layer_stride;
      if constexpr (T::size > 1) {
        double wide[most_columns * block_width];
        GEOKOS_NO_UNROLL for (int own = 0; own < block.columns; ++own)
            widen(stored + own * block_width, wide + own * block_width);
        visit(block, c, wide);
      } else {
        visit(block, c, stored);
      }
    }
  }

  /// Sets a line of each of a block's channels to a sum of `count` products.
  template <class Coefficient, class ColumnAt, class FactorAt>
  GEOKOS_INLINE void multiply(int c, int line, int count, const Coefficient* coefficients, const ColumnAt& column_at,
                              const FactorAt& factor_at) const {
    T sums[block_width];
    GEOKOS_UNROLL for (T& sum : sums) sum = 0;
    GEOKOS_NO_UNROLL for (int n = 0; n < count; ++n) {
      const T factor = factor_at(n);
      const Coefficient* const own = coefficients + column_at(n) * block_width;
      GEOKOS_UNROLL for (int i = 0; i < block_width; ++i) sums[i] = fma(T(own[i]), factor, sums[i]);
    }
    GEOKOS_UNROLL for (int i = 0; i < block_width; ++i) in_tile(c + i, line) = sums[i];
  }

  const Call& call_;
  const Model& model_;
  const Lanes<T>& lanes_;
  Tile tile_;
  int layer_;
  Line<T> slots_, predictors_, changes_, slopes_;  ///< in the adjoint, `changes_` holds the predictors' bars
};

}  // namespace geokos::rtm::crtm
