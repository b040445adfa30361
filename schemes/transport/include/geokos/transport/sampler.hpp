// Observations as weighted sums of a run's cells and steps. The target is geokos::transport_runs.
#pragma once

#include <cmath>
#include <map>
#include <unordered_map>

#include "geokos/transport/held_state.hpp"
#include "geokos/transport/windows.hpp"

namespace geokos::transport {

/// A point, or a sounding if it has `pressures`. A point with neither a pressure nor a height is in the lowest layer.
struct Observation {
  double time = 0;                     ///< [s since 1970] in the run's calendar
  double latitude = 0, longitude = 0;  ///< [degrees]
  double duration = 0;                 ///< [s] of a mean that is centred on the time
  double pressure = NAN;               ///< [Pa]
  double height = NAN;                 ///< [m] above the model's ground
  std::vector<double> pressures{};     ///< [Pa] of a sounding's levels, the largest of which is its surface
  std::vector<double> weights{};       ///< of the model's value at each: the pressure weight times the kernel

  /// Throws unless its numbers are possible.
  void check() const;
};

/// A sample is the mean of the cell that holds the place, and is linear in time between the ends of steps.
/// Each rank samples the observations in its own cells.
class Sampler {
 public:
  /// Both must outlive it, and the windows must keep their share.
  Sampler(const Windows& windows, std::span<const Observation> observations);

  [[nodiscard]] std::size_t size() const { return observations_.size(); }
  [[nodiscard]] bool is_in_run(std::size_t n) const { return is_within(observations_[n], windows_.header()); }
  static bool is_within(const Observation& observation, const io::WindowHeader& run);
  [[nodiscard]] bool is_own(std::size_t n) const { return cells_[n] < windows_.share().cells.count; }
  /// The windows that an observation in the run needs.
  [[nodiscard]] ItemRange windows_of(std::size_t n) const;

  /// The end of one step.
  struct Moment {
    std::size_t window;
    int done, steps;
  };
  /// Adds the state's part to the `samples` (tracer, observation).
  void sample(const Moment& moment, HeldState& state, std::span<double> samples);
  /// Its adjoint, for `weights` (tracer, observation).
  void force(const Moment& moment, HeldState& state, Values weights);
  /// Collective. Completes the samples with those of the other ranks, and with NaN outside the run.
  void finish(std::span<double> samples) const;

 private:
  /// What one cell adds to a sample, for each unit of its mixing ratio.
  struct Term {
    std::size_t observation, index;
    double weight, air;
  };
  class Column;

  std::vector<Term> terms_at(const Moment& moment, HeldState& state);
  [[nodiscard]] double time_weight(const Observation& observation, const Moment& moment) const;

  const Windows& windows_;
  std::span<const Observation> observations_;
  Air columns_;
  std::vector<std::size_t> cells_;  ///< counted from this rank's first
  std::unordered_map<std::size_t, std::vector<std::size_t>> by_window_;
  /// The layer that a point had when a step first ended. The air of a run back is rounded otherwise, and may not
  /// choose.
  std::map<std::tuple<std::size_t, std::size_t, int>, std::size_t> layers_;
};

}  // namespace geokos::transport
