// The method `direct`: a field is the sum over all prisms of each prism's weight times its terms (prism_field.hpp).

#include "pair_sum.hpp"

namespace geokos::gravity {
namespace {

/// Each channel's weights times each term. The lanes are the terms, so that each sum takes the prisms in order.
struct TermSums {
  static constexpr int packs = (term::count + Lanes::size - 1) / Lanes::size;
  Lanes totals[sum::channels][packs]{};

  /// The lanes of `terms` are prisms.
  void add(const Sums& sums, const Lanes* terms, const Weights::Values* weights) {
    for (int p = 0; p < packs; ++p) {
      if (!sums.terms.has_any(p * Lanes::size, Lanes::size)) continue;
      Lanes of_prism[Lanes::size];
      for (int r = 0; r < Lanes::registers; ++r)
        Lanes::load_transposed(reinterpret_cast<const double*>(terms + p * Lanes::size), Lanes::size, r, of_prism);
      for (int channel = 0; channel < sum::channels; ++channel) {
        for (int n = 0; sums.uses(channel) && n < Lanes::size; ++n)
          totals[channel][p] = fma(weights[n][channel], of_prism[n], totals[channel][p]);
      }
    }
  }

  double& operator[](int s) { return reinterpret_cast<double*>(totals[sum::channel(s)])[sum::term_of(s)]; }
};

}  // namespace

void sum_at_few_stations(const Cells& cells, std::size_t first, std::size_t end, const Stations& stations,
                         const Sums& sums, const Weights& weights, const Table<double>& totals) {
  TermSums own[station_tile];
  struct {
    Terms<Lanes> terms{};
    Lanes padding[TermSums::packs * Lanes::size - term::count]{};
  } padded;
  while (first < end) {
    Box<double> boxes[Lanes::size];
    Weights::Values values[Lanes::size]{};
    int count = 0;
    for (; first < end && count < Lanes::size; ++first) {
      const Weights::Values found = weights[first];
      boxes[count] = cells[first];
      if ((found[0] != 0 || Weights::is_magnetised(found)) && has_volume(boxes[count])) values[count++] = found;
    }
    if (count == 0) break;
    PrismField<Lanes> field(gather<Lanes, 6>(count, [&](int lane) { return boxes[lane]; }));
    for (std::size_t station = 0; station < stations.count; ++station) {
      const bool touches = field(broadcast<Lanes>(stations[station]), sums.terms, padded.terms);
      own[station].add(sums, padded.terms.data(), values);
      for (int lane = 0; touches && lane < count; ++lane) {
        const Contact contact(boxes[lane], stations[station]);
        for (int s = 0; s < sum::count; ++s)
          own[station][s] = contact.makes_undefined(s, values[lane]) ? NAN : own[station][s];
      }
    }
  }
  for (int s = 0; s < sum::count; ++s) {
    for (std::size_t station = 0; sums.has(s) && station < stations.count; ++station)
      totals(station, sums.column(s)) = own[station][s];
  }
}

template <class Exec>
SummationPointer<Exec> make_direct_sum(const Tasks<Exec>& tasks, const Problem& problem) {
  return std::make_unique<PairSum<Exec, Cells, Lanes>>(
      tasks, problem, [&](Uploads<Exec>& uploads) { return Cells::upload(tasks.exec(), problem.model, uploads); });
}

#define GEOKOS_INSTANTIATE_DIRECT(Exec) \
  template SummationPointer<Exec> make_direct_sum(const Tasks<Exec>&, const Problem&);
GEOKOS_FOR_EACH_BACKEND(GEOKOS_INSTANTIATE_DIRECT)

}  // namespace geokos::gravity
