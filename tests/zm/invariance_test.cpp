// A column's bits depend on its own input alone.

#include <algorithm>
#include <numeric>
#include <random>

#include "harness.hpp"
#include "support/backends.hpp"

namespace geokos::test {
namespace {

GEOKOS_KERNEL_SUITE(ZmInvariance, EveryShape);

std::vector<std::size_t> random_columns(std::size_t count, std::size_t available) {
  std::mt19937 random(count);
  std::vector<std::size_t> chosen(count);
  for (std::size_t& column : chosen) column = random() % available;
  return chosen;
}

std::vector<zm::Params> in_both_precisions(std::vector<zm::Params> all) {
  for (zm::Params params : std::vector(all)) {
    params.single_precision = true;
    all.push_back(params);
  }
  return all;
}

TYPED_TEST(ZmInvariance, HasTheBitsOfScalarSerialOnAnyGrid) {
  for (const std::size_t levels : {1, 2, 3, 5, 16, 51, 63, 128}) {
    const Arrays in = roughened(global_case(levels), levels);
    std::vector<zm::Params> variants = presets(levels);
    variants.push_back(variants[1]), variants.back().launch = zm::LaunchRule::mixed_layer;
    for (const zm::Params& params : in_both_precisions(variants)) {
      EXPECT_TRUE(same_bits(run<TypeParam>(params, in), run<SerialGpu>(params, in))) << levels << " levels";
    }
  }
}

TYPED_TEST(ZmInvariance, IgnoresNeighboursPaddingAndThreads) {
  const Arrays in = roughened(global_case(), 1);
  for (const zm::Params& params : in_both_precisions(presets())) {
    const Arrays whole = run<SerialGpu>(params, in);
    for (const std::size_t count : {0, 1, 15, 17, 33, 601}) {
      const auto chosen = random_columns(count, in.columns);
      const StepOptions options{.launch = {.max_threads = static_cast<int>(count % 4)}, .padding = count % 3};
      EXPECT_TRUE(same_bits(run<TypeParam>(params, in.take(chosen), options), whole.take(chosen)))
          << count << " columns";
    }
  }
}

// Without its profiles, the parcel stops where bounds show that the rest of its way cannot matter.
TYPED_TEST(ZmInvariance, IgnoresWhetherDiagnosticsAreWanted) {
  for (unsigned seed = 0; seed < 6; ++seed) {
    const std::size_t levels = seed % 2 == 0 ? 16 : 51;
    const Arrays in = roughened(global_case(levels), seed, 0.5 + seed);
    for (zm::Params params : in_both_precisions(presets(levels))) {
      params.max_buoyant_layers = 1 + static_cast<int>(seed % 3);
      EXPECT_TRUE(same_bits(run<TypeParam>(params, in, {.diagnostics = false}), run<SerialGpu>(params, in)))
          << "seed " << seed;
    }
  }
}

TYPED_TEST(ZmInvariance, IgnoresTheOrderOfLevels) {
  const Arrays in = roughened(global_case(), 2);
  for (zm::Params params : in_both_precisions(presets())) {
    const Arrays top_first = run<TypeParam>(params, in);
    params.level_order = LevelOrder::ground_first;
    EXPECT_TRUE(same_bits(run<TypeParam>(params, in.upside_down()), top_first.upside_down()));
  }
}

TYPED_TEST(ZmInvariance, ATracerIgnoresTheOthers) {
  const auto tendencies = [](std::size_t tracers) {
    return run<TypeParam>(presets().back(), global_case(51, tracers)).values.at("tracer_tendency");
  };
  const std::vector<double> two = tendencies(2);
  EXPECT_TRUE(tendencies(0).empty());
  EXPECT_TRUE(std::equal(two.begin(), two.end(), tendencies(40).begin()));
  EXPECT_GT(std::ranges::max(two), 0);
}

}  // namespace
}  // namespace geokos::test
