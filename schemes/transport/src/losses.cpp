// Losses of the first order that differ from cell to cell, or that feed a daughter. With s = 1 - exp(-rate x time),
//   parent' = parent - s parent,   daughter' = daughter + yield s parent,
// and in the adjoint parent' = parent - s (parent - yield daughter). The moments follow the means.

#include "geokos/core/expm1.hpp"
#include "geokos/transport/remainder.hpp"
#include "stages.hpp"

namespace geokos::transport {
namespace {

/// One loss in a pack of columns, in double precision.
template <class Real>
struct TakeLoss {
  Array3d<Real> mass, ratios, remainder, moments;
  Array3d<const Real> rates;
  Real* lost;
  double rate, seconds, yield;
  std::size_t cells;
  int levels, tracers, moment_count, parent, daughter;
  bool is_adjoint;

  template <class T>
  GEOKOS_INLINE void run(std::size_t first, std::size_t /*row*/) const {
    const std::size_t count = cells - first;
    T sum = 0;
    for (int k = 0; k < levels; ++k) {
      const T whole_rate = rates.data == nullptr ? T(rate) : rate + widened<T>(rates.at(first, k), count);
      const T share = -Exponential<T>(max(whole_rate * -seconds, -700)).minus_one;
      for (int moment = -1; moment < moment_count; ++moment) {
        const Cells own{first, k, moment, parent}, theirs{first, k, moment, daughter};
        const T held = load<T>(own), taken = share * held;
        if (is_adjoint) {
          store(daughter < 0 ? held - taken : fma(share * yield, load<T>(theirs), held - taken), own);
          continue;
        }
        store(held - taken, own);
        if (daughter >= 0) store(fma(taken, yield, load<T>(theirs)), theirs);
        if (moment < 0) sum = fma(taken, widened<T>(mass.at(first, k), count), sum);
      }
    }
    if (lost != nullptr && !is_adjoint) narrow(widened<T>(lost + first, count) + sum, lost + first, nullptr, count);
  }

 private:
  struct Cells {
    std::size_t first;
    int level, moment, tracer;
  };

  [[nodiscard]] GEOKOS_INLINE Real* values_of(const Cells& at) const {
    return at.moment < 0 ? ratios.at(at.first, at.level, at.tracer)
                         : moments.at(at.first, at.level, at.moment * tracers + at.tracer);
  }
  [[nodiscard]] GEOKOS_INLINE Real* remainders_of(const Cells& at) const {
    return at.moment < 0 && remainder.data != nullptr ? remainder.at(at.first, at.level, at.tracer) : nullptr;
  }
  template <class T>
  [[nodiscard]] GEOKOS_INLINE T load(const Cells& at) const {
    const T value = widened<T>(values_of(at), cells - at.first);
    return remainders_of(at) == nullptr ? value : value + widened<T>(remainders_of(at), cells - at.first);
  }
  template <class T>
  GEOKOS_INLINE void store(const T& values, const Cells& at) const {
    narrow(values, values_of(at), remainders_of(at), cells - at.first);
  }

  template <class T>
  GEOKOS_INLINE static T widened(const Real* values, std::size_t count) {
    if constexpr (sizeof(Real) == 8) {
      return load_some<T>(values, count);
    } else {
      T pack = 0;
      for (int lane = 0; lane < T::size && static_cast<std::size_t>(lane) < count; ++lane) pack.set(lane, values[lane]);
      return pack;
    }
  }
  template <class T>
  GEOKOS_INLINE static void narrow(const T& pack, Real* values, Real* remainders, std::size_t count) {
    if constexpr (sizeof(Real) == 8) {
      store_some(pack, values, count);
    } else {
      for (int lane = 0; lane < T::size && static_cast<std::size_t>(lane) < count; ++lane) {
        values[lane] = static_cast<Real>(pack[lane]);
        if (remainders != nullptr) remainders[lane] = RoundedRatio::of(pack[lane]).remainder;
      }
    }
  }
};

}  // namespace

template <class Exec, class Real>
void run_losses(const Tasks<Exec>& tasks, const State<Exec, Real>& state, const Physics<Exec, Real>& physics,
                double seconds, bool is_after, bool is_adjoint) {
  const int tracers = state.mixing_ratio.extent_int(2);
  for (std::size_t n = 0; n < physics.losses.size(); ++n) {
    const Loss<Exec, Real>& loss = physics.losses[is_after ? physics.losses.size() - 1 - n : n];
    const TakeLoss<Real> kernel{Array3d<Real>::of(state.air_mass),
                                Array3d<Real>::of(state.mixing_ratio),
                                Array3d<Real>::of(state.remainder),
                                Array3d<Real>::of(state.moments),
                                Array3d<const Real>::of(loss.rates),
                                loss.lost.data(),
                                loss.rate,
                                seconds,
                                loss.yield,
                                state.air_mass.extent(0),
                                state.air_mass.extent_int(1),
                                tracers,
                                state.moments.size() == 0 ? 0 : state.moments.extent_int(2) / tracers,
                                static_cast<int>(loss.tracer),
                                loss.daughter ? static_cast<int>(*loss.daughter) : -1,
                                is_adjoint};
    tasks.template packs<NativePack<double>>("geokos::transport::take_loss", kernel.cells, 1, kernel);
  }
}

#define GEOKOS_INSTANTIATE_LOSSES_FOR(Exec, Real)                                                                  \
  template void run_losses(const Tasks<Exec>&, const State<Exec, Real>&, const Physics<Exec, Real>&, double, bool, \
                           bool);
#define GEOKOS_INSTANTIATE_LOSSES(Exec) \
  GEOKOS_INSTANTIATE_LOSSES_FOR(Exec, double) GEOKOS_INSTANTIATE_LOSSES_FOR(Exec, float)
GEOKOS_FOR_EACH_BACKEND(GEOKOS_INSTANTIATE_LOSSES)

}  // namespace geokos::transport
