// The pressure solve of a channel flow, whose planes are dealt out to MPI ranks.     mpirun -n 4 channel_pressure
//
// Each rank transforms its planes. Each Fourier mode is then a tridiagonal system from wall to wall, across the ranks.
// All modes have one matrix, with a shift of their own. The mean has no shift, and is singular.

#include <geokos/core/fft.hpp>
#include <geokos/tdma/distributed.hpp>
#include <mpi.h>

#include <cmath>
#include <cstdio>
#include <numbers>
#include <random>

namespace {

namespace tdma = geokos::tdma;
using Exec = Kokkos::DefaultHostExecutionSpace;
using Line = Kokkos::View<double*, Exec>;
using Planes = Kokkos::View<double***, Kokkos::LayoutLeft, Exec>;  // (x, y, z), with a ghost plane at either end

constexpr double pi = std::numbers::pi;
constexpr int nx = 64, ny = 64, nz = 128, modes_x = nx / 2 + 1;
constexpr double dx = 8 * pi / nx, dy = 3 * pi / ny;
constexpr geokos::FftPlane plane{nx, ny};

double face(int k) { return std::tanh(2 * (2.0 * k / nz - 1)) / std::tanh(2); }
double conductance(int k) { return k == 0 || k == nz ? 0 : 2 / (face(k + 1) - face(k - 1)); }

struct Channel {
  int first, count;  // this rank's planes
  Line lower = Line("lower", count), diagonal = Line("diagonal", count), upper = Line("upper", count);
  Kokkos::View<double**, Exec> shift{"shift", modes_x, ny};

  Channel(int first_plane, int planes) : first(first_plane), count(planes) {
    for (int k = 0; k < count; ++k) {
      const double thickness = face(first + k + 1) - face(first + k);
      lower(k) = conductance(first + k) / thickness, upper(k) = conductance(first + k + 1) / thickness;
      diagonal(k) = -(lower(k) + upper(k));
    }
    for (int j = 0; j < ny; ++j) {
      for (int i = 0; i < modes_x; ++i)
        shift(i, j) = -std::pow(2 / dx * std::sin(pi * i / nx), 2) - std::pow(2 / dy * std::sin(pi * j / ny), 2);
    }
  }

  /// Rows have room for their modes.
  [[nodiscard]] Planes new_field() const { return Planes("field", plane.row_stride(), ny, count + 2); }

  void for_each_cell(const auto& visit) const {
    for (int n = 0; n < nx * ny * count; ++n) visit(n % nx, n / nx % ny, n / nx / ny + 1);
  }

  [[nodiscard]] Planes laplacian(const Planes& p, const geokos::Ranks& ranks) const {
    const int below = first == 0 ? MPI_PROC_NULL : ranks.rank() - 1;
    const int above = first + count == nz ? MPI_PROC_NULL : ranks.rank() + 1;
    const auto pass = [&](int from_plane, int to_rank, int to_plane, int from_rank) {
      const auto size = static_cast<int>(plane.stride());
      MPI_Sendrecv(&p(0, 0, from_plane), size, MPI_DOUBLE, to_rank, 0, &p(0, 0, to_plane), size, MPI_DOUBLE, from_rank,
                   0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    };
    pass(count, above, 0, below), pass(1, below, count + 1, above);
    Planes result = new_field();
    for_each_cell([&](int i, int j, int k) {
      result(i, j, k) = (p((i + nx - 1) % nx, j, k) - 2 * p(i, j, k) + p((i + 1) % nx, j, k)) / (dx * dx) +
                        (p(i, (j + ny - 1) % ny, k) - 2 * p(i, j, k) + p(i, (j + 1) % ny, k)) / (dy * dy) +
                        lower(k - 1) * p(i, j, k - 1) + diagonal(k - 1) * p(i, j, k) + upper(k - 1) * p(i, j, k + 1);
    });
    return result;
  }
};

bool solves(const geokos::Ranks& ranks) {
  const Exec exec;
  const Channel channel(static_cast<int>(ranks.share(nz).first), static_cast<int>(ranks.share(nz).count));
  const Planes pressure = channel.new_field();
  std::mt19937 random(ranks.rank());
  channel.for_each_cell([&](int i, int j, int k) { pressure(i, j, k) = std::normal_distribution()(random); });
  const Planes divergence = channel.laplacian(pressure, ranks);

  // Once: the plan and the factors.
  const tdma::Extents extents(modes_x, ny, channel.count);
  tdma::DistributedPlan<Exec> plan(exec, ranks, {.extents = extents, .axis = 2, .singular = tdma::Singular::pin});
  const tdma::Matrix<Exec> matrix{channel.lower, channel.diagonal, channel.upper, channel.shift};
  geokos::Workspace<Exec> workspace(exec, plan.workspace_bytes() + plan.factor_bytes(matrix));
  geokos::Workspace<Exec>::Frame storage(workspace);
  const auto factors = plan.factor(exec, matrix, storage);
  const Kokkos::View<tdma::Status**, Exec> status("status", modes_x, ny);
  const geokos::Fft<Exec> fft(plane);

  // At each step: from the divergence to the pressure, in place.
  channel.for_each_cell([&](int i, int j, int k) { pressure(i, j, k) = divergence(i, j, k) / (nx * ny); });
  double* const own = &pressure(0, 0, 1);
  const tdma::Array<Kokkos::complex<double>, Exec> modes(reinterpret_cast<Kokkos::complex<double>*>(own), 3, extents,
                                                         {1, modes_x, std::ptrdiff_t{modes_x} * ny});
  fft.forward({exec, {}}, own, channel.count);
  plan.solve_complex(exec, factors, modes, modes, status, workspace);
  fft.inverse({exec, {}}, own, channel.count);

  const Planes found = channel.laplacian(pressure, ranks);
  double residual = 0, largest = 0;
  channel.for_each_cell([&](int i, int j, int k) {
    const double error = std::abs(found(i, j, k) - divergence(i, j, k));
    residual = std::isnan(error) ? HUGE_VAL : std::max(residual, error);
    largest = std::max(largest, std::abs(divergence(i, j, k)));
  });
  residual = ranks.max(residual) / ranks.max(largest);
  if (ranks.is_first()) std::printf("the largest residual is %.1e of the largest divergence\n", residual);
  return residual < 1e-14 && status(0, 0) == tdma::Status::pinned;
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  Kokkos::initialize(argc, argv);
  const bool is_solved = solves(geokos::Ranks(MPI_Comm_c2f(MPI_COMM_WORLD)));
  Kokkos::finalize();
  MPI_Finalize();
  return is_solved ? 0 : 1;
}
