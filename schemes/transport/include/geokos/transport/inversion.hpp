// Fluxes from observations; docs/science/transport-inversion.md has the science. The target is geokos::transport_runs.
#pragma once

#include "geokos/transport/response.hpp"

namespace geokos::transport {

/// Arrays of cells hold those of the windows' share.
struct FluxProblem {
  std::vector<double> residuals;          ///< [kg kg-1] observed less the prior's samples; NaN leaves one out
  std::vector<double> uncertainties;      ///< [kg kg-1] of each of those
  std::vector<double> prior_uncertainty;  ///< [kg m-2 s-1] (period, cell)
  double correlation_length = 0;          ///< [m]
  double correlation_time = 0;            ///< [s]
  double offset_uncertainty = 0;          ///< [kg kg-1] of a uniform change of the initial field
  std::vector<int> regions{};             ///< each cell's label, from 1, or 0 for none; may be empty
  std::size_t region_count = 1;           ///< with region 0, which is the globe
  double tolerance = 1e-3;
  std::size_t max_iterations = 200;

  /// For checkpoints: gives what `compute` gives, or has given for this name in an earlier run.
  using Compute = std::function<std::vector<double>()>;
  std::function<std::vector<double>(const std::string& name, const Compute& compute)> remembered =
      [](const std::string& /*name*/, const Compute& compute) { return compute(); };
  std::function<void(std::size_t passes, double residual)> after_pass = [](std::size_t, double) {};
};

/// Throws unless a map's value is a label, or 0 or NaN for none.
int region_label(double value);

/// What an inversion finds.
struct Posterior {
  std::vector<double> flux_change;  ///< [kg m-2 s-1] (period, cell)
  double offset = 0;                ///< [kg kg-1]
  /// [kg] Of each region's total over the run.
  std::vector<double> region_change, region_uncertainty, prior_region_uncertainty;
  std::size_t passes = 0, observations = 0;  ///< the latter are those that it used
  double residual = 0;                       ///< the largest of any side, relative to its right-hand side
  double chi_squared = 0;                    ///< for each observation
};

/// Collective. Throws before it starts, with the size, if the memory does not suffice.
Posterior invert(Response& response, const FluxProblem& problem);

/// Collective. [kg] Each region's total over the run, of fluxes (period, cell).
std::vector<double> region_totals(const Response& response, const FluxProblem& problem, Values fluxes);

}  // namespace geokos::transport
