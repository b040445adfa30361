#pragma once

#include "geokos/core/array.hpp"
#include "geokos/tdma/problem.hpp"

namespace geokos::tdma {

using geokos::Array;
using geokos::Layout;
using geokos::Strides;

/// Each has the solution's extents, or 1 along any axis over which it is shared. One of rank 1 lies along the rows.
template <class Exec, class Real = double>
struct Matrix {
  Array<const Real, Exec> lower, diagonal, upper;
};

}  // namespace geokos::tdma
