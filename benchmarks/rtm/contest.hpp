#pragma once

#include <functional>

#include "bench_result.hpp"
#include "geokos/core/backend.hpp"

namespace geokos::app {

struct RtmContest {
  Backend backend;
  Launch launch;
  std::size_t profiles;  ///< for ATMS; the synthetic hyperspectral case has an eighth of them
  int repeats;
  std::function<void()> checkpoint;
};

BenchResult run_rtm_contest(const RtmContest& contest);

}  // namespace geokos::app
