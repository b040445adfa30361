#pragma once

#include "scheme.hpp"

namespace geokos::app {

Scheme rtm_scheme();

}  // namespace geokos::app
