// Solves along each axis of a cube whose lines are cut across the ranks, on one thread or GPU each.
//   mpirun -n 2 tdma_cube [SIDE]

#include <chrono>
#include <cstdio>

#include "geokos/core/launch.hpp"
#include "geokos/tdma/distributed.hpp"
#include "known_systems.hpp"

namespace {

using namespace geokos;
using Exec = Kokkos::DefaultExecutionSpace;
using Cube = Kokkos::View<double***, Kokkos::LayoutLeft>;
using Everywhere = Kokkos::MDRangePolicy<Exec, Kokkos::Rank<3, Kokkos::Iterate::Left, Kokkos::Iterate::Left>>;

struct Part {
  Cube lower, diagonal, upper, x;
  int axis;
  std::int64_t first_row;
  driver::KnownSystems known;

  [[nodiscard]] KOKKOS_FUNCTION std::int64_t system(int i, int j, int k) const {
    return (axis == 0 ? j : i) + known.rows * (axis == 2 ? j : k);
  }
  [[nodiscard]] KOKKOS_FUNCTION std::int64_t row(int i, int j, int k) const {
    return first_row + (axis == 0 ? i : axis == 1 ? j : k);
  }

  /// Fills the arrays.
  KOKKOS_FUNCTION void operator()(int i, int j, int k) const {
    lower(i, j, k) = known.lower(system(i, j, k), row(i, j, k));
    diagonal(i, j, k) = known.diagonal(system(i, j, k), row(i, j, k));
    upper(i, j, k) = known.upper(system(i, j, k), row(i, j, k));
    x(i, j, k) = known.rhs(system(i, j, k), row(i, j, k));
  }

  /// Finds the largest error.
  KOKKOS_FUNCTION void operator()(int i, int j, int k, double& largest) const {
    const double error = std::fabs(x(i, j, k) - driver::KnownSystems::solution(system(i, j, k), row(i, j, k)));
    largest = std::fmax(largest, std::isnan(error) ? HUGE_VAL : error);
  }
};

bool solve_along(int axis, std::size_t side, const Ranks& ranks, bool with_factors = false) {
  const Exec exec;
  tdma::Problem problem{.extents = {side, side, side}, .axis = axis};
  problem.extents[axis] = ranks.share(side).count;
  const auto cube = [&] { return Cube("cube", problem.extents[0], problem.extents[1], problem.extents[2]); };
  const Part part{cube(),
                  cube(),
                  cube(),
                  cube(),
                  axis,
                  static_cast<std::int64_t>(ranks.share(side).first),
                  {static_cast<std::int64_t>(side)}};
  const Kokkos::View<tdma::Status*> status("status", problem.systems());
  const Everywhere everywhere({0, 0, 0}, {part.x.extent_int(0), part.x.extent_int(1), part.x.extent_int(2)});

  tdma::DistributedPlan<Exec> plan(exec, ranks, problem);
  const tdma::Matrix<Exec> matrix{part.lower, part.diagonal, part.upper};
  Workspace<Exec> workspace(exec, plan.workspace_bytes() + (with_factors ? plan.factor_bytes(matrix) : 0));
  Workspace<Exec>::Frame storage(workspace);
  tdma::DistributedFactors<Exec> factors;
  tdma::Traffic traffic;
  double seconds = HUGE_VAL;
  for (int repeat = 0; repeat < 3; ++repeat) {
    checked_launch<Exec>("fill", [&] { Kokkos::parallel_for("fill", everywhere, part); });
    if (with_factors && repeat == 0) factors = plan.factor(exec, matrix, storage);
    ranks.together([] { Kokkos::fence(); });
    const auto start = std::chrono::steady_clock::now();
    traffic = with_factors ? plan.solve(exec, factors, part.x, status, workspace)
                           : plan.solve(exec, matrix, part.x, status, workspace);
    Kokkos::fence();
    seconds =
        std::min(seconds, ranks.max(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count()));
  }
  double error = 0;
  checked_launch<Exec>("error",
                       [&] { Kokkos::parallel_reduce("error", everywhere, part, Kokkos::Max<double>(error)); });
  error = ranks.max(error);
  const std::string scratch = format_bytes(ranks.max(static_cast<double>(workspace.peak_bytes())));
  if (ranks.is_first()) {
    std::printf(
        "  axis %d%s: %.3f s, %.2f ns an unknown, error %.1e; a rank used %s of scratch, and sent %s in %zu messages\n",
        axis, with_factors ? ", with factors" : "", seconds, 1e9 * seconds / std::pow(side, 3), error, scratch.c_str(),
        format_bytes(static_cast<double>(traffic.bytes)).c_str(), traffic.messages);
  }
  return error < 1e-14;
}

}  // namespace

int main(int argc, char** argv) try {
  const MpiSession mpi;
  const Ranks& ranks = mpi.ranks();
  const long side = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 512;
  if (argc > 2 || side < ranks.size() || side > 65'536)
    fail("usage: tdma_cube [SIDE], from the number of ranks to 65536");
  const Runtime runtime(1, ranks.rank_on_node());
  if (ranks.is_first())
    std::printf("tdma: a cube of %ld^3 on %d ranks (%s); best of 3\n", side, ranks.size(), Exec::name());
  bool right = true;
  for (int axis = 0; axis < 3; ++axis) right = solve_along(axis, side, ranks) && right;
  if (ranks.size() > 1) right = solve_along(2, side, ranks, true) && right;
  return right ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "tdma_cube: %s\n", error.what());
  return 2;
}
