#pragma once
// The products with a stored matrix, whose rows are contiguous.

#include "symmetric.hpp"

namespace geokos::gravity {

/// A row has a whole number of these.
using MatrixLanes = Pack<double, 32>;
/// The separate sums along a row.
using RowLanes = Pack<double, 16>;

template <class T>
GEOKOS_INLINE T load_widened(const float* entries) {
  double values[T::size];
  for (int lane = 0; lane < T::size; ++lane) values[lane] = entries[lane];
  return T::load(values);
}

struct GatherColumns {
  const int* unknown_at;
  const double* unknowns;
  double* columns;
  GEOKOS_INLINE void operator()(std::size_t n, std::size_t /*row*/) const {
    columns[n] = unknown_at[n] < 0 ? 0 : unknowns[unknown_at[n]];
  }
};

struct ScatterColumns {
  const int* unknown_at;
  const double* columns;
  double* unknowns;
  GEOKOS_INLINE void operator()(std::size_t n, std::size_t /*row*/) const {
    if (unknown_at[n] >= 0) unknowns[unknown_at[n]] = columns[n];
  }
};

template <class Value>
struct SetToZero {
  Value* values;
  GEOKOS_INLINE void operator()(std::size_t n, std::size_t /*row*/) const { values[n] = 0; }
};

/// Each lane of each block of a row has its own sum.
struct MultiplyRows {
  static constexpr std::size_t block = 16'384;
  static constexpr int rows_at_once = 4;  ///< a core reads memory faster in several streams
  Table<const float> entries;
  std::size_t rows;
  const double* x;
  double* partial;  ///< (lane, row, block)

  [[nodiscard]] GEOKOS_INLINE std::size_t groups() const { return (rows + rows_at_once - 1) / rows_at_once; }

  template <class T>
  GEOKOS_OUTLINE void run(std::size_t lane, std::size_t task) const {
    const std::size_t first = task / groups() * block,
                      end = first + block < entries.leading ? first + block : entries.leading;
    const std::size_t first_row = task % groups() * rows_at_once;
    const float* row[rows_at_once];
    T totals[rows_at_once];
    GEOKOS_UNROLL for (int r = 0; r < rows_at_once; ++r) row[r] =
        &entries(0, first_row + r < rows ? first_row + r : first_row),
                                                         totals[r] = 0;
    for (std::size_t n = first + lane; n < end; n += RowLanes::size) {
      GEOKOS_UNROLL for (int r = 0; r < rows_at_once; ++r) totals[r] =
          fma(load_widened<T>(row[r] + n), T::load(x + n), totals[r]);
    }
    GEOKOS_UNROLL for (int r = 0; r < rows_at_once; ++r) {
      if (first_row + r < rows)
        totals[r].store(partial + (task / groups() * rows + first_row + r) * RowLanes::size + lane);
    }
  }
};

struct AddLanes {
  const double* partial;
  std::size_t rows, blocks;
  double* data;

  GEOKOS_INLINE void operator()(std::size_t row, std::size_t /*column*/) const {
    double total = 0;
    for (std::size_t block = 0; block < blocks; ++block) {
      for (int lane = 0; lane < RowLanes::size; ++lane) total += partial[(block * rows + row) * RowLanes::size + lane];
    }
    data[row] = total;
  }
};

/// The transposed product, of the entries or of their squares.
template <bool Squares>
struct MultiplyColumns {
  static constexpr int run_length = 2048;  ///< in the `cpu` shape, so that memory is read in long runs
  Table<const float> entries;
  std::size_t rows;
  const double* y;
  double* totals;

  template <class T>
  GEOKOS_OUTLINE void run(std::size_t first, std::size_t /*row*/) const {
    constexpr std::size_t rows_at_once = T::size == 1 ? std::size_t{1} << 40U : 8,
                          length = T::size == 1 ? 1 : run_length;
    const std::size_t end = first + length < entries.leading ? first + length : entries.leading;
    for (std::size_t first_row = 0; first_row < rows; first_row += rows_at_once) {
      const std::size_t end_row = first_row + rows_at_once < rows ? first_row + rows_at_once : rows;
      for (std::size_t n = first; n < end; n += T::size) {
        T total = first_row == 0 ? T(0) : T::load(totals + n);
        for (std::size_t row = first_row; row < end_row; ++row) {
          const T entry = load_widened<T>(&entries(n, row));
          total = fma(Squares ? square(entry) : entry, y[row], total);
        }
        total.store(totals + n);
      }
    }
  }
};

struct ScaledColumn {
  std::size_t column;
  double scale;
};

/// Some columns in double precision, both as they are and scaled.
struct TakePanel {
  Table<const float> entries;
  std::size_t rows;
  const ScaledColumn* taken;
  Table<double> plain, scaled;

  GEOKOS_INLINE void operator()(std::size_t row, std::size_t n) const {
    const double entry = row < rows ? entries(taken[n].column, row) : 0;
    plain(row, n) = entry;
    scaled(row, n) = taken[n].scale * entry;
  }
};

}  // namespace geokos::gravity
