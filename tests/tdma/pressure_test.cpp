// What a flow code's pressure solve needs: complex right-hand sides, shifts, a pinned mode, and factors over ranks.

#include "geokos/tdma/distributed.hpp"
#include "harness.hpp"
#include "support/backends.hpp"
#include "support/errors.hpp"
#include "support/world.hpp"

namespace geokos::test {
namespace {

using tdma::Status;

/// Systems on three axes, with the rows along a fourth. All have one Laplacian, with a shift for each. The first shift
/// is 0. The solutions are whole numbers, so the right-hand sides are exact.
template <class Real>
struct Modes {
  static constexpr std::size_t count = std::size_t{11} * 2 * 3, all_rows = 21;
  bool periodic, is_interleaved;
  ItemRange rows;
  std::vector<Real> lower, diagonal, upper, shift, rhs;

  Modes(bool joined, bool interleaved, ItemRange own)
      : periodic(joined), is_interleaved(interleaved), rows(own), rhs(2 * count * own.count) {
    for (std::size_t i = rows.first; i < rows.first + rows.count; ++i) {
      lower.push_back(coupling(i)), upper.push_back(coupling(i + 1));
      diagonal.push_back(-coupling(i) - coupling(i + 1));
    }
    for (std::size_t system = 0; system < count; ++system) shift.push_back(-static_cast<Real>(system));
    for_each([&](std::size_t system, std::size_t i, int part, std::size_t at) {
      const auto x = [&](std::size_t j) { return truth(system, j % all_rows, part); };
      rhs[at] = coupling(i) * (x(i + all_rows - 1) - x(i)) + coupling(i + 1) * (x(i + 1) - x(i)) + shift[system] * x(i);
    });
  }

  [[nodiscard]] Real coupling(std::size_t face) const {
    return face % all_rows == 0 && !periodic ? 0 : 1 + face % all_rows % 3;
  }
  static Real truth(std::size_t system, std::size_t i, int part) {
    return (all_rows - 1 - i) * (system + 3 + part) % 7;
  }

  void for_each(const auto& visit) const {
    for (std::size_t at = 0; at < rhs.size(); ++at) {
      const std::size_t n = at / 2;
      visit(is_interleaved ? n % count : n / rows.count, rows.first + (is_interleaved ? n / count : n % rows.count),
            static_cast<int>(at % 2), at);
    }
  }

  [[nodiscard]] tdma::Problem problem() const {
    return {.extents = {11, 2, 3},
            .axis = 3,
            .periodic = periodic,
            .singular = tdma::Singular::pin,
            .fourth_extent = rows.count};
  }

  /// With `parts` numbers of the type for each unknown.
  template <class Exec, class Value>
  Array<Value, Exec> array(Value* data, std::ptrdiff_t parts) const {
    const auto step = is_interleaved ? parts : parts * static_cast<std::ptrdiff_t>(rows.count);
    return {data, {11, 2, 3}, {step, 11 * step, 22 * step}, rows.count, is_interleaved ? parts * 66 : parts};
  }
};

enum class Way : std::uint8_t { complex, factored, part_by_part };

template <class Real>
struct Solved {
  std::vector<Real> solution, residual;
  std::vector<Status> status;
  std::size_t bytes_sent = 0;
};

template <class Where, class Real>
Solved<Real> solve_modes(const Modes<Real>& modes, Way way) {
  using Exec = typename Where::Exec;
  using Complex = Kokkos::complex<Real>;
  const Exec exec;
  const auto lower = to_device<Exec>(modes.lower), diagonal = to_device<Exec>(modes.diagonal),
             upper = to_device<Exec>(modes.upper);
  const auto shift = to_device<Exec>(modes.shift), x = to_device<Exec>(modes.rhs);
  const auto residual = to_device<Exec>(std::vector<Real>(2 * modes.count, NAN));
  const auto status = to_device<Exec>(std::vector<Status>(modes.count, Status::uncertain));
  const tdma::Matrix<Exec, Real> matrix{lower, diagonal, upper, {shift.data(), 3, {11, 2, 3}, {1, 11, 22}}};
  tdma::DistributedPlan<Exec, Real> plan(exec, world(), modes.problem(), {Where::shape});
  Workspace<Exec> workspace(exec, plan.workspace_bytes() + plan.factor_bytes(matrix));
  typename Workspace<Exec>::Frame frame(workspace);
  const auto both = modes.template array<Exec>(reinterpret_cast<Complex*>(x.data()), 1);
  const Array<Complex, Exec> residuals(reinterpret_cast<Complex*>(residual.data()), 1, modes.count, {1});
  tdma::Traffic traffic;
  if (way == Way::complex) traffic = plan.solve_complex(exec, matrix, both, both, status, workspace, residuals);
  if (way == Way::factored) {
    const auto factors = plan.factor(exec, matrix, frame);
    exec.fence();
    for (const auto& spent : {lower, diagonal, upper, shift}) Kokkos::deep_copy(spent, NAN);
    traffic = plan.solve_complex(exec, factors, both, both, status, workspace, residuals);
  }
  for (int part = 0; part < 2 && way == Way::part_by_part; ++part) {
    const auto one = modes.template array<Exec>(x.data() + part, 2);
    plan.solve(exec, matrix, one, one, status, workspace, {residual.data() + part, 1, modes.count, {2}});
  }
  return {to_host(x), to_host(residual), to_host(status), traffic.bytes};
}

template <class Where, class Real>
void expect_pressures(bool periodic, bool interleaved, double tolerance) {
  const Modes<Real> modes(periodic, interleaved, world().share(Modes<Real>::all_rows));
  const Solved<Real> expected = solve_modes<SerialCpu>(modes, Way::part_by_part);
  modes.for_each([&](std::size_t system, std::size_t i, int part, std::size_t at) {
    EXPECT_NEAR(expected.solution[at], modes.truth(system, i, part), tolerance);
  });
  EXPECT_EQ(expected.status[0], Status::pinned);
  EXPECT_EQ(std::ranges::count(expected.status, Status::solved), modes.count - 1);
  for (const Way way : {Way::complex, Way::factored}) {
    const Solved<Real> found = solve_modes<Where>(modes, way);
    EXPECT_EQ(found.solution, expected.solution);
    EXPECT_EQ(found.residual, expected.residual);
    EXPECT_EQ(found.status, expected.status);
  }
}

GEOKOS_KERNEL_SUITE(TdmaRanksPressure, EveryShape);

TYPED_TEST(TdmaRanksPressure, ComplexSidesAndFactorsGiveTheBitsOfRealSolves) {
  for (const bool periodic : {false, true}) {
    for (const bool interleaved : {false, true}) {
      expect_pressures<TypeParam, double>(periodic, interleaved, 1e-12);
      expect_pressures<TypeParam, float>(periodic, interleaved, 1e-3);
    }
  }
}

TYPED_TEST(TdmaRanksPressure, TheResidualShowsAnInconsistentRightHandSide) {
  Modes<double> modes(false, true, world().share(Modes<double>::all_rows));
  modes.for_each([&](std::size_t system, std::size_t i, int part, std::size_t at) {
    if (system == 0 && i == 3) modes.rhs[at] += 1 + part;
  });
  const Solved<double> found = solve_modes<TypeParam>(modes, Way::factored);
  EXPECT_NEAR(found.residual[0], 1, 1e-12);
  EXPECT_NEAR(found.residual[1], 2, 1e-12);
  EXPECT_EQ(std::ranges::count(found.residual, 0), 2 * modes.count - 2);
}

TYPED_TEST(TdmaRanksPressure, AModeWhoseShiftIsNearlyLostIsUncertainAndNotPinned) {
  Modes<float> modes(false, true, world().share(Modes<float>::all_rows));
  modes.shift[1] = -0x1p-22F;
  for (const Way way : {Way::complex, Way::factored}) {
    const std::vector<Status> found = solve_modes<TypeParam>(modes, way).status;
    EXPECT_EQ(found[0], Status::pinned);
    EXPECT_EQ(found[1], Status::uncertain);
  }
}

using TdmaRanksFactors = KernelTest<void>;

TEST_F(TdmaRanksFactors, SendFourNumbersOfEachSystemInPlaceOfTen) {
  using Exec = Kokkos::Serial;
  const Exec exec;
  const std::size_t others = world().size() - 1;
  const auto beside = to_device<Exec, double>({-1}), diagonal = to_device<Exec, double>({3});
  const Kokkos::View<double**, Exec> x("x", 120, 5);
  const Kokkos::View<Status*, Exec> status("status", 120);
  const tdma::Matrix<Exec> matrix{beside, diagonal, beside};
  tdma::DistributedPlan<Exec> plan(exec, world(), {{120, 5}, 1}), other(exec, world(), {{120, 5}, 1});
  Workspace<Exec> workspace(exec, plan.workspace_bytes() + plan.factor_bytes(matrix));
  Workspace<Exec>::Frame frame(workspace);
  const auto factors = plan.factor(exec, matrix, frame);
  EXPECT_EQ(plan.solve(exec, matrix, x, status, workspace).bytes, 10 * sizeof(double) * 120 * others / (others + 1));
  EXPECT_EQ(plan.solve(exec, factors, x, status, workspace).bytes, 4 * sizeof(double) * 120 * others / (others + 1));
  EXPECT_ERROR(other.solve(exec, factors, x, status, workspace), "of another plan");
  if (others == 0) return;
  EXPECT_ERROR(world().is_first() ? plan.solve(exec, factors, x, status, workspace)
                                  : plan.solve(exec, matrix, x, status, workspace),
               "only some ranks have factors");
}

GEOKOS_KERNEL_SUITE(TdmaPressure, EveryShape);

TYPED_TEST(TdmaPressure, OneRanksFactorsTakeShiftsPinsAndBandsWithoutCorners) {
  using Exec = typename TypeParam::Exec;
  const Exec exec;
  for (const bool interleaved : {false, true}) {
    const Modes<double> modes(false, interleaved, {0, Modes<double>::all_rows});
    const auto lower = to_device<Exec>(std::vector(modes.lower.begin() + 1, modes.lower.end()));
    const auto diagonal = to_device<Exec>(modes.diagonal), shift = to_device<Exec>(modes.shift);
    const auto status = to_device<Exec>(std::vector<Status>(Modes<double>::count));
    const tdma::Matrix<Exec> matrix{lower, diagonal, lower, {shift.data(), 3, {11, 2, 3}, {1, 11, 22}}};
    const tdma::Plan<Exec> plan(exec, modes.problem(), {TypeParam::shape});
    Workspace<Exec> workspace(exec, plan.workspace_bytes(matrix) + plan.factor_bytes(matrix));
    typename Workspace<Exec>::Frame frame(workspace);
    const auto solved_with = [&](const auto& coefficients) {
      const auto x = to_device<Exec>(modes.rhs);
      const auto both = modes.template array<Exec>(reinterpret_cast<Kokkos::complex<double>*>(x.data()), 1);
      plan.solve_complex(exec, coefficients, both, both, status, workspace);
      EXPECT_EQ(to_host(status)[0], Status::pinned);
      return to_host(x);
    };
    const std::vector<double> found = solved_with(matrix);
    modes.for_each([&](std::size_t system, std::size_t i, int part, std::size_t at) {
      EXPECT_NEAR(found[at], modes.truth(system, i, part), 1e-12);
    });
    EXPECT_EQ(solved_with(plan.factor(exec, matrix, frame)), found);
  }
}

}  // namespace
}  // namespace geokos::test
