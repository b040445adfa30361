// An inversion from start to end: the choice of its method, its weighting, and its passes.

#include "geokos/gravity/inversion.hpp"

#include "choice.hpp"
#include "geokos/core/fft.hpp"
#include "gradient_search.hpp"
#include "newton_search.hpp"
#include "nodes.hpp"

namespace geokos::gravity {
namespace {

/// Newton's search factors a matrix with a row for each datum. With few data it is always the faster; with many, never.
constexpr std::size_t few_data = 600, many_data = 5000;

struct InversionJob {
  const Model& model;
  std::span<const Point> stations;
  const Observations& observed;
  const InversionSettings& settings;
  const Request& request;
  const Unknowns& unknowns;
  std::span<const double> depths;

  [[nodiscard]] std::size_t data() const { return stations.size() * request.components.size(); }

  /// The mean square of the observations over their uncertainties.
  [[nodiscard]] double signal() const {
    double total = 0;
    for (std::size_t n = 0; n < data(); ++n) {
      const double value = observed.values[n / stations.size()][n % stations.size()];
      if (!std::isnan(value))
        total += std::pow(value / observed.uncertainties[n / stations.size()][n % stations.size()], 2);
    }
    return total / static_cast<double>(data());
  }
};

/// The default depth exponent: the power of distance with which the slowest of the fields falls.
double natural_exponent(const Components& components) {
  constexpr std::array<double, group_units.size()> powers{1, 2, 3, 3, 4};
  return powers.at(static_cast<std::size_t>(info(std::ranges::min(components)).group));
}

/// The choice does not depend on the back end, so that all choose alike.
bool takes_matrix(const InversionJob& job, const std::string& why_no_fft) {
  const Request& request = job.request;
  const Problem problem = make_problem(job.model, job.stations, request, {.active = job.unknowns.active});
  const double entries = static_cast<double>(job.data()) * static_cast<double>(job.unknowns.active_count());
  const bool is_automatic = request.method == Method::automatic,
             fits = sizeof(float) * entries <= 1e9 * job.settings.matrix_limit;
  if (request.method == Method::matrix) return true;
  if (!request.directions.empty() || std::ranges::any_of(request.components, is_magnetic_gradient)) {
    if (is_automatic && fits) return true;
    fail("an inversion of borehole data or magnetic gradients needs the method 'matrix', which takes ",
         sizeof(float) * entries / 1e9, " GB here; name that method, or use fewer cells");
  }
  if (!is_automatic || !fits) return false;
  const auto* mesh = std::get_if<Mesh>(&job.model);
  const SourceCounts counts{job.unknowns.active_count() / job.unknowns.per_cell(),
                            mesh != nullptr ? MeshSize(*mesh).nodes() : 0};
  const double product = rank_methods(Method::automatic, problem, counts, why_no_fft)[0].seconds;
  // Conjugate gradients take about as many iterations as the signal is times the noise, and Newton's a tenth of that.
  const double iterations = std::max(std::sqrt(job.signal() / std::max(job.settings.target_misfit, 1e-9)), 10.0);
  const bool is_quick = iterations < 200 && 2 * iterations * product < 2 && std::ranges::min(job.settings.norms) == 2 &&
                        !job.settings.beta;
  return !is_quick && 0.3e-9 * entries < (job.data() <= many_data ? 10 : 1) * product;
}

template <class Exec>
class Inverter {
 public:
  /// It is not collective.
  Inverter(const Exec& exec, const InversionJob& job, bool stores_matrix, const Sharing& sharing)
      : algebra_({exec, job.request.launch}), job_(job), sharing_(sharing) {
    quiet_.progress = [](double /*share*/) {};
    const ItemRange own = ItemRange{0, job.stations.size()}.piece(sharing.rank, sharing.size);
    if (stores_matrix) {
      matrix_.emplace(algebra_.tasks(), job.model, job.stations, job.unknowns, quiet_);
    } else {
      operator_.emplace(algebra_.tasks(), job.model, job.stations.subspan(own.first, own.count), job.unknowns, quiet_);
    }
    data_.emplace(algebra_, map(), own, job.observed, job.unknowns, sharing);
  }

  Inversion run() {
    const InversionSettings& settings = job_.settings;
    if (data_->used() == 0) fail("the inversion has no observation with a value and a defined field");
    data_->fit_regional(settings.regional, job_.stations);
    const std::vector<double> masses =
        settings.weighting == Weighting::sensitivity
            ? masses_by_sensitivity(job_.model, squared_sensitivities(), job_.unknowns.active)
            : masses_by_depth(job_.model, job_.depths, job_.unknowns.active,
                              settings.depth_exponent.value_or(natural_exponent(job_.request.components)));
    const auto regulariser = [&](const Point& smoothness) {
      return Regulariser(job_.model, masses, smoothness, settings.couples_prisms, job_.unknowns.per_cell());
    };
    const Regulariser smooth = regulariser(
        settings.smoothness_by_axis.value_or(Point{settings.smoothness, settings.smoothness, settings.smoothness}));
    Found found = search(smooth, std::nullopt);
    for (; result_.focusing < job_.settings.passes() && result_.iterations > 0; ++result_.focusing) {
      std::vector<double> departure(found.values.size());
      std::ranges::transform(found.values, job_.unknowns.reference, departure.begin(), std::minus<>());
      Regulariser sharp = settings.focusing > 0 ? regulariser({}) : smooth;
      settings.focusing > 0 ? sharp.focus(departure)
                            : sharp.apply_norms(departure, settings.norms, std::ldexp(1, -1 - result_.focusing));
      Found sharper = search(sharp, found);
      if (sharper.iterations == 0 || (!sharper.is_converged && (found.is_converged || sharper.misfit > found.misfit)))
        break;
      found = std::move(sharper);
    }
    job_.unknowns.store(found.values, result_);
    result_.method = map().method();
    result_.misfit = found.misfit;
    result_.is_converged = found.is_converged;
    result_.undefined = static_cast<std::size_t>(data_->undefined());
    result_.trends = data_->trends(algebra_.upload(found.values));
    return std::move(result_);
  }

 private:
  Sensitivities<Exec>& map() { return matrix_ ? static_cast<Sensitivities<Exec>&>(*matrix_) : *operator_; }

  /// Between few and many data, conjugate gradients go first, for as long as Newton's search would take.
  Found search(const Regulariser& regulariser, std::optional<Found> start) {
    const InversionSettings& settings = job_.settings;
    const auto goal = [&](int most) {
      return Goal{settings.target_misfit, settings.beta, std::min(most, settings.max_iterations - result_.iterations),
                  [this](const Stage& stage) { note(stage); }};
    };
    const auto counted = [&](Found found) {
      result_.iterations += found.iterations;
      return found;
    };
    ++searches_;
    const bool may_use_newton = matrix_ && job_.data() <= many_data;
    uses_newton_ = uses_newton_ || (may_use_newton && (job_.data() <= few_data || settings.beta));
    if (!uses_newton_) {
      std::optional<GradientSearch<Exec>> plain;
      sharing_.together([&] { plain.emplace(algebra_, *data_, regulariser, job_.unknowns, matrix_.has_value()); });
      start =
          counted(plain->solve(goal(may_use_newton ? static_cast<int>(job_.data() / 10) : settings.max_iterations)));
      if (start->is_converged || !may_use_newton || result_.iterations == settings.max_iterations) return *start;
      uses_newton_ = true;
      start->beta = 0;  // the multipliers are unknown, and Newton's method finds them quickly only for a large beta
    }
    return counted(NewtonSearch(algebra_, *data_, *matrix_, regulariser, job_.unknowns)
                       .solve(goal(settings.max_iterations), start));
  }

  void note(const Stage& stage) {
    result_.stages.push_back(stage);
    const double target = std::max(job_.settings.target_misfit, 1e-9);
    const double left = std::log(std::max(stage.misfit / target, 1.0)) / std::log(std::max(signal_ / target, 2.0));
    job_.request.progress((searches_ - std::min(left, 1.0)) / (job_.settings.passes() + 1));
  }

  /// Without a stored matrix, a few of its rows are made at a time.
  std::vector<double> squared_sensitivities() {
    std::vector<double> totals(job_.unknowns.reference.size());
    const auto add_rows = [&](StoredSensitivities<Exec>& rows, const WeightedData<Exec>& data) {
      const auto squares = algebra_.zeros(data.size()), sums = algebra_.zeros(totals.size());
      algebra_.add(squares, 0, 1, data.weights(), data.weights());
      rows.sum_squares(squares, sums);
      std::ranges::transform(totals, algebra_.download(sums), totals.begin(), std::plus<>());
    };
    if (matrix_) {
      add_rows(*matrix_, *data_);
      return totals;
    }
    const ItemRange own = ItemRange{0, job_.stations.size()}.piece(sharing_.rank, sharing_.size);
    const std::size_t pieces =
        std::min(own.count, 1 + own.count * job_.request.components.size() * totals.size() / 50'000'000);
    sharing_.together([&] {
      for (std::size_t n = 0; n < pieces; ++n) {
        const ItemRange some = own.piece(n, pieces);
        StoredSensitivities<Exec> rows(algebra_.tasks(), job_.model, job_.stations.subspan(some.first, some.count),
                                       job_.unknowns, quiet_);
        add_rows(rows, WeightedData<Exec>(algebra_, rows, some, job_.observed, job_.unknowns, sharing_));
      }
    });
    sharing_.sum(totals);
    return totals;
  }

  Algebra<Exec> algebra_;
  const InversionJob& job_;
  const Sharing& sharing_;
  Request quiet_ = job_.request;  ///< for the products, which do not tell of their own progress
  double signal_ = job_.signal();
  std::optional<StoredSensitivities<Exec>> matrix_;
  std::optional<ComputedSensitivities<Exec>> operator_;
  std::optional<WeightedData<Exec>> data_;
  bool uses_newton_ = false;
  int searches_ = 0;
  Inversion result_{};
};

}  // namespace

template <class Exec>
Inversion invert(const Exec& exec, const Model& model, std::span<const Point> stations, const Observations& observed,
                 const InversionSettings& settings, const Request& request, const Sharing& sharing) {
  const DefaultFloatingPoint environment;
  std::vector<double> depths;
  std::optional<Unknowns> unknowns;
  std::optional<InversionJob> job;
  std::optional<Inverter<Exec>> split;
  Inversion found{};
  sharing.together([&] {
    check(model);
    check(stations);
    check_observations(observed, request.components, stations.size());
    depths = depths_below(model, stations);
    unknowns.emplace(model, settings, request, stations, depths);
    job.emplace(InversionJob{model, stations, observed, settings, request, *unknowns, depths});
    if (takes_matrix(*job, Fft<Exec>::why_unavailable())) {
      const Sharing alone;
      found = Inverter<Exec>(exec, *job, true, alone).run();
    } else {
      split.emplace(exec, *job, false, sharing);
    }
  });
  return split ? split->run() : found;
}

#define GEOKOS_INSTANTIATE_INVERT(Exec)                                                             \
  template Inversion invert(const Exec&, const Model&, std::span<const Point>, const Observations&, \
                            const InversionSettings&, const Request&, const Sharing&);
GEOKOS_FOR_EACH_BACKEND(GEOKOS_INSTANTIATE_INVERT)

}  // namespace geokos::gravity
