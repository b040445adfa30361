// Pentadiagonal, block and complex systems, with solutions that are known.

#include <complex>

#include "cases.hpp"
#include "geokos/tdma/banded.hpp"
#include "support/backends.hpp"
#include "support/errors.hpp"
#include "support/recorder.hpp"

namespace geokos::test {
namespace {

using tdma::Status;

/// Arrays are (system, row, equation, unknown), with the first axis contiguous. All numbers are small whole ones.
/// System 1 needs pivots, system 2 has a row of zeros, and system 3 holds a NaN.
template <class Number>
struct Wide {
  static constexpr int count = 11;
  int rows, block, reach;
  bool periodic;
  std::array<std::vector<Number>, 5> bands{};
  std::vector<Number> truth, rhs;

  Wide(int row_count, int block_size, bool pentadiagonal, bool joined)
      : rows(row_count),
        block(block_size),
        reach(pentadiagonal ? 2 : 1),
        periodic(joined),
        truth(1UL * count * rows * block),
        rhs(truth.size()) {
    Random random(rows + block);
    const auto draw = [&] {
      const auto whole = [&] { return static_cast<float>(pick(random, 0, 2)) - 1; };
      if constexpr (std::is_floating_point_v<Number>) {
        return Number(whole());
      } else {
        return Number{whole(), whole()};
      }
    };
    std::ranges::generate(truth, draw);
    for (std::vector<Number>& band : bands) band.resize(truth.size() * block), std::ranges::generate(band, draw);
    for (int n = 0; n < count * rows * block; ++n) {
      const int system = n % count, i = n / count % rows, within = n / count / rows;
      const bool is_swapped = system == 1 && i < 2 && rows > 1;
      at(is_swapped ? 1 - 2 * i : 0, n, within) += 64;
      if (is_swapped) at(0, n, within) = 0;
      for (int k = -reach; k <= reach; ++k) {
        for (int column = 0; column < block; ++column) {
          if (system == 2 && i == rows - 1) at(k, n, column) = 0;
          if (!periodic && (i + k < 0 || i + k >= rows)) {
            at(k, n, column) = NAN;
          } else {
            rhs[n] += at(k, n, column) * truth[system + count * ((i + k + 2 * rows) % rows + rows * column)];
          }
        }
      }
    }
    at(0, 3, 0) = NAN;
  }

  Number& at(int band, int equation, int column) { return bands.at(band + 2)[equation + truth.size() * column]; }
};

template <class Where, class Number>
std::pair<std::vector<Number>, std::vector<Status>> solve_wide(const Wide<Number>& wide) {
  using Exec = typename Where::Exec;
  const Exec exec;
  const Extents extents(wide.count, wide.rows, wide.block);
  const Strides strides{1, wide.count, std::ptrdiff_t{wide.count} * wide.rows};
  std::vector<decltype(to_device<Exec>(wide.rhs))> owners;
  const auto band = [&](int k) -> Array<const Number, Exec> {
    if (std::abs(k) > wide.reach) return {};
    const Number* const data = owners.emplace_back(to_device<Exec>(wide.bands.at(k + 2))).data();
    return {data, extents, strides, extents[2], strides[2] * wide.block};
  };
  const tdma::Bands<Exec, Number> bands{band(-1), band(0), band(1), band(-2), band(2)};
  const auto x = to_device<Exec>(wide.rhs), given = to_device<Exec>(wide.rhs);
  const auto status = to_device<Exec>(std::vector<Status>(wide.count));
  const tdma::BandedPlan<Exec, Number> plan(exec, {extents, 1, wide.periodic, wide.reach == 2, wide.block > 1 ? 2 : -1},
                                            {Where::shape});
  Workspace<Exec> workspace(exec, plan.workspace_bytes());
  const Array<Number, Exec> unknowns(x.data(), 3, extents, strides), rhs(given.data(), 3, extents, strides);
  expect_no_allocation_or_global_fence([&] { plan.solve(exec, bands, rhs, unknowns, status, workspace); });
  return {to_host(x), to_host(status)};
}

template <class Where, class Number>
void expect_truth(double tolerance) {
  using Kokkos::abs;
  using std::abs;
  for (const auto& [block, pentadiagonal] : {std::pair(1, false), {1, true}, {2, false}, {5, false}}) {
    for (const int rows : {1, 2, 3, 10}) {
      for (const bool periodic : {false, true}) {
        SCOPED_TRACE(
            concat(rows, " rows of ", block, pentadiagonal ? ", pentadiagonal" : "", periodic ? ", periodic" : ""));
        const Wide<Number> wide(rows, block, pentadiagonal, periodic);
        const auto [found, status] = solve_wide<Where>(wide);
        const auto [serial, serial_status] = solve_wide<SerialCpu>(wide);
        std::vector<Status> expected(wide.count, Status::solved);
        expected[1] = rows > 1 ? Status::pivoted : Status::solved, expected[2] = Status::singular,
        expected[3] = Status::not_finite;
        EXPECT_EQ(status, expected);
        for (std::size_t n = 0; n < found.size(); ++n) {
          ASSERT_TRUE(has_solution(expected[n % wide.count])
                          ? abs(found[n] - wide.truth[n]) < tolerance && found[n] == serial[n]
                          : found[n] != found[n])
              << n;
        }
      }
    }
  }
}

GEOKOS_KERNEL_SUITE(TdmaWider, EveryShape);

TYPED_TEST(TdmaWider, RealBandsAreRightAndHaveTheSameBitsEverywhere) {
  expect_truth<TypeParam, double>(1e-14);
  expect_truth<TypeParam, float>(1e-5);
}

TYPED_TEST(TdmaWider, ComplexBandsAreRightAndHaveTheSameBitsEverywhere) {
  expect_truth<TypeParam, Kokkos::complex<double>>(1e-14);
  expect_truth<TypeParam, Kokkos::complex<float>>(1e-5);
}

using TdmaWiderHost = KernelTest<void>;

TEST_F(TdmaWiderHost, BadShapesAreRefusedBeforeAnyWork) {
  using Exec = Kokkos::Serial;
  using Plan = tdma::BandedPlan<Exec>;
  const Exec exec;
  EXPECT_ERROR(Plan(exec, {.extents = {4, 6}, .block_axis = 1}), "a block has 6 unknowns; expected 1 to 5");
  EXPECT_ERROR(Plan(exec, {.extents = {4, 2}, .block_axis = 0}), "block_axis is 0");
  EXPECT_ERROR(Plan(exec, {.extents = {4, 2}, .pentadiagonal = true, .block_axis = 1}), "expected tridiagonal blocks");
  const Kokkos::View<double**, Exec> x("x", 4, 2);
  const Kokkos::View<double***, Exec> blocks("blocks", 4, 2, 2), oblong("oblong", 4, 2, 3);
  const Kokkos::View<Status*, Exec> status("status", 1);
  const Plan plan(exec, {.extents = {4, 2}, .block_axis = 1});
  Workspace<Exec> workspace(exec, plan.workspace_bytes());
  EXPECT_ERROR(plan.solve(exec, {blocks, oblong, blocks}, x, x, status, workspace), "with blocks of 2 x 3");
  EXPECT_ERROR(plan.solve(exec, {blocks, blocks, blocks, blocks}, x, x, status, workspace), "second_lower is given");
  EXPECT_EQ(x(0, 0), 0);  // these matrices are singular, so any solve would have left NaN
}

}  // namespace
}  // namespace geokos::test
