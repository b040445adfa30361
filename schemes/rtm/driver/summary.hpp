#pragma once

#include "keys.hpp"

namespace geokos::driver {

/// What one rank has seen of a run.
struct RtmSummary {
  std::array<double, flag_infos.size()> flagged{};
  Failures failures;
  double coldest = HUGE_VAL, warmest = -HUGE_VAL;
  double observations = 0, largest_departure = 0;
  double retrieved = 0, most_steps = 0, not_converged = 0;

  void add(ItemRange profiles, const BatchLayout& layout, const std::byte* output);

  /// Collective.
  [[nodiscard]] Report report(const std::string& title, const std::string& origin, std::size_t profiles,
                              const Ranks& ranks) const;

 private:
  void report_observations(const std::string& origin, const Ranks& ranks, Report& report) const;
};

}  // namespace geokos::driver
