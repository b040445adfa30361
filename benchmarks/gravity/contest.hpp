#pragma once

#include "bench_result.hpp"
#include "geokos/core/backend.hpp"
#include "salt_dome.hpp"

namespace geokos::app {

struct GravityContest {
  Backend backend;
  Launch launch;
  SaltDome size;
  int repeats;
  void (*checkpoint)();  ///< called between launches; may throw
};

/// Times each method's forward product and, beside it, its adjoint. Each pair must pass a dot test.
BenchResult run_gravity_contest(const GravityContest& contest);

}  // namespace geokos::app
