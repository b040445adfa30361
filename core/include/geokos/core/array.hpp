#pragma once

#include <type_traits>

#include "geokos/core/compat.hpp"
#include "geokos/core/layout.hpp"

namespace geokos {

/// Borrowed memory that `Exec` can access, with up to four axes. Only its own elements are read or written, so it may
/// be the interior of a larger array. A Kokkos::View of any layout converts to it.
template <class Value, class Exec>
class Array {
 public:
  Array() = default;
  Array(Value* data, int rank, const Extents& extents, const Strides& strides)
      : layout_{data, rank, extents, strides} {}
  /// With four axes.
  Array(Value* data, const Extents& extents, const Strides& strides, std::size_t fourth_extent,
        std::ptrdiff_t fourth_stride)
      : layout_{data, 4, extents, strides, fourth_extent, fourth_stride} {}

  template <class Data, class... Properties>
  Array(const Kokkos::View<Data, Properties...>& view)  // NOLINT(google-explicit-constructor)
      : Array(view.data(), Kokkos::View<Data, Properties...>::rank, {view.extent(0), view.extent(1), view.extent(2)},
              {}) {
    using View = Kokkos::View<Data, Properties...>;
    static_assert(View::rank >= 1 && View::rank <= 4, "a View must have one to four axes");
    static_assert(Kokkos::SpaceAccessibility<Exec, typename View::memory_space>::accessible,
                  "a View must be in memory that the plan's execution space can access");
    for (int axis = 0; axis < layout_.rank; ++axis)
      (axis == 3 ? layout_.fourth_stride : layout_.strides[axis]) = static_cast<std::ptrdiff_t>(view.stride(axis));
    layout_.fourth_extent = view.extent(3);
  }

  /// From an array of mutable values.
  template <class Mutable>
    requires std::is_same_v<const Mutable, Value>
  Array(const Array<Mutable, Exec>& other) : layout_(other.layout()) {}  // NOLINT(google-explicit-constructor)

  [[nodiscard]] const Layout& layout() const { return layout_; }

 private:
  Layout layout_;
};

/// An Array as a kernel sees it; `data` is null if it was left out.
template <class Value>
struct Strided {
  Value* data = nullptr;
  std::ptrdiff_t strides[3]{};

  KOKKOS_FORCEINLINE_FUNCTION explicit operator bool() const { return data != nullptr; }
  KOKKOS_FORCEINLINE_FUNCTION Value& operator()(std::ptrdiff_t i, std::ptrdiff_t j = 0, std::ptrdiff_t k = 0) const {
    return data[i * strides[0] + j * strides[1] + k * strides[2]];
  }
};

}  // namespace geokos
