#pragma once

#include <span>

#include "keys.hpp"
#include "scheme.hpp"

namespace geokos::app {

/// What one rank has seen of a run.
struct RtmSummary {
  double failed = 0;
  std::array<double, flag_infos.size()> flagged{};
  std::string failures;  ///< a line for each of the first few
  double coldest = HUGE_VAL, warmest = -HUGE_VAL;

  void add(ItemRange profiles, const rtm::Status* statuses, std::span<const double> brightness_temperatures);

  /// Collective.
  [[nodiscard]] Report report(const std::string& title, const std::string& origin, std::size_t profiles,
                              const Ranks& ranks) const;
};

}  // namespace geokos::app
