#pragma once
// The table [transport.inversion] as a problem for the library, and its results.

#include "geokos/transport/inversion.hpp"
#include "run.hpp"

namespace geokos::driver {

class FluxInversion {
 public:
  /// Opens its files. All arguments must outlive it.
  FluxInversion(const InversionSettings& settings, const Observations& observations, const Tracer& tracer,
                const io::WindowHeader& run, const Config& config);

  /// Each cell's label.
  [[nodiscard]] const std::vector<int>& regions() const { return regions_; }

  /// Collective. The `plan` is that of the last run, which is to take the correction.
  FluxCorrection solve(const RunPlan& plan, transport::Response& response, Timings& timings);
  [[nodiscard]] bool has_stopped_short() const { return posterior_.residual > settings_.tolerance; }
  /// Collective.
  void write(const TransportResults& results) const;
  void add_to(Report& report) const;

 private:
  void set_prior(const RunPlan& plan, const transport::Response& response, transport::FluxProblem& problem);

  const InversionSettings& settings_;
  const Observations& observations_;
  std::size_t observed_;
  double unit_;
  std::string units_;
  std::vector<std::string> warnings_;
  std::vector<Sector> uncertainty_;
  std::vector<int> regions_;
  std::vector<double> errors_, prior_samples_, prior_totals_, totals_;
  transport::Posterior posterior_;
};

}  // namespace geokos::driver
