#pragma once

#include <span>

#include "keys.hpp"

namespace geokos::driver {

/// What one rank has seen of a run.
struct RtmSummary {
  std::array<double, flag_infos.size()> flagged{};
  Failures failures;
  double coldest = HUGE_VAL, warmest = -HUGE_VAL;

  void add(ItemRange profiles, const rtm::Status* statuses, std::span<const double> brightness_temperatures);

  /// Collective.
  [[nodiscard]] Report report(const std::string& title, const std::string& origin, std::size_t profiles,
                              const Ranks& ranks) const;
};

}  // namespace geokos::driver
