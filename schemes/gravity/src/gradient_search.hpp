#pragma once
// The search that needs only products. A stage is a few steps of conjugate gradients on the cells that no bound holds,
// and a search along their projection onto the bounds.

#include "search.hpp"

namespace geokos::gravity {

struct ScaleFreeCells : Bounds {
  const double *model, *descent, *diagonal;
  double* scaling;
  GEOKOS_INLINE void operator()(std::size_t i, std::size_t /*row*/) const {
    const bool held = (model[i] <= lower[i] && descent[i] <= 0) || (model[i] >= upper[i] && descent[i] >= 0);
    scaling[i] = held ? 0 : 1 / diagonal[i];
  }
};

template <class Exec>
class GradientSearch : Algebra<Exec> {
  using Base = Algebra<Exec>;
  using Base::add;
  using Base::zeros;
  using typename Base::Numbers;

 public:
  /// A bold search takes fewer and looser stages. The other keeps the results of the first release.
  GradientSearch(const Base& algebra, WeightedData<Exec>& data, const Regulariser& regulariser,
                 const Unknowns& unknowns, bool is_bold)
      : Base(algebra),
        data_(data),
        is_bold_(is_bold),
        penalty_(algebra, regulariser),
        reference_(this->upload(unknowns.reference)),
        lower_(this->upload(unknowns.lower)),
        upper_(this->upload(unknowns.upper)) {}

  /// From the reference.
  Found solve(const Goal& goal) {
    const double count = data_.used();
    target_ = goal.fixed_beta ? 0 : goal.misfit * count;
    beta_ = goal.fixed_beta.value_or(0);
    steps_left_ = goal.iterations;
    add(model_, 0, 1, reference_);
    clamp(model_);
    data_.residual(model_, residual_);
    misfit_ = data_.dot(residual_, residual_);
    bool is_minimum = false;
    for (int idle = 0; misfit_ > target_ && steps_left_ > 0 && idle < most_idle_stages && !is_minimum;) {
      const double before = misfit_;
      const double predicted_decrease = find_step(), decrease = take_step();
      goal.on_stage({beta_, misfit_ / count, roughness(model_)});
      if (goal.fixed_beta) {
        is_minimum = decrease <= 1e-10 * objective_;
        continue;
      }
      // If the bounds cancel most of a step's gain, this beta needs another stage before it falls.
      if (decrease >= predicted_decrease / 2 || idle > 0)
        beta_ /= is_bold_ && misfit_ > 2 * target_ ? beta_divisor * beta_divisor : beta_divisor;
      idle = misfit_ > 0.999 * before ? idle + 1 : 0;
    }
    return {this->download(model_), misfit_ / count, beta_, goal.iterations - steps_left_,
            misfit_ <= target_ || is_minimum};
  }

 private:
  static constexpr double beta_divisor = 4;
  static constexpr int steps_per_stage = 20;

  [[nodiscard]] Bounds bounds() const { return {lower_.data(), upper_.data()}; }
  void clamp(const Numbers& model) const {
    this->tasks().each("geokos::gravity::clamp", size_, 1, Clamp{bounds(), model.data()});
  }

  /// d'Qd, leaving Qd in `product_`.
  double roughness(const Numbers& model) {
    add(scaled_, 0, 1, model);
    add(scaled_, 1, -1, reference_);
    penalty_.apply(scaled_, product_);
    return Base::dot(scaled_, product_);
  }

  /// Fills `step_`, and returns by how much it would lower the objective if there were no bounds.
  double find_step() {
    data_.adjoint(residual_, descent_);
    const double first_roughness = roughness(model_);
    objective_ = misfit_ + beta_ * first_roughness;
    add(descent_, -1, -beta_, product_);
    this->tasks().each(
        "geokos::gravity::scale_free_cells", size_, 1,
        ScaleFreeCells{bounds(), model_.data(), descent_.data(), penalty_.diagonal().data(), scaling_.data()});
    add(step_, 0, 0, model_);
    add(trial_residual_, 0, 1, residual_);
    penalty_.solve(scaling_, descent_, direction_);
    double size = Base::dot(descent_, direction_);
    double gain = 0;
    const double enough = (is_bold_ ? 1e-2 : 1e-3) * size;
    for (int n = 0; n < steps_per_stage && steps_left_ > 0 && size > enough; ++n) {
      --steps_left_;
      data_.forward(direction_, image_);
      penalty_.apply(direction_, product_);
      const double seen = data_.dot(image_, image_);
      const double rough = Base::dot(direction_, product_);
      if (beta_ == 0) {  // at first the two terms weigh alike
        beta_ = seen / rough;
        objective_ += beta_ * first_roughness;
      }
      const double length = size / (seen + beta_ * rough);
      gain += length * size;
      add(step_, 1, length, direction_);
      add(trial_residual_, 1, length, image_);
      if (data_.dot(trial_residual_, trial_residual_) < 0.8 * target_) break;
      add(descent_, 1, -length * beta_, product_);
      data_.adjoint(image_, product_);
      add(descent_, 1, -length, product_);
      penalty_.solve(scaling_, descent_, scaled_);
      const double before = std::exchange(size, Base::dot(descent_, scaled_));
      add(direction_, size / before, 1, scaled_);
    }
    return gain;
  }

  /// Moves the model along `step_`, within the bounds. Returns by how much the objective fell.
  double take_step() {
    for (int halvings = 0; halvings < 12; ++halvings) {
      add(direction_, 0, 1, model_);
      add(direction_, 1, std::ldexp(1, -halvings), step_);
      clamp(direction_);
      data_.residual(direction_, trial_residual_);
      const double misfit = data_.dot(trial_residual_, trial_residual_);
      const double gain = objective_ - (misfit + beta_ * roughness(direction_));
      if (!(gain > 0)) continue;
      const double share = share_to_target(misfit);
      add(model_, 1 - share, share, direction_);
      add(residual_, 1 - share, share, trial_residual_);
      clamp(model_);
      misfit_ = data_.dot(residual_, residual_);
      return gain;
    }
    return 0;
  }

  /// A step that would fit the noise goes only far enough to be safely under the target.
  double share_to_target(double trial_misfit) {
    const double aim = 0.999 * target_;
    if (trial_misfit >= aim) return 1;
    const double both = data_.dot(residual_, trial_residual_);
    const double slope = misfit_ - both;
    const double curvature = misfit_ - 2 * both + trial_misfit;
    return (misfit_ - aim) / (slope + std::sqrt(std::max(slope * slope - curvature * (misfit_ - aim), 0.0)));
  }

  WeightedData<Exec>& data_;
  bool is_bold_;
  Penalty<Exec> penalty_;
  Numbers reference_, lower_, upper_;
  std::size_t size_ = reference_.size();
  Numbers model_ = zeros(size_), step_ = zeros(size_), descent_ = zeros(size_), direction_ = zeros(size_),
          scaling_ = zeros(size_), scaled_ = zeros(size_), product_ = zeros(size_);
  Numbers residual_ = zeros(data_.size()), trial_residual_ = zeros(data_.size()), image_ = zeros(data_.size());
  double beta_ = 0, misfit_ = 0, objective_ = 0, target_ = 0;
  int steps_left_ = 0;
};

}  // namespace geokos::gravity
