#pragma once
// Every source at every station. Forward, a pack holds stations; in the adjoint it holds sources, so that no two
// threads write one value. Either sum runs in blocks of a fixed size, which are added in order.

#include "geokos/core/team.hpp"
#include "hierarchy.hpp"
#include "summation.hpp"

namespace geokos::gravity {

/// Running sums at up to `Packs` packs of stations.
template <class T, int Packs>
class StationSums {
 public:
  GEOKOS_INLINE StationSums(const Stations& stations, std::size_t first, const Sums& sums)
      : sums_(sums), first_(first) {
    while (packs_ < Packs && first + packs_ * T::size < stations.count) ++packs_;
    for (int p = 0; p < packs(); ++p) {
      at_[p] = stations.load<T>(first + p * T::size);
      for (int s = 0; s < sum::count; ++s) totals_[p][s] = 0;
    }
  }

  template <class Sources>
  GEOKOS_INLINE void add(const Sources& sources, std::size_t source, const Weights& all_weights) {
    const Weights::Values weights = all_weights[source];
    if (weights[0] == 0 && !Weights::is_magnetised(weights)) return;
    typename Sources::template FieldOf<T> field{broadcast<T>(sources[source])};
    if (!any(field.exists())) return;
    add_field<Sources>(field, weights);
  }

  /// For a source that exists.
  template <class Sources>
  GEOKOS_INLINE void add_field(typename Sources::template FieldOf<T>& field, const Weights::Values& weights) {
    const int count = packs();
    GEOKOS_NO_UNROLL for (int p = 0; p < count; ++p) {
      const bool touches = field(at_[p], sums_.terms, terms_);
      const auto accumulate = [&](int s) {
        if (sums_.has(s)) totals_[p][s] = fma(weights[sum::channel(s)], terms_[sum::term_of(s)], totals_[p][s]);
      };
      GEOKOS_UNROLL for (int s = 0; s < term::count; ++s) accumulate(s);
      if (sums_.is_magnetic()) {
        GEOKOS_UNROLL for (int s = term::count; s < sum::count; ++s) accumulate(s);
      }
      if constexpr (std::is_same_v<Sources, Cells>) {
        if (touches) mark_undefined(p, field.box(), weights);
      }
    }
  }

  /// Into the columns from `column` on, at the stations' own rows less `origin`.
  GEOKOS_INLINE void store(const Table<double>& table, std::size_t origin, std::size_t column) const {
    GEOKOS_UNROLL for (int s = 0; s < sum::count; ++s) {
      if (!sums_.has(s)) continue;
      for (int p = 0; p < packs(); ++p) totals_[p][s].store(&table(first_ - origin + p * T::size, column));
      ++column;
    }
  }

 private:
  /// The number of packs, at least one. If it is known when compiling, a GPU keeps the sums in registers.
  [[nodiscard]] GEOKOS_INLINE int packs() const { return Packs == 1 ? 1 : packs_; }

  GEOKOS_OUTLINE void mark_undefined(int p, const Box<double>& box, const Weights::Values& weights) {
    for (int lane = 0; lane < T::size; ++lane) {
      const Contact contact(box, {at_[p][0][lane], at_[p][1][lane], at_[p][2][lane]});
      GEOKOS_UNROLL for (int s = 0; s < sum::count; ++s) {
        if (contact.makes_undefined(s, weights)) totals_[p][s].set(lane, NAN);
      }
    }
  }

  Sums sums_;
  std::size_t first_;
  int packs_ = 0;
  Terms<T> terms_{};
  Vector<T> at_[Packs];
  T totals_[Packs][sum::count];
};

/// The same sums as StationSums gives, of the cells from `first` to before `end`, at no more than `station_tile`
/// stations and on the host. So few stations, such as those of the self-check, are mostly far apart, and a pack of them
/// would need both formulas for most prisms. A pack of neighbouring prisms agrees on one.
void sum_at_few_stations(const Cells& cells, std::size_t first, std::size_t end, const Stations& stations,
                         const Sums& sums, const Weights& weights, const Table<double>& totals);

/// Adds, for a pack of sources, their terms times the residuals of the stations from `first` to before `end`.
template <class T, class SourceField>
GEOKOS_INLINE T add_residuals(T total, SourceField& field, const Stations& stations, std::size_t first, std::size_t end,
                              Set wanted, const Table<const double>& residuals) {
  Terms<T> terms{};
  for (std::size_t station = first; station < end; ++station) {
    field(broadcast<T>(stations[station]), wanted, terms);
    int column = 0;
    GEOKOS_UNROLL for (int t = 0; t < term::count; ++t) {
      if (wanted.has(t)) total = fma(residuals(station, column++), terms[t], total);
    }
  }
  return select(field.exists(), total, 0);
}

inline constexpr std::size_t pair_block = 512;

/// One launch: some blocks of the inner loop, for some targets.
struct Round {
  std::size_t first_target, targets, first_block, blocks;
  Table<double> partial;  ///< (target, block and column)

  [[nodiscard]] GEOKOS_INLINE std::size_t begin(std::size_t block) const { return (first_block + block) * pair_block; }
  [[nodiscard]] GEOKOS_INLINE std::size_t end(std::size_t block, std::size_t count) const {
    return begin(block + 1) < count ? begin(block + 1) : count;
  }
};

struct AddBlocks {
  Round round;
  std::size_t columns;
  Table<double> totals;
  const int* row_of;  ///< each target's row of the totals; null if they are in order

  GEOKOS_INLINE void operator()(std::size_t target, std::size_t column) const {
    const std::size_t row = row_of == nullptr ? round.first_target + target : row_of[round.first_target + target];
    double total = round.first_block == 0 ? 0 : totals(row, column);
    for (std::size_t block = 0; block < round.blocks; ++block) total += round.partial(target, block * columns + column);
    totals(row, column) = total;
  }
};

template <class Sources>
struct SumOverSources {
  Sources sources;
  Stations stations;
  Sums sums;
  Weights weights;
  Round round{};

  template <class T>
  GEOKOS_HOST_OUTLINE void run(std::size_t first, std::size_t block) const {
    if constexpr (std::is_same_v<Sources, Cells>) {
      if (stations.count <= station_tile)
        return sum_at_few_stations(sources, round.begin(block), round.end(block, sources.count), stations, sums,
                                   weights, {&round.partial(0, block * sums.size()), round.partial.leading});
    }
    StationSums<T, station_tile / T::size> receivers(stations, round.first_target + first, sums);
    for (std::size_t source = round.begin(block), end = round.end(block, sources.count); source < end; ++source)
      receivers.add(sources, source, weights);
    receivers.store(round.partial, round.first_target, block * sums.size());
  }
};

/// The same in the `gpu` shape. The threads of a team each have a station. They prepare one source each in the team's
/// memory, and then all take those in order. If `Known` is not 0, it holds the sums, and the others take no registers.
template <class Sources, unsigned Known>
struct SumOverSourcesInTeams {
  using T = ScalarPack<double>;
  using Field = typename Sources::template FieldOf<T>;
  static constexpr int most_threads = 128;

  struct Source {
    Field field;
    Weights::Values weights;
  };
  struct Shared {
    Source sources[most_threads];
    bool counts[most_threads];
  };

  SumOverSources<Sources> job;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team, Shared& shared) const {
    const Round& round = job.round;
    const auto tiles = static_cast<int>((round.targets + team.size() - 1) / team.size());
    const std::size_t block = team.index() / tiles,
                      target = std::size_t{1} * (team.index() % tiles) * team.size() + team.rank();
    const Sums sums = Known == 0 ? job.sums : Sums{{Known}, {Known}};
    const bool has_station = target < round.targets;
    StationSums<T, 1> own(job.stations, round.first_target + (has_station ? target : 0), sums);
    for (std::size_t first = round.begin(block), end = round.end(block, job.sources.count); first < end;
         first += team.size()) {
      team.barrier();
      shared.counts[team.rank()] =
          first + team.rank() < end && prepare(first + team.rank(), shared.sources[team.rank()]);
      team.barrier();
      GEOKOS_NO_UNROLL for (int n = 0, count = team.size(); n < count; ++n) {
        Source& source = shared.sources[n];
        if (has_station && shared.counts[n]) own.template add_field<Sources>(source.field, source.weights);
      }
    }
    if (has_station) own.store(round.partial, round.first_target, block * job.sums.size());
  }

  GEOKOS_INLINE bool prepare(std::size_t index, Source& source) const {
    source = {Field{broadcast<T>(job.sources[index])}, job.weights[index]};
    source.field.prepare();
    return (source.weights[0] != 0 || Weights::is_magnetised(source.weights)) && any(source.field.exists());
  }
};

template <class Sources>
struct SumOverStations {
  Sources sources;
  Stations stations;
  Set terms;
  Table<const double> residuals;
  Round round{};

  template <class T>
  GEOKOS_OUTLINE void run(std::size_t first, std::size_t block) const {
    const auto source_in = [&](int lane) { return sources[round.first_target + first + lane]; };
    typename Sources::template FieldOf<T> field{gather<T, Sources::numbers>(round.targets - first, source_in)};
    add_residuals(T(0), field, stations, round.begin(block), round.end(block, stations.count), terms, residuals)
        .store(&round.partial(first, block));
  }
};

template <class Exec, class Sources, class Wide>
class PairSum final : public Summation<Exec> {
 public:
  /// `upload(uploads)` gives the sources.
  PairSum(const Tasks<Exec>& tasks, const Problem& problem, const auto& upload)
      : sources_(upload(uploads_)),
        stations_(Stations::upload(tasks.exec(), problem.stations, uploads_)),
        sums_(problem.sums),
        fill_(tasks.items_to_fill()) {
    // Neighbouring stations agree on which prisms are far, so they share a pack or a warp.
    const std::vector<int> order = Hierarchy::of_points(problem.stations, station_tile).order;
    sorted_stations_ = Stations::upload(tasks.exec(), problem.stations, uploads_, order);
    station_at_ = uploads_.add(tasks.exec(), order);
  }

  [[nodiscard]] std::size_t workspace_bytes() const override {
    const auto partial = [&](std::size_t targets, std::size_t inner) {
      const Round round = largest_round(targets, inner);
      return padded(round.targets) * round.blocks;
    };
    return footprint<double>(
        std::max(partial(stations_.count, sources_.count) * sums_.size(), partial(sources_.count, stations_.count)));
  }

  void forward(const Call<Exec>& call, const Weights& weights, const Table<double>& sums) const override {
    constexpr const char* label = "geokos::gravity::sum_over_sources";
    in_rounds(call, stations_.count, sources_.count, {{}, static_cast<std::size_t>(sums_.size()), sums, station_at_},
              [&](const Round& round) {
                const SumOverSources<Sources> job{sources_, sorted_stations_, sums_, weights, round};
                constexpr unsigned vertical = 1U << term::gradient(2), tensor = 63U << term::diagonal(0);
                if (call.tasks.shape() == LaunchShape::gpu)
                  return sums_.bits == vertical ? in_teams<vertical>(label, call, job)
                         : sums_.bits == tensor ? in_teams<tensor>(label, call, job)
                                                : in_teams<0>(label, call, job);
                const std::size_t tiles = padded(round.targets) / station_tile;
                call.tasks.on_workers(label, tiles * round.blocks, [&](int /*worker*/, std::size_t task) {
                  if constexpr (runs_on_host<Exec>) job.template run<Wide>(task % tiles * station_tile, task / tiles);
                });
              });
  }

  // NOLINTNEXTLINE(readability-non-const-parameter): the kernel writes it
  void adjoint(const Call<Exec>& call, const Table<const double>& residuals, double* gradient) const override {
    in_rounds(call, sources_.count, stations_.count, {{}, 1, {gradient, 0}, nullptr}, [&](const Round& round) {
      call.tasks.template packs<Wide>("geokos::gravity::sum_over_stations", round.targets, round.blocks,
                                      SumOverStations<Sources>{sources_, stations_, sums_.terms, residuals, round});
    });
  }

 private:
  static std::size_t block_count(std::size_t inner) { return (inner + pair_block - 1) / pair_block; }

  /// Few targets take many blocks at once, so that the hardware is full either way.
  [[nodiscard]] Round largest_round(std::size_t targets, std::size_t inner) const {
    return {0,
            std::min(targets, 4 * fill_),
            0,
            std::clamp<std::size_t>(4 * fill_ / padded(targets), 1, block_count(inner)),
            {}};
  }

  template <unsigned Known>
  static void in_teams(const char* label, const Call<Exec>& call, const SumOverSources<Sources>& job) {
    using Kernel = SumOverSourcesInTeams<Sources, Known>;
    const int size = team_size(
        call.tasks.exec(), static_cast<int>(std::min<std::size_t>(Kernel::most_threads, padded(job.round.targets))));
    const auto teams = static_cast<int>((job.round.targets + size - 1) / size * job.round.blocks);
    for_each_team<typename Kernel::Shared>(label, call.tasks.exec(), teams, size, Kernel{job});
  }

  /// launch(round) fills the round's partial sums, which are then added to the totals.
  void in_rounds(const Call<Exec>& call, std::size_t targets, std::size_t inner, AddBlocks add,
                 const auto& launch) const {
    const Round most = largest_round(targets, inner);
    Scratch scratch(call);
    const Table<double> partial = scratch.take(padded(most.targets), most.blocks * add.columns);
    for (std::size_t target = 0; target < targets; target += most.targets) {
      for (std::size_t block = 0; block < block_count(inner); block += most.blocks) {
        call.checkpoint();
        const std::size_t pairs = target * inner + std::min(most.targets, targets - target) * block * pair_block;
        call.progress(static_cast<double>(pairs) / static_cast<double>(targets * inner));
        add.round = {target, std::min(most.targets, targets - target), block,
                     std::min(most.blocks, block_count(inner) - block), partial};
        launch(add.round);
        call.tasks.each("geokos::gravity::add_blocks", add.round.targets, add.columns, add);
      }
    }
  }

  Uploads<Exec> uploads_;
  Sources sources_;
  Stations stations_, sorted_stations_;  ///< the adjoint sums over them in the order given
  const int* station_at_ = nullptr;      ///< by place among the sorted ones
  Sums sums_;
  std::size_t fill_;
};

}  // namespace geokos::gravity
