#pragma once

#include "geokos/c/call.hpp"
#include "geokos/zm/params.hpp"

namespace geokos::c {

/// ZM's parameters from a caller's arguments.
zm::Params read_zm_params(Arguments& arguments);

}  // namespace geokos::c
