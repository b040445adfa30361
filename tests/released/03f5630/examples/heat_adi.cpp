// The heat equation in the unit cube by an alternating-direction implicit method, on a 3-D grid of MPI ranks.
// u is 0 on the walls in x and y, and periodic in z.     mpirun -n 4 heat_adi
//
// A step is Crank-Nicolson's, factored by direction: with D = dt/2 d2/dx2, it applies (1 - D)^-1 (1 + D) along each
// axis in turn. That equals 2 (1 - D)^-1 - 1, so the solves are all the communication there is.

#include <geokos/tdma/distributed.hpp>
#include <mpi.h>

#include <cmath>
#include <cstdio>
#include <numbers>

namespace {

namespace tdma = geokos::tdma;
using Exec = Kokkos::DefaultExecutionSpace;
using Cube = Kokkos::View<double***>;
using Points = Kokkos::MDRangePolicy<Exec, Kokkos::Rank<3>>;
using Communicators = std::array<geokos::Ranks, 3>;  // the ranks in line with this one, along each axis

constexpr double pi = std::numbers::pi;
constexpr double end_time = 0.02;

struct Exact {
  double spacing;
  Kokkos::Array<std::size_t, 3> first;  // this rank's first point

  KOKKOS_FUNCTION double operator()(int i, int j, int k, double time) const {
    const double x = spacing * (first[0] + i + 1), y = spacing * (first[1] + j + 1), z = spacing * (first[2] + k);
    return std::exp(-2 * pi * pi * time) * std::sin(pi * x) * std::sin(pi * y) +
           std::exp(-9 * pi * pi * time) * std::sin(2 * pi * x) * std::sin(pi * y) * std::cos(2 * pi * z);
  }
};

/// This rank's largest error at the end, with `cells` along each side and as many steps.
double error_with(int cells, const Communicators& lines) {
  const Exec exec;
  Exact exact{1.0 / cells, {}};
  tdma::Extents extents;
  for (int axis = 0; axis < 3; ++axis) {
    const geokos::ItemRange points = lines[axis].share(axis == 2 ? cells : cells - 1);
    exact.first[axis] = points.first;
    extents[axis] = points.count;
  }
  const Cube u("u", extents[0], extents[1], extents[2]), v("v", extents[0], extents[1], extents[2]);
  const Points points({0, 0, 0}, {u.extent_int(0), u.extent_int(1), u.extent_int(2)});
  Kokkos::parallel_for("start", points, KOKKOS_LAMBDA(int i, int j, int k) { u(i, j, k) = exact(i, j, k, 0); });

  // Coefficients of extent 1 are shared by all rows of all systems.
  const double coupling = 0.5 * (end_time / cells) / (exact.spacing * exact.spacing);
  const Kokkos::View<double*> beside("beside", 1), diagonal("diagonal", 1);
  Kokkos::deep_copy(beside, -coupling);
  Kokkos::deep_copy(diagonal, 1 + 2 * coupling);

  std::vector<tdma::DistributedPlan<Exec>> plans;
  std::vector<Kokkos::View<tdma::Status*>> statuses;
  std::size_t bytes = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const tdma::Problem problem{.extents = extents, .axis = axis, .periodic = axis == 2};
    bytes = std::max(bytes, plans.emplace_back(exec, lines[axis], problem).workspace_bytes());
    statuses.emplace_back("status", problem.systems());
  }
  geokos::Workspace<Exec> workspace(exec, bytes);

  for (int step = 0; step < cells; ++step) {
    for (int axis = 0; axis < 3; ++axis) {
      plans[axis].solve(exec, {.lower = beside, .diagonal = diagonal, .upper = beside}, u, v, statuses[axis],
                        workspace);
      Kokkos::parallel_for(
          "step", points, KOKKOS_LAMBDA(int i, int j, int k) { u(i, j, k) = 2 * v(i, j, k) - u(i, j, k); });
    }
  }

  double error = 0;  // a failed system would have left NaN
  Kokkos::parallel_reduce(
      "error", points,
      KOKKOS_LAMBDA(int i, int j, int k, double& largest) {
        const double difference = std::fabs(u(i, j, k) - exact(i, j, k, end_time));
        largest = std::fmax(largest, std::isnan(difference) ? HUGE_VAL : difference);
      },
      Kokkos::Max<double>(error));
  return error;
}

bool converges(const geokos::Ranks& world) {
  int shape[3]{}, wraps[3]{};
  MPI_Comm grid = MPI_COMM_NULL;
  MPI_Dims_create(world.size(), 3, shape);
  std::swap(shape[1], shape[2]);  // so that four ranks already cut the periodic axis
  MPI_Cart_create(MPI_COMM_WORLD, 3, shape, wraps, 0, &grid);
  Communicators lines;
  for (int axis = 0; axis < 3; ++axis) {
    int kept[3]{};
    kept[axis] = 1;
    MPI_Comm line = MPI_COMM_NULL;
    MPI_Cart_sub(grid, kept, &line);
    lines[axis] = geokos::Ranks(MPI_Comm_c2f(line));
  }

  if (world.is_first()) std::printf("%d x %d x %d ranks\ncells  largest error  order\n", shape[0], shape[1], shape[2]);
  double coarser = NAN, order = NAN;
  for (const int cells : {8, 16, 32, 64}) {
    const double error = world.max(error_with(cells, lines));
    order = std::log2(coarser / error);
    if (world.is_first()) std::printf(cells == 8 ? "%5d  %13.3e\n" : "%5d  %13.3e  %5.2f\n", cells, error, order);
    coarser = error;
  }
  return std::fabs(order - 2) < 0.05;
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  Kokkos::initialize(argc, argv);
  const bool second_order = converges(geokos::Ranks(MPI_Comm_c2f(MPI_COMM_WORLD)));
  Kokkos::finalize();
  MPI_Finalize();
  return second_order ? 0 : 1;
}
