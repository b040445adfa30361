#pragma once
// Systems on the host, and how to judge their solutions without solving them.

#include <gtest/gtest.h>

#include <random>
#include <vector>

#include "geokos/core/batch_plan.hpp"
#include "geokos/tdma/problem.hpp"

namespace geokos::test {

using Random = std::mt19937;

/// From `lowest` to `highest`, both included.
std::size_t pick(Random& random, std::size_t lowest, std::size_t highest);

enum class Kind : std::uint8_t {
  dominant,      ///< must take the fast path
  needs_pivots,  ///< regular and well conditioned, with zeros on its diagonal
  singular,      ///< a row of zeros
  laplacian,     ///< singular too, but rounding hides that: its rows add up to zero
  not_finite,    ///< NaN or infinity in one place
};

struct Case {
  std::array<std::size_t, 2> systems;  ///< along the two other axes; the first runs fastest
  std::size_t rows;
  bool periodic;
  std::array<std::vector<double>, 4> arrays{};  ///< lower, diagonal, upper and rhs, each (system, row) in C order
  std::vector<Kind> kinds{};

  [[nodiscard]] std::size_t count() const { return systems[0] * systems[1]; }
  [[nodiscard]] Case with_rows(ItemRange kept) const;
  /// With each system's matrix replaced by that of the first along these axes.
  [[nodiscard]] Case sharing(std::array<bool, 2> axes) const;
};

/// All values are exact in single precision. Unused corners hold NaN. One system in `1 / troubled` is not dominant.
Case random_case(Random& random, std::array<std::size_t, 2> systems, std::size_t rows, bool periodic,
                 double troubled = 0.2);

struct Result {
  std::vector<double> solution;  ///< (system, row) in C order
  std::vector<tdma::Status> status;
  tdma::Traffic traffic{};
};

/// Each status must suit its kind. Failed systems must hold NaN, and the others have residuals of a few roundings.
::testing::AssertionResult is_right(const Case& given, const Result& found, double unit_roundoff);
::testing::AssertionResult same_bits(const Result& found, const Result& expected);

}  // namespace geokos::test
