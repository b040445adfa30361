#pragma once
// Products with the correlation exp(-chord / length) between the cells' centres.

#include "geokos/core/backend.hpp"
#include "geokos/transport/share.hpp"

namespace geokos::transport {

/// Collective. `values` are (column, cell), on the cells of the share. The `length` is in metres.
void correlate_cells(Backend backend, const Launch& launch, const Globe& globe, const Share& share, double length,
                     std::span<double> values);

}  // namespace geokos::transport
