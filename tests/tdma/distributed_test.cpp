// CTest runs these on 1 to 4 ranks. All ranks draw the same random numbers, and none may leave a test early.

#include "geokos/tdma/distributed.hpp"

#include "harness.hpp"
#include "support/backends.hpp"
#include "support/errors.hpp"
#include "support/recorder.hpp"
#include "support/world.hpp"

namespace geokos::test {
namespace {

GEOKOS_KERNEL_SUITE(TdmaRanks, EveryShape);

template <class Where>
Result solve_across(const Case& given, const std::vector<std::size_t>& cuts, Recipe recipe) {
  recipe.ranks = world();
  return solve_cut(given, cuts, world(), [&](const Case& part) { return solve<Where>(part, recipe); });
}

TYPED_TEST(TdmaRanks, AnyCutIsRightAndHasTheSameBitsInAnyLayout) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(concat("seed ", seed));
    Random random(seed);
    const std::array systems{pick(random, 0, seed % 2 == 0 ? 3 : 20), pick(random, 1, 3)};
    const std::size_t rows = pick(random, 0, seed % 3 == 0 ? 6 : 60);
    const Recipe common = Recipe::random(random);
    const std::array shared{seed % 5 == 0, seed % 7 == 0};
    const Case given = random_case(random, systems, rows, pick(random, 0, 1) == 0).sharing(shared);
    const auto cuts = random_cuts(random, rows, world().size());

    Random own(seed * 100 + world().rank());  // each rank lays out its arrays in its own way
    Recipe recipe = Recipe::random(own);
    recipe.axis = common.axis;
    recipe.single_precision = common.single_precision;
    recipe.shared = shared;
    recipe.staging = pick(own, 0, 1) == 0 ? tdma::Staging::always : tdma::Staging::automatic;
    const Result found = solve_across<TypeParam>(given, cuts, recipe);
    EXPECT_TRUE(is_right(given, found, recipe.unit_roundoff()));
    EXPECT_TRUE(same_bits(found, solve_across<SerialCpu>(given, cuts, {.single_precision = recipe.single_precision})));
    const auto troubled = given.count() - std::count(given.kinds.begin(), given.kinds.end(), Kind::dominant);
    EXPECT_EQ(found.traffic.gathered_systems, world().size() > 1 ? troubled : 0);
    if (world().size() == 1) {
      EXPECT_TRUE(same_bits(found, solve<SerialCpu>(given, {.single_precision = recipe.single_precision})));
    }
  }
}

using TdmaRanksHost = KernelTest<void>;

TEST_F(TdmaRanksHost, ManySystemsAreGatheredInSeveralRounds) {
  Random random(1);
  const Case given = random_case(random, {23, 1}, 30'000, true, 0.8);
  EXPECT_TRUE(is_right(given, solve_across<SerialCpu>(given, even_cuts(given.rows, world().size()), {}), 0x1p-53));
}

/// The couplings are whole numbers, so the rows or the columns sum to exactly zero.
void make_conserving(Case& given, Random& random, bool by_columns, bool is_rough) {
  auto& [lower, diagonal, upper, rhs] = given.arrays;
  for (std::size_t first = 0, n = given.rows; first < rhs.size(); first += n) {
    for (auto* coupling : {&lower, &upper}) {
      const std::size_t least = is_rough ? 1 : pick(random, 700, 1000);
      for (std::size_t i = 0; i < n; ++i)
        (*coupling)[first + i] = -static_cast<double>(pick(random, least, is_rough ? 1024 : least + 24));
    }
    if (!given.periodic) lower[first] = upper[first + n - 1] = 0;
    for (std::size_t i = 0; i < n; ++i)
      diagonal[first + i] = by_columns ? -lower[first + (i + 1) % n] - upper[first + (i + n - 1) % n]
                                       : -lower[first + i] - upper[first + i];
  }
  given.kinds.assign(given.count(), Kind::laplacian);
}

TEST_F(TdmaRanksHost, NoConservingSystemPassesInAnyCut) {
  Random random(1);
  for (int trial = 0; trial < 32; ++trial) {
    const bool by_columns = trial % 2 == 0, is_rough = trial / 2 % 2 == 0;
    Case given = random_case(random, {100, 1}, trial < 16 ? 64 : 600, trial / 4 % 2 == 0, 0);
    make_conserving(given, random, by_columns, is_rough);
    const Recipe recipe{.single_precision = trial / 8 % 2 == 0};
    EXPECT_TRUE(
        is_right(given, solve_across<SerialCpu>(given, random_cuts(random, given.rows, world().size()), recipe), 0))
        << trial;
  }
}

TEST_F(TdmaRanksHost, WideInterleavedBlocksAreRight) {
  Random random(1);
  const Case given = random_case(random, {3301, 1}, 21, false, 0.001);
  EXPECT_TRUE(is_right(given, solve_across<SerialCpu>(given, even_cuts(given.rows, world().size()), {}), 0x1p-53));
}

TEST_F(TdmaRanksHost, TheWorkspaceSufficesForManyPeriodicSystems) {
  // The parts' blocks are not periodic ones, and at this size they are the larger.
  using Exec = Kokkos::Serial;
  const Exec exec;
  const Kokkos::View<double**, Kokkos::LayoutLeft, Exec> x("x", 65'536, 128);
  const Kokkos::View<double*, Exec> beside("beside", 1), diagonal("diagonal", 1);
  const Kokkos::View<tdma::Status*, Exec> status("status", x.extent(0));
  beside(0) = -1, diagonal(0) = 4;
  Kokkos::deep_copy(x, 6);
  tdma::DistributedPlan<Exec, double> plan(exec, world(),
                                           {.extents = {x.extent(0), x.extent(1)}, .axis = 1, .periodic = true});
  Workspace<Exec> workspace(exec, plan.workspace_bytes());
  plan.solve(exec, {beside, diagonal, beside}, x, status, workspace);
  EXPECT_NEAR(x(65'535, 100), 3, 1e-14);
}

TEST_F(TdmaRanksHost, AnOverflowOnOneRankFailsTheSystemOnAll) {
  // Only the middle of the first rank's rows overflows; its first and last unknowns are small.
  const std::size_t rows = std::size_t{8} * world().size();
  Case given{{1, 1},
             rows,
             false,
             {std::vector(rows, 0.0), std::vector(rows, 1.0), std::vector(rows, 0.0), std::vector(rows, 1.0)},
             {Kind::not_finite}};
  given.arrays[2][3] = -1;
  given.arrays[3][3] = given.arrays[3][4] = 1e308;
  EXPECT_TRUE(is_right(given, solve_across<SerialCpu>(given, even_cuts(rows, world().size()), {}), 0x1p-53));
}

TEST_F(TdmaRanksHost, ASolveAllocatesNoViewAndMakesNoGlobalFence) {
  Random random(1);
  const auto prepared = prepare(Kokkos::Serial(), random_case(random, {500, 1}, 9, false, 0),
                                {.ranks = world(), .staging = tdma::Staging::always});
  expect_no_allocation_or_global_fence([&] { prepared->run(); });
}

TEST_F(TdmaRanksHost, AFaultOnOneRankIsTheSameErrorOnAll) {
  using Exec = Kokkos::Serial;
  using View = Kokkos::View<double**, Exec>;
  using Plan = tdma::DistributedPlan<Exec>;
  const Exec exec;
  const bool at_fault = world().rank() == world().size() - 1;
  const std::string culprit = world().size() > 1 ? concat("rank ", world().size() - 1, ": ") : "";
  const tdma::Problem problem{.extents = {6, 4}, .axis = 1};

  EXPECT_ERROR(Plan(exec, world(), {.extents = {6, 4}, .axis = at_fault ? 7 : 1}),
               culprit + "geokos::tdma::DistributedPlan: axis is 7");
  if (world().size() > 1) {
    EXPECT_ERROR(Plan(exec, world(), {.extents = {at_fault ? 5U : 6U, 4}, .axis = 1}), "this rank has 5 x 1 systems");
    EXPECT_ERROR(Plan(exec, world(), {.extents = {6, 4}, .axis = 1, .periodic = at_fault}), "6 x 1 periodic systems");
    EXPECT_ERROR(Plan(exec, world(), {.extents = {6, 4}, .axis = 1, .method = tdma::Method::team}), "expected thomas");
  }
  Plan plan(exec, world(), problem);
  const View zero("zero", 6, 4), two("two", 6, 4), x("x", 6, 4), turned("turned", 4, 6);
  const Kokkos::View<tdma::Status*, Exec> status("status", 6);
  Workspace<Exec> workspace(exec, plan.workspace_bytes());
  Workspace<Exec> small(exec, at_fault ? 100 : plan.workspace_bytes());
  Kokkos::deep_copy(two, 2);
  Kokkos::deep_copy(x, 8);
  EXPECT_ERROR(plan.solve(exec, {zero, at_fault ? turned : two, zero}, x, status, workspace),
               culprit + "geokos::tdma::DistributedPlan::solve: diagonal has extents (4, 6)");
  EXPECT_ERROR(plan.solve(exec, {zero, two, zero}, x, status, small), culprit + "geokos::Workspace");
  plan.solve(exec, {zero, two, zero}, x, status, workspace);
  EXPECT_EQ(x(5, 3), 4);
}

}  // namespace
}  // namespace geokos::test
