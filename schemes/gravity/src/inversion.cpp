// The search for a density that fits the observations. It minimises |r|² + beta d'Qd within bounds, where r is the
// residual over its uncertainty, d the departure from the reference, and Q the penalty (regulariser.hpp). It does so
// for ever smaller beta, until |r|² is down to the noise. A stage is a few steps of conjugate gradients on the cells
// that no bound holds, and a search along their projection onto the bounds.

#include "geokos/gravity/inversion.hpp"

#include "weighted_data.hpp"

namespace geokos::gravity {
namespace {

constexpr double beta_divisor = 4;
constexpr int steps_per_stage = 20;
constexpr int most_idle_stages = 8;  // stages that may pass without progress

struct Bounds {
  const double *lower, *upper;
};

struct Clamp : Bounds {
  double* density;
  GEOKOS_INLINE void operator()(std::size_t i, std::size_t /*row*/) const {
    density[i] = density[i] < lower[i] ? lower[i] : density[i] > upper[i] ? upper[i] : density[i];
  }
};

struct ScaleFreeCells : Bounds {
  const double *density, *descent, *diagonal;
  double* scaling;
  GEOKOS_INLINE void operator()(std::size_t i, std::size_t /*row*/) const {
    const bool held = (density[i] <= lower[i] && descent[i] <= 0) || (density[i] >= upper[i] && descent[i] >= 0);
    scaling[i] = held ? 0 : 1 / diagonal[i];
  }
};

/// The settings with a value for each cell. Inactive cells are held at zero by their bounds.
struct PerCell {
  std::vector<std::uint8_t> active;
  std::vector<double> reference, lower, upper;

  PerCell(const InversionSettings& settings, std::span<const double> depths, std::size_t cells)
      : active(expand("active", settings.active.empty() ? std::vector<std::uint8_t>{1} : settings.active, cells)),
        reference(expand("reference", settings.reference, cells)),
        lower(expand("lower", settings.lower, cells)),
        upper(expand("upper", settings.upper, cells)) {
    for (std::size_t i = 0; i < cells; ++i) {
      if (settings.below_stations && depths[i] <= 0) active[i] = 0;
      if (active[i] == 0) reference[i] = lower[i] = upper[i] = 0;
      if (!std::isfinite(reference[i]))
        fail("the inversion's reference density of cell ", i, " is ", reference[i], "; expected a finite number");
      if (!(lower[i] <= upper[i] && lower[i] < HUGE_VAL && upper[i] > -HUGE_VAL))
        fail("the inversion's bounds on cell ", i, " are ", lower[i], " and ", upper[i], "; expected lower <= upper");
    }
    if (std::ranges::count(active, 0) == std::ssize(active)) fail("the inversion has no active cell");
  }

  template <class Value>
  static std::vector<Value> expand(const char* name, const std::vector<Value>& values, std::size_t cells) {
    if (values.size() == 1) return std::vector<Value>(cells, values[0]);
    if (values.size() != cells)
      fail("the inversion's ", name, " has ", values.size(), " values; expected 1 or ", cells);
    return values;
  }
};

void check_observations(const Observations& observed, const Components& components, std::size_t stations) {
  for (const auto* table : {&observed.values, &observed.uncertainties}) {
    const auto is_short = [&](const std::vector<double>& column) { return column.size() != stations; };
    if (table->size() != components.size() || std::ranges::any_of(*table, is_short))
      fail("geokos::gravity::invert: expected values and uncertainties of ", components.size(), " components at ",
           stations, " stations");
  }
  if (stations == 0) fail("the inversion has no stations");
  for (std::size_t c = 0; c < components.size(); ++c) {
    const std::string_view name = info(components[c]).name;
    if (is_magnetic(components[c])) fail("the inversion is for density, but ", name, " is magnetic");
    for (std::size_t i = 0; i < stations; ++i) {
      const double value = observed.values[c][i];
      const double uncertainty = observed.uncertainties[c][i];
      if (std::isinf(value) || (!std::isnan(value) && !(uncertainty > 0))) {
        fail("station ", i, ": ", name, " is ", value, " with an uncertainty of ", uncertainty,
             "; expected a finite value and an uncertainty above 0");
      }
    }
  }
}

void check_settings(const InversionSettings& settings) {
  const auto require = [](std::string_view name, double value, double low, double high) {
    if (!(value >= low && value <= high))
      fail("the inversion's ", name, " is ", value, "; expected ", low, " to ", high);
  };
  require("depth_exponent", settings.depth_exponent.value_or(0), 0, 10);
  InversionSettings::for_each(
      settings, [&](const KeyInfo& key, double value) { require(key.name, value, key.lowest, key.highest); });
}

/// The default depth exponent: the power of distance with which the slowest of the fields falls.
double natural_exponent(const Components& components) {
  return 1 + static_cast<int>(info(std::ranges::min(components)).group);
}

template <class Exec>
class Solver : Algebra<Exec> {
  using Base = Algebra<Exec>;
  using Base::add;
  using Base::zeros;
  using typename Base::Numbers;

 public:
  Solver(const Base& algebra, WeightedData<Exec>& data, const Regulariser& regulariser, const PerCell& cells)
      : Base(algebra),
        data_(data),
        penalty_(algebra, regulariser),
        reference_(this->upload(cells.reference)),
        lower_(this->upload(cells.lower)),
        upper_(this->upload(cells.upper)) {}

  Inversion solve(double target_misfit, int max_iterations) {
    const double count = data_.used();
    if (count == 0) fail("the inversion has no observation with a value and a defined field");
    target_ = target_misfit * count;
    steps_left_ = max_iterations;
    add(density_, 0, 1, reference_);
    clamp(density_);
    data_.residual(density_, residual_);
    misfit_ = data_.dot(residual_, residual_);
    for (int idle = 0; misfit_ > target_ && steps_left_ > 0 && idle < most_idle_stages;) {
      const double before = misfit_;
      const double predicted_decrease = find_step();
      // If the bounds cancel most of a step's gain, this beta needs another stage before it falls.
      if (take_step() >= predicted_decrease / 2 || idle > 0) beta_ /= beta_divisor;
      idle = misfit_ > 0.999 * before ? idle + 1 : 0;
    }
    return {this->download(density_),
            {},
            data_.method(),
            misfit_ / count,
            max_iterations - steps_left_,
            static_cast<std::size_t>(data_.undefined())};
  }

 private:
  [[nodiscard]] Bounds bounds() const { return {lower_.data(), upper_.data()}; }
  void clamp(const Numbers& density) const {
    this->tasks().each("geokos::gravity::clamp", size_, 1, Clamp{bounds(), density.data()});
  }

  /// d'Qd, leaving Qd in `product_`.
  double roughness(const Numbers& density) {
    add(scaled_, 0, 1, density);
    add(scaled_, 1, -1, reference_);
    penalty_.apply(scaled_, product_);
    return Base::dot(scaled_, product_);
  }

  /// Fills `step_`, and returns by how much it would lower the objective if there were no bounds.
  double find_step() {
    data_.adjoint(residual_, descent_);
    const double first_roughness = roughness(density_);
    objective_ = misfit_ + beta_ * first_roughness;
    add(descent_, -1, -beta_, product_);
    this->tasks().each(
        "geokos::gravity::scale_free_cells", size_, 1,
        ScaleFreeCells{bounds(), density_.data(), descent_.data(), penalty_.diagonal().data(), scaling_.data()});
    add(step_, 0, 0, density_);
    add(trial_residual_, 0, 1, residual_);
    penalty_.solve(scaling_, descent_, direction_);
    double size = Base::dot(descent_, direction_);
    double gain = 0;
    const double enough = 1e-3 * size;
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

  /// Moves the density along `step_`, within the bounds. Returns by how much the objective fell.
  double take_step() {
    for (int halvings = 0; halvings < 12; ++halvings) {
      add(direction_, 0, 1, density_);
      add(direction_, 1, std::ldexp(1, -halvings), step_);
      clamp(direction_);
      data_.residual(direction_, trial_residual_);
      const double misfit = data_.dot(trial_residual_, trial_residual_);
      const double gain = objective_ - (misfit + beta_ * roughness(direction_));
      if (!(gain > 0)) continue;
      const double share = share_to_target(misfit);
      add(density_, 1 - share, share, direction_);
      add(residual_, 1 - share, share, trial_residual_);
      clamp(density_);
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
  Penalty<Exec> penalty_;
  Numbers reference_, lower_, upper_;
  std::size_t size_ = reference_.size();
  Numbers density_ = zeros(size_), step_ = zeros(size_), descent_ = zeros(size_), direction_ = zeros(size_),
          scaling_ = zeros(size_), scaled_ = zeros(size_), product_ = zeros(size_);
  Numbers residual_ = zeros(data_.size()), trial_residual_ = zeros(data_.size()), image_ = zeros(data_.size());
  double beta_ = 0, misfit_ = 0, objective_ = 0, target_ = 0;
  int steps_left_ = 0;
};

}  // namespace

template <class Exec>
Inversion invert(const Exec& exec, const Model& model, std::span<const Point> stations, const Observations& observed,
                 const InversionSettings& settings, const Request& request, const Sharing& sharing) {
  const DefaultFloatingPoint environment;
  const Algebra<Exec> algebra({exec, request.launch});
  std::optional<WeightedData<Exec>> data;
  std::optional<Solver<Exec>> solver;
  std::optional<PerCell> cells;
  std::vector<double> depths;
  const auto regulariser = [&](double smoothness) {
    const double exponent = settings.depth_exponent.value_or(natural_exponent(request.components));
    return Regulariser(model, depths, cells->active, exponent, smoothness);
  };
  sharing.together([&] {
    check(model);
    check(stations);
    check_observations(observed, request.components, stations.size());
    check_settings(settings);
    depths = depths_below(model, stations);
    cells.emplace(settings, depths, cell_count(model));
    data.emplace(algebra, model, stations, observed, cells->active, request, sharing);
    solver.emplace(algebra, *data, regulariser(settings.smoothness), *cells);
  });
  Inversion found = solver->solve(settings.target_misfit, settings.max_iterations);
  for (int pass = 0; pass < settings.focusing && found.iterations > 0; ++pass) {
    sharing.together([&] {
      Regulariser focused = regulariser(0);
      focused.focus(found.density, cells->reference);
      solver.emplace(algebra, *data, focused, *cells);
    });
    Inversion sharper = solver->solve(settings.target_misfit, settings.max_iterations - found.iterations);
    found.iterations = sharper.iterations += found.iterations;
    if (sharper.misfit > std::max(settings.target_misfit, found.misfit)) break;
    sharper.focusing = pass + 1;
    found = std::move(sharper);
  }
  found.active = std::move(cells->active);
  return found;
}

#define GEOKOS_INSTANTIATE_INVERT(Exec)                                                             \
  template Inversion invert(const Exec&, const Model&, std::span<const Point>, const Observations&, \
                            const InversionSettings&, const Request&, const Sharing&);
GEOKOS_FOR_EACH_BACKEND(GEOKOS_INSTANTIATE_INVERT)

}  // namespace geokos::gravity
