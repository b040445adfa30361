#pragma once

#include <functional>

#include "geokos/core/backend.hpp"
#include "geokos/driver/bench_result.hpp"
#include "geokos/transport/cases.hpp"

namespace geokos::driver {

/// A quarter of an hour of DCMIP's flow on the cube, early on its second day.
struct TransportTrial {
  transport::Globe globe;
  transport::Levels levels;
  std::vector<double> air_mass, ratios;
  transport::Transfers transfers;

  TransportTrial(int resolution, std::size_t level_count);
};

/// Steps beside STREAM's triad, and beside one tracer at a time.
void run_transport_contest(const TransportTrial& trial, Backend backend, const Launch& launch, const Turns& turns,
                           BenchResult& result);

}  // namespace geokos::driver
