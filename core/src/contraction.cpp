// Equal bits need a compiler that rounds a * b before it adds c. Flags can be lost in a host's build, so this tries it.

#include <iostream>

#include "geokos/core/buffer.hpp"
#include "geokos/core/launch.hpp"

namespace geokos {
namespace {

/// The exact product is 1 - 2^-60, which rounds to 1. So the result is 0 unless the operations are fused.
constexpr std::array<double, 3> operands{1 + 0x1p-30, 1 - 0x1p-30, -1};

struct MultiplyAndAdd {
  double* values;
  KOKKOS_FUNCTION void operator()(int /*item*/) const { values[0] = values[0] * values[1] + values[2]; }
};

bool host_contracts() {
  const volatile double a = operands[0], b = operands[1], c = operands[2];
  return a * b + c != 0;
}

bool device_contracts() {
#ifdef GEOKOS_WITH_GPU
  const gpu::Exec exec;
  const Buffer<double, gpu::Exec> values(exec, operands);
  for_each_item("geokos::contraction", exec, 1, MultiplyAndAdd{values.data()});
  return values.download(exec)[0] != 0;
#else
  return false;
#endif
}

}  // namespace

bool warn_of_contraction() {
  const bool on_host = host_contracts();
  const bool on_device = device_contracts();
  if (!on_host && !on_device) return false;
  std::cerr << "geokos: warning: the compiler of this build has contracted a * b + c on the "
            << (on_host && on_device ? "CPU and the GPU"
                : on_host            ? "CPU"
                                     : "GPU")
            << ", so results differ in their last bits from other builds; compile with -ffp-contract=off, and under "
               "nvcc also with --fmad=false\n";
  return true;
}

}  // namespace geokos
