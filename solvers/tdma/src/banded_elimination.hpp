#pragma once
// The fast path of a banded solve: Crout's elimination without pivoting, for a pack of systems. Each row becomes
// x[i] + sum of upper[k] x[i+k] = y[i]. There are two guards. No row of |L||U| may be much larger than that of |A|,
// which bounds the backward error. And a probe, a second right-hand side of the rows' own sizes, must not have a huge
// solution.

#include "banded_systems.hpp"

namespace geokos::tdma {

/// Adds `size` in the direction that makes the sum larger, as LINPACK's estimate of the condition does.
template <class Number, class T>
GEOKOS_INLINE Number grown(Number sum, const T& size) {
  real_part(sum) += flip_sign(size, real_part(sum));
  return sum;
}

template <class T, int Parts, class Shape>
class BandElimination {
 public:
  using Real = typename T::Real;
  using Number = NumberOf<T, Parts>;

  /// The columns of a row that is kept. The rows begin with `side` empty ones, and end with as many.
  enum Column : std::uint8_t { unknown, probe, size, first_upper };

  GEOKOS_INLINE BandElimination(const BandedSystems<Real, Parts>& systems, const Shape& shape, const Group& group,
                                Number* scratch, Index stride)
      : systems_(systems),
        shape_(shape),
        group_(group),
        kept_{scratch + shape.side() * (first_upper + shape.side()) * stride, first_upper + shape.side(), stride} {}

  /// Stores the solutions that pass, and gives the others the status `flagged`.
  GEOKOS_INLINE void run() const {
    const int blocks = systems_.batch.rows;
    for (int n = 0; n < shape_.side(); ++n) {
      for (int k = 0; k < first_upper + shape_.side(); ++k)
        kept_(-1 - n, k) = kept_(Index{blocks} * shape_.block + n, k) = 0;
    }
    const Number shift = systems_.template shift_of<T>(group_);
    MaskOf<T> sound(true);
    for (int position = 0; position < blocks; ++position) {
      for (int within = 0; within < shape_.block; ++within) sound = eliminate(position, within, shift) && sound;
    }
    for (int position = blocks - 1; position >= 0; --position) {
      for (int within = shape_.block - 1; within >= 0; --within) sound = substitute(position, within) && sound;
    }
    const std::uint64_t accepted = sound.bitset() & lanes_of(group_);
    for (int position = 0; position < blocks; ++position) {
      for (int within = 0; within < shape_.block; ++within)
        systems_.store(shape_, group_, position, within, kept_(Index{position} * shape_.block + within, unknown),
                       accepted);
    }
    store_status(systems_.status, group_, accepted, sound);
  }

 private:
  static constexpr int middle = Shape::most_side;
  static constexpr double most_growth = Parts == 2 ? 8 : 5, most_probe = 1e-3 / Limits<Real>::unit_roundoff;

  /// On the host, it also fetches a line of the next pack. Of contiguous systems, each `turn` serves another lane.
  /// Two packs of large blocks would not fit the cache, so those fetch their own later rows.
  GEOKOS_INLINE Number load(const Real* first, Index stride, int turn) const {
    if constexpr (T::size > 1) {
      const Index lane = turn % T::size;
      const Index ahead = std::abs(stride) <= Parts ? 2 * T::size * stride
                          : shape_.block > 2        ? lane * stride + 8 * T::size
                                                    : (T::size + lane) * stride;
      simd::prefetch(reinterpret_cast<std::uintptr_t>(first) + ahead * sizeof(Real));
    }
    return systems_.template load<T>(first, stride, group_.count);
  }

  [[nodiscard]] GEOKOS_INLINE MaskOf<T> eliminate(int position, int within, const Number& shift) const {
    const Index i = Index{position} * shape_.block + within;
    const int before = shape_.before(within), after = shape_.after(within);
    Number row[2 * middle + 1];
    for (int k = -before; k <= after; ++k) row[middle + k] = 0;
    row[middle] = shift;
    const int turn = static_cast<int>(i % 64) * shape_.block + 64 + within;
    systems_.for_each_entry(shape_, group_, position, within, [&](int offset, const Real* first, Index stride) {
      row[middle + offset] = row[middle + offset] + load(first, stride, shape_.block == 1 ? turn : turn + offset);
    });
    Number y =
        load(systems_.rhs_at(shape_, group_, position, within), systems_.rhs.stride.system, static_cast<int>(i % 64));
    T given = 0, grown_to = 0;
    for (int k = -before; k <= after; ++k) given += abs(row[middle + k]);

    Number z = 0;
    for (int k = -before, above = 0; k < 0; ++k, above = above + 1 == shape_.block ? 0 : above + 1) {
      const Number factor = -row[middle + k];
      for (int n = 0; n < shape_.after(above); ++n)
        row[middle + k + 1 + n] = fma(factor, kept_(i + k, first_upper + n), row[middle + k + 1 + n]);
      y = fma(factor, kept_(i + k, unknown), y);
      z = fma(factor, kept_(i + k, probe), z);
      grown_to = fma(abs(factor), real_part(kept_(i + k, size)), grown_to);
    }
    const Number inverse = reciprocal(row[middle]);
    T reach = 1;
    for (int n = 0; n < after; ++n) reach += abs(kept_(i, first_upper + n) = inverse * row[middle + 1 + n]);
    kept_(i, unknown) = inverse * y;
    kept_(i, probe) = inverse * grown(z, given);
    real_part(kept_(i, size)) = reach;
    return fma(abs(row[middle]), reach, grown_to) <= most_growth * given && is_finite(given);
  }

  [[nodiscard]] GEOKOS_INLINE MaskOf<T> substitute(int position, int within) const {
    const Index i = Index{position} * shape_.block + within;
    Number x = kept_(i, unknown), z = kept_(i, probe);
    for (int n = shape_.after(within) - 1; n >= 0; --n) {
      const Number factor = -kept_(i, first_upper + n);
      x = fma(factor, kept_(i + 1 + n, unknown), x);
      z = fma(factor, kept_(i + 1 + n, probe), z);
    }
    kept_(i, unknown) = x, kept_(i, probe) = z;
    return is_finite(x) && abs(z) < most_probe;
  }

  const BandedSystems<Real, Parts>& systems_;
  Shape shape_;
  Group group_;
  BandScratch<Number> kept_;
};

/// The numbers that it keeps for each system.
inline Index elimination_numbers(const BandShape& shape, Index blocks) {
  return (blocks * shape.block + 2 * Index{shape.side()}) * (shape.side() + 3);
}

}  // namespace geokos::tdma
