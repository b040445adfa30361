#pragma once

#include <Kokkos_Complex.hpp>

#include "geokos/core/array.hpp"
#include "geokos/tdma/problem.hpp"

namespace geokos::tdma {

using geokos::Array;
using geokos::Layout;
using geokos::Strides;

/// A coefficient has the solution's extents, or 1 along any axis over which it is shared. With fewer axes it has the
/// rows alone, or else the first axes, or else the last, whichever fits first. As in LAPACK, `lower` and `upper` may
/// leave out their unused corner, unless the systems are periodic or cut across ranks.
template <class Exec, class Real = double>
struct Matrix {
  Array<const Real, Exec> lower, diagonal, upper;
  /// Optional: a number for each system, which is added to its diagonal. It has the axes of the systems, with 1 along
  /// any axis that shares it.
  Array<const Real, Exec> shift{};
};

/// The arrays of a solve beside its matrix, for code that learns their type as it runs.
struct Sides {
  Layout rhs, solution, status, residual{};
  bool are_complex = false;
};

}  // namespace geokos::tdma
