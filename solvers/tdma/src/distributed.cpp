// Systems whose rows are cut across ranks, by the modified Thomas algorithm as in PaScaL_TDMA (Kim, Kang, Pan and Choi,
// Comput. Phys. Commun. 260, 107722). Each rank reduces its rows to two, the ranks exchange and solve the reduced
// systems, and each rank fills in its other rows.

#include "geokos/tdma/distributed.hpp"

#include <optional>

#include "arrangement.hpp"
#include "band_copies.hpp"
#include "geokos/core/dispatch.hpp"
#include "local.hpp"
#include "round_trip.hpp"

namespace geokos::tdma {
namespace {

constexpr const char* planning = "geokos::tdma::DistributedPlan";
constexpr const char* factoring = "geokos::tdma::DistributedPlan::factor";
constexpr const char* solving = "geokos::tdma::DistributedPlan::solve";

/// Collective. Throws unless the ranks describe parts of the same systems; gives each rank's rows.
std::vector<std::size_t> agree_on(const Ranks& ranks, const Problem& part, std::size_t number_bytes) {
  ranks.together([&] { check(planning, part); });
  const std::string own = concat(part.system_extents()[0], " x ", part.system_extents()[1],
                                 part.system_extents()[2] == 1 ? "" : concat(" x ", part.system_extents()[2]),
                                 part.periodic ? " periodic" : "", " systems along axis ", part.axis, " in ",
                                 number_bytes == 8 ? "double" : "single", " precision",
                                 part.singular == Singular::pin ? ", pinned if singular" : "");
  const std::string first = ranks.broadcast(own, 0);
  ranks.together([&] {
    if (own != first) fail(planning, ": this rank has ", own, "; expected rank 0's ", first);
    if (part.method != Method::thomas && ranks.size() > 1)
      fail(planning, ": the method is team; expected thomas on several ranks");
  });
  return ranks.all_gather(part.rows());
}

/// Collective. Ranks that differed would send messages of different sizes, or read one matrix in two ways.
void agree_on_call(const Ranks& ranks, bool has_factors, bool is_complex, bool follows_numpy) {
  double kind = 0;  // in the sum, each digit counts the ranks with one of these
  for (const bool has_it : {has_factors, is_complex, follows_numpy})
    kind = kind * (ranks.size() + 1) + (has_it ? 1 : 0);
  if (ranks.sum(kind) != kind * ranks.size()) {
    fail(
        "geokos::tdma::DistributedPlan: only some ranks have factors, or complex right-hand sides, or a coefficient "
        "that fits the last axes alone; expected all or none");
  }
}

std::vector<std::size_t> reduced_rows(std::vector<std::size_t> rows) {
  for (std::size_t& count : rows) count = std::min<std::size_t>(count, 2);
  return rows;
}

}  // namespace

template <class Exec, class Real>
struct DistributedFactors<Exec, Real>::Kept {
  const void* solver;
  PlacedMatrix matrix;
  const Real* reduced;  ///< for each slice, as they arrived
};

template <class Exec, class Real>
class DistributedPlan<Exec, Real>::Solver {
 public:
  using Kept = typename DistributedFactors<Exec, Real>::Kept;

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

  [[nodiscard]] std::size_t factor_bytes(const Matrix<Exec, Real>& matrix) const {
    return BandCopies<Exec, Real>(part_, Placement(factoring, part_).matrix(matrix, false), true).bytes() +
           footprint<Real>(reduced_size() * Arrangement(part_).slices() + 1);
  }

  Kept factor(const Exec& exec, const Matrix<Exec, Real>& matrix, Frame& storage) {
    const DefaultFloatingPoint environment;
    Kept kept{this, {}, nullptr};
    Real* reduced = nullptr;
    bool follows_numpy = false;
    ranks_.together([&] {
      storage.workspace().require(factoring, factor_bytes(matrix) + workspace_bytes_);
      const PlacedMatrix given = Placement(factoring, part_).matrix(matrix, false);
      follows_numpy = given.follows_numpy();
      kept.matrix = BandCopies<Exec, Real>(part_, given, true).make(exec, storage);
      kept.reduced = reduced =
          storage.template take<Real*>(factoring, reduced_size() * Arrangement(part_).slices() + 1).data();
    });
    agree_on_call(ranks_, true, false, follows_numpy);
    // Any right-hand side will do.
    const PlacedSides sides{kept.matrix.diagonal, kept.matrix.diagonal, {}, {}, false};
    const Arrangement order = arrange(part_, kept.matrix, sides);
    for (Index slice = 0; slice < order.slices() && is_cut(); ++slice) {
      Call call{exec, storage.workspace(), order.systems<Real>(kept.matrix, sides, slice), {}};
      Frame frame(call.workspace);
      Trip trip(exec, ranks_, *reduced_, {systems_, 1}, host_buffers(), frame);
      trip.send(
          call.traffic, [&] { reduce(call, trip); },
          [&](const Systems<Real>& arrived) {
            enqueue_copy(exec, reduced + slice * reduced_size(), arrived.matrix.lower.data,
                         reduced_size() * sizeof(Real));
          });
    }
    return kept;
  }

  /// With either a matrix or factors.
  Traffic solve(const Exec& exec, const Matrix<Exec, Real>* matrix, const Kept* kept, const Sides& given,
                Workspace<Exec>& workspace) {
    const DefaultFloatingPoint environment;
    PlacedMatrix bands;
    PlacedSides sides{};
    ranks_.together([&] {
      const Placement place(solving, part_);
      if (matrix == nullptr) check_factors(kept, workspace);
      sides = place.sides(given);
      bands = matrix != nullptr ? place.matrix(*matrix, false) : kept->matrix;
      place.check_apart(sides.solution, {bands.lower, bands.diagonal, bands.upper, bands.shift});
      workspace.require(solving, workspace_bytes_);
    });
    agree_on_call(ranks_, matrix == nullptr, sides.are_complex, bands.follows_numpy());
    const Arrangement order = arrange(part_, bands, sides);
    Call call{exec, workspace, {}, {}};
    for (Index slice = 0; slice < order.slices(); ++slice) {
      call.systems = order.systems<Real>(bands, sides, slice);
      if (!is_cut()) {
        ranks_.together([&] { Kernels::solve(exec, launch_, part_.method, call.systems, workspace); });
        continue;
      }
      Frame frame(workspace);
      int* const statuses = frame.template take<int*>(solving, statuses_.size()).data();
      solve_partitioned(call, matrix != nullptr ? nullptr : kept->reduced + slice * reduced_size(), statuses);
      if (ranks_.max(statuses_.back()) > 0) resolve(call, statuses);
    }
    return call.traffic;
  }

 private:
  using Kernels = Local<Exec, Real>;
  using Trip = RoundTrip<Exec, Real>;
  static constexpr int real_row = 4;  ///< the numbers of a row with a real right-hand side

  struct Call {
    const Exec& exec;
    Workspace<Exec>& workspace;
    Systems<Real> systems;
    Traffic traffic;
  };

  void prepare(const Exec& exec, const std::vector<std::size_t>& rows) {
    workspace_bytes_ = Plan<Exec, Real>(exec, part_, launch_).workspace_bytes();
    systems_ = part_.systems() == 0 ? 0 : Arrangement(part_).batch().size();
    if (ranks_.size() == 1) return;
    const std::size_t own_scratch = launcher(exec).workspace_bytes();
    // Systems that failed the guards are gathered in rounds of about this many rows a rank, which bounds the buffers.
    constexpr std::size_t rows_per_round = 1 << 16;
    const std::size_t slots = std::max<std::size_t>((systems_ + rows.size() - 1) / rows.size(), 1);
    const std::size_t most_rows = std::max<std::size_t>(std::ranges::max(rows), 1) * rows.size();
    reduced_.emplace(ranks_, reduced_rows(rows), slots, sizeof(Real));
    gathered_.emplace(ranks_, rows, std::clamp<std::size_t>(rows_per_round / most_rows, 1, slots), sizeof(Real));
    const auto is_empty = [](std::size_t count) { return count == 0; };
    corners_ = {!part_.periodic && std::all_of(rows.begin(), rows.begin() + ranks_.rank(), is_empty),
                !part_.periodic && std::all_of(rows.begin() + ranks_.rank() + 1, rows.end(), is_empty)};
    statuses_.resize(systems_ + 1);
    residuals_.resize(2 * systems_);
    flagged_.reserve(systems_);
    found_.resize(gathered_->slots());
    found_residuals_.resize(2 * gathered_->slots());

    const auto scratch_for = [&](const Exchange& route) {
      return Plan<Exec, Real>(exec, {{route.slots(), route.all_rows()}, 1, part_.periodic}, launch_).workspace_bytes();
    };
    workspace_bytes_ = footprint<int>(statuses_.size()) +
                       std::max({Trip::bytes(*reduced_) + std::max(own_scratch, scratch_for(*reduced_)),
                                 Trip::bytes(*gathered_) + footprint<Index>(round_size()) + scratch_for(*gathered_),
                                 footprint<double>(residuals_.size())});
    if (!staged_) return;
    const auto staging = [](std::size_t a, std::size_t b) {
      return Staged(planning, std::max(a, b) * Exchange::most_numbers * sizeof(Real));
    };
    staged_cut_ = staging(reduced_->cut_size(), gathered_->cut_size());
    staged_whole_ = staging(reduced_->whole_size(), gathered_->whole_size());
  }

  void check_factors(const Kept* kept, const Workspace<Exec>& workspace) const {
    if (kept == nullptr || kept->solver != this)
      fail(solving, ": the factors are empty or of another plan; expected those from this plan's factor()");
    if (workspace.is_free(kept->reduced))
      fail(solving, ": the frame that held the factors has ended; expected it to outlive them");
  }

  /// A part has open ends, even of a periodic system.
  [[nodiscard]] Launcher<Exec, Real> launcher(const Exec& exec) const {
    return {exec, launch_, systems_, part_.rows(), false};
  }

  [[nodiscard]] bool is_cut() const { return ranks_.size() > 1 && systems_ > 0 && reduced_->all_rows() > 0; }
  [[nodiscard]] std::size_t reduced_size() const { return is_cut() ? real_row * reduced_->whole_size() : 0; }
  [[nodiscard]] std::size_t round_size() const { return gathered_->slots() * ranks_.size(); }
  [[nodiscard]] HostBuffers<Real> host_buffers() const {
    return {reinterpret_cast<Real*>(staged_cut_.data()), reinterpret_cast<Real*>(staged_whole_.data())};
  }

  void reduce(Call& call, const Trip& trip) const {
    if (call.systems.batch.rows == 0) return;
    with_parts(call.systems, [&](auto parts) {
      launcher(call.exec).sweep("geokos::tdma::reduce",
                                Reduce<Real, decltype(parts)::value>(call.systems, trip.equations(), corners_),
                                call.workspace);
    });
  }

  /// Leaves this rank's statuses in `statuses`, and whether any is not `solved` at the end of statuses_.
  void solve_partitioned(Call& call, const Real* kept_matrix, int* statuses) {
    const Systems<Real>& own = call.systems;
    Frame frame(call.workspace);
    Trip trip(call.exec, ranks_, *reduced_, {systems_, own.parts(), kept_matrix == nullptr}, host_buffers(), frame);
    trip.send(
        call.traffic, [&] { reduce(call, trip); },
        [&](Systems<Real> reduced) {
          if (kept_matrix != nullptr) reduced.matrix = trip.matrix_in(kept_matrix, real_row);
          reduced.periodic = part_.periodic;
          reduced.batch.reduced = true;
          reduced.batch.error = Limits<Real>::most_reduced_error;
          Kernels::eliminate(call.exec, launch_, reduced, call.workspace);
          for_each_system("geokos::tdma::spoil", call.exec, reduced.batch, MarkUnsolved<Real>{reduced});
        });
    trip.bring_back(call.traffic, [&] {
      if (own.batch.rows == 0 || own.residual.data != nullptr) Kernels::mark_solved(call.exec, own);
      with_parts(own, [&](auto parts) {
        if (own.batch.rows > 0)
          launcher(call.exec).sweep("geokos::tdma::fill_in", FillIn<Real, decltype(parts)::value>(own, trip.unknowns()),
                                    call.workspace);
      });
      statuses_.back() = 0;
      enqueue_copy(call.exec, statuses + systems_, &statuses_.back(), sizeof(int));
      for_each_system("geokos::tdma::list_statuses", call.exec, own.batch, ListStatuses<Real>{own, statuses});
      enqueue_copy(call.exec, &statuses_.back(), statuses + systems_, sizeof(int));
    });
  }

  /// The slow path: each flagged system is solved whole, on one rank.
  void resolve(Call& call, int* statuses) {
    const std::size_t bytes = systems_ * sizeof(int);
    ranks_.together([&] {
      enqueue_copy(call.exec, statuses_.data(), statuses, bytes);
      compat::fence(call.exec, solving);
    });
    ranks_.max(statuses_);
    flagged_.clear();
    const auto take_flagged = [&](Status mark) {
      const std::size_t before = flagged_.size();
      for (std::size_t system = 0; system < systems_; ++system) {
        if (statuses_[system] != static_cast<int>(mark)) continue;
        flagged_.push_back(static_cast<Index>(system));
        statuses_[system] = static_cast<int>(Status::solved);  // until the rank that solves it knows better
      }
      return std::span(flagged_).subspan(before);  // there is room for all, so it stays in place
    };
    const std::array kinds{take_flagged(flagged), take_flagged(flagged_with_shift)};
    call.traffic.gathered_systems += flagged_.size();
    const bool wants_residuals = call.systems.residual.data != nullptr;
    std::ranges::fill(residuals_, 0);
    for (const bool are_shifted : {false, true}) {
      const std::span<const Index> all = kinds.at(are_shifted ? 1 : 0);
      for (std::size_t first = 0; first < all.size(); first += round_size())
        solve_gathered(call, all.subspan(first, std::min(round_size(), all.size() - first)), are_shifted);
    }
    ranks_.max(statuses_);
    if (call.systems.pins && ranks_.max(wants_residuals ? 1 : 0) > 0) ranks_.sum(residuals_);
    ranks_.together([&] {
      Frame frame(call.workspace);
      double* const residuals = frame.template take<double*>(solving, residuals_.size()).data();
      if (wants_residuals) enqueue_copy(call.exec, residuals, residuals_.data(), residuals_.size() * sizeof(double));
      enqueue_copy(call.exec, statuses, statuses_.data(), bytes);
      for_each_system("geokos::tdma::adopt_statuses", call.exec, call.systems.batch,
                      AdoptStatuses<Real>{call.systems, statuses, residuals});
      compat::fence(call.exec, solving);
    });
  }

  void solve_gathered(Call& call, std::span<const Index> round, bool are_shifted) {
    const int parts = call.systems.parts();
    const std::size_t slots = gathered_->slots();
    Frame frame(call.workspace);
    Trip trip(call.exec, ranks_, *gathered_, {round.size(), parts}, host_buffers(), frame);
    Index* const numbers = frame.template take<Index*>(solving, round.size()).data();
    const auto move_rows = [&](const SendBuffers<Real>& buffers) {
      const Batch rows{static_cast<Index>(round.size()), call.systems.batch.rows, 0};
      for_each_system("geokos::tdma::move_rows", call.exec, rows, MoveRows<Real>{call.systems, numbers, buffers});
    };
    const auto pack = [&] {
      enqueue_copy(call.exec, numbers, round.data(), round.size_bytes());
      move_rows(trip.equations());
    };
    trip.send(call.traffic, pack, [&](Systems<Real> whole) {
      const std::size_t count = whole.batch.systems;
      whole.periodic = part_.periodic, whole.pins = call.systems.pins, whole.matrix.holds_shift = are_shifted;
      Kernels::solve(call.exec, launch_, Method::thomas, whole, call.workspace);
      enqueue_copy(call.exec, found_.data(), whole.status.data, count * sizeof(int));
      for (int part = 0; part < parts; ++part)
        enqueue_copy(call.exec, &found_residuals_[part * slots], whole.residual.data + part * slots,
                     count * sizeof(Real));
      compat::fence(call.exec, solving);
      for (std::size_t i = 0; i < count; ++i) {
        const Index system = round[ranks_.rank() * slots + i];
        statuses_[system] = found_[i];
        for (int part = 0; part < parts; ++part) residuals_[2 * system + part] = found_residuals_[part * slots + i];
      }
    });
    trip.bring_back(call.traffic, [&] { move_rows(trip.unknowns()); });
  }

  using Staged = Allocation<typename Stream<Exec>::StagingSpace>;

  DuplicatedRanks own_communicator_;
  Ranks ranks_;
  Problem part_;
  Launch launch_;
  bool staged_;
  Place corners_{};
  std::optional<Exchange> reduced_, gathered_;
  std::size_t systems_ = 0;  ///< of a slice
  std::size_t workspace_bytes_ = 0;
  Staged staged_cut_, staged_whole_;
  std::vector<int> statuses_, found_;  // on the host: of all systems, and of those that this rank solved in a round
  std::vector<double> residuals_;
  std::vector<Real> found_residuals_;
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
std::size_t DistributedPlan<Exec, Real>::factor_bytes(const Matrix<Exec, Real>& matrix) const {
  return solver_->factor_bytes(matrix);
}

template <class Exec, class Real>
DistributedFactors<Exec, Real> DistributedPlan<Exec, Real>::factor(const Exec& exec, const Matrix<Exec, Real>& matrix,
                                                                   Frame& storage) {
  DistributedFactors<Exec, Real> factors;
  factors.kept_ = std::make_shared<typename Solver::Kept>(solver_->factor(exec, matrix, storage));
  return factors;
}

template <class Exec, class Real>
Traffic DistributedPlan<Exec, Real>::solve(const Exec& exec, const Matrix<Exec, Real>& matrix, const Sides& sides,
                                           Workspace<Exec>& workspace) {
  return solver_->solve(exec, &matrix, nullptr, sides, workspace);
}

template <class Exec, class Real>
Traffic DistributedPlan<Exec, Real>::solve(const Exec& exec, const DistributedFactors<Exec, Real>& factors,
                                           const Sides& sides, Workspace<Exec>& workspace) {
  return solver_->solve(exec, nullptr, factors.kept_.get(), sides, workspace);
}

#define GEOKOS_INSTANTIATE(Exec)                \
  template class DistributedPlan<Exec, double>; \
  template class DistributedPlan<Exec, float>;
GEOKOS_FOR_EACH_BACKEND(GEOKOS_INSTANTIATE)
#undef GEOKOS_INSTANTIATE

}  // namespace geokos::tdma
