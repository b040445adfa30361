#include "contest.hpp"

#include <numeric>
#include <random>

#include "geokos/core/buffer.hpp"
#include "geokos/core/dispatch.hpp"
#include "geokos/core/fft.hpp"
#include "geokos/gravity.hpp"
#include "src/far_prism.hpp"
#include "timing.hpp"

namespace geokos::driver {
namespace {

using gravity::Component;
using gravity::Method;

double dot(const std::vector<double>& a, const std::vector<double>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

struct Entry {
  std::string name;
  gravity::SaltDome dome;
  std::size_t station_step;  ///< the methods that visit every pair get only some of the stations
  gravity::Request request;
};

/// Of a sample of the pairs, the share that is too near for the cheaper formula.
double near_share(const gravity::Mesh& mesh, std::span<const gravity::Point> stations) {
  using T = ScalarPack<double>;
  constexpr int samples = 10'000;
  std::minstd_rand random;  // NOLINT(bugprone-random-generator-seed): the bound must be the same in each run
  double near = 0;
  for (int sample = 0; sample < samples; ++sample) {
    const gravity::Point& station = stations[random() % stations.size()];
    gravity::Vector<T> widths, offset;
    for (int axis = 0; axis < 3; ++axis) {
      const double* const low = mesh.edges(axis).data() + random() % (mesh.edges(axis).size() - 1);
      widths[axis] = low[1] - low[0];
      offset[axis] = station.at(axis) - (low[0] + low[1]) / 2;
    }
    using Far = gravity::FarPrism<T>;
    near += all(Far::is_beyond(Far::reach(widths), gravity::squared_length(offset))) ? 0 : 1;
  }
  return near / samples;
}

/// For a pair. That of `fft` counts only what each cell costs, so it is loose.
Work least_work(const Entry& entry, std::size_t cells, std::span<const gravity::Point> stations) {
  const bool is_tensor = entry.request.components.size() > 1;
  const double per_cell = 1 / static_cast<double>(stations.size()), per_station = 1 / static_cast<double>(cells);
  if (entry.request.method == Method::direct)
    return {0, std::lerp(is_tensor ? 150.0 : 80.0, is_tensor ? 710.0 : 490.0, near_share(entry.dome.mesh(), stations))};
  if (entry.request.method == Method::nodes) return {0, is_tensor ? 250.0 : 130.0};
  // To order 14: each cell's moments, and at each station about 100 multipoles and 100 near prisms.
  if (entry.request.method == Method::tree)
    return {8 * per_cell, 680 * per_cell + 100 * per_station * (is_tensor ? 2100 + 710 : 720 + 490)};
  return {90 * 4 * per_cell, 0};  // passes over its plane, which is padded to four times the size
}

template <class Exec>
void time_products(const Exec& exec, const Entry& entry, const Turns& turns, BenchResult& result) {
  if (!turns.wants(entry.name) && !turns.wants(entry.name + ", adjoint")) return;
  std::vector<gravity::Point> stations;
  for (std::size_t i = 0; const gravity::Point& station : entry.dome.stations()) {
    if (i++ % entry.station_step == 0) stations.push_back(station);
  }
  const std::vector<double> model = entry.dome.density();
  const std::size_t columns = entry.request.components.size();
  const gravity::Operator map(exec, entry.dome.mesh(), stations, entry.request);
  Workspace workspace(exec, map.workspace_bytes());
  const Buffer<double, Exec> density(exec, model);
  const Buffer<double, Exec> data(stations.size() * columns);
  const Buffer<double, Exec> gradient(model.size());
  const Field<double**, Exec> fields(data.data(), stations.size(), columns);

  const auto product = [&] {
    map.forward(exec, {Field<const double*, Exec>(density.data(), model.size())}, fields, workspace);
  };
  const auto transposed = [&] {
    map.adjoint(exec, fields, Field<double*, Exec>(gradient.data(), model.size()), workspace);
  };
  if (!turns.wants(entry.name)) product();
  const auto [forward, adjoint] =
      best_in_turns(exec, turns, {{entry.name, product}, {entry.name + ", adjoint", transposed}});
  const std::vector<double> predicted = data.download(exec);
  const double mismatch =
      std::isnan(adjoint) ? 0 : std::abs(dot(model, gradient.download(exec)) / dot(predicted, predicted) - 1);
  if (!(mismatch < 1e-9)) fail_machine(entry.name, " fails its dot test by ", mismatch);
  const std::size_t pairs = model.size() * stations.size();
  const Work least = least_work(entry, model.size(), stations);
  result.rows.push_back({entry.name, pairs, forward, "", NAN, NAN, least});
  result.rows.push_back({entry.name + ", adjoint", pairs, adjoint, "forward", forward, NAN, least});
}

}  // namespace

BenchResult run_gravity_contest(const GravityContest& contest) {
  const gravity::SaltDome& size = contest.size;
  BenchResult result{"pairs", concat("salt_dome in ", size.nx, " x ", size.ny, " x ", size.nz,
                                     " cells, one product without its set-up; best of ", contest.turns.repeats)};
  with_backend(contest.backend, [&]<class Exec>(const Exec& exec) {
    for (const Method method : {Method::direct, Method::nodes, Method::fft, Method::tree}) {
      if (method == Method::fft && !Fft<Exec>::why_unavailable().empty()) {
        result.notes.push_back("fft: " + Fft<Exec>::why_unavailable());
        continue;
      }
      for (const bool tensor : {false, true}) {
        Entry entry{concat(name(method), method == Method::tree ? " to 1e-6" : "", tensor ? ", tensor" : ", g_z"),
                    size,
                    method == Method::direct || method == Method::nodes ? 16UL : 1,
                    {tensor ? between(Component::g_ee, Component::g_nz) : gravity::Components{Component::g_z},
                     method,
                     method == Method::tree ? 1e-6 : 1e-10,
                     {},
                     contest.launch,
                     contest.turns.checkpoint}};
        entry.dome.draped = method != Method::fft;
        time_products(exec, entry, contest.turns, result);
      }
    }
  });
  return result;
}

}  // namespace geokos::driver
