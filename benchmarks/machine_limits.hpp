#pragma once

#include "geokos/core/backend.hpp"
#include "geokos/driver/bench_result.hpp"

namespace geokos::driver {

/// Times STREAM's triad, and chains of multiply-adds. With `only_try`, the kernels run on a few values.
MachineLimits measure_limits(Backend backend, int threads, bool only_try);

}  // namespace geokos::driver
