#pragma once
// The observations of a run, and what they say of its tracers.

#include "geokos/transport/sampler.hpp"
#include "tracers.hpp"

namespace geokos::driver {

/// Values are in kg kg-1.
struct Observations {
  /// Reads the files. Throws if they are of another gas than the observed tracer.
  Observations(const TransportSettings& settings, const std::vector<Tracer>& tracers, const io::WindowHeader& run,
               const Config& config);

  std::vector<transport::Observation> places;
  std::optional<std::size_t> observed;        ///< the tracer
  std::vector<double> values, uncertainties;  ///< NaN where a file has none; empty without an observed tracer
  std::size_t outside = 0, flagged = 0;
  std::vector<std::string> warnings;

  /// Adds what the soundings' priors give to a tracer's samples.
  void add_prior_parts(std::size_t tracer, std::span<double> samples) const;

 private:
  std::map<std::size_t, std::vector<double>> prior_parts_;  ///< by tracer
};

}  // namespace geokos::driver
