#pragma once
// Judges a method by the direct sum at a sample of stations.

#include "geokos/gravity/request.hpp"

namespace geokos::gravity {

using Columns = std::vector<std::vector<double>>;  ///< for each component, a value at each station

/// The stations where errors are likeliest (the lowest, the outermost, those of extreme values), and then an even
/// spread, up to `count`.
std::vector<std::size_t> sample_stations(std::span<const Point> stations, const Columns& fields, std::size_t count);

/// The components asked for, and then the rest of their groups, which set the scale of one that vanishes by symmetry.
Components with_whole_groups(const Components& components);

/// Collective: the largest error over the largest value of its group. Infinite if a NaN is misplaced.
double largest_error(const Components& exact_components, const Columns& exact, const std::vector<std::size_t>& sample,
                     const Columns& fields, const Sharing& sharing);

}  // namespace geokos::gravity
