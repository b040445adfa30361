#pragma once
// The plain-value side of batching, for code that includes none of Kokkos.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <vector>

namespace geokos {

/// Consecutive items: a batch, or a rank's share.
struct ItemRange {
  std::size_t first = 0;
  std::size_t count = 0;

  [[nodiscard]] std::size_t end() const { return first + count; }

  /// Piece `index` of `pieces` whose sizes differ by at most one.
  [[nodiscard]] ItemRange piece(std::size_t index, std::size_t pieces) const {
    const std::size_t longer = count % pieces;
    return {first + index * (count / pieces) + std::min(index, longer), count / pieces + (index < longer ? 1 : 0)};
  }
};

/// How a job streams through a bounded amount of memory.
struct BatchPlan {
  ItemRange items{};
  std::size_t batch_items = 1;
  std::size_t input_bytes = 0;   ///< of a full batch
  std::size_t output_bytes = 0;  ///< of a full batch
  int streams = 1;               ///< batches in flight; each has its own buffers and workspace
  bool staged = false;           ///< copy between host and kernel buffers even on the host, as a GPU must

  /// Puts a batch's input into a host buffer.
  std::function<void(ItemRange batch, std::byte* input)> fill;
  /// Takes a batch's output from a host buffer. Batches arrive in order.
  std::function<void(ItemRange batch, const std::byte* output)> drain;
  /// Runs all that can fail, but the computing. If that communicates, this must be Ranks::together.
  std::function<void(const std::function<void()>& work)> step = [](const auto& work) { work(); };
  /// The bytes of the output that `drain` reads; empty for all. No others are copied from a GPU.
  std::vector<ItemRange> wanted_output{};
};

/// Summed over batches. On a GPU these overlap each other and the host's work.
struct BatchTimes {
  double compute_seconds = 0;
  double transfer_seconds = 0;
  double fastest_batch_seconds = HUGE_VAL;  ///< the least compute time of one batch, for benchmarks
};

}  // namespace geokos
