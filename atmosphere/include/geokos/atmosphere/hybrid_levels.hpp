#pragma once

#include <algorithm>
#include <optional>
#include <vector>

namespace geokos::atmosphere {

/// Layers or interfaces whose pressures are a + b * surface pressure.
struct HybridLevels {
  std::vector<double> a, b;  ///< [Pa], [1]

  [[nodiscard]] bool starts_at_ground() const { return b.front() > b.back(); }
  void turn_over() {
    std::ranges::reverse(a);
    std::ranges::reverse(b);
  }
};

/// The interfaces, from the top, of a model whose files often lack them: ECMWF's 137 or 60 layers, GEOS's 72 or
/// GEOS-Chem's 47. There are none for another count.
std::optional<HybridLevels> published_levels(std::size_t layers);

}  // namespace geokos::atmosphere
