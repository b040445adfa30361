// The Bayesian estimate of fluxes x from observations y, in the space of the observations. With H the response, B the
// prior's covariance and R the observations',
//   (H B H' + R) v = y - the prior's samples,   the change of x = B H' v.
// A total t'x is one more side, g = H B t. Its posterior variance is t'B t - g'(H B H' + R)^-1 g.

#include "geokos/transport/inversion.hpp"

#include <utility>

#include "block_lanczos.hpp"
#include "correlation.hpp"
#include "geokos/io/memory.hpp"

namespace geokos::transport {
namespace {

/// [m2 s] (period, cell): what each flux adds to a region's total.
std::vector<double> weights_of_total(const Response& response, const FluxProblem& problem, std::size_t region) {
  const io::WindowHeader& run = response.windows().header();
  const std::vector<double>& areas = response.areas();
  std::vector<double> weights;
  for (std::size_t period = 0; period < response.periods(); ++period) {
    const double seconds = static_cast<double>(response.windows_in(period).count) * run.duration;
    for (std::size_t cell = 0; cell < areas.size(); ++cell)
      weights.push_back(region == 0 || std::cmp_equal(problem.regions[cell], region) ? areas[cell] * seconds : 0);
  }
  return weights;
}

double total_in(const Response& response, const FluxProblem& problem, std::size_t region, Values fluxes) {
  std::vector<double> parts = weights_of_total(response, problem, region);
  std::ranges::transform(parts, fluxes, parts.begin(), std::multiplies<>());
  return response.windows().share().total(parts);
}

class Inversion {
 public:
  Inversion(Response& response, const FluxProblem& problem)
      : response_(response), problem_(problem), share_(response.windows().share()) {
    share_.ranks.together([&] {
      check();
      choose_observations();
    });
  }

  Posterior run() {
    const std::size_t count = used_.size();
    Posterior found;
    std::vector<double> sides;
    sides.reserve(count * (1 + problem_.region_count));
    for (const std::size_t n : used_) sides.push_back(problem_.residuals[n] / problem_.uncertainties[n]);
    const std::vector<double> totals = problem_.remembered("totals", [&] { return sides_and_variances_of_totals(); });
    const Values variances = Values(totals).last(problem_.region_count);
    sides.insert(sides.end(), totals.begin(), totals.end() - std::ssize(variances));

    BlockLanczos solver(count, sides, response_.carriage().single_precision ? 1e-6 : 1e-13);
    for (found.residual = solver.residual();
         found.residual > problem_.tolerance && found.passes < problem_.max_iterations;) {
      solver.take_products(
          problem_.remembered(concat("pass_", ++found.passes), [&] { return multiply(solver.block()); }));
      problem_.after_pass(found.passes, found.residual = solver.residual());
    }

    Changes change = explain(solver.solution(0));
    found.flux_change = std::move(change.fluxes);
    found.offset = change.offsets.empty() ? 0 : change.offsets[0];
    found.region_change = region_totals(response_, problem_, found.flux_change);
    for (std::size_t region = 0; region < variances.size(); ++region) {
      found.prior_region_uncertainty.push_back(std::sqrt(variances[region]));
      found.region_uncertainty.push_back(std::sqrt(std::max(variances[region] - solver.energy(1 + region), 0.0)));
    }
    found.observations = count;
    found.chi_squared = solver.energy(0) / static_cast<double>(count);
    return found;
  }

 private:
  /// Of each side. There are no offsets if they are known to be 0.
  struct Changes {
    std::vector<double> fluxes, offsets;
  };

  void check() const {
    const auto require_size = [](std::string_view name, std::size_t found, std::size_t expected) {
      if (found != expected) fail("the inversion's ", name, " has ", found, " values; expected ", expected);
    };
    require_size("residuals", problem_.residuals.size(), response_.sampler().size());
    require_size("uncertainties", problem_.uncertainties.size(), response_.sampler().size());
    require_size("prior_uncertainty", problem_.prior_uncertainty.size(), response_.unknowns());
    if (problem_.region_count > 1) require_size("regions", problem_.regions.size(), share_.cells.count);
    for (const auto& [name, values] : {std::pair<const char*, Values>{"prior_uncertainty", problem_.prior_uncertainty},
                                       {"correlation's length", {&problem_.correlation_length, 1}},
                                       {"correlation's time", {&problem_.correlation_time, 1}},
                                       {"offset_uncertainty", {&problem_.offset_uncertainty, 1}},
                                       {"tolerance", {&problem_.tolerance, 1}}}) {
      const auto bad = std::ranges::find_if_not(values, [](double value) { return value >= 0 && value < HUGE_VAL; });
      if (bad != values.end()) fail("the inversion's ", name, " is ", *bad, "; expected 0 or more");
    }
  }

  void choose_observations() {
    for (std::size_t n = 0; n < problem_.residuals.size(); ++n) {
      if (std::isnan(problem_.residuals[n]) || !response_.sampler().is_in_run(n)) continue;
      if (!(problem_.uncertainties[n] > 0))
        fail("observation ", n, " has the uncertainty ", problem_.uncertainties[n], "; expected a positive one");
      used_.push_back(n);
    }
    if (used_.empty()) fail("no observation in the run has a value; expected some for an inversion");
    const auto count = static_cast<double>(used_.size());
    const double vectors =
        std::min(count, static_cast<double>((problem_.max_iterations + 1) * (problem_.region_count + 1)));
    io::require_memory(response_.carriage().ranks_on_node * 8 * vectors * (count + vectors),
                       concat("the inversion's basis, for up to ", problem_.max_iterations, " iterations,"));
  }

  /// By B, in place.
  void spread(std::span<double> fluxes) const {
    const auto scale = [&] {
      for (std::size_t i = 0; i < fluxes.size(); ++i) fluxes[i] *= problem_.prior_uncertainty[i % response_.unknowns()];
    };
    scale();
    for (std::size_t first = 0; problem_.correlation_time > 0 && first < fluxes.size(); first += response_.unknowns())
      correlate_periods(fluxes.subspan(first, response_.unknowns()));
    if (const Carriage& on = response_.carriage(); problem_.correlation_length > 0)
      correlate_cells(on.backend, on.options.launch, globe_of(response_.windows().header()), share_,
                      problem_.correlation_length, fluxes);
    scale();
  }

  /// An exponential correlation is the sum of two running means: over the earlier periods, and over the later ones.
  void correlate_periods(std::span<double> fluxes) const {
    const double kept = std::exp(-static_cast<double>(response_.windows_in(0).count) *
                                 response_.windows().header().duration / problem_.correlation_time);
    const std::size_t cells = share_.cells.count;
    std::vector<double> later(fluxes.size());
    for (std::size_t i = fluxes.size() - cells; i-- > 0;) later[i] = kept * (fluxes[i + cells] + later[i + cells]);
    for (std::size_t i = cells; i < fluxes.size(); ++i) fluxes[i] += kept * fluxes[i - cells];
    std::ranges::transform(fluxes, later, fluxes.begin(), std::plus<>());
  }

  /// B H' v, for vectors that are scaled by the uncertainties.
  Changes explain(Values scaled) {
    const std::size_t sides = scaled.size() / used_.size(), all = response_.sampler().size();
    std::vector<double> weights(sides * all);
    for (std::size_t i = 0; i < scaled.size(); ++i) {
      const std::size_t n = used_[i % used_.size()];
      weights[i / used_.size() * all + n] = scaled[i] / problem_.uncertainties[n];
    }
    auto [fluxes, initial] = response_.sensitivities(sides, weights, problem_.offset_uncertainty > 0);
    spread(fluxes);
    std::vector<double> offsets;
    for (std::size_t first = 0; first < initial.size(); first += initial.size() / sides)
      offsets.push_back(problem_.offset_uncertainty * problem_.offset_uncertainty *
                        share_.total(Values(initial).subspan(first, initial.size() / sides)));
    return {std::move(fluxes), std::move(offsets)};
  }

  /// H, scaled by the uncertainties.
  std::vector<double> predict(const Changes& changes) {
    const std::size_t sides = changes.fluxes.size() / response_.unknowns();
    std::vector<double> initial, scaled;
    for (const double offset : changes.offsets)
      initial.insert(initial.end(), share_.cells.count * response_.windows().header().levels(), offset);
    const std::vector<double> samples = response_.samples(sides, changes.fluxes, initial);
    for (std::size_t first = 0; first < samples.size(); first += response_.sampler().size()) {
      for (const std::size_t n : used_) scaled.push_back(samples[first + n] / problem_.uncertainties[n]);
    }
    return scaled;
  }

  /// In as few runs as the memory allows.
  void in_batches(std::size_t sides, const std::function<void(ItemRange)>& work) const {
    const std::size_t most = response_.most_sides();
    for (std::size_t first = 0; first < sides; first += most) work({first, std::min(most, sides - first)});
  }

  std::vector<double> multiply(std::vector<double> block) {
    in_batches(block.size() / used_.size(), [&](ItemRange sides) {
      const std::span part = std::span(block).subspan(sides.first * used_.size(), sides.count * used_.size());
      std::ranges::transform(part, predict(explain(part)), part.begin(), std::plus<>());
    });
    return block;
  }

  std::vector<double> sides_and_variances_of_totals() {
    std::vector<double> sides, variances;
    in_batches(problem_.region_count, [&](ItemRange regions) {
      Changes changes;
      for (std::size_t region = regions.first; region < regions.end(); ++region)
        std::ranges::copy(weights_of_total(response_, problem_, region), std::back_inserter(changes.fluxes));
      spread(changes.fluxes);
      for (std::size_t n = 0; n < regions.count; ++n)
        variances.push_back(total_in(response_, problem_, regions.first + n,
                                     Values(changes.fluxes).subspan(n * response_.unknowns(), response_.unknowns())));
      std::ranges::copy(predict(changes), std::back_inserter(sides));
    });
    sides.insert(sides.end(), variances.begin(), variances.end());
    return sides;
  }

  Response& response_;
  const FluxProblem& problem_;
  const Share& share_;
  std::vector<std::size_t> used_;
};

}  // namespace

int region_label(double value) {
  constexpr int most = 1000;
  if (std::isnan(value)) return 0;
  if (value < 0 || value > most || value != std::floor(value))
    fail("it holds ", value, "; expected labels from 1 to ", most, ", or 0 for none");
  return static_cast<int>(value);
}

Posterior invert(Response& response, const FluxProblem& problem) { return Inversion(response, problem).run(); }

std::vector<double> region_totals(const Response& response, const FluxProblem& problem, Values fluxes) {
  std::vector<double> totals(problem.region_count);
  for (std::size_t region = 0; region < totals.size(); ++region)
    totals[region] = total_in(response, problem, region, fluxes);
  return totals;
}

}  // namespace geokos::transport
