#pragma once

#include "bench_result.hpp"
#include "geokos/core/backend.hpp"

namespace geokos::app {

/// Times STREAM's triad, and chains of multiply-adds. With `only_try`, the kernels run on a few values.
MachineLimits measure_limits(Backend backend, int threads, bool only_try);

}  // namespace geokos::app
