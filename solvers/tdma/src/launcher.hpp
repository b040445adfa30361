#pragma once
// Launches the kernels of one solve in the chosen shape, and knows what scratch that takes.

#include "cpu_shape.hpp"
#include "gpu_shape.hpp"
#include "resolve.hpp"
#include "team_solve.hpp"

namespace geokos::tdma {

/// The method `team` in the `cpu` shape: each thread solves whole systems alone.
template <class Real>
struct TeamsOfOne {
  const Systems<Real>& systems;
  Index threads;
  char* scratch;
  std::size_t bytes_each;

  void operator()(int thread) const {
    using Teams = TeamSolve<Real>;
    typename Teams::Shared shared;
    auto* const own = reinterpret_cast<typename Teams::Inner*>(scratch + thread * bytes_each);
    for (Index system = thread; system < systems.batch.size(); system += threads)
      Teams{systems, system, own}(TeamOfOne(), shared);
  }
};

template <class Exec, class Real>
class Launcher {
 public:
  /// For batches of at most this many systems, with this many rows.
  Launcher(const Exec& exec, const Launch& launch, std::size_t systems, std::size_t rows, bool periodic)
      : exec_(exec),
        on_cpu_(shape_on(exec, launch) == LaunchShape::cpu),
        systems_(std::max<Index>(static_cast<Index>(systems), 1)),
        rows_(std::max<Index>(static_cast<Index>(rows), 1)),
        periodic_(periodic),
        threads_(on_cpu_ ? std::min<Index>(host_threads(exec, launch), systems_) : 0) {}

  [[nodiscard]] std::size_t workspace_bytes(Method method = Method::thomas) const {
    return footprint<char>(
        std::max({sweep_bytes(1), sweep_bytes(2), resolve_bytes(), method == Method::team ? team_bytes() : 0}));
  }

  /// With `planes_first`, the same lanes of all planes are swept one after another, so that what they share is in
  /// cache.
  template <class Sweep>
  void sweep(const char* label, const Sweep& sweep, Workspace<Exec>& workspace, bool planes_first = false) const {
    Frame frame(workspace);
    char* const scratch = frame.template take<char*>(label, sweep_bytes(Sweep::parts)).data();
    if (!on_cpu_) {
      sweep_by_threads(label, sweep, scratch);
    } else if constexpr (runs_on_host<Exec>) {
      const CpuBlocking<Real> blocking(systems_, rows_, most_kept(periodic_, Sweep::parts));
      for_each_worker(label, exec_, static_cast<int>(threads_),
                      SweepShares<Sweep>{sweep, blocking, planes_first, threads_, scratch});
    }
  }

  void solve_by_teams(const Systems<Real>& systems, Workspace<Exec>& workspace) const {
    constexpr const char* label = "geokos::tdma::teams";
    Frame frame(workspace);
    char* const scratch = frame.template take<char*>(label, team_bytes()).data();
    const Index count = systems.batch.size();
    const auto launch = [&]<class Kernel>(Kernel kernel) {
      const int size = team_size(exec_, static_cast<int>(divide_up(Teams::parts_for(rows_), warp_size) * warp_size));
      for (; kernel.first < count; kernel.first += teams_at_once())
        for_each_team<typename Kernel::Shared>(
            label, exec_, static_cast<int>(std::min(teams_at_once(), count - kernel.first)), size, kernel);
    };
    if (!on_cpu_) {
      const Teams teams{systems, 0, reinterpret_cast<typename Teams::Inner*>(scratch)};
      return rows_ <= TeamSolveOnChip<Real>::most_rows ? launch(TeamSolveOnChip<Real>{teams}) : launch(teams);
    }
    if constexpr (runs_on_host<Exec>) {
      for_each_worker(label, exec_, static_cast<int>(threads_),
                      TeamsOfOne<Real>{systems, threads_, scratch, bytes_per_team()});
    }
  }

  template <class Source>
  void resolve(const Source& source, Workspace<Exec>& workspace) const {
    with_pivoting<Resolve<Real, Source>>("geokos::tdma::pivoting", source, workspace);
  }

  /// Launches Kernel{source, scratch} on the workers of the slow path.
  template <class Kernel, class Source>
  void with_pivoting(const char* label, const Source& source, Workspace<Exec>& workspace) const {
    Frame frame(workspace);
    const Kernel kernel{source, PivotingScratch{frame.template take<char*>(label, resolve_bytes()).data(), workers(),
                                                on_cpu_ ? rows_ : 1, on_cpu_ ? 1 : workers()}};
    for_each_worker(label, exec_, static_cast<int>(workers()), kernel);
  }

 private:
  using Frame = typename Workspace<Exec>::Frame;
  using Teams = TeamSolve<Real>;

  /// How many threads or teams the `gpu` shape has in flight: enough to fill a device, within a bound on their scratch.
  /// On the host there are few, so that tests take several launches.
  [[nodiscard]] Index at_once(std::size_t bytes_each, Index least) const {
    constexpr Index most_bytes = Index{1} << 30;
    const Index most = std::min<Index>(runs_on_host<Exec> ? 96 : device_sizes<Exec>().threads,
                                       most_bytes / static_cast<Index>(bytes_each));
    return std::min(systems_, std::max(most / least, Index{1}) * least);
  }

  [[nodiscard]] std::size_t kept_bytes(int parts) const { return rows_ * most_kept(periodic_, parts) * sizeof(Real); }
  [[nodiscard]] Index threads_at_once(int parts) const { return at_once(kept_bytes(parts), warp_size); }
  [[nodiscard]] std::size_t sweep_bytes(int parts) const {
    return on_cpu_ ? threads_ * CpuBlocking<Real>(systems_, rows_, most_kept(periodic_, parts)).bytes_per_thread
                   : threads_at_once(parts) * kept_bytes(parts);
  }

  [[nodiscard]] Index workers() const { return on_cpu_ ? threads_ : divide_up(threads_at_once(1), 2); }
  [[nodiscard]] std::size_t resolve_bytes() const { return workers() * pivoting_bytes<Real>(rows_, periodic_); }

  [[nodiscard]] std::size_t bytes_per_team() const {
    return Teams::scratch_rows(rows_) * sizeof(typename Teams::Inner);
  }
  [[nodiscard]] Index teams_at_once() const { return on_cpu_ ? threads_ : at_once(bytes_per_team(), 1); }
  [[nodiscard]] std::size_t team_bytes() const { return teams_at_once() * bytes_per_team(); }

  template <class Sweep>
  void sweep_by_threads(const char* label, const Sweep& sweep, void* scratch) const {
    const Batch& batch = sweep.batch;
    const Index width = threads_at_once(Sweep::parts);
    using Tiles = ThroughTiles<Sweep>;
    const int size = team_size(exec_, static_cast<int>(std::min<Index>(warp_size, width)));
    const Index teams = divide_up(batch.systems, size) * batch.planes;
    for (Index first = 0; first < teams; first += width / size) {
      for_each_team<typename Tiles::Shared>(label, exec_, static_cast<int>(std::min(width / size, teams - first)), size,
                                            Tiles{sweep, is_interleaved(sweep), first, scratch, width});
    }
  }

  const Exec& exec_;
  bool on_cpu_;
  Index systems_, rows_;
  bool periodic_;
  Index threads_;  ///< of the `cpu` shape
};

/// Calls work(group) for each system, without scratch.
template <class Work>
struct EachSystem {
  Batch batch;
  Index first;
  Work work;
  KOKKOS_FUNCTION void operator()(int i) const { work(batch[first + i]); }
};

template <class Exec, class Work>
void for_each_system(const char* label, const Exec& exec, const Batch& batch, const Work& work) {
  constexpr Index most = Index{1} << 30;
  for (Index first = 0; first < batch.size(); first += most)
    for_each_item(label, exec, static_cast<int>(std::min(most, batch.size() - first)),
                  EachSystem<Work>{batch, first, work});
}

}  // namespace geokos::tdma
