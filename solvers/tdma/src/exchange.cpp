#include "exchange.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "geokos/core/error.hpp"

namespace geokos::tdma {

Exchange::Exchange(const Ranks& ranks, std::vector<std::size_t> rows, std::size_t slots, std::size_t number_bytes)
    : ranks_(ranks),
      rows_(std::move(rows)),
      all_rows_(std::accumulate(rows_.begin(), rows_.end(), std::size_t{0})),
      slots_(slots),
      number_bytes_(number_bytes),
      cut_(ranks),
      whole_(ranks) {
  const std::size_t bytes = std::max(cut_size(), whole_size()) * most_numbers * number_bytes;
  constexpr std::size_t most = std::numeric_limits<int>::max() * Ranks::Pieces::word_bytes;
  if (bytes > most) {
    fail("geokos::tdma::DistributedPlan: an exchange would take ", format_bytes(static_cast<double>(bytes)),
         " on a rank; expected at most ", format_bytes(static_cast<double>(most)), ", which is all that MPI can count");
  }
}

std::size_t Exchange::share(std::size_t systems, std::size_t rank) const {
  return std::min(slots_, systems - std::min(systems, rank * slots_));
}

void Exchange::measure(std::size_t systems, std::size_t numbers) {
  const std::size_t words_per_row = slots_ * numbers * number_bytes_ / Ranks::Pieces::word_bytes;
  std::size_t rows_before = 0;
  for (std::size_t rank = 0; rank < rows_.size(); ++rank) {
    cut_.words[rank] = share(systems, rank) > 0 ? static_cast<int>(own_rows() * words_per_row) : 0;
    cut_.offsets[rank] = static_cast<int>(rank * own_rows() * words_per_row);
    whole_.words[rank] = share(systems) > 0 ? static_cast<int>(rows_[rank] * words_per_row) : 0;
    whole_.offsets[rank] = static_cast<int>(rows_before * words_per_row);
    rows_before += rows_[rank];
  }
}

void Exchange::count(const Ranks::Pieces& sent, Traffic& traffic) const {
  for (int rank = 0; rank < ranks_.size(); ++rank) {
    if (rank == ranks_.rank() || sent.words[rank] == 0) continue;
    ++traffic.messages;
    traffic.bytes += sent.words[rank] * Ranks::Pieces::word_bytes;
  }
}

void Exchange::collect(std::size_t systems, int numbers, const void* cut, void* whole, Traffic& traffic) {
  measure(systems, numbers);
  count(cut_, traffic);
  ranks_.all_to_all(cut, cut_, whole, whole_);
}

void Exchange::give_back(std::size_t systems, int numbers, const void* whole, void* cut, Traffic& traffic) {
  measure(systems, numbers);
  count(whole_, traffic);
  ranks_.all_to_all(whole, whole_, cut, cut_);
}

}  // namespace geokos::tdma
