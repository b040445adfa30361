#pragma once
// Contiguous systems on a CPU, and any others that are not interleaved: one pack at a time, with its state in
// registers. Squares of systems and rows are transposed on their way in and out.

#include "sweep.hpp"

namespace geokos::tdma {

template <class T>
[[gnu::noinline]] void load_rows(const Lines<const typename T::Real>& array, const Group& group, int first, int count,
                                 T* rows) {
  if (array.stride.row == 1 && count == T::size && group.count == T::size) {
    for (int r = 0; r < T::registers; ++r) T::load_transposed(array.at(group, first), array.stride.system, r, rows);
    return;
  }
  for (int i = 0; i < count; ++i) rows[i] = load_lanes<T>(array.at(group, first + i), array.stride.system, group.count);
}

/// Prefetches a pack in the order of its addresses, a cache line of each array per step.
template <class Sweep>
class PackPrefetcher {
 public:
  PackPrefetcher(const Sweep& sweep, const Group& group) : sweep_(sweep), length_(sweep.batch.rows * sizeof(Real)) {
    GEOKOS_UNROLL for (int k = 0; k < input_count<Sweep>; ++k) starts_[k] = address_of(sweep.inputs[k], group, 0);
  }

  GEOKOS_HOST_INLINE void step() {
    GEOKOS_UNROLL for (int k = 0; k < input_count<Sweep>; ++k) simd::prefetch(starts_[k] + offset_);
    offset_ += sizeof(LinePack<Real>);
    if (offset_ < length_) [[likely]]
      return;
    offset_ -= length_;
    GEOKOS_UNROLL for (int k = 0; k < input_count<Sweep>; ++k) starts_[k] +=
        sweep_.inputs[k].stride.system * sizeof(Real);
  }

 private:
  using Real = typename Sweep::Real;
  const Sweep& sweep_;
  std::uintptr_t length_, offset_ = 0, starts_[input_count<Sweep>];
};

/// The rows that are being eliminated, and the next ones, which may be the next pack's.
template <class Sweep>
struct Squares {
  using T = LinePack<typename Sweep::Real>;
  T rows[2][input_count<Sweep>][T::size];
  int now = 0;
  bool loaded = false;  ///< whether rows[now] was filled beforehand
};

/// While a row waits for its division, a piece of the next square is transposed and a piece of the next pack fetched.
template <class Sweep, class State, class Kept>
GEOKOS_HOST_INLINE void forward_in_squares(const Sweep& sweep, State& state, const Group& group, const Group& next,
                                           Squares<Sweep>& squares, Kept* kept) {
  using T = LinePack<typename Sweep::Real>;
  constexpr int inputs = input_count<Sweep>;
  const int rows = sweep.batch.rows;
  const bool contiguous = std::ranges::all_of(sweep.inputs, [](const auto& input) { return input.stride.row == 1; });
  PackPrefetcher<Sweep> prefetcher(sweep, next);
  const typename T::Real* starts[inputs];
  Index strides[inputs];
  for (int k = 0; k < inputs; ++k) starts[k] = sweep.inputs[k].at(group), strides[k] = sweep.inputs[k].stride.system;

  for (int first = 0; first < rows; first += T::size, squares.now ^= 1) {
    const int count = std::min(T::size, rows - first);
    auto& square = squares.rows[squares.now];
    auto& coming = squares.rows[squares.now ^ 1];
    for (int k = 0; k < inputs && !squares.loaded; ++k) load_rows(sweep.inputs[k], group, first, count, square[k]);
    const bool ends_pack = first + T::size == rows;
    const int coming_first = ends_pack ? 0 : first + T::size;
    const bool loads = contiguous && (ends_pack ? next : group).count == T::size && rows - coming_first >= T::size;
    for (int k = 0; k < inputs && loads && ends_pack; ++k) starts[k] = sweep.inputs[k].at(next);
    squares.loaded = loads;

    GEOKOS_NO_UNROLL for (int i = 0; i < count; ++i) {
      for (unsigned piece = i; loads && piece < inputs * T::registers; piece += T::size) {
        const unsigned k = piece / T::registers;
        T::load_transposed(starts[k] + coming_first, strides[k], piece % T::registers, coming[k]);
        if (inputs * T::registers <= T::size) break;
      }
      prefetcher.step();
      T in[inputs];
      GEOKOS_UNROLL for (int k = 0; k < inputs; ++k) in[k] = square[k][i];
      advance(sweep, state, group, sweep.batch.place(first + i), in, kept, first + i);
    }
  }
}

template <class Sweep, class State, class Kept>
GEOKOS_HOST_INLINE void backward_in_squares(const Sweep& sweep, State& state, const Group& group, const Kept* kept) {
  using T = LinePack<typename Sweep::Real>;
  constexpr int side = T::Register::lanes;
  const auto& solution = sweep.solution;
  const bool transposes = solution.stride.row == 1 && state.accepted == all_lanes<T>;
  int end = sweep.batch.rows;
  for (const int squared = transposes ? end - end % side : 0; end > squared; --end) {
    store_lanes(sweep.backward(state, end - 1, kept[end - 1]), solution.at(group, end - 1), solution.stride.system,
                state.accepted);
  }
  for (int first = end - side; first >= 0; first -= side) {
    T x[side];
    GEOKOS_UNROLL for (int i = side - 1; i >= 0; --i) x[i] = sweep.backward(state, first + i, kept[first + i]);
    T::store_transposed(x, solution.at(group) + first, solution.stride.system);
  }
}

/// `next` is the pack that this thread sweeps next, with no systems if there is none.
template <class Sweep>
[[gnu::noinline]] void sweep_contiguous(const Sweep& shared, const Group group, const Group next,
                                        Squares<Sweep>& squares, void* scratch) {
  using T = LinePack<typename Sweep::Real>;
  const Sweep sweep = shared;  // a copy of its own stays in registers
  auto* const kept = static_cast<typename Sweep::template Kept<T>*>(scratch);
  typename Sweep::template State<T> state{};
  forward_in_squares(sweep, state, group, next, squares, kept);
  if constexpr (Sweep::goes_back) {
    sweep.turn(state, group);
    backward_in_squares(sweep, state, group, kept);
  }
  sweep.finish(state, group);
}

}  // namespace geokos::tdma
