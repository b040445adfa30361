#pragma once
// One Gauss-Newton step of one profile's 1D-Var. With B = L L', it works on the control v, where x = L v. With
// A = R^-1/2 H L and the residual r in units of its error, the cost is (v'v + r'r)/2, and the next control is
//   (I + A'A)^-1 A' (r + A v) = A' (I + A A')^-1 (r + A v),
// of which it solves the smaller. The state has the temperatures, ln q on all levels, and the skin temperature.

#include "arrays.hpp"
#include "dense.hpp"
#include "geokos/core/math.hpp"

namespace geokos::rtm {

inline constexpr int most_steps = 20;
/// Of an element's standard deviation.
inline constexpr double step_tolerance = 1e-4;
/// A search that can lower the cost no further is held by rounding if its step is this small, and else by a bound.
inline constexpr double stalled_tolerance = 1e-2;

/// Where a profile's retrieval stands.
struct Progress {
  double cost;  ///< of the control that was last accepted
  int steps;
  bool is_returning;  ///< to that control, because no shorter step is better
  bool is_done;
};

/// The arrays of the profiles that are in flight. Those by `slot` are dense over the profiles that are not yet done.
struct RetrievalArrays {
  int levels, channels, states;
  std::size_t first;  ///< of the caller's profiles
  Strided<const double> pressure, temperature, humidity, skin_temperature, observed, error;
  Strided<double> analysis[analysis_count];
  double deviations[3], correlation_length, humidity_top;
  Matrix root;  ///< L for a given covariance, else null

  const int* profile_of;  ///< (slot), counted from `first`
  Progress* progress;     ///< (profile)
  Matrix controls;        ///< two rows for each profile: the trial and the accepted
  // By slot: the trial's inputs, and what the model made of them.
  Strided<double> trial[3], computed, jacobians[3];
  Strided<Status> status;
};

/// The scratch of one team, in doubles.
struct StepScratch {
  int size, stride;  ///< of the system that is solved, and of a vector of any kind
  std::size_t matrix;

  constexpr StepScratch(int states, int channels)
      : size(channels < states ? channels : states),
        stride(Matrix::padded(channels < states ? states : channels)),
        matrix(static_cast<std::size_t>(Matrix::padded(channels)) * Matrix::padded(states)) {}
  static constexpr int vectors = 8;
  [[nodiscard]] constexpr std::size_t doubles() const {
    return 2 * matrix + static_cast<std::size_t>(size) * Matrix::padded(size) + std::size_t{vectors} * stride;
  }
};

template <class T, class Team>
class RetrievalStep {
 public:
  GEOKOS_INLINE RetrievalStep(const Team& team, const RetrievalArrays& arrays, int slot, double* memory)
      : team_{team},
        a_(arrays),
        slot_(slot),
        index_(arrays.profile_of[slot]),
        profile_(arrays.first + index_),
        levels_(arrays.levels),
        states_(arrays.states),
        channels_(arrays.channels),
        scratch_(states_, channels_),
        whitened_{memory, Matrix::padded(states_)},
        transposed_{memory + scratch_.matrix, Matrix::padded(channels_)},
        factor_{memory + 2 * scratch_.matrix, Matrix::padded(scratch_.size)},
        vectors_{factor_[scratch_.size], scratch_.stride},
        trial_(arrays.controls[2 * index_]),
        accepted_(arrays.controls[2 * index_ + 1]) {
    describe_background();
  }

  /// Writes the inputs of the trial.
  GEOKOS_INLINE void set_up_trial() const {
    to_state([&](int i) { return trial_[i]; }, vector(state));
    team_.each(states_, [&](int i) {
      const int part = i / levels_, level = i % levels_;
      const double x = vector(state)[i];
      of_part(a_.trial, part)(slot_, level) = part == 0   ? a_.temperature(profile_, level) + x
                                              : part == 1 ? a_.humidity(profile_, level) * exp(ScalarPack<double>(x))[0]
                                                          : a_.skin_temperature(profile_) + x;
    });
  }

  /// Judges the trial, and sets the next one or gives the analysis.
  GEOKOS_INLINE void take_step() const {
    Progress progress = a_.progress[index_];
    const double cost = find_cost();
    if (progress.is_returning || cost <= progress.cost) {
      progress.cost = cost;
      accept(progress);
    } else if (progress.steps == 0) {
      give_failure();  // the background has failed, and its status says why
      progress.is_done = true;
    } else {
      team_.each(states_, [&](int i) { trial_[i] = 0.5 * (trial_[i] + accepted_[i]); });
      progress.is_returning = is_step_within(step_tolerance);
      if (progress.is_returning) team_.each(states_, [&](int i) { trial_[i] = accepted_[i]; });
    }
    team_.each(1, [&](int /*first*/) { a_.progress[index_] = progress; });
  }

 private:
  /// Without a given covariance, the errors are a Markov chain: x_i = correlation_i x_(i-1) + innovation_i v_i.
  enum Vector : std::uint8_t { deviation, correlation, innovation, residual, state, right_side, inverses, lengths };
  [[nodiscard]] GEOKOS_INLINE double* vector(Vector which) const { return vectors_[which]; }
  /// An index that varies would make each thread of a GPU copy all the arrays to its local memory.
  template <class Value>
  GEOKOS_INLINE static Value of_part(const Value (&values)[3], int part) {
    const Value first = values[0], second = values[1], third = values[2];
    return part == 0 ? first : part == 1 ? second : third;
  }
  [[nodiscard]] GEOKOS_INLINE bool is_in_channel_space() const { return channels_ < states_; }

  GEOKOS_INLINE void describe_background() const {
    team_.each(states_, [&](int i) {
      if (a_.root.values != nullptr) {
        double variance = 0;
        for (int j = 0; j <= i; ++j) variance = std::fma(a_.root[i][j], a_.root[i][j], variance);
        vector(deviation)[i] = std::sqrt(variance);
        return;
      }
      const int part = i / levels_, level = i % levels_;
      // Under the ground, CRTM's layers may have any pressure.
      const auto varies = [&](int k) { return a_.pressure(profile_, k) >= (part == 1 ? a_.humidity_top : 0); };
      double own = 0;
      if (level > 0 && varies(level) && varies(level - 1)) {
        const ScalarPack<double> ratio = a_.pressure(profile_, level) / a_.pressure(profile_, level - 1);
        own = exp(-abs(log(ratio)) / a_.correlation_length)[0];
      }
      vector(deviation)[i] = part == 2 || varies(level) ? of_part(a_.deviations, part) : 0;
      vector(correlation)[i] = own;
      vector(innovation)[i] = vector(deviation)[i] * std::sqrt(1 - own * own);
    });
  }

  /// x = L v, for the first `count` elements.
  template <class ControlAt>
  GEOKOS_INLINE void apply_root(const ControlAt& control_at, int count, double* x) const {
    double last = 0;
    for (int i = 0; a_.root.values == nullptr && i < count; ++i)
      x[i] = last = std::fma(vector(correlation)[i], last, vector(innovation)[i] * control_at(i));
    for (int i = count - 1; a_.root.values != nullptr && i >= 0; --i) {
      double sum = 0;
      for (int j = 0; j <= i; ++j) sum = std::fma(a_.root[i][j], control_at(j), sum);
      x[i] = sum;
    }
  }
  template <class ControlAt>
  GEOKOS_INLINE void to_state(const ControlAt& control_at, double* x) const {
    team_.each(1, [&](int /*first*/) { apply_root(control_at, states_, x); });
  }

  /// Each column h of the matrix becomes L'h.
  GEOKOS_INLINE void apply_transposed_root(const Matrix& matrix, int columns) const {
    team_.packs(Matrix::padded(columns), [&](int j) {
      T below = 0;
      for (int i = states_ - 1; a_.root.values == nullptr && i >= 0; --i) {
        below += T::load(matrix[i] + j);
        (below * vector(innovation)[i]).store(matrix[i] + j);
        below *= vector(correlation)[i];
      }
      for (int i = 0; a_.root.values != nullptr && i < states_; ++i)
        team_.combine({matrix[i], matrix.stride}, states_ - i, j, [&](int k) { return a_.root[i + k][i]; })
            .store(matrix[i] + j);
    });
  }

  [[nodiscard]] GEOKOS_INLINE bool is_observed(int c) const { return !std::isnan(a_.observed(profile_, c)); }

  /// NaN if the trial has left the model's range. All threads find the same sums.
  [[nodiscard]] GEOKOS_INLINE double find_cost() const {
    if (a_.status(slot_).fault != Fault::none) return team_.team.barrier(), NAN;
    team_.each(channels_, [&](int c) {
      vector(residual)[c] =
          is_observed(c) ? (a_.observed(profile_, c) - a_.computed(slot_, c)) / a_.error(profile_, c) : 0;
    });
    double total = 0;
    for (int i = 0; i < states_; ++i) total = std::fma(trial_[i], trial_[i], total);
    for (int c = 0; c < channels_; ++c) total = std::fma(vector(residual)[c], vector(residual)[c], total);
    team_.team.barrier();
    return total / 2;
  }

  [[nodiscard]] GEOKOS_INLINE bool is_step_within(double tolerance) const {
    to_state([&](int i) { return trial_[i] - accepted_[i]; }, vector(state));
    bool is_small = true;
    for (int i = 0; i < states_; ++i)
      is_small = is_small && !(std::abs(vector(state)[i]) > tolerance * vector(deviation)[i]);
    team_.team.barrier();
    return is_small;
  }

  /// Fills A and its transpose.
  GEOKOS_INLINE void whiten_jacobian() const {
    team_.each(transposed_.stride, [&](int c) {
      const double scale = c < channels_ && is_observed(c) ? 1 / a_.error(profile_, c) : 0;
      for (int part = 0, i = 0; part < 3; ++part) {
        for (int level = 0; level < (part == 2 ? 1 : levels_); ++level, ++i) {
          const double slope = scale == 0 ? 0 : scale * of_part(a_.jacobians, part)(slot_, c, level);
          transposed_[i][c] = part == 1 && slope != 0 ? slope * a_.trial[1](slot_, level) : slope;
        }
      }
    });
    apply_transposed_root(transposed_, channels_);
    team_.each(channels_, [&](int c) {
      for (int i = 0; i < whitened_.stride; ++i) whitened_[c][i] = i < states_ ? transposed_[i][c] : 0;
    });
  }

  GEOKOS_INLINE void accept(Progress& progress) const {
    team_.each(states_, [&](int i) { accepted_[i] = trial_[i]; });
    whiten_jacobian();
    const int size = scratch_.size;
    // A choice between the members themselves would put this whole object in a GPU's local memory.
    const Matrix transposed = transposed_, whitened = whitened_;
    team_.factor(is_in_channel_space() ? transposed : whitened, is_in_channel_space() ? states_ : channels_, size,
                 factor_, vector(inverses));
    double* const right = vector(right_side);
    team_.packs(channels_, [&](int c) {
      team_.combine(transposed_, states_, c, [&](int i) { return accepted_[i]; }).store(right + c);
    });
    team_.each(channels_, [&](int c) { right[c] += vector(residual)[c]; });
    if (is_in_channel_space()) team_.solve(factor_, vector(inverses), size, right);
    team_.packs(states_, [&](int i) {
      team_.combine(whitened_, channels_, i, [&](int c) { return right[c]; }).store(trial_ + i);
    });
    if (!is_in_channel_space()) team_.solve(factor_, vector(inverses), size, trial_);
    const bool has_converged = is_step_within(progress.is_returning ? stalled_tolerance : step_tolerance);
    progress.is_done = has_converged || progress.is_returning || progress.steps == most_steps;
    if (progress.is_done) return give_analysis(progress, has_converged);
    ++progress.steps;
  }

  /// The trace of (U'U)^-1. It overwrites the transpose of A.
  [[nodiscard]] GEOKOS_INLINE double trace_of_inverse() const {
    const int size = scratch_.size;
    const Matrix identity{transposed_.values, factor_.stride};
    team_.each(size * identity.stride,
               [&](int n) { identity.values[n] = n / identity.stride == n % identity.stride ? 1 : 0; });
    team_.whiten(factor_, vector(inverses), size, identity, size, vector(lengths));
    double trace = 0;
    for (int i = 0; i < size; ++i) trace += vector(lengths)[i];
    team_.team.barrier();
    return trace;
  }

  /// Leaves the temperatures' variances in `lengths`. It overwrites A.
  GEOKOS_INLINE void find_variances() const {
    const int size = scratch_.size;
    // The columns are those of A L', or of L'.
    team_.each(size, [&](int row) {
      double* const x = whitened_[row];
      is_in_channel_space() ? apply_root([&](int i) { return x[i]; }, levels_, x)
                            : apply_root([&](int i) { return i == row ? 1.0 : 0.0; }, levels_, x);
    });
    team_.whiten(factor_, vector(inverses), size, whitened_, levels_, vector(lengths));
    if (!is_in_channel_space()) return;
    team_.each(levels_, [&](int i) {
      const double left = vector(deviation)[i] * vector(deviation)[i] - vector(lengths)[i];
      vector(lengths)[i] = left > 0 ? left : 0;
    });
  }

  GEOKOS_INLINE void give_failure() const {
    team_.each(levels_, [&](int level) {
      GEOKOS_UNROLL for (const Strided<double>& array : a_.analysis) {
        if (array && (level == 0 || array.strides[1] != 0)) array(profile_, level) = NAN;
      }
    });
  }

  GEOKOS_INLINE void give_analysis(const Progress& progress, bool has_converged) const {
    const double freedom = scratch_.size - trace_of_inverse();
    find_variances();
    const auto give = [&](Analysed result, int level, double value) {
      if (const Strided<double>& array = a_.analysis[static_cast<int>(result)]) array(profile_, level) = value;
    };
    team_.each(levels_, [&](int level) {
      give(Analysed::analysis_temperature, level, a_.trial[0](slot_, level));
      give(Analysed::analysis_specific_humidity, level, a_.trial[1](slot_, level));
      give(Analysed::analysis_temperature_error, level, std::sqrt(vector(lengths)[level]));
      if (level > 0) return;
      give(Analysed::analysis_skin_temperature, 0, a_.trial[2](slot_));
      give(Analysed::degrees_of_freedom, 0, freedom);
      give(Analysed::cost, 0, progress.cost);
      give(Analysed::iterations, 0, progress.steps);
      give(Analysed::not_converged, 0, has_converged ? 0 : 1);
    });
  }

  DenseTeam<T, Team> team_;
  const RetrievalArrays& a_;
  int slot_, index_;
  std::size_t profile_;
  int levels_, states_, channels_;
  StepScratch scratch_;
  Matrix whitened_, transposed_, factor_, vectors_;
  double *trial_, *accepted_;
};

}  // namespace geokos::rtm
