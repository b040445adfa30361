#pragma once
// The host's part of training.

#include "geokos/rtm/training.hpp"

namespace geokos::rtm {

void check(const TrainingSet& set);

/// The profiles to fit, and an evenly spread share of them that is held out.
std::pair<TrainingSet, TrainingSet> hold_out(const TrainingSet& set, double share);

/// Coefficients that are all 0, with the set's levels, reference profile and limits.
Coefficients blank_coefficients(const TrainingSet& set);

/// [K] (profile, secant, channel), over a black surface at the last level's temperature.
std::vector<double> black_surface_temperatures(const TrainingSet& set, const std::vector<double>& transmittances);

/// Each channel's errors of `fitted` against `truth`. In both arrays, channels vary fastest.
Misfit compare(const std::vector<double>& fitted, const std::vector<double>& truth, std::size_t channels,
               std::size_t profiles);

}  // namespace geokos::rtm
