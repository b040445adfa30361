#pragma once
// What is to be solved and what came of it, in plain values: configuration code includes this and none of Kokkos.

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "geokos/core/layout.hpp"

namespace geokos::tdma {

/// What became of a system. A failure spoils no other system.
enum class Status : std::int32_t {  // NOLINT(performance-enum-size): an int to C, Fortran and MPI
  solved = 0,
  pivoted = 1,     ///< solved too, by the slower method with pivoting
  singular = 2,    ///< exactly, or a pivot became zero; the solution is NaN
  not_finite = 3,  ///< a coefficient, the right-hand side or the solution is infinite or NaN; the solution is NaN
  pinned = 4,      ///< singular, and solved without its last row for a last unknown of 0; only with Singular::pin
  uncertain = 5,   ///< there is a solution, but the matrix is so nearly singular that no digit of it is certain
};

/// Those of the statuses 0 to 3.
inline constexpr std::array<std::string_view, 4> status_names{"solved", "solved_with_pivoting", "singular",
                                                              "not_finite"};
inline constexpr std::array all_statuses{Status::solved,     Status::pivoted, Status::singular,
                                         Status::not_finite, Status::pinned,  Status::uncertain};

constexpr std::string_view name(Status status) {
  if (status == Status::pinned) return "pinned";
  return status == Status::uncertain ? "uncertain" : status_names.at(static_cast<std::size_t>(status));
}

/// "is singular", to follow the name of a system that failed.
constexpr std::string_view describe_failure(Status status) {
  return status == Status::singular     ? "is singular"
         : status == Status::not_finite ? "has a coefficient, right-hand side or solution that is not finite"
                                        : "is so nearly singular that no digit of its solution is certain";
}

constexpr bool is_failure(Status status) { return status > Status::pivoted && status != Status::pinned; }

/// If not, the solution is NaN.
constexpr bool has_solution(Status status) { return status != Status::singular && status != Status::not_finite; }

using geokos::Extents;

/// Each method gives the same bits on every back end and launch shape, but the two round differently.
enum class Method : std::uint8_t {
  thomas,  ///< a SIMD lane or a GPU thread per system
  team,    ///< a team of GPU threads per system: for few systems that are long
};
inline constexpr std::array<std::string_view, 2> method_names{"thomas", "team"};

/// What becomes of a matrix that is singular; or that has no shift, and is so nearly singular that no digit is certain.
enum class Singular : std::uint8_t {
  fail,
  pin,  ///< if it is regular without its last row and column, the last unknown is set to 0 and the last row dropped
};
inline constexpr std::array<std::string_view, 2> singular_names{"fail", "pin"};

/// A system along each line of an array. Row i reads  lower[i] x[i-1] + diagonal[i] x[i] + upper[i] x[i+1] = rhs[i].
struct Problem {
  Extents extents;  ///< of the solution
  int axis = 0;     ///< along which the rows lie
  /// If so, lower[0] multiplies x[n-1] and upper[n-1] multiplies x[0]. If not, their values do not matter.
  bool periodic = false;
  Method method = Method::thomas;
  Singular singular = Singular::fail;
  std::size_t fourth_extent = 1;  ///< of a solution with four axes

  bool operator==(const Problem&) const = default;

  [[nodiscard]] constexpr std::size_t extent(int along) const { return along == 3 ? fourth_extent : extents.at(along); }
  [[nodiscard]] constexpr std::size_t rows() const { return extent(axis); }
  /// The extents of the other axes, in their order.
  [[nodiscard]] constexpr Extents system_extents() const {
    return {extent(axis == 0 ? 1 : 0), extent(axis <= 1 ? 2 : 1), extent(axis <= 2 ? 3 : 2)};
  }
  [[nodiscard]] constexpr std::size_t systems() const {
    return system_extents()[0] * system_extents()[1] * system_extents()[2];
  }
};

/// How messages get to MPI.
enum class Staging : std::uint8_t {
  automatic,  ///< straight from the kernels' memory if MPI can read it, else through pinned buffers on the host
  always,     ///< through the buffers in any case
};

/// What one rank sent to the others in a distributed solve.
struct Traffic {
  std::size_t messages = 0;          ///< in its all-to-all exchanges
  std::size_t bytes = 0;             ///< in those messages
  std::size_t gathered_systems = 0;  ///< of all ranks: those that failed the guards and were solved whole on one rank
};

}  // namespace geokos::tdma
