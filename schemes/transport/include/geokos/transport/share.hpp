// One rank's cells, and what it needs of the others'. The target is geokos::transport_runs.
#pragma once

#include "geokos/core/ranks.hpp"
#include "geokos/transport/air.hpp"

namespace geokos::transport {

/// Sums run through the cells in their order, so that no result depends on the ranks. Arrays are (row, cell).
struct Share {
  /// The `ranks` split the cells. Throws if they are too many.
  explicit Share(const Globe& globe, const Ranks& splitting = {})
      : ranks(splitting), cells(globe.share(ranks.rank(), ranks.size())), all_cells(globe.cells()) {}

  Ranks ranks;
  ItemRange cells;
  std::size_t all_cells;

  [[nodiscard]] bool is_whole() const { return ranks.size() == 1; }
  /// This rank's part of an array on all cells.
  [[nodiscard]] std::vector<double> own(Values all) const;
  /// Collective: the reverse.
  [[nodiscard]] std::vector<double> whole(Values own) const;
  /// Collective: the sum over all cells, as total_of gives it.
  [[nodiscard]] double total(Values own) const;
  /// Collective: a plain sum in extended precision, which the budgets have always had.
  [[nodiscard]] double extended_total(Values own, double factor = 1) const;
};

}  // namespace geokos::transport
