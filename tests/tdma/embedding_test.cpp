// What a host model relies on.

#include "geokos/tdma.hpp"
#include "harness.hpp"
#include "support/backends.hpp"
#include "support/errors.hpp"
#include "support/recorder.hpp"
#include "support/threads.hpp"

namespace geokos::test {
namespace {

GEOKOS_KERNEL_SUITE(TdmaEmbedding, EveryShape);

TYPED_TEST(TdmaEmbedding, ASolveNeitherAllocatesNorFences) {
  Random random(1);
  for (const bool periodic : {false, true}) {
    const Case given = random_case(random, {37, 2}, 40, periodic);
    for (Recipe recipe :
         {Recipe(), Recipe::contiguous(), Recipe{.factored = true}, Recipe{.method = tdma::Method::team}}) {
      recipe.launch.shape = TypeParam::shape;
      const auto prepared = prepare(typename TypeParam::Exec(), given, recipe);
      expect_no_allocation_or_global_fence([&] { prepared->run(); });
    }
  }
}

template <class Where, class Real>
void expect_conditions(bool periodic, double expected) {
  using Exec = typename Where::Exec;
  const auto beside = to_device<Exec, Real>({-1}), diagonal = to_device<Exec, Real>({3, 0, NAN});
  const auto condition = to_device<Exec, Real>({0, 0, 0});
  const tdma::Plan<Exec, Real> plan({}, {.extents = {3, 3}, .axis = 1, .periodic = periodic}, {Where::shape});
  Workspace<Exec> workspace(Exec(), plan.workspace_bytes());
  plan.estimate_condition({}, {beside, {diagonal.data(), 2, {3, 1}, {1, 1}}, beside}, condition, workspace);
  const std::vector<Real> found = to_host(condition);
  EXPECT_NEAR(found[0], expected, 1e-5);
  EXPECT_EQ(std::isinf(found[1]), !periodic);
  EXPECT_TRUE(std::isnan(found[2]));
}

TYPED_TEST(TdmaEmbedding, ConditionNumbersAreThoseOfTheInverses) {
  for (const bool periodic : {false, true}) {
    expect_conditions<TypeParam, double>(periodic, periodic ? 5 : 25.0 / 7);
    expect_conditions<TypeParam, float>(periodic, periodic ? 5 : 25.0 / 7);
  }
}

TYPED_TEST(TdmaEmbedding, APlanTakesViewsAndNewCoefficientsAndFactorsOutliveThem) {
  using Exec = typename TypeParam::Exec;
  using Space = typename Exec::memory_space;
  const Exec exec;
  const Kokkos::View<double***, Kokkos::LayoutRight, Space> whole("x", 7, 12, 5);
  const auto x = Kokkos::subview(whole, std::pair(1, 6), std::pair(1, 11), std::pair(1, 4));
  const Kokkos::View<double*, Space> beside("beside", 1), diagonal("diagonal", 10);
  const Kokkos::View<tdma::Status**, Space> status("status", 5, 3);
  const tdma::Matrix<Exec> matrix{.lower = beside, .diagonal = diagonal, .upper = beside};
  const tdma::Plan<Exec> plan(exec, {.extents = {5, 10, 3}, .axis = 1, .periodic = true}, {TypeParam::shape});
  Workspace<Exec> workspace(exec, plan.workspace_bytes() + plan.factor_bytes(matrix));

  // A constant is divided by the sum of a row.
  Kokkos::deep_copy(whole, 120);
  Kokkos::deep_copy(beside, -1);
  Kokkos::deep_copy(diagonal, 4);
  plan.solve(exec, matrix, x, status, workspace);
  Kokkos::deep_copy(diagonal, 5);
  plan.solve(exec, matrix, x, status, workspace);
  typename Workspace<Exec>::Frame frame(workspace);
  const auto factors = plan.factor(exec, matrix, frame);
  Kokkos::deep_copy(diagonal, NAN);
  plan.solve(exec, factors, x, status, workspace);
  plan.solve(exec, factors, x, status, workspace);

  const auto found = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), whole);
  for (int n = 0; n < 7 * 12 * 5; ++n) {
    const int i = n / 60, j = n / 5 % 12, k = n % 5;
    const bool is_ghost = i == 0 || i == 6 || j == 0 || j == 11 || k == 0 || k == 4;
    EXPECT_NEAR(found(i, j, k), is_ghost ? 120 : 120.0 / 2 / 3 / 3 / 3, 1e-14);
  }
}

using TdmaHost = KernelTest<void>;

TEST_F(TdmaHost, ThreadsEachSolveAtOnce) {
  constexpr unsigned count = 4;
  Random random(1);
  std::vector<std::unique_ptr<Solve>> solves;
  std::vector<Result> expected;
  for (unsigned i = 0; i < count; ++i) {
    const Case given = random_case(random, {700, 1}, 60, i % 2 == 0);
    Recipe recipe{.in_place = false, .factored = i == 2, .method = i == 3 ? tdma::Method::team : tdma::Method::thomas};
    if (i == 1) recipe.laid_out({{1, 0, 2}});
    solves.push_back(prepare(compat::new_serial_instance(), given, recipe));
    expected.push_back(solve<SerialGpu>(given, recipe));
  }
  for (int round = 0; round < 5; ++round) {
    run_at_once(count, [&](unsigned i) { solves[i]->run(); });
    for (unsigned i = 0; i < count; ++i) ASSERT_TRUE(same_bits(solves[i]->result(), expected[i]));
  }
}

TEST_F(TdmaHost, ArraysThatDoNotFitAreRefusedBeforeAnyWork) {
  using Exec = Kokkos::Serial;
  using View = Kokkos::View<double**, Kokkos::LayoutLeft, Exec>;
  using Array = tdma::Array<double, Exec>;
  const Exec exec;
  const View a("a", 6, 4), x("x", 6, 4), turned("turned", 4, 6);
  const Kokkos::View<tdma::Status*, Exec> status("status", 6), too_few("status", 4);
  const tdma::Matrix<Exec> matrix{a, a, a};
  const tdma::Plan<Exec> plan(exec, {.extents = {6, 4}, .axis = 1});
  Workspace<Exec> workspace(exec, 2 * (plan.workspace_bytes() + plan.factor_bytes(matrix)));
  Workspace<Exec> small(exec, plan.workspace_bytes() - 1);

  EXPECT_ERROR(plan.solve(exec, matrix, turned, status, workspace),
               "the solution has extents (4, 6); expected the plan's, (6, 4)");
  EXPECT_ERROR(plan.solve(exec, matrix, turned, x, status, workspace), "rhs has extents (4, 6)");
  EXPECT_ERROR(plan.solve(exec, {a, turned, a}, x, status, workspace), "diagonal has extents (4, 6)");
  EXPECT_ERROR(plan.solve(exec, {a, a, {}}, x, status, workspace), "upper has 0 axes");
  EXPECT_ERROR(plan.solve(exec, matrix, x, too_few, workspace), "status has extents (4); expected one per system: (6)");
  EXPECT_ERROR(plan.solve(exec, matrix, a, status, workspace), "the solution starts where a coefficient does");
  EXPECT_ERROR(plan.solve(exec, matrix, Array(nullptr, 2, {6, 4}, {1, 6}), status, workspace), "a null pointer");
  EXPECT_ERROR(plan.solve(exec, matrix, Array(x.data(), 2, {6, 4}, {1, 5}), status, workspace), "do not overlap");
  EXPECT_ERROR(plan.solve(exec, matrix, Array(x.data(), 2, {6, 4}, {4, 1}), x, status, workspace), "rhs starts where");
  EXPECT_ERROR(plan.solve(exec, matrix, x, status, small), "size it with");
  EXPECT_ERROR(plan.solve(exec, tdma::Factors<Exec>(), x, status, workspace), "the factors are empty");
  EXPECT_ERROR(tdma::Plan<Exec>(exec, {.extents = {6, 4}, .axis = 4}), "axis is 4");
  EXPECT_ERROR(tdma::Plan<Exec>(exec, {.extents = {1U << 31}}), "expected at most 2000000000");
  const auto stale = [&] {
    Workspace<Exec>::Frame ended(workspace);
    return plan.factor(exec, matrix, ended);
  }();
  EXPECT_ERROR(plan.solve(exec, stale, x, status, workspace), "the frame that held the factors has ended");
  Workspace<Exec>::Frame frame(workspace);
  const auto others =
      tdma::Plan<Exec>(exec, {.extents = {6, 4}, .axis = 1, .periodic = true}).factor(exec, matrix, frame);
  EXPECT_ERROR(plan.solve(exec, others, x, status, workspace), "of another problem");
  EXPECT_EQ(x(0, 0), 0);  // these matrices are singular, so any solve would have left NaN
}

}  // namespace
}  // namespace geokos::test
