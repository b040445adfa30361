#pragma once
// A sweep says what happens to a pack of systems at each row. A launch shape says in what order packs and rows are
// visited, and moves the data. So each formula and each loop nest exists once. A sweep has:
//
//   batch, inputs[]                  the arrays that the shape loads at each row
//   State<T>                         what a pack carries from row to row
//   forward(state, group, place, in) for the rows in order
//   finish(state, group)             at the end
//
// If it `goes_back`, forward returns a Kept<T>, which the shape holds in scratch, and before `finish` come:
//
//   turn(state, group)               sets state.accepted: the lanes whose solution is to be stored, as bits
//   backward(state, i, kept)         for the rows in reverse order; the shape stores its result in `solution`

#include <algorithm>
#include <cstdlib>

#include "lines.hpp"

namespace geokos::tdma {

template <class Sweep>
inline constexpr int input_count = std::extent_v<decltype(Sweep::inputs)>;

/// The most that any sweep keeps per row, and that two of its states carry per system, in numbers.
constexpr int most_kept(bool periodic) { return periodic ? 3 : 2; }
inline constexpr int most_state = 32;

template <class T>
GEOKOS_INLINE Equation<T> equation_of(const T (&in)[4]) {
  return {{in[0], in[1], in[2]}, in[3]};
}

/// Solves whole systems by Thomas or Bordered.
template <class RealType, template <class> class Method>
struct Solve {
  using Real = RealType;
  static constexpr bool goes_back = true;
  Batch batch;
  Lines<const Real> inputs[4];
  Lines<Real> solution;
  Lines<Status> status;

  explicit Solve(const Systems<Real>& s)
      : batch(s.batch), inputs{s.lower, s.diagonal, s.upper, s.rhs}, solution(s.solution), status(s.status) {}

  template <template <class> class Other>
  explicit Solve(const Solve<Real, Other>& s)
      : batch(s.batch),
        inputs{s.inputs[0], s.inputs[1], s.inputs[2], s.inputs[3]},
        solution(s.solution),
        status(s.status) {}

  template <class T>
  using Kept = Eliminated<Method<T>, T>;

  template <class T>
  struct State {
    Elimination<Method<T>, T> elimination;
    std::uint64_t accepted;
  };

  template <class T>
  GEOKOS_INLINE Kept<T> forward(State<T>& state, const Group& /*group*/, const Place& place, const T (&in)[4]) const {
    return state.elimination.forward(place, equation_of(in));
  }

  template <class T>
  GEOKOS_INLINE void turn(State<T>& state, const Group& group) const {
    state.accepted = state.elimination.turn(batch.place(0)).bitset() & lanes_of(group);
  }

  template <class T>
  GEOKOS_INLINE T backward(State<T>& state, int /*i*/, const Kept<T>& kept) const {
    return state.elimination.backward(kept);
  }

  template <class T>
  GEOKOS_INLINE void finish(const State<T>& state, const Group& group) const {
    store_status(status, group, state.accepted, is_finite(state.elimination.rhs.latest()));
  }
};

/// A sweep that only tries. The `cpu` shape stops it at the first block in which it does not accept every system, and
/// has then stored nothing of that block. So a block's packs may share one record of what is not accepted.
template <class Sweep>
inline constexpr bool is_tentative = false;
template <class Real>
inline constexpr bool is_tentative<Solve<Real, ScreenedThomas>> = true;

/// Whether neighbouring systems have neighbouring elements, or share them, in all inputs.
template <class Sweep>
bool is_interleaved(const Sweep& sweep) {
  return std::ranges::all_of(sweep.inputs, [](const auto& input) { return std::abs(input.stride.system) <= 1; });
}

/// `forward`, into kept[index] if the sweep keeps anything.
template <class Sweep, class State, class Inputs, class Kept>
GEOKOS_INLINE void advance(const Sweep& sweep, State& state, const Group& group, const Place& place, const Inputs& in,
                           [[maybe_unused]] Kept* kept, [[maybe_unused]] Index index) {
  if constexpr (Sweep::goes_back) {
    kept[index] = sweep.forward(state, group, place, in);
  } else {
    sweep.forward(state, group, place, in);
  }
}

/// One system on its own.
template <class Sweep>
void sweep_one(const Sweep& sweep, const Group& system, void* scratch) {
  using T = ScalarPack<typename Sweep::Real>;
  auto* const kept = static_cast<typename Sweep::template Kept<T>*>(scratch);
  typename Sweep::template State<T> state{};
  for (int i = 0; i < sweep.batch.rows; ++i) {
    T in[input_count<Sweep>];
    for (int k = 0; k < input_count<Sweep>; ++k) in[k] = T::load(sweep.inputs[k].at(system, i));
    advance(sweep, state, system, sweep.batch.place(i), in, kept, i);
  }
  if constexpr (Sweep::goes_back) {
    sweep.turn(state, system);
    for (int i = sweep.batch.rows - 1; i >= 0 && state.accepted != 0; --i)
      sweep.backward(state, i, kept[i]).store(sweep.solution.at(system, i));
  }
  sweep.finish(state, system);
}

}  // namespace geokos::tdma
