#pragma once

#include "scheme.hpp"

namespace geokos::app {

BenchResult bench_zm(const BenchOptions& options);

}  // namespace geokos::app
