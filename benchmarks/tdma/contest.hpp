#pragma once

#include "geokos/core/backend.hpp"
#include "geokos/driver/bench_result.hpp"

namespace geokos::driver {

struct ContestOptions {
  Backend backend;
  Launch launch;
  int systems;
  Turns turns;
};

/// Times tridiagonal solves of this many rows beside their peers and the bandwidth floor, and adds the rows to
/// `result`. Every solver's answer is checked.
void run_tdma_contest(const ContestOptions& options, int rows, BenchResult& result);

}  // namespace geokos::driver
