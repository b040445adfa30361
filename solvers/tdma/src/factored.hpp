#pragma once
// One matrix with many right-hand sides: the sweeps that store a matrix's steps of elimination (elimination.hpp), and
// the sweeps that apply those steps to a right-hand side.

#include "resolve.hpp"
#include "sweep.hpp"

namespace geokos::tdma {

/// For each block of `width` neighbouring matrices: (lane, number, row), and then what closes each. A flagged matrix
/// has NaN there, followed by the slow path's verdict, and has its own coefficients in place of its steps.
template <class Real>
struct StoredSteps {
  Real* data;
  Batch matrices;
  int width;      ///< a power of two; 1 if there is a single matrix
  int step_size;  ///< numbers per row

  [[nodiscard]] GEOKOS_INLINE Index row_stride() const { return Index{step_size} * width; }
  [[nodiscard]] GEOKOS_INLINE Index block_size() const { return matrices.rows * row_stride() + 2 * Index{width}; }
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

  [[nodiscard]] GEOKOS_INLINE Real* closing(const Group& system) const {
    return of(system) + matrices.rows * row_stride();
  }

  /// Of a flagged matrix.
  [[nodiscard]] GEOKOS_INLINE Row<ScalarPack<Real>> row(const Group& system, int i) const {
    using T = ScalarPack<Real>;
    const Real* const first = of(system) + i * row_stride();
    return {T::load(first), T::load(first + width), T::load(first + 2 * width)};
  }
};

template <class Real, class Solver>
KOKKOS_FUNCTION Status verdict_on(const StoredSteps<Real>& stored, const Group& system, const Solver& /*solver*/,
                                  bool /*pins*/) {
  return static_cast<Status>(static_cast<int>(stored.closing(system)[stored.width]));
}

template <class RealType, template <class> class Method>
struct Factor {
  using Real = RealType;
  static constexpr bool goes_back = false;
  static constexpr int parts = 1;
  Batch batch;
  Lines<const Real> inputs[3], shift;
  StoredSteps<Real> stored;

  template <class T>
  using Kept = T;

  template <class T>
  struct State {
    typename Method<T>::Factoring matrix;
    Shift<T> shift;
    Real* steps;
  };

  template <class T>
  GEOKOS_INLINE void forward(State<T>& state, const Group& group, const Place& place, const T (&in)[3]) const {
    if (place.first) state.steps = stored.of(group);
    const auto step = state.matrix.eliminate(place, state.shift.row(shift, group, place, in));
    Real* const row = state.steps + place.row * stored.row_stride();
    step.for_each(step, [&](int k, const T& number) { number.store(row + k * stored.width); });
  }

  template <class T>
  GEOKOS_INLINE void finish(const State<T>& state, const Group& /*group*/) const {
    state.matrix.close({}).store(state.steps + batch.rows * stored.row_stride());
  }
};

/// Keeps the rows of the matrices that Factor flagged, and judges them once for all solves.
template <class Real>
struct KeepFlagged {
  struct Source {
    Coefficients<Real> matrix;
    StoredSteps<Real> stored;
    bool periodic, pins;
  };
  Source source;
  PivotingScratch scratch;

  KOKKOS_FUNCTION void operator()(int worker) const {
    const StoredSteps<Real>& stored = source.stored;
    const int rows = stored.matrices.rows;
    for (Index index = worker; index < stored.matrices.size(); index += scratch.workers) {
      const Group system = stored.matrices[index];
      if (!std::isnan(*stored.closing(system))) continue;
      for (int i = 0; i < rows; ++i) {
        const auto [lower, diagonal, upper] = source.matrix.row(system, i);
        Real* const kept = stored.of(system) + i * stored.row_stride();
        lower.store(kept), diagonal.store(kept + stored.width), upper.store(kept + 2 * stored.width);
      }
      const Status verdict =
          source.periodic ? verdict_on(source.matrix, system, scratch.solver<Real, 2>(worker, rows), source.pins)
                          : verdict_on(source.matrix, system, scratch.solver<Real, 1>(worker, rows), source.pins);
      stored.closing(system)[stored.width] = static_cast<Real>(static_cast<int>(verdict));
    }
  }
};

/// The arrays of a solve with factors.
template <class Real>
struct FactoredSystems : Unknowns<Real> {
  StoredSteps<Real> matrix;
};

template <class RealType, template <class> class Method, int Parts>
struct Apply {
  using Real = RealType;
  static constexpr bool goes_back = true;
  static constexpr int parts = Parts;
  Batch batch;
  Lines<const Real> inputs[Parts]{};
  Lines<Real> solution;
  Lines<Status> status;
  Index to_imaginary;
  StoredSteps<Real> stored;

  explicit Apply(const FactoredSystems<Real>& s)
      : batch(s.batch), solution(s.solution), status(s.status), to_imaginary(s.to_imaginary), stored(s.matrix) {
    read_sides<Parts>(inputs, s);
  }

  template <class T>
  using Kept = NumberOf<T, Parts>;

  template <class T>
  struct State {
    typename Method<T>::template Substitution<Kept<T>> rhs;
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
  GEOKOS_INLINE Kept<T> forward(State<T>& state, const Group& group, const Place& place, const T (&in)[Parts]) const {
    if (place.first) state.steps = stored.of(group);
    return state.rhs.forward(place, step(state, place.row), side_of<Parts>(in));
  }

  /// A sound matrix goes back whatever its right-hand side: it has no coefficients left to pivot with.
  template <class T>
  GEOKOS_INLINE void turn(State<T>& state, const Group& group) const {
    const T closing = stored.template load<T>(state.steps + batch.rows * stored.row_stride());
    state.rhs.turn(closing);
    state.accepted = is_finite(closing).bitset() & lanes_of(group);
  }

  template <class T>
  GEOKOS_INLINE Kept<T> backward(State<T>& state, int i, const Kept<T>& y) const {
    return state.rhs.backward(step(state, i).link, y);
  }

  template <class T>
  GEOKOS_INLINE void finish(const State<T>& state, const Group& group) const {
    store_status(status, group, state.accepted, is_finite(state.rhs.latest()));
  }
};

}  // namespace geokos::tdma
