#pragma once
// Contiguous systems on a CPU, and any others that are not interleaved: one pack at a time, with its state in
// registers. Squares of systems and rows are transposed on their way in and out.

#include "sweep.hpp"

namespace geokos::tdma {

/// The rows that are being eliminated, and the next ones, which may be the next pack's.
template <class Sweep>
struct Squares {
  using T = LinePack<typename Sweep::Real>;
  /// The two squares of a complex right-hand side hold its parts in turn, as memory does.
  T rows[2][input_count<Sweep> * T::size];
  int now = 0;
  bool loaded = false;  ///< whether rows[now] was filled beforehand
};

/// Prefetches a pack, a cache line for each row. Systems that lie close together are fetched in the order of their
/// addresses, and others a square at a time.
template <class T>
class PackPrefetcher {
 public:
  PackPrefetcher(Index system_stride, Index rows) {
    const bool are_close = system_stride >= rows && system_stride <= rows + rows / 4;
    for_row_ = are_close ? divide_up(system_stride * T::size, rows) : system_stride;
    for_square_ = are_close ? for_row_ : 1;
  }

  /// For row `i` of the square that begins at the row `first`.
  GEOKOS_HOST_INLINE void operator()(const typename T::Real* pack, int first, int i) const {
    simd::prefetch(reinterpret_cast<std::uintptr_t>(pack) + (first * for_square_ + i * for_row_) * sizeof(*pack));
  }

 private:
  Index for_row_, for_square_;
};

/// Whether the pack can be loaded in squares.
template <class Sweep>
bool has_squares(const Sweep& sweep, const Group& group) {
  constexpr int side = Squares<Sweep>::T::size;
  return group.count == side && sweep.batch.rows >= side && is_dense(sweep, &LineStrides::row);
}

/// At each row, a cache line of one of the next pack's systems is fetched.
template <class Sweep, class State, class Kept>
GEOKOS_HOST_OUTLINE void forward_by_lanes(const Sweep& shared, State& result, const Group& group, Kept* kept) {
  using T = LinePack<typename Sweep::Real>;
  constexpr int inputs = input_count<Sweep>;
  const Sweep sweep = shared;  // copies of their own stay in registers
  State state{};
  for (int i = 0; i < sweep.batch.rows; ++i) {
    const Group ahead{group.system + T::size + i % T::size, group.plane};
    T in[inputs];
    GEOKOS_UNROLL for (int k = 0; k < inputs; ++k) {
      const bool is_imaginary = Sweep::parts == 2 && k + 1 == inputs;
      simd::prefetch(address_of(sweep.inputs[k], ahead, i - i % T::size + (is_imaginary ? T::size / 2 : 0)));
      in[k] = load_lanes<T>(sweep.inputs[k].at(group, i), sweep.inputs[k].stride.system, group.count);
    }
    advance(sweep, state, group, sweep.batch.place(i), in, kept, i);
  }
  result = state;
}

/// While a few rows wait for their divisions, one input's next square is transposed, and a part of the next pack is
/// fetched. The last square overlaps the one before it.
template <class Sweep, class State, class Kept>
GEOKOS_HOST_OUTLINE void forward_in_squares(const Sweep& shared, State& result, const Group& group, const Group& next,
                                            Squares<Sweep>& squares, Kept* kept) {
  using Real = typename Sweep::Real;
  using T = LinePack<Real>;
  constexpr int inputs = input_count<Sweep>, pieces = 4, rows_in_piece = T::size / pieces;
  constexpr int parts = Sweep::parts, first_side = inputs - parts;
  static_assert(first_side < pieces);
  const Sweep sweep = shared;  // copies of their own stay in registers
  State state{};
  const int rows = sweep.batch.rows;
  const Group& coming = has_squares(sweep, next) ? next : group;
  const Real *starts[inputs], *next_starts[inputs];
  Index strides[inputs];
  for (int k = 0; k < inputs; ++k) {
    starts[k] = sweep.inputs[k].at(group), next_starts[k] = sweep.inputs[k].at(coming);
    strides[k] = sweep.inputs[k].stride.system;
  }
  const auto transpose = [&](const Real* start, int row, int k, T* all) {
    const int count = k < first_side ? 1 : parts;
    GEOKOS_NO_UNROLL for (int n = 0; n < count; ++n) {
      GEOKOS_UNROLL for (int r = 0; r < T::registers; ++r)
          T::load_transposed(start + count * row + n * T::size, strides[k], r, all + (k + n) * T::size);
    }
  };
  for (int k = 0; k <= first_side && !squares.loaded; ++k) transpose(starts[k], 0, k, squares.rows[squares.now]);
  squares.loaded = &coming == &next;
  const PackPrefetcher<T> prefetch_sides(strides[first_side], Index{parts} * rows);
  const PackPrefetcher<T> prefetch_bands =
      parts == 1 ? prefetch_sides : PackPrefetcher<T>(strides[std::max(first_side - 2, 0)], rows);
  int now = squares.now;

  const auto eliminate = [&](const T* square, int i, const Place& place) {
    T in[inputs];
    GEOKOS_UNROLL for (int k = 0; k < inputs; ++k) in[k] =
        square[k < first_side ? k * T::size + i : first_side * T::size + parts * i + k - first_side];
    advance(sweep, state, group, place, in, kept, place.row);
  };
  for (int done = 0; done < rows; done += T::size, now ^= 1) {
    const int first = std::min(done, rows - T::size), following = std::min(done + T::size, rows - T::size);
    const Real* const* const sources = done + T::size < rows ? starts : next_starts;
    const int offset = done + T::size < rows ? following : 0;
    const T* const square = squares.rows[now];
    GEOKOS_NO_UNROLL for (int k = 0; k < pieces; ++k) {
      if (k <= first_side) transpose(sources[k], offset, k, squares.rows[now ^ 1]);
      const int i = k * rows_in_piece, row = first + i;
      GEOKOS_UNROLL for (int input = 0; input < inputs; ++input) {
        GEOKOS_UNROLL for (int n = i; n < i + rows_in_piece; ++n) {
          input < first_side
              ? prefetch_bands(next_starts[input], first, n)
              : prefetch_sides(next_starts[first_side], parts * first + (input - first_side) * T::size, n);
        }
      }
      if (row >= std::max(done, 1) && row + rows_in_piece < rows && !sweep.batch.reduced) [[likely]] {
        constexpr int at_once = sizeof(State) <= 5 * sizeof(T) ? 2 : 1;  // as registers allow
        GEOKOS_NO_UNROLL for (int n = 0; n < rows_in_piece; n += at_once) {
          GEOKOS_UNROLL for (int m = n; m < n + at_once; ++m) eliminate(square, i + m, {.row = row + m});
        }
      } else {
        GEOKOS_NO_UNROLL for (int n = std::max(done - row, 0); n < rows_in_piece; ++n)
            eliminate(square, i + n, sweep.batch.place(row + n));
      }
    }
  }
  squares.now = now;
  result = state;
}

template <class Sweep, class State, class Kept>
GEOKOS_HOST_INLINE void backward_in_squares(const Sweep& sweep, State& state, const Group& group, const Kept* kept) {
  using T = LinePack<typename Sweep::Real>;
  // A GPU's compiler reads this too, with registers of one lane.
  constexpr int parts = Sweep::parts, side = std::max(T::Register::lanes / parts, 1);
  const auto solution = sweep.solution;
  const bool transposes = writes_densely(sweep, &LineStrides::row) && state.accepted == all_lanes<T>;
  int end = sweep.batch.rows;
  for (const int squared = transposes ? end - end % side : 0; end > squared; --end)
    retreat(sweep, state, group, end - 1, kept[end - 1]);
  for (int first = end - side; first >= 0; first -= side) {
    T x[parts * side];
    GEOKOS_UNROLL for (int i = side - 1; i >= 0; --i)
        for_each_part(sweep.backward(state, first + i, kept[first + i]),
                      [&](int part, const T& value) { x[parts * i + part] = value; });
    T::store_transposed(x, solution.at(group) + parts * first, solution.stride.system);
  }
}

/// `next` is the pack that this thread sweeps next, with no systems if there is none. It returns false if a tentative
/// sweep gave up.
template <class Sweep>
GEOKOS_HOST_OUTLINE bool sweep_contiguous(const Sweep& sweep, const Group group, const Group next,
                                          Squares<Sweep>& squares, void* scratch) {
  using T = LinePack<typename Sweep::Real>;
  auto* const kept = static_cast<typename Sweep::template Kept<T>*>(scratch);
  typename Sweep::template State<T> eliminated{};
  has_squares(sweep, group) ? forward_in_squares(sweep, eliminated, group, next, squares, kept)
                            : forward_by_lanes(sweep, eliminated, group, kept);
  auto state = eliminated;  // a copy of its own stays in registers
  if constexpr (Sweep::goes_back) {
    sweep.turn(state, group);
    if (is_tentative<Sweep> && state.accepted != lanes_of(group)) return false;
    backward_in_squares(sweep, state, group, kept);
  }
  sweep.finish(state, group);
  return true;
}

}  // namespace geokos::tdma
