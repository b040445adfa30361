#pragma once

#include "geokos/core/backend.hpp"
#include "geokos/driver/bench_result.hpp"
#include "geokos/gravity/salt_dome.hpp"

namespace geokos::driver {

struct GravityContest {
  Backend backend;
  Launch launch;
  gravity::SaltDome size;
  Turns turns;
};

/// Times each method's forward product and, beside it, its adjoint. Each pair must pass a dot test.
BenchResult run_gravity_contest(const GravityContest& contest);

}  // namespace geokos::driver
