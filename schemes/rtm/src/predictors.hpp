#pragma once
// From a profile on the coefficients' levels to each layer's predictors, and their derivatives. As in RTTOV, predictors
// are made of the secant, the layer's mean temperature and gases, and pressure-weighted sums of those from the top.

#include "call.hpp"

namespace geokos::rtm {

/// Whether the near-surface air takes the place of the level below it, in the mean of its layer.
GEOKOS_INLINE bool surface_enters(const Model& model, int q) {
  return q == quantity::temperature ? model.switches.surface_temperature
                                    : q == quantity::water && model.switches.surface_humidity;
}

/// The terms are found layer by layer, and then added up in place.
template <class ProfileTeam>
GEOKOS_INLINE void find_sums(const ProfileTeam& profile_team, const Model& model, const Record& record) {
  using T = typename ProfileTeam::T;
  const auto totals_of = [&](int sum) {
    return record[row::variables + sum] + (variable::includes_own_layer(sum) ? 0 : 1);
  };
  profile_team.packs(model.layers(), [&](int l) {
    const auto mean = [&](int q) { return T::load(record[row::variables + q] + l); };
    GEOKOS_UNROLL for (int sum = variable::first_sum; sum < variable::count; ++sum) {
      if (!model.uses(sum)) continue;
      const T source =
          sum == variable::wt ? mean(quantity::water) * mean(quantity::temperature) : mean(variable::source(sum));
      (T::load(model.row(climate::weight + sum - variable::first_sum) + l) * source).store(totals_of(sum) + l);
    }
  });
  profile_team.each(variable::count - variable::first_sum, [&](int n) {
    const int sum = variable::first_sum + n;
    if (!model.uses(sum)) return;
    double* const totals = totals_of(sum);
    if (!variable::includes_own_layer(sum)) totals[-1] = sum == variable::tv ? 1 : 0;
    double total = 0;
    for (int l = 0; l < model.layers(); ++l) totals[l] = total += totals[l];
  });
}

template <class ProfileTeam>
GEOKOS_INLINE void find_variables(const ProfileTeam& profile_team, const Model& model, const Record& record) {
  using T = typename ProfileTeam::T;
  profile_team.packs(model.layers(), [&](int l) {
    for (int q = 0; q < quantity::count; ++q) {
      const double* const levels = record[row::level + q] + l;
      if (model.uses(q)) (0.5 * (T::load(levels) + T::load(levels + 1))).store(record[row::variables + q] + l);
    }
  });
  profile_team.each(2, [&](int q) {
    const int layer = record->surface_level - 1;
    const double air = q == quantity::temperature ? record->air_temperature : record->air_water;
    if (surface_enters(model, q)) record[row::variables + q][layer] = 0.5 * (record[row::level + q][layer] + air);
  });
  find_sums(profile_team, model, record);
}

/// The program's operands for a pack of layers.
template <class T>
class Operands {
 public:
  /// The slots lie apart. On a GPU they must be in memory, and would take along all that this refers to.
  GEOKOS_INLINE Operands(const Model& model, const Record& record, int layer, T (&slots)[slot::most])
      : model_(model), record_(record), layer_(layer), slots_(slots) {
    const auto fixed = [&](int which) { return T::load(model.row(which) + layer); };
    for (int v = 0; v < variable::count; ++v) {
      if (model.uses(v)) slots_[v] = value_of(v) * fixed(climate::scale + v);
    }
    const T temperature = value_of(quantity::temperature);
    slots_[slot::to] = temperature * fixed(climate::scale + slot::to);
    slots_[slot::one] = 1;
    slots_[slot::d] = temperature - fixed(climate::mean_temperature);
    slots_[slot::d_ozone] = temperature - fixed(climate::mean_ozone_temperature);
    slots_[slot::d_squared] = slots_[slot::d] * abs(slots_[slot::d]);
    for (int n = 0; n < model.operation_count; ++n) slots_[slot::first_free + n] = apply(model.operations[n], slots_);
  }

  /// put(column, value) for each predictor.
  template <class Put>
  GEOKOS_INLINE void give_predictors(const Put& put) const {
    const Predictor* const predictors = model_.predictors;
    for (int column = 0, end = model_.columns; column < end; ++column)
      put(column, slots_[predictors[column].product] * slots_[predictors[column].departure]);
  }

  /// The same for each slope.
  template <class Put>
  GEOKOS_INLINE void give_slopes(const Put& put) const {
    const Slope* const slopes = model_.slopes;
    const Predictor* const predictors = model_.predictors;
    for (int n = 0, columns = model_.columns; n < model_.slope_count;) {
      const int variable = slopes[n].variable;
      const T value = value_of(variable);
      const T inverse = select(value > 0, 1 / value, 0);  // tw is 0 in the top layer, whatever the profile
      for (const int end = slopes[n].end_of_run; n < end; ++n) {
        const auto [product, departure] = predictors[slopes[n].column];
        T factor = slopes[n].exponent * inverse * slots_[departure];
        if (variable == quantity::temperature && departure != slot::one)
          factor += departure == slot::d_squared ? 2 * abs(slots_[slot::d]) : T(1);
        put(columns + n, slots_[product] * factor);
      }
    }
  }

 private:
  [[nodiscard]] GEOKOS_INLINE T value_of(int v) const {
    return load_some<T>(record_[row::variables + v] + layer_, model_.layers() - layer_);
  }

  const Model& model_;
  const Record& record_;
  int layer_;
  T* slots_;
};

/// `Count` lanes from lane `first`, which fill whole registers.
template <int Count, class T, class Real>
GEOKOS_INLINE void store_lanes(const T& values, int first, Real* to) {
  constexpr int lanes = T::Register::lanes;
  GEOKOS_UNROLL for (int n = 0; n < Count; n += lanes)
      T::Register::store_as(values.values[(first + n) / lanes], to + n);
}

template <class Real, class T>
GEOKOS_INLINE void store_predictors(const Operands<T>& operands, const Call& call, const Chunk& chunk, int i,
                                    int layer) {
  constexpr int run = T::size < layer_block ? T::size : layer_block;
  Real* const first = static_cast<Real*>(chunk.predictors) + chunk.predictor_place(call.model, i, layer);
  const std::ptrdiff_t stride = chunk.column_stride(), next_block = chunk.columns * stride;
  const int left = call.model.layers() - layer;
  const auto put = [&](int column, const T& values) {
    GEOKOS_UNROLL for (int block = 0; block < T::size / run; ++block) {
      if (block == 0 || block * run < left)
        store_lanes<run>(values, block * run, first + block * next_block + column * stride);
    }
  };
  operands.give_predictors(put);
  if (call.product != Product::forward) operands.give_slopes(put);
}

template <class ProfileTeam>
GEOKOS_INLINE void make_predictors(const ProfileTeam& profile_team, const Call& call, const Chunk& chunk, int i) {
  using T = typename ProfileTeam::T;
  const Model& model = call.model;
  const Record record = chunk.record(i);
  find_variables(profile_team, model, record);
  profile_team.packs(model.layers(), [&](int l) {
    T slots[slot::most];
    const Operands<T> operands(model, record, l, slots);
    model.single_precision ? store_predictors<float>(operands, call, chunk, i, l)
                           : store_predictors<double>(operands, call, chunk, i, l);
  });
}

/// Clears the predictors of a profile that has failed, because it is still multiplied along with its group.
template <class ProfileTeam>
GEOKOS_INLINE void clear_predictors(const ProfileTeam& profile_team, const Model& model, const Chunk& chunk, int i) {
  profile_team.each(model.layers() * chunk.columns, [&](int n) {
    const std::size_t place =
        chunk.predictor_place(model, i, n / chunk.columns) + n % chunk.columns * chunk.column_stride();
    model.single_precision ? static_cast<float*>(chunk.predictors)[place] = 0
                           : static_cast<double*>(chunk.predictors)[place] = 0;
  });
}

}  // namespace geokos::rtm
