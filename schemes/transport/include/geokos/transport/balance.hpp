#pragma once

#include "geokos/transport/cases.hpp"

namespace geokos::transport {

/// Analysed winds never quite match the analysed change of pressure. This adds to the transfers the least flow that
/// makes them, shared among the levels as their `b` is, and then finds the vertical ones. `change` (level, cell) is
/// that of the air mass, and must sum to zero. On latitudes and longitudes, Kokkos must be running, and FFTW built in.
/// Returns the correction's kinetic norm over that of the transfers: the ratio of their rms speeds.
double balance(const Globe& globe, const Levels& levels, const std::vector<double>& change, Transfers& transfers);

}  // namespace geokos::transport
