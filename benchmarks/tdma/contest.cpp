// The entrants take turns, so that a busy spell of the machine costs all alike. Each starts from fresh arrays and
// cold caches, and solves in place.

#include "contest.hpp"

#include "geokos/core/dispatch.hpp"
#include "geokos/core/launch.hpp"
#include "geokos/tdma.hpp"
#include "known_systems.hpp"
#include "nvidia/energy.hpp"
#include "nvidia/peers.hpp"
#include "timing.hpp"

namespace geokos::driver {
namespace {

/// Visits each element of the arrays, in runs that suit the back end.
struct Elements {
  PeerArrays a;
  bool interleaved;
  KnownSystems known;
  std::int64_t run;

  [[nodiscard]] KOKKOS_INLINE_FUNCTION std::int64_t size() const { return std::int64_t{a.systems} * a.rows; }
  [[nodiscard]] int runs() const { return static_cast<int>((size() + run - 1) / run); }

  template <class Visit>
  KOKKOS_INLINE_FUNCTION void visit(int item, const Visit& body) const {
    const std::int64_t length = interleaved ? a.systems : a.rows;
    std::int64_t fast = item * run % length;
    std::int64_t slow = item * run / length;
    for (std::int64_t i = item * run; i < (item + 1) * run && i < size(); ++i) {
      body(i, interleaved ? fast : slow, interleaved ? slow : fast);
      if (++fast == length) fast = 0, ++slow;
    }
  }
};

struct Fill : Elements {
  KOKKOS_FUNCTION void operator()(int item) const {
    visit(item, [&](std::int64_t i, std::int64_t system, std::int64_t row) {
      a.lower[i] = known.lower(system, row);
      a.diagonal[i] = known.diagonal(system, row);
      a.upper[i] = known.upper(system, row);
      a.x[i] = known.rhs(system, row);
    });
  }
};

struct CountWrong : Elements {
  KOKKOS_FUNCTION void operator()(int item, std::int64_t& wrong) const {
    visit(item, [&](std::int64_t i, std::int64_t system, std::int64_t row) {
      wrong += std::fabs(a.x[i] - KnownSystems::solution(system, row)) < 1e-14 ? 0 : 1;
    });
  }
};

/// The least that a solve must do: read four arrays, and overwrite one.
struct Floor : Elements {
  KOKKOS_FUNCTION void operator()(int item) const {
    const std::int64_t end = (item + 1) * run < size() ? (item + 1) * run : size();
    for (std::int64_t i = item * run; i < end; ++i) a.x[i] = a.x[i] * a.diagonal[i] + a.lower[i] + a.upper[i];
  }
};

/// Reads a cache line of zeros. Writing it would leave the next entrant to write it back.
struct Touch {
  double* values;
  KOKKOS_FUNCTION void operator()(int i) const {
    if (values[std::int64_t{8} * i] != 0) values[0] = 0;
  }
};

struct TimedSolver {
  std::string name;
  Arranged arranged;
  std::function<void()> solve;
  std::vector<std::string> baselines{};  ///< the first of these that takes part is compared with
  bool periodic = false;
  bool has_answer = true;
  double seconds = HUGE_VAL, joules = NAN;
};

template <class Exec>
class Contest {
 public:
  Contest(const Exec& exec, const ContestOptions& options, int rows)
      : exec_(exec),
        options_(options),
        values_{allocate(options, rows), allocate(options, rows), allocate(options, rows), allocate(options, rows)},
        status_("geokos::bench", options.systems),
        cache_flush_("geokos::bench", std::min<std::size_t>(4 * values_[0].size(), 1 << 25)),
        arrays_{values_[0].data(), values_[1].data(), values_[2].data(), values_[3].data(), options.systems, rows} {}

  void run(BenchResult& result) {
    std::string library;
    const auto add = [&](const std::vector<Peer>& peers) {
      note(result, library + (peers.empty() ? " is not installed, so it was not timed" : " was timed as a peer"));
      for (const Peer& peer : peers) solvers_.push_back({peer.name, peer.arranged, peer.solve});
    };
    add(on_host ? lapack_peers(arrays_, threads(), library) : gpu_solver_peers(arrays_, library));
    if (on_host) add(mkl_peers(arrays_, threads(), library));
    if (on_host) solvers_.push_back({"plain C", Arranged::interleaved, plain_thomas(arrays_, threads())});
    solvers_.push_back({.name = "floor",
                        .arranged = Arranged::contiguous,
                        .solve = [&] { launch(Floor{elements({})}); },
                        .has_answer = false});
    enter("contiguous", Arranged::contiguous, false, {"ddtsvb", "dgtsv", "gtsv2StridedBatch", "floor"});
    enter("contiguous, periodic", Arranged::contiguous, true, {"floor"});
    enter("interleaved", Arranged::interleaved, false, {"plain C", "gtsvInterleavedBatch", "floor"});
    enter("interleaved, periodic", Arranged::interleaved, true, {"floor"});
    enter("one matrix", Arranged::one_matrix, false, {"dgttrs", "floor"});
    std::erase_if(solvers_, [&](const TimedSolver& solver) { return !options_.turns.wants(name_of(solver)); });

    for (int round = 0; round < options_.turns.repeats; ++round) {
      for (TimedSolver& solver : solvers_) time(solver, round == 0);
    }
    const EnergyMeter meter(on_host ? "" : gpu_pci_address());
    if (!on_host && !meter) note(result, "NVML has no energy counter for this GPU");
    for (TimedSolver& solver : solvers_) {
      if (meter) solver.joules = joules_of(solver, meter);
      result.rows.push_back(row_of(solver));
    }
  }

 private:
  static constexpr bool on_host = runs_on_host<Exec>;
  template <class Data>
  using Owned = Kokkos::View<Data, Kokkos::LayoutLeft, typename Exec::memory_space>;

  static Owned<double*> allocate(const ContestOptions& options, std::size_t rows) {
    return Owned<double*>("geokos::bench", options.systems * rows);
  }
  [[nodiscard]] int threads() const { return host_threads(exec_, options_.launch); }

  static void note(BenchResult& result, const std::string& text) {
    if (std::count(result.notes.begin(), result.notes.end(), text) == 0) result.notes.push_back(text);
  }

  [[nodiscard]] Elements elements(const TimedSolver& solver) const {
    return {arrays_,
            solver.arranged == Arranged::interleaved,
            {arrays_.rows, solver.periodic, solver.arranged == Arranged::one_matrix},
            on_host ? 65'536 : 1};
  }

  template <class Kernel>
  void launch(const Kernel& kernel) const {
    for_each_item("geokos::bench", exec_, kernel.runs(), kernel);
  }

  /// With one matrix, factoring it is part of the time.
  void enter(const std::string& name, Arranged arranged, bool periodic, const std::vector<std::string>& baselines) {
    const tdma::Extents extents(arrays_.systems, arrays_.rows);
    const auto strides =
        arranged == Arranged::interleaved ? tdma::Strides{1, arrays_.systems} : tdma::Strides{arrays_.rows, 1};
    const tdma::Array<double, Exec> x(arrays_.x, 2, extents, strides);
    const auto coefficient = [&](const double* data) -> tdma::Array<const double, Exec> {
      if (arranged == Arranged::one_matrix) return {data, 1, extents[1], {1}};
      return {data, 2, extents, strides};
    };
    const tdma::Matrix<Exec> matrix{coefficient(arrays_.lower), coefficient(arrays_.diagonal),
                                    coefficient(arrays_.upper)};
    const tdma::Plan<Exec> plan(exec_, {extents, 1, periodic}, options_.launch);
    const auto workspace = std::make_shared<Workspace<Exec>>(
        exec_, plan.workspace_bytes() + (arranged == Arranged::one_matrix ? plan.factor_bytes(matrix) : 0));
    const auto solve = [=, this] {
      if (arranged != Arranged::one_matrix) return plan.solve(exec_, matrix, x, status_, *workspace);
      typename Workspace<Exec>::Frame frame(*workspace);
      plan.solve(exec_, plan.factor(exec_, matrix, frame), x, status_, *workspace);
    };
    solvers_.push_back({name, arranged, solve, baselines, periodic});
  }

  void wait() const { compat::fence(exec_, "geokos::bench"); }

  void time(TimedSolver& solver, bool check) {
    options_.turns.checkpoint();
    launch(Fill{elements(solver)});
    for_each_item("geokos::bench::evict", exec_, static_cast<int>(cache_flush_.size() / 8), Touch{cache_flush_.data()});
    solver.seconds = std::min(solver.seconds, time_once(exec_, solver.solve));
    if (!check || !solver.has_answer) return;
    const CountWrong count{elements(solver)};
    std::int64_t wrong = 0;
    checked_launch<Exec>("geokos::bench::check", [&] {
      Kokkos::parallel_reduce("geokos::bench::check", Kokkos::RangePolicy<Exec>(exec_, 0, count.runs()), count, wrong);
    });
    if (wrong > 0) fail_machine("the benchmark's '", solver.name, "' got ", wrong, " unknowns wrong");
  }

  /// The counter is coarse, so this repeats a refill and a solve for seconds, and takes off as many refills.
  double joules_of(const TimedSolver& solver, const EnergyMeter& meter) const {
    const int count = static_cast<int>(std::clamp(2 / solver.seconds, 1.0, 1e5));
    const auto spent = [&](bool solving) {
      options_.turns.checkpoint();
      const double before = meter.joules();
      for (int i = 0; i < count; ++i) {
        launch(Fill{elements(solver)});
        if (solving) solver.solve();
      }
      wait();
      return meter.joules() - before;
    };
    const double with_solves = spent(true);
    return (with_solves - spent(false)) / count;
  }

  [[nodiscard]] std::string name_of(const TimedSolver& solver) const {
    return concat("n = ", arrays_.rows, ": ", solver.name);
  }

  [[nodiscard]] BenchRow row_of(const TimedSolver& solver) const {
    BenchRow row{
        .name = name_of(solver),
        .items = values_[0].size(),
        .seconds = solver.seconds,
        .joules = solver.joules,
        .least = solver.arranged == Arranged::one_matrix ? Work{16, 3} : Work{40, solver.has_answer ? 25.0 : 3.0}};
    for (const std::string& name : solver.baselines) {
      const auto other =
          std::find_if(solvers_.begin(), solvers_.end(), [&](const TimedSolver& e) { return e.name == name; });
      if (other == solvers_.end() || !row.baseline.empty()) continue;
      row.baseline = name;
      row.baseline_seconds = other->seconds;
    }
    return row;
  }

  Exec exec_;
  ContestOptions options_;
  std::array<Owned<double*>, 4> values_;
  Owned<tdma::Status*> status_;
  Owned<double*> cache_flush_;
  PeerArrays arrays_;
  std::vector<TimedSolver> solvers_;
};

}  // namespace

void run_tdma_contest(const ContestOptions& options, int rows, BenchResult& result) {
  with_backend(options.backend, [&]<class Exec>(const Exec& exec) { Contest<Exec>(exec, options, rows).run(result); });
}

}  // namespace geokos::driver
