#pragma once
// The coefficients of hybrid and sigma levels, wherever a file keeps them.

#include "geokos/atmosphere/hybrid_levels.hpp"
#include "geokos/io/cf.hpp"

namespace geokos::io {

/// In the file's order.
struct StoredLevels : atmosphere::HybridLevels {
  std::string names;   ///< "hyai and hybi"
  std::string origin;  ///< of the file that has them
  Dimension dimension;
};

enum class LevelsOf : std::uint8_t { layers, interfaces };

/// The first coefficients that any source has for this many layers or interfaces, by the names that models give them.
std::optional<StoredLevels> find_hybrid_levels(const Sources& sources, LevelsOf what, std::size_t count);

/// Those of the layers of `source` along `layers`, or of their interfaces: by those names, else by the coordinate's
/// `formula_terms` and bounds, else from ECMWF's table if the coordinate counts model levels down to 137.
std::optional<StoredLevels> find_hybrid_levels(const Sources& sources, LevelsOf what, const Source& source,
                                               const Dimension& layers);

}  // namespace geokos::io
