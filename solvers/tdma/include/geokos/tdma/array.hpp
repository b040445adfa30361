#pragma once

#include <type_traits>

#include "geokos/core/compat.hpp"
#include "geokos/tdma/problem.hpp"

namespace geokos::tdma {

/// In elements.
using Strides = std::array<std::ptrdiff_t, 3>;

/// Where the elements of an array lie, whatever their type.
struct Layout {
  const void* data = nullptr;
  int rank = 0;
  Extents extents;
  Strides strides{};
};

/// Borrowed memory that `Exec` can access, with up to three axes. Only its own elements are read or written, so it may
/// be the interior of a larger array. A Kokkos::View of any layout converts to it.
template <class Value, class Exec>
class Array {
 public:
  Array() = default;
  Array(Value* data, int rank, const Extents& extents, const Strides& strides)
      : layout_{data, rank, extents, strides} {}

  template <class Data, class... Properties>
  Array(const Kokkos::View<Data, Properties...>& view)  // NOLINT(google-explicit-constructor)
      : Array(view.data(), Kokkos::View<Data, Properties...>::rank, {view.extent(0), view.extent(1), view.extent(2)},
              {}) {
    using View = Kokkos::View<Data, Properties...>;
    static_assert(View::rank >= 1 && View::rank <= 3, "a View must have one, two or three axes");
    static_assert(Kokkos::SpaceAccessibility<Exec, typename View::memory_space>::accessible,
                  "a View must be in memory that the plan's execution space can access");
    for (int axis = 0; axis < layout_.rank; ++axis)
      layout_.strides[axis] = static_cast<std::ptrdiff_t>(view.stride(axis));
  }

  /// From an array of mutable values.
  template <class Mutable>
    requires std::is_same_v<const Mutable, Value>
  Array(const Array<Mutable, Exec>& other) : layout_(other.layout()) {}  // NOLINT(google-explicit-constructor)

  [[nodiscard]] const Layout& layout() const { return layout_; }

 private:
  Layout layout_;
};

/// Each has the solution's extents, or 1 along any axis over which it is shared. One of rank 1 lies along the rows.
template <class Exec, class Real = double>
struct Matrix {
  Array<const Real, Exec> lower, diagonal, upper;
};

}  // namespace geokos::tdma
