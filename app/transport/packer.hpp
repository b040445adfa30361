#pragma once
// Meteorology, or a test case, into a window file.

#include "keys.hpp"
#include "meteorology.hpp"
#include "reports.hpp"

namespace geokos::app {

struct PackSettings {
  FlowSettings flow;
  MeteorologyKeys meteorology;
  bool single_precision;
  std::optional<std::string> start, air;
  std::optional<Config::Names> physics;
  std::filesystem::path continues, output;
  double largest_correction;
  std::optional<transport::Globe> target;  ///< of files, if it is not their own grid
  std::optional<std::vector<double>> interfaces;

  explicit PackSettings(Config& config);
};

/// Kokkos must be running.
PackRecord pack(const PackSettings& settings, const Config& config);

}  // namespace geokos::app
