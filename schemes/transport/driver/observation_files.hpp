#pragma once
// Observations as their files have them: tables, ObsPack, and the columns of OCO-2 Lite and OpenGHG.

#include "geokos/transport/sampler.hpp"
#include "keys.hpp"

namespace geokos::driver {

/// A number for each observation, in the units of the variable. Without units, they are the observed tracer's.
struct ObservedNumbers {
  io::Variable variable{};
  std::vector<double> values{};  ///< empty if the file has none
};

struct ObservationFile {
  std::string origin;
  std::vector<transport::Observation> places{};
  ObservedNumbers values{}, uncertainties{};
  ObservedNumbers prior_parts{};  ///< of soundings: the sum of weight x (1 - kernel) x prior
  std::string gas{};              ///< in lower case, if the file says
  std::size_t flagged = 0;        ///< the values that the file marks as bad, which are now NaN
  std::vector<std::string> warnings{};
};

/// Times become those of the same date in the run's `calendar`.
ObservationFile read_observations(const std::filesystem::path& path, const std::string& calendar, char decimal_mark);

}  // namespace geokos::driver
