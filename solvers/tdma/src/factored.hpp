#pragma once
// One matrix with many right-hand sides: the sweeps that store a matrix's steps of elimination (elimination.hpp), and
// the sweeps that apply those steps to a right-hand side.

#include "sweep.hpp"

namespace geokos::tdma {

/// For each block of `width` neighbouring matrices: (lane, number, row), and then what closes each. A flagged matrix
/// has NaN there, and its own coefficients in place of its steps.
template <class Real>
struct StoredSteps {
  Real* data;
  Batch matrices;
  int width;      ///< a power of two; 1 if there is a single matrix
  int step_size;  ///< numbers per row

  [[nodiscard]] GEOKOS_INLINE Index row_stride() const { return Index{step_size} * width; }
  [[nodiscard]] GEOKOS_INLINE Index block_size() const { return matrices.rows * row_stride() + width; }
  [[nodiscard]] GEOKOS_INLINE Index size() const {
    return divide_up(matrices.systems, width) * matrices.planes * block_size();
  }

  /// The first number of a system's matrix.
  [[nodiscard]] GEOKOS_INLINE Real* of(const Group& system) const {
    if (width == 1) return data;
    const Index plane = matrices.planes == 1 ? 0 : system.plane;
    return data + (plane * divide_up(matrices.systems, width) + system.system / width) * block_size() +
           system.system % width;
  }

  template <class T>
  [[nodiscard]] GEOKOS_INLINE T load(const Real* number) const {
    return width == 1 ? T::broadcast(*number) : T::load(number);
  }
};

template <class RealType, template <class> class Method>
struct Factor {
  using Real = RealType;
  static constexpr bool goes_back = false;
  Batch batch;
  Lines<const Real> inputs[3];
  StoredSteps<Real> stored;

  template <class T>
  using Kept = T;

  template <class T>
  struct State {
    typename Method<T>::Factoring matrix;
    Real* steps;
  };

  template <class T>
  GEOKOS_INLINE void forward(State<T>& state, const Group& group, const Place& place, const T (&in)[3]) const {
    if (place.first) state.steps = stored.of(group);
    const auto step = state.matrix.eliminate(place, {in[0], in[1], in[2]});
    Real* const row = state.steps + place.row * stored.row_stride();
    step.for_each(step, [&](int k, const T& number) { number.store(row + k * stored.width); });
  }

  template <class T>
  GEOKOS_INLINE void finish(const State<T>& state, const Group& group) const {
    Real* const closing = state.steps + batch.rows * stored.row_stride();
    state.matrix.close({}).store(closing);
    for (int lane = 0; lane < group.count; ++lane) {
      for (int i = 0; std::isnan(closing[lane]) && i < batch.rows; ++i) {
        for (int k = 0; k < 3; ++k)
          state.steps[i * stored.row_stride() + k * stored.width + lane] =
              *inputs[k].at({group.system + lane, group.plane}, i);
      }
    }
  }
};

/// The arrays of a solve with factors. Only flagged matrices have equations.
template <class Real>
struct FactoredSystems {
  Batch batch;
  StoredSteps<Real> stored;
  Lines<const Real> rhs;
  Lines<Real> solution;
  Lines<Status> status;
  bool periodic;

  template <class T>
  [[nodiscard]] GEOKOS_INLINE Equation<T> equation(const Group& system, int i) const {
    const Real* const row = stored.of(system) + i * stored.row_stride();
    return {{T::load(row), T::load(row + stored.width), T::load(row + 2 * stored.width)}, T::load(rhs.at(system, i))};
  }
};

template <class RealType, template <class> class Method>
struct Apply {
  using Real = RealType;
  static constexpr bool goes_back = true;
  Batch batch;
  Lines<const Real> inputs[1];
  Lines<Real> solution;
  Lines<Status> status;
  StoredSteps<Real> stored;

  explicit Apply(const FactoredSystems<Real>& s)
      : batch(s.batch), inputs{s.rhs}, solution(s.solution), status(s.status), stored(s.stored) {}

  template <class T>
  using Kept = T;

  template <class T>
  struct State {
    typename Method<T>::Substitution rhs;
    const Real* steps;
    std::uint64_t accepted;
  };

  template <class T>
  [[nodiscard]] GEOKOS_INLINE auto step(const State<T>& state, int i) const {
    typename Method<T>::Step loaded;
    const Real* const row = state.steps + i * stored.row_stride();
    loaded.for_each(loaded, [&](int k, T& number) { number = stored.template load<T>(row + k * stored.width); });
    return loaded;
  }

  template <class T>
  GEOKOS_INLINE T forward(State<T>& state, const Group& group, const Place& place, const T (&in)[1]) const {
    if (place.first) state.steps = stored.of(group);
    return state.rhs.forward(place, step(state, place.row), in[0]);
  }

  /// A sound matrix goes back whatever its right-hand side: it has no coefficients left to pivot with.
  template <class T>
  GEOKOS_INLINE void turn(State<T>& state, const Group& group) const {
    const T closing = stored.template load<T>(state.steps + batch.rows * stored.row_stride());
    state.rhs.turn(closing);
    state.accepted = is_finite(closing).bitset() & lanes_of(group);
  }

  template <class T>
  GEOKOS_INLINE T backward(State<T>& state, int i, const T& y) const {
    return state.rhs.backward(step(state, i).link, y);
  }

  template <class T>
  GEOKOS_INLINE void finish(const State<T>& state, const Group& group) const {
    store_status(status, group, state.accepted, is_finite(state.rhs.latest()));
  }
};

}  // namespace geokos::tdma
