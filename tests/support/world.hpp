#pragma once

#include "geokos/core/ranks.hpp"

namespace geokos::test {

/// All ranks that the test program was started on.
const Ranks& world();

}  // namespace geokos::test
