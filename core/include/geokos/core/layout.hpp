#pragma once
// The shape of a strided array, in plain values.

#include <array>
#include <cstddef>

namespace geokos {

/// The sizes of up to three axes; those left out are 1.
struct Extents : std::array<std::size_t, 3> {
  constexpr Extents(std::size_t first = 0, std::size_t second = 1, std::size_t third = 1)  // NOLINT: implicit
      : array{first, second, third} {}
};

/// In elements.
using Strides = std::array<std::ptrdiff_t, 3>;

/// Where the elements of an array lie, whatever their type.
struct Layout {
  const void* data = nullptr;
  int rank = 0;
  Extents extents;
  Strides strides{};
  /// Only the solvers take a fourth axis.
  std::size_t fourth_extent = 1;
  std::ptrdiff_t fourth_stride = 0;

  [[nodiscard]] constexpr std::size_t extent(int axis) const { return axis == 3 ? fourth_extent : extents.at(axis); }
  [[nodiscard]] constexpr std::ptrdiff_t stride(int axis) const { return axis == 3 ? fourth_stride : strides.at(axis); }
};

}  // namespace geokos
