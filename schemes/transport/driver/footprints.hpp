#pragma once
// Each observation's sensitivity to the fluxes and to the initial field.

#include "geokos/transport/response.hpp"
#include "results.hpp"

namespace geokos::driver {

/// Collective. The observations go back through the run in batches that fit the memory.
void write_footprints(transport::Response& response, const TransportResults& results, double unit);

}  // namespace geokos::driver
