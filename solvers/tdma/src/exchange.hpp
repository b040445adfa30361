#pragma once

#include <vector>

#include "geokos/core/ranks.hpp"
#include "geokos/tdma/problem.hpp"

namespace geokos::tdma {

/// The two all-to-all exchanges that turn rows cut across the ranks into whole systems dealt out to them, and back.
/// Rank r gets the systems from r * slots on. It counts in numbers, and knows nothing of kernels.
class Exchange {
 public:
  /// Three coefficients and a complex right-hand side.
  static constexpr int most_numbers = 5;

  /// `rows` has the number of rows that each rank holds.
  Exchange(const Ranks& ranks, std::vector<std::size_t> rows, std::size_t slots, std::size_t number_bytes);

  [[nodiscard]] std::size_t slots() const { return slots_; }
  [[nodiscard]] std::size_t own_rows() const { return rows_[ranks_.rank()]; }
  [[nodiscard]] std::size_t all_rows() const { return all_rows_; }
  /// How many of `systems` this rank solves.
  [[nodiscard]] std::size_t share(std::size_t systems) const { return share(systems, ranks_.rank()); }

  /// The size of the buffers on either side, for each number of a row.
  [[nodiscard]] std::size_t cut_size() const { return own_rows() * slots_ * ranks_.size(); }
  [[nodiscard]] std::size_t whole_size() const { return all_rows_ * slots_; }

  /// Collective: the equations of this many systems, and then their unknowns, with this many `numbers` in each row.
  void collect(std::size_t systems, int numbers, const void* cut, void* whole, Traffic& traffic);
  void give_back(std::size_t systems, int numbers, const void* whole, void* cut, Traffic& traffic);

 private:
  [[nodiscard]] std::size_t share(std::size_t systems, std::size_t rank) const;
  void measure(std::size_t systems, std::size_t numbers);
  void count(const Ranks::Pieces& sent, Traffic& traffic) const;

  Ranks ranks_;
  std::vector<std::size_t> rows_;
  std::size_t all_rows_, slots_, number_bytes_;
  Ranks::Pieces cut_, whole_;
};

}  // namespace geokos::tdma
