#pragma once
// Fits a gas's coefficients, by one weighted least-squares problem for each channel and layer. Lanes hold layers. With
// tau the transmittance from a level to space, each row of a problem asks for
//   sum of coefficient x predictor = ln(tau below the layer / tau above it), less the same without this gas.

#include "geokos/core/ratio_math.hpp"
#include "geokos/core/tasks.hpp"

namespace geokos::rtm {

/// Least squares by Givens rotations without square roots (Gentleman, 1973), which take one row at a time. The
/// predictors are too nearly dependent for normal equations.
template <class T>
class LeastSquares {
 public:
  static constexpr int most = 15;

  /// Damps what is under `damping` of a column's norm, as a truncated singular value decomposition would.
  /// `factors` is room for `count` problems, with `columns` x `columns` entries each. They are too many for a GPU's
  /// thread.
  GEOKOS_INLINE LeastSquares(int columns, const T* squared_norms, double damping, Table<double> factors,
                             std::size_t count)
      : columns_(columns), factors_(factors), count_(count) {
    for (int k = 0; k < columns; ++k) {
      scales_[k] = fma(squared_norms[k], damping * damping, 1e-200);
      for (int j = k + 1; j <= columns; ++j) set_factor(k, j, 0);
    }
  }

  /// Adds one equation. `row` holds the predictors and then the target, and is overwritten.
  GEOKOS_INLINE void add(T* row, T squared_weight) {
    for (int k = 0; k < columns_; ++k) {
      const T pivot = row[k];
      const T grown = fma(squared_weight * pivot, pivot, scales_[k]);
      const T inverse = 1 / grown;
      const T kept = scales_[k] * inverse, taken = squared_weight * pivot * inverse;
      scales_[k] = grown;
      squared_weight *= kept;
      for (int j = k + 1; j <= columns_; ++j) {
        const T value = row[j], earlier = factor(k, j);
        row[j] = fma(-pivot, earlier, value);
        set_factor(k, j, fma(kept, earlier, taken * value));
      }
    }
  }

  GEOKOS_INLINE void solve(T* solution) const {
    for (int k = columns_ - 1; k >= 0; --k) {
      solution[k] = factor(k, columns_);
      for (int j = k + 1; j < columns_; ++j) solution[k] = fma(-factor(k, j), solution[j], solution[k]);
    }
  }

 private:
  [[nodiscard]] GEOKOS_INLINE double* place(int k, int j) const { return &factors_(0, k * columns_ + j - 1); }
  [[nodiscard]] GEOKOS_INLINE T factor(int k, int j) const { return load_some<T>(place(k, j), count_); }
  GEOKOS_INLINE void set_factor(int k, int j, const T& value) { store_some(value, place(k, j), count_); }

  int columns_;
  Table<double> factors_;
  std::size_t count_;
  T scales_[most];
};

inline constexpr int fewest_samples = 60;

/// The kernel of the fit. Its items are layers, and its rows are channels. A sample is a profile at one secant.
struct FitGas {
  int layers, channels, samples;
  int columns, all_columns;
  const double* predictors;            ///< (sample, column, layer), from this gas's first column
  const double *with, *without, *all;  ///< transmittances (sample, channel, level); `without` is null for the first gas
  double* coefficients;                ///< (channel, column, layer)
  Table<double> factors;               ///< scratch (layer, entry and channel)

  template <class T>
  GEOKOS_OUTLINE void run(std::size_t first, std::size_t channel) const {
    constexpr double unseen = 1e-30, damping = 3e-7;
    const std::size_t left = layers - first;
    const auto at = [&](const double* values, std::size_t sample, int below) {
      return load_some<T>(values + (sample * channels + channel) * (layers + 1) + first + below, left);
    };
    const auto predictor = [&](std::size_t sample, int column) {
      return load_some<T>(predictors + (sample * all_columns + column) * layers + first, left);
    };
    // A sample's weight is the layer's transmittance to space. A floor keeps every visible sample in the fit.
    const auto visibility = [&](int sample) {
      return select(min(at(all, sample, 0), at(all, sample, 1)) > unseen, sqrt(at(all, sample, 0) * at(all, sample, 1)),
                    0);
    };
    T best = unseen, seen = 0;
    for (int sample = 0; sample < samples; ++sample) {
      best = max(best, visibility(sample));
      seen += select(visibility(sample) > 0, 1, 0);
    }
    const auto squared_weight = [&](int sample) {
      return select(visibility(sample) > 0, square(visibility(sample) / best + 1e-4), 0);
    };
    T row[LeastSquares<T>::most + 1];
    for (int k = 0; k < columns; ++k) row[k] = 0;
    for (int sample = 0; sample < samples; ++sample) {
      const T weight = squared_weight(sample);
      for (int k = 0; k < columns; ++k) row[k] = fma(weight, square(predictor(sample, k)), row[k]);
    }
    LeastSquares<T> problem(columns, row, damping, {&factors(first, channel * columns * columns), factors.leading},
                            left);
    for (int sample = 0; sample < samples; ++sample) {
      const auto log_across = [&](const double* values) {
        return log_ratio(max(at(values, sample, 1), 1e-100), max(at(values, sample, 0), 1e-100));
      };
      for (int k = 0; k < columns; ++k) row[k] = predictor(sample, k);
      row[columns] = log_across(with) - (without != nullptr ? log_across(without) : T(0));
      problem.add(row, squared_weight(sample));
    }
    problem.solve(row);
    for (int k = 0; k < columns; ++k) {
      const double opaque = k == 0 && without == nullptr ? -1 : 0;
      store_some(select(seen >= fewest_samples, row[k], opaque),
                 coefficients + (channel * columns + k) * layers + first, left);
    }
  }
};

}  // namespace geokos::rtm
