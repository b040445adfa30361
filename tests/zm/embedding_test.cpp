// What a host model relies on.

#include <cfenv>
#include <deque>

#include "harness.hpp"
#include "support/backends.hpp"
#include "support/recorder.hpp"
#include "support/threads.hpp"

namespace geokos::test {
namespace {

GEOKOS_KERNEL_SUITE(ZmEmbedding, EveryShape);

TYPED_TEST(ZmEmbedding, AStepNeitherAllocatesNorFences) {
  for (const zm::Params& params : presets()) {
    Step<typename TypeParam::Exec> step({}, params, global_case(), {.launch = {TypeParam::shape}});
    expect_no_allocation_or_global_fence([&] { step.run(); });
  }
}

TYPED_TEST(ZmEmbedding, TheRecorderSeesEachKindOfOffence) {
  const Recorder recorder;
  const Arrays on_the_heap = global_case(1);
  EXPECT_GT(Recorder::counts().heap_blocks, 0);
  EXPECT_EQ(Recorder::counts().global_fences, 0);
  Kokkos::fence();
  EXPECT_GT(Recorder::counts().global_fences, 0);
  EXPECT_EQ(Recorder::counts().views, 0);
  const Kokkos::View<double*, typename TypeParam::Exec::memory_space> view("offence", 1);
  EXPECT_EQ(Recorder::counts().views, 1);
}

using HostThreads = KernelTest<void>;

TEST_F(HostThreads, EachRunsItsOwnStepsAtOnce) {
  constexpr unsigned count = 4;
  for (const LaunchShape shape : {LaunchShape::cpu, LaunchShape::gpu}) {
    const auto inputs_of = [](unsigned thread) { return roughened(global_case(), thread); };
    std::deque<Step<Kokkos::Serial>> steps;
    for (unsigned i = 0; i < count; ++i)
      steps.emplace_back(compat::new_serial_instance(), presets()[i % 2], inputs_of(i), StepOptions{.launch = {shape}});

    std::vector<Arrays> expected;
    expected.reserve(count);
    for (unsigned i = 0; i < count; ++i) expected.push_back(run<SerialGpu>(presets()[i % 2], inputs_of(i)));

    for (int round = 0; round < 10; ++round) {
      run_at_once(count, [&](unsigned i) { steps[i].run(); });
      for (unsigned i = 0; i < count; ++i) ASSERT_TRUE(same_bits(steps[i].results(), expected[i]));
    }
  }
}

TEST_F(HostThreads, TrapsAndRoundingModesAreSetAsideAndRestored) {
  const zm::Params params = presets().back();
  const Arrays inputs = roughened(global_case(), 3);
  Step<Kokkos::Serial> step({}, params, inputs, {});
  const int traps = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW;
  std::feclearexcept(FE_ALL_EXCEPT);
  feenableexcept(traps);
  const int enabled = fegetexcept();
  std::fesetround(FE_UPWARD);
  step.run();
  const int rounding = std::fegetround();
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(fedisableexcept(traps), enabled);
  EXPECT_EQ(rounding, FE_UPWARD);
  EXPECT_TRUE(same_bits(step.results(), run<SerialGpu>(params, inputs)));
}

}  // namespace
}  // namespace geokos::test
