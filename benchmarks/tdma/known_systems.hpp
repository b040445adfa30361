#pragma once
// Dominant systems with a known solution, made on the spot from each row's place.

#include "geokos/core/compat.hpp"

namespace geokos::driver {

struct KnownSystems {
  std::int64_t rows;
  bool periodic = false;
  bool one_matrix = false;

  /// In [-1, 1), and different for each argument.
  KOKKOS_INLINE_FUNCTION static double noise(std::uint64_t system, std::uint64_t row, std::uint64_t kind) {
    std::uint64_t bits = ((system << 34) + (row << 2) + kind + 1) * 0x9E3779B97F4A7C15U;
    bits = (bits ^ (bits >> 32)) * 0xD6E8FEB86659FD93U;
    return static_cast<std::int32_t>(bits >> 32) * 0x1p-31;
  }

  [[nodiscard]] KOKKOS_INLINE_FUNCTION double lower(std::int64_t system, std::int64_t row) const {
    return row == 0 && !periodic ? 0 : noise(one_matrix ? 0 : system, row, 0);
  }
  [[nodiscard]] KOKKOS_INLINE_FUNCTION double diagonal(std::int64_t system, std::int64_t row) const {
    return 3.5 + noise(one_matrix ? 0 : system, row, 1);
  }
  [[nodiscard]] KOKKOS_INLINE_FUNCTION double upper(std::int64_t system, std::int64_t row) const {
    return row == rows - 1 && !periodic ? 0 : noise(one_matrix ? 0 : system, row, 2);
  }
  [[nodiscard]] KOKKOS_INLINE_FUNCTION static double solution(std::int64_t system, std::int64_t row) {
    return noise(system, row, 3);
  }
  [[nodiscard]] KOKKOS_INLINE_FUNCTION double rhs(std::int64_t system, std::int64_t row) const {
    return lower(system, row) * solution(system, row == 0 ? rows - 1 : row - 1) +
           diagonal(system, row) * solution(system, row) +
           upper(system, row) * solution(system, row == rows - 1 ? 0 : row + 1);
  }
};

}  // namespace geokos::driver
