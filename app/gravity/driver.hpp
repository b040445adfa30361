#pragma once

#include "scheme.hpp"

namespace geokos::app {

Scheme gravity_scheme();

}  // namespace geokos::app
