#pragma once
// The parts of `check`, which a reader applies as it goes, so that it can say where a fault is. Each returns what is
// wrong, or nothing.

#include "predictor_tables.hpp"

namespace geokos::rtm {

inline constexpr std::size_t most_levels = 2000, most_channels = 1'000'000;
inline constexpr double missing_value = 1e30;  ///< and above; files write 0.9E+38

std::string fault_of_version(double predictors);
/// `earlier` are the gases listed before it.
std::string fault_of_gas(int predictors, Gas gas, const std::vector<GasCoefficients>& earlier);
std::string fault_of_counts(int predictors, Gas gas, double listed, double coefficients, double corrections);
std::string fault_of_channel(const Channel& channel);
std::string fault_of_constants(const Coefficients& all);

inline Polarisation polarisation_of_rttov(double code) {
  return code >= 0 && code <= 4 ? static_cast<Polarisation>(static_cast<int>(code)) : Polarisation::unknown;
}

/// Whether the gas has a profile of its own.
inline bool has_amount(Gas gas) { return gas != Gas::mixed && gas != Gas::continuum; }

}  // namespace geokos::rtm
