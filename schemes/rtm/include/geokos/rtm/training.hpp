#pragma once
// Coefficients with predictors 7 from line-by-line transmittances. These take and give host arrays; they allocate, and
// wait for `exec`.

#include <functional>

#include "geokos/rtm/coefficients.hpp"
#include "geokos/rtm/microwave.hpp"

namespace geokos::rtm {

/// Transmittances from each level to space, along plane-parallel paths, averaged over each channel.
struct TrainingSet {
  Coefficients instrument;  ///< its name, sensor, height and channels; the rest is ignored
  Atmospheres atmospheres;  ///< all on the same levels
  std::vector<double> secants;
  /// Each is (profile, secant, channel, level): of the mixed gases; with water vapour; and with ozone too, if there is
  /// any.
  std::vector<std::vector<double>> transmittances;
};

/// [K] For each channel, on profiles that took no part in the fit.
struct Misfit {
  std::size_t profiles = 0;
  std::vector<double> bias{}, rms{}, largest{};
};

/// Coefficients, with their errors on profiles that the training did not use.
struct Trained {
  Coefficients coefficients;
  Misfit held_out;
};

/// How many profiles a training takes, and how many of them it holds out.
struct TrainingOptions {
  std::size_t profiles = 300;  ///< that are generated, for passbands
  std::uint64_t seed = 1;
  double held_out_share = 0.2;  ///< of a set's profiles; or as many more are generated
  Launch launch{};
  std::function<void()> checkpoint = [] {};  ///< called between launches; may throw to stop the work
};

/// Held-out profiles have surfaces, levels, angles and emissivities of their own, and are judged line by line.
template <class Exec>
Trained train(const Exec& exec, std::span<const Passband> passbands, const TrainingOptions& options = {});

/// Held-out profiles are judged over a black surface, by the radiances that true and fitted transmittances give.
template <class Exec>
Trained train(const Exec& exec, const TrainingSet& set, const TrainingOptions& options = {});

}  // namespace geokos::rtm
