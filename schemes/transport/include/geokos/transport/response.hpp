// The linear map from fluxes at the ground to samples, and its adjoint. The target is geokos::transport_runs.
#pragma once

#include "geokos/transport/carrier.hpp"
#include "geokos/transport/sampler.hpp"

namespace geokos::transport {

/// Several *sides* go through a run together, as tracers do. Fluxes are (side, period, cell) in kg m-2 s-1, fields are
/// (side, level, cell) in kg kg-1, and samples are (side, observation). Cells are those of the windows' share, over
/// whose ranks all calls are collective. No tracer is stored: the air goes back with the adjoint.
class Response {
 public:
  /// `cargo` has the one tracer that each side is. A period is a count of windows, and the last may be shorter.
  /// Throws unless the advection is linear. The windows and the sampler must outlive it.
  Response(Windows& windows, Carriage carriage, Cargo cargo, Sampler& sampler, std::size_t period,
           std::vector<double> first_air);

  [[nodiscard]] const Windows& windows() const { return windows_; }
  [[nodiscard]] const Carriage& carriage() const { return carriage_; }
  [[nodiscard]] const Sampler& sampler() const { return sampler_; }
  [[nodiscard]] std::size_t periods() const { return (windows_.header().windows + period_ - 1) / period_; }
  [[nodiscard]] ItemRange windows_in(std::size_t period) const {
    return {period * period_, std::min(period_, windows_.header().windows - period * period_)};
  }
  /// The fluxes of one side.
  [[nodiscard]] std::size_t unknowns() const { return periods() * areas_.size(); }
  /// [m2] Of the share's cells.
  [[nodiscard]] const std::vector<double>& areas() const { return areas_; }
  /// How many sides fit the memory at once.
  [[nodiscard]] std::size_t most_sides() const;
  [[nodiscard]] const CarrierTimes& times() const { return times_; }

  /// Either array may be empty. Samples outside the run are NaN.
  std::vector<double> samples(std::size_t sides, Values fluxes, Values initial);

  /// The change of each side's weighted sum of samples, for each unit of flux and of the initial field.
  struct Sensitivities {
    std::vector<double> fluxes, initial;
  };
  /// The weights of observations outside the run are not used.
  Sensitivities sensitivities(std::size_t sides, Values weights, bool wants_initial);

 private:
  [[nodiscard]] double bytes_of_a_side() const;
  void with_carrier(std::size_t sides, const std::function<void(Carrier&)>& work);

  Windows& windows_;
  Carriage carriage_;
  Cargo cargo_;
  Sampler& sampler_;
  std::size_t period_;
  std::vector<double> areas_, first_air_;
  std::vector<double> last_air_;  ///< empty until a run forward has found it, and the steps
  std::vector<int> steps_;
  CarrierTimes times_;
};

}  // namespace geokos::transport
