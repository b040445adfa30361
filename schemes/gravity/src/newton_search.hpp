#pragma once
// The search for few data and a stored matrix G, whose iterations hardly grow as the noise falls.
//
// A stage replaces the penalty by the bound (m - v)'M(m - v) that touches it at the last model, with M a multiple of
// Q's diagonal. That problem has the solution m = clamp(v + M⁻¹G'y), where beta y is the residual. Newton's method
// finds y, with the matrix beta I + G M⁻¹ G' over the cells that no bound holds: Woodbury's identity. From stage to
// stage the model keeps its momentum (Beck and Teboulle, 2009), and beta follows the misfit's own slope towards the
// target.

#include "matrix.hpp"
#include "search.hpp"

namespace geokos::gravity {

/// trial = clamp(v + M⁻¹ (G'y + length G'dy)), and its change from the model.
struct TryMultipliers : Bounds {
  const double *centre, *inverse, *pull, *pull_step, *model;
  double length;
  double *trial, *change;

  GEOKOS_INLINE void operator()(std::size_t i, std::size_t /*row*/) const {
    trial[i] = clamp(i, centre[i] + inverse[i] * (pull[i] + length * pull_step[i]));
    change[i] = trial[i] - model[i];
  }
};

template <class Exec>
class NewtonSearch : Algebra<Exec> {
  using Base = Algebra<Exec>;
  using Base::add;
  using Base::zeros;
  using typename Base::Numbers;

 public:
  NewtonSearch(const Base& algebra, WeightedData<Exec>& data, StoredSensitivities<Exec>& matrix,
               const Regulariser& regulariser, const Unknowns& unknowns)
      : Base(algebra),
        data_(data),
        matrix_(matrix),
        unknowns_(unknowns),
        penalty_(algebra, regulariser),
        host_inverse_(regulariser.diagonal) {
    for (double& value : host_inverse_) value = 1 / ((1 + regulariser.spread) * value);
    inverse_ = this->upload(host_inverse_);
  }

  /// From the reference, or from an earlier search's model, and its beta unless that is 0.
  Found solve(const Goal& goal, const std::optional<Found>& start) {
    const double count = data_.used();
    steps_left_ = goal.iterations;
    beta_ = goal.fixed_beta.value_or(start ? start->beta : 0);
    last_.upload(this->tasks().exec(), start ? start->values : unknowns_.reference);
    this->tasks().each("geokos::gravity::clamp", size_, 1, Clamp{{lower_.data(), upper_.data()}, last_.data()});
    add(model_, 0, 1, last_);
    advance();
    run_ = 0;
    Found best{this->download(last_), find_residual(last_) / count, beta_};
    best.is_converged = !start && !goal.fixed_beta && best.misfit <= goal.misfit;
    double lowest = HUGE_VAL;
    for (int idle = 0, settling = 0;
         settling < 60 && !best.is_converged && steps_left_ > 0 && idle < most_idle_stages;) {
      const double misfit = solve_stage(goal.fixed_beta ? 1e-14 : 1e-2) / count;
      const auto [norm, moved] = advance();
      goal.on_stage({beta_, misfit, norm});
      if (goal.fixed_beta) {
        best = Found{this->download(last_), misfit, beta_, 0, moved <= 1e-14 * norm};
        continue;
      }
      const bool is_smoothest = misfit <= goal.misfit && (misfit > 0.98 * goal.misfit || slope_ < 1e-6);
      const bool is_best = misfit <= std::max(goal.misfit, best.misfit);
      idle = misfit > 0.995 * lowest && lowest > 1.05 * goal.misfit ? idle + 1 : 0;
      lowest = std::min(lowest, misfit);
      if (is_best) best = Found{this->download(last_), misfit, beta_, 0, is_smoothest && moved <= 1e-4 * norm};
      settling += best.misfit <= goal.misfit ? 1 : 0;
      // The smoothing lags behind beta, so near the target full steps would swing round it.
      const double damping = lowest < 4 * goal.misfit ? 0.3 : 1;
      using T = ScalarPack<double>;
      const double factor =
          pow(clamp(T(0.995 * goal.misfit / misfit), 1e-9, 1e9), T(damping / std::max(slope_, 0.1)))[0];
      beta_ = std::max(beta_ * std::clamp(factor, 0.25, 4.0), least_beta_);
    }
    best.iterations = goal.iterations - steps_left_;
    best.is_converged = best.is_converged || (!goal.fixed_beta && best.misfit <= goal.misfit);
    return best;
  }

 private:
  static double host_dot(const std::vector<double>& a, const std::vector<double>& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  }

  /// Fills `residual_` with observed less predicted, and returns its square.
  double find_residual(const Numbers& model) {
    data_.residual(model, on_data_);
    residual_ = this->download(on_data_);
    for (double& value : residual_) value = -value;
    return host_dot(residual_, residual_);
  }

  void try_length(double length) const {
    this->tasks().each("geokos::gravity::try_multipliers", size_, 1,
                       TryMultipliers{{lower_.data(), upper_.data()},
                                      centre_.data(),
                                      inverse_.data(),
                                      pull_.data(),
                                      pull_step_.data(),
                                      model_.data(),
                                      length,
                                      trial_.data(),
                                      scratch_.data()});
  }

  /// Newton's matrix, for the cells that are free in `model_`; at the first step, for all that can move.
  SymmetricMatrix factor_matrix() {
    std::vector<double> scales = this->download(model_);
    for (std::size_t i = 0; i < size_; ++i) {
      const double lower = unknowns_.lower[i], upper = unknowns_.upper[i];
      scales[i] = (least_beta_ == 0 ? lower < upper : scales[i] > lower && scales[i] < upper) ? host_inverse_[i] : 0;
    }
    SymmetricMatrix matrix = matrix_.gram(scales);
    matrix.weigh(weights_);
    for (const auto& shape : data_.shapes()) matrix.project_out(this->download(shape.weighted));
    if (least_beta_ == 0)
      least_beta_ = std::max(1e-15 * matrix.trace(), 1e-100);  // below it, the factor is all rounding
    if (beta_ == 0) beta_ = 1e13 * least_beta_;
    matrix.factor(beta_);
    return matrix;
  }

  /// Finds `model_` for the bound with this `centre_`, until beta y is the residual to this tolerance. Returns the
  /// misfit.
  double solve_stage(double tolerance) {
    try_length(0);
    for (int step = 0;; ++step) {
      std::swap(model_, trial_);
      const double misfit = find_residual(model_);
      const auto find_gap = [&] {
        std::vector<double> gap = residual_;
        for (std::size_t n = 0; n < gap.size(); ++n) gap[n] -= beta_ * multipliers_[n];
        return gap;
      };
      if (const auto gap = find_gap();
          steps_left_ == 0 || step == 40 || (step > 0 && host_dot(gap, gap) <= tolerance * misfit))
        return misfit;
      --steps_left_;
      const SymmetricMatrix matrix = factor_matrix();
      const std::vector<double> gap = find_gap(), change = matrix.solve(gap);
      take_step(change, host_dot(gap, change));
      std::vector<double> solved = matrix.solve(multipliers_);
      slope_ =
          2 * (1 - beta_ * host_dot(multipliers_, solved) / std::max(host_dot(multipliers_, multipliers_), 1e-300));
    }
  }

  /// Goes as far as the dual function rises, which is concave. `rise` is its slope at the start.
  void take_step(const std::vector<double>& change, double rise) {
    on_data_.upload(this->tasks().exec(), change);
    data_.adjoint(on_data_, pull_step_);
    double length = 1;
    for (int cuts = 0;; ++cuts) {
      try_length(length);
      const double slope = rise - length * beta_ * host_dot(change, change) - Base::dot(pull_step_, scratch_);
      if (slope >= -0.1 * rise || cuts == 30) break;
      length *= std::max(0.1, rise / (rise - slope));
    }
    for (std::size_t n = 0; n < change.size(); ++n) multipliers_[n] += length * change[n];
    add(pull_, 1, length, pull_step_);
  }

  /// Makes `model_` the last, and centres the next bound ahead of it. Returns the penalties of its departure and of its
  /// move.
  std::pair<double, double> advance() {
    add(scratch_, 0, 1, model_);
    add(scratch_, 1, -1, reference_);
    penalty_.apply(scratch_, trial_);
    const double norm = Base::dot(scratch_, trial_);
    const Numbers &move = last_, &move_gradient = last_gradient_;
    add(move, -1, 1, model_);
    add(move_gradient, -1, 1, trial_);
    const double moved = Base::dot(move, move_gradient);
    add(ahead_, 1, -1, model_);
    add(scratch_, 0, 1, penalty_.diagonal(), move);
    run_ = run_ > 0 && Base::dot(ahead_, scratch_) > 0 ? 1 : run_ + 1;
    const double momentum = (run_ - 1.0) / (run_ + 2);
    add(move, momentum, 1, model_);
    add(move_gradient, momentum, 1, trial_);
    add(centre_, 0, -1, inverse_, move_gradient);
    add(centre_, 1, 1, move);
    std::swap(ahead_, last_);
    std::swap(last_gradient_, trial_);
    add(last_, 0, 1, model_);
    return {norm, moved};
  }

  WeightedData<Exec>& data_;
  StoredSensitivities<Exec>& matrix_;
  const Unknowns& unknowns_;
  Penalty<Exec> penalty_;
  std::vector<double> host_inverse_;
  std::size_t size_ = host_inverse_.size();
  Numbers inverse_;  ///< of M
  Numbers reference_ = this->upload(unknowns_.reference), lower_ = this->upload(unknowns_.lower),
          upper_ = this->upload(unknowns_.upper);
  Numbers model_ = zeros(size_), last_ = zeros(size_), ahead_ = zeros(size_), centre_ = zeros(size_),
          trial_ = zeros(size_), scratch_ = zeros(size_);
  Numbers pull_ = zeros(size_), pull_step_ = zeros(size_);  ///< G'y, and its step
  Numbers last_gradient_ = zeros(size_);                    ///< Qd
  Numbers on_data_ = zeros(data_.size());
  std::vector<double> weights_ = this->download(data_.weights()), residual_,
                      multipliers_ = std::vector<double>(data_.size());
  double beta_ = 0, least_beta_ = 0;
  double slope_ = 1;  ///< of the misfit against beta, both as logarithms
  int steps_left_ = 0;
  int run_ = 0;  ///< the stages since the momentum last pointed uphill
};

}  // namespace geokos::gravity
