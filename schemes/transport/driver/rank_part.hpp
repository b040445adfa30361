#pragma once
// What one rank carries: some of the tracers, or some of the cells.

#include "keys.hpp"

namespace geokos::driver {

struct RankPart {
  Ranks ranks;  ///< all of the run
  Share share;
  ItemRange tracers;

  /// Those that have other tracers than this one.
  [[nodiscard]] Ranks splitting_tracers() const { return share.is_whole() ? ranks : Ranks(); }
  /// Whether it stores its cells of what is no one tracer's.
  [[nodiscard]] bool stores_air() const { return splitting_tracers().is_first(); }
};

/// All that a run has to remember, besides its air and tracers.
struct Budgets {
  std::size_t windows = 0;  ///< that are done
  double steps = 0;
  double drift = 0;  ///< the most that the carried air has been off the file's, relative to that
  std::vector<double> emitted{}, decayed{};  ///< [kg] so far, of each of this rank's tracers
  std::vector<double> samples{};             ///< (tracer, observation) so far, of the observations in this rank's cells
  /// For means, over the windows since the snapshot before: the sums of the air's mass, and of each tracer's.
  std::vector<std::vector<double>> sums{};
};

}  // namespace geokos::driver
