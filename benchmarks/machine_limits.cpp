#include "machine_limits.hpp"

#include "geokos/core/dispatch.hpp"
#include "timing.hpp"
#include "triad.hpp"

namespace geokos::driver {
namespace {

template <class Real>
struct MultiplyAdds {
  static constexpr int chains = 6, steps = 512;  // enough chains to hide the latency, few enough for the registers
  Real* totals;

  template <class T>
  GEOKOS_INLINE void run(std::size_t first, std::size_t /*row*/) const {
    T values[chains];
    GEOKOS_UNROLL for (int n = 0; n < chains; ++n) values[n] = static_cast<Real>(first + n);
    const T half = 0.5;
    for (int step = 0; step < steps; ++step) {
      GEOKOS_UNROLL for (T& value : values) value = fma(value, half, half);
    }
    GEOKOS_UNROLL for (int n = 1; n < chains; ++n) values[0] += values[n];
    values[0].store(totals + first);
  }
};

template <class Real, class Exec>
double operations_per_second(const Tasks<Exec>& tasks, std::size_t items) {
  using Kernel = MultiplyAdds<Real>;
  using TwoRegisters = Pack<Real, 2 * simd::native_bytes / sizeof(Real)>;
  const Buffer<Real, Exec> totals(items);
  const auto work = [&] {
    tasks.template packs<TwoRegisters>("geokos::bench::multiply_adds", items, 1, Kernel{totals.data()});
  };
  return static_cast<double>(items * Kernel::chains * Kernel::steps) /
         best_in_turns(tasks.exec(), {5}, {{"", work}})[0];
}

template <class Exec>
MachineLimits measure_on(const Exec& exec, int threads, bool only_try) {
  const Tasks tasks(exec, {.max_threads = threads});
  const Triad triad(tasks, only_try ? 1 : runs_on_host<Exec> ? 1 << 24 : 1 << 26);
  const std::size_t items = only_try ? 32 : runs_on_host<Exec> ? std::size_t{65'536} * tasks.workers() : 1 << 23;
  return {3 * sizeof(double) * static_cast<double>(triad.length()) / best_in_turns(exec, {5}, {{"", triad}})[0],
          operations_per_second<double>(tasks, items), operations_per_second<float>(tasks, items)};
}

}  // namespace

MachineLimits measure_limits(Backend backend, int threads, bool only_try) {
  return with_backend(backend, [&](const auto& exec) { return measure_on(exec, threads, only_try); });
}

}  // namespace geokos::driver
