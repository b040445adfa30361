#pragma once
// Pentadiagonal and block systems, seen as one band of numbers. A periodic system is taken in the order 0, n-1, 1,
// n-2..., in which it has no corners and twice the reach.

#include "geokos/tdma/banded.hpp"
#include "lines.hpp"

namespace geokos::tdma {

/// Any form of band.
struct BandShape {
  static constexpr int most_side = 3 * largest_block - 1;
  int reach, block;
  bool periodic;

  /// How many numbers the row `within` of a block has on either side of its diagonal, and the most that any has.
  [[nodiscard]] GEOKOS_INLINE int before(int within) const { return (periodic ? 2 : 1) * reach * block + within; }
  [[nodiscard]] GEOKOS_INLINE int after(int within) const { return side() - within; }
  [[nodiscard]] GEOKOS_INLINE int side() const { return before(block - 1); }
};

/// The commonest forms are known when compiling, so that their rows stay in registers.
template <int Reach>
struct PlainBand {
  static constexpr int most_side = Reach, reach = Reach, block = 1;
  static constexpr bool periodic = false;

  GEOKOS_INLINE static constexpr int before(int /*within*/) { return Reach; }
  GEOKOS_INLINE static constexpr int after(int /*within*/) { return Reach; }
  GEOKOS_INLINE static constexpr int side() { return Reach; }
};

/// One of the five diagonals of blocks.
template <class Real>
struct BandLines {
  Lines<const Real> lines;
  Index block_row, block_column;  ///< strides within a block
  int first_row;                  ///< the row of its first element
};

template <class Real, int Parts>
struct BandedSystems {
  Batch batch;  ///< whose rows are blocks
  BandLines<Real> bands[5];
  Lines<const Real> shift, rhs;
  Lines<Real> solution;
  Lines<Status> status;
  Index rhs_within, solution_within;  ///< strides within a block

  template <class Shape>
  [[nodiscard]] GEOKOS_INLINE int row_at(const Shape& shape, int position) const {
    return !shape.periodic ? position : position % 2 == 0 ? position / 2 : batch.rows - 1 - position / 2;
  }

  template <class T>
  GEOKOS_INLINE static NumberOf<T, Parts> load(const Real* first, Index stride, int count) {
    return from_parts<Parts>([&](int part) { return load_lanes<T>(first + part, stride, count); });
  }

  /// visit(offset, first, stride) for each coefficient of one row of numbers, with its offset from the diagonal and
  /// where a group finds it. With few periodic rows, an offset may come twice.
  template <class Shape, class Visit>
  GEOKOS_INLINE void for_each_entry(const Shape& shape, const Group& group, int position, int within,
                                    const Visit& visit) const {
    const int rows = batch.rows, i = row_at(shape, position);
    GEOKOS_UNROLL for (int k = -2; k <= 2; ++k) {
      if (k < -shape.reach || k > shape.reach || (!shape.periodic && (i + k < 0 || i + k >= rows))) continue;
      int blocks_away = k;
      if (shape.periodic) {
        const int j = i + k >= 0 && i + k < rows ? i + k : (i + k + 2 * rows) % rows;
        blocks_away = (j < rows - j ? 2 * j : 2 * (rows - 1 - j) + 1) - position;
      }
      const BandLines<Real>& band = bands[k + 2];
      const Real* const first = band.lines.at(group, i - band.first_row) + within * band.block_row;
      for (int column = 0; column < shape.block; ++column)
        visit(blocks_away * shape.block + column - within, first + column * band.block_column,
              band.lines.stride.system);
    }
  }

  template <class T>
  [[nodiscard]] GEOKOS_INLINE NumberOf<T, Parts> shift_of(const Group& group) const {
    return shift.data == nullptr ? NumberOf<T, Parts>(0) : load<T>(shift.at(group), shift.stride.system, group.count);
  }

  template <class Shape>
  [[nodiscard]] GEOKOS_INLINE const Real* rhs_at(const Shape& shape, const Group& group, int position,
                                                 int within) const {
    return rhs.at(group, row_at(shape, position)) + within * rhs_within;
  }

  template <class Shape, class Number>
  GEOKOS_INLINE void store(const Shape& shape, const Group& group, int position, int within, const Number& x,
                           std::uint64_t lanes) const {
    Real* const first = solution.at(group, row_at(shape, position)) + within * solution_within;
    for_each_part(
        x, [&](int part, const auto& values) { store_lanes(values, first + part, solution.stride.system, lanes); });
  }
};

/// A worker's table of numbers, which a GPU interleaves with its neighbours'.
template <class Number>
struct BandScratch {
  Number* data;
  Index width, stride;

  [[nodiscard]] GEOKOS_INLINE Number& operator()(Index row, int k) const { return data[(row * width + k) * stride]; }
};

/// The real part, which also holds the sizes that are kept in a table of numbers.
template <class T>
GEOKOS_INLINE T& real_part(T& number) {
  return number;
}
template <class T>
GEOKOS_INLINE T& real_part(Complex<T>& number) {
  return number.re;
}

}  // namespace geokos::tdma
