#pragma once
// The back ends and launch shapes that typed suites run over.

#include <gtest/gtest.h>

#include <tuple>

#include "geokos/core/backend.hpp"
#include "geokos/core/compat.hpp"
#include "geokos/core/error.hpp"

namespace geokos::test {

template <class ExecutionSpace, LaunchShape Shape>
struct On {
  using Exec = ExecutionSpace;
  static constexpr LaunchShape shape = Shape;
};

using SerialCpu = On<Kokkos::Serial, LaunchShape::cpu>;
using SerialGpu = On<Kokkos::Serial, LaunchShape::gpu>;
using EveryShape = ::testing::Types<SerialCpu, SerialGpu GEOKOS_IF_OPENMP(, On<Kokkos::OpenMP, LaunchShape::cpu>,
                                                                          On<Kokkos::OpenMP, LaunchShape::gpu>)
                                                   GEOKOS_IF_GPU(, On<gpu::Exec, LaunchShape::gpu>)>;
using EveryBackend = ::testing::Types<SerialGpu GEOKOS_IF_OPENMP(, On<Kokkos::OpenMP, LaunchShape::gpu>)
                                          GEOKOS_IF_GPU(, On<gpu::Exec, LaunchShape::gpu>)>;

struct ShapeNames {
  template <class Where>
  static std::string GetName(int /*index*/) {  // NOLINT(readability-identifier-naming): GoogleTest's name
    return concat(Where::Exec::name(), "_", name(Where::shape));
  }
};

/// Skips where Kokkos could not start: in a build for a GPU, without one.
template <class Where>
class KernelTest : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!Kokkos::is_initialized()) GTEST_SKIP() << why_unavailable(Backend::serial);
  }
};

#define GEOKOS_KERNEL_SUITE(Name, Types)                     \
  template <class Where>                                     \
  using Name = geokos::test::KernelTest<Where>; /* NOLINT */ \
  TYPED_TEST_SUITE(Name, geokos::test::Types, geokos::test::ShapeNames)

template <class Exec, class Value>
Kokkos::View<Value*, typename Exec::memory_space> to_device(const std::vector<Value>& values) {
  const Kokkos::View<Value*, typename Exec::memory_space> copy("test", values.size());
  Kokkos::deep_copy(copy, Kokkos::View<const Value*, Kokkos::HostSpace>(values.data(), values.size()));
  return copy;
}

template <class View>
auto to_host(const View& view) {
  using Value = typename View::non_const_value_type;
  std::vector<Value> values(view.size());
  Kokkos::deep_copy(Kokkos::View<Value*, Kokkos::HostSpace>(values.data(), values.size()), view);
  return values;
}

}  // namespace geokos::test
