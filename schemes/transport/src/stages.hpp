#pragma once
// The two kinds of stage in a step, on arrays whose shapes have been checked.

#include "geokos/core/tasks.hpp"
#include "geokos/transport.hpp"
#include "sweeps.hpp"

namespace geokos::transport {

/// (cell, level, tracer), on no particular back end.
template <class Value>
struct Array3d {
  Value* data = nullptr;
  std::ptrdiff_t level_stride = 0, tracer_stride = 0;

  template <class View>
  static Array3d of(const View& field) {
    return {field.data(), static_cast<std::ptrdiff_t>(field.stride(1)),
            View::rank == 3 ? static_cast<std::ptrdiff_t>(field.stride(View::rank - 1)) : 0};
  }

  [[nodiscard]] Array3d of_tracer(int tracer) const { return {at(0, 0, tracer), level_stride, tracer_stride}; }
  [[nodiscard]] Array3d from_cell(std::size_t first) const {
    return {data == nullptr ? data : data + first, level_stride, tracer_stride};
  }

  [[nodiscard]] GEOKOS_INLINE Value* at(std::ptrdiff_t cell, std::ptrdiff_t level, std::ptrdiff_t tracer = 0) const {
    return data + cell + level * level_stride + tracer * tracer_stride;
  }
};

/// Some of a field's planes.
template <class Exec, class View>
View tracers_of(const View& field, std::size_t first, std::size_t count) {
  return padded_field<typename View::value_type***, Exec>(field.data() + first * field.stride(2), field.extent(0),
                                                          field.stride(1), field.extent(1), count);
}

/// How many cells on either side a cell's new value depends on, in a scheme without moments.
inline constexpr int halo = 3;

/// What lies beyond both ends of lines that ranks have cut. A sweep of such lines makes one cycle.
template <class Real>
struct Ghosts {
  Array3d<Real> values{};     ///< (line, level, row); null for whole lines
  int depth = 0;              ///< the cells at each end
  Table<const int> cycles{};  ///< (line, level) of the whole lines; null if each has one
  int cycle = 0;
  bool is_last_cycle = true;  ///< after which the air moves

  [[nodiscard]] GEOKOS_INLINE bool are_there() const { return values.data != nullptr; }
  [[nodiscard]] GEOKOS_INLINE int cycles_of(int line, int level) const {
    return cycles.data == nullptr ? 1 : cycles(line, level);
  }

  /// Side 0 lies before a line, and side 1 after it. Distances count from 0, at the cut.
  GEOKOS_INLINE static int mass_row(int side) { return side; }
  /// Transfers are positive along the line.
  GEOKOS_INLINE static int transfer_row(int side, int distance) { return 2 + 2 * side + distance; }
  /// The planes are the tracers' means, and then their moments as in a line that runs forward along x.
  [[nodiscard]] GEOKOS_INLINE int tracer_row(int plane, int side, int distance) const {
    return 6 + (2 * plane + side) * depth + distance;
  }
};

template <class Exec, class Real>
std::size_t sweep_bytes(const Tasks<Exec>& tasks, const Sweep& sweep);

/// A share of the flow, to be moved along some lines.
template <class Real>
struct Move {
  Sweep sweep;
  Real share;     ///< of the transfers; negative in an adjoint
  int times = 1;  ///< that it is made, one after the other, which keeps the lines in the caches
  Ghosts<Real> ghosts{};
};

/// Moves the tracers, and the air with them.
template <class Exec, class Real>
void run_sweep(const Tasks<Exec>& tasks, const Move<Real>& move, Advection scheme, const State<Exec, Real>& state,
               const Flow<Exec, Real>& flow, Workspace<Exec>& workspace);

/// The same two for a linear scheme. It has an adjoint.
template <class Exec, class Real>
std::size_t moment_sweep_bytes(const Tasks<Exec>& tasks, const Sweep& sweep);
template <class Exec, class Real>
void run_moment_sweep(const Tasks<Exec>& tasks, const Move<Real>& move, Advection scheme,
                      const State<Exec, Real>& state, const Flow<Exec, Real>& flow, Workspace<Exec>& workspace);

template <class Exec, class Real>
std::size_t column_bytes(const Exec& exec, const Launch& launch, const Grid& whole);

/// Whether `run_columns` has anything to do.
template <class Exec, class Real>
bool has_column_physics(const Physics<Exec, Real>& physics, std::size_t levels) {
  return (physics.exchange.size() > 0 && levels > 1) || physics.emissions.size() > 0 || physics.decay_rate.size() > 0 ||
         physics.emission_sensitivity.size() > 0;
}

/// A tracer of which a step takes a smaller share than this can have a background (departures.hpp).
inline constexpr float slow_decay = 1.0F / 64;

/// Half the diffusion, then decay and emissions, then the other half. If the state has a remainder, it holds departures
/// from each tracer's `background`.
template <class Exec, class Real>
void run_columns(const Exec& exec, const Options& options, const State<Exec, Real>& state,
                 const Physics<Exec, Real>& physics, const Real* background, double seconds,
                 Workspace<Exec>& workspace);

/// Diffusion and decay of the state's moments, if it has any.
template <class Exec, class Real>
void run_moment_columns(const Exec& exec, const Options& options, const State<Exec, Real>& state,
                        const Physics<Exec, Real>& physics, double seconds, Workspace<Exec>& workspace);

/// The physics' losses during this many seconds: in their order before a step, and in the opposite one after it.
template <class Exec, class Real>
void run_losses(const Tasks<Exec>& tasks, const State<Exec, Real>& state, const Physics<Exec, Real>& physics,
                double seconds, bool is_after, bool is_adjoint);

}  // namespace geokos::transport
