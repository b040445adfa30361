#pragma once
// A sweep says what happens to a pack of systems at each row. A launch shape says in what order packs and rows are
// visited, and moves the data. So each formula and each loop nest exists once. A sweep has:
//
//   batch, inputs[]                  the arrays that the shape loads at each row
//   parts                            2 if the right-hand sides are complex; the last inputs are their parts
//   State<T>                         what a pack carries from row to row
//   forward(state, group, place, in) for the rows in order
//   finish(state, group)             at the end
//
// If it `goes_back`, forward returns a Kept<T>, which the shape holds in scratch, and before `finish` come:
//
//   turn(state, group)               sets state.accepted: the lanes whose solution is to be stored, as bits
//   backward(state, i, kept)         for the rows in reverse order; the shape stores its result in `solution`,
//                                    and an imaginary part `to_imaginary` further on

#include <algorithm>
#include <cstdlib>

#include "lines.hpp"

namespace geokos::tdma {

template <class Sweep>
inline constexpr int input_count = std::extent_v<decltype(Sweep::inputs)>;

/// The most that any sweep keeps per row, and that two of its states carry per system, in numbers.
constexpr int most_kept(bool periodic, int parts) { return (periodic ? 2 : 1) + parts; }
inline constexpr int most_state = 40;

/// Sets the last inputs of a sweep.
template <int Parts, class Real, int Count>
void read_sides(Lines<const Real> (&inputs)[Count], const Unknowns<Real>& unknowns) {
  for (int part = 0; part < Parts; ++part)
    inputs[Count - Parts + part] = {unknowns.rhs.data + part * unknowns.to_imaginary, unknowns.rhs.stride};
}

template <int Parts, class T, int Count>
GEOKOS_INLINE NumberOf<T, Parts> side_of(const T (&in)[Count]) {
  return from_parts<Parts>([&](int part) { return in[Count - Parts + part]; });
}

/// What a pack adds to its diagonals.
template <class T>
struct Shift {
  T value;

  GEOKOS_INLINE Row<T> row(const Lines<const typename T::Real>& shift, const Group& group, const Place& place,
                           const T* in) {
    if (place.first)
      value = shift.data == nullptr ? T(no_shift) : load_lanes<T>(shift.at(group), shift.stride.system, group.count);
    return {in[0], in[1] + value, in[2]};
  }
};

/// Solves whole systems by Thomas or Bordered.
template <class RealType, template <class> class Method, int Parts = 1>
struct Solve {
  using Real = RealType;
  static constexpr bool goes_back = true;
  static constexpr int parts = Parts;
  Batch batch;
  Lines<const Real> inputs[3 + Parts], shift;
  Lines<Real> solution;
  Lines<Status> status;
  Index to_imaginary;

  explicit Solve(const Systems<Real>& s)
      : batch(s.batch),
        inputs{s.matrix.lower, s.matrix.diagonal, s.matrix.upper},
        shift(s.matrix.shift),
        solution(s.solution),
        status(s.status),
        to_imaginary(s.to_imaginary) {
    read_sides<Parts>(inputs, s);
  }

  template <template <class> class Other>
  explicit Solve(const Solve<Real, Other>& s)
      : Solve(Systems<Real>{{s.batch, s.inputs[3], s.solution, s.status, false},
                            {s.inputs[0], s.inputs[1], s.inputs[2]}}) {}

  template <class T>
  using Kept = Eliminated<Method<T>, NumberOf<T, Parts>>;

  template <class T>
  struct State {
    Elimination<Method<T>, T, NumberOf<T, Parts>> elimination;
    Shift<T> shift;
    std::uint64_t accepted;
  };

  template <class T>
  GEOKOS_INLINE Equation<T, NumberOf<T, Parts>> equation(State<T>& state, const Group& group, const Place& place,
                                                         const T (&in)[3 + Parts]) const {
    if constexpr (std::is_same_v<Method<T>, ScreenedThomas<T>>) {
      return {{in[0], in[1], in[2]}, in[3]};  // its packs share a state, so it takes no shift
    } else {
      return {state.shift.row(shift, group, place, in), side_of<Parts>(in)};
    }
  }

  template <class T>
  GEOKOS_INLINE Kept<T> forward(State<T>& state, const Group& group, const Place& place,
                                const T (&in)[3 + Parts]) const {
    return state.elimination.forward(place, equation(state, group, place, in));
  }

  template <class T>
  GEOKOS_INLINE void turn(State<T>& state, const Group& group) const {
    state.accepted = state.elimination.turn(batch.place(0)).bitset() & lanes_of(group);
  }

  template <class T>
  GEOKOS_INLINE NumberOf<T, Parts> backward(State<T>& state, int /*i*/, const Kept<T>& kept) const {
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
  return std::ranges::all_of(sweep.inputs,
                             [](const auto& input) { return std::abs(input.stride.system) <= Sweep::parts; });
}

/// Whether each input's numbers follow one another along this axis. A complex number is then a pair.
template <class Sweep>
bool is_dense(const Sweep& sweep, Index LineStrides::* axis) {
  constexpr int first_side = input_count<Sweep> - Sweep::parts;
  bool dense = sweep.inputs[input_count<Sweep> - 1].data == sweep.inputs[first_side].data + (Sweep::parts - 1);
  for (int k = 0; k < input_count<Sweep>; ++k)
    dense = dense && sweep.inputs[k].stride.*axis == (k < first_side ? 1 : Sweep::parts);
  return dense;
}

/// Likewise for the solution.
template <class Sweep>
bool writes_densely(const Sweep& sweep, Index LineStrides::* axis) {
  return sweep.solution.stride.*axis == Sweep::parts && sweep.to_imaginary == Sweep::parts - 1;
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

/// `backward`, into the solution of the lanes that are accepted.
template <class Sweep, class State, class Kept>
GEOKOS_INLINE void retreat(const Sweep& sweep, State& state, const Group& group, int row, const Kept& kept) {
  for_each_part(sweep.backward(state, row, kept), [&](int part, const auto& x) {
    store_lanes(x, sweep.solution.at(group, row) + part * sweep.to_imaginary, sweep.solution.stride.system,
                state.accepted);
  });
}

/// Calls body(std::integral_constant) with the parts of the right-hand sides. It must be a plain generic lambda: nvcc
/// mistranslates one with template parameters, in a class that has a default template argument.
template <class Real, class Body>
void with_parts(const Unknowns<Real>& unknowns, const Body& body) {
  unknowns.parts() == 2 ? body(std::integral_constant<int, 2>()) : body(std::integral_constant<int, 1>());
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
    for (int i = sweep.batch.rows - 1; i >= 0 && state.accepted != 0; --i) retreat(sweep, state, system, i, kept[i]);
  }
  sweep.finish(state, system);
}

}  // namespace geokos::tdma
