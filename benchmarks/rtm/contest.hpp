#pragma once

#include <functional>

#include "geokos/core/backend.hpp"
#include "geokos/driver/bench_result.hpp"

namespace geokos::driver {

struct RtmContest {
  Backend backend;
  Launch launch;
  std::size_t profiles;  ///< for ATMS; the synthetic hyperspectral case has an eighth of them
  Turns turns;
};

BenchResult run_rtm_contest(const RtmContest& contest);

}  // namespace geokos::driver
