#pragma once

#include "scheme.hpp"

namespace geokos::app {

Scheme tdma_scheme();

}  // namespace geokos::app
