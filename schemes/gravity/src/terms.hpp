#pragma once
// The terms that every method sums. U is the integral of 1/r over a cell, and the terms are U and its first and second
// derivatives. The potential is G Σ density x U, and the other fields are such weighted sums of U's derivatives.

#include <Kokkos_Array.hpp>

#include "geokos/core/tasks.hpp"

namespace geokos::gravity {

template <class T>
using Vector = Kokkos::Array<T, 3>;  ///< east, north, up
template <class T>
using Box = Kokkos::Array<T, 6>;  ///< the low and the high bound on each axis

/// The packs of the `cpu` shape. A prism's formula has enough independent work that wider ones would only spill.
using Lanes = Pack<double, 8>;

GEOKOS_INLINE constexpr int next_axis(int axis) { return (axis + 1) % 3; }
GEOKOS_INLINE constexpr int last_axis(int axis) { return (axis + 2) % 3; }

/// U and its derivatives with respect to the station's position.
namespace term {
inline constexpr int count = 10;
GEOKOS_INLINE constexpr int potential() { return 0; }
GEOKOS_INLINE constexpr int gradient(int axis) { return 1 + axis; }
GEOKOS_INLINE constexpr int diagonal(int axis) { return 4 + axis; }
/// The mixed second derivative along the two other axes.
GEOKOS_INLINE constexpr int across(int axis) { return 7 + axis; }
GEOKOS_INLINE constexpr int second(int i, int j) { return i == j ? diagonal(i) : across(3 - i - j); }

/// How often the term is differentiated along the axis.
GEOKOS_INLINE constexpr int order(int term, int axis) {
  if (term >= across(0)) return term == across(axis) ? 0 : 1;
  return term == diagonal(axis) ? 2 : term == gradient(axis) ? 1 : 0;
}
GEOKOS_INLINE constexpr int order(int term) { return term >= diagonal(0) ? 2 : term >= gradient(0) ? 1 : 0; }
}  // namespace term

template <class T>
using Terms = Kokkos::Array<T, term::count>;

/// A sum is one term, weighted by one channel: 0 for density, or 1 to 3 for magnetisation. Density's sums are numbered
/// as their terms.
namespace sum {
inline constexpr int count = term::count + 9, channels = 4;
/// Magnetisation along `j`, in the field along `i`.
GEOKOS_INLINE constexpr int magnetic(int i, int j) { return term::count + 3 * j + i; }
GEOKOS_INLINE constexpr int channel(int sum) { return sum < term::count ? 0 : 1 + (sum - term::count) / 3; }
GEOKOS_INLINE constexpr int term_of(int sum) {
  return sum < term::count ? sum : term::second((sum - term::count) % 3, channel(sum) - 1);
}
}  // namespace sum

/// A set of terms, or of sums. Tables have a column for each member.
struct Set {
  unsigned bits = 0;

  GEOKOS_INLINE void add(int member) { bits |= 1U << member; }
  [[nodiscard]] GEOKOS_INLINE bool has(int member) const { return ((bits >> member) & 1U) != 0; }
  [[nodiscard]] GEOKOS_INLINE bool has_any(int first, int count) const {
    return ((bits >> first) & ((1U << count) - 1)) != 0;
  }
  [[nodiscard]] GEOKOS_INLINE int column(int member) const {
    int below = 0;
    for (unsigned rest = bits & ((1U << member) - 1); rest != 0; rest &= rest - 1) ++below;
    return below;
  }
  [[nodiscard]] GEOKOS_INLINE int size() const { return column(sum::count); }
};

/// The sums that are wanted.
struct Sums : Set {
  Set terms{};

  void want(int sum) {
    add(sum);
    terms.add(sum::term_of(sum));
  }
  [[nodiscard]] GEOKOS_INLINE bool uses(int channel) const {
    return channel == 0 ? has_any(0, term::count) : has_any(sum::magnetic(0, channel - 1), 3);
  }
  [[nodiscard]] GEOKOS_INLINE bool is_magnetic() const { return has_any(term::count, 9); }
  /// All of magnetisation's or none, because any of them can make a field undefined.
  [[nodiscard]] int channel_count() const { return (uses(0) ? 1 : 0) + (is_magnetic() ? 3 : 0); }
  [[nodiscard]] GEOKOS_INLINE int channel_column(int channel) const { return uses(0) ? channel : channel - 1; }
};

/// A value for each source and channel.
struct Weights {
  using Values = Kokkos::Array<double, sum::channels>;
  const double* channel[sum::channels]{};  ///< null where there is none

  /// From a table with the columns of Sums::channel_column.
  static Weights of(const Sums& sums, const Table<const double>& table) {
    Weights weights;
    for (int c = 0; c < sum::channels; ++c) {
      if (c == 0 ? sums.uses(0) : sums.is_magnetic()) weights.channel[c] = &table(0, sums.channel_column(c));
    }
    return weights;
  }

  GEOKOS_INLINE Values operator[](std::size_t source) const {
    Values values;
    for (int c = 0; c < sum::channels; ++c) values[c] = channel[c] == nullptr ? 0 : channel[c][source];
    return values;
  }
  GEOKOS_INLINE static bool is_magnetised(const Values& values) {
    return values[1] != 0 || values[2] != 0 || values[3] != 0;
  }
};

template <class T, class Value, std::size_t N>
GEOKOS_INLINE Kokkos::Array<T, N> broadcast(const Kokkos::Array<Value, N>& values) {
  Kokkos::Array<T, N> packs;
  GEOKOS_UNROLL for (std::size_t i = 0; i < N; ++i) packs[i] = T::broadcast(values[i]);
  return packs;
}

/// Lane l holds values_of(l); those from `count` on repeat the last.
template <class T, std::size_t N, class ValuesOf>
GEOKOS_INLINE Kokkos::Array<T, N> gather(std::size_t count, const ValuesOf& values_of) {
  Kokkos::Array<T, N> packs;
  GEOKOS_NO_UNROLL for (int lane = 0; lane < T::size; ++lane) {
    const auto values = values_of(static_cast<std::size_t>(lane) < count ? lane : static_cast<int>(count) - 1);
    for (std::size_t i = 0; i < N; ++i) packs[i].set(lane, values[i]);
  }
  return packs;
}

template <class T>
GEOKOS_INLINE T squared_length(const Vector<T>& v) {
  return fma(v[0], v[0], fma(v[1], v[1], v[2] * v[2]));
}

/// Keeps a logarithm finite on an edge, where its coefficient is zero or its field is undefined.
inline constexpr double tiny = 1e-100;

/// In memory. A GPU loads both parts at once.
struct alignas(16) ComplexNumber {
  double real, imaginary;
};

}  // namespace geokos::gravity
