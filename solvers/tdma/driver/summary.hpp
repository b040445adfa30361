#pragma once

#include <span>

#include "geokos/tdma/problem.hpp"
#include "systems.hpp"

namespace geokos::driver {

/// What one rank has seen of a run.
struct TdmaSummary {
  std::array<double, static_cast<std::size_t>(tdma::all_statuses.back()) + 1> counts{};  ///< of each status
  Failures failures;
  double largest_unknown = 0;
  double beyond_single = 0;  ///< inputs that single precision turned into infinity, zero or a subnormal
  tdma::Traffic traffic;
  std::string advice;

  void add_statuses(ItemRange systems, const tdma::Status* statuses);
  void add_unknowns(std::span<const double> unknowns);

  /// Collective.
  [[nodiscard]] Report report(const SystemsInput& input, const Ranks& ranks, const std::string& title) const;
};

}  // namespace geokos::driver
