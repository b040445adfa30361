#pragma once
// Every source at every station. Forward, a pack holds stations; in the adjoint it holds sources, so that no two
// threads write one value. Either sum runs in blocks of a fixed size, which are added in order.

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
    const auto shape = sources[source];
    typename Sources::template FieldOf<T> field{broadcast<T>(shape)};
    if (!any(field.exists())) return;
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
        if (touches) mark_undefined(p, shape, weights);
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

  GEOKOS_INLINE void operator()(std::size_t target, std::size_t column) const {
    double total = round.first_block == 0 ? 0 : totals(round.first_target + target, column);
    for (std::size_t block = 0; block < round.blocks; ++block) total += round.partial(target, block * columns + column);
    totals(round.first_target + target, column) = total;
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
  GEOKOS_OUTLINE void run(std::size_t first, std::size_t block) const {
    StationSums<T, T::size == 1 ? 1 : station_tile / T::size> receivers(stations, round.first_target + first, sums);
    for (std::size_t source = round.begin(block), end = round.end(block, sources.count); source < end; ++source)
      receivers.add(sources, source, weights);
    receivers.store(round.partial, round.first_target, block * sums.size());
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
        fill_(tasks.items_to_fill()) {}

  [[nodiscard]] std::size_t workspace_bytes() const override {
    const auto partial = [&](std::size_t targets, std::size_t inner) {
      const Round round = largest_round(targets, inner);
      return padded(round.targets) * round.blocks;
    };
    return footprint<double>(
        std::max(partial(stations_.count, sources_.count) * sums_.size(), partial(sources_.count, stations_.count)));
  }

  void forward(const Call<Exec>& call, const Weights& weights, const Table<double>& sums) const override {
    in_rounds<station_tile>(call, "geokos::gravity::sum_over_sources", stations_.count, sources_.count,
                            SumOverSources<Sources>{sources_, stations_, sums_, weights}, sums, sums_.size());
  }

  // NOLINTNEXTLINE(readability-non-const-parameter): the kernel writes it
  void adjoint(const Call<Exec>& call, const Table<const double>& residuals, double* gradient) const override {
    in_rounds<Wide::size>(call, "geokos::gravity::sum_over_stations", sources_.count, stations_.count,
                          SumOverStations<Sources>{sources_, stations_, sums_.terms, residuals}, {gradient, 0}, 1);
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

  template <int Step, class Kernel>
  void in_rounds(const Call<Exec>& call, const char* label, std::size_t targets, std::size_t inner, Kernel kernel,
                 const Table<double>& totals, std::size_t columns) const {
    const Round most = largest_round(targets, inner);
    Scratch scratch(call);
    const Table<double> partial = scratch.take(padded(most.targets), most.blocks * columns);
    for (std::size_t target = 0; target < targets; target += most.targets) {
      for (std::size_t block = 0; block < block_count(inner); block += most.blocks) {
        call.checkpoint();
        const Round round{target, std::min(most.targets, targets - target), block,
                          std::min(most.blocks, block_count(inner) - block), partial};
        kernel.round = round;
        call.tasks.template packs<Wide, Step>(label, round.targets, round.blocks, kernel);
        call.tasks.each("geokos::gravity::add_blocks", round.targets, columns, AddBlocks{round, columns, totals});
      }
    }
  }

  Uploads<Exec> uploads_;
  Sources sources_;
  Stations stations_;
  Sums sums_;
  std::size_t fill_;
};

}  // namespace geokos::gravity
