#pragma once

#include "scheme.hpp"

namespace geokos::app {

Scheme zm_scheme();

}  // namespace geokos::app
