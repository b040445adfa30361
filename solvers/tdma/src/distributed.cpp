// Systems whose rows are cut across ranks, by the modified Thomas algorithm as in PaScaL_TDMA (Kim, Kang, Pan and Choi,
// Comput. Phys. Commun. 260, 107722). Each rank reduces its rows to two, the ranks exchange and solve the reduced
// systems, and each rank fills in its other rows.
// Each local step runs inside Ranks::together, so that no rank enters an exchange which another has abandoned.

#include "geokos/tdma/distributed.hpp"

#include <optional>

#include "arrangement.hpp"
#include "exchange.hpp"
#include "geokos/core/dispatch.hpp"
#include "geokos/core/stream.hpp"
#include "launcher.hpp"
#include "local.hpp"
#include "partition.hpp"

namespace geokos::tdma {
namespace {

constexpr const char* planning = "geokos::tdma::DistributedPlan";
constexpr const char* solving = "geokos::tdma::DistributedPlan::solve";

/// Collective. Throws unless the ranks describe parts of the same systems; gives each rank's rows.
std::vector<std::size_t> agree_on(const Ranks& ranks, const Problem& part, std::size_t number_bytes) {
  ranks.together([&] { check(planning, part); });
  const std::string own =
      concat(part.system_extents()[0], " x ", part.system_extents()[1], part.periodic ? " periodic" : "",
             " systems along axis ", part.axis, " in ", number_bytes == 8 ? "double" : "single", " precision");
  const std::string first = ranks.broadcast(own, 0);
  ranks.together([&] {
    if (own != first) fail(planning, ": this rank has ", own, "; expected rank 0's ", first);
    if (part.method != Method::thomas && ranks.size() > 1)
      fail(planning, ": the method is team; expected thomas on several ranks");
  });
  return ranks.all_gather(part.rows());
}

std::vector<std::size_t> reduced_rows(std::vector<std::size_t> rows) {
  for (std::size_t& count : rows) count = std::min<std::size_t>(count, 2);
  return rows;
}

}  // namespace

template <class Exec, class Real>
class DistributedPlan<Exec, Real>::Solver {
 public:
  Solver(const Exec& exec, const Ranks& ranks, const Problem& part, const Launch& launch, Staging staging)
      : own_communicator_(ranks),
        ranks_(own_communicator_.ranks()),
        part_(part),
        launch_(launch),
        staged_(staging == Staging::always ||
                (!runs_on_host<Exec> && !Ranks::reads_device_memory(backend_of<Exec>()))) {
    const std::vector<std::size_t> rows = agree_on(ranks_, part, sizeof(Real));
    ranks_.together([&] { prepare(exec, rows); });
  }

  [[nodiscard]] std::size_t workspace_bytes() const { return workspace_bytes_; }

  Traffic solve(const Exec& exec, const Matrix<Exec, Real>& matrix, const Array<const Real, Exec>& rhs,
                const Array<Real, Exec>& solution, const Array<Status, Exec>& status, Workspace<Exec>& workspace) {
    const DefaultFloatingPoint environment;
    Call call{exec, workspace, {}, {}};
    ranks_.together([&] {
      call.systems = arrange(solving, part_, matrix, rhs, solution, status);
      workspace.require(solving, workspace_bytes_);
    });
    if (ranks_.size() == 1 || part_.systems() == 0 || reduced_->all_rows() == 0) {
      ranks_.together([&] { Kernels::solve(exec, launch_, part_.method, call.systems, workspace); });
      return {};
    }
    Frame frame(workspace);
    int* const statuses = frame.template take<int*>(solving, statuses_.size()).data();
    solve_partitioned(call, statuses);
    if (ranks_.max(statuses_.back()) > 0) resolve(call, statuses);
    return call.traffic;
  }

 private:
  using Frame = typename Workspace<Exec>::Frame;
  using Kernels = Local<Exec, Real>;

  struct Call {
    const Exec& exec;
    Workspace<Exec>& workspace;
    Systems<Real> systems;
    Traffic traffic;
  };

  /// The buffers of a round trip through an exchange. The unknowns come back to where the equations left from.
  struct ExchangeBuffers {
    Exchange& exchange;
    std::size_t count;  ///< of systems, over all ranks
    Real *cut, *whole, *solution;
    Status* status;

    ExchangeBuffers(Exchange& route, std::size_t systems, Frame& frame)
        : exchange(route),
          count(systems),
          cut(frame.template take<Real*>(solving, route.cut_size() * Exchange::numbers_per_row).data()),
          whole(frame.template take<Real*>(solving, route.whole_size() * Exchange::numbers_per_row).data()),
          solution(frame.template take<Real*>(solving, route.whole_size()).data()),
          status(frame.template take<Status*>(solving, route.slots()).data()) {}

    static std::size_t bytes(const Exchange& route) {
      return footprint<Real>(route.cut_size() * Exchange::numbers_per_row) +
             footprint<Real>(route.whole_size() * Exchange::numbers_per_row) + footprint<Real>(route.whole_size()) +
             footprint<Status>(route.slots());
    }

    [[nodiscard]] SendBuffers<Real> send_buffers(int numbers) const {
      return {cut, static_cast<Index>(exchange.slots()), static_cast<int>(exchange.own_rows()), numbers};
    }

    /// The systems that this rank solves, as they lie after the exchange.
    [[nodiscard]] Systems<Real> systems(bool periodic) const {
      const auto slots = static_cast<Index>(exchange.slots());
      const auto number = [&](Index k) {
        return Lines<const Real>{whole + k * slots, {1, Exchange::numbers_per_row * slots, 0}};
      };
      const Batch batch{static_cast<Index>(exchange.share(count)), 1, static_cast<int>(exchange.all_rows())};
      return {batch, number(0), number(1), number(2), number(3), {solution, {1, slots, 0}}, {status, {1, 0, 0}},
              {},    periodic};
    }
  };

  void prepare(const Exec& exec, const std::vector<std::size_t>& rows) {
    workspace_bytes_ = Plan<Exec, Real>(exec, part_, launch_).workspace_bytes();
    if (ranks_.size() == 1) return;
    const std::size_t own_scratch = launcher(exec).workspace_bytes();
    // Systems that failed the guards are gathered in rounds of about this many rows a rank, which bounds the buffers.
    constexpr std::size_t rows_per_round = 1 << 16;
    const std::size_t slots = std::max<std::size_t>((part_.systems() + rows.size() - 1) / rows.size(), 1);
    const std::size_t most_rows = std::max<std::size_t>(std::ranges::max(rows), 1) * rows.size();
    reduced_.emplace(ranks_, reduced_rows(rows), slots, sizeof(Real));
    gathered_.emplace(ranks_, rows, std::clamp<std::size_t>(rows_per_round / most_rows, 1, slots), sizeof(Real));
    const auto is_empty = [](std::size_t count) { return count == 0; };
    corners_ = {!part_.periodic && std::all_of(rows.begin(), rows.begin() + ranks_.rank(), is_empty),
                !part_.periodic && std::all_of(rows.begin() + ranks_.rank() + 1, rows.end(), is_empty)};
    statuses_.resize(part_.systems() + 1);
    flagged_.reserve(part_.systems());
    found_.resize(gathered_->slots());

    const auto scratch_for = [&](const Exchange& route) {
      return Plan<Exec, Real>(exec, {{route.slots(), route.all_rows()}, 1, part_.periodic}, launch_).workspace_bytes();
    };
    workspace_bytes_ =
        footprint<int>(statuses_.size()) +
        std::max(ExchangeBuffers::bytes(*reduced_) + std::max(own_scratch, scratch_for(*reduced_)),
                 ExchangeBuffers::bytes(*gathered_) + footprint<Index>(round_size()) + scratch_for(*gathered_));
    if (!staged_) return;
    const auto staging = [](std::size_t a, std::size_t b) {
      return Staged(planning, std::max(a, b) * Exchange::numbers_per_row * sizeof(Real));
    };
    staged_cut_ = staging(reduced_->cut_size(), gathered_->cut_size());
    staged_whole_ = staging(reduced_->whole_size(), gathered_->whole_size());
  }

  /// A part has open ends, even of a periodic system.
  [[nodiscard]] Launcher<Exec, Real> launcher(const Exec& exec) const {
    return {exec, launch_, part_.systems(), part_.rows(), false};
  }

  [[nodiscard]] std::size_t round_size() const { return gathered_->slots() * ranks_.size(); }

  /// pack() fills the trip's parcels with equations, solve(systems) runs where they arrive, and unpack() finds the
  /// unknowns in the parcels.
  template <class Pack, class SolveWhole, class Unpack>
  void exchange_and_solve(Call& call, const ExchangeBuffers& buffers, const Pack& pack, const SolveWhole& solve_whole,
                          const Unpack& unpack) {
    Real* const cut = staged_ ? reinterpret_cast<Real*>(staged_cut_.data()) : buffers.cut;
    Real* const whole = staged_ ? reinterpret_cast<Real*>(staged_whole_.data()) : buffers.whole;
    Real* const solution = staged_ ? whole : buffers.solution;
    const auto stage = [&](Real* to, const Real* from, std::size_t count) {
      if (staged_) enqueue_copy(call.exec, to, from, count * sizeof(Real));
    };
    const auto step = [&](const auto& work) {
      ranks_.together([&] {
        work();
        compat::fence(call.exec, solving);
      });
    };
    step([&] {
      pack();
      stage(cut, buffers.cut, buffers.exchange.cut_size() * Exchange::numbers_per_row);
    });
    buffers.exchange.collect(buffers.count, cut, whole, call.traffic);
    step([&] {
      if (buffers.exchange.share(buffers.count) == 0) return;
      stage(buffers.whole, whole, buffers.exchange.whole_size() * Exchange::numbers_per_row);
      solve_whole(buffers.systems(part_.periodic));
      stage(solution, buffers.solution, buffers.exchange.whole_size());
    });
    buffers.exchange.give_back(buffers.count, solution, cut, call.traffic);
    step([&] {
      stage(buffers.cut, cut, buffers.exchange.cut_size());
      unpack();
    });
  }

  /// Leaves this rank's statuses in `statuses`, and whether any is not `solved` at the end of statuses_.
  void solve_partitioned(Call& call, int* statuses) {
    const Systems<Real>& own = call.systems;

    Frame frame(call.workspace);
    const ExchangeBuffers buffers(*reduced_, part_.systems(), frame);
    const auto reduce = [&] {
      if (own.batch.rows == 0) return;
      const Reduce<Real> sweep{own.batch,
                               {own.lower, own.diagonal, own.upper, own.rhs},
                               own.number,
                               buffers.send_buffers(Exchange::numbers_per_row),
                               corners_};
      launcher(call.exec).sweep("geokos::tdma::reduce", sweep, call.workspace);
    };
    const auto solve_reduced = [&](Systems<Real> reduced) {
      reduced.batch.reduced = true;
      reduced.batch.error = Limits<Real>::most_reduced_error;
      Kernels::eliminate(call.exec, launch_, reduced, call.workspace);
      for_each_system("geokos::tdma::spoil", call.exec, reduced.batch, MarkUnsolved<Real>{reduced});
    };
    const auto fill_in = [&] {
      if (own.batch.rows == 0) Kernels::mark_solved(call.exec, own.batch, own.status);
      if (own.batch.rows > 0)
        launcher(call.exec).sweep("geokos::tdma::fill_in", FillIn<Real>(own, buffers.send_buffers(1)), call.workspace);
      statuses_.back() = 0;
      enqueue_copy(call.exec, statuses + part_.systems(), &statuses_.back(), sizeof(int));
      for_each_system("geokos::tdma::list_statuses", call.exec, own.batch, ListStatuses<Real>{own, statuses});
      enqueue_copy(call.exec, &statuses_.back(), statuses + part_.systems(), sizeof(int));
    };
    exchange_and_solve(call, buffers, reduce, solve_reduced, fill_in);
  }

  /// The slow path: each flagged system is solved whole, on one rank.
  void resolve(Call& call, int* statuses) {
    const std::size_t bytes = part_.systems() * sizeof(int);
    ranks_.together([&] {
      enqueue_copy(call.exec, statuses_.data(), statuses, bytes);
      compat::fence(call.exec, solving);
    });
    ranks_.max(statuses_);
    flagged_.clear();
    for (std::size_t system = 0; system < part_.systems(); ++system) {
      if (statuses_[system] != static_cast<int>(flagged)) continue;
      flagged_.push_back(static_cast<Index>(system));
      statuses_[system] = static_cast<int>(Status::solved);  // until the rank that solves it knows better
    }
    call.traffic.gathered_systems = flagged_.size();
    for (std::size_t first = 0; first < flagged_.size(); first += round_size())
      solve_gathered(call, std::span(flagged_).subspan(first, std::min(round_size(), flagged_.size() - first)));
    ranks_.max(statuses_);
    ranks_.together([&] {
      enqueue_copy(call.exec, statuses, statuses_.data(), bytes);
      for_each_system("geokos::tdma::adopt_statuses", call.exec, call.systems.batch,
                      AdoptStatuses<Real>{call.systems, statuses});
      compat::fence(call.exec, solving);
    });
  }

  void solve_gathered(Call& call, std::span<const Index> round) {
    Frame frame(call.workspace);
    const ExchangeBuffers buffers(*gathered_, round.size(), frame);
    Index* const numbers = frame.template take<Index*>(solving, round.size()).data();
    const auto move_rows = [&](int numbers_per_row) {
      const Batch rows{static_cast<Index>(round.size()), call.systems.batch.rows, 0};
      for_each_system("geokos::tdma::move_rows", call.exec, rows,
                      MoveRows<Real>{call.systems, numbers, buffers.send_buffers(numbers_per_row)});
    };
    const auto pack = [&] {
      enqueue_copy(call.exec, numbers, round.data(), round.size_bytes());
      move_rows(Exchange::numbers_per_row);
    };
    const auto solve_whole = [&](const Systems<Real>& whole) {
      Kernels::solve(call.exec, launch_, Method::thomas, whole, call.workspace);
      enqueue_copy(call.exec, found_.data(), buffers.status, whole.batch.systems * sizeof(int));
      compat::fence(call.exec, solving);
      for (Index i = 0; i < whole.batch.systems; ++i)
        statuses_[round[ranks_.rank() * gathered_->slots() + i]] = found_[i];
    };
    exchange_and_solve(call, buffers, pack, solve_whole, [&] { move_rows(1); });
  }

  using Staged = Allocation<typename Stream<Exec>::StagingSpace>;

  DuplicatedRanks own_communicator_;
  Ranks ranks_;
  Problem part_;
  Launch launch_;
  bool staged_;
  Place corners_{};
  std::optional<Exchange> reduced_, gathered_;
  std::size_t workspace_bytes_ = 0;
  Staged staged_cut_, staged_whole_;
  std::vector<int> statuses_, found_;  // on the host: of all systems, and of those that this rank solved in a round
  std::vector<Index> flagged_;
};

template <class Exec, class Real>
DistributedPlan<Exec, Real>::DistributedPlan(const Exec& exec, const Ranks& ranks, const Problem& part,
                                             const Launch& launch, Staging staging)
    : solver_(std::make_unique<Solver>(exec, ranks, part, launch, staging)) {}

template <class Exec, class Real>
DistributedPlan<Exec, Real>::DistributedPlan(DistributedPlan&&) noexcept = default;
template <class Exec, class Real>
DistributedPlan<Exec, Real>& DistributedPlan<Exec, Real>::operator=(DistributedPlan&&) noexcept = default;
template <class Exec, class Real>
DistributedPlan<Exec, Real>::~DistributedPlan() = default;

template <class Exec, class Real>
std::size_t DistributedPlan<Exec, Real>::workspace_bytes() const {
  return solver_->workspace_bytes();
}

template <class Exec, class Real>
Traffic DistributedPlan<Exec, Real>::solve(const Exec& exec, const Matrix<Exec, Real>& matrix,
                                           const Array<const Real, Exec>& rhs, const Array<Real, Exec>& solution,
                                           const Array<Status, Exec>& status, Workspace<Exec>& workspace) {
  return solver_->solve(exec, matrix, rhs, solution, status, workspace);
}

#define GEOKOS_INSTANTIATE(Exec)                \
  template class DistributedPlan<Exec, double>; \
  template class DistributedPlan<Exec, float>;
GEOKOS_FOR_EACH_BACKEND(GEOKOS_INSTANTIATE)
#undef GEOKOS_INSTANTIATE

}  // namespace geokos::tdma
