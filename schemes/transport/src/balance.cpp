// Balances winds, by adding the least flow that closes each column's budget of air. That flow is the gradient of a
// potential phi, which solves Poisson's equation. With w a face's length over the distance between its cells' centres,
//   sum over a cell's faces of w (phi - the neighbour's phi) = the column's imbalance.
// On latitudes and longitudes, an FFT along the rows leaves a tridiagonal system for each wave. On the cube, conjugate
// gradients solve the equation.

#include "geokos/transport/balance.hpp"

#include <numbers>
#include <numeric>
#include <utility>

#include "geokos/core/fft.hpp"
#include "geokos/tdma.hpp"

namespace geokos::transport {
namespace {

using std::numbers::pi;
using Host = Kokkos::DefaultHostExecutionSpace;

/// Of each cell's own face along x or along y.
struct Faces {
  std::vector<std::size_t> beyond;  ///< the cell on the other side
  std::vector<double> conductance;  ///< the face's length over the distance between the centres; 0 at the pole
};
using Links = std::array<Faces, 2>;

double arc_between(const Vector& a, const Vector& b) { return std::acos(dot(a, b)); }

Links link_cells(const Globe& globe) {
  const Faces unlinked{std::vector<std::size_t>(globe.cells()), std::vector<double>(globe.cells())};
  Links links{unlinked, unlinked};
  const double aspect = (pi / globe.ny) / (2 * pi / globe.nx);
  const auto inflows = globe.inflow_faces();
  for (std::size_t cell = 0; cell < inflows.size(); ++cell) {
    for (const auto& [owner, axis] : inflows[cell]) {
      if (owner < 0) continue;
      links.at(axis).beyond[owner] = cell;
      const int j = owner / globe.nx;
      links.at(axis).conductance[owner] =
          globe.kind == Globe::Kind::cubed_sphere
              ? arc_between(globe.point_in(owner, 1, axis), globe.point_in(owner, 1 - axis, 1)) /
                    arc_between(globe.point_in(owner, 0.5, 0.5), globe.point_in(cell, 0.5, 0.5))
          : axis == 0 ? aspect / std::sin(pi * (j + 0.5) / globe.ny)
                      : std::sin(pi * (j + 1) / globe.ny) / aspect;
    }
  }
  return links;
}

/// Such that the sum over a cell's faces of conductance x (its potential - its neighbour's) is its `excess`.
std::vector<double> potential_by_waves(const Globe& globe, const Links& links, const std::vector<double>& excess) {
  if (const std::string reason = Fft<Host>::why_unavailable(); !reason.empty())
    fail("winds cannot be balanced: ", reason);
  const std::vector<double>&east = links[0].conductance, &north = links[1].conductance;
  const std::size_t nx = globe.nx, ny = globe.ny;
  const FftPlane row{nx, 1};
  const std::size_t waves = row.row_stride();
  const Host exec;
  const Tasks tasks(exec, {});
  const tdma::Plan<Host> plan(exec, {.extents = {waves, ny}, .axis = 1});
  Workspace<Host> workspace(
      exec, plan.workspace_bytes() + 4 * footprint<double>(row.stride() * ny) + footprint<tdma::Status>(waves));
  Workspace<Host>::Frame frame(workspace);
  const auto take = [&] {
    return padded_field<double**, Host>(frame.take<double*>("the balance", row.stride() * ny).data(), waves,
                                        row.stride(), ny);
  };
  const auto values = take(), lower = take(), diagonal = take(), upper = take();
  for (std::size_t j = 0; j < ny; ++j) {
    std::copy_n(&excess[j * nx], nx, &values(0, j));
    for (std::size_t n = 0; n < waves; ++n) {
      const std::size_t wavenumber = n / 2;
      const double half_sine = std::sin(pi * static_cast<double>(wavenumber) / static_cast<double>(nx));
      lower(n, j) = j == 0 ? 0 : -north[(j - 1) * nx];
      upper(n, j) = -north[j * nx];
      // The zonal mean is fixed only up to a constant; this ties it down at the equator.
      const double tie = wavenumber == 0 && j == ny / 2 ? 1 : 0;
      diagonal(n, j) = 4 * half_sine * half_sine * east[j * nx] - lower(n, j) - upper(n, j) + tie;
    }
  }
  const Fft<Host> fft(row);
  fft.forward(tasks, values.data(), ny);
  plan.solve(exec, {lower, diagonal, upper}, values, frame.take<tdma::Status*>("the status", waves), workspace);
  fft.inverse(tasks, values.data(), ny);
  compat::fence(exec, "geokos::transport::balance");
  std::vector<double> potential(nx * ny);
  for (std::size_t cell = 0; cell < potential.size(); ++cell)
    potential[cell] = values(cell % nx, cell / nx) / static_cast<double>(nx);
  return potential;
}

/// Finds the same potential on any grid, by conjugate gradients, until the residual is 1e-9 of the excess.
std::vector<double> potential_by_gradients(const Links& links, std::vector<double> residual) {
  const std::size_t cells = residual.size();
  const auto product = [](const std::vector<double>& a, const std::vector<double>& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  };
  std::vector<double> potential(cells), direction = residual, outflow(cells);
  double squares = product(residual, residual);
  const double enough = 1e-18 * squares;
  for (std::size_t iteration = 0; squares > enough; ++iteration) {
    if (iteration > 100 + cells) fail("balancing the winds did not converge in ", iteration, " iterations");
    std::ranges::fill(outflow, 0);
    for (const Faces& faces : links) {
      for (std::size_t cell = 0; cell < cells; ++cell) {
        const double flow = faces.conductance[cell] * (direction[cell] - direction[faces.beyond[cell]]);
        outflow[cell] += flow;
        outflow[faces.beyond[cell]] -= flow;
      }
    }
    const double step = squares / product(direction, outflow);
    for (std::size_t cell = 0; cell < cells; ++cell) {
      potential[cell] += step * direction[cell];
      residual[cell] -= step * outflow[cell];
    }
    // No potential can remove the residual's mean, which rounding would otherwise build up.
    const double mean = std::accumulate(residual.begin(), residual.end(), 0.0) / static_cast<double>(cells);
    for (double& value : residual) value -= mean;
    const double before = std::exchange(squares, product(residual, residual));
    for (std::size_t cell = 0; cell < cells; ++cell)
      direction[cell] = residual[cell] + squares / before * direction[cell];
  }
  return potential;
}

/// The root of the squares of the transfers per length of face, weighted by area.
double kinetic_norm(const Links& links, const std::vector<double>& x, const std::vector<double>& y) {
  const std::vector<double>&along_x = links[0].conductance, &along_y = links[1].conductance;
  double sum = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const std::size_t cell = i % along_x.size();
    sum += x[i] * x[i] / along_x[cell] + (along_y[cell] > 0 ? y[i] * y[i] / along_y[cell] : 0);
  }
  return std::sqrt(sum);
}

}  // namespace

double balance(const Globe& globe, const Levels& levels, const std::vector<double>& change, Transfers& transfers) {
  const std::size_t cells = globe.cells();
  const Links links = link_cells(globe);
  const Transfers given = transfers;
  const std::vector<double> areas = globe.areas();
  for (int pass = 0; pass < 2; ++pass) {  // the second removes the first's rounding
    std::vector<double> excess = close_vertically(globe, transfers, change);
    // No flow can remove the rounding error of the global total, so that error is spread over the cells.
    const double per_area = std::accumulate(excess.begin(), excess.end(), 0.0) / (4 * pi * globe.radius * globe.radius);
    for (std::size_t cell = 0; cell < cells; ++cell) excess[cell] -= per_area * areas[cell];
    const std::vector<double> potential = globe.kind == Globe::Kind::latlon ? potential_by_waves(globe, links, excess)
                                                                            : potential_by_gradients(links, excess);
    for (std::size_t i = 0; i < transfers.x.size(); ++i) {
      const std::size_t cell = i % cells;
      const double share = (levels.b[i / cells + 1] - levels.b[i / cells]) / (levels.b.back() - levels.b.front());
      const auto flow = [&](const Faces& faces) {
        return share * faces.conductance[cell] * (potential[cell] - potential[faces.beyond[cell]]);
      };
      transfers.x[i] += flow(links[0]);
      if (links[1].conductance[cell] > 0) transfers.y[i] += flow(links[1]);
    }
  }
  close_vertically(globe, transfers, change);

  Transfers added = transfers;
  std::ranges::transform(added.x, given.x, added.x.begin(), std::minus<>());
  std::ranges::transform(added.y, given.y, added.y.begin(), std::minus<>());
  const double correction = kinetic_norm(links, added.x, added.y);
  return correction == 0 ? 0 : correction / kinetic_norm(links, given.x, given.y);
}

}  // namespace geokos::transport
