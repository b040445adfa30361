// Seeded random systems, sizes and layouts on one rank.

#include <numbers>

#include "harness.hpp"
#include "support/backends.hpp"

namespace geokos::test {
namespace {

using tdma::Method;
using tdma::Status;

GEOKOS_KERNEL_SUITE(Tdma, EveryShape);

/// Sizes around those of packs, squares and tiles, and none at all.
Case small_case(Random& random) {
  const auto size = [&](std::size_t most) {
    return pick(random, 0, 19) == 0 ? 0 : pick(random, 1, pick(random, 0, 2) == 0 ? 5 : most);
  };
  const std::array systems{size(40), size(3)};
  const std::size_t rows = size(70);
  const bool periodic = pick(random, 0, 1) == 0;
  return random_case(random, systems, rows, periodic, 0.3 * static_cast<double>(pick(random, 0, 1)));
}

/// Calls check(case, recipe) for each seed.
template <class Check>
void for_each_seed(const Check& check) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(concat("seed ", seed));
    Random random(seed);
    const Case given = small_case(random);
    check(given, Recipe::random(random), random);
  }
}

TYPED_TEST(Tdma, AnyLayoutIsRightAndHasTheSameBits) {
  for_each_seed([](const Case& given, const auto& recipe, Random& /*random*/) {
    const Result found = solve<TypeParam>(given, recipe);
    EXPECT_TRUE(is_right(given, found, recipe.unit_roundoff()));
    EXPECT_TRUE(same_bits(found, solve<SerialGpu>(given, {.single_precision = recipe.single_precision})));
  });
}

TYPED_TEST(Tdma, SharedMatricesGiveTheSameBitsFactoredOrNot) {
  for_each_seed([](const Case& distinct, auto recipe, Random& random) {
    recipe.shared = {pick(random, 0, 1) == 0, pick(random, 0, 1) == 0};
    const Case given = distinct.sharing(recipe.shared);
    const Result expected = solve<SerialGpu>(given, {.single_precision = recipe.single_precision});
    EXPECT_TRUE(same_bits(solve<TypeParam>(given, recipe), expected));
    recipe.factored = true;
    const Result found = solve<TypeParam>(given, recipe);
    EXPECT_TRUE(is_right(given, found, recipe.unit_roundoff()));
    EXPECT_TRUE(same_bits(found, expected));
  });
}

TYPED_TEST(Tdma, TeamsOfAnySizeAreRightAndHaveTheSameBits) {
  for_each_seed([](const Case& /*small*/, auto recipe, Random& random) {
    const std::array systems{pick(random, 1, 3), pick(random, 1, 2)};
    const std::size_t rows = pick(random, 1, pick(random, 0, 3) == 0 ? 1500 : 40);
    const Case given = random_case(random, systems, rows, pick(random, 0, 1) == 0);
    recipe.method = Method::team;
    const Result found = solve<TypeParam>(given, recipe);
    EXPECT_TRUE(is_right(given, found, recipe.unit_roundoff()));
    EXPECT_TRUE(same_bits(
        found, solve<SerialCpu>(given, {.single_precision = recipe.single_precision, .method = Method::team})));
  });
}

TYPED_TEST(Tdma, ManyBlocksAndLaunchesJoinUp) {
  Random random(1);
  for (const bool periodic : {false, true}) {
    for (const double troubled : {0.0, 0.002}) {
      const Case given = random_case(random, {3301, 2}, 9, periodic, troubled).sharing({false, true});
      Recipe recipe{.shared = {false, troubled > 0}};
      const Result expected = solve<SerialGpu>(given);
      EXPECT_TRUE(is_right(given, expected, recipe.unit_roundoff()));
      for (const bool factored : {false, true}) {
        recipe.factored = factored;
        EXPECT_TRUE(same_bits(solve<TypeParam>(given, recipe.laid_out({.ghosts = 1})), expected));
      }
    }
  }
  const Case given = random_case(random, {150, 2}, 9, false);
  EXPECT_TRUE(is_right(given, solve<TypeParam>(given, Recipe::contiguous()), 0x1p-53));
  EXPECT_TRUE(is_right(given, solve<TypeParam>(given, {.method = Method::team}), 0x1p-53));
}

TYPED_TEST(Tdma, SinesAreTheModesOfTheSecondDifference) {
  constexpr std::size_t rows = 200;
  for (const bool periodic : {false, true}) {
    const double angle = 6 * std::numbers::pi / (periodic ? rows : rows + 1);
    Case given{{1, 1}, rows, periodic, {std::vector(rows, -1.0), std::vector(rows, 2.5), std::vector(rows, -1.0), {}}};
    for (std::size_t i = 1; i <= rows; ++i) given.arrays[3].push_back(std::sin(angle * static_cast<double>(i)));
    for (const Method method : {Method::thomas, Method::team}) {
      const Result found = solve<TypeParam>(given, {.method = method});
      for (std::size_t i = 0; i < rows; ++i)
        EXPECT_NEAR(found.solution[i], given.arrays[3][i] / (2.5 - 2 * std::cos(angle)), 2e-14);
    }
  }
}

TYPED_TEST(Tdma, SoundSystemsThatFailTheQuickScreenAreSolvedAsEverywhere) {
  // In every fifth system the second pivot is over twice its diagonal, and in the next one it is under half of it.
  constexpr std::size_t systems = 70, rows = 12, size = systems * rows;
  Case given{{systems, 1},
             rows,
             false,
             {std::vector(size, 0.125), std::vector(size, 1.0), std::vector(size, 0.125), std::vector(size, 1.0)}};
  given.kinds.assign(systems, Kind::dominant);
  for (std::size_t first = 0; first < size; first += 5 * rows) {
    given.arrays[0][first + 1] = -1.25, given.arrays[2][first] = 0.875;
    given.arrays[0][first + rows + 1] = given.arrays[2][first + rows] = 0.75;
  }
  const Result expected = solve<SerialGpu>(given);
  EXPECT_TRUE(is_right(given, expected, 0x1p-53));
  for (const Recipe& recipe : {Recipe(), Recipe::contiguous()})
    EXPECT_TRUE(same_bits(solve<TypeParam>(given, recipe), expected));
}

TYPED_TEST(Tdma, ScaledColumnsAreNotTakenForSingular) {
  Random random(1);
  for (const bool periodic : {false, true}) {
    Case scaled = random_case(random, {1, 1}, 300, periodic, 0);
    std::vector<double> scales(scaled.rows);
    for (double& scale : scales) scale = std::ldexp(1.0, static_cast<int>(pick(random, 0, 60)));
    for (std::size_t i = 0; i < scaled.rows; ++i) {
      for (std::size_t k = 0; k < 3; ++k) scaled.arrays.at(k)[i] *= scales[(i + k + scaled.rows - 1) % scaled.rows];
    }
    scaled.kinds = {Kind::needs_pivots};  // the guards of a team's parts see the scales
    EXPECT_TRUE(is_right(scaled, solve<TypeParam>(scaled, {.method = Method::team}), 0x1p-53));
  }
}

TYPED_TEST(Tdma, ASolutionThatOverflowsIsReported) {
  // x[i] = 1 + 1.9 x[i + 1] passes the range of doubles on the way back, after the right-hand side is gone.
  constexpr std::size_t size = std::size_t{9} * 1200;
  Case given{{9, 1},
             1200,
             false,
             {std::vector(size, 0.0), std::vector(size, 1.0), std::vector(size, -0.5), std::vector(size, 1.0)}};
  given.kinds.assign(9, Kind::dominant);
  given.kinds[2] = Kind::not_finite;
  std::fill_n(&given.arrays[2][2 * given.rows], given.rows, -1.9);
  for (Recipe recipe : {Recipe(), Recipe::contiguous(), Recipe{.factored = true}, Recipe{.method = Method::team}})
    EXPECT_TRUE(is_right(given, solve<TypeParam>(given, recipe), recipe.unit_roundoff()));
}

TEST(TdmaJudge, NoticesAWrongUnknownOrStatus) {
  const Case given{{1, 1}, 2, false, {{{NAN, 1}, {2, 2}, {1, NAN}, {4, 5}}}, {Kind::dominant}};
  EXPECT_TRUE(is_right(given, {{1, 2}, {Status::solved}}, 0x1p-53));
  EXPECT_FALSE(is_right(given, {{1, 2 + 1e-13}, {Status::solved}}, 0x1p-53));
  EXPECT_FALSE(is_right(given, {{1, NAN}, {Status::solved}}, 0x1p-53));
  EXPECT_FALSE(is_right(given, {{1, 2}, {Status::pivoted}}, 0x1p-53));
}

}  // namespace
}  // namespace geokos::test
