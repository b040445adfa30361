#pragma once
// Arrays as the kernels see them: (system, row, plane), where a pack's lanes are neighbouring systems of one plane.

#include <cstddef>

#include "elimination.hpp"
#include "geokos/tdma/problem.hpp"

namespace geokos::tdma {

using Index = std::ptrdiff_t;

KOKKOS_INLINE_FUNCTION constexpr Index divide_up(Index count, Index size) { return (count + size - 1) / size; }
KOKKOS_INLINE_FUNCTION constexpr Index smaller(Index a, Index b) { return a < b ? a : b; }

/// Neighbouring systems of one plane: a single one, the lanes of a pack, or a block of packs.
struct Group {
  Index system, plane;
  int count = 1;
};

struct Batch {
  Index systems;  ///< in each plane
  Index planes;
  int rows;
  bool reduced = false;  ///< as in Place
  double error = 0;      ///< likewise

  [[nodiscard]] KOKKOS_INLINE_FUNCTION Index size() const { return systems * planes; }
  /// One system, counted through all planes.
  [[nodiscard]] KOKKOS_INLINE_FUNCTION Group operator[](Index index) const {
    return {index % systems, index / systems};
  }
  [[nodiscard]] GEOKOS_INLINE Place place(int row) const { return {row == 0, row == rows - 1, reduced, row, error}; }
};

struct LineStrides {
  Index system, row, plane;

  [[nodiscard]] GEOKOS_INLINE Index offset(const Group& group, int i = 0) const {
    return group.system * system + i * row + group.plane * plane;
  }
};

template <class Value>
struct Lines {
  Value* data;
  LineStrides stride;

  [[nodiscard]] GEOKOS_INLINE Value* at(const Group& group, int row = 0) const {
    return data + stride.offset(group, row);
  }
  [[nodiscard]] GEOKOS_INLINE Lines<const Value> read_only() const { return {data, stride}; }
};

/// An element's address as an integer, because a prefetch may aim beyond the array.
template <class Value>
GEOKOS_INLINE std::uintptr_t address_of(const Lines<Value>& array, const Group& group, int row) {
  return reinterpret_cast<std::uintptr_t>(array.data) + array.stride.offset(group, row) * sizeof(Value);
}

/// The value type of the `cpu` shape: a cache line of systems.
template <class Real>
using LinePack = Pack<Real, 64 / sizeof(Real)>;

template <class T>
inline constexpr std::uint64_t all_lanes = (std::uint64_t{1} << T::size) - 1;

/// Lanes beyond `count` repeat the last, so that they behave as it does.
template <class T>
GEOKOS_INLINE T load_lanes(const typename T::Real* first, Index stride, int count) {
  if (T::size == 1 || (stride == 1 && count == T::size)) return T::load(first);
  if (stride == 0) return T::broadcast(*first);
  T values;
  if (count == T::size) {
    constexpr int lanes = T::Register::lanes;
    GEOKOS_UNROLL for (int r = 0; r < T::registers; ++r) values.values[r] =
        T::Register::gather(first + r * lanes * stride, stride, lanes - 1);
    return values;
  }
  for (int lane = 0; lane < T::size; ++lane) values.set(lane, first[smaller(lane, count - 1) * stride]);
  return values;
}

/// Bit i of `lanes` tells whether lane i is stored.
template <class T>
GEOKOS_INLINE void store_lanes(const T& values, typename T::Real* first, Index stride, std::uint64_t lanes) {
  if ((T::size == 1 || stride == 1) && lanes == all_lanes<T>) return values.store(first);
  if (lanes == all_lanes<T>) {
    GEOKOS_UNROLL for (int lane = 0; lane < T::size; ++lane) first[lane * stride] = values[lane];
    return;
  }
  for (int lane = 0; lane < T::size; ++lane) {
    if (((lanes >> lane) & 1U) != 0) first[lane * stride] = values[lane];
  }
}

GEOKOS_INLINE std::uint64_t lanes_of(const Group& group) { return (std::uint64_t{1} << group.count) - 1; }

/// The arrays of one solve beside its matrix.
template <class Real>
struct Unknowns {
  Batch batch;
  Lines<const Real> rhs;
  Lines<Real> solution;
  Lines<Status> status;
  bool periodic;
  bool pins = false;
  Lines<Real> residual{};  ///< null if it is not wanted
  Index to_imaginary = 0;  ///< from a real part, in all three arrays; 0 if they are real

  [[nodiscard]] GEOKOS_INLINE int parts() const { return to_imaginary == 0 ? 1 : 2; }

  GEOKOS_INLINE void spoil(const Group& system) const {
    for (int part = 0; part < parts(); ++part) {
      for (int i = 0; i < batch.rows; ++i) solution.at(system, i)[part * to_imaginary] = NAN;
    }
  }
};

/// Adding this changes no bit.
inline constexpr double no_shift = -0.0;

template <class Real>
struct Coefficients {
  Lines<const Real> lower, diagonal, upper;
  Lines<const Real> shift{};  ///< null if there is none
  bool holds_shift = false;   ///< whether the diagonals have had one added

  [[nodiscard]] GEOKOS_INLINE bool is_shifted(const Group& system) const {
    return holds_shift || (shift.data != nullptr && *shift.at(system) != 0);
  }

  [[nodiscard]] GEOKOS_INLINE Row<ScalarPack<Real>> row(const Group& system, int i) const {
    using T = ScalarPack<Real>;
    const T added = shift.data == nullptr ? T(no_shift) : T::load(shift.at(system));
    return {T::load(lower.at(system, i)), T::load(diagonal.at(system, i)) + added, T::load(upper.at(system, i))};
  }
};

/// All the arrays of one solve.
template <class Real>
struct Systems : Unknowns<Real> {
  Coefficients<Real> matrix;
  LineStrides number{};  ///< each system's place among all, the same on every rank however its arrays are laid out

  /// With the real part of the right-hand side.
  [[nodiscard]] GEOKOS_INLINE Equation<ScalarPack<Real>> equation(const Group& system, int i) const {
    return {matrix.row(system, i), ScalarPack<Real>::load(this->rhs.at(system, i))};
  }
};

/// The fast path leaves these for `resolve`: a system that is to be solved with pivoting, and one whose solution
/// overflowed after it had replaced the right-hand side.
inline constexpr Status flagged = Status::pivoted;
inline constexpr Status overflowed = Status::not_finite;

template <class Mask>
GEOKOS_INLINE void store_status(const Lines<Status>& status, const Group& group, std::uint64_t accepted,
                                const Mask& finite) {
  const std::uint64_t solved = accepted & finite.bitset();
  Status* const first = status.at(group);
  const Index stride = status.stride.system;
  for (int lane = 0; lane < group.count; ++lane) first[lane * stride] = Status::solved;
  for (int lane = 0; lane < group.count && solved != lanes_of(group); ++lane) {
    if (((solved >> lane) & 1U) == 0) first[lane * stride] = ((accepted >> lane) & 1U) != 0 ? overflowed : flagged;
  }
}

}  // namespace geokos::tdma
